from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
from toolclient import Files, put_files

from filelens.workspace.settings import Settings
from filelens.workspace.workspace import Workspace


@pytest.fixture
def make(root: Path, home: Path) -> Iterator[Callable[..., Workspace]]:
    """`make(files, **settings)` gives a workspace on `root`."""
    opened: list[Workspace] = []

    def start(files: Files | None = None, **settings: Any) -> Workspace:
        put_files(root, files or {})
        opened.append(Workspace(Settings(**{"writable": (str(root),), "state_dir": str(home / "state"), **settings})))
        return opened[-1]

    yield start
    for workspace in opened:
        workspace.close()
