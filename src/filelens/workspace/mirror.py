"""The catalog's copy of the tree: lists again the folders that are marked, and passes the difference to the table."""

import time
from heapq import heappop, heappush
from typing import TYPE_CHECKING

from filelens.errors import Cancelled
from filelens.kernel import kernel
from filelens.workspace.paths import join_names, prefixed, split_names
from filelens.workspace.stamps import ABSENT, is_settled
from filelens.workspace.walk import BATCH, Folder, fill

if TYPE_CHECKING:
    from filelens.kernel.protocol import FileTable, Stop
    from filelens.workspace.root import Root
    from filelens.workspace.rules.scope import Scope
    from filelens.workspace.watcher import Watcher


class Mirror:
    """For one thread at a time, though any may read its folders."""

    def __init__(self, root: Root, table: FileTable) -> None:
        self.folders: dict[bytes, Folder] = {}
        self.ruled: set[bytes] = set()
        """The folders that hold a rule file or `.git`."""
        self.doubtful: set[bytes] = set()
        """The folders whose next change might show in no stamp and no event."""
        self.version = 0
        """Moves on whenever a folder does."""
        self._root, self._table = root, table
        self._marked: dict[bytes, bool] = {}
        self._order: list[bytes] = []
        self._racy: set[bytes] = set()
        self._dropped: list[bytes] = []
        self._before: dict[bytes, tuple[bytes, bool]] = {}
        """For each changed folder, the files that the table has, and whether another directory has taken its path."""
        self._arrivals: list[bytes] = []
        self._newly_ruled: list[bytes] = []

    @property
    def is_current(self) -> bool:
        return not self._marked

    def set_top(self, entered: Scope, scope: Scope) -> None:
        top = self.folders.get(b"") or self.folders.setdefault(b"", Folder(b"", entered))
        if top.stamp == ABSENT or top.scope.state != scope.state:
            self.mark(b"")
        else:
            top.scope = scope
        top.entered = entered

    def mark(self, path: bytes, deep: bool = False) -> None:
        """Has a folder listed again, and with `deep` all below it. An unknown one is passed over."""
        if path in self._marked:
            self._marked[path] |= deep
        elif path in self.folders:
            self._marked[path] = deep
            heappush(self._order, path)

    def doubt_recent(self) -> None:
        """For when the watches go: they vouched for the folders that were listed too soon after a change."""
        self.doubtful |= self._racy

    def take_news(self) -> tuple[list[bytes], list[bytes]]:
        """The files that came with a newly watched folder, and the folders with rule files that were listed."""
        news = self._arrivals, self._newly_ruled
        self._arrivals, self._newly_ruled = [], []
        return news

    def update(self, stop: Stop, watcher: Watcher | None) -> None:
        try:
            while self._order:
                if stop.is_set():
                    raise Cancelled
                self._update_batch([heappop(self._order) for _ in range(min(BATCH, len(self._order)))], watcher)
        except BaseException:
            self._order = sorted(self._marked)
            raise
        finally:
            self._update_table(watcher is not None)

    def _update_table(self, is_watched: bool) -> None:
        """In one step, so that no query sees a folder that was listed before its parent's new rules were known."""
        removed, added = self._dropped, []
        for path, (before, is_another) in self._before.items():
            new = self.folders[path].files
            if before:
                old_names, new_names = set(split_names(before)), set(split_names(new))
                removed += [path + name for name in old_names - new_names]
                new = new if is_another else join_names(list(new_names - old_names))
            added.append(prefixed(path, new))
            if is_watched and is_another:
                self._arrivals += split_names(added[-1])
        if removed or added:
            self._table.update(removed, b"".join(added))
        self._dropped, self._before = [], {}

    def _update_batch(self, paths: list[bytes], watcher: Watcher | None) -> None:
        paths = [path for path in dict.fromkeys(paths) if path in self._marked]
        # Watched first and listed second, so that no change falls between the two.
        rewatched = {path for path in paths if watcher.watch(path)} if watcher else set()
        began = time.time_ns()
        for path, listing in zip(paths, kernel.list_directories(self._root.anchor, paths), strict=True):
            if path not in self._marked:
                continue
            folder = self.folders[path]
            fresh = Folder(path, folder.entered)
            fill(self._root, fresh, listing)
            deep = self._marked.pop(path)
            is_racy = not is_settled(fresh.stamp, began)
            _keep(self._racy, path, is_racy)
            _keep(self.doubtful, path, bool(fresh.error) or (path in watcher.missed if watcher else is_racy))
            if not fresh.error or fresh.error != folder.error:
                self._adopt(folder, fresh, deep, path in rewatched or fresh.stamp.inode != folder.stamp.inode, watcher)

    def _adopt(self, folder: Folder, fresh: Folder, deep: bool, is_another: bool, watcher: Watcher | None) -> None:
        """`is_another` says that a different directory has this path now, so its files are not those indexed."""
        path = folder.path
        if is_another or folder.files != fresh.files:
            before, was_another = self._before.get(path, (folder.files, False))
            self._before[path] = before, is_another or was_another
        for name, child in folder.folders.items():
            if name not in fresh.folders:
                self._drop(child, watcher)
        for name, child in fresh.folders.items():
            known = folder.folders.get(name)
            if known is None:
                self.folders[child.path] = child
                self.mark(child.path)
                continue
            fresh.folders[name] = known
            if (
                deep
                or is_another
                or (known.entered is not child.entered and known.entered.state != child.entered.state)
            ):
                known.entered = child.entered
                self.mark(child.path, deep)
        _keep(self.ruled, path, bool(fresh.markers))
        if fresh.markers:
            self._newly_ruled.append(path)
        # One assignment, so that a reader on another thread sees the folder wholly old or wholly new.
        folder.__dict__ = fresh.__dict__
        self.version += 1

    def _drop(self, top: Folder, watcher: Watcher | None) -> None:
        self._dropped.append(top.path)
        for folder in top.descendants():
            del self.folders[folder.path]
            self._marked.pop(folder.path, None)
            self._before.pop(folder.path, None)
            for group in (self.ruled, self.doubtful, self._racy):
                group.discard(folder.path)
            if watcher:
                watcher.unwatch(folder.path)


def _keep(group: set[bytes], path: bytes, belongs: bool) -> None:
    if belongs:
        group.add(path)
    else:
        group.discard(path)
