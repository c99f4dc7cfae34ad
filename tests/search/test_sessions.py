"""Background searches."""

import json

import pytest

from filelens.search import sessions
from filelens.search.sessions import Sessions

RUNAWAY = {"path": ".", "pattern": r".*x.*y(?=\d)", "search_type": "content", "timeout_ms": 3000}


def ask(client, tool, **arguments):
    return json.loads(client.ok(tool, **arguments).text)


def finished(client, **arguments):
    session_id = ask(client, "start_search", path=".", **arguments)["session_id"]
    assert client.toolbox.services.get(Sessions).get(session_id).done.wait(20)
    return session_id


def test_pages_fit_the_budget_and_cover_every_result(serve):
    client = serve({f"f{n:02}": 'a "TODO"\n' * 3 for n in range(40)}, max_chars=600)
    session_id = finished(client, pattern="todo", search_type="content", case_mode="insensitive")
    page, results = {"next_offset": 0, "has_more_results": True}, []
    while page["has_more_results"]:
        page = ask(client, "get_more_search_results", session_id=session_id, offset=page["next_offset"])
        results += page["results"]
    assert results == [{"file": f"f{n:02}", "line": line, "match": 'a "TODO"'} for n in range(40) for line in (1, 2, 3)]


def test_names_take_the_search_options(serve):
    client = serve({"a/Model.py": "", "a/model.js": "", "a/b/model.py": "", "model.py": ""})
    session_id = finished(client, pattern="model", type="py", max_depth=2)
    assert ask(client, "get_more_search_results", session_id=session_id)["results"] == [
        {"file": "a/Model.py"},
        {"file": "model.py"},
    ]


def test_literal_search_and_bad_patterns(serve):
    client = serve({"f": "a(b\n"})
    assert "Invalid regex" in client.refused("start_search", path=".", pattern="a(b", search_type="content").text
    session_id = finished(client, pattern="a(b", search_type="content", literal_search=True)
    assert [(each["session_id"], each["total_results"]) for each in ask(client, "list_searches")["sessions"]] == [
        (session_id, 1)
    ]


def test_stopping_keeps_what_was_found_while_others_run(serve):
    client = serve({"a": "x y1\n", "b": "x y " * 50_000}, threads=1)
    slow = ask(client, "start_search", **RUNAWAY)
    assert not slow["is_complete"]
    finished(client, pattern="y1", search_type="content")
    stopped = ask(client, "stop_search", session_id=slow["session_id"])
    assert (stopped["is_complete"], stopped["total_results"], stopped["warning"]) == (True, 1, "stopped before its end")


def test_a_result_denied_since_is_not_shown(serve, root):
    client = serve({"a": "needle", "b": "needle"})
    session_id = finished(client, pattern="needle", search_type="content")
    (root / ".aiignore").write_text("a\n")
    assert [each["file"] for each in ask(client, "get_more_search_results", session_id=session_id)["results"]] == ["b"]


def test_sessions_are_capped_and_expire(serve, monkeypatch):
    client = serve({"f": "x\n" * 100_000})
    monkeypatch.setattr(sessions, "MAX_SESSIONS", 2)
    monkeypatch.setattr(sessions, "MAX_SESSION_BYTES", 1000)
    oldest, _, newest = (finished(client, pattern="x", search_type="content") for _ in range(3))
    assert "expired" in client.refused("get_more_search_results", session_id=oldest).text
    page = ask(client, "get_more_search_results", session_id=newest, offset=-1)
    assert page["total_results"] < 100_000 and "limit" in page["warning"] and len(page["results"]) == 1
    monkeypatch.setattr(sessions, "IDLE_SECONDS", -1)
    assert ask(client, "list_searches") == {"sessions": []}


@pytest.mark.parametrize(
    ("pattern", "case", "names"),
    [
        ("*.txt", None, ["wow!/a.txt"]),
        ("*.txt", "insensitive", ["A.TXT", "wow!/a.txt"]),
        ("[A]*.{txt,md}", "insensitive", ["A.TXT"]),
        ("a.t", None, ["A.TXT", "wow!/a.txt"]),
        ("a.t", "sensitive", ["wow!/a.txt"]),
        ("A.T", "smart", ["A.TXT"]),
    ],
)
def test_a_search_for_names_heeds_case_mode(serve, pattern, case, names):
    client = serve({"A.TXT": "", "wow!/a.txt": ""})
    page = ask(client, "get_more_search_results", session_id=finished(client, pattern=pattern, case_mode=case))
    assert [result["file"] for result in page["results"]] == names
