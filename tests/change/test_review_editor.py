"""Reviews answered by saving a file, with a shell script or the test itself as the editor."""

import json
import shlex
import stat

import pytest

from filelens.change.review.editor import diff_command, read_save
from filelens.tools import approval

pytestmark = pytest.mark.one_kernel


@pytest.fixture
def editor(home, monkeypatch):
    def install(script):
        path = home / "my editor"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        monkeypatch.setenv("FILELENS_DIFF_COMMAND", str(path))

    return install


def propose(agent, new="b", **more):
    return json.loads(agent.ok("propose_and_review", path="f", old_string="a", new_string=new, **more).text)


def commit(agent, answer, path="f"):
    return agent.call("commit_review", session_path=answer["session_path"], original_path=path)


@pytest.mark.parametrize(
    ("proposed", "saved", "approved", "text"),
    [
        (b"b\n", b"b\n\n", True, b"b\n"),
        (b"b\n", b"b\n  \n\n", True, b"b\n"),
        (b"b \n\n", b"b \n\n\n", True, b"b \n\n"),
        (b"b\r\n", b"b\r\n\r\n", True, b"b\r\n"),
        (b"b", b"b\n\n", True, b"b"),
        (b"", b"\n", True, b""),
        (b"\n", b"\n\n", True, b"\n"),
        (b"b\n", b"mine\n\n", True, b"mine\n"),
        (b"b\n", b"b\n", False, b"b\n"),
        (b"b\n\n", b"b\n\n", False, b"b\n\n"),
        (b"b", b"b\n", False, b"b"),
        (b"b\n", b"\nb\n", False, b"\nb\n"),
        (b"b\n", b"b\nmore\n", False, b"b\nmore\n"),
        (b"b\n", b"", False, b""),
        (b"f {\n}\n\ng {\n}\n", b"f {\n}\n\n", False, b"f {\n}\n\n"),
    ],
)
def test_only_a_new_blank_line_at_the_very_end_approves(proposed, saved, approved, text):
    assert read_save(proposed, saved) == (approved, text)


@pytest.mark.parametrize(
    "saved", [b"a", b"a\r\nz\r\n", b"\xef\xbb\xbfa\n\n", b"a \xe9\n", "\ufeffa\r\n".encode("utf-16-le")]
)
def test_the_approved_bytes_are_written_without_the_blank_line(serve, editor, root, saved):
    editor('echo >> "$2"')
    agent = serve({"f": saved})
    answer = propose(agent)
    assert answer["user_action"] == "APPROVE" and "user_feedback_diff" not in answer
    assert not commit(agent, answer).is_error and (root / "f").read_bytes() == saved.replace(b"a", b"b")


def test_any_other_save_is_feedback(serve, editor):
    editor('{ cat "$1" "$2"; echo mine; } > "$2.new"; mv "$2.new" "$2"')
    agent = serve({"f": "a\n"})
    answer = propose(agent)
    assert answer["user_action"] == "REVIEW" and answer["user_feedback_diff"].endswith("+a\n b\n+mine\n")
    assert commit(agent, answer).is_error
    editor('touch "$2"')
    answer = propose(agent, "c", session_path=answer["session_path"])
    assert (answer["user_action"], answer["user_feedback_diff"]) == ("REVIEW", "")


def test_only_the_first_save_of_the_current_revision_counts(serve, editor, root, home, monkeypatch):
    monkeypatch.setattr(approval, "WAIT_SECONDS", 0)
    editor("true")
    agent = serve({"f": "a\n"})
    answer = propose(agent)
    [stale] = home.glob("state/reviews/*/proposed/f")
    assert stat.S_IMODE(stale.parents[1].stat().st_mode) == 0o700
    propose(agent, "c", session_path=answer["session_path"])
    [shown] = home.glob("state/reviews/*/proposed/f")
    stale.parent.mkdir(parents=True)
    stale.write_text("b\n\n")
    assert commit(agent, answer).is_error
    shown.write_text("mine\n\n")
    assert "-c\n+mine\n" in propose(agent, "c")["user_feedback_diff"]
    shown.write_text("changed after approval\n\n")
    assert not commit(agent, answer).is_error and (root / "f").read_text() == "mine\n" and not shown.exists()


def test_no_tool_reaches_the_review_files_even_inside_a_root(serve, editor, root, monkeypatch):
    monkeypatch.setattr(approval, "WAIT_SECONDS", 0)
    editor("true")
    agent = serve({"f": "a\n", "forged": "b\n\n"}, state_dir=str(root / "keep" / "state"))
    answer = propose(agent)
    [shown] = root.glob("keep/state/reviews/*/proposed/f")
    (root / "link").symlink_to(shown)
    for path in (str(shown), "link"):
        agent.refused("append_text", path=path, content="\n")
        agent.refused("write_file", path=path, content="b\n\n")
    agent.refused("delete_file", path=str(shown))
    agent.refused("move_file", source="keep", destination="mine")
    agent.refused("move_file", source="forged", destination=str(shown))
    assert propose(agent)["user_action"] == "PENDING" and commit(agent, answer).is_error
    agent.toolbox.close()
    assert not shown.exists()


def test_a_proposal_that_ends_in_blank_lines_does_not_approve_itself(serve, editor):
    editor('touch "$2"')
    assert propose(serve({"f": "a\n"}), "b\n\n\n")["user_action"] == "REVIEW"


def test_other_changes_are_shown_as_one_text_whose_edits_are_feedback(serve, editor, root):
    agent = serve({"f": "a\n"}, require_review=True)
    editor('printf "to h please\\n\\n" >> "$2"')
    answer = json.loads(agent.ok("move_file", source="f", destination="g").text)
    assert answer["user_action"] == "REVIEW" and " move f to g\n+to h please\n" in answer["user_feedback_diff"]
    editor('echo >> "$2"')
    answer = json.loads(agent.ok("move_file", source="f", destination="h").text)
    assert not commit(agent, answer).is_error and (root / "h").exists()


def test_an_editor_that_fails_is_reported_at_once(serve, editor, home, monkeypatch):
    agent = serve({"f": "a\n"})
    editor("exit 3")
    assert "status 3" in agent.refused("propose_and_review", path="f", new_string="b").text
    for command in (shlex.quote(str(home / "absent")), "'unclosed"):
        monkeypatch.setenv("FILELENS_DIFF_COMMAND", command)
        assert "FILELENS_DIFF_COMMAND" in agent.refused("propose_and_review", path="f", new_string="b").text
    assert not list(home.glob("state/reviews/*"))


def test_the_command_is_the_setting_or_else_vs_code(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    assert diff_command() is None
    (home / "code").touch(0o755)
    assert diff_command() == [str(home / "code"), "--diff"]
    monkeypatch.setenv("FILELENS_DIFF_COMMAND", "~/meld --label 'a b'")
    assert diff_command() == [str(home / "meld"), "--label", "a b"]
    monkeypatch.setenv("FILELENS_DIFF_COMMAND", "off")
    assert diff_command() is None
