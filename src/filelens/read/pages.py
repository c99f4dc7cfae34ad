"""A run of a file's lines, decoded and numbered, as far as it fits in a given number of characters."""

import codecs
from typing import NamedTuple

from filelens.read.line_index import count_newlines, last_newline_end, newline_end
from filelens.read.source import Source

_BLOCK_BYTES = 1 << 18
_LIKELY_LINE_BYTES = 256
_MOST_BYTES_PER_CHARACTER = 4


class Style(NamedTuple):
    label: str = ""
    """A `%` format for the line number that goes before each line."""
    verbatim: bool = False
    """Keeps each CR before a LF, and the file's last newline."""


CAT = Style("%6d\t")
GREP = Style("%d:")
PLAIN = Style()
VERBATIM = Style(verbatim=True)


class Position(NamedTuple):
    """A byte offset in a line: its start, unless the line was too long for one page."""

    offset: int
    line: int


class Page(NamedTuple):
    rows: list[str]
    """To be joined with newlines; one may hold several lines."""
    next: Position | None
    """None when the run is complete."""
    splits_line: bool = False
    undecodable: bool = False

    def lines(self) -> list[str]:
        return [line for row in self.rows for line in row.split("\n")]


def read_page(source: Source, start: Position, last_line: int | None, room: int, style: Style) -> Page:
    """Whole lines from `start` through `last_line`; part of a line only if the first alone is too long."""
    rows: list[str] = []
    offset, line = start
    undecodable = False
    while offset < source.size and (last_line is None or line <= last_line):
        limit = None if last_line is None else last_line - line + 1
        block, text, count = _whole_lines(source, offset, limit, room, style)
        if style.label and count:
            text = _numbered(text, line, style.label)
        if len(text) >= room and count:
            end = text.rfind("\n", 0, max(room, 0))
            text, count = text[:end], text.count("\n", 0, end + 1)
            block = block[: newline_end(block, source.newline, count)]
        if not count:
            position = Position(offset, line)
            return Page(rows, position, False, undecodable) if rows else _part_of_line(source, position, room, style)
        rows.append(text)
        undecodable = undecodable or ("\ufffd" in text and not _decodes(source, block))
        offset, line, room = offset + len(block), line + count, room - len(text) - 1
        if style.verbatim and offset == source.size and block.endswith(source.newline):
            rows.append("")
    return Page(rows, None, False, undecodable)


def _whole_lines(source: Source, offset: int, limit: int | None, room: int, style: Style) -> tuple[bytes, str, int]:
    """The next few whole lines: their bytes, their text less its last newline, and their number.

    There are none if the first is longer than `room` could hold.
    """
    newline = source.newline
    enough = (room + 2) * _MOST_BYTES_PER_CHARACTER
    size = min(_BLOCK_BYTES, (max(room, 0) + 2) * len(newline), _LIKELY_LINE_BYTES * (limit or _BLOCK_BYTES))
    while True:
        block = source.read_exactly(offset, size)
        count = count_newlines(block, newline)
        if limit is not None and count >= limit:
            block, count = block[: newline_end(block, newline, limit)], limit
        elif offset + len(block) < source.size:
            if not count and size < enough:
                size = min(enough, size * 4)
                continue
            block = block[: last_newline_end(block, newline)]
        text = block.decode(source.encoding.codec, "replace")
        if not style.verbatim and "\r" in text:
            text = text.replace("\r\n", "\n")
        return (block, text[:-1], count) if text.endswith("\n") else (block, text, count + bool(block))


def _numbered(text: str, first: int, label: str) -> str:
    """One formatting operation for all the lines, which is several times quicker than one for each."""
    lines = text.count("\n") + 1
    return (label + text.replace("%", "%%").replace("\n", "\n" + label)) % tuple(range(first, first + lines))


def _part_of_line(source: Source, start: Position, room: int, style: Style) -> Page:
    label = style.label % start.line if style.label else ""
    decoder = codecs.getincrementaldecoder(source.encoding.codec)("replace")
    wanted, text, end = max(1, room - len(label) - 1), "", start.offset
    # No byte gives more than one character, so reading as many bytes as characters are missing cannot overshoot.
    while len(text) < wanted and end < source.size:
        block = source.read_exactly(end, max(1, wanted - len(text) - len(decoder.getstate()[0])))
        end += len(block)
        text += decoder.decode(block, end == source.size)
    end -= len(decoder.getstate()[0])
    undecodable = not _decodes(source, source.read_exactly(start.offset, end - start.offset))
    if text.endswith("\n"):  # With next to no room, even an empty line is too long.
        return Page([label + text[:-1]], Position(end, start.line + 1), False, undecodable)
    return Page([label + text], Position(end, start.line), True, undecodable)


def _decodes(source: Source, content: bytes) -> bool:
    try:
        content.decode(source.encoding.codec)
    except UnicodeDecodeError:
        return False
    return True
