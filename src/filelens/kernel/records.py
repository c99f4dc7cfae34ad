"""The plain values that cross the kernel's edge, shared by both kernels.

A *name list* is one bytes object of names or relative paths, each ended by NUL. It stands in for a list of
objects wherever there is one entry per file.
"""

from enum import IntEnum
from typing import NamedTuple

SNIFF_BYTES = 8192
"""How much of a file's start decides whether it is binary."""

LINE_STRIDE = 1 << 16
"""`count_newlines` gives one count for each stretch of this many bytes."""

CHAIN_NEEDLES, CHAIN_POSITIONS, CHAIN_CLASSES = 8, 48, 24

type Grams = list[list[bytes]]
"""What a matching line must contain: from every inner list, at least one of its strings, ignoring ASCII case."""

ELLIPSIS = "\u2026".encode()
"""Stands where a long line was clipped."""


class Cased(bytes):
    """A string in Grams whose letter case is known, which rules more out."""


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
    """A run of byte positions, each given as the bytes that it allows. None allows LF."""

    positions: tuple[bytes, ...]
    loops: int = 0
    """Bit N says that position N stands for any number of bytes, or none. Never the first or the last."""
    anchor: int = 0
    """The position that a program's probes count from."""


class Program(NamedTuple):
    """A planned pattern."""

    regex: str
    """Perl syntax, with case and boundaries written in."""
    needles: tuple[Needle, ...] = ()
    """Every match holds one of these. Empty when nothing is known."""
    probes: tuple[int, ...] = ()
    """Three rising offsets at which loop-free needles are rare enough to be looked for by those bytes alone.

    Without probes, every position is tested: then at most CHAIN_NEEDLES needles of CHAIN_POSITIONS positions,
    of CHAIN_CLASSES kinds in all, and a position allows every byte above 127 or is taken to.
    """
    exact: bool = False
    """An occurrence of the first needle is a match, so the regex need not confirm it. Needs probes."""
    ascii_safe: bool = False
    """On ASCII text the regex means the same without Unicode rules."""
    multiline: bool = False
    barriers: bytes = b""
    """ASCII bytes that no match holds or looks past, so that a long line may be matched in pieces. Needs needles."""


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
    """A scan pauses once it holds about this many bytes of rows."""
    ascii_only: bool = False
    """Any other file is left to be decoded."""


class Place(NamedTuple):
    """Where a file's rows begin: the start of a line."""

    offset: int = 0
    line: int = 1
    matches: int = 0
    """With Report.MATCHES, how many of that line's rows to pass over."""


class Trouble(IntEnum):
    """Why a scan has no rows, or not all of them, for a file."""

    UNREADABLE = 1
    ENCODED = 2
    """It starts with a UTF-16 BOM, or fails `ascii_only`: decode it and use `scan_text`."""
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
    """By target, in order. A scan pauses after an ENCODED file, so that rows stay in path order."""
    binary: int
    scanned_bytes: int
    next_target: int
    """The first target that is not finished."""
    next_place: Place
    """Where to go on in that target."""
