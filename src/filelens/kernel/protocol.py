"""What both kernels provide. Paths are relative to an anchor, and no call follows a link."""

from collections.abc import Sequence
from typing import Protocol

from filelens.kernel.anchor import Anchor
from filelens.kernel.records import Batch, Grams, IndexState, Listing, Place, Program, ScanOptions


class Stop(Protocol):
    """Asks work on any thread to end: when set, when its parent is, or when its time is up."""

    def __init__(self, seconds: float | None = None, parent: Stop | None = None) -> None: ...

    def set(self, after: float = 0) -> None:
        """Takes effect `after` so many seconds, unless the time is up sooner."""

    def is_set(self) -> bool: ...


class NameFilter(Protocol):
    """A regex over whole names, as bytes; `.` matches any byte.

    Keep to the syntax that PCRE2 and `re` share. With `unicode`, names are read as UTF-8 instead.
    """

    def __init__(self, regex: bytes, unicode: bool = False) -> None: ...

    def select(self, names: bytes, keep: bool = True, skip: int = 0) -> bytes:
        """The names that match from their byte `skip` on, or without `keep` those that do not."""


class Targets(Protocol):
    """Files to scan, in order, with the parts of each that the index could not rule out."""

    def __init__(self, paths: bytes) -> None: ...

    def __len__(self) -> int: ...

    def path(self, target: int) -> bytes: ...

    def paths(self) -> bytes:
        """All of them, as a name list."""

    def select(self, names: NameFilter, keep: bool = True, skip: int = 0) -> Targets: ...

    def known_binary(self) -> int:
        """How many more files the index left out because they are binary."""


class Matcher(Protocol):
    """A compiled program, safe to share between threads. A bad regex raises ValueError(message, position)."""

    def __init__(self, program: Program) -> None: ...

    def scan_files(
        self, root: Anchor, targets: Targets, first: int, end: int, place: Place, options: ScanOptions, stop: Stop
    ) -> Batch:
        """Scans `targets[first:end]`, the first of them from `place`, until done, stopped or paused."""

    def scan_text(self, text: bytes, place: Place, options: ScanOptions, stop: Stop) -> Batch:
        """The same for UTF-8 text in memory, as one target with an empty path."""

    def find_all(self, text: bytes, stop: Stop) -> list[tuple[int, ...]] | None:
        """Each match's byte span followed by its groups' (-1 when unset); None if stopped or given up."""

    def group_numbers(self) -> dict[str, int]:
        """Every name for a group, `"0"`, `"1"`... included."""


class FileTable(Protocol):
    """A root's visible files in path order, with an n-gram filter over their content. Safe between threads.

    The filter is only as fresh as the table is told: report changes with `touch` or find them with `sweep`.
    """

    def __init__(self, memory_limit: int) -> None: ...

    def __len__(self) -> int: ...

    def update(self, removed: Sequence[bytes], added: bytes) -> None:
        """Drops `removed` (a path ending in `/`, or empty, drops all below it), then adds a name list in any order.

        An added path that is already there counts as touched.
        """

    def touch(self, paths: Sequence[bytes]) -> None:
        """Forgets what was indexed for these files; unknown paths are passed over."""

    def sweep(self, root: Anchor, prefix: bytes = b"", part: int = 0, parts: int = 1, linked_only: bool = False) -> int:
        """Touches the indexed files under `prefix` whose stamp has moved, and counts them.

        Threads share a sweep by each taking one `part`. `linked_only` keeps to files with several hard links.
        """

    def targets(
        self, prefix: bytes = b"", start: bytes = b"", grams: Grams | None = None, with_binary: bool = True
    ) -> Targets:
        """The files under `prefix`, from the path `start` on, that may hold `grams`."""

    def index_some(self, root: Anchor, settled_ns: int, stop: Stop, spent_elsewhere: int = 0) -> bool:
        """Indexes waiting files last changed before `settled_ns`, until stopped; says whether all were tried.

        `spent_elsewhere` is how much of the memory limit other tables hold.
        """

    def state(self) -> IndexState: ...


class Kernel(Protocol):
    Stop: type[Stop]
    NameFilter: type[NameFilter]
    Targets: type[Targets]
    Matcher: type[Matcher]
    FileTable: type[FileTable]
    NATIVE: bool
    """Only the native kernel gains from threads, and only it keeps an index."""

    def describe(self) -> str:
        """`native (avx2)` or the like, or `pure Python`."""

    def is_binary(self, head: bytes) -> bool:
        """Judges a file by its first SNIFF_BYTES. A BOM makes it text."""

    def count_newlines(self, descriptor: int, offset: int, strides: int) -> list[int]:
        """The LFs in each LINE_STRIDE bytes from `offset`; the list is short where the file ends."""

    def list_directories(self, root: Anchor, paths: Sequence[bytes]) -> list[Listing | int]:
        """A listing or an errno for each path; a path is empty or ends in `/`."""

    def read_stamps(self, root: Anchor, paths: bytes) -> bytes:
        """Four native 64-bit integers, a Stamp, for each path in a name list; zeros where there is nothing.

        Packed, so that one comparison shows that nothing has moved.
        """
