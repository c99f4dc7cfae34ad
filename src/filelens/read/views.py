"""Ways of showing one file, each of which can be read a page at a time from any position that it gave."""

import base64
from collections.abc import Sequence
from typing import Protocol

from filelens.errors import InvalidArgument
from filelens.read.line_index import LineIndex
from filelens.read.pages import Page, Position, Style, read_page
from filelens.read.source import Source

type Span = tuple[int, int | None]
"""A first and a last line, counted from 1; None for the end of the file."""

_QUICK_COUNT_BYTES = 16 << 20


class View(Protocol):
    def read(self, start: Position | None, room: int) -> Page:
        """Rows that take at most `room` characters, a newline after each included. It always advances."""

    def describe(self, position: Position) -> str:
        """Where that is, in words."""


class Lines:
    """Spans of a text file, which must be in order and apart."""

    def __init__(self, source: Source, index: LineIndex, spans: Sequence[Span], style: Style) -> None:
        self._source, self._index, self._spans, self._style = source, index, spans, style

    def read(self, start: Position | None, room: int) -> Page:
        rows: list[str] = []
        undecodable = False
        for first, last in self._spans:
            if start and last is not None and last < start.line:
                continue
            position = start if start and start.line >= first else self._start_of(first)
            page = read_page(self._source, position, last, room, self._style)
            if rows and page.splits_line:
                return Page(rows, position, False, undecodable)
            rows += page.rows
            undecodable = undecodable or page.undecodable
            if page.next:
                return Page(rows, page.next, page.splits_line, undecodable)
            room -= sum(map(len, page.rows)) + len(page.rows)
        return Page(rows, None, False, undecodable)

    def describe(self, position: Position) -> str:
        total = f" of {self._index.line_count()}" if self._source.size <= _QUICK_COUNT_BYTES else ""
        return f"line {position.line}{total}"

    def _start_of(self, line: int) -> Position:
        offset = self._index.offset_of(line)
        if offset is None:
            count = self._index.line_count()
            raise InvalidArgument(
                f"Line {line} is past the end of {self._source.display}, which has {count} "
                f"{'line' if count == 1 else 'lines'}.{' Start at an earlier line.' if count else ''}"
            )
        return Position(offset, line)


class Base64:
    """A file's bytes. Each page decodes alone, and so do the pages joined."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def read(self, start: Position | None, room: int) -> Page:
        offset = start.offset if start else 0
        content = self._source.read_exactly(offset, max(1, (room - 1) // 4) * 3)
        end = offset + len(content)
        return Page([base64.b64encode(content).decode()], Position(end, 1) if end < self._source.size else None)

    def describe(self, position: Position) -> str:
        return f"byte {position.offset} of {self._source.size}"


class Rows:
    """Ready-made rows about a file. One that alone is too long is clipped."""

    def __init__(self, rows: Sequence[str]) -> None:
        self._rows = rows

    def read(self, start: Position | None, room: int) -> Page:
        kept: list[str] = []
        for number in range(start.line if start else 1, len(self._rows) + 1):
            row = self._rows[number - 1]
            if len(row) >= room and kept:
                return Page(kept, Position(0, number))
            kept.append(row if len(row) < room else row[: max(0, room - 4)] + "...")
            room -= len(row) + 1
        return Page(kept, None)

    def describe(self, position: Position) -> str:
        return f"entry {position.line} of {len(self._rows)}"
