"""Judges a plan by today's roots, rules and files, and declares its steps to a transaction. Nothing changes here."""

import os
import stat

from filelens.change.plan import Delete, MakeDirectory, Move, Plan, RemoveDirectory, Restore, Step, Write
from filelens.change.planning import require_write_bits
from filelens.change.reversal import ChangedSince, Reversal
from filelens.change.storage import contents, trees
from filelens.change.storage.disk import Disk, is_within, join
from filelens.change.storage.journal import Journal
from filelens.change.storage.transaction import Action, Route, Transaction
from filelens.errors import AccessDenied, InvalidArgument, NotFound
from filelens.kernel.protocol import Stop
from filelens.workspace.exposure import Blocked, blocked_below, check_arrivals, check_exposure, check_removable
from filelens.workspace.layout import Layout, split, upwards
from filelens.workspace.location import Location
from filelens.workspace.paths import fold
from filelens.workspace.workspace import Workspace

_HASHED_BYTES = 16 << 20
"""How much of what it moves a change reads, so that its undo can tell later edits. Sizes serve for the rest."""
_PAGE_BYTES = 4096
_ENTRY_BYTES = 256
"""What each deleted entry counts for in the journal, beside its content."""


class Preparation:
    """Without `keeping`, what the plan deletes is not kept for an undo.

    With `just_planned`, the files that the plan read have passed the gate in this very turn.
    """

    def __init__(
        self,
        workspace: Workspace,
        journal: Journal,
        plan: Plan,
        stop: Stop,
        route: Route = Route.RENAME,
        keeping: bool = True,
        just_planned: bool = False,
    ) -> None:
        self._just_planned = just_planned
        self._workspace, self._journal, self._plan, self._keeping = workspace, journal, plan, keeping
        self._disk = Disk([journal.directory, *(root.path for root in workspace.roots)])
        self.transaction = Transaction(journal, self._disk, stop, route)
        self.reversal = Reversal()
        self.roots: dict[bytes, None] = {}
        """Those that it writes in, in order."""
        self.remarks: list[str] = []
        self._results: list[Action] = []
        self._sources: dict[bytes, None] = {}
        self._moved: dict[bytes, str] = {}
        self._written: dict[bytes, bytes | None] = {}
        self._moves: list[tuple[bytes, bytes | None]] = []
        self._restored: dict[bytes, list[Blocked]] = {}
        self._arriving: list[tuple[bytes, bool]] = []
        self._split_links: list[str] = []
        self._parents: set[bytes] = set()
        self._leaves: set[bytes] = set()
        self._left_out = 0
        self._hashable_bytes = _HASHED_BYTES
        self._declare()

    def pinned_plan(self) -> Plan:
        marks = {path: trees.stat_mark(self._disk, path) for path in self._sources}
        return self._plan._replace(expected=(*self._plan.expected, *marks.items()))

    def finished_reversal(self) -> Reversal:
        """Complete once the transaction has built what is new."""
        self.reversal.expected += [(action.target, action.built) for action in self._results]
        return self.reversal

    def _declare(self) -> None:
        plan = self._plan
        for path, mark in plan.expected:
            if not (self._root_of(path) and trees.has_fingerprint(self._disk, path, mark)):
                # If today's roots or rules forbid the path, that is the thing to say.
                location = self._workspace.locate(path, follow=False, must_exist=False)
                raise ChangedSince(location.display, plan.undoes)
        for step in plan.steps:
            try:
                self._declare_step(step)
            except PermissionError:
                raise AccessDenied(
                    f"the system does not let this server look at all that it takes to {step.describe()}. "
                    "The owner can make every directory in it readable."
                ) from None
        returning = {path for path, mark in plan.expected if plan.undoes and trees.covers_content(mark)}
        self.shifts_blocked_files = check_exposure(
            self._workspace, self._written, self._moves, self._restored, returning
        )
        if self._arriving:
            check_arrivals(self._workspace, self._moves, self._arriving)
        # The transaction's own layout would follow a source that is copied away to where it is discarded.
        layout = Layout()
        for source, target in self._moves:
            if target:
                layout.rename(source, target)
        self.reversal.expected += [(layout.destination(path), mark) for path, mark in self._moved.items()]
        if self._split_links:
            more = f" and {len(self._split_links) - 1} more" * (len(self._split_links) > 1)
            self.remarks.append(
                f"hard link split at {self._split_links[0]}{more}: the other names keep the old content"
            )
        if self._left_out:
            self.remarks.append(f"left out {self._left_out} blocked {'entry' if self._left_out == 1 else 'entries'}")

    def _declare_step(self, step: Step) -> None:
        match step:
            case Write():
                self._write(step)
            case MakeDirectory():
                self._make_directory(step)
            case RemoveDirectory():
                self._remove_directory(step)
            case Move():
                self._move(step)
            case Delete():
                self._delete(step)
            case Restore():
                self._restore(step)

    def _write(self, step: Write) -> None:
        if step.original is None:
            self._make_way(self._gate(step.path), step.path)
            self.reversal.created(step.path)
        else:
            status = self._original(step)
            require_write_bits(step.display, status)
            if not self._disk.may_write(step.path):
                raise AccessDenied(f"the system does not let this server write {step.display}. Its owner can allow it.")
            if step.changes_nothing:
                return
            if status.st_nlink > 1:
                self._split_links.append(step.display)
            self.reversal.rewrote(step)
        if _is_gitignore(step.path):
            self._written[step.path] = step.new
        self._results.append(self.transaction.write(step))

    def _original(self, step: Write) -> os.stat_result:
        if self._just_planned and step.seen:
            self.roots[self._root_of(step.path)] = None
            return step.seen.stat
        status = self._gate(step.path).stat
        if not status or not contents.is_unchanged(self._disk, step, step.path):
            raise ChangedSince(step.display, self._plan.undoes)
        return status

    def _root_of(self, path: bytes) -> bytes:
        """The innermost; empty if there is none."""
        return max((root.path for root in self._workspace.roots if is_within(path, root.path)), key=len, default=b"")

    def _make_directory(self, step: MakeDirectory) -> None:
        location = self._gate(step.path, directory=True)
        if (status := self.transaction.stat(step.path)) and stat.S_ISDIR(status.st_mode):
            return
        self._make_way(location, step.path)
        self.transaction.make_directory(step.display, step.path, step.mode)
        self.reversal.made_directory(step.path)
        if not self._plan.undoes:
            self.reversal.expected.append((step.path, trees.EMPTY))

    def _remove_directory(self, step: RemoveDirectory) -> None:
        status = self.transaction.stat(step.path)
        if status and stat.S_ISDIR(status.st_mode) and self._gate(step.path, directory=True).relative:
            self.transaction.drop(step.display, step.path, only_if_empty=True)
            self.reversal.removed_directory(step.path, stat.S_IMODE(status.st_mode))

    def _move(self, step: Move) -> None:
        source = self._source(step.source, write=not step.copy)
        target = self._gate(step.path, source.is_directory, or_path=step.source)
        respelled = target.absolute == step.source != step.path
        if source.is_directory and is_within(step.path, step.source) and step.path != step.source:
            raise InvalidArgument(f"{step.display} is inside the source. Choose a destination outside it.")
        if step.copy or not respelled:
            self._make_way(target, step.path)
        if step.copy:
            self._copy(step, source)
            return
        self._note_moved(source, check_removable(self._workspace, source))
        self._moves.append((step.source, step.path))
        self._name_used(step.source, source.is_directory)
        self._name_used(step.path, source.is_directory)
        move = self.transaction.rename_in_two if respelled else self.transaction.move
        move(step.source_display, step.source, step.path)
        self.reversal.moved(step.source, step.path)

    def _copy(self, step: Move, source: Location) -> None:
        skipped: set[bytes] = set()
        if source.is_directory:
            inside = blocked_below(self._workspace, source)
            skipped = {*(blocked.path for blocked in inside.blocked), *inside.deny_files}
            self._left_out += len(skipped)
            check_arrivals(self._workspace, [(step.source, step.path)], self._entries(step.source, skipped))
        elif source.stat and not stat.S_ISLNK(source.stat.st_mode):
            with source.open() as file:
                if _is_gitignore(step.path):
                    self._written[step.path] = file.readall()
        self._results.append(self.transaction.copy(step.source_display, step.source, step.path, skipped))
        self.reversal.created(step.path, source.is_directory)

    def _delete(self, step: Delete) -> None:
        location = self._source(step.path)
        ignored = check_removable(self._workspace, location)
        if location.is_directory and not step.recursive and self._disk.names(location.absolute):
            raise InvalidArgument(f"{step.display} is not empty. To delete all that it holds too, pass recursive=true.")
        size = self._kept_size(location)
        self._moves.append((step.path, None))
        if self._keeping:
            kept = b"%s-%d" % (self.transaction.id.encode(), len(self._moves))
            self.transaction.move(step.display, step.path, join(self._journal.kept, kept))
            self.reversal.deleted(step.path, kept, size, [(entry.path, entry.is_directory) for entry in ignored])
        else:
            self.transaction.drop(step.display, step.path)

    def _restore(self, step: Restore) -> None:
        kept = join(self._journal.kept, step.kept)
        if not (status := self._disk.stat(kept)):
            raise NotFound(f"What was deleted from {step.display} is no longer in the journal. It cannot be put back.")
        location = self._gate(step.path, stat.S_ISDIR(status.st_mode))
        if self.transaction.stat(step.path):
            raise ChangedSince(step.display, self._plan.undoes)
        self._make_way(location, step.path)
        self._moves.append((kept, step.path))
        self._restored[kept] = [Blocked(path, is_directory, False) for path, is_directory in step.blocked]
        self._arriving += self._entries(kept, {path for path, _ in step.blocked})
        entries = [(join(kept, path), status) for path, status in trees.walk(self._disk, kept)]
        mark = trees.fingerprint if all(self._can_hash(*entry) for entry in entries) else trees.stat_mark
        self._moved[kept] = mark(self._disk, kept)
        self.transaction.move(step.display, kept, step.path)
        self.reversal.created(step.path, stat.S_ISDIR(status.st_mode))

    def _gate(self, path: bytes, directory: bool = False, or_path: bytes = b"", write: bool = True) -> Location:
        location = self._workspace.locate(path, write=write, follow=False, must_exist=False, directory=directory)
        if location.absolute not in (path, or_path):  # A link has been put on the way to it.
            raise ChangedSince(self._workspace.display(path), self._plan.undoes)
        if write:
            self.roots[location.root.path] = None
        return location

    def _source(self, path: bytes, write: bool = True) -> Location:
        """The entry that will be at `path` after the steps so far, where it is now."""
        origin = self.transaction.layout.origin(path)
        if origin is None or not self._disk.stat(origin):
            if origin == path:
                self._workspace.locate(path, follow=False)  # For its hint.
            raise NotFound(
                f"{self._workspace.display(path)} cannot be used after the earlier operations of this call, which "
                "move it away or create it. Check their order, or make two calls."
            )
        location = self._gate(origin, write=write)
        if write and not location.relative:
            raise AccessDenied(f"{location.display} is a root, which is never moved or deleted. Name what is in it.")
        self._sources[origin] = None
        return location

    def _make_way(self, location: Location, path: bytes) -> None:
        """Makes sure that nothing will be at `path`, and that its parents will."""
        if status := self.transaction.stat(path):
            advice = "Give the whole new path, name included" if stat.S_ISDIR(status.st_mode) else "Choose another name"
            raise InvalidArgument(
                f"{location.display} already exists, and is never replaced. {advice}, or delete it first."
            )
        missing = []
        for above in upwards(split(path)[0]):
            if status := self.transaction.stat(above):
                if not stat.S_ISDIR(status.st_mode):
                    name = self._workspace.display(above)
                    raise InvalidArgument(
                        f"{name} would not be a directory, so nothing can lie in it. Check the paths."
                    )
                break
            missing.append(above)
        for directory in reversed(missing):
            self.transaction.make_directory(self._workspace.display(directory), directory)
            self.reversal.made_directory(directory)

    def _name_used(self, path: bytes, is_directory: bool) -> None:
        """The gate judges paths in the tree as it is, so it could not pass the undo of such a change."""
        self._parents.update(upwards(split(path)[0]))
        if not is_directory:
            self._leaves.add(path)
        if clash := self._leaves.intersection(upwards(path)) & self._parents:
            raise InvalidArgument(
                f"{self._workspace.display(clash.pop())} is a file in one operation and a directory in another. "
                "Make two calls."
            )

    def _note_moved(self, source: Location, ignored: list[Blocked]) -> None:
        """Ignored entries are left out: builds rewrite them, and that should not stand in an undo's way."""
        for relative, status in trees.walk(self._disk, source.absolute, {entry.path for entry in ignored}):
            path = join(source.absolute, relative)
            self._arriving.append((path, stat.S_ISDIR(status.st_mode)))
            if path in self._moved or stat.S_ISDIR(status.st_mode):
                continue
            mark = trees.file_mark if stat.S_ISREG(status.st_mode) else trees.fingerprint
            self._moved[path] = mark(self._disk, path) if self._can_hash(path, status) else trees.size_mark(status)

    def _can_hash(self, path: bytes, status: os.stat_result) -> bool:
        """Counts it against the allowance if so."""
        cost = max(status.st_size, _PAGE_BYTES)
        if cost > self._hashable_bytes or not self._disk.may_read(path, status):
            return False
        self._hashable_bytes -= cost
        return True

    def _entries(self, top: bytes, skipped: set[bytes]) -> list[tuple[bytes, bool]]:
        return [
            (join(top, path), stat.S_ISDIR(status.st_mode)) for path, status in trees.walk(self._disk, top, skipped)
        ]

    def _kept_size(self, location: Location) -> int:
        size = 0
        device = location.parent.stat().st_dev
        for _, status in trees.walk(self._disk, location.absolute):
            if stat.S_ISDIR(status.st_mode) and status.st_dev != device:
                raise InvalidArgument(f"{location.display} is or holds a mount point. Unmount that first.")
            size += _ENTRY_BYTES + (status.st_size if stat.S_ISREG(status.st_mode) else 0)
        return size


def _is_gitignore(path: bytes) -> bool:
    return fold(os.path.basename(path)) == b".gitignore"
