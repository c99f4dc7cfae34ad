"""A directory listing with sizes, made lazily: a page costs only the directories and files that it shows."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from filelens.errors import Cancelled
from filelens.kernel import kernel
from filelens.kernel.protocol import Stop
from filelens.kernel.records import SNIFF_BYTES
from filelens.read.entries import entries, unprefixed
from filelens.read.metadata import ranked, sort_keys
from filelens.workspace.paths import display_all, join_names, split_names
from filelens.workspace.root import Root
from filelens.workspace.walk import Folder, fill

_AT_ONCE = 256


class Entry(NamedTuple):
    rank: int
    path: bytes
    """Relative to the root. With `rank`, its place in the order."""
    name: str
    """Its path below the listed directory; a directory's ends in `/`."""
    size: int | None
    """None for a directory."""
    is_binary: bool


class Listing:
    """`ignored` and `unreadable` count what has been met so far."""

    def __init__(self, root: Root, top: Folder, depth: int | None, stop: Stop) -> None:
        self.root, self._top, self._depth, self._stop = root, top, depth, stop
        self.ignored = top.ignored
        self.unreadable = 0
        self._not_regular = {top.path + name for name in top.others}
        self._opened = b"", root.anchor

    def names(self) -> Iterator[str]:
        """Each entry's `name`, in that order, with no look at any file."""
        for paths in entries(self._top, enter=self._enter):
            yield from display_all(b"", unprefixed(self._top.path, paths))

    def ordered(self, by: str, after: tuple[int, bytes] | None = None, sniff: bool = False) -> Iterator[Entry]:
        """By `name`, or largest `size` or latest `modified` first. `sniff` finds out which files are binary."""
        anchor = self.root.anchor
        for run in self._runs(by, after):
            for start in range(0, len(run), _AT_ONCE):
                ranks, paths = zip(*run[start : start + _AT_ONCE], strict=True)
                sizes = [-rank for rank in ranks] if by == "size" else sort_keys(anchor, paths, "size", self._stop)
                names = display_all(b"", unprefixed(self._top.path, join_names(list(paths))))
                for rank, path, name, size in zip(ranks, paths, names, sizes, strict=True):
                    is_binary = sniff and size > 0 and self._is_binary(path)
                    yield Entry(rank, path, name, None if name[-1] == "/" else size, is_binary)

    def _runs(self, by: str, after: tuple[int, bytes] | None) -> Iterator[list[tuple[int, bytes]]]:
        if by == "name":
            for names in entries(self._top, after[1] if after else b"", self._enter):
                yield [(0, path) for path in split_names(names)]
        else:
            paths = split_names(b"".join(entries(self._top, enter=self._enter)))
            yield ranked(self.root.anchor, paths, by, self._stop, after)

    def _enter(self, folder: Folder) -> bool:
        if self._stop.is_set():
            raise Cancelled
        if self._depth is not None and folder.path.count(b"/", len(self._top.path)) >= self._depth:
            return False
        fill(self.root, folder, kernel.list_directories(self.root.anchor, [folder.path])[0])
        self.ignored += folder.ignored
        self.unreadable += bool(folder.error)
        self._not_regular.update(folder.path + name for name in folder.others)
        return True

    def _is_binary(self, path: bytes) -> bool:
        """A file that cannot be read is listed: nothing shows it to be binary."""
        if self._stop.is_set():
            raise Cancelled
        if path in self._not_regular:
            return False
        directory, _, name = path.rpartition(b"/")
        try:
            if directory != self._opened[0]:
                self._opened = directory, self.root.anchor.descend(directory)
            descriptor = self._opened[1].open(name)
            try:
                return kernel.is_binary(os.read(descriptor, SNIFF_BYTES))
            finally:
                os.close(descriptor)
        except OSError:
            return False
