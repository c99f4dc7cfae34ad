"""Finds quoted text whose white space is not the file's, and rewrites the new text to suit the place.

Both texts are stripped line by line, so that one substring search finds every candidate. Each is then graded by how
much has to be forgiven, and only the best grade counts.
"""

from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from filelens.change.text.alignment import shared_lines
from filelens.change.text.document import ending_near, with_ending
from filelens.change.text.indentation import Reindent, find_reindent, indent_of
from filelens.change.text.large import Text
from filelens.change.text.splices import Splice
from filelens.errors import Cancelled, InvalidArgument
from filelens.kernel.protocol import Stop

_GRADED_LINES = 30_000


class Forgiven(IntEnum):
    NOTHING = 0
    LINE_ENDINGS = 1
    TRAILING_SPACE = 2
    INDENTATION = 3


class Place(NamedTuple):
    forgiven: Forgiven
    start: int
    end: int
    reindent: Reindent | None = None
    """Set when the lines' indentation is not as quoted."""
    whole_first_line: bool = False


def occurrences(text: Text, wanted: bytes, step: int = 1) -> Iterator[int]:
    """Overlapping ones too, unless `step` is the length of `wanted`."""
    found = text.find(wanted)
    while found >= 0:
        yield found
        found = text.find(wanted, found + step)


def split_lines(text: bytes) -> list[bytes]:
    return with_ending(text, b"\n").split(b"\n")


class Quote:
    """An edit's old and new text, to be placed in a file."""

    def __init__(self, old: bytes, new: bytes) -> None:
        self._old = split_lines(old)
        self._new = split_lines(new)
        self._new_uses_tabs = any(b"\t" in indent_of(line) for line in self._new)

    def places(self, text: bytes, stop: Stop, single: bool) -> list[Place]:
        """The places of the best grade, overlapping ones too. If a `single` one is wanted, maybe not all."""
        wanted = b"\n".join(map(bytes.strip, self._old))
        if not wanted.strip() and len(self._old) == 1:
            return []
        lines = text.split(b"\n")
        stripped = b"\n".join(map(bytes.strip, lines))
        lengths: list[int] = []
        best: list[Place] = []
        number, counted, tried = 0, 0, -1
        # Candidates overlap in repetitive text, where grading them all would be quadratic.
        lines_left = _GRADED_LINES + (0 if single else 4 * len(lines))
        for found in occurrences(stripped, wanted):
            number += stripped.count(b"\n", counted, found)
            counted = found
            if number == tried:
                continue
            if stop.is_set():
                raise Cancelled
            if tried >= 0 and (lines_left := lines_left - len(self._old)) < 0:
                if single and len(best) > 1:
                    break
                raise InvalidArgument(
                    "The old text is not in the file as quoted, and too many places differ from it only in white "
                    "space. Copy it exactly, with a line that sets the place apart."
                )
            tried = number
            lengths = lengths or [0, *accumulate(map(len, lines))]
            last = number + len(self._old) - 1
            actual = [line.removesuffix(b"\r") for line in lines[number : last + 1]]
            if place := self._judge(actual, lengths[number] + number, lengths[last] + last):
                if best and place.forgiven < best[0].forgiven:
                    best = []
                if not best or place.forgiven == best[0].forgiven:
                    best.append(place)
        return best

    def splice(self, text: Text, place: Place) -> Splice:
        """Lines that the edit leaves as they were keep the file's own bytes, endings included."""
        *ended, last = text[place.start : place.end].split(b"\n")
        actual = [*(line.removesuffix(b"\r") for line in ended), last]
        endings = [*(b"\r\n" if line.endswith(b"\r") else b"\n" for line in ended), ending_near(text, place.end)]
        # A quote that starts inside a line cannot give that piece another place, or put a whole line in its own.
        starts_line = not place.start or text.startswith(b"\n", place.start - 1)
        kept = {new: old for old, new in self._shared if starts_line or (old == 0) == (new == 0)}
        parts: list[bytes] = []
        old_index = -1
        for index, line in enumerate(self._new):
            old_index = kept.get(index, min(old_index + 1, len(ended)))
            if index in kept:
                line = actual[old_index]
            elif place.reindent and line.strip() and (index or place.whole_first_line):
                line = place.reindent(indent_of(line)) + line.lstrip(b" \t")
            parts += line, endings[old_index]
        return Splice(place.start, place.end, b"".join(parts[:-1]))

    @cached_property
    def _shared(self) -> list[tuple[int, int]]:
        return shared_lines(self._old, self._new)

    def _judge(self, actual: list[bytes], first_start: int, last_start: int) -> Place | None:
        """The first quoted line may be the end of a line, and the last one the start."""
        old = self._old
        first, last = actual[0], actual[-1]
        several = len(old) > 1
        if several and first.endswith(old[0]) and last.startswith(old[-1]) and actual[1:-1] == old[1:-1]:
            return Place(Forgiven.LINE_ENDINGS, first_start + len(first) - len(old[0]), last_start + len(old[-1]))

        head = old[0].rstrip()
        ends_with_head = first.rstrip().endswith(head)
        start = first_start + len(first.rstrip()) - len(head)
        if ends_with_head and all(a.rstrip() == b.rstrip() for a, b in zip(actual[1:-1], old[1:-1], strict=True)):
            if several and last.startswith(old[-1]):
                return Place(Forgiven.TRAILING_SPACE, start, last_start + len(old[-1]))
            if not several or last.rstrip() == old[-1].rstrip():
                return Place(Forgiven.TRAILING_SPACE, start, last_start + len(last))

        if not old[-1]:
            end = last_start
        elif last.lstrip().startswith(old[-1].lstrip()):
            end = last_start + len(last) - len(last.lstrip()) + len(old[-1].lstrip())
        elif last.strip() == old[-1].strip():
            end = last_start + len(last)
        else:
            return None
        pairs = [(indent_of(a), indent_of(b)) for a, b in zip(old[1:], actual[1:], strict=True) if a.strip()]
        if old[-1].isspace() and last.strip():
            pairs.append((old[-1], indent_of(last)))
        if head and (first.strip() == head.lstrip() or not several):
            with_first = [(indent_of(head), indent_of(first)), *pairs]
            if reindent := find_reindent(with_first, self._new_uses_tabs):
                return Place(Forgiven.INDENTATION, first_start, end, reindent, whole_first_line=True)
        if several and ends_with_head:
            # A quote that starts after a line's indentation says nothing of it, so the rest may not shift against it.
            may_shift = not head or first.strip() != head.lstrip()
            if reindent := find_reindent(pairs, self._new_uses_tabs, may_shift):
                return Place(Forgiven.INDENTATION, start, end, reindent)
        return None
