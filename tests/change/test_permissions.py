"""Changes by a user whom modes and owners bind. Under root, the test gives up its rights for the while."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from changekit import client_of, edit, picture, undo_id
from toolclient import put_files

USER = 65534


@pytest.fixture
def client():
    """Outside pytest's own directories, which only their owner may enter."""
    with tempfile.TemporaryDirectory() as name:
        top = Path(name).resolve()
        put_files(top, {"root/f": "old\n", "root/d/e/g": "old\n", "state/": ""})
        client = client_of(top / "root", top / "state")
        # Imports what changes need, from places that the user may be unable to read.
        client.ok("replace_in_files", search_string="old", replacement="new", glob="*", dry_run=True)
        for path in (top, *top.rglob("*")) if os.geteuid() == 0 else ():
            os.chown(path, USER, USER)
        yield client
        client.toolbox.close()


@contextmanager
def without_root():
    if os.geteuid():
        yield
        return
    groups, group = os.getgroups(), os.getgid()
    os.setgroups([])
    os.setresgid(USER, USER, group)
    os.setresuid(USER, USER, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)
        os.setresgid(group, group, group)
        os.setgroups(groups)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize(
    ("owner", "mode", "works"),
    [(USER, 0o644, True), (USER, 0o600, True), (USER, 0o640, False), (USER, 0o2755, False), (1234, 0o666, False)],
)
def test_only_a_group_that_decides_nothing_may_be_lost(client, owner, mode, works):
    file = client.root / "f"
    os.chown(file, owner, 4321)
    file.chmod(mode)
    with without_root():
        result = client.call("edit_file", path="f", edits=edit("old", "new"))
    assert ("group 4321" in result.text, file.read_text()) == (not works, "new\n" if works else "old\n")
    assert (file.stat().st_uid, file.stat().st_mode & 0o7777) == (owner, mode)


def test_the_copy_of_a_read_only_directory_can_be_undone_and_made_again(client):
    (client.root / "d").chmod(0o555)
    before = picture(client.root)
    with without_root():
        client.ok("move_file", source="d", destination="twin", copy=True)
        copied = picture(client.root)
        undone = client.ok("undo")
        assert picture(client.root) == before
        client.ok("undo", id=undo_id(undone))
    assert picture(client.root) == copied


@pytest.mark.parametrize("mode", [0, 0o100])
def test_a_directory_that_cannot_be_listed_is_named_as_the_cause(client, mode):
    (client.root / "d/e").chmod(mode)
    with without_root():
        assert "readable" in client.refused("delete_file", path="d", recursive=True).text
        for copy in (False, True):
            assert "readable" in client.refused("move_file", source="d", destination="n", copy=copy).text


@pytest.mark.parametrize(
    ("path", "mode", "cause"),
    [("d", 0, "incomplete"), ("d/e/g", 0, "incomplete"), ("d/e/g", 0o444, "`glob`"), ("d/e", 0o555, "permission")],
)
def test_a_replacement_changes_nothing_unless_it_can_change_all(client, path, mode, cause):
    (client.root / path).chmod(mode)
    with without_root():
        assert cause in client.refused("replace_in_files", search_string="old", replacement="new").text
    assert (client.root / "f").read_text() == "old\n"
