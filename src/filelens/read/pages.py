"""A run of a file's lines, decoded and numbered, as far as it fits in a given number of characters."""

from __future__ import annotations

import codecs
from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

from filelens.read.line_index import newline_end
from filelens.read.source import Source

_BLOCK_BYTES = 1 << 18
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
    next: Position | None
    """None when the run is complete."""
    splits_line: bool = False
    undecodable: bool = False


def read_page(source: Source, start: Position, last_line: int | None, room: int, style: Style) -> Page:
    """Whole lines from `start` through `last_line`; part of a line only if the first alone is too long."""
    rows: list[str] = []
    offset, line = start
    undecodable = False
    while offset < source.size and (last_line is None or line <= last_line):
        block, lines = _whole_lines(source, offset, None if last_line is None else last_line - line + 1, room, style)
        if style.label:
            row = style.label + "%s"
            lines = [row % numbered for numbered in enumerate(lines, line)]
        ends = list(accumulate([len(text) + 1 for text in lines]))
        fitting = bisect_right(ends, room)
        if not fitting:
            position = Position(offset, line)
            return Page(rows, position, False, undecodable) if rows else _part_of_line(source, position, room, style)
        rows += lines[:fitting]
        used = newline_end(block, source.newline, fitting)
        if used < 0:
            used = len(block)
        elif style.verbatim and offset + used == source.size:
            rows.append("")
        undecodable = undecodable or not _decodes(source, block[:used])
        offset, line, room = offset + used, line + fitting, room - ends[fitting - 1]
    return Page(rows, None, False, undecodable)


def _whole_lines(source: Source, offset: int, limit: int | None, room: int, style: Style) -> tuple[bytes, list[str]]:
    """A block from `offset` and the lines that end in it; none if the first is longer than `room` could hold."""
    enough = (room + 2) * _MOST_BYTES_PER_CHARACTER
    size = min(_BLOCK_BYTES, (room + 2) * len(source.newline))
    while True:
        block = source.read_exactly(offset, size)
        text = block.decode(source.encoding.codec, "replace")
        if not style.verbatim and "\r" in text:
            text = text.replace("\r\n", "\n")
        lines = text.split("\n", -1 if limit is None else min(limit, size))
        rest = lines.pop()
        if rest and offset + len(block) == source.size and len(lines) != limit:
            lines.append(rest)
        if lines or size >= enough:
            return block, lines
        size = min(enough, size * 4)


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
