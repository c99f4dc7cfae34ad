"""Lists of paths: filtering them, and keeping a root's files in order."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from threading import Lock

from filelens.kernel.anchor import Anchor
from filelens.kernel.pure.stop import Stop
from filelens.kernel.records import Grams, IndexState


def _split(names: bytes) -> list[bytes]:
    return names.split(b"\0")[:-1]


def _join(names: list[bytes]) -> bytes:
    return b"\0".join([*names, b""])


class NameFilter:
    def __init__(self, regex: bytes, unicode: bool = False) -> None:
        self._matches: Callable[[bytes], object]
        try:
            if unicode:
                matches = re.compile(regex.decode(), re.DOTALL).fullmatch
                self._matches = lambda name: matches(name.decode(errors="replace"))
            else:
                self._matches = re.compile(regex, re.DOTALL).fullmatch
        except re.error as error:
            raise ValueError(error.msg, error.pos or 0) from None

    def select(self, names: bytes, keep: bool = True, skip: int = 0) -> bytes:
        matches = self._matches
        return _join([name for name in _split(names) if (matches(name[skip:]) is not None) == keep])


class Targets:
    def __init__(self, paths: bytes) -> None:
        self._paths = _split(paths)

    def __len__(self) -> int:
        return len(self._paths)

    def path(self, target: int) -> bytes:
        return self._paths[target]

    def paths(self) -> bytes:
        return _join(self._paths)

    def select(self, names: NameFilter, keep: bool = True, skip: int = 0) -> Targets:
        return Targets(names.select(self.paths(), keep, skip))

    def known_binary(self) -> int:
        return 0


class FileTable:
    """Keeps no index, so there is nothing to touch, sweep or build."""

    def __init__(self, memory_limit: int) -> None:
        self._paths: list[bytes] = []
        self._lock = Lock()

    def __len__(self) -> int:
        return len(self._paths)

    def _under(self, prefix: bytes) -> slice:
        first = bisect_left(self._paths, prefix)
        return slice(first, bisect_left(self._paths, True, first, key=lambda path: not path.startswith(prefix)))

    def _holds(self, path: bytes) -> bool:
        at = bisect_left(self._paths, path)
        return self._paths[at : at + 1] == [path]

    def update(self, removed: Sequence[bytes], added: bytes) -> None:
        with self._lock:
            for path in removed:
                if not path or path.endswith(b"/"):
                    del self._paths[self._under(path)]
                elif self._holds(path):
                    del self._paths[bisect_left(self._paths, path)]
            if new := [path for path in dict.fromkeys(_split(added)) if not self._holds(path)]:
                self._paths = sorted(self._paths + new)

    def touch(self, paths: Sequence[bytes]) -> None:
        pass

    def sweep(self, root: Anchor, prefix: bytes = b"", part: int = 0, parts: int = 1, linked_only: bool = False) -> int:
        return 0

    def targets(
        self, prefix: bytes = b"", start: bytes = b"", grams: Grams | None = None, with_binary: bool = True
    ) -> Targets:
        with self._lock:
            under = self._under(prefix)
            return Targets(_join(self._paths[max(under.start, bisect_left(self._paths, start)) : under.stop]))

    def index_some(self, root: Anchor, settled_ns: int, stop: Stop, spent_elsewhere: int = 0) -> bool:
        return True

    def state(self) -> IndexState:
        return IndexState(len(self), 0, 0, 0)
