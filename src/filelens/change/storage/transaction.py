"""Turns a change into renames, and makes all of them or none.

Whatever is new is first built under a scratch name on the right file system and flushed. The renames are then
journalled, made and flushed. Whatever they displace waits under a scratch name until the change is committed, so a
rollback needs no free space.
"""

import errno
import logging
import os
import sqlite3
import stat
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum

from filelens.change.plan import Write
from filelens.change.storage import contents, trees
from filelens.change.storage.disk import Disk, join
from filelens.change.storage.journal import Journal, Statement, new_id
from filelens.change.storage.pending import Pending, Rename
from filelens.errors import Cancelled, FilelensError, InvalidArgument
from filelens.kernel.protocol import Stop
from filelens.workspace.layout import Layout, split, upwards
from filelens.workspace.rules.builtin import TEMPORARY_PREFIX

_ADVICE = {
    errno.ENOSPC: "Free some space and try again.",
    errno.EDQUOT: "Free some space and try again.",
    errno.ENAMETOOLONG: "Use a shorter name.",
    errno.EPERM: "It belongs to another user, or is marked immutable.",
    errno.ENOENT: "Something was moved or removed meanwhile: look again and retry.",
    errno.EEXIST: "Something was created there meanwhile: look again and retry.",
    errno.EACCES: "The server's user needs permission to read it, and to write in its directory.",
    errno.EBUSY: "It is a mount point, or in use.",
}
_JOURNAL = "the undo journal"
_EMPTY_DIRECTORY = os.stat_result((stat.S_IFDIR, *[0] * 9))
_BUILT_FILE = os.stat_result((stat.S_IFREG, *[0] * 9))

_log = logging.getLogger(__name__)


class Route(IntEnum):
    """How entries are moved. Only trying shows that a rename is refused on one device, so each is tried in turn."""

    RENAME = 0
    COPY = 1
    """Between two mounts of one file system."""
    PIECEMEAL = 2
    """Where a directory cannot be renamed even in place, as in an overlay's lower layer."""


class RouteRefused(FilelensError):
    """The file system would not make a rename. Everything has been rolled back."""


class ChangedMeanwhile(FilelensError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} changed while this change was being made, so nothing was changed. Read it again.")


@dataclass
class Action:
    name: str
    """The caller's path, for messages."""
    source: bytes
    target: bytes
    origin: bytes
    """Where the source is before any rename."""
    build: Callable[[], str] | None = None
    """Makes the source, and gives its fingerprint."""
    built: str = ""
    replaces: Write | None = None
    only_if_empty: bool = False


class Transaction:
    """Steps are declared in order, which changes nothing; `run` and then `commit` carry them out."""

    def __init__(self, journal: Journal, disk: Disk, stop: Stop, route: Route = Route.RENAME) -> None:
        self.id = new_id()
        self.layout = Layout()
        self._journal, self._disk, self._stop, self._route = journal, disk, stop, route
        self._actions: list[Action] = []
        self._pending = Pending(self.id, [])
        self._scratch_prefix = TEMPORARY_PREFIX + self.id.encode()
        self._unbuilt: dict[bytes, os.stat_result] = {}
        self._set_aside: list[tuple[bytes, int]] = []
        self._copied_away: dict[bytes, tuple[str, str]] = {}
        self._emptied: list[bytes] = []
        self._writes = 0
        self._name = _JOURNAL

    def stat(self, path: bytes) -> os.stat_result | None:
        """What will be at `path` after the steps so far."""
        origin = self.layout.origin(path)
        return None if origin is None else self._unbuilt.get(origin) or self._disk.stat(origin)

    def write(self, step: Write) -> Action:
        def build(path: bytes) -> str:
            return contents.stage(self._disk, step, path, flush=not self._disk.flushes_at_once(self._writes))

        self._writes += 1
        if step.original is None:
            return self._place(step.display, step.path, _BUILT_FILE, build)
        staged = self._scratch(split(step.path)[0])
        self._pending.scratch.append(staged + b"~")
        self._actions.append(Action(step.display, staged, step.path, staged, lambda: build(staged), replaces=step))
        return self._actions[-1]

    def make_directory(self, name: str, path: bytes, mode: int | None = None) -> Action:
        def build(staged: bytes) -> str:
            self._disk.make_directory(staged)
            if mode is not None:
                self._disk.set_mode(staged, mode)
            return trees.EMPTY

        return self._place(name, path, _EMPTY_DIRECTORY, build)

    def copy(self, name: str, source: bytes, target: bytes, skipped: Container[bytes], as_move: bool = False) -> Action:
        def build(staged: bytes) -> str:
            trees.copy(self._disk, source, staged, skipped, as_move, self._poll)
            return trees.fingerprint(self._disk, staged)

        if not self.layout.is_untouched(source):
            raise InvalidArgument(
                f"{name} has to be copied, and an earlier operation of this call changes it. Make two calls."
            )
        return self._place(name, target, _BUILT_FILE, build)

    def move(self, name: str, source: bytes, target: bytes) -> None:
        devices = {self._real_directory(path)[1].st_dev for path in (source, target)}
        if len(devices) == 1 and self._route == Route.RENAME and not self._is_tied_to_parent(source, target):
            self._rename(name, source, target)
        else:
            self.copy(name, source, target, (), as_move=True)
            self._copied_away[source] = name, trees.stat_mark(self._disk, source)
            self.drop(name, source)

    def rename_in_two(self, name: str, source: bytes, target: bytes) -> None:
        """For two names that the file system takes as one."""
        between = self._scratch(split(source)[0])
        self._rename(name, source, between)
        self._rename(name, between, target)

    def drop(self, name: str, path: bytes, only_if_empty: bool = False) -> None:
        """Removes an entry for good, once the change is committed."""
        pieces = [path]
        if self._route == Route.PIECEMEAL and not only_if_empty:
            entries = trees.walk(self._disk, path)
            pieces = [join(path, relative) for relative, status in entries if not stat.S_ISDIR(status.st_mode)]
            self._emptied.append(path)
        for piece in pieces:
            aside = self._scratch(split(path)[0])
            self._rename(name, piece, aside).only_if_empty = only_if_empty
            self._set_aside.append((aside, len(self.layout)))

    @contextmanager
    def run(self, roots: Sequence[bytes]) -> Iterator[None]:
        """Makes the renames. They are rolled back unless the block ends by calling `commit`."""
        self._pending.roots = list(roots)
        try:
            self._journal.note(self.id, self._pending.record())
            self._build()
            self._make_renames()
            self._name = _JOURNAL
            yield
        except BaseException as error:
            settled = self._settle()
            if not isinstance(error, OSError | sqlite3.Error):
                raise
            raise self._explained(error, settled) from error
        else:
            self._settle()
        finally:
            # They refer back to this object, and would keep large originals open until a garbage collection.
            for action in self._actions:
                action.build = action.replaces = None

    def commit(self, entering: Sequence[Statement], evicted: Sequence[bytes]) -> None:
        moved_on = [self.layout.destination(path, after) for path, after in self._set_aside]
        scratch = list(dict.fromkeys([*evicted, *self._pending.scratch, *moved_on]))
        committed = Pending(self.id, self._pending.roots, scratch, [], self._emptied)
        self._journal.note(self.id, committed.record(), entering)
        self._pending = committed

    def _build(self) -> None:
        renames = []
        for action in self._actions:
            self._poll()
            self._name = action.name
            action.built = action.build() if action.build else ""
            if not (status := self._disk.stat(action.origin)):
                raise ChangedMeanwhile(action.name)
            identity = status.st_ino, status.st_nlink, action.built
            renames.append(Rename(action.source, action.target, *identity, swap=action.replaces is not None))
        if self._disk.flushes_at_once(self._writes):
            staged_in = {split(action.origin)[0] for action in self._actions if action.build}
            self._disk.flush_directories(staged_in, with_their_files=True)
        self._name = _JOURNAL
        self._pending.renames = renames
        self._journal.note(self.id, self._pending.record())

    def _make_renames(self) -> None:
        disk = self._disk
        for action in self._actions:
            if action.replaces and not contents.is_unchanged(disk, action.replaces, action.target):
                raise ChangedMeanwhile(action.name)
        for source, (name, mark) in self._copied_away.items():
            if not trees.has_fingerprint(disk, source, mark):
                raise ChangedMeanwhile(name)
        self._poll()
        for action, rename in zip(self._actions, self._pending.renames, strict=True):
            self._name = action.name
            if action.replaces:
                # Looking at what was displaced leaves no moment in which an outside write could be lost.
                displaced = disk.swap(action.source, action.target, rename.aside)
                if not contents.is_unchanged(disk, action.replaces, displaced, renamed=True):
                    raise ChangedMeanwhile(action.name)
            elif not action.only_if_empty or self._is_empty(action.source):
                disk.rename(action.source, action.target)
                if action.only_if_empty and not self._is_empty(action.target):
                    raise ChangedMeanwhile(action.name)
        changed = self._pending.directories()
        disk.flush_directories(changed | set(map(self.layout.destination, changed)) if self.layout else changed)

    def _settle(self) -> bool:
        """What a second attempt cannot settle stays in the journal, for the next change or start."""
        for _ in range(2):
            try:
                self._pending.settle(self._journal)
            except (OSError, sqlite3.Error) as error:
                _log.info("Could not settle change %s: %s", self.id, error)
            else:
                return True
        return False

    def _explained(self, error: OSError | sqlite3.Error, settled: bool) -> FilelensError:
        code = getattr(error, "errno", None)
        problem = f"Could not change {self._name}: {getattr(error, 'strerror', None) or error}."
        if not settled and self._pending.renames:
            return FilelensError(f"{problem} Rolling back failed too; the next change or start will finish that.")
        kind = RouteRefused if code == errno.EXDEV else FilelensError
        return kind(f"{problem} Nothing was changed. {_ADVICE.get(code or 0, 'Mend that and try again.')}")

    def _place(self, name: str, target: bytes, kind: os.stat_result, build: Callable[[bytes], str]) -> Action:
        action = self._rename(name, self._scratch(self._real_directory(target)[0]), target)
        action.build = lambda: build(action.origin)
        self._unbuilt[action.origin] = kind
        return action

    def _rename(self, name: str, source: bytes, target: bytes) -> Action:
        self._actions.append(Action(name, source, target, self.layout.origin(source) or source))
        self.layout.rename(source, target)
        return self._actions[-1]

    def _scratch(self, directory: bytes) -> bytes:
        path = join(directory, b"%s-%d" % (self._scratch_prefix, len(self._actions)))
        self._pending.scratch.append(self.layout.origin(path) or path)
        return path

    def _real_directory(self, path: bytes) -> tuple[bytes, os.stat_result]:
        """The nearest directory above `path` that this change does not make."""
        for above in upwards(split(path)[0]):
            if (status := self.stat(above)) and status is not _EMPTY_DIRECTORY:
                return above, status
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))

    def _is_tied_to_parent(self, source: bytes, target: bytes) -> bool:
        """Giving a directory another parent writes to it. The owner of a read-only one can still copy and drop it."""
        status = self._disk.stat(source)
        if not status or not stat.S_ISDIR(status.st_mode) or split(source)[0] == split(target)[0]:
            return False
        return not self._disk.may_write(source) and status.st_uid == os.geteuid()

    def _is_empty(self, path: bytes) -> bool:
        return all(name.startswith(self._scratch_prefix) for name in self._disk.names(path))

    def _poll(self) -> None:
        if self._stop.is_set():
            raise Cancelled
