"""The tree as it will be after some renames that have not happened yet, so that later steps can build on earlier."""

from bisect import bisect_left
from collections.abc import Iterator


def split(path: bytes) -> tuple[bytes, bytes]:
    """An absolute path's directory and name."""
    directory, _, name = path.rpartition(b"/")
    return directory if b"/" in directory else directory + b"/", name  # The top, `/` or `C:/`, keeps its slash.


def upwards(path: bytes) -> Iterator[bytes]:
    """`path`, then each directory above it."""
    yield path
    while path != (path := split(path)[0]):
        yield path


class Layout:
    def __init__(self) -> None:
        self._renames: list[tuple[bytes, bytes]] = []
        self._naming: dict[bytes, list[int]] = {}
        self._above: set[bytes] = set()
        self._named_above: dict[bytes, list[bytes]] = {}

    def rename(self, source: bytes, target: bytes) -> None:
        for path in (source, target):
            self._naming.setdefault(path, []).append(len(self._renames))
            self._above.update(upwards(path))
        self._renames.append((source, target))
        self._named_above.clear()

    def origin(self, path: bytes, before: int | None = None) -> bytes | None:
        """Where the entry is now that will be at `path`, after all renames or before one. None if it will be empty."""
        before = len(self._renames) if before is None else before
        while earlier := [
            (self._naming[above][place - 1], above)
            for above in self._named_upwards(path)
            if (place := bisect_left(self._naming[above], before))
        ]:
            before, above = max(earlier)
            source, target = self._renames[before]
            if above != target:
                return None
            path = source + path[len(target) :]
        return path

    def destination(self, path: bytes, after: int = 0) -> bytes:
        """Where what is at `path` ends up, once `after` renames have happened."""
        while later := [
            index
            for above in self._named_upwards(path)
            for index in self._naming[above]
            if index >= after and self._renames[index][0] == above
        ]:
            source, target = self._renames[min(later)]
            path, after = target + path[len(source) :], min(later) + 1
        return path

    def is_untouched(self, path: bytes) -> bool:
        """Whether the renames leave `path` and all below it alone."""
        return path not in self._above and self.origin(path) == path

    def __len__(self) -> int:
        return len(self._renames)

    def _named_upwards(self, path: bytes) -> list[bytes]:
        """Those of `upwards(path)` that a rename names. A moved directory's files all ask the same."""
        directory = split(path)[0]
        if (named := self._named_above.get(directory)) is None:
            named = self._named_above[directory] = [above for above in upwards(directory) if above in self._naming]
        return [path, *named] if path in self._naming else named
