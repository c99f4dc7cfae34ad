"""Builds scopes: from the operator's flags, from what lies above a root, and from each directory's rule files."""

import os
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import groupby

from filelens.kernel.anchor import Anchor, exists
from filelens.kernel.records import Stamp
from filelens.workspace import paths
from filelens.workspace.rules import builtin
from filelens.workspace.rules.builtin import GIT, GITIGNORE
from filelens.workspace.rules.files import RuleFiles, source_keys
from filelens.workspace.rules.git import Repository, user_files
from filelens.workspace.rules.ruleset import Kind, Layer, RuleSet
from filelens.workspace.rules.scope import Scope, State, scope_of
from filelens.workspace.rules.wildmatch import escape
from filelens.workspace.settings import Settings
from filelens.workspace.stamps import ABSENT, is_settled, stamp_of

DENY_FLAG = b"--deny"
_MAX_REMEMBERED = 20_000


class Policy:
    """Directories are absolute and end in `/`."""

    def __init__(self, settings: Settings, roots: Iterable[bytes]) -> None:
        self.blocks_ignored = settings.gitignore == "block"
        uses_gitignore = settings.gitignore != "off"
        extra = [os.fsencode(name) for name in settings.ignore_files if name]
        self.deny_files = tuple(dict.fromkeys([*builtin.DENY_FILES, *extra]))
        self._folded_deny_files = frozenset(map(paths.fold, self.deny_files))
        self.marker_names = sorted({*self.deny_files, GIT, GITIGNORE}, key=lambda name: (paths.fold(name), name))
        """The entries that change the rules of the directory that holds them."""
        self._folded_markers = {key: list(names) for key, names in groupby(self.marker_names, paths.fold)}
        self.roots = frozenset(roots)
        self._linked_deny_files: dict[bytes, list[bytes]] = {}
        self._markers: dict[bytes, tuple[Stamp, list[bytes]]] = {}
        self.files = RuleFiles()
        self._repositories: dict[bytes, Repository] = {}
        self._outer: dict[tuple[bytes, bytes], Scope] = {}

        self._root_deny = _layers(RuleSet(Kind.DENY, DENY_FLAG, map(os.fsencode, settings.deny)))
        self._root_allow = _layers(RuleSet(Kind.ALLOW, b"--allow", map(os.fsencode, settings.allow)))
        notable = RuleSet(Kind.DENY, b"", [*builtin.NOTABLE_NAMES, *map(escape, extra)]).floating
        assert notable is not None
        self.state_directory = paths.as_directory(paths.real(settings.state_dir))
        deny = _layers(
            RuleSet(Kind.DENY, b"the built-in rules", [b"/proc", _literal_pattern(self.state_directory)]),
            RuleSet(Kind.DENY, DENY_FLAG, _absolute_patterns(settings.deny)),
        )
        allow = _layers(RuleSet(Kind.ALLOW, b"--allow", _absolute_patterns(settings.allow)))
        self._top = scope_of(State(notable, self.roots, uses_gitignore, deny, allow))

    def is_deny_file(self, name: bytes) -> bool:
        return paths.fold(name) in self._folded_deny_files

    def is_marker(self, name: bytes) -> bool:
        return paths.fold(name) in self._folded_markers

    def markers_among(self, names: Iterable[bytes]) -> list[bytes]:
        """The marker names to look for in a directory that lists these; a file system may fold their case."""
        found = self._folded_markers.keys() & map(paths.fold, names)
        return [name for key in sorted(found) for name in self._folded_markers[key]]

    def above(self, root: bytes) -> Scope:
        """The scope that a root is entered with, given today's rule files above it."""
        first = min((other for other in self.roots if root.startswith(other)), key=len, default=root)
        first = _repository_top(first) or first
        scope = self._outer.get((root, first))
        if scope is None:
            scope = self._top
            for name in _names_from_top(first):
                scope = scope.enter(name)
            self._outer[root, first] = scope
        directory = first
        for name in root[len(first) :].split(b"/")[:-1]:
            scope = self.inside(scope, directory).enter(name)
            directory += name + b"/"
        return scope

    def inside(
        self,
        scope: Scope,
        directory: bytes,
        anchor: Anchor | None = None,
        prefix: bytes = b"",
        markers: Collection[bytes] | None = None,
        gitignore: bytes | None = None,
    ) -> Scope:
        """Adds what a directory itself brings to the scope that it was entered with.

        Its files are at `prefix` beneath `anchor`, else at `prefix` alone, else at `directory`. `markers` saves
        looking for them. `gitignore` is content to assume for its `.gitignore`.
        """
        state = scope.state
        base, descriptor = anchor.at(prefix) if anchor else (prefix or directory, None)
        if markers is None:
            markers = self._markers_in(directory, base, descriptor)
        if not markers and gitignore is None and directory not in self.roots:
            return scope
        if directory in self.roots:
            deny, allow = _joined(state.deny, self._root_deny), _joined(self._root_allow, state.allow)
            state = state._replace(deny=deny, allow=allow, ignored_by=None, ignored_in=None)
        for name in markers:
            if name in self.deny_files:
                state = self._with_deny_file(state, directory + name, (base + name, descriptor))
        if state.uses_gitignore:
            if GIT in markers and exists(base + GIT, descriptor):
                state = self._with_repository(state, directory)
            ignore_case = bool(state.repository and state.repository.ignore_case)
            rules = None
            if gitignore is not None:
                rules = RuleSet.from_file(Kind.IGNORE, directory + GITIGNORE, gitignore, ignore_case)
            elif GITIGNORE in markers:
                at = (base + GITIGNORE, descriptor)
                rules = self.files.read(Kind.IGNORE, directory + GITIGNORE, at, False, ignore_case)
            if rules and rules.top:
                state = state._replace(ignore=(rules.top, *state.ignore))
        return scope if state is scope.state else scope_of(state)

    def indirect_sources(self) -> tuple[bytes, ...]:
        """What feeds the rules under a name that does not show it: folded, and each ending in `/`."""
        for link in [link for link in list(self._linked_deny_files) if not os.path.islink(link)]:
            self._linked_deny_files.pop(link, None)
        found = [path for trail in list(self._linked_deny_files.values()) for path in trail]
        if self.blocks_ignored:
            found += self._user_sources
            for repository in list(self._repositories.values()):
                found += repository.sources()
        return tuple(found)

    @cached_property
    def _user_sources(self) -> list[bytes]:
        configs, global_ignore = user_files()
        return source_keys([*configs, global_ignore])

    def _markers_in(self, directory: bytes, base: bytes, descriptor: int | None) -> Collection[bytes]:
        """One stat of an open directory shows that the answer from last time still holds."""
        stamp = ABSENT if base or descriptor is None else stamp_of(os.fstat(descriptor))
        known = self._markers.get(directory)
        if known and known[0] == stamp:
            return known[1]
        settled = stamp != ABSENT and is_settled(stamp)
        markers = [name for name in self.marker_names if exists(base + name, descriptor)]
        if settled:
            if len(self._markers) >= _MAX_REMEMBERED:
                self._markers.clear()
            self._markers[directory] = stamp, markers
        return markers

    def _with_deny_file(self, state: State, path: bytes, at: tuple[bytes, int | None]) -> State:
        if os.path.islink(path):
            self._linked_deny_files[path] = source_keys([path])
        rules = self.files.read(Kind.DENY, path, at, follow=True)
        return state._replace(deny=(*state.deny, rules.top)) if rules and rules.top else state

    def _with_repository(self, state: State, top: bytes) -> State:
        repository = self._repositories.get(top) or self._repositories.setdefault(top, Repository(top, self.files))
        repository.refresh()
        if not repository.is_valid:
            return state._replace(ignore=state.ignore + repository.layers)
        outer = state.ignored_in
        if outer and outer.index.has(top[len(outer.top) : -1]):  # A submodule is tracked, and so not ignored.
            state = state._replace(ignored_by=None, ignored_in=None)
        return state._replace(repository=repository, ignore=repository.layers)


def _repository_top(directory: bytes) -> bytes | None:
    """The nearest work tree at or above a directory. A `.git` that git would pass over counts only if none is found."""
    top, doubtful = paths.split(directory)[0], None
    while True:
        if os.access(directory + GIT, os.F_OK):
            if os.access(directory + b".git/HEAD", os.F_OK) or os.path.isfile(directory + GIT):
                return directory
            doubtful = doubtful or directory
        if len(directory) <= len(top):
            return doubtful
        directory = directory[: directory.rindex(b"/", 0, -1) + 1]


def _layers(*sets: RuleSet) -> tuple[Layer, ...]:
    return tuple(rules.top for rules in sets if rules.top)


def _joined(first: tuple[Layer, ...], second: tuple[Layer, ...]) -> tuple[Layer, ...]:
    return tuple(dict.fromkeys(first + second)) if first and second else first or second


def _names_from_top(path: bytes) -> list[bytes]:
    """A drive or a share counts as names like any other."""
    return [name for name in path.split(b"/") if name]


def _literal_pattern(path: bytes) -> bytes:
    return b"/" + b"/".join(map(escape, _names_from_top(path)))


def _absolute_patterns(flags: Iterable[str]) -> list[bytes]:
    """Reads the flags that could be absolute paths as patterns from the top of the file system."""
    patterns = []
    for flag in flags:
        sign = b"!" * flag.startswith("!")
        path = os.path.expanduser(flag.removeprefix("!"))
        if not os.path.isabs(path) or path[1:2] in ("*", "?", "["):
            continue
        resolved = _names_from_top(paths.real(path))
        patterns.append(sign + (_literal_pattern(b"/".join(resolved)) if resolved else b"/*"))
        if not os.path.exists(path):
            patterns.append(sign + b"/" + b"/".join(resolved) + b"/" * path.endswith("/"))
    return patterns
