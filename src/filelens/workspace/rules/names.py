"""Patterns over single names: which names in a directory any of them matches, and which rule decides for one."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from filelens.kernel import kernel
from filelens.workspace.paths import join_names
from filelens.workspace.rules.wildmatch import Segment, any_of

if TYPE_CHECKING:
    from filelens.kernel.protocol import NameFilter
    from filelens.workspace.rules.ruleset import RuleSet

_MAX_NAME_PARTS = 1024  # No file system's names are longer, so a longer pattern matches nothing.
_REGEX_BYTES = 8000  # Well inside what PCRE2 can compile as one pattern.
_FEW_LITERALS = 100


class Rule(NamedTuple):
    line: int
    negated: bool
    directories_only: bool
    text: bytes
    origin: RuleSet


class NameSet:
    def __init__(self, patterns: Iterable[tuple[Segment, Rule]]) -> None:
        self._patterns = sorted(patterns, key=lambda pattern: -pattern[1].line)
        self._literals: dict[bytes, list[Rule]] = {}
        self._wild: list[tuple[tuple[bytes, ...], Rule]] = []
        for segment, rule in self._patterns:
            if isinstance(segment, bytes):
                self._literals.setdefault(segment, []).append(rule)
            elif segment and len(segment) <= _MAX_NAME_PARTS:
                self._wild.append((segment, rule))
        self._deciders: dict[bool, list[tuple[re.Pattern[bytes], list[Rule]]]] = {}

    @cached_property
    def select(self) -> Callable[[bytes], bytes]:
        """Gives those of a name list that some pattern matches, in any order.

        Literals ride along in a regex that is needed anyway; alone, a set saves compiling one.
        """
        wild, literals = self._wild, frozenset(filter(None, self._literals))
        if wild and len(literals) <= _FEW_LITERALS:
            wild = wild + [((re.escape(name[:1]), re.escape(name[1:])), self._literals[name][0]) for name in literals]
            literals = frozenset()
        selectors: list[Callable[[bytes], bytes]] = [
            _name_filter(any_of(sorted(parts for parts, _ in group))).select for group in _groups(wild)
        ]
        if literals:
            selectors.append(lambda names: join_names(list(literals.intersection(names.split(b"\0")))))
        return selectors[0] if len(selectors) == 1 else lambda names: b"".join([pick(names) for pick in selectors])

    @cached_property
    def for_files(self) -> tuple[NameSet, NameSet]:
        """The rules that can match a file: those that hide it, and the negated ones."""
        usable = [pattern for pattern in self._patterns if not pattern[1].directories_only]
        return NameSet(each for each in usable if not each[1].negated), NameSet(e for e in usable if e[1].negated)

    def last_match(self, name: bytes, is_directory: bool) -> Rule | None:
        last = None
        for rule in self._literals.get(name, ()):
            if is_directory or not rule.directories_only:
                last = rule
                break
        if self._wild and self.select(name + b"\0"):
            for regex, rules in self._decider(is_directory):
                if found := regex.fullmatch(name):
                    rule = rules[(found.lastindex or 0) - 1]
                    return rule if last is None or rule.line > last.line else last
        return last

    def _decider(self, is_directory: bool) -> list[tuple[re.Pattern[bytes], list[Rule]]]:
        """Regexes with a branch for each rule, the last rule first; an empty group marks the branch taken."""
        if is_directory not in self._deciders:
            usable = [pattern for pattern in self._wild if is_directory or not pattern[1].directories_only]
            self._deciders[is_directory] = [
                (re.compile(b"|".join(b"".join(parts) + b"()" for parts, _ in group), re.S), [r for _, r in group])
                for group in _groups(usable)
            ]
        return self._deciders[is_directory]


def _groups(patterns: list[tuple[tuple[bytes, ...], Rule]]) -> list[list[tuple[tuple[bytes, ...], Rule]]]:
    groups: list[list[tuple[tuple[bytes, ...], Rule]]] = []
    room = 0
    for pattern in patterns:
        size = sum(map(len, pattern[0])) + 4
        if size > room:
            groups.append([])
            room = _REGEX_BYTES
        groups[-1].append(pattern)
        room -= size
    return groups


@lru_cache(maxsize=1024)
def _name_filter(regex: bytes) -> NameFilter:
    try:
        return kernel.NameFilter(regex)
    except ValueError:
        # One rule too large for the engine. A screen may pass too much, never too little.
        return kernel.NameFilter(b".*")
