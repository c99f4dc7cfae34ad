"""What no tool may change, though it may be read: read-only roots, and the files that the rules come from."""

from typing import TYPE_CHECKING

from filelens.errors import AccessDenied
from filelens.workspace.location import Location
from filelens.workspace.paths import as_directory, display, fold
from filelens.workspace.rules.builtin import GITIGNORE

if TYPE_CHECKING:
    from filelens.workspace.workspace import Workspace


def check_writable(workspace: Workspace, location: Location) -> None:
    if not location.root.writable:
        raise AccessDenied(
            f"{location.display} is in the read-only root {display(location.root.path)}. "
            "To change it, the server must be given that directory without --read-only."
        )
    policy = location.root.policy
    if any(map(policy.is_deny_file, (*location.missing_parents, location.name))):
        raise AccessDenied(
            f"{location.display} is a deny file, which no tool creates, changes or removes. A person can edit it."
        )
    if policy.blocks_ignored and location.name != GITIGNORE and fold(location.name) == GITIGNORE:
        raise AccessDenied(f"{location.display} counts as a .gitignore on some file systems. Spell it in lower case.")
    check_not_a_source(workspace, location.absolute)


def check_not_a_source(workspace: Workspace, path: bytes, or_holds: bool = False) -> None:
    """Refuses a path that feeds the rules under a name that does not show it, or with `or_holds` lies above one."""
    sources = workspace.roots[0].policy.indirect_sources()
    inside = fold(as_directory(path))
    if inside.startswith(sources) or (or_holds and any(source.startswith(inside) for source in sources)):
        raise AccessDenied(
            f"{workspace.display(path)} has a part in what is blocked (a deny file links there, or git reads its "
            "settings there), so no tool changes it. A person can."
        )
