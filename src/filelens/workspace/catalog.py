"""The resident catalog: a root's folders and its table of files, brought up to date before each use.

Changes are found by inotify where its events can be trusted, and otherwise by comparing stamps. Either way the result
is a set of folders to list again.
"""

import os
import struct
import sys
import threading
from functools import partial
from typing import TYPE_CHECKING

from filelens.errors import Cancelled
from filelens.kernel import kernel
from filelens.kernel.anchor import Anchor
from filelens.kernel.records import Stamp
from filelens.workspace.mirror import Mirror
from filelens.workspace.paths import as_directory, join_names
from filelens.workspace.rules.builtin import GIT
from filelens.workspace.rules.git import Index, Repository
from filelens.workspace.threads import in_order
from filelens.workspace.walk import Folder, Skipped

if TYPE_CHECKING:
    from filelens.kernel.protocol import Stop
    from filelens.workspace.location import Location
    from filelens.workspace.root import Root
    from filelens.workspace.rules.scope import Scope
    from filelens.workspace.watcher import Watcher

SMALL_TREE = 1000
"""Below this many files a sweep costs next to nothing and misses nothing, so no watches are spent."""

_MAX_LINK_CHECKS = 500
_LOCK_POLL_SECONDS = 0.02
_STAMP = struct.Struct("4Q")


class Catalog:
    def __init__(self, root: Root) -> None:
        self.table = kernel.FileTable(root.settings.index_memory)
        self.defers_watching = False
        """While set, changes are found by stamps, which spares a call the time that adding every watch takes."""
        self._root = root
        self._mirror = Mirror(root, self.table)
        self._anchor: Anchor | None = None
        self._watcher: Watcher | None = None
        self._may_watch = (
            sys.platform == "linux" and root.anchor.fd >= 0 and os.environ.get("FILELENS_FRESHNESS") != "sweep"
        )
        self._unwatchable_rules: set[bytes] = set()
        self._indexes: dict[Repository, Index] = {}
        self._needs_sweep = False
        self._stamps: tuple[int, list[bytes], bytes, bytes] = (-1, [], b"", b"")
        self._totals: tuple[int, dict[bytes, Skipped]] = (-1, {})
        self._lock = threading.Lock()

    @property
    def mode(self) -> str:
        return "inotify" if self._watcher else "sweep"

    def refresh(self, stop: Stop, contents: bool = False) -> None:
        """Takes in every change that finished before now. Raises Cancelled if stopped; the next call goes on."""
        self._refresh(stop, contents, b"", None)

    def fresh_folder(self, location: Location, stop: Stop, contents: bool) -> Folder | None:
        """`refresh`, and then the folder at a location; None if it is not one that a walk from the root reaches."""
        prefix = as_directory(location.relative)
        self._refresh(stop, contents, prefix, None if prefix else location.scope)
        folder = self._mirror.folders.get(prefix)
        return None if folder is None or folder.error else folder

    def sweep(self) -> None:
        """Looks for the changes that raise no event. Without watches every refresh has done so already."""
        if self._watcher and self._anchor:
            self.table.sweep(self._anchor)
            with self._lock:
                self._compare_stamps(self._anchor)

    def skipped(self, folder: Folder) -> Skipped:
        version, totals = self._totals
        if version != self._mirror.version:
            self._totals = version, totals = self._mirror.version, {}
        if folder.path not in totals:
            totals[folder.path] = folder.skipped()
        return totals[folder.path]

    def close(self) -> None:
        """Gives the watches back. A call that is still under way carries on by sweeping."""
        self._may_watch = False
        if self._lock.acquire(blocking=False):
            self._stop_watching()
            self._lock.release()

    def _refresh(self, stop: Stop, contents: bool, prefix: bytes, root_scope: Scope | None) -> None:
        while not self._lock.acquire(timeout=_LOCK_POLL_SECONDS):
            if stop.is_set():
                raise Cancelled
        try:
            anchor = self._find_changes(root_scope)
            self._relist(stop)
            if self._may_watch and not (self._watcher or self.defers_watching) and len(self.table) >= SMALL_TREE:
                self._start_watching(anchor)
                self._relist(stop)
            if self._watcher and contents:
                if self._needs_sweep:
                    self._sweep_table(anchor, b"")
                    self._needs_sweep = False
                self.table.sweep(anchor, prefix, linked_only=True)
                return
        finally:
            self._lock.release()
        if contents:
            self._sweep_table(anchor, prefix)

    def _find_changes(self, root_scope: Scope | None) -> Anchor:
        """Marks the folders to list again. `root_scope` is what the gate has just found, which saves a second look."""
        root, mirror = self._root, self._mirror
        anchor = root.anchor
        if anchor is not self._anchor or root_scope is None or root_scope is not mirror.folders[b""].scope:
            anchor = root.current()[0]
            entered = root.policy.above(root.directory)
            root_scope = root.policy.inside(entered, root.directory, anchor)
            mirror.set_top(entered, root_scope)
            if anchor is not self._anchor:
                self._stop_watching()
                self._anchor = anchor
        if not self._may_watch:
            self._stop_watching()
        if self._watcher:
            self._take_events(self._watcher, anchor)
            self._compare_rules(anchor, self._unwatchable_rules)
        if not self._watcher:
            self._compare_stamps(anchor)
        for path in mirror.doubtful:
            mirror.mark(path)
        self._compare_indexes(root_scope)
        return anchor

    def _relist(self, stop: Stop) -> None:
        mirror = self._mirror
        if mirror.is_current:
            return
        try:
            mirror.update(stop, self._watcher)
        finally:
            arrivals, ruled = mirror.take_news()
            if self._watcher and self._watcher.is_broken():
                self._may_watch = False
                self._stop_watching()
            elif self._watcher:
                self._note_rule_files(ruled)
                self._check_links(arrivals)
        if not mirror.is_current:
            mirror.update(stop, self._watcher)

    def _start_watching(self, anchor: Anchor) -> None:
        from filelens.workspace.watcher import Watcher

        watcher = Watcher.start(self._root.directory, self._mirror.folders)
        if watcher is None:
            self._may_watch = False
            return
        # The folders were listed before they were watched, so what changed in between has to be looked for.
        self._watcher, self._needs_sweep = watcher, True
        self._note_rule_files(list(self._mirror.ruled))
        self._compare_stamps(anchor)
        for path in self._mirror.doubtful | watcher.missed:
            self._mirror.mark(path)

    def _stop_watching(self) -> None:
        if self._watcher:
            self._watcher.close()
            self._watcher = None
            self._mirror.doubt_recent()

    def _take_events(self, watcher: Watcher, anchor: Anchor) -> None:
        events = watcher.drain()
        if events is None:
            return
        mirror = self._mirror
        if events.lost:
            # Starting over also settles whether each file system is still one to trust.
            self._stop_watching()
            return
        self.table.touch(list(events.touched))
        for path in events.changed:
            mirror.mark(path)
        for path in events.replaced:
            mirror.mark(path, deep=True)
        policy = self._root.policy
        for path in events.touched:
            folder, slash, name = path.rpartition(b"/")
            if policy.is_marker(name):
                mirror.mark(folder + slash)
        if events.short_lived:
            self._suspect_links(anchor)
        else:
            self._check_links(events.arrived)

    def _check_links(self, arrivals: list[bytes]) -> None:
        """A write through a new hard link raises no event under the file's other names."""
        assert self._anchor is not None
        if len(arrivals) > _MAX_LINK_CHECKS or any(self._is_linked(path) for path in arrivals):
            self._suspect_links(self._anchor)

    def _suspect_links(self, anchor: Anchor) -> None:
        self._needs_sweep = True
        self._note_rule_files(list(self._mirror.ruled))
        self._compare_rules(anchor, self._mirror.ruled)

    def _is_linked(self, path: bytes) -> bool:
        try:
            status = self._root.anchor.stat(path)
        except OSError:
            return False
        return status.st_nlink > 1

    def _changes_unseen(self, rule_file: bytes) -> bool:
        absolute = self._root.directory + rule_file
        is_mounted = self._watcher is not None and rule_file in self._watcher.mounted_files
        is_unread = absolute in self._root.policy.files.unread
        return is_mounted or is_unread or os.path.islink(absolute) or self._is_linked(rule_file)

    def _note_rule_files(self, folder_paths: list[bytes]) -> None:
        """Keeps track of the folders whose rules can change with no event in them."""
        self._unwatchable_rules &= self._mirror.ruled
        for path in self._mirror.ruled.intersection(folder_paths):
            markers = self._mirror.folders[path].markers
            if GIT in markers or any(self._changes_unseen(path + name) for name in markers):
                self._unwatchable_rules.add(path)
            else:
                self._unwatchable_rules.discard(path)

    def _compare_rules(self, anchor: Anchor, folder_paths: set[bytes]) -> None:
        root = self._root
        for path in folder_paths:
            if path:
                folder = self._mirror.folders[path]
                now = root.policy.inside(folder.entered, root.directory + path, anchor, path, folder.markers)
                if now.state != folder.scope.state:
                    self._mirror.mark(path)

    def _compare_stamps(self, anchor: Anchor) -> None:
        mirror = self._mirror
        if self._stamps[0] != mirror.version:
            paths = sorted(mirror.folders)
            packed = b"".join([_pack(mirror.folders[path].stamp) for path in paths])
            self._stamps = mirror.version, paths, join_names([path[:-1] or b"." for path in paths]), packed
        _, paths, names, known = self._stamps
        found = kernel.read_stamps(anchor, names)
        if found != known:
            for path, before, now in zip(paths, _STAMP.iter_unpack(known), _STAMP.iter_unpack(found), strict=True):
                if before != now:
                    mirror.mark(path)
        self._compare_rules(anchor, mirror.ruled)

    def _compare_indexes(self, root_scope: Scope) -> None:
        """What git tracks bears only on the folders where a rule came near some name."""
        folders = self._mirror.folders
        tops = self._unwatchable_rules if self._watcher else self._mirror.ruled
        repositories = [root_scope.state.repository, *[folders[path].scope.state.repository for path in tops]]
        indexes = {repository: repository.index for repository in repositories if repository}
        if indexes != self._indexes:
            moved = {repository for repository, index in indexes.items() if self._indexes.get(repository) is not index}
            for path, folder in folders.items():
                state = folder.scope.state
                if (folder.was_judged and state.repository in moved) or folder.entered.state.ignored_in in moved:
                    self._mirror.mark(path)
            self._indexes = indexes

    def _sweep_table(self, anchor: Anchor, prefix: bytes) -> None:
        parts = self._root.settings.threads
        if parts < 2 or len(self.table) < SMALL_TREE:
            self.table.sweep(anchor, prefix)
        else:
            list(in_order([partial(self.table.sweep, anchor, prefix, part, parts) for part in range(parts)], parts))


def _pack(stamp: Stamp) -> bytes:
    try:
        return _STAMP.pack(*stamp)
    except struct.error:  # A time before 1970.
        return _STAMP.pack(*(field % (1 << 64) for field in stamp))
