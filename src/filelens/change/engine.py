"""One server's way to change files: take a turn, apply a plan as a transaction, undo, and repair after a crash."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from itertools import islice
from typing import NamedTuple

from filelens.change.plan import Plan
from filelens.change.preparation import Preparation
from filelens.change.reversal import plan_reversal
from filelens.change.storage import locks
from filelens.change.storage.disk import overlap
from filelens.change.storage.journal import MOST_CHANGES, MOST_DAYS, Entry, Journal, new_id
from filelens.change.storage.pending import Pending
from filelens.change.storage.transaction import Route, RouteRefused
from filelens.errors import Cancelled, FilelensError, InvalidArgument, NotFound
from filelens.kernel import kernel
from filelens.kernel.protocol import Stop
from filelens.workspace.workspace import Workspace

_log = logging.getLogger(__name__)


class Applied(NamedTuple):
    id: str
    remarks: tuple[str, ...]
    can_undo: bool = True
    """False only for an undo that the journal has no room to take back in turn."""


class Changes:
    """Safe between threads."""

    def __init__(self, workspace: Workspace, journal_size: int | None = None) -> None:
        self._workspace = workspace
        self._journal = Journal(workspace.settings.state_dir, journal_size)
        self._lock = threading.RLock()
        self._has_turn = False
        self._closed = False
        self._made: list[str] = []

    @contextmanager
    def turn(self, stop: Stop) -> Iterator[None]:
        """Keeps every other change out, here and in other processes. Planning inside it sees files that stay put."""
        with locks.among_threads(self._lock, stop), ExitStack() as held:
            if not self._has_turn:
                if self._closed:
                    raise FilelensError("The server is shutting down, so nothing was changed.")
                with self._journal.explaining():
                    self._journal.make_directories()
                    held.enter_context(locks.among_processes(self._journal.directory, self._writable_roots(), stop))
                    self._journal.open()
                    self._settle_unfinished()
                self._has_turn = True
                held.callback(setattr, self, "_has_turn", False)
            yield

    def check(self, plan: Plan, stop: Stop) -> Plan:
        """Raises what applying the plan now would, and changes nothing.

        The result can wait: it will be refused if what it moves, copies or deletes has changed by then.
        """
        if len(plan.writes) < len(plan.steps):
            with self._journal.explaining():
                self._journal.make_directories()  # Its file system decides how a deletion is made.
        prepared = Preparation(self._workspace, self._journal, plan, stop)
        if not plan.undoes:
            self._require_room(prepared.reversal.payload().size)
        return prepared.pinned_plan()

    def apply(self, plan: Plan, stop: Stop) -> Applied:
        """Every path passes the gate again, and every original must still be as the plan saw it."""
        with self.turn(stop):
            return self._apply_somehow(plan, stop, just_planned=False)

    def make(self, make_plan: Callable[[], Plan], stop: Stop) -> tuple[Plan, Applied]:
        """Plans and applies in one turn, so that no other change comes between."""
        with self.turn(stop):
            plan = make_plan()
            return plan, self._apply_somehow(plan, stop, just_planned=True)

    def plan_undo(self, change: str | None = None, stop: Stop | None = None) -> Plan:
        """Without an id, for the last change made through this object that still stands."""
        with self.turn(stop or kernel.Stop()):
            entry = self._undoable(change or self._last_made())
            reversal = self._journal.reversal(entry.id)
            if reversal is None:
                raise NotFound(f"The journal had no room for what {entry.id} replaced. Raise --journal-size.")
            return plan_reversal(self._workspace, entry.id, *reversal)

    def undo(self, change: str | None, stop: Stop) -> Applied:
        return self.make(lambda: self.plan_undo(change, stop), stop)[1]

    def history(self, limit: int | None = None) -> list[Entry]:
        """The changes in today's roots, by any server, newest first."""
        served = [root.path for root in self._workspace.roots]
        return list(islice((entry for entry in self._journal.entries() if overlap(entry.roots, served)), limit))

    def recover(self) -> None:
        """Repairs what a crash left, and drops changes that are past the journal's limits."""
        if self._writable_roots() and self._journal.exists() and not self._closed:
            with self.turn(kernel.Stop()), self._journal.explaining():
                evicting, evicted = self._journal.evicting(0)
                if evicting:
                    clearing = Pending(new_id(), [], evicted)
                    self._journal.note(clearing.id, clearing.record(), evicting)
                    clearing.settle(self._journal)

    def close(self) -> None:
        """Waits for the change under way, and refuses later ones."""
        self._closed = True
        with self._lock:
            self._journal.close()

    def _apply_somehow(self, plan: Plan, stop: Stop, just_planned: bool) -> Applied:
        for route in (Route.RENAME, Route.COPY):
            try:
                return self._apply(plan, stop, route, just_planned)
            except RouteRefused as refusal:
                _log.debug("Trying another way: %s", refusal)
        return self._apply(plan, stop, Route.PIECEMEAL, just_planned)

    def _apply(self, plan: Plan, stop: Stop, route: Route, just_planned: bool) -> Applied:
        journal = self._journal
        undone = self._undoable(plan.undoes) if plan.undoes else None
        prepared = Preparation(self._workspace, journal, plan, stop, route, just_planned=just_planned)
        size = prepared.reversal.payload().size
        # An undo never pushes older changes out: they may be the next to be undone.
        can_undo = not undone or size <= journal.room(without=undone.id)
        if not can_undo:
            prepared = Preparation(self._workspace, journal, plan, stop, route, keeping=False)
        elif not undone:
            self._require_room(size)
        if stop.is_set():
            raise Cancelled
        transaction = prepared.transaction
        roots = tuple(prepared.roots or self._writable_roots()[:1])
        is_undo = undone is not None and not undone.is_undo
        entry = Entry(transaction.id, time.time(), plan.tool, plan.summary or "no change", roots, is_undo)
        shifting = self._workspace.shifts.shifting() if prepared.shifts_blocked_files else nullcontext()
        with shifting, transaction.run(roots):
            payload = prepared.finished_reversal().payload() if can_undo else None
            evicting, evicted = journal.evicting(payload.size) if payload and not undone else ([], [])
            transaction.commit([*evicting, *journal.recording(entry, payload, plan.undoes)], evicted)
        self._made.append(entry.id)
        del self._made[:-MOST_CHANGES]
        return Applied(entry.id, (*plan.remarks, *prepared.remarks), can_undo)

    def _require_room(self, size: int) -> None:
        if size > self._journal.limit:
            raise InvalidArgument(
                f"Undoing this change would need {size / (1 << 20):.1f} MB, and the journal's limit is "
                f"{self._journal.limit / (1 << 20):g} MB, so nothing was changed. "
                "Start the server with a larger --journal-size, or change less at a time."
            )

    def _undoable(self, change: str) -> Entry:
        entry = self._journal.entry(change)
        if entry is None:
            raise NotFound(
                f"The journal has no change {change[:40]!r}. It keeps changes for {MOST_DAYS} days, within "
                "--journal-size; `filelens history` lists them."
            )
        if entry.undone:
            raise InvalidArgument(f"Change {change} has been undone already. To make it again, undo that undo.")
        return entry

    def _last_made(self) -> str:
        for change in reversed(self._made):
            entry = self._journal.entry(change)
            if entry is None or not (entry.undone or entry.is_undo):
                return change
        raise NotFound("This server has made no change that is left to undo. For an earlier one, pass its `id`.")

    def _writable_roots(self) -> list[bytes]:
        return [root.path for root in self._workspace.roots if root.writable]

    def _settle_unfinished(self) -> None:
        """Whoever holds the turn knows that the owner of any unfinished change has died or given up."""
        for change, expired, record in self._journal.pending():
            pending = Pending.from_record(change, record)
            if expired or not pending.roots or overlap(pending.roots, self._writable_roots()):
                try:
                    pending.settle(self._journal)
                except OSError as error:
                    _log.warning("Could not repair the unfinished change %s: %s", change, error)
