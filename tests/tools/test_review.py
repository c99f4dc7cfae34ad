"""The review tools and --require-review, with the test as the person at the web UI's API."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from changekit import edit, picture, undo_id

from filelens.change.review import desk, proposal
from filelens.change.review.state import Outdated
from filelens.errors import InvalidArgument
from filelens.server.ui import reviews as ui
from filelens.tools import approval
from filelens.tools.registry import all_tools


class Scene:
    """An agent, whose calls answer PENDING at once, and a person."""

    def __init__(self, client):
        self.agent, self.root, self.call = client, client.root, client.toolbox.new_call()
        client.toolbox.services.get(desk.Desk).has_web_ui = True

    def held(self, tool, /, **arguments):
        return json.loads(self.agent.ok(tool, **arguments).text)

    def propose(self, old, new, handle=None, path="f", **more):
        return self.held("propose_and_review", path=path, old_string=old, new_string=new, session_path=handle, **more)

    def open(self, old, new, **more):
        return self.propose(old, new, **more)["session_path"]

    def news(self, handle):
        return self.propose("", "", handle)

    def shown(self, handle):
        return ui.show_review(self.call, handle=handle)

    def answer(self, handle, action="APPROVE", text=None, comment="", revision=None):
        edits = [] if text is None else [{"file": 0, "text": text}]
        revision = revision or self.shown(handle)["revision"]
        ui.answer_review(self.call, handle=handle, revision=revision, action=action, comment=comment, edits=edits)

    def commit(self, handle, path="f"):
        return self.agent.call("commit_review", session_path=handle, original_path=path)

    def approved_bytes(self, handle, text=None):
        self.answer(handle, text=text)
        assert not (result := self.commit(handle)).is_error, result.text
        return (self.root / "f").read_bytes()


@pytest.fixture
def scene(serve, monkeypatch):
    monkeypatch.setattr(approval, "WAIT_SECONDS", 0)
    return lambda files, **options: Scene(serve(files, **options))


def test_only_an_approved_change_is_written_and_only_once(scene, root):
    s = scene({"f": "a\n"})
    first = s.propose("a", "b")
    handle = first["session_path"]
    assert first["user_action"] == "PENDING" and "Nobody has answered" in s.commit(handle).text
    s.answer(handle)
    assert s.propose("a", "b", handle)["user_action"] == "APPROVE" and (root / "f").read_text() == "a\n"
    done = s.commit(handle)
    assert (root / "f").read_text() == "b\n" and s.shown(handle)["state"] == "COMMITTED"
    s.agent.ok("undo", id=undo_id(done))
    assert "works once" in s.commit(handle).text
    assert "works once" in s.agent.refused("propose_and_review", path="f", new_string="", session_path=handle).text
    again = s.propose("a", "b")
    assert again["user_action"] == "PENDING" and again["session_path"] != handle and (root / "f").read_text() == "a\n"


def test_racing_commits_write_once(scene, root):
    s = scene({})
    handle = s.open("", "new\n")
    s.answer(handle)
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(s.commit, [handle] * 8))
    assert sum("works once" in result.text for result in results) == 7 and (root / "f").read_text() == "new\n"


def test_a_waiting_call_returns_with_the_answer_and_holds_up_no_other_change(scene, monkeypatch):
    s = scene({"f": "a\n"})
    handle = s.open("a", "b")
    monkeypatch.setattr(approval, "WAIT_SECONDS", 30)
    call, waiting = s.agent.toolbox.new_call(), threading.Event()
    call.progress = lambda status: waiting.set()
    arguments = {"path": "f", "old_string": "a", "new_string": "b"}
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(s.agent.toolbox.run, "propose_and_review", arguments, call)
        assert waiting.wait(30)
        s.agent.ok("write_file", path="other", content="x")
        s.answer(handle, "REJECT", comment=" no ")
        answer = json.loads(reply.result(30).text)
    assert (answer["session_path"], answer["user_action"], answer["user_comment"]) == (handle, "REJECT", "no")
    assert "rejected" in s.commit(handle).text


def test_a_cancelled_call_stops_waiting_and_leaves_the_review_open(scene, monkeypatch):
    s = scene({"f": "a\n"})
    monkeypatch.setattr(approval, "WAIT_SECONDS", 30)
    call = s.agent.toolbox.new_call()
    call.progress = lambda status: call.stop.set()
    assert "cancelled" in s.agent.toolbox.run("propose_and_review", {"path": "f", "new_string": "b"}, call).text
    assert [review["state"] for review in ui.list_reviews(s.call)["reviews"]] == ["PENDING"]


def test_revising_drops_the_approval_and_an_answer_to_the_old_revision_is_refused(scene, root):
    s = scene({"f": "a\n"})
    handle = s.open("a", "harmless")
    s.answer(handle)
    assert s.propose("a", "harmful", handle)["user_action"] == "PENDING"
    with pytest.raises(Outdated):
        s.answer(handle, revision=1)
    assert s.propose("a", "harmless", handle)["user_action"] == "PENDING"
    assert s.commit(handle).is_error and (root / "f").read_text() == "a\n"


def test_an_answer_is_final_and_asking_again_is_a_new_question(scene):
    s = scene({"f": "a\n"})
    handle = s.open("a", "b")
    s.answer(handle, "REJECT")
    with pytest.raises(Outdated):
        s.answer(handle)
    assert [s.propose("a", "b")["user_action"], s.news(handle)["user_action"]] == ["REJECT", "REJECT"]
    assert s.propose("a", "b")["user_action"] == "PENDING" and s.shown(handle)["revision"] == 2


@pytest.mark.parametrize(
    ("action", "text", "old", "new", "result"),
    [
        ("REVIEW", "one b\nmine\n", "mine", "ours", "one b\nours\n"),
        ("REVIEW", "one b\nmine\n", "one", "1", "1 b\nmine\n"),
        ("REVIEW", "one b\nmine\n", "two", "2", "one\n2\n"),
        ("REVIEW", "one b\nmine\n", "", "whole\n", "whole\n"),
        ("REJECT", None, "two", "2", "one\n2\n"),
        ("REJECT", None, "one b", "one c", "one c\ntwo\n"),
    ],
)
def test_a_revision_may_quote_the_file_or_the_last_version(scene, action, text, old, new, result):
    s = scene({"f": "one\ntwo\n"})
    handle = s.open("one\n", "one b\n")
    s.answer(handle, action, text)
    answer = s.news(handle)
    assert answer["user_action"] == action and ("-two\n+mine\n" in answer.get("user_feedback_diff", "")) == bool(text)
    assert s.commit(handle).is_error
    for _ in range(2):  # The second call only waits.
        assert s.propose(old, new, handle)["user_action"] == "PENDING"
    assert s.shown(handle)["revision"] == 2 and s.approved_bytes(handle) == result.encode()


def test_another_try_at_the_same_text_replaces_the_first(scene):
    s = scene({"f": "a\n"})
    handle = s.open("a", "a b")
    s.answer(handle, "REVIEW", comment="not b")
    s.propose("a", "a c", handle)
    assert s.approved_bytes(handle) == b"a c\n"


@pytest.mark.parametrize(
    ("saved", "typed", "written"),
    [
        (b"a\r\nz\r\n", "c\nd\nz\n", b"c\r\nd\r\nz\r\n"),
        (b"a\r\ny\nz\r\n", "b\ny\nnew\nz\n", b"b\r\ny\nnew\nz\r\n"),
        (b"\xef\xbb\xbfa", "é", b"\xef\xbb\xbf\xc3\xa9"),
        ("\ufeffa\r\n".encode("utf-16-be"), "é\n", "\ufeffé\r\n".encode("utf-16-be")),
        (b"a\n", "", b""),
    ],
)
def test_a_persons_edits_keep_the_files_encoding_and_line_endings(scene, saved, typed, written):
    s = scene({"f": saved})
    assert s.approved_bytes(s.open("a", "b"), typed) == written


@pytest.mark.parametrize("saved", [b"a caf\xe9\n", b"a\rz\n"])
def test_text_that_a_text_box_would_damage_can_be_approved_but_not_edited(scene, saved):
    s = scene({"f": saved})
    handle = s.open("a ", "b ") if b" " in saved else s.open("a", "b")
    with pytest.raises(InvalidArgument, match="comment instead"):
        s.answer(handle, text="x")
    assert s.approved_bytes(handle) == b"b" + saved[1:]


def test_a_codec_that_changes_what_the_diff_means_is_shown(scene):
    s = scene({}, require_review=True)
    handle = s.held("write_file", path="f", content="é", encoding="cp1252")["session_path"]
    assert s.shown(handle)["files"][0]["remark"] == "saved as cp1252"
    with pytest.raises(InvalidArgument, match="cannot hold"):
        s.answer(handle, text="日本")
    assert s.approved_bytes(handle) == b"\xe9"


@pytest.mark.parametrize("meddle", ["rewrite", "remove", "link", "deny"])
def test_commit_needs_the_original_unchanged_and_still_allowed(scene, root, meddle):
    s = scene({"f": "a\n", "twin": "a\n"})
    handle = s.open("a", "b")
    s.answer(handle)
    if meddle == "deny":
        (root / ".filelensignore").write_text("f\n")
    else:
        (root / "f").unlink()
    if meddle == "rewrite":
        (root / "f").write_text("A\n")
    if meddle == "link":
        (root / "f").symlink_to("twin")
    before = picture(root)
    assert s.commit(handle).is_error and picture(root) == before


def test_after_the_original_changes_the_same_call_asks_afresh(scene, root):
    s = scene({"f": "a\n"})
    handle = s.open("a", "b")
    s.answer(handle)
    (root / "f").write_text("a\nmore\n")
    assert s.propose("a", "b", handle)["user_action"] == "PENDING"
    assert s.approved_bytes(handle) == b"b\nmore\n"


def test_an_approval_is_for_its_own_path(scene, root):
    s = scene({"f": "a\n", "g": "a\n"})
    handle = s.open("a", "b")
    s.answer(handle)
    assert "of f, not g" in s.commit(handle, "g").text and s.commit(handle, ".").is_error
    assert "of f, not g" in s.agent.refused("propose_and_review", path="g", new_string="x", session_path=handle).text
    assert not s.commit(handle, str(root / "f")).is_error and (root / "g").read_text() == "a\n"


def test_a_proposal_that_could_not_be_applied_never_reaches_the_person(scene, root, monkeypatch):
    s = scene({"f": "a a\n", ".env": "a\n", ".gitignore": "x\n", "x": ""})
    monkeypatch.setattr(proposal, "MOST_DIFF_CHARS", 1000)
    for arguments in [
        {"path": "f", "old_string": "a"},
        {"path": "f", "old_string": "a", "expected_replacements": 3},
        {"path": "f", "old_string": "absent"},
        {"path": ".env"},
        {"path": "../outside"},
        {"path": ".gitignore"},
        {"path": "f", "session_path": str(root)},
        {"path": "f", "new_string": "long\n" * 300},
        {"path": "f", "user_action": "APPROVE"},
    ]:
        s.agent.refused("propose_and_review", **{"new_string": "b", **arguments})
    assert ui.list_reviews(s.call) == {"reviews": []}
    assert s.approved_bytes(s.open("a", "b", expected_replacements=2)) == b"b b\n"


def test_the_spelling_that_was_proposed_also_commits(scene, root):
    s = scene({"ne\u0301": "a\n"})
    s.answer(handle := s.open("a", "b", path="n\u00e9"))
    assert not s.commit(handle, "n\u00e9").is_error and (root / "ne\u0301").read_text() == "b\n"


def test_with_nobody_to_ask_it_is_an_error(serve, root, monkeypatch):
    monkeypatch.setenv("FILELENS_DIFF_COMMAND", "off")
    agent = serve(require_review=True)
    assert "--ui" in agent.refused("propose_and_review", path="f", new_string="b").text
    assert "--ui" in agent.refused("write_file", path="f", content="b").text and not (root / "f").exists()


@pytest.mark.parametrize("budget", [500, 2000])
def test_long_feedback_still_gives_valid_json(scene, budget):
    s = scene({"f": "a\n"}, max_chars=budget)
    handle = s.open("a", "b")
    s.answer(handle, "REVIEW", '"\t\n' * 5000, "why " * 1000)
    answer = s.news(handle)
    assert answer["cut_to_fit"] == ["user_comment", "user_feedback_diff"] and answer["user_feedback_diff"][:4] == "--- "


def test_finished_reviews_are_dropped_before_open_ones(scene, monkeypatch):
    monkeypatch.setattr(desk, "MOST_REVIEWS", 2)
    s = scene({})
    waiting, finished = s.open("", "1", path="g"), s.open("", "2")
    s.approved_bytes(finished)
    newest = s.open("", "3")
    assert [review["handle"] for review in ui.list_reviews(s.call)["reviews"]] == [newest, waiting]
    monkeypatch.setattr(desk, "MOST_BYTES", 100)
    large = s.open("", "x" * 200)
    assert [review["handle"] for review in ui.list_reviews(s.call)["reviews"]] == [large]


WRITING = {
    "write_file": {"files": [{"path": "f", "content": "b\n"}, {"path": "new/g", "content": "c"}]},
    "edit_file": {"path": "f", "edits": edit("a", "b")},
    "replace_in_files": {"search_string": "a", "replacement": "b"},
    "create_directory": {"path": "new"},
    "move_file": {"source": "f", "destination": "moved"},
    "delete_file": {"path": "f"},
    "undo": {},
    "append_text": {"path": "f", "content": "more"},
    "edit_block": {"file_path": "f", "old_string": "a", "new_string": "b"},
    "delete_directory": {"path": "d", "recursive": True},
    "propose_and_review": {"path": "f", "new_string": "b"},
}


@pytest.mark.parametrize(
    "tool", [name for name, tool in all_tools().items() if tool.writes and name != "commit_review"]
)
def test_under_require_review_no_tool_writes_by_itself(scene, root, tool):
    s = scene({"d/e": "a\n"}, require_review=True)
    s.approved_bytes(s.open("", "a\n"))
    before = picture(root)
    first = s.held(tool, **WRITING[tool])
    handle, path = first["session_path"], first["original_path"]
    assert first["user_action"] == "PENDING" and s.held(tool, **WRITING[tool]) == first
    assert s.commit(handle, path).is_error
    s.answer(handle)
    assert s.held(tool, **WRITING[tool])["user_action"] == s.news(handle)["user_action"] == "APPROVE"
    assert picture(root) == before
    assert undo_id(s.commit(handle, path)) and picture(root) != before


def test_require_review_turns_the_review_tools_on_and_leaves_dry_runs_alone(scene):
    s = scene({"f": "a\n"}, require_review=True, tools=("write",))
    assert "+b" in s.agent.ok("edit_file", path="f", edits=edit("a", "b"), dry_run=True).text
    assert ui.list_reviews(s.call) == {"reviews": []} and "commit_review" in s.agent.toolbox.tools


def test_an_approved_deletion_does_not_take_files_that_came_later(scene, root):
    s = scene({"d/e": "a\n"}, require_review=True)
    handle = s.held("delete_file", path="d", recursive=True)["session_path"]
    assert (
        "cannot be revised" in s.agent.refused("propose_and_review", path="d", new_string="x", session_path=handle).text
    )
    s.answer(handle)
    (root / "d" / "precious").write_text("new")
    assert "has changed" in s.commit(handle, "d").text and (root / "d" / "precious").exists()
