"""Fixtures for every layer: an isolated home, a tree made from a dict, and tools called in-process."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
from toolclient import Files, ToolClient, put_files


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "one_kernel: never depends on the kernel, so the pure run skips it")


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("one_kernel") and os.environ.get("FILELENS_PURE", "0") not in ("", "0"):
        pytest.skip("does not depend on the kernel")


@pytest.fixture(autouse=True)
def home(tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch) -> Path:
    """Keeps the user's git settings, state and filelens variables out of every test."""
    home = tmp_path_factory.mktemp("home")
    for name in ("ALLOWED_DIRS", "DENIED_DIRS", "TOKEN", "DIFF_COMMAND"):
        monkeypatch.delenv(f"FILELENS_{name}", raising=False)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    monkeypatch.setenv("FILELENS_STATE_DIR", str(home / "state"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return home


@pytest.fixture
def root(tmp_path: Path) -> Path:
    """The directory that is served. Its siblings in `tmp_path` are outside."""
    (tmp_path / "root").mkdir(exist_ok=True)
    return tmp_path / "root"


@pytest.fixture
def tree(root: Path) -> Callable[[Files], Path]:
    """`tree({"a/b.txt": "text", "c.bin": b"\\0", "empty/": ""})` writes into `root` and returns it."""
    return lambda files: put_files(root, files)


@pytest.fixture
def serve(root: Path, home: Path) -> Iterator[Callable[..., ToolClient]]:
    """`serve(files, **options)` gives a client of every tool on `root`. Options: Settings' and ToolOptions' fields."""
    from filelens.tools.call import ToolOptions
    from filelens.tools.registry import Toolbox
    from filelens.workspace.settings import Settings
    from filelens.workspace.workspace import Workspace

    opened: list[Toolbox] = []

    def start(files: Files | None = None, **options: Any) -> ToolClient:
        put_files(root, files or {})
        options = {"tools": ("all",), "writable": (str(root),), "state_dir": str(home / "state"), **options}
        for_tools = {name: options.pop(name) for name in ToolOptions._fields if name in options}
        opened.append(Toolbox(Workspace(Settings(**options)), ToolOptions(**for_tools)))
        return ToolClient(opened[-1], root)

    yield start
    for toolbox in opened:
        toolbox.close()
        toolbox.workspace.close()
