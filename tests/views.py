"""Helpers for tests of the workspace: what it shows by each route, and what git says."""

import os
import subprocess
from pathlib import Path

from filelens.errors import AccessDenied
from filelens.kernel import kernel
from filelens.workspace.paths import split_names
from filelens.workspace.workspace import Workspace

SEEDS = range(*map(int, os.environ.get("FILELENS_FUZZ_SEEDS", "0-2").split("-")))
"""For a longer run of the random tests, set the variable to another range."""


def walked(workspace: Workspace, path: str = ".", **options: bool) -> list[str]:
    """The files that a survey yields, in its order."""
    survey = workspace.survey(workspace.locate(path), kernel.Stop(), contents=True, **options)
    return [os.fsdecode(name) for targets in survey.targets() for name in split_names(targets.paths())]


def passes(workspace: Workspace, path: str, **options: bool) -> bool:
    try:
        workspace.locate(os.fsencode(path), **options)
    except AccessDenied:
        return False
    return True


def git(directory: Path, *arguments: str) -> str:
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments]
    return os.fsdecode(subprocess.run(command, cwd=directory, check=True, capture_output=True, timeout=30).stdout)


def kept_by_git(directory: Path) -> list[str]:
    listed = git(directory, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return sorted(listed.split("\0")[:-1], key=os.fsencode)
