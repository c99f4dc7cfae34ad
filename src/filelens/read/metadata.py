"""Live sizes and times of many paths at once, and the order that they give."""

import struct
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from filelens.errors import Cancelled
from filelens.kernel import kernel
from filelens.kernel.anchor import Anchor
from filelens.kernel.protocol import Stop
from filelens.workspace.paths import join_names

_BATCH = 2048
_STAMP_FIELD = {"size": 1, "modified": 2}

_AT_FDCWD = -100
_AT_SYMLINK_NOFOLLOW = 0x100
_STATX_BTIME = 0x800
_STATX = struct.Struct("=I76xqI164x")  # stx_mask, and stx_btime's seconds and nanoseconds.


@cache
def _statx() -> Callable[[bytes, int | None], int | None]:
    """Linux gives a birth time only through statx, which `os` does not wrap."""
    import ctypes

    call: Any = getattr(ctypes.CDLL(None), "statx", None) if sys.platform == "linux" else None

    def birth_ns(path: bytes, directory: int | None) -> int | None:
        result = ctypes.create_string_buffer(_STATX.size)
        at = _AT_FDCWD if directory is None else directory
        if call is None or call(at, path, _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, result):
            return None
        mask, seconds, nanoseconds = _STATX.unpack(result.raw)
        return seconds * 10**9 + nanoseconds if mask & _STATX_BTIME and seconds else None

    return birth_ns


def created_ns(parent: Anchor, name: bytes) -> int:
    """When an entry was made; where the file system does not record that, the earliest time that it does."""
    if (birth := _statx()(*parent.at(name))) is not None:
        return birth
    status = parent.stat(name)
    return int(getattr(status, "st_birthtime", 0) * 1e9) or min(status.st_ctime_ns, status.st_mtime_ns)


def iso_time(nanoseconds: int) -> str:
    from datetime import UTC, datetime, timedelta

    try:
        moment = datetime.fromtimestamp(0, UTC) + timedelta(microseconds=nanoseconds // 1000)
    except OverflowError:
        return "out of range"
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def sort_keys(root: Anchor, paths: Sequence[bytes], by: str, stop: Stop) -> list[int]:
    """Each path's `size`, or its `modified`, `accessed` or `created` time; 0 for one that is gone.

    Paths lie below `root`, and a directory's may end in `/`. A directory has no size.
    """
    keys: list[int] = []
    for start in range(0, len(paths), _BATCH):
        if stop.is_set():
            raise Cancelled
        batch = paths[start : start + _BATCH]
        if by in _STAMP_FIELD:
            stamps = kernel.read_stamps(root, join_names(list(batch)).replace(b"/\0", b"\0"))
            keys += memoryview(stamps).cast("q")[_STAMP_FIELD[by] :: 4].tolist()
        else:
            keys += _times(root, batch, by)
    if by == "size":
        return [0 if path.endswith(b"/") else key for path, key in zip(paths, keys, strict=True)]
    return keys


def _times(root: Anchor, paths: Sequence[bytes], by: str) -> list[int]:
    times = []
    directory, parent = b"", root
    for path in paths:
        above, _, name = path.rstrip(b"/").rpartition(b"/")
        try:
            if above != directory:
                directory, parent = above, root.descend(above)
            times.append(parent.stat(name).st_atime_ns if by == "accessed" else created_ns(parent, name))
        except OSError:
            times.append(0)
    return times


def ranked(
    root: Anchor, paths: Sequence[bytes], by: str, stop: Stop, after: tuple[int, bytes] | None = None
) -> list[tuple[int, bytes]]:
    """Largest or newest first, then by path, as (rank, path). `after` is a pair from an earlier call."""
    pairs = zip([-key for key in sort_keys(root, paths, by, stop)], paths, strict=True)
    return sorted(pairs if after is None else (pair for pair in pairs if pair > after))
