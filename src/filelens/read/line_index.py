"""Where a file's lines start, from one running count of newlines for each 64 KiB, made only as far as needed."""

import threading
from array import array
from bisect import bisect_left
from functools import lru_cache, partial
from itertools import accumulate, islice

from filelens.errors import Cancelled
from filelens.kernel import kernel
from filelens.kernel.protocol import Stop
from filelens.kernel.records import LINE_STRIDE, Stamp
from filelens.read.source import FileChanged, Source
from filelens.workspace.stamps import is_settled
from filelens.workspace.threads import in_order

REMEMBERED_FILES = 64
_REMEMBER_FROM_BYTES = 1 << 20
_STRIDES_PER_TASK = 256


class _Counts:
    """`totals[n]` is the number of newlines in the first n strides."""

    def __init__(self) -> None:
        self.totals = array("Q", [0])
        self.lock = threading.Lock()


@lru_cache(REMEMBERED_FILES)
def _remembered(device: int, stamp: Stamp, newline: bytes) -> _Counts:
    return _Counts()


def newline_end(block: bytes, newline: bytes, count: int) -> int:
    """The offset just past a block's `count`th newline, or -1 if it has fewer."""
    if len(newline) == 1:
        pieces = block.split(newline, count)
        return len(block) - len(pieces[-1]) if len(pieces) > count else -1
    starts = _wide_newlines(block, newline)
    return starts[count - 1] + len(newline) if len(starts) >= count else -1


def last_newline_end(block: bytes, newline: bytes) -> int:
    """The offset just past a block's last newline, or 0."""
    if len(newline) == 1:
        return block.rfind(newline) + 1
    starts = _wide_newlines(block, newline)
    return starts[-1] + len(newline) if starts else 0


def count_newlines(block: bytes, newline: bytes) -> int:
    return block.count(newline) if len(newline) == 1 else len(_wide_newlines(block, newline))


def _wide_newlines(block: bytes, newline: bytes) -> list[int]:
    """UTF-16 and UTF-32 are compared by whole units: a newline's bytes can also straddle two characters."""
    import numpy

    width = len(newline)
    units = numpy.frombuffer(block, f"u{width}", len(block) // width)
    starts: list[int] = (numpy.flatnonzero(units == numpy.frombuffer(newline, units.dtype)) * width).tolist()
    return starts


class LineIndex:
    def __init__(self, source: Source, threads: int, stop: Stop) -> None:
        self._source = source
        self._threads = threads if kernel.NATIVE else 1
        self._stop = stop
        self._strides = -(-source.size // LINE_STRIDE)
        lasting = source.size >= _REMEMBER_FROM_BYTES and is_settled(source.stamp)
        self._counts = _remembered(source.device, source.stamp, source.newline) if lasting else _Counts()

    def line_count(self) -> int:
        source, width = self._source, len(self._source.newline)
        self._count_until(None)
        if source.size == len(source.encoding.bom):
            return 0
        ends_in_newline = source.size % width == 0 and source.read(source.size - width, width) == source.newline
        return self._counts.totals[-1] + (not ends_in_newline)

    def offset_of(self, line: int) -> int | None:
        """Where a line starts, counting from 1; None if the file has no such line."""
        source, totals = self._source, self._counts.totals
        offset = len(source.encoding.bom)
        if line > 1:
            self._count_until(line - 1)
            if totals[-1] < line - 1:
                return None
            stride = bisect_left(totals, line - 1) - 1
            block = source.read_exactly(stride * LINE_STRIDE, LINE_STRIDE)
            if count_newlines(block, source.newline) != totals[stride + 1] - totals[stride]:
                _remembered.cache_clear()
                raise FileChanged(source.display)
            offset = stride * LINE_STRIDE + newline_end(block, source.newline, line - 1 - totals[stride])
        return offset if offset < source.size else None

    def _count_until(self, newlines: int | None) -> None:
        totals = self._counts.totals
        while len(totals) <= self._strides and (newlines is None or totals[-1] < newlines):
            if self._stop.is_set():
                raise Cancelled
            # Held for one round, so that a read near the start never waits for another's whole pass.
            with self._counts.lock:
                done = len(totals) - 1
                wanted = self._strides if newlines is None else max(done, 1)
                end = min(self._strides, done + min(wanted, 8 * _STRIDES_PER_TASK * self._threads))
                counts = self._count_between(done, end)
                totals.extend(islice(accumulate(counts, initial=totals[-1]), 1, None))

    def _count_between(self, first: int, end: int) -> list[int]:
        if end - first <= _STRIDES_PER_TASK:
            return self._count_strides(first, end)
        starts = range(first, end, _STRIDES_PER_TASK)
        tasks = [partial(self._count_strides, start, min(end, start + _STRIDES_PER_TASK)) for start in starts]
        return [count for counts in in_order(tasks, self._threads) for count in counts]

    def _count_strides(self, first: int, end: int) -> list[int]:
        source = self._source
        counts: list[int] = []
        # The kernel would read a last, partial stride past the size that the file had when opened.
        whole = min(end, source.size // LINE_STRIDE) - first
        if source.newline == b"\n" and whole > 0:
            counts = kernel.count_newlines(source.descriptor, first * LINE_STRIDE, whole)
        for stride in range(first + len(counts), end):
            counts.append(count_newlines(source.read_exactly(stride * LINE_STRIDE, LINE_STRIDE), source.newline))
        return counts
