"""One source of rules, parsed, and how far each of its patterns has matched on the way down to a directory."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from functools import cached_property

from filelens.workspace.paths import fold
from filelens.workspace.rules.names import NameSet, Rule
from filelens.workspace.rules.wildmatch import Segment, escape, translate

type Position = tuple[int, int]
"""A pattern's number, and how many of its segments lie behind."""

_PLAIN_NAME = re.compile(rb"[\w.+-]+")  # Most lines of most files, and quick to take as they are.


class Kind(Enum):
    IGNORE = "ignore"
    SECRET = "secret"
    DENY = "deny"
    ALLOW = "allow"


class RuleSet:
    """Deny rules are read generously, since a rule that fails to match is a leak. Ignore rules are read as by git."""

    def __init__(self, kind: Kind, source: bytes, lines: Iterable[bytes], ignore_case: bool = False) -> None:
        self.kind = kind
        self.source = source
        """The rule file's absolute path, or words for a source that is not a file."""
        self.fold: Callable[[bytes], bytes] | None = bytes.lower if ignore_case else None
        if kind in (Kind.DENY, Kind.SECRET):
            self.fold = fold
        self.anchored: list[tuple[list[Segment], Rule]] = []
        floating: list[tuple[Segment, Rule]] = []
        for number, line in enumerate(lines, 1):
            if not line or line[0] == 0x23:
                continue
            if not self.fold and _PLAIN_NAME.fullmatch(line):
                floating.append((line, Rule(number, False, False, line, self)))
                continue
            for segments, rule in self._read(number, line):
                if len(segments) == 2 and segments[0] is None:
                    floating.append((segments[1], rule))
                else:
                    self.anchored.append((segments, rule))
        self.floating = NameSet(floating) if floating else None
        self._layers: dict[frozenset[Position], Layer] = {}
        self.top = self.layer((number, 0) for number in range(len(self.anchored)))
        """The rules as they stand in their own directory."""

    @classmethod
    def from_file(cls, kind: Kind, path: bytes, content: bytes, ignore_case: bool = False) -> RuleSet:
        if kind is Kind.DENY and content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            content = content.decode("utf-16", "replace").encode()
        content = content.removeprefix(codecs.BOM_UTF8)
        lines = content.splitlines() if kind is Kind.DENY else content.split(b"\n")
        return cls(kind, path, lines, ignore_case)

    def layer(self, positions: Iterable[Position]) -> Layer | None:
        """The one Layer for these positions; None if no rule can match from there down."""
        key = frozenset(positions)
        if not key and self.floating is None:
            return None
        return self._layers.get(key) or self._layers.setdefault(key, Layer(self, key))

    def _read(self, number: int, line: bytes) -> Iterator[tuple[list[Segment], Rule]]:
        text = _trim(line.removesuffix(b"\r").partition(b"\0")[0])
        exact = self.kind is Kind.IGNORE
        for spelling in [text] if exact else _generous_spellings(text):
            pattern = spelling.removeprefix(b"!")
            rule = Rule(number, pattern != spelling, pattern.endswith(b"/"), spelling, self)
            pattern = pattern.removesuffix(b"/")
            if not pattern:
                continue
            if self.fold:
                pattern = self.fold(pattern).replace(b"[:upper:]", b"[:lower:]")
            ways = translate(pattern, not exact) or ([] if exact else translate(escape(pattern)))
            for segments in ways:
                yield segments, rule


class Layer:
    """A rule set as it stands in one directory. Directories where it stands the same share the object."""

    def __init__(self, rules: RuleSet, positions: frozenset[Position]) -> None:
        self.rules = rules
        self._staying: list[Position] = []
        self._literal_steps: dict[bytes, list[Position]] = {}
        self._wild_steps: list[tuple[tuple[bytes, ...], Position]] = []
        self.leads_deeper = False
        """A pattern that names this directory goes on below it."""
        endings = []
        for number, at in positions:
            segments, rule = rules.anchored[number]
            self.leads_deeper |= at > 0 and not rule.negated
            if segments[at] is None:
                self._staying.append((number, at))
                at += 1
            segment = segments[at]
            if at == len(segments) - 1:
                endings.append((segment, rule))
            elif isinstance(segment, bytes):
                self._literal_steps.setdefault(segment, []).append((number, at + 1))
            elif segment is not None:
                self._wild_steps.append((segment, (number, at + 1)))
        self.name_sets = [names for names in (rules.floating, NameSet(endings) if endings else None) if names]
        self.is_steady = len(self._staying) == len(positions) and not self._literal_steps and not self._wild_steps
        """It stands the same in every directory below."""

    def match(self, name: bytes, is_directory: bool) -> Rule | None:
        """The last rule that matches this entry."""
        key = self.rules.fold(name) if self.rules.fold else name
        last = None
        for names in self.name_sets:
            rule = names.last_match(key, is_directory)
            if rule and (last is None or rule.line > last.line):
                last = rule
        return last

    def enter(self, name: bytes) -> Layer | None:
        if self.is_steady:
            return self
        key = self.rules.fold(name) if self.rules.fold else name
        moved = self._literal_steps.get(key, [])
        if self._wild_steps:
            moved = moved + [position for matches, position in self._wild_matchers if matches(key)]
        return self.rules.layer(self._staying + moved) if moved else self._resting

    @cached_property
    def _resting(self) -> Layer | None:
        return self.rules.layer(self._staying)

    @cached_property
    def _wild_matchers(self) -> list[tuple[Callable[[bytes], object], Position]]:
        return [(re.compile(b"".join(parts), re.DOTALL).fullmatch, position) for parts, position in self._wild_steps]


def _trim(line: bytes) -> bytes:
    """Drops trailing spaces, but for one that a backslash keeps."""
    kept = line.rstrip(b" ")
    if kept == line:
        return line
    backslashes = len(kept) - len(kept.rstrip(b"\\"))
    return line[: len(kept) + backslashes % 2]


def _generous_spellings(text: bytes) -> list[bytes]:
    """What the author may have meant: the line as it is, and without its indentation, `./` or trailing comment."""
    bare = text.lstrip(b" \t")
    if comment := re.search(rb"(?:^|(?<!\\)[ \t])#", bare):
        bare = bare[: comment.start()]
    bare = bare if bare.endswith(b"\\ ") else bare.rstrip(b" \t")
    bare = re.sub(rb"^(!?)\./", rb"\1/", bare)
    return [bare] if bare == text or bare.startswith(b"!") else [bare, text]
