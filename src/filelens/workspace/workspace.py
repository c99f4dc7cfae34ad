"""The served directories, and the only way from a caller's path to what lies in them."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from filelens.errors import AccessDenied, FilelensError
from filelens.kernel.anchor import Anchor
from filelens.workspace import paths
from filelens.workspace.gate import Passage
from filelens.workspace.location import Location, explain
from filelens.workspace.root import Root
from filelens.workspace.rules.policy import Policy
from filelens.workspace.rules.scope import Scope, is_ignore
from filelens.workspace.settings import Settings
from filelens.workspace.shifts import Shifts
from filelens.workspace.survey import CatalogSurvey, Survey, WalkSurvey
from filelens.workspace.walk import Folder, Walk, list_one

if TYPE_CHECKING:
    from filelens.kernel.protocol import Stop


class Workspace:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.roots: list[Root] = []
        self.missing: list[str] = []
        """The roots that could not be opened, as they were given."""
        self.shifts = Shifts()
        self._open(settings.writable, settings.read_only)

    def set_roots(self, directories: Iterable[str]) -> None:
        """Serves a client's Roots (paths or file URIs), unless the operator named any."""
        if not self.settings.writable and not self.settings.read_only:
            self._open(directories, ())

    def close(self) -> None:
        for root in self.roots:
            root.close()

    def locate(
        self,
        text: str | bytes,
        *,
        write: bool = False,
        follow: bool = True,
        must_exist: bool = True,
        directory: bool = False,
    ) -> Location:
        """The gate. Without `follow` a final link is itself the result; `directory` judges a missing path as one."""
        if not self.roots:
            raise AccessDenied(
                "no directory is being served. Name one when starting the server (filelens DIR), "
                "set FILELENS_ALLOWED_DIRS, or use a client that offers Roots."
            )
        location = Passage(self, paths.parse(text), follow, must_exist, directory).resolve()
        if write:
            from filelens.workspace.protection import check_writable

            check_writable(self, location)
        return location

    def display(self, path: bytes) -> str:
        """An absolute path as replies print it."""
        first = self.roots[0].directory if self.roots else b"\0"
        return paths.display(path.removeprefix(first)) if paths.as_directory(path) != first else "."

    def display_prefix(self, root: Root) -> bytes:
        """What goes before a root-relative path to make it one that replies print."""
        return root.directory.removeprefix(self.roots[0].directory) if self.roots else root.directory

    def children(self, location: Location, include_ignored: bool = False) -> Folder:
        """One directory, listed now. Its subfolders are left unlisted."""
        location.require_directory()
        scope, prefix = self.scope_inside(location), paths.as_directory(location.relative)
        if self._shows_ignored(location, include_ignored):
            scope = scope.without_gitignore()
        folder = list_one(location.root, prefix, scope)
        if folder.error:
            raise explain(OSError(folder.error, os.strerror(folder.error)), location.display)
        return folder

    def survey(
        self, location: Location, stop: Stop, *, include_ignored: bool = False, contents: bool = False
    ) -> Survey:
        """Everything visible below a directory. `contents` brings the index up to date too.

        Raises Cancelled if `stop` is set while the catalog is catching up.
        """
        location.require_directory()
        root = location.root
        if self.settings.resident and not self._shows_ignored(location, include_ignored):
            folder = root.catalog.fresh_folder(location, stop, contents)
            if folder is not None:
                return CatalogSurvey(root, folder)
        return WalkSurvey(root, Walk(root, self.children(location, include_ignored), stop))

    def scope_inside(self, location: Location) -> Scope:
        """The rules in force in a directory."""
        if not location.relative:
            return location.scope
        entered = location.scope.enter(location.name)
        return location.root.policy.inside(entered, location.absolute + b"/", location.parent, location.name + b"/")

    def denies_member(self, archive: Location, member: bytes) -> bool:
        """Whether a member would be denied once unpacked: beside its archive, in a folder, or at the root."""
        names = [name for name in member.replace(b"\\", b"/").split(b"/") if name not in (b"", b".", b"..")]
        beside = archive.scope.without_gitignore()
        root_scope = archive.root.scope(archive.root.anchor).without_gitignore()
        for scope in {beside, beside.enter(archive.name), root_scope} if names else ():
            for name in names[:-1]:
                scope = scope.enter(name)
            rule = scope.judge(b"", names[-1], member.endswith(b"/"))
            if rule and not is_ignore(rule):
                return True
        return False

    def _shows_ignored(self, location: Location, asked: bool) -> bool:
        return self.settings.gitignore == "hide" and (asked or location.is_ignored)

    def _open(self, writable: Iterable[str], read_only: Iterable[str]) -> None:
        found: dict[bytes, tuple[Anchor, bool]] = {}
        missing = []
        for texts, can_write in ((writable, True), (read_only, False)):
            for text in texts:
                try:
                    anchor = Anchor(paths.real(text) if text else b"")
                    anchor.path = paths.real(anchor.stored_path())
                except OSError, ValueError, FilelensError:
                    missing.append(text)
                else:
                    found[paths.as_directory(anchor.path)] = anchor, can_write
        self.missing = missing
        if list(found) != [root.directory for root in self.roots]:
            policy = Policy(self.settings, found)
            before, self.roots = self.roots, [Root(*opened, policy, self.settings) for opened in found.values()]
            for root in before:
                root.close()
