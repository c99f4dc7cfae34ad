"""Undo, the journal's limits and format, and the two commands."""

import contextlib
import hashlib
import json
import os
import shutil
import sqlite3
import time

import pytest
from changekit import edit, picture, undo_id

from filelens.change import planning
from filelens.change.storage import journal
from filelens.change.text.edits import Edit
from filelens.cli import main
from filelens.errors import FilelensError
from filelens.kernel import kernel
from filelens.tools.writing import changes_of, recover


def database(home):
    return contextlib.closing(sqlite3.connect(home / "state/journal/journal.db", isolation_level=None))


@pytest.mark.parametrize(
    ("tool", "arguments", "meddled"),
    [
        ("edit_file", {"edits": edit("1", "2", path="a") + edit("1", "2", path="d/b")}, "d/b"),
        ("write_file", {"path": "n", "content": "2"}, "n"),
        ("move_file", {"source": "a", "destination": "n"}, "n"),
        ("move_file", {"source": "a", "destination": "n"}, "a"),
        ("move_file", {"source": "d", "destination": "n"}, "n/b"),
        ("delete_file", {"path": "a"}, "a"),
    ],
)
def test_undo_is_refused_once_a_file_has_changed(serve, root, tool, arguments, meddled):
    client = serve({"a": "1", "d/b": "1"})
    client.ok(tool, **arguments)
    (root / meddled).write_text("3")
    before = picture(root)
    assert meddled in client.refused("undo").text
    assert picture(root) == before


def test_ignored_files_do_not_stand_in_the_way_of_undoing_a_move(serve, tree, root):
    client = serve({".gitignore": "*.pyc\n", "d/a.py": "1", "d/a.pyc": "1"})
    client.ok("move_file", source="d", destination="e")
    tree({"e/a.pyc": "rebuilt"})
    client.ok("undo")
    assert (root / "d/a.pyc").read_text() == "rebuilt"


def test_a_server_walks_back_only_through_its_own_changes(serve, root):
    one, other = serve({"a": "1", "b": "1"}), serve()
    first = undo_id(one.ok("write_file", path="a", content="2"))
    other.ok("write_file", path="b", content="2")
    assert first in one.ok("undo").text
    assert "`id`" in one.refused("undo").text
    assert "undone already" in other.refused("undo", id=first).text
    assert "no change" in other.refused("undo", id="../x").text
    assert [(root / name).read_text() for name in "ab"] == ["1", "2"]


def test_over_http_undo_needs_an_id(serve):
    client = serve()
    change = undo_id(client.ok("create_directory", path="d"))
    toolbox = client.toolbox
    assert "`id` is required" in toolbox.run("undo", {}, toolbox.new_call(over_http=True)).text
    assert not toolbox.run("undo", {"id": change}, toolbox.new_call(over_http=True)).is_error


@pytest.mark.parametrize("kind", ["edit", "create", "delete"])
def test_a_plan_that_waited_is_refused_if_what_it_saw_has_changed(serve, root, kind):
    toolbox = serve({"d/f": "1"}).toolbox
    changes, workspace, stop = changes_of(toolbox.services), toolbox.workspace, kernel.Stop()
    plan = {
        "edit": planning.plan_edits(workspace, [("d/f", Edit("1", "2"))]),
        "create": planning.plan_writes(workspace, [("d/n", "2")]),
        "delete": planning.plan_deletion(workspace, "d", recursive=True),
    }[kind]
    plan = changes.check(plan, stop)
    times = (root / "d/f").stat()
    (root / "d/n").write_text("3")
    (root / "d/f").write_text("3")
    os.utime(root / "d/f", ns=(times.st_atime_ns, times.st_mtime_ns))
    with pytest.raises(FilelensError, match=r"has changed since|already exists"):
        changes.apply(plan, stop)
    assert [path.read_text() for path in (root / "d").iterdir()] == ["3", "3"]


def test_a_change_too_large_to_journal_is_refused(serve, root):
    client = serve({"big": "x" * (2 << 20) + " end"}, journal_size=1 << 20)
    for tool, arguments in [("delete_file", {}), ("write_file", {"content": ""})]:
        message = client.refused(tool, path="big", **arguments).text
        assert "limit is 1 MB" in message and "--journal-size" in message
    client.ok("edit_file", path="big", edits=edit("end", "y" * (2 << 20)))
    assert "too large" in client.ok("undo").note
    client.ok("move_file", source="big", destination="new/twin", copy=True)
    client.ok("undo")
    assert list(picture(root)) == ["big"] and (root / "big").read_text().endswith("x end")


def test_the_oldest_changes_make_room(serve, home):
    client = serve({f"f{n}": "x" * 400_000 for n in range(5)}, journal_size=1 << 20)
    changes = [undo_id(client.ok("delete_file", path=f"f{n}")) for n in range(5)]
    assert len(list((home / "state/journal/kept").iterdir())) == 2
    assert "--journal-size" in client.refused("undo", id=changes[2]).text
    client.ok("undo")
    client.ok("undo")
    client.refused("undo")


def test_changes_expire_by_age_and_by_number(serve, home, monkeypatch):
    monkeypatch.setattr(journal, "MOST_CHANGES", 3)
    client = serve(dict.fromkeys("abcd", ""))
    changes = [undo_id(client.ok("delete_file", path=name)) for name in "abcd"]
    history = changes_of(client.toolbox.services).history
    assert [entry.id for entry in history()] == changes[:0:-1]
    with database(home) as connection:
        connection.execute("UPDATE changes SET time = time - 31 * 86400 WHERE id != ?", changes[-1:])
    recover(client.toolbox.services)
    assert [entry.id for entry in history()] == changes[-1:]
    assert len(list((home / "state/journal/kept").iterdir())) == 1


def test_the_journal_is_its_owners_alone_and_outlives_being_cleared(serve, home):
    client = serve()
    recover(client.toolbox.services)
    assert not (home / "state").exists()
    for name in "ab":
        client.ok("write_file", path=name, content="")
        assert all(path.stat().st_mode & 0o077 == 0 for path in (home / "state").rglob("*"))
        client.ok("undo")
        shutil.rmtree(home / "state")


def test_a_journal_that_cannot_be_used_stops_the_change(serve, root, home):
    serve().ok("create_directory", path="d")
    with database(home) as connection:
        connection.execute("PRAGMA user_version = 2")
    assert "format 2" in serve().refused("write_file", path="f", content="").text
    (home / "damaged/journal").mkdir(parents=True)
    (home / "damaged/journal/journal.db").write_text("not a database" * 99)
    for state in (home / "damaged", home / "damaged/journal/journal.db/x"):
        assert "FILELENS_STATE_DIR" in serve(state_dir=str(state)).refused("write_file", path="f", content="").text
    assert list(picture(root)) == ["d"]


def test_a_journal_of_format_1_is_understood(serve, tree, root, home):
    """Spelled out here, and never to be edited: every later version must open it."""
    tree({"edited": "a new b", "new/made": "m", "moved": "123", "half": "new", ".filelens-tmp-hhhh-0": "old"})
    (home / "state/journal/kept").mkdir(parents=True)
    (home / "state/journal/kept/bbbb-1").write_text("kept")
    sha = {text: hashlib.sha256(text.encode()).hexdigest() for text in ("a new b", "m", "new")}
    reversal = {
        "steps": [
            ["write", f"{root}/edited", "utf-8", [[2, 5, 5]]],
            ["delete", f"{root}/new/made", False],
            ["rmdir", f"{root}/new"],
            ["mkdir", f"{root}/was", 0o750],
            ["move", f"{root}/home", f"{root}/moved"],
            ["restore", f"{root}/caf\udce9", "bbbb-1", []],
        ],
        "expected": [[f"{root}/edited", sha["a new b"]], [f"{root}/new/made", sha["m"]], [f"{root}/moved", "size:3"]],
    }
    scratch = f"{root}/.filelens-tmp-hhhh-0"
    swap = [scratch, f"{root}/half", (root / "half").stat().st_ino, 1, sha["new"], True]
    pending = {"roots": [str(root)], "scratch": [scratch, scratch + "~"], "renames": [swap], "emptied": []}
    with database(home) as connection:
        connection.executescript("""
            CREATE TABLE changes
                (number INTEGER PRIMARY KEY, id, time, tool, summary, roots, is_undo, undone, size, kept);
            CREATE TABLE reversals (id TEXT PRIMARY KEY, steps, old_bytes);
            CREATE TABLE pending (id TEXT PRIMARY KEY, time, record);
            PRAGMA user_version = 1;
        """)
        row = time.time(), json.dumps([str(root)])
        connection.execute("""INSERT INTO changes VALUES (1, 'bbbb', ?, 't', 's', ?, 0, 0, 9, '["bbbb-1"]')""", row)
        connection.execute("INSERT INTO reversals VALUES ('bbbb', ?, ?)", (json.dumps(reversal), b"older"))
        connection.execute("INSERT INTO pending VALUES ('hhhh', ?, ?)", (time.time(), json.dumps(pending)))
    serve().ok("undo", id="bbbb")
    contents = {name: content for name, (_, content) in picture(root).items()}
    assert contents == {"edited": b"a older b", "was": None, "home": b"123", "caf\udce9": b"kept", "half": b"old"}


def test_history_and_undo_from_the_shell(serve, root, tmp_path, monkeypatch, capsys):
    def run(*arguments):
        status = main(list(arguments))
        return status, "".join(capsys.readouterr())

    assert run("history") == (0, "The journal holds no changes.\n")
    client = serve({"f": "0"})
    changes = [undo_id(client.ok("write_file", path="f", content=str(n))) for n in (1, 2, 3)]
    lines = run("history")[1].splitlines()
    assert [line.split()[0] for line in lines] == changes[::-1] and lines[0].endswith(f"{root}: change f")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    assert "no changes" in run("history", "--root", ".")[1]
    assert run("undo")[0] == run("undo", "nosuch")[0] == run("undo", changes[2], "--root", ".")[0] == 1
    assert run("undo", changes[0])[0] == 1 and (root / "f").read_text() == "3"
    assert run("undo", changes[2])[0] == run("undo", "--root", str(root))[0] == 0
    monkeypatch.chdir(root)
    assert run("undo")[0] == 0 and (root / "f").read_text() == "0"
    assert run("undo")[0] == 1 and run("history")[1].count("(undone)") == 3
