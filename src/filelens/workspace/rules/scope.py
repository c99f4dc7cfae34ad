"""All the rules in force in one directory, and the verdict on each name in it.

A scope holds no path, so the thousands of directories where the rules stand the same share one.
"""

from functools import lru_cache
from typing import NamedTuple

from filelens.workspace.paths import fold, split_names
from filelens.workspace.rules.builtin import ALWAYS_DENIED, SECRETS
from filelens.workspace.rules.git import Repository
from filelens.workspace.rules.names import NameSet, Rule
from filelens.workspace.rules.ruleset import Kind, Layer

_MAX_PLAIN_NAMES = 256
_ALWAYS_DENIED, _SECRETS = (rules.top for rules in (ALWAYS_DENIED, SECRETS) if rules.top)


class State(NamedTuple):
    notable: NameSet
    """Screens for the built-in rules and for rule files."""
    roots: frozenset[bytes]
    """Absolute, each ending in `/`."""
    uses_gitignore: bool
    deny: tuple[Layer, ...] = ()
    allow: tuple[Layer, ...] = ()
    ignore: tuple[Layer, ...] = ()
    """The strongest first."""
    repository: Repository | None = None
    # The rest is what a directory above has handed down.
    allowed: bool = False
    denied_by: Rule | None = None
    secret_by: Rule | None = None
    ignored_by: Rule | None = None
    ignored_in: Repository | None = None


class Scope:
    """Made by `scope_of`. Each `directory` argument is absolute and ends in `/`."""

    def __init__(self, state: State) -> None:
        self.state = state
        layers = state.deny + state.allow + state.ignore
        self._moving = [layer for layer in layers if not layer.is_steady]
        self._below: dict[tuple[Layer | None, ...], Scope] = {}
        self._plain: set[bytes] = set()
        self.is_steady = not self._moving
        self._judges_all = bool(state.denied_by or state.secret_by or state.ignored_by)
        self._exact: list[NameSet] = []
        self._folded: list[NameSet] = []
        self._lowered: list[NameSet] = []
        for layer in layers:
            folding = layer.rules.fold
            (self._folded if folding is fold else self._lowered if folding else self._exact).extend(layer.name_sets)
        self._folded.append(state.notable)

    def screen(self, names: bytes) -> list[bytes]:
        """The few in a name list that need `judge` and `enter`. The others are visible, and `pass_into` serves."""
        if self._judges_all:
            return split_names(names)
        found = b""
        for name_set in self._exact:
            found += name_set.select(names)
        picked = split_names(found) if found else []
        folded = fold(names)
        for name_set in self._folded:
            if found := name_set.select(folded):
                picked += _unfolded(found, folded, names)
        for name_set in self._lowered:
            if found := name_set.select(folded := names.lower()):
                picked += _unfolded(found, folded, names)
        return picked

    def surely_ignored(self, directory: bytes, files: bytes) -> set[bytes]:
        """Files that an ignore rule matches and nothing else has a say in: build output, judged without a step each."""
        state = self.state
        if self._judges_all or self._lowered or state.allow or state.allowed:
            return set()
        hiding = b"".join([name_set.for_files[0].select(files) for name_set in self._exact])
        lifting = b"".join([name_set.for_files[1].select(hiding) for name_set in self._exact])
        sure, folded = set(split_names(hiding)).difference(split_names(lifting)), fold(hiding)
        for name_set in self._folded:
            if found := name_set.select(folded):
                sure.difference_update(_unfolded(found, folded, hiding))
        if sure and state.repository:
            sure -= state.repository.index.among(directory[len(state.repository.top) :], sure)
        return sure

    def judge(self, directory: bytes, name: bytes, is_directory: bool) -> Rule | None:
        """The rule that hides this entry, if one does."""
        state = self.state
        if self._is_plain(name):
            return None
        if rule := self._denial(name, is_directory):
            return rule
        if state.allow and is_directory and any(layer.leads_deeper for layer in _entered(state.allow, name)):
            return None
        if self._allows(name, is_directory):
            return None
        if rule := state.secret_by or _hit(_SECRETS, name, is_directory):
            return rule
        rule = self.ignoring(name, is_directory)
        if rule is None or (is_directory and directory + name + b"/" in state.roots):
            return None
        repository = state.ignored_in if state.ignored_by else state.repository
        if repository and repository.index.has(directory[len(repository.top) :] + name, is_directory):
            return None
        return rule

    def enter(self, name: bytes) -> Scope:
        """The scope in a subdirectory, before that directory's own rule files are read."""
        state = self.state
        if self._is_plain(name):
            return self.pass_into(name)
        ignored_by = self.ignoring(name, True)
        return self.pass_into(name).changed(
            allowed=self._allows(name, True),
            denied_by=self._denial(name, True),
            secret_by=state.secret_by or _hit(_SECRETS, name, True),
            ignored_by=ignored_by,
            ignored_in=state.ignored_in if state.ignored_by else ignored_by and state.repository,
        )

    def pass_into(self, name: bytes) -> Scope:
        """`enter`, for a name that no rule matches."""
        if self.is_steady:
            return self
        key = tuple([layer.enter(name) for layer in self._moving])
        if key not in self._below:
            deny, allow, ignore = (_entered(getattr(self.state, part), name) for part in ("deny", "allow", "ignore"))
            self._below[key] = self.changed(deny=deny, allow=allow, ignore=ignore)
        return self._below[key]

    def changed(self, **parts: object) -> Scope:
        return scope_of(self.state._replace(**parts))  # type: ignore[arg-type]

    def without_gitignore(self) -> Scope:
        return self.changed(uses_gitignore=False, ignore=(), repository=None, ignored_by=None, ignored_in=None)

    def _is_plain(self, name: bytes) -> bool:
        """Remembers some answers, since the gate passes through the same few directories again and again."""
        if name not in self._plain:
            if self.screen(name + b"\0"):
                return False
            if len(self._plain) >= _MAX_PLAIN_NAMES:
                self._plain.clear()
            self._plain.add(name)
        return True

    def _denial(self, name: bytes, is_directory: bool) -> Rule | None:
        if self.state.denied_by:
            return self.state.denied_by
        for layer in (_ALWAYS_DENIED, *self.state.deny):
            if rule := _hit(layer, name, is_directory):
                return rule
        return None

    def _allows(self, name: bytes, is_directory: bool) -> bool:
        for layer in self.state.allow:
            if rule := layer.match(name, is_directory):
                return not rule.negated
        return self.state.allowed

    def ignoring(self, name: bytes, is_directory: bool) -> Rule | None:
        if self.state.ignored_by:
            return self.state.ignored_by
        for layer in self.state.ignore:
            if rule := layer.match(name, is_directory):
                return None if rule.negated else rule
        return None


@lru_cache(maxsize=8192)
def scope_of(state: State) -> Scope:
    return Scope(state)


def is_ignore(rule: Rule) -> bool:
    return rule.origin.kind is Kind.IGNORE


def _hit(layer: Layer, name: bytes, is_directory: bool) -> Rule | None:
    rule = layer.match(name, is_directory)
    return None if rule is None or rule.negated else rule


def _entered(layers: tuple[Layer, ...], name: bytes) -> tuple[Layer, ...]:
    return tuple(filter(None, [layer.enter(name) for layer in layers]))


def _unfolded(found: bytes, folded: bytes, names: bytes) -> list[bytes]:
    """The names behind those that were found in their folded list."""
    if folded == names:
        return split_names(found)
    keys = set(split_names(found))
    return [name for name, key in zip(names.split(b"\0"), folded.split(b"\0"), strict=True) if key in keys]
