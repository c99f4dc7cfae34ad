"""Pairs up the lines that two texts share, in close to linear time.

difflib alone is quadratic on large or repetitive input, so it only sees the small gaps between anchors: lines that
occur equally often on both sides, in an order that both agree on.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher

_SMALL_GAP = 2_500
_DEPTH = 4


def shared_lines(old: Sequence[bytes], new: Sequence[bytes]) -> list[tuple[int, int]]:
    """Rising pairs of indexes whose lines are equal."""
    pairs: list[tuple[int, int]] = []

    def align(a: int, a_end: int, b: int, b_end: int, depth: int) -> None:
        while a < a_end and b < b_end and old[a] == new[b]:
            pairs.append((a, b))
            a, b = a + 1, b + 1
        tail = 0
        while a < a_end and b < b_end and old[a_end - 1] == new[b_end - 1]:
            a_end, b_end, tail = a_end - 1, b_end - 1, tail + 1
        size = (a_end - a) * (b_end - b)
        if 1 < size <= _SMALL_GAP:
            for i, j, run in SequenceMatcher(None, old[a:a_end], new[b:b_end], autojunk=False).get_matching_blocks():
                pairs.extend((a + i + step, b + j + step) for step in range(run))
        elif size > 1 and depth and (anchors := _anchors(old, range(a, a_end), new, range(b, b_end))):
            for i, j in anchors:
                if i > a and j > b:
                    align(a, i, b, j, depth - 1)
                pairs.append((i, j))
                a, b = i + 1, j + 1
            align(a, a_end, b, b_end, depth - 1)
        pairs.extend((a_end + step, b_end + step) for step in range(tail))

    align(0, len(old), 0, len(new), _DEPTH)
    return pairs


def _anchors(old: Sequence[bytes], old_range: range, new: Sequence[bytes], new_range: range) -> list[tuple[int, int]]:
    in_old, in_new = _places(old, old_range), _places(new, new_range)
    common = [(places, in_new[line]) for line, places in in_old.items() if line in in_new]
    even = [(left, right) for left, right in common if len(left) == len(right)]
    return _longest_rising(sorted(pair for left, right in even or common for pair in zip(left, right, strict=False)))


def _places(lines: Sequence[bytes], indexes: range) -> dict[bytes, list[int]]:
    places = defaultdict(list)
    for index in indexes:
        places[lines[index]].append(index)
    return places


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest run of `pairs`, which rise on the left, that also rises on the right."""
    lowest_ends: list[int] = []
    lengths = []
    for _, right in pairs:
        length = bisect_left(lowest_ends, right)
        lowest_ends[length : length + 1] = [right]
        lengths.append(length)
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(lowest_ends) - 1 - len(run):
            run.append(pair)
    return run[::-1]
