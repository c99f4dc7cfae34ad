"""Moving, copying and deleting, on one file system and across two."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from changekit import picture, pretend, undo_id


@pytest.fixture
def other_device(root):
    if not os.access("/dev/shm", os.W_OK) or os.stat("/dev/shm").st_dev == root.stat().st_dev:
        pytest.skip("needs a second file system")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        yield Path(directory)


@pytest.fixture
def varied(tree):
    root = tree({"d/run": "1", "d/sealed/f": "2", "d/empty/": "", os.fsdecode(b"d/caf\xe9\n"): "3"})
    (root / "d/run").chmod(0o751)
    (root / "d/sealed").chmod(0o555)
    (root / "d/link").symlink_to("../nowhere")
    os.link(root / "d/run", root / "d/same")
    os.mkfifo(root / "d/pipe")
    os.utime(root / "d/run", (1e9, 1e9))
    return root


@pytest.mark.parametrize("platform", ["linux", "portable", "no-links"])
def test_nothing_is_ever_replaced(serve, root, monkeypatch, platform):
    pretend(platform, monkeypatch)
    (root / "broken").symlink_to("nowhere")
    client = serve({"a": "1", "b": "2", "d/": "", "e/f": ""}, resident=False)
    before = picture(root)
    for source, destination in [("a", "b"), ("a", "d"), ("e", "d"), ("a", "broken")]:
        for copy in (False, True):
            assert "exists" in client.refused("move_file", source=source, destination=destination, copy=copy).text
    assert "inside" in client.refused("move_file", source="e", destination="e/x/y").text
    assert "name" in client.refused("move_file", source="a", destination="new/").text
    assert "does not exist" in client.refused("move_file", source="gone", destination="x").text
    for pairs in (["ax", "bx"], ["ax", "ay"], [("e/f", "x"), "ey", "ae"]):
        client.refused("move_file", operations=[{"source": s, "destination": d} for s, d in pairs])
    assert picture(root) == before


@pytest.mark.parametrize("spelling", ["link", "link/", "link/."])
def test_a_link_is_moved_or_deleted_and_not_its_target(serve, root, spelling):
    (root / "link").symlink_to("d")
    client = serve({"d/f": "1"})
    client.ok("move_file", source=spelling, destination="moved")
    assert os.readlink(root / "moved") == "d"
    client.ok("undo")
    client.ok("delete_file", path=spelling, recursive=True)
    assert sorted(picture(root)) == ["d", "d/f"]


def test_operations_build_on_each_other(serve, root):
    client = serve({"d/a": "1", "b": "2"})
    before = picture(root)
    pairs = [("d", "e"), ("b", "e/new/b"), ("e/a", "d/a"), ("e", "f")]
    client.ok("move_file", operations=[{"source": s, "destination": d} for s, d in pairs])
    assert sorted(picture(root)) == ["d", "d/a", "f", "f/new", "f/new/b"]
    client.ok("undo")
    assert picture(root) == before


def test_a_move_onto_itself_does_not_advise_deleting_it(serve):
    assert "both source and destination" in serve({"a": "1"}).refused("move_file", source="a", destination="./a").text


def test_a_directory_needs_recursive_unless_it_is_empty(serve, root):
    client = serve({"d/f": "1", "empty/": ""})
    assert "recursive" in client.refused("delete_file", path="d").text
    client.ok("delete_file", path="empty")
    client.ok("create_directory", path="d")
    assert sorted(picture(root)) == ["d", "d/f"]


def test_deleting_a_tree_is_a_rename(serve, varied, home):
    client, inode = serve(), (varied / "d/run").stat().st_ino
    client.ok("delete_file", path="d", recursive=True)
    assert [path.stat().st_ino for path in (home / "state/journal/kept").glob("*/run")] == [inode]


def test_a_move_across_file_systems(serve, varied, other_device):
    client = serve(writable=(str(varied), str(other_device)))
    before, inside = picture(varied), picture(varied / "d")
    client.ok("move_file", source="d", destination=str(other_device / "x/d"))
    moved = other_device / "x/d"
    assert picture(moved) == inside and picture(varied) == {}
    assert (moved / "run").samefile(moved / "same") and (moved / "run").stat().st_mtime == 1e9
    client.ok("undo")
    assert picture(varied) == before and picture(other_device) == {}


def test_a_journal_on_another_file_system(serve, varied, other_device):
    client, before = serve(state_dir=str(other_device)), picture(varied)
    client.ok("delete_file", path="d", recursive=True)
    assert picture(varied) == {}
    client.ok("undo")
    assert picture(varied) == before and picture(other_device / "journal/kept") == {}


def test_a_copy_is_independent(serve, varied):
    client = serve()
    client.ok("move_file", source="d", destination="e", copy=True)
    assert picture(varied / "e") == picture(varied / "d") and not (varied / "e/run").samefile(varied / "d/run")
    (varied / "e/run").write_text("2")
    assert "has changed since" in client.refused("undo").text


def test_many_files_in_many_directories(serve, root):
    client = serve()
    files = [{"path": f"d{n}/e/f", "content": str(n)} for n in range(150)]
    result = client.ok("write_file", files=files)
    assert all((root / file["path"]).read_text() == file["content"] for file in files)
    client.ok("undo", id=undo_id(result))
    assert picture(root) == {}


def test_undo_leaves_a_made_directory_that_has_come_into_use(serve, root):
    client = serve()
    client.ok("write_file", path="d/f", content="1")
    (root / "d/mine").write_text("2")
    client.ok("undo")
    assert sorted(picture(root)) == ["d", "d/mine"]
    shutil.rmtree(root / "d")
    client.ok("create_directory", path="d")
    (root / "d/mine").write_text("2")
    assert "has changed since" in client.refused("undo").text
