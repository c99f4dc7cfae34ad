"""What the tests of changes share: a picture of a tree, git as a judge, and other platforms' conditions."""

import errno
import os
import re
import stat
import subprocess
from pathlib import Path

import pytest
from toolclient import Result, ToolClient

from filelens.change.storage import locks, system
from filelens.change.storage.disk import Disk
from filelens.kernel import anchor, kernel, pure
from filelens.tools.call import ToolOptions
from filelens.tools.registry import Toolbox
from filelens.workspace.settings import Settings
from filelens.workspace.workspace import Workspace

PLATFORMS = ("linux", "portable", "no-links", "two-mounts", "overlay")
LOWER_LAYER: set[int] = set()
"""The inodes of the directories that a pretended overlay did not make."""


def picture(top: Path) -> dict[str, tuple[int, object]]:
    """Every entry's kind and mode, with its content or link target. A state directory is left out."""
    entries = {}
    for directory, folders, files in os.walk(top):
        folders[:] = [name for name in folders if name != "state"]
        for name in folders + files:
            path = Path(directory, name)
            mode = path.lstat().st_mode
            content = os.readlink(path) if stat.S_ISLNK(mode) else path.read_bytes() if stat.S_ISREG(mode) else None
            entries[str(path.relative_to(top))] = mode, content
    return entries


def undo_id(result: Result) -> str:
    found = re.search(r"undo id=(\w+)]$", result.text)
    assert found, result.text
    return found[1]


def edit(old: str, new: str, **more: object) -> list[dict[str, object]]:
    return [{"oldText": old, "newText": new, **more}]


def client_of(root: Path, state: Path) -> ToolClient:
    """One with no threads, so that it can be used after a fork."""
    settings = Settings(writable=(str(root),), state_dir=str(state), resident=False, threads=1)
    return ToolClient(Toolbox(Workspace(settings), ToolOptions()), root)


def git_apply(directory: Path, diff: str) -> None:
    done = subprocess.run(
        ["git", "apply", "--whitespace=nowarn"], input=diff.encode(), cwd=directory, capture_output=True
    )
    assert done.returncode == 0, (done.stderr, diff)


def pretend(platform: str, monkeypatch: pytest.MonkeyPatch) -> None:
    """Switches on the paths that other systems and file systems take."""
    if platform in ("portable", "no-links"):
        monkeypatch.setattr(system, "renameat2", None)
        monkeypatch.setattr(system, "syncfs", None)
        monkeypatch.setattr(locks, "fcntl", None)
        monkeypatch.setattr(anchor, "HAS_DIR_FD", False)
        for name in ("NATIVE", "list_directories", "read_stamps", "FileTable", "Targets", "Matcher", "Stop"):
            monkeypatch.setattr(kernel, name, getattr(pure, name))  # Such systems get the pure kernel.
    if platform == "no-links":
        monkeypatch.setattr(os, "link", _refuse_link)
    if platform in ("two-mounts", "overlay"):
        rename = Disk.rename

        def limited(disk: Disk, source: bytes, target: bytes) -> None:
            is_new = b".filelens-tmp-" in source or b".filelens-tmp-" in target
            crosses = (b"/journal/kept/" in source) != (b"/journal/kept/" in target)
            # An overlay renames only the directories that were made through it.
            is_lower = platform == "overlay" and os.lstat(source).st_ino in LOWER_LAYER
            if (crosses and not is_new) or is_lower:
                raise OSError(errno.EXDEV, os.strerror(errno.EXDEV))
            rename(disk, source, target)

        monkeypatch.setattr(Disk, "rename", limited)


def _refuse_link(*arguments: object, **keywords: object) -> None:
    raise OSError(errno.EPERM, os.strerror(errno.EPERM))
