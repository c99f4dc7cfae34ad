"""One conversation of reads, searches and changes, on each path that another system takes.

What a system lacks is taken away before filelens is imported, so each runs in a process of its own.
"""

import os
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
from changekit import edit, picture
from toolclient import ToolClient, put_files

from filelens.change.storage import locks, system
from filelens.tools.call import ToolOptions
from filelens.tools.registry import Toolbox
from filelens.workspace import catalog
from filelens.workspace.settings import Settings
from filelens.workspace.workspace import Workspace

SWEEP = "os.environ['FILELENS_FRESHNESS'] = 'sweep'"
PURE = "os.environ['FILELENS_PURE'] = '1'"
SYSTEMS = {
    "no-inotify": SWEEP,
    "no-openat2": "os.environ['FILELENS_OPENAT2'] = '0'",
    "no-dir_fd": f"{PURE}; os.supports_dir_fd = set()",
    "no-fcntl": f"{SWEEP}; sys.modules['fcntl'] = sys.modules['termios'] = None",
    "folding-names": f"{PURE}; {SWEEP}",
}
FILES = {
    ".gitignore": "build/\n",
    ".env": "old\n",
    "build/out": "old\n",
    "readme": "old\r\nend\r\n",
    "src/deep/a.py": "old = 1\n",
    "wide.txt": "old\n".encode("utf-16"),
    "large.log": "line\n" * 100_000 + "old\n",
}


@pytest.mark.parametrize("name", SYSTEMS)
def test_reads_searches_and_changes(name, root):
    put_files(root, {**FILES, "../outside/secret": "old\n"})
    (root / "link").symlink_to("src/deep")
    (root / "out").symlink_to("../outside")
    here = Path(__file__).parent
    program = f"import os, sys; {SYSTEMS[name]}; from test_other_systems import main; main(*sys.argv[1:])"
    environment = {**os.environ, "PYTHONPATH": f"{here}{os.pathsep}{here.parent}"}
    subprocess.run([sys.executable, "-c", program, name, root], env=environment, timeout=120, check=True)


def main(name, directory):
    catalog.SMALL_TREE = 1
    if name != "no-openat2":
        system.renameat2 = system.syncfs = None
    if name == "folding-names":
        fold_names()
    workspace = Workspace(Settings(writable=(directory,)))
    client = ToolClient(Toolbox(workspace, ToolOptions()), Path(directory))
    converse(client, client.root)
    if name == "folding-names":
        converse_in_other_spellings(client, client.root)
    assert (workspace.roots[0].anchor.fd < 0) == (name == "no-dir_fd")
    assert (locks.fcntl is None) == (name == "no-fcntl")
    assert workspace.roots[0].catalog.mode == "sweep" or name == "no-openat2"


def fold_names():
    """Makes `os` answer to any case and Unicode form of a name, as macOS does."""
    real_open = os.open

    def key(name):
        return unicodedata.normalize("NFC", os.fsdecode(name)).casefold()

    def stored(path, dir_fd):
        if isinstance(path, int):
            return path
        parent, name = os.path.split(os.fsencode(path))
        if not name:
            return path if parent == b"/" or not parent else stored(parent, dir_fd) + b"/"
        parent = os.fsencode(stored(parent, dir_fd))
        try:
            descriptor = real_open(parent or b".", os.O_RDONLY | os.O_DIRECTORY, dir_fd=dir_fd)
        except OSError:
            return path
        listed = {key(each): os.fsencode(each) for each in os.listdir(descriptor)}
        os.close(descriptor)
        return os.path.join(parent, listed.get(key(name), name))

    def folding(function, *dir_fds):
        def call(*arguments, **keywords):
            paths = [stored(path, keywords.get(name)) for path, name in zip(arguments, dir_fds, strict=False)]
            return function(*paths, *arguments[len(paths) :], **keywords)

        return call

    for name in ("open", "stat", "lstat", "access", "readlink", "mkdir", "rmdir", "unlink", "chmod"):
        setattr(os, name, folding(getattr(os, name), "dir_fd"))
    for name in ("rename", "replace", "link"):
        setattr(os, name, folding(getattr(os, name), "src_dir_fd", "dst_dir_fd"))


def converse(client, root):
    def holders(word):
        return client.ok("read_files_grep", search_string=word, output="files").lines

    before = picture(root)
    assert client.ok("read_file", path="link/a.py", lineno=False).text == "old = 1"
    assert client.ok("read_file", path="large.log", tail=1).text == "100001\told"
    assert client.ok("search_files", pattern="*.py").lines == ["src/deep/a.py"]
    assert holders("old") == ["large.log", "readme", "src/deep/a.py", "wide.txt"]
    for path in (".env", "build/out", "out/secret"):
        assert client.refused("read_file", path=path).text.startswith("Access denied")
        assert client.refused("write_file", path=path, content="").text.startswith("Access denied")

    (root / "src/deep/b.py").write_text("old\n")
    assert "src/deep/b.py" in holders("old")
    (root / "src/deep/b.py").unlink()

    client.ok("edit_file", path="readme", edits=edit("old\nend", "old\nmore\nend"))
    client.ok("replace_in_files", search_string="old", replacement="new", expected_count=4)
    client.ok("move_file", source="src", destination="lib/src")
    client.ok("move_file", source="lib", destination="twin", copy=True)
    client.ok("delete_file", path="lib", recursive=True)
    client.ok("write_file", path="made/n", content="new\n")
    client.refused("move_file", source="readme", destination="wide.txt")
    assert (root / "readme").read_bytes() == b"new\r\nmore\r\nend\r\n"
    assert holders("new") == ["large.log", "made/n", "readme", "twin/src/deep/a.py", "wide.txt"]
    for _ in range(6):
        client.ok("undo")
    assert picture(root) == before


def converse_in_other_spellings(client, root):
    before = picture(root)
    assert client.ok("read_files_grep", search_string="old", path="SRC").lines == ["src/deep/a.py:1:old = 1"]
    assert client.ok("read_file", path="ReadMe", head=1, lineno=False).text == "old"
    for path in ("BUILD/out", "Build/new", ".ENV", ".GitIgnore"):
        assert client.refused("write_file", path=path, content="").text.startswith("Access denied")
    assert "ignored" in client.refused("read_file", path="BUILD/OUT").text
    assert "exists" in client.refused("move_file", source="readme", destination="WIDE.TXT").text
    client.refused("write_file", files=[{"path": path, "content": path} for path in ("twice", "TWICE")])
    client.ok("edit_file", edits=edit("old", "1", path="README") + edit("end", "2", path="readme"))
    client.ok("move_file", source="readme", destination="README")
    client.ok("move_file", source="src", destination="Src")
    assert picture(root)["README"][1] == b"1\r\n2\r\n" and {"Src", "src"} & set(os.listdir(root)) == {"Src"}
    for _ in range(3):
        client.ok("undo")
    assert picture(root) == before
