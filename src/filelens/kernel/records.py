"""The plain values that cross the kernel's edge, shared by both kernels.

A *name list* is one bytes object of names or relative paths, each ended by NUL. It stands in for a list of
objects wherever there is one entry per file.
"""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

SNIFF_BYTES = 8192
"""How much of a file's start decides whether it is binary."""

LINE_STRIDE = 1 << 16
"""`count_newlines` gives one count for each stretch of this many bytes."""

Grams = list[list[bytes]]
"""What a match must contain: from every inner list, at least one of its strings, ignoring ASCII case."""


class Stamp(NamedTuple):
    """The part of a stat that moves when content does."""

    inode: int
    size: int
    mtime_ns: int
    ctime_ns: int


class Listing(NamedTuple):
    """One directory's entries. Each kind is sorted by bytes."""

    stamp: Stamp
    """Taken before the entries were read."""
    device: int
    files: bytes
    """A name list of the regular files."""
    directories: list[bytes]
    others: list[bytes]
    """Links, FIFOs, sockets and devices."""


class IndexState(NamedTuple):
    files: int
    indexed: int
    waiting: int
    """Files that `index_some` has yet to look at. The rest are always scanned."""
    memory: int


class Needle(NamedTuple):
    """A run of byte positions, each given as the bytes that it allows."""

    positions: tuple[bytes, ...]


class Program(NamedTuple):
    """A planned pattern."""

    regex: str
    """Perl syntax, with case and boundaries written in."""
    needles: tuple[Needle, ...] = ()
    """Every match holds one of these. Empty when nothing is known."""
    exact: bool = False
    """A needle's occurrence is a match, so the regex need not confirm it."""
    ascii_safe: bool = False
    """On ASCII text the regex means the same without Unicode rules."""
    multiline: bool = False


class Report(IntEnum):
    """What a scan makes rows of."""

    LINES = 0
    MATCHES = 1
    """A row for each match, holding only the matched text."""
    COUNTS = 2
    """A row for each file with a match; its number is the count of matching lines."""
    FILES = 3


class ScanOptions(NamedTuple):
    report: Report = Report.LINES
    invert: bool = False
    before: int = 0
    after: int = 0
    binary_as_text: bool = False
    clip: int = 0
    """A line of more characters than this is cut to a window round its match; 0 keeps every line whole."""
    output_limit: int = 1 << 18
    """A scan pauses at the end of a line once it holds about this many bytes of rows."""


class Place(NamedTuple):
    """The start of a line."""

    offset: int = 0
    line: int = 1


class Trouble(IntEnum):
    """Why a scan has no rows, or not all of them, for a file."""

    UNREADABLE = 1
    UTF16 = 2
    """It starts with a UTF-16 BOM: decode it and use `scan_text`."""
    GAVE_UP = 3
    """The regex ran into one of its engine's limits."""


class Batch(NamedTuple):
    """A scan's rows, as columns."""

    paths: bytes
    """A name list of the files that have rows."""
    row_counts: list[int]
    """How many rows each of those files has."""
    numbers: list[int]
    offsets: memoryview
    """Where each row's line starts in its file."""
    marks: str
    """A character a row: `:` for a match, `-` for context."""
    text: bytes
    """Each row's text, ended by LF."""
    troubles: list[tuple[int, Trouble]]
    """By target, in order. A scan pauses after a UTF16 file, so that rows stay in path order."""
    binary: int
    scanned_bytes: int
    next_target: int
    """The first target that is not finished."""
    next_place: Place
    """Where to go on in that target."""
