"""What a search yields: rows of hits, where to go on from, and what it had to leave out."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, repeat
from typing import NamedTuple

from filelens.kernel.records import Place

MEMBER_MARK = b"!/"


class Resume(NamedTuple):
    """A row, as the place where a search begins."""

    path: bytes = b""
    member: int = 0
    """Which of an archive's members, in name order."""
    place: Place = Place()
    rank: int = 0
    """The file's key when sorting by a time."""
    last_match: int = 0
    """The line of the latest match before it, to which it may be context."""


class Rows(NamedTuple):
    """Hits as columns. A file's rows may continue in the next Rows."""

    paths: list[bytes]
    """Relative to the root."""
    row_counts: list[int]
    numbers: list[int]
    """Line numbers; for `output=count`, counts."""
    marks: str
    """`:` for a match, `-` for context."""
    text: bytes
    """Each row's text, ended by LF."""
    offsets: Sequence[int] = ()
    """Where each row's line starts, when a scan can begin there."""
    archive: bytes = b""
    """When the one path is that of a member: its archive, and its number there."""
    member: int = 0

    @property
    def lines(self) -> list[str]:
        return self.text.decode(errors="replace").split("\n")[: len(self.marks)]

    def each_row[T](self, by_file: Iterable[T]) -> Iterator[T]:
        """From a value for each file to one for each row."""
        return chain.from_iterable(map(repeat, by_file, self.row_counts, strict=True))

    def file_of(self, row: int) -> int:
        return bisect_right(list(accumulate(self.row_counts)), row)

    def first(self, count: int) -> Rows:
        """The first `count` rows; at least one."""
        last = self.file_of(count - 1)
        row_counts = [*self.row_counts[:last], count - sum(self.row_counts[:last])]
        return self._replace(
            paths=self.paths[: last + 1], row_counts=row_counts, numbers=self.numbers[:count], marks=self.marks[:count]
        )


class Problem(NamedTuple):
    """A file that was not searched, or not all of it."""

    path: bytes
    reason: str


class Tally:
    """What a search has passed over so far."""

    def __init__(self) -> None:
        self.binary = 0
        self.denied_members = 0
        self.unreadable: list[Problem] = []
        self.gave_up: list[Problem] = []
        """Files in which the regex ran into a limit of its engine."""
        self.scanned_bytes = 0
        self.interrupted = False
        """Some work was left undone because the stop was set."""

    def absorb(self, other: Tally) -> None:
        """Leaves `other` empty, to go on counting."""
        self.interrupted |= other.interrupted
        self.binary += other.binary
        self.denied_members += other.denied_members
        self.unreadable += other.unreadable
        self.gave_up += other.gave_up
        self.scanned_bytes += other.scanned_bytes
        vars(other).update(vars(Tally()))
