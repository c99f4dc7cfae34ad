"""The walk: lists directories in batches, in path order, and keeps of each listing what is visible.

No step here is taken once per file. A directory's names stay one bytes object, which a few filters screen, and only
the names that they pick are judged.
"""

import errno
from bisect import bisect_left
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import filterfalse
from typing import TYPE_CHECKING, NamedTuple

from filelens.errors import Cancelled
from filelens.kernel import kernel
from filelens.workspace.paths import join_names, prefixed, split_names
from filelens.workspace.rules.builtin import TEMPORARY_PREFIX
from filelens.workspace.rules.scope import Scope, is_ignore
from filelens.workspace.stamps import ABSENT

if TYPE_CHECKING:
    from filelens.kernel.protocol import Stop
    from filelens.kernel.records import Listing
    from filelens.workspace.root import Root

BATCH = 200
"""Directories to a kernel call: enough that taking the GIL back costs little, few enough to stream."""

_MANY_PICKED = 6
_NOT_TROUBLE = (0, errno.ENOENT, errno.ENOTDIR, errno.ELOOP)  # Listed, or no longer a directory.


class Skipped(NamedTuple):
    """Entries left out of a walk. A directory counts once, whatever it holds."""

    ignored: int = 0
    denied: int = 0
    unreadable: int = 0
    git_failed: bool = False
    """git could not say what is tracked, so some of the ignored entries may be."""


class Folder:
    """A directory's visible entries, each kind sorted by name.

    An update replaces an attribute's value and never changes it in place, so readers need no lock.
    """

    files = b""
    """A name list of the regular files."""
    folders: dict[bytes, Folder] = {}  # noqa: RUF012
    others: list[bytes] = []  # noqa: RUF012
    """Links, FIFOs, sockets and devices."""
    hidden: list[tuple[bytes, bool, bool]] = []  # noqa: RUF012
    """Each name left out, whether it is a directory, and whether it is denied. Replies give only the counts."""
    ignored = 0
    denied = 0
    error = 0
    """The errno, if it could not be listed."""
    stamp = ABSENT
    markers: list[bytes] = []  # noqa: RUF012
    """Its rule files and `.git`."""
    was_judged = False
    """Some rule came near one of its names."""

    def __init__(self, path: bytes, entered: Scope) -> None:
        self.path = path
        """Relative to the root: empty, or ending in `/`."""
        self.entered = self.scope = entered
        """The rules without and with its own rule files."""

    def descendants(self) -> Iterator[Folder]:
        """Itself and every folder below it, parents first."""
        ahead = [self]
        while ahead:
            folder = ahead.pop()
            yield folder
            ahead += folder.folders.values()

    def skipped(self) -> Skipped:
        """The totals for the whole tree below it."""
        ignored = denied = unreadable = 0
        git_failed = False
        for folder in self.descendants():
            denied += folder.denied
            unreadable += folder.error not in _NOT_TROUBLE
            if folder.ignored:
                ignored += folder.ignored
                repository = folder.scope.state.repository
                git_failed |= bool(repository and repository.index.failed)
        return Skipped(ignored, denied, unreadable, git_failed)


def fill(root: Root, folder: Folder, listing: Listing | int, has_rules: bool = False) -> None:
    """Gives a new folder the visible part of its listing. With `has_rules`, its own rule files are in its scope."""
    if isinstance(listing, int):
        folder.error = listing
        return
    folder.stamp, _, files, directories, others = listing
    names = files + join_names(directories + others) if directories or others else files
    path, scope = folder.path, folder.entered
    directory = root.directory + path
    picked = scope.screen(names)
    if not has_rules and (picked or directory in root.policy.roots):
        folder.markers = root.policy.markers_among(picked)
        folder.scope = scope = root.policy.inside(scope, directory, root.anchor, path, folder.markers)
        if scope is not folder.entered:
            picked = scope.screen(names)
    if not picked:
        folder.files = files
        if others:
            folder.others = others
        if directories:
            folder.folders = {name: Folder(path + name + b"/", scope.pass_into(name)) for name in directories}
        return

    folder.was_judged = True
    hidden = scope.surely_ignored(directory, files) if len(picked) > _MANY_PICKED else set()
    counted = [(name, False, False) for name in hidden]
    judged, is_directory = set(picked) - hidden, set(directories)
    for name in judged:
        if rule := scope.judge(directory, name, name in is_directory):
            hidden.add(name)
            if not name.startswith(TEMPORARY_PREFIX):
                counted.append((name, name in is_directory, not is_ignore(rule)))
                folder.denied += not is_ignore(rule)
    folder.hidden, folder.ignored = counted, len(counted) - folder.denied
    folder.files = join_names(list(filterfalse(hidden.__contains__, split_names(files)))) if hidden else files
    folder.others = [name for name in others if name not in hidden]
    folder.folders = {
        name: Folder(path + name + b"/", scope.enter(name) if name in judged else scope.pass_into(name))
        for name in directories
        if name not in hidden
    }


def list_one(root: Root, path: bytes, scope: Scope) -> Folder:
    """One directory, whose own rule files are in `scope`. Its subfolders are left unlisted."""
    folder = Folder(path, scope)
    fill(root, folder, kernel.list_directories(root.anchor, [path])[0], has_rules=True)
    return folder


class Walk:
    """One pass over the tree below a listed folder, advanced by whoever reads it."""

    def __init__(self, root: Root, top: Folder, stop: Stop) -> None:
        self.top = top
        self._root, self._stop = root, stop
        self._unlisted = sorted((folder.path, folder) for folder in top.folders.values())

    def finish(self) -> Folder:
        while self._unlisted:
            self._list_batch()
        return self.top

    def files(self, start: bytes = b"") -> Iterator[bytes]:
        """Name lists of the files from `start` on, in path order, each as soon as nothing can come before it."""
        ready: list[bytes] = []
        ahead: list[Folder | bytes] = [self.top]
        while ahead:
            item = ahead.pop()
            if isinstance(item, bytes):
                ready.append(item)
                continue
            while self._unlisted and self._unlisted[0][0] <= item.path:
                if names := _from(start, b"".join(ready)):
                    yield names
                ready = []
                self._list_batch()
            if item.folders:
                ahead += reversed(_in_path_order(item))
            else:
                ready.append(prefixed(item.path, item.files))
        if names := _from(start, b"".join(ready)):
            yield names

    def _list_batch(self) -> None:
        if self._stop.is_set():
            raise Cancelled
        root, unlisted = self._root, self._unlisted
        batch = [heappop(unlisted)[1] for _ in range(min(BATCH, len(unlisted)))]
        listings = kernel.list_directories(root.anchor, [folder.path for folder in batch])
        for folder, listing in zip(batch, listings, strict=True):
            fill(root, folder, listing)
            for child in folder.folders.values():
                heappush(unlisted, (child.path, child))


def _in_path_order(folder: Folder) -> list[Folder | bytes]:
    """Its subfolders, and between them name lists of its files' paths."""
    names, path = split_names(folder.files), folder.path
    items: list[Folder | bytes] = []
    done = 0
    for name in sorted([name + b"/" for name in folder.folders]):
        if (cut := bisect_left(names, name, done)) > done:
            items.append(path + (b"\0" + path).join(names[done:cut]) + b"\0")
            done = cut
        items.append(folder.folders[name[:-1]])
    return [*items, prefixed(path, join_names(names[done:]))]


def _from(start: bytes, paths: bytes) -> bytes:
    if not start:
        return paths
    names = split_names(paths)
    return join_names(names[bisect_left(names, start) :])
