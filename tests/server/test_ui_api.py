"""The web UI's routes behind the real guard, in one process."""

import json
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from filelens.cli import options
from filelens.kernel import kernel
from filelens.server.access import Endpoint
from filelens.server.guard import Guard
from filelens.server.ui import app, search
from filelens.tools import approval


@pytest.fixture
def ui(serve, monkeypatch):
    monkeypatch.setattr(approval, "WAIT_SECONDS", 0)

    def start(files=None, **settings):
        agent = serve(files, **settings)
        listener = SimpleNamespace(getsockname=lambda: ("127.0.0.1", 8124))
        endpoint = Endpoint(listener, "127.0.0.1", (), "agent", "person")
        routes = app.ui_routes(agent.toolbox, endpoint)
        client = TestClient(Guard(Starlette(routes=routes), endpoint), "http://localhost")
        client.headers["Authorization"] = "Bearer person"
        client.agent, client.routes = agent, routes
        return client

    return start


def view(client, path, first=1, last=300, pattern="x"):
    return client.post("/api/file", json={"pattern": pattern, "path": path, "first": first, "last": last})


def test_the_agents_token_opens_no_route_and_approves_nothing(ui, root):
    client = ui(require_review=True)
    reply = client.agent.ok("write_file", path="f", content="b").text
    handle = json.loads(reply)["session_path"]
    api = [route for route in client.routes if route.path.startswith("/api/")]
    assert len(api) > 10 and "token" not in reply
    for route in api:
        url = route.path.format(handle=handle, name="list_dir")
        for headers in ({"Authorization": "Bearer agent"}, {"Authorization": "", "Cookie": "token=person"}):
            body = {"revision": 1, "action": "APPROVE"}
            assert client.request(max(route.methods), url, json=body, headers=headers).status_code == 401
    client.agent.refused("commit_review", session_path=handle, original_path="f")
    assert client.post(f"/api/reviews/{handle}", json={"revision": 2, "action": "APPROVE"}).status_code == 409
    assert client.post(f"/api/reviews/{handle}", json={"revision": 1, "action": "APPROVE"}).status_code == 200
    client.agent.ok("commit_review", session_path=handle, original_path="f")
    assert (root / "f").read_text() == "b"


def test_static_files_are_open_confined_and_name_no_other_host(ui):
    client = ui()
    del client.headers["Authorization"]
    files = [path for path in Path(app.__file__).with_name("static").rglob("*") if path.is_file()]
    assert len(files) > 10
    for url in ["/", *(f"/static/{path.as_posix().rpartition('/static/')[2]}" for path in files)]:
        response = client.get(url)
        policy = response.headers["Content-Security-Policy"]
        assert response.status_code == 200 and "default-src 'none'" in policy and "unsafe" not in policy
        assert set(re.findall(r"https?://[\w.]+", response.text)) <= {"http://www.w3.org"}
    assert client.get("/static/%2e%2e/app.py").status_code == 404


def test_search_and_the_viewer_obey_the_rules(ui, tmp_path):
    client = ui({".env": "x\n", ".gitignore": "built\n", "built": "x\n", "a\nb": "é X x\r\n"})
    (tmp_path / "outside").write_text("x\n")
    [found] = client.post("/api/search", json={"pattern": "x"}).json()["files"]
    assert found["hits"] == [{"line": 1, "pieces": ["é ", "X", " ", "x", ""]}]
    assert view(client, found["path"]).json() == {"first": 1, "lines": [found["hits"][0]["pieces"]], "more": False}
    assert [view(client, path).status_code for path in (".env", "built", "../outside", "gone")] == [403, 403, 403, 404]
    assert client.post("/api/search", json={"pattern": "x", "path": ".."}).status_code == 403
    nothing = client.post("/api/search", json={"pattern": "absent"}).json()
    assert nothing["files"] == [] and "ignored" in nothing["remarks"][0]


def test_the_viewer_gives_exactly_the_lines_asked_for(ui):
    lines = [str(number) * (9000 if number % 50 == 0 else 40) for number in range(1, 401)]
    client = ui({"f": "\n".join(lines), "wide": "\ufeffone\r\n\r\nx\r\n".encode("utf-16-le"), "empty": ""})
    for first, last, more in [(1, 300, True), (50, 50, True), (390, 400, False), (350, 999, False), (401, 500, False)]:
        part = view(client, "f", first, last).json()
        assert [text[:200] for [text] in part["lines"]] == [line[:200] for line in lines[first - 1 : last]]
        assert part["more"] == more and all(len(text) <= search.VIEWED_LINE_CHARS + 2 for [text] in part["lines"])
    assert view(client, "wide").json()["lines"] == [["one"], [""], ["", "x", ""]]
    assert view(client, "empty").json()["lines"] == []


def test_a_search_that_ran_out_of_time_advises_only_what_the_page_offers(ui, monkeypatch):
    monkeypatch.setattr(search.Search, "timed_out", True)
    (remark,) = ui({"f": "x\n"}).post("/api/search", json={"pattern": "x"}).json()["remarks"]
    assert "10 s" in remark and "timeout_ms" not in remark


def test_a_slow_read_does_not_use_up_the_time_for_highlights(ui, monkeypatch):
    read_page, stops = search.read_page, []
    monkeypatch.setattr(search, "kernel", SimpleNamespace(Stop=lambda *_: stops.append(kernel.Stop()) or stops[-1]))

    def outlast_every_deadline(*arguments):
        for stop in stops:
            stop.set()
        return read_page(*arguments)

    monkeypatch.setattr(search, "read_page", outlast_every_deadline)
    assert view(ui({"f": "x\n"}), "f").json()["lines"] == [["", "x", ""]]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("search", b"{"),
        ("search", b"[]"),
        ("search", b"[" * 100_000),
        ("search", b'{"pattern": "\\ud800"}'),
        ("search", b'{"pattern": "(", "regex": true}'),
        ("file", b'{"pattern": "x", "path": ".", "first": 1, "last": 1}'),
        ("file", b'{"pattern": "x", "path": "f", "first": 0, "last": 1}'),
        ("undo", b"{}"),
        ("reviews/none", b'{"revision": 1, "action": "PENDING"}'),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_request_gets_400_and_a_reason(ui, path, body):
    response = ui({"f": "x"}).post(f"/api/{path}", content=body)
    assert response.status_code == 400 and response.json()["error"]


def test_a_copied_configuration_has_the_same_roots_and_rules(ui, tmp_path):
    (tmp_path / "docs").mkdir()
    rules = {"read_only": (str(tmp_path / "docs"),), "deny": ("-x", "*.key"), "allow": ("dist",), "gitignore": "hide"}
    client = ui(**rules, ignore_files=(".mine",), require_review=True, tools=("lens", "classic"))
    remote, local = client.get("/api/connect").json()["clients"][0]["blocks"]
    assert json.loads(remote["text"])["mcpServers"]["filelens"]["headers"] == {"Authorization": "Bearer agent"}
    parser = options.new_parser("", "")
    options.add_server_options(parser)
    parsed = parser.parse_intermixed_args(json.loads(local["text"])["mcpServers"]["filelens"]["args"])
    assert options.read_settings(parsed) == client.agent.toolbox.workspace.settings
    assert options.read_tool_options(parsed) == client.agent.toolbox.options
