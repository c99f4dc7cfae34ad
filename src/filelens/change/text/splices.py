"""A change to bytes as the spans that it replaces, so that its cost follows the change and not the file."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from filelens.change.text.large import LargeText, Text

_STRIDE = 1 << 16


class Splice(NamedTuple):
    """Lists of these are in order and do not overlap."""

    start: int
    end: int
    new: bytes


def spliced(old: Text, splices: Sequence[Splice], start: int = 0, end: int | None = None) -> bytes:
    """The result for `old[start:end]`."""
    source = memoryview(old) if isinstance(old, bytes) else old
    parts: list[bytes | memoryview] = []
    for splice in splices:
        parts += source[start : splice.start], splice.new
        start = splice.end
    return b"".join([*parts, source[start:end]])


def result(old: Text, splices: Sequence[Splice]) -> Text:
    """As `spliced`, but the result for a large text is worked out only where it is read."""
    if isinstance(old, bytes):
        return spliced(old, splices)
    shifts = [0, *accumulate(len(new) - (end - start) for start, end, new in splices)]
    size = len(old) + shifts[-1]
    starts = [*(splice.start + shift for splice, shift in zip(splices, shifts, strict=False)), size]

    def read(start: int, end: int) -> bytes:
        parts = []
        index = bisect_right(starts, start)
        while start < end:
            # The splice before `index` has its new text here, and then old text runs up to the next.
            stop = min(end, starts[index])
            if index:
                parts.append(splices[index - 1].new[start - starts[index - 1] : stop - starts[index - 1]])
                start += len(parts[-1])
            if start < stop:
                parts.append(old.read(start - shifts[index], stop - shifts[index]))
            start, index = stop, index + 1
        return b"".join(filter(None, parts))

    return LargeText(read, size)


def inverse(old: Text, splices: Sequence[Splice]) -> list[Splice]:
    """The splices that turn the result back into `old`."""
    back = []
    shift = 0
    for start, end, new in splices:
        back.append(Splice(start + shift, start + shift + len(new), old[start:end]))
        shift += len(new) - (end - start)
    return back


def compose(first: Sequence[Splice], middle: Text, second: Sequence[Splice]) -> list[Splice]:
    """One list that does what `first` and then `second` do; `middle` is the text between the two."""
    spans: list[tuple[int, int, int, Splice | None]] = [(splice.start, splice.end, 0, splice) for splice in second]
    shift = 0
    for start, end, new in first:
        growth = len(new) - (end - start)
        spans.append((start + shift, start + shift + len(new), growth, None))
        shift += growth
    spans.sort(key=lambda span: span[0])
    composed = []
    shift = index = 0
    while index < len(spans):
        low = high = spans[index][0]
        start = low - shift
        inside = []
        while index < len(spans) and spans[index][0] <= high:
            _, end, growth, later = spans[index]
            high = max(high, end)
            shift += growth
            if later is not None:
                inside.append(later)
            index += 1
        composed.append(Splice(start, high - shift, spliced(middle, inside, low, high)))
    return composed


def between(old: bytes, new: bytes) -> list[Splice]:
    """One splice over all but what the two share at each end; none if they are equal."""
    if old == new:
        return []
    most = min(len(old), len(new))
    head = _shared(old, new, most, at_end=False)
    tail = _shared(old, new, most - head, at_end=True)
    return [Splice(head, len(old) - tail, new[head : len(new) - tail])]


def _shared(one: bytes, other: bytes, most: int, *, at_end: bool) -> int:
    def part(text: bytes, start: int, end: int) -> bytes:
        return text[len(text) - end : len(text) - start] if at_end else text[start:end]

    length, stride = 0, _STRIDE
    while stride:
        end = length + stride
        if end <= most and part(one, length, end) == part(other, length, end):
            length = end
        else:
            stride //= 2
    return length
