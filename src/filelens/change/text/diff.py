"""Unified diffs as `git apply` reads them. Only the lines round each splice are looked at, and only on demand."""

import io
import re
from collections.abc import Iterator, Sequence

from filelens.change.text.alignment import shared_lines
from filelens.change.text.large import Text
from filelens.change.text.splices import Splice, between, spliced

CONTEXT = 3

_NEEDS_QUOTES = re.compile(rb'[\x00-\x1f"\\\x7f]')
type _Row = tuple[bytes, bytes]
"""A mark (space, minus or plus) and a line."""


def diff_lines(
    name: bytes, old: Text | None, splices: Sequence[Splice], most: int | None = None, width: int | None = None
) -> Iterator[str]:
    """The diff's lines, without their LF. `old` is None for a new file.

    Only the first `most` lines are dependable. With `width`, longer lines are clipped: for reading, not for applying.
    """
    if old is None and not any(splice.new for splice in splices):
        yield f"diff --git {_label(b'a/' + name)} {_label(b'b/' + name)}"
        yield "new file mode 100644"
        return
    tab = "\t" if b" " in name else ""
    header = [
        "--- /dev/null" if old is None else f"--- {_label(b'a/' + name)}{tab}",
        f"+++ {_label(b'b/' + name)}{tab}",
    ]
    old = old or b""
    counted, line, growth = 0, 1, 0
    for start, end, inside in _regions(old, splices, most):
        rows = _rows(_lines(old[start:end]), _lines(spliced(old, inside, start, end)))
        first = _lines_back(old, start, CONTEXT)
        before, after = _lines(old[first:start]), _lines(old[end : _lines_on(old, end, CONTEXT)])
        rows = [(b" ", text) for text in before] + rows + [(b" ", text) for text in after]
        line += old.count(b"\n", counted, first)
        counted = first
        for skipped, hunk in _hunks(rows):
            yield from header
            header = []
            old_count, new_count = (sum(mark != other for mark, _ in hunk) for other in (b"+", b"-"))
            yield f"@@ -{_range(line + skipped, old_count)} +{_range(line + skipped + growth, new_count)} @@"
            growth += new_count - old_count
            for mark, text in _clipped(hunk, width) if width else hunk:
                yield (mark + text.removesuffix(b"\n")).decode(errors="replace")
                if not text.endswith(b"\n"):
                    yield "\\ No newline at end of file"


def diff_between(name: bytes, old: bytes | None, new: bytes) -> str:
    """The whole diff of two UTF-8 texts."""
    return "".join(f"{line}\n" for line in diff_lines(name, old, between(old or b"", new)))


def _regions(old: Text, splices: Sequence[Splice], most: int | None) -> Iterator[tuple[int, int, list[Splice]]]:
    """Runs of whole lines that hold splices, far enough apart for their context not to meet."""
    index = 0
    while index < len(splices):
        start = end = reach = _lines_back(old, splices[index].start, 0)
        inside: list[Splice] = []
        lines = 0
        while index < len(splices) and (not inside or splices[index].start < reach or reach == len(old)):
            splice = splices[index]
            if most is not None and lines > most and splice.start >= end:
                break
            if splice.end >= end:
                end = _lines_on(old, splice.end, 1)
                reach = _lines_on(old, end, 2 * CONTEXT + 1)
                lines += 1
            inside.append(splice)
            index += 1
        yield start, end, inside


def _rows(old: list[bytes], new: list[bytes]) -> list[_Row]:
    rows: list[_Row] = []
    a = b = 0
    for i, j in [*shared_lines(old, new), (len(old), len(new))]:
        if i > a or j > b:
            rows += [(b"-", text) for text in old[a:i]] + [(b"+", text) for text in new[b:j]]
        if i < len(old):
            rows.append((b" ", old[i]))
        a, b = i + 1, j + 1
    return rows


def _hunks(rows: list[_Row]) -> Iterator[tuple[int, list[_Row]]]:
    """Each run of changed rows with its context, and how many old lines come before it."""
    changed = [index for index, (mark, _) in enumerate(rows) if mark != b" "]
    first = added = 0
    for place, index in enumerate(changed):
        if place + 1 == len(changed) or changed[place + 1] - index > 2 * CONTEXT + 1:
            start = max(0, changed[first] - CONTEXT)
            hunk = rows[start : index + CONTEXT + 1]
            yield start - added, hunk
            added += sum(mark == b"+" for mark, _ in hunk)
            first = place + 1


def _clipped(hunk: list[_Row], width: int) -> Iterator[_Row]:
    """Changed lines are cut to a window round their first difference."""
    removed, added = (next((text for mark, text in hunk if mark == wanted), b"") for wanted in (b"-", b"+"))
    window = max(0, next((splice.start for splice in between(removed, added)), 0) - width // 2)
    for mark, text in hunk:
        if len(text) > width:
            start = 0 if mark == b" " else min(window, len(text) - width)
            part = text[start : start + width].decode(errors="ignore").encode()
            text = b"..." * (start > 0) + part + b"...\n" * (start + width < len(text))
        yield mark, text


def _lines(text: bytes) -> list[bytes]:
    # Not splitlines, which also ends a line at a lone CR.
    return io.BytesIO(text).readlines()


def _lines_back(text: Text, offset: int, count: int) -> int:
    """The start of the line `count` above the one that holds `offset`."""
    for _ in range(count + 1):
        offset = text.rfind(b"\n", 0, offset)
        if offset < 0:
            break
    return offset + 1


def _lines_on(text: Text, offset: int, count: int) -> int:
    """The offset after `count` more line ends."""
    for _ in range(count):
        offset = text.find(b"\n", offset) + 1 or len(text)
    return offset


def _range(start: int, count: int) -> str:
    return str(start) if count == 1 else f"{start if count else start - 1},{count}"


def _label(name: bytes) -> str:
    """A path as git quotes it."""
    try:
        if not _NEEDS_QUOTES.search(name):
            return name.decode()
    except UnicodeDecodeError:
        pass
    return '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03o}" for b in name) + '"'
