"""What no tool may change, though it may be read: read-only roots, and the files that the rules come from."""

from __future__ import annotations

from typing import TYPE_CHECKING

from filelens.errors import AccessDenied
from filelens.workspace.location import Location
from filelens.workspace.paths import as_directory, display, fold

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
    path = fold(as_directory(location.absolute))
    if any(path.startswith(fold(as_directory(source))) for source in policy.indirect_sources()):
        raise AccessDenied(
            f"{location.display} decides what is blocked (a deny file links to it, or git reads it), "
            "so no tool changes it. A person can edit it."
        )
