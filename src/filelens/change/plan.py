"""What a change would do, as a plain value. It holds no lock, so it can wait for a person's approval."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from filelens.change.originals import Seen
from filelens.change.text.diff import diff_lines
from filelens.change.text.large import Text
from filelens.change.text.splices import Splice, between, spliced
from filelens.read.text import Encoding

_SUMMARISED_STEPS = 3


@dataclass(frozen=True)
class Write:
    path: bytes
    """Absolute, with links resolved, as are all paths in a plan."""
    display: str
    original: Text | None = field(repr=False)
    """None for a new file."""
    splices: Sequence[Splice] = field(repr=False)
    encoding: Encoding = field(default_factory=Encoding)
    seen: Seen | None = None
    places: int = 0
    """How many matches were replaced."""

    @cached_property
    def old(self) -> bytes | None:
        return None if self.original is None else self.original[:]

    @cached_property
    def new(self) -> bytes:
        return spliced(self.old or b"", self.splices)

    @property
    def codec(self) -> str:
        return self.encoding.codec

    @property
    def new_size(self) -> int:
        return len(self.original or b"") + sum(len(new) - (end - start) for start, end, new in self.splices)

    @property
    def changes_nothing(self) -> bool:
        return self.original is not None and not self.splices

    def revised(self, new: bytes) -> Write:
        """The same step with other new bytes."""
        return replace(self, original=self.old, splices=between(self.old or b"", new))

    def diff_lines(self, name: bytes, most: int | None = None, width: int | None = None) -> Iterator[str]:
        if self.codec == "utf-8":
            return diff_lines(name, self.original, self.splices, most, width)
        old = None if self.old is None else self.encoding.decode(self.old).encode()
        return diff_lines(name, old, between(old or b"", self.encoding.decode(self.new).encode()), most, width)

    def describe(self) -> str:
        return f"{'create' if self.original is None else 'change'} {self.display}"


class MakeDirectory(NamedTuple):
    path: bytes
    display: str
    mode: int | None = None

    def describe(self) -> str:
        return f"create directory {self.display}"


class RemoveDirectory(NamedTuple):
    """Takes back a directory that a change made, if it is empty by then."""

    path: bytes
    display: str

    def describe(self) -> str:
        return f"remove directory {self.display} if it is empty"


class Move(NamedTuple):
    source: bytes
    path: bytes
    source_display: str
    display: str
    copy: bool = False

    def describe(self) -> str:
        return f"{'copy' if self.copy else 'move'} {self.source_display} to {self.display}"


class Delete(NamedTuple):
    path: bytes
    display: str
    recursive: bool = False

    def describe(self) -> str:
        return f"delete {self.display}{' and all that it holds' * self.recursive}"


class Restore(NamedTuple):
    """Brings back what a change deleted."""

    kept: bytes
    """Its name in the journal."""
    path: bytes
    display: str
    blocked: tuple[tuple[bytes, bool], ...] = ()
    """What was ignored inside it, and must be again; and whether each is a directory."""

    def describe(self) -> str:
        return f"restore {self.display}"


type Step = Write | MakeDirectory | RemoveDirectory | Move | Delete | Restore


class Plan(NamedTuple):
    tool: str
    steps: tuple[Step, ...]
    remarks: tuple[str, ...] = ()
    expected: tuple[tuple[bytes, str], ...] = ()
    """Paths, with the fingerprint that each must still have when the plan is applied."""
    undoes: str | None = None
    """The id of the change that this takes back."""
    first_root: bytes = b""
    """With a closing slash. A diff names the files under it by their relative paths."""

    @property
    def writes(self) -> list[Write]:
        return [step for step in self.steps if isinstance(step, Write)]

    @property
    def summary(self) -> str:
        more = len(self.steps) - _SUMMARISED_STEPS
        return ", ".join([step.describe() for step in self.steps[:_SUMMARISED_STEPS]] + [f"{more} more"] * (more > 0))

    def diff_lines(self, most: int | None = None, width: int | None = None) -> Iterator[str]:
        """Up to `most` lines of the diff of every write, worked out as they are drawn."""
        diffs = (
            step.diff_lines(step.path.removeprefix(self.first_root).lstrip(b"/"), most, width) for step in self.writes
        )
        return islice(chain.from_iterable(diffs), most)

    def diff(self, limit: int | None = None, width: int | None = None) -> tuple[str, bool]:
        """The diff's whole lines within `limit` characters, and whether that is all of it."""
        kept: list[str] = []
        size = 0
        for line in self.diff_lines(None if limit is None else max(limit, 0) + 1, width):
            size += len(line) + 1
            if limit is not None and size > limit:
                return "".join(kept), False
            kept.append(line + "\n")
        return "".join(kept), True
