"""Reads the files that a change starts from, and notes what would show that one has changed since."""

import io
import os
import time
from typing import NamedTuple

from filelens.change.text.large import LargeText, Text
from filelens.errors import InvalidArgument
from filelens.workspace.location import Location

MOST_BYTES = 900 << 20
"""How much one change may hold in memory, of all its files together."""
LARGE_BYTES = 8 << 20

_OPEN_FILES = 32
_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000


class Seen(NamedTuple):
    """A file's state before it was read."""

    stat: os.stat_result
    unsettled_ns: int
    """How much longer a write could then have left its times as they were, being within one tick of the clock."""


class Originals:
    def __init__(self) -> None:
        self._bytes_left = MOST_BYTES
        self._open_files = 0

    def read(self, location: Location) -> tuple[bytes, Seen]:
        with location.open() as file:
            seen = _look_at(file)
            self._spend(location.display, seen.stat.st_size)
            return file.readall(), seen

    def open(self, location: Location) -> tuple[Text, Seen]:
        """A large file is left on disk. It stays open while its text lives, even once it has been replaced."""
        is_large = location.stat and location.stat.st_size >= LARGE_BYTES
        if not is_large or self._open_files == _OPEN_FILES or not hasattr(os, "pread"):
            return self.read(location)
        descriptor = _Descriptor(location.open())
        seen = _look_at(descriptor.file)
        if 0 < seen.unsettled_ns <= _COARSE_TICK_NS:
            # With no copy of the bytes to compare, its times have to show any later write.
            time.sleep(seen.unsettled_ns / 1e9)
        self._open_files += 1
        name = location.display

        def read(start: int, end: int) -> bytes:
            if end - start >= LARGE_BYTES:
                _require_room(name, MOST_BYTES - (end - start))
            return os.pread(descriptor.file.fileno(), end - start, start)

        return LargeText(read, seen.stat.st_size, descriptor.file.fileno()), seen._replace(unsettled_ns=0)

    def _spend(self, name: str, size: int) -> None:
        self._bytes_left -= size
        _require_room(name, self._bytes_left)


class _Descriptor:
    """Closes its file when dropped."""

    def __init__(self, file: io.FileIO) -> None:
        self.file = file

    def __del__(self) -> None:
        self.file.close()


def _look_at(file: io.FileIO) -> Seen:
    status = os.fstat(file.fileno())
    tick = _TICK_NS if status.st_ctime_ns % 10_000_000 else _COARSE_TICK_NS
    return Seen(status, max(0, status.st_ctime_ns + tick - time.time_ns()))


def _require_room(name: str, bytes_left: int) -> None:
    if bytes_left < 0:
        raise InvalidArgument(
            f"With {name}, this change would hold over {MOST_BYTES >> 20} MB of files in memory, which is the limit. "
            "Change fewer files at a time. A larger file takes only appends, and edits that quote it exactly."
        )
