"""The gate: follows a caller's path one name at a time, and refuses it at the first step that it may not take.

Beneath a root each directory is opened from its parent's descriptor without following links, and links are read and
resolved here, so the path that was judged is the path that is held. Outside the roots only links are read.
"""

import errno
import os
import stat as modes
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from filelens.errors import AccessDenied, FilelensError, InvalidArgument, NotFound
from filelens.kernel.anchor import Anchor, is_link
from filelens.workspace import paths, spelling
from filelens.workspace.location import Location, explain
from filelens.workspace.root import Root
from filelens.workspace.rules.names import Rule
from filelens.workspace.rules.policy import DENY_FLAG
from filelens.workspace.rules.ruleset import Kind
from filelens.workspace.rules.scope import Scope, is_ignore
from filelens.workspace.walk import list_one

if TYPE_CHECKING:
    from filelens.workspace.workspace import Workspace


class _Step(NamedTuple):
    """An open directory at or beneath a root."""

    root: Root
    directory: bytes
    anchor: Anchor
    stat: os.stat_result
    scope: Scope
    hidden_by: Rule | None
    """A hidden directory is passed through only to reach a root or an allowed path inside it."""


class Passage:
    """One path's way through the gate."""

    def __init__(self, workspace: Workspace, path: bytes, follow: bool, must_exist: bool, directory: bool) -> None:
        self._workspace = workspace
        self._roots = {root.directory: root for root in workspace.roots}
        self._path = path
        self._follow, self._must_exist, self._creates_directory = follow, must_exist, directory
        self._needs_directory = path.endswith((b"/", b"/."))
        self._steps: list[_Step] = []
        self._outside = b""
        """The present directory, while there are no steps."""
        self._links = 0
        self._ahead: list[bytes] = []
        """The names still to follow, the next one last."""

    @property
    def _shown(self) -> str:
        return self._workspace.display(self._path or b".")

    def resolve(self) -> Location:
        try:
            if not self._turn_to(self._path):
                self._arrive(next(iter(self._roots)))
            while self._ahead:
                name = self._ahead.pop()
                if name == b"..":
                    self._go_up()
                elif not self._steps:
                    self._step_outside(name)
                elif location := self._step(name):
                    return location
            return self._present_directory()
        except OSError as error:
            self._refuse_if_hidden()
            raise explain(error, self._shown) from None

    def _turn_to(self, path: bytes) -> bool:
        """Puts a path's names ahead, and says whether it was absolute."""
        top, names = paths.split(path)
        if top and (root := min(filter(path.startswith, self._roots), key=len, default=None)):
            top, names = root, names[len(paths.split(root)[1]) :]
        self._ahead += reversed(names)
        if top:
            self._arrive(top)
        return bool(top)

    def _arrive(self, directory: bytes) -> None:
        """Starts afresh from a resolved directory that is a root or lies outside them all."""
        self._steps, self._outside = [], directory
        if root := self._roots.get(directory):
            anchor, status = root.current()
            scope = root.scope(anchor)
            state = scope.state
            open_to_flag = state.allowed or any(layer.leads_deeper for layer in state.allow)
            hidden_by = state.denied_by or (None if open_to_flag else state.secret_by)
            self._steps.append(_Step(root, directory, anchor, status, scope, hidden_by))

    def _go_up(self) -> None:
        self._refuse_if_hidden()
        if len(self._steps) > 1:
            self._steps.pop()
            return
        # The parent may lie in another root, so it is reached from the top.
        top, names = paths.split(self._steps[0].directory if self._steps else self._outside)
        if self._steps or not names:
            self._turn_to(top + b"/".join(names[:-1]))
        else:
            self._outside = self._outside[: -len(names[-1]) - 1]

    def _step_outside(self, name: bytes) -> None:
        path = self._outside + name
        if path == b"/proc":
            raise AccessDenied(f"{self._shown} leads into /proc, which is never served.")
        if any(root.startswith(path + b"/") for root in self._roots):
            self._arrive(path + b"/")
        elif os.path.islink(path):
            self._take_link(os.readlink(path))
        else:
            self._arrive(self._outside + self._as_a_root_spells(name) + b"/")

    def _as_a_root_spells(self, name: bytes) -> bytes:
        """On a file system that folds case, the way to a root may be typed in another."""
        for root in self._roots:
            known = root[len(self._outside) :].partition(b"/")[0]
            if root.startswith(self._outside) and paths.fold(known) == paths.fold(name):
                with suppress(OSError):
                    if os.path.samefile(self._outside + name, self._outside + known):
                        return known
        return name

    def _take_link(self, target: bytes) -> None:
        self._links += 1
        if self._links > paths.MAX_LINKS:
            if not self._steps:
                raise self._outside_error()
            raise InvalidArgument(f"{self._shown} leads into a loop of symbolic links. Name the file itself.")
        self._turn_to(paths.parse(target))

    def _step(self, name: bytes) -> Location | None:
        here = self._steps[-1]
        if here.scope.state.denied_by:
            self._refuse(here.scope.state.denied_by)
        is_last = not self._ahead
        found = self._look_up(here, name, is_last)
        if found is None:
            return self._missing(here, name)
        name, status = found
        if is_link(status) and (not is_last or self._follow or self._needs_directory):
            self._refuse(here.scope.judge(here.directory, name, False))
            if (rule := here.scope.judge(here.directory, name, True)) and not is_last and not is_ignore(rule):
                self._refuse(rule)
            try:
                self._take_link(here.anchor.read_link(name))
            except OSError as error:
                raise OSError(errno.ELOOP, "") if error.errno == errno.EINVAL else error from None
            return None
        is_directory = modes.S_ISDIR(status.st_mode) and not is_link(status)
        rule = here.scope.judge(here.directory, name, is_directory)
        directory = here.directory + name + b"/"
        if is_directory and directory in self._roots:
            self._arrive(directory)
        elif is_directory and not is_last:
            try:
                anchor = here.anchor.descend(name)
            except OSError:
                self._refuse(rule)
                raise
            scope = here.root.policy.inside(here.scope.enter(name), directory, anchor)
            self._steps.append(_Step(here.root, directory, anchor, status, scope, rule))
        else:
            self._refuse(rule)
            if not is_directory and (self._needs_directory or not is_last):
                shown = self._workspace.display(here.directory + name)
                raise InvalidArgument(f"{shown} is not a directory, so nothing lies below it. Check the path.")
            return self._location(here, [name], status, here.scope, rule)
        return None

    def _look_up(self, here: _Step, name: bytes, is_last: bool) -> tuple[bytes, os.stat_result] | None:
        try:
            status = here.anchor.stat(name)
            return spelling.stored_name(here.anchor, name, status), status
        except FileNotFoundError:
            # What is created, moved or deleted is named exactly.
            guesses = not is_last or (self._must_exist and self._follow)
            if guesses and spelling.may_have_equivalent(name) and (other := spelling.equivalent(name, _visible(here))):
                return other, here.anchor.stat(other)
            return None

    def _missing(self, here: _Step, name: bytes) -> Location:
        """A blocked path is refused whether or not it exists, so that the answer does not tell which."""
        names = [name, *reversed(self._ahead)]
        scope, directory = here.scope, here.directory
        climbs = b".." in names
        if climbs:
            del names[names.index(b"..") :]
        for parent in names[:-1]:
            scope, directory = scope.enter(parent), directory + parent + b"/"
        rule = scope.judge(directory, names[-1], self._creates_directory or self._needs_directory or climbs)
        self._refuse(rule)
        if self._must_exist or climbs:
            near = [self._workspace.display(here.directory + other) for other in spelling.nearest(name, _visible(here))]
            hint = f"Did you mean {', '.join(near)}?" if near else "Look for it with list_dir or search_files."
            raise NotFound(f"{self._shown} does not exist. {hint}")
        if self._needs_directory and not self._creates_directory and self._follow:
            raise InvalidArgument(f"{self._shown} ends in a slash, so it names a directory. Add the file's name.")
        return self._location(here, names, None, scope, rule)

    def _present_directory(self) -> Location:
        if not self._steps:
            raise self._outside_error()
        self._refuse_if_hidden()
        here = self._steps[-1]
        if len(self._steps) == 1:
            shown = self._workspace.display(here.root.path)
            return Location(here.root, b"", shown, here.anchor, (), b".", here.stat, here.scope)
        parent = self._steps[-2]
        name = here.directory[len(parent.directory) : -1]
        return self._location(parent, [name], here.stat, parent.scope, here.hidden_by)

    def _location(
        self, parent: _Step, names: list[bytes], status: os.stat_result | None, scope: Scope, rule: Rule | None
    ) -> Location:
        absolute = parent.directory + b"/".join(names)
        relative, shown = absolute[len(parent.root.directory) :], self._workspace.display(absolute)
        missing = tuple(names[:-1])
        return Location(parent.root, relative, shown, parent.anchor, missing, names[-1], status, scope, bool(rule))

    def _refuse_if_hidden(self) -> None:
        if self._steps:
            self._refuse(self._steps[-1].hidden_by)

    def _refuse(self, rule: Rule | None) -> None:
        if rule and (self._steps[-1].root.policy.blocks_ignored or not is_ignore(rule)):
            raise AccessDenied(f"{self._shown} {describe(self._workspace, rule)}")

    def _outside_error(self) -> FilelensError:
        roots = ", ".join(paths.display(root.path) for root in self._roots.values())
        return AccessDenied(
            f"{self._shown} leads outside the allowed directories ({roots}). "
            "Use a path inside one, or have the server started with that directory too."
        )


def describe(workspace: Workspace, rule: Rule) -> str:
    """Which rule blocks a path, where it is written, and what lifts it."""
    source, kind = rule.origin.source, rule.origin.kind
    is_file = os.path.isabs(source)
    where = f"{workspace.display(source)}, line {rule.line}" if is_file else source.decode()
    named = f"by the rule `{paths.display(rule.text)}` in {where}."
    if kind is Kind.IGNORE:
        return f"is ignored {named} The server flag --allow PATTERN or --gitignore hide lifts that."
    if kind is Kind.SECRET:
        return f"is denied {named} The server flag --allow PATTERN lifts that."
    if source == DENY_FLAG:
        return f"is denied {named} Only starting the server without that --deny (or FILELENS_DENIED_DIRS) lifts it."
    return f"is denied {named} No flag lifts that" + ("; a person can edit that file." if is_file else ".")


def _visible(step: _Step) -> list[bytes]:
    if step.hidden_by and (step.root.policy.blocks_ignored or not is_ignore(step.hidden_by)):
        return []
    scope = step.scope if step.root.policy.blocks_ignored else step.scope.without_gitignore()
    folder = list_one(step.root, step.directory[len(step.root.directory) :], scope)
    return [*paths.split_names(folder.files), *folder.folders, *folder.others]
