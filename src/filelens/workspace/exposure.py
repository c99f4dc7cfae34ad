"""Refuses a change that would make a blocked file readable, by judging the tree as it would stand afterwards."""

import os
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from filelens.errors import AccessDenied, Cancelled, NotFound
from filelens.kernel import kernel
from filelens.workspace.gate import describe
from filelens.workspace.layout import Layout
from filelens.workspace.location import Location
from filelens.workspace.paths import as_directory, split_names
from filelens.workspace.protection import check_not_a_source
from filelens.workspace.rules.builtin import GITIGNORE
from filelens.workspace.rules.files import read_small
from filelens.workspace.rules.names import Rule
from filelens.workspace.rules.scope import Scope, is_ignore
from filelens.workspace.walk import Folder, Walk, list_one

if TYPE_CHECKING:
    from filelens.workspace.workspace import Workspace

type Moves = Sequence[tuple[bytes, bytes | None]]
"""Absolute sources and destinations, in the order that they happen. No destination means a deletion."""

_CATALOG_SECONDS = 1.0


class Blocked(NamedTuple):
    path: bytes
    """Below the directory that was asked about."""
    is_directory: bool
    is_denied: bool


class Contents(NamedTuple):
    tree: Folder
    """What is not blocked."""
    blocked: list[Blocked]
    """The topmost blocked entries."""
    deny_files: list[bytes]


def blocked_below(workspace: Workspace, location: Location) -> Contents:
    return _contents(workspace, location, location.root.policy.blocks_ignored)


def check_removable(workspace: Workspace, location: Location) -> list[Blocked]:
    """Refuses to move or delete what has to stay where it is. Returns the blocked entries that would go along."""
    inside = as_directory(location.absolute)
    if any(root.directory.startswith(inside) for root in workspace.roots):
        verb = "holds" if location.relative else "is"
        raise AccessDenied(f"{location.display} {verb} a root, which no tool moves or deletes. Name what is in it.")
    check_not_a_source(workspace, location.absolute, or_holds=True)
    if not location.is_directory:
        return []
    if location.root.policy.state_directory.startswith(inside):
        raise AccessDenied(f"{location.display} holds filelens' own state, so it stays. Name its other entries.")
    # Denied files count even inside an ignored directory.
    everything = _contents(workspace, location, False)
    if everything.blocked or everything.deny_files:
        raise AccessDenied(
            f"{location.display} holds denied files or a deny file, which no tool moves or deletes. "
            "Name its visible entries instead, or ask a person."
        )
    _require_listed(location, everything.tree)
    return blocked_below(workspace, location).blocked if location.root.policy.blocks_ignored else []


def check_exposure(
    workspace: Workspace,
    writes: Mapping[bytes, bytes | None],
    moves: Moves = (),
    restored: Mapping[bytes, Sequence[Blocked]] | None = None,
    returning: Container[bytes] = (),
) -> bool:
    """Judges a whole change at once, since two steps can each be harmless alone.

    `writes` gives absolute paths their new content, or None for a removal. `restored` gives, for each source that lies
    outside the roots, what was blocked in it when it was taken away. `returning` are files that an undo moves back,
    with the content that they had when they were visible.

    Returns whether blocked files are concerned at all. If so, the change must be made under `workspace.shifts`.
    """
    _check_sources(workspace, writes, moves)
    named = [*writes, *(path for move in moves for path in move if path)]
    has_rules = any(path.endswith(b"/" + GITIGNORE) for path in named)
    if not workspace.roots[0].policy.blocks_ignored or not (has_rules or any(map(os.path.isdir, named))):
        return False
    future = _Future(workspace, writes, moves)
    suspects = {as_directory(top): blocked for top, blocked in (restored or {}).items()}
    for top in future.affected():
        if top not in suspects and (location := _directory_at(workspace, top)):
            contents = blocked_below(workspace, location)
            _require_listed(location, contents.tree)
            suspects[top] = contents.blocked
    for top, blocked in suspects.items():
        if any(future.shows(top + entry.path, entry.is_directory, returning) for entry in blocked):
            raise AccessDenied(
                "this change would make a blocked file readable, by lifting the rule that covers it or by moving it "
                "out from under that rule. Keep it covered, or ask a person to make the change."
            )
    return any(suspects.values())


def check_arrivals(workspace: Workspace, moves: Moves, entries: Iterable[tuple[bytes, bool]]) -> None:
    """Refuses to move or copy a directory so that one of its `entries` lands on a path that may not be written.

    `entries` are today's paths, each with whether it is a directory. Two kinds may land on an ignored path: what
    comes back from outside the roots, and what is visible today only because git tracks it.
    """
    today, future, policy = _Future(workspace, {}, ()), _Future(workspace, {}, moves), workspace.roots[0].policy
    for path, is_directory in entries:
        later = future.layout.destination(path)
        if not (rule := future.verdict(later, is_directory)):
            continue
        is_served = any(map(path.startswith, policy.roots))
        if not is_ignore(rule) or (
            policy.blocks_ignored and is_served and not today.has_ignore_rule(path, is_directory)
        ):
            raise AccessDenied(f"this change would write {workspace.display(later)}, which {describe(workspace, rule)}")


class _Future:
    """The rules of the tree as it would be after a change. Directories are absolute and end in `/`."""

    def __init__(self, workspace: Workspace, writes: Mapping[bytes, bytes | None], moves: Moves) -> None:
        self._workspace, self._writes, self._moves = workspace, writes, moves
        self._policy = workspace.roots[0].policy
        self._scopes: dict[bytes, Scope] = {}
        self.layout = Layout()
        for step, (source, destination) in enumerate(moves):
            self.layout.rename(source, destination or b"\0/%d" % step)

    def affected(self) -> set[bytes]:
        """Today's directories in which some verdict may change."""
        tops = set()
        for path in self._writes:
            if path.endswith(b"/" + GITIGNORE):
                tops |= {path[: -len(GITIGNORE)], self.layout.origin(path[: -len(GITIGNORE)])}
        for step, (source, destination) in enumerate(self._moves):
            if destination is not None:
                tops.add(self.layout.origin(source + b"/", step))
            for path in filter(None, (source, destination)):
                if path.endswith(b"/" + GITIGNORE):
                    tops.add(self.layout.origin(path[: -len(GITIGNORE)], step))
        found = set(filter(None, tops))
        # A walk does not reach a root that lies inside an ignored directory.
        return found | {root for root in self._policy.roots if root.startswith(tuple(found))}

    def shows(self, path: bytes, is_directory: bool, returning: Container[bytes]) -> bool:
        """Whether any of what is at `path` today would be visible."""
        ahead = [(path, is_directory)]
        while ahead:
            path, is_directory = ahead.pop()
            later = self.layout.destination(path)
            if not any(map(later.startswith, self._policy.roots)) or self.verdict(later, is_directory):
                continue
            if not is_directory:
                # A tracked file that a rule matches is blocked by any move, which could otherwise never be undone.
                if path in returning and self.has_ignore_rule(later, False):
                    continue
                return True
            try:
                with os.scandir(path) as entries:
                    ahead += [(path + b"/" + entry.name, entry.is_dir(follow_symlinks=False)) for entry in entries]
            except OSError:
                return True
        return False

    def verdict(self, path: bytes, is_directory: bool) -> Rule | None:
        cut = path.rindex(b"/") + 1
        return self._scope(path[:cut]).judge(path[:cut], path[cut:], is_directory)

    def has_ignore_rule(self, path: bytes, is_directory: bool) -> bool:
        """Whether or not git tracks it."""
        cut = path.rindex(b"/") + 1
        return self._scope(path[:cut]).ignoring(path[cut:], is_directory) is not None

    def _scope(self, directory: bytes) -> Scope:
        if directory not in self._scopes:
            top = min((root for root in self._policy.roots if directory.startswith(root)), key=len)
            for path, name in _way_down(top, directory):
                if path not in self._scopes:
                    above = self._scopes[path[: -len(name) - 1]].enter(name) if name else self._policy.above(top)
                    origin = self.layout.origin(path)
                    markers = None if origin else ()
                    content = self._gitignore(path + GITIGNORE)
                    self._scopes[path] = self._policy.inside(above, path, None, origin or b"", markers, content)
        return self._scopes[directory]

    def _gitignore(self, path: bytes) -> bytes:
        origin = self.layout.origin(path)
        for candidate in (path, origin):
            if candidate is not None and candidate in self._writes:
                return self._writes[candidate] or b""
        if origin is None or os.path.islink(origin) or not os.path.isfile(origin):
            return b""
        try:
            return read_small((origin, None))
        except OSError:
            return b""


def _check_sources(workspace: Workspace, writes: Mapping[bytes, bytes | None], moves: Moves) -> None:
    """The gate knows the linked deny files along a path. The catalog knows them all."""
    if workspace.settings.resident:
        stop = kernel.Stop(_CATALOG_SECONDS)
        for root in workspace.roots:
            with suppress(Cancelled, NotFound):
                root.catalog.refresh(stop)
    for path in writes:
        check_not_a_source(workspace, path)
    for move in moves:
        for path in filter(None, move):
            check_not_a_source(workspace, path, or_holds=True)


def _contents(workspace: Workspace, location: Location, uses_gitignore: bool) -> Contents:
    root, prefix = location.root, as_directory(location.relative)
    scope = workspace.scope_inside(location)
    top = list_one(root, prefix, scope if uses_gitignore else scope.without_gitignore())
    tree = Walk(root, top, kernel.Stop()).finish()
    blocked, deny_files = [], []
    for folder in tree.descendants():
        below = folder.path[len(prefix) :]
        blocked += [Blocked(below + name, is_dir, is_denied) for name, is_dir, is_denied in folder.hidden]
        if folder.was_judged:
            names = [*split_names(folder.files), *folder.others]
            deny_files += [below + name for name in names if root.policy.is_deny_file(name)]
    return Contents(tree, blocked, deny_files)


def _require_listed(location: Location, tree: Folder) -> None:
    """A directory that can be entered but not listed may hold anything, and its files can be read by name."""
    for folder in tree.descendants():
        if folder.error and os.access(location.root.directory + folder.path, os.X_OK):
            raise AccessDenied(
                f"{location.display} is or holds a directory that cannot be listed, so this change might expose a "
                "blocked file. Its owner can make it readable."
            )


def _directory_at(workspace: Workspace, directory: bytes) -> Location | None:
    path = directory[:-1] or directory
    is_served = any(directory.startswith(root.directory) for root in workspace.roots)
    return workspace.locate(path) if is_served and os.path.isdir(path) and not os.path.islink(path) else None


def _way_down(top: bytes, directory: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each directory from `top` to `directory`, with its name; the first has none."""
    yield top, b""
    for name in directory[len(top) :].split(b"/")[:-1]:
        top += name + b"/"
        yield top, name
