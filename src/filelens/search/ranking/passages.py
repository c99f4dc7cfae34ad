"""Chooses the lines to show: the definition round the best line, or a window that keeps to definitions' edges."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from filelens.read.outline.engine import Definition
from filelens.search.ranking.terms import Term

LONGEST_DEFINITION = 40
_LINES_BEFORE, _LINES_AFTER = 4, 14
_COMMENT = re.compile(r"\s*(?:/[/*]|\*|#(?!\s*(?:if|else|endif|define|include)))")


class Passage(NamedTuple):
    first: int
    lines: list[str]
    best: int
    """The number of the line that must stay if the passage has to shrink."""
    sought: str
    """A regex for what to keep in sight when a line has to be clipped."""

    @property
    def last(self) -> int:
        return self.first + len(self.lines) - 1

    def clipped(self, width: int) -> list[str]:
        return [line if len(line) <= width else self._window(line, width) for line in self.lines]

    def _window(self, line: str, width: int) -> str:
        found = re.search(self.sought, line, re.IGNORECASE)
        start = max(0, min(found.start() - width // 4, len(line) - width)) if found else 0
        return "\u2026" * (start > 0) + line[start : start + width] + "\u2026" * (start + width < len(line))

    def shrunk(self) -> Passage:
        """One line shorter. What follows the best line is worth more than what leads up to it."""
        if 3 * (self.best - self.first) > self.last - self.best:
            return self._replace(first=self.first + 1, lines=self.lines[1:])
        return self._replace(lines=self.lines[:-1])


def cut_passage(lines: Sequence[str], definitions: Sequence[Definition], best: int, terms: Sequence[Term]) -> Passage:
    near = [one for one in definitions if one.kind != "member" and one.last_line >= best - LONGEST_DEFINITION]
    near = [one for one in near if one.first_line <= best + LONGEST_DEFINITION]
    spans = [(_with_comment(lines, one), one.last_line) for one in near]
    around = sorted((span for span in spans if span[0] <= best <= span[1]), key=lambda span: span[1] - span[0])
    # A one-line macro or constant says little alone.
    around = [span for span in around if span[1] > span[0]]
    low, high = around[0] if around else (1, len(lines))
    if around and high - low < LONGEST_DEFINITION:
        first, last = low, high
    else:
        first = low if best - low <= 2 * _LINES_BEFORE else best - _LINES_BEFORE
        last = min(high, best + _LINES_AFTER)
        # A neighbour is shown whole or not at all.
        first = max([first, *(end + 1 for start, end in spans if start < first <= end < best)])
        last = min([last, *(start - 1 for start, end in spans if best < start <= last < end)])
    while first < best and not lines[first - 1].strip():
        first += 1
    while last > best and not lines[last - 1].strip():
        last -= 1
    return Passage(first, list(lines[first - 1 : last]), best, "|".join(re.escape(term.core) for term in terms))


def _with_comment(lines: Sequence[str], definition: Definition) -> int:
    """Its first line, or that of the comment just above it."""
    first = definition.first_line
    highest = first if definition.kind == "heading" else max(1, first - LONGEST_DEFINITION)
    while first > highest and _COMMENT.match(lines[first - 2]):
        first -= 1
    return first
