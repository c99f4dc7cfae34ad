"""No change writes outside the writable roots or to what is blocked, and none makes blocked content readable."""

import subprocess

import pytest
from changekit import edit, picture, undo_id

FILES = {
    ".gitignore": "/app/local.ini\nbuild/\n*.log\n",
    ".aiignore": "vault/\n",
    "app/local.ini": "hidden",
    "app/main.py": "1",
    "lib/.gitignore": "key\n*.log\n",
    "lib/key": "hidden",
    "lib/x.log": "hidden",
    "deploy/.env": "hidden",
    "deploy/run": "1",
    "vault/a": "hidden",
    "docs/a": "1",
    "f": "1",
    "lift": "!*\n",
}


@pytest.fixture
def client(serve, root, tmp_path):
    (tmp_path / "outside").mkdir()
    (root / "out").symlink_to("../outside")
    return serve(FILES, read_only=(str(root / "docs"),), deny=("pub/*.py",), state_dir=str(root / "own/state"))


@pytest.mark.parametrize(
    "path",
    [
        "../outside/n",
        "out/n",
        "docs/n",
        "vault/n",
        "build/n",
        "n.log",
        ".env",
        ".git/n",
        "app/.aiignore",
        "own/state/n",
    ],
)
def test_nothing_is_made_where_it_may_not_be(client, tmp_path, path):
    client.ok("create_directory", path="app")
    before = picture(tmp_path)
    for tool, arguments in [
        ("write_file", {"path": path, "content": ""}),
        ("create_directory", {"path": path}),
        ("move_file", {"source": "f", "destination": path}),
        ("move_file", {"source": "f", "destination": path, "copy": True}),
    ]:
        assert client.refused(tool, **arguments).text.startswith("Access denied")
    assert picture(tmp_path) == before


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        *(("delete_file", {"path": path, "recursive": True}) for path in (".", "docs", "docs/a", "deploy", "own")),
        *(("delete_file", {"path": path}) for path in (".aiignore", ".gitignore", "lib/.gitignore", "lib/key")),
        *(
            ("move_file", {"source": path, "destination": "n"})
            for path in ("docs/a", "deploy", "app", "lib/.gitignore")
        ),
        ("move_file", {"source": "lift", "destination": "app/.gitignore"}),
        ("move_file", {"source": "lift", "destination": "app/.gitignore", "copy": True}),
        ("move_file", {"source": "app", "destination": "pub", "copy": True}),
        ("move_file", {"source": "lib", "destination": "build"}),
        ("move_file", {"source": "src", "destination": "pub"}),
        ("move_file", {"operations": [{"source": s, "destination": d} for s, d in [("lib", "n"), ("n/key", "k")]]}),
        ("move_file", {"operations": [{"source": s, "destination": d} for s, d in [("lib", "n"), ("f", "n/sub/key")]]}),
        ("edit_file", {"path": ".aiignore", "edits": edit("vault", "x")}),
        ("edit_file", {"edits": edit("*.log", "", path=".gitignore") + edit("*.log", "", path="lib/.gitignore")}),
        ("write_file", {"path": "lib/.gitignore", "content": "!key\n", "mode": "append"}),
        ("write_file", {"path": "lib/.gitignore", "content": "key\n", "encoding": "utf-16"}),
    ],
)
def test_refused(client, tree, root, tool, arguments):
    tree({"src/a.py": ""})
    client.ok("create_directory", path="app")
    before = picture(root)
    assert client.refused(tool, **arguments).text.startswith("Access denied")
    assert picture(root) == before


def test_changes_that_expose_nothing_work(client, root):
    client.ok("edit_file", path="lib/.gitignore", edits=edit("*.log\n", ""))
    client.ok("move_file", source="lib", destination="moved")
    assert (root / "moved/key").exists()
    client.refused("read_file", path="moved/key")
    client.ok("move_file", source="docs/a", destination="a", copy=True)
    client.ok("delete_file", path="out")


def test_a_directory_may_not_carry_files_onto_ignored_paths_unless_git_tracks_them(serve, root):
    client = serve({".gitignore": "/ide/settings\n*.lock\n", "d/settings": "", "e/a.lock": ""})
    assert "/ide/settings" in client.refused("move_file", source="d", destination="ide").text
    for command in (["init", "-q"], ["add", "-f", "e/a.lock"]):
        subprocess.run(["git", *command], cwd=root, check=True)
    client.ok("move_file", source="e", destination="f")


@pytest.mark.parametrize("tracked", ["a.lock", "build/a"])
def test_only_the_file_that_left_a_tracked_path_may_return_to_it(serve, root, tracked):
    client = serve({".gitignore": "*.lock\nbuild/\n", f"d/{tracked}": "open", f"other/{tracked}": "shut"})
    for command in (["init", "-q"], ["add", "-f", f"d/{tracked}"]):
        subprocess.run(["git", *command], cwd=root, check=True)
    client.ok("move_file", source="d", destination="e")
    client.ok("undo")
    assert client.ok("read_file", path=f"d/{tracked}", lineno=False).text == "open"

    moved = undo_id(client.ok("move_file", source="d", destination="e"))
    assert "blocked file readable" in client.refused("move_file", source="other", destination="d").text
    client.ok("delete_file", path="e", recursive=True)
    client.ok("move_file", source="other", destination="e")
    client.refused("undo", id=moved)
    assert not (root / "d").exists()


def test_a_copy_leaves_blocked_entries_out_and_counts_them(client, tree, root):
    tree({"lib/.cursorignore": "private\n", "lib/private/a": "hidden", "lib/.env": "hidden", "lib/a": "1"})
    assert "left out 5 blocked entries" in client.ok("move_file", source="lib", destination="twin", copy=True).note
    assert sorted(picture(root / "twin")) == [".gitignore", "a"]


def test_an_undo_may_not_expose_what_was_deleted_while_blocked(client, root):
    deleted = undo_id(client.ok("delete_file", path="app", recursive=True))
    client.ok("edit_file", path=".gitignore", edits=edit("/app/local.ini\n", ""))
    assert client.refused("undo", id=deleted).text.startswith("Access denied")
    client.ok("undo")
    client.ok("undo")
    assert (root / "app/local.ini").read_text() == "hidden"


def test_an_undo_may_not_lift_a_rule_that_now_covers_something(client, root):
    client.ok("write_file", path=".gitignore", content="*.pem\n", mode="append")
    (root / "a.pem").write_text("hidden")
    assert client.refused("undo").text.startswith("Access denied")


def test_an_undo_obeys_todays_roots_and_rules(serve, root, tmp_path):
    first = serve({"d/f": "1", "e/g": "1"})
    written = undo_id(first.ok("write_file", path="d/f", content="2"))
    deleted = undo_id(first.ok("delete_file", path="e", recursive=True))
    (tmp_path / "other").mkdir()
    for options in ({"writable": (str(tmp_path / "other"),)}, {"deny": ("f", "g")}, {"read_only": (str(root / "d"),)}):
        for change in (written,) if "read_only" in options else (written, deleted):
            assert serve(**options).refused("undo", id=change).text.startswith("Access denied")
    assert sorted(picture(root)) == ["d", "d/f"]


def test_an_undo_does_not_follow_a_link_put_in_its_way(serve, root):
    client = serve({"d/f": "1", "e/": ""})
    client.ok("delete_file", path="d/f")
    (root / "d").rmdir()
    (root / "d").symlink_to("e")
    client.refused("undo")
    assert picture(root / "e") == {}
