"""The server as a process, on its standard streams."""

import asyncio
import codecs
import json
import os
import signal
import subprocess
import sys
from itertools import count
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from mcp import Client, StdioServerParameters
from toolclient import put_files
from wire import FILELENS, PATIENCE, PROBED, hello, message, started, text_of, tool_call

from filelens.kernel import kernel
from filelens.server import pipes


@pytest.fixture(scope="module")
def wire(tmp_path_factory):
    top = put_files(tmp_path_factory.mktemp("stdio"), {"root/a": "one\n"})
    with started([*PROBED, top / "root", "--max-chars", "9000000"], top) as wire:
        wire.initialize()
        yield wire


def test_a_slow_call_reports_progress_blocks_nothing_and_can_be_cancelled(wire):
    slow = tool_call(1, "hold", name="slow")
    slow["params"]["_meta"] = {"progressToken": "p"}
    wire.send(slow)
    assert wire.call("expect", name="slow started") == "True"
    assert wire.request("ping")["result"] == {}
    assert wire.call("read_file", path="a") == "     1\tone"
    progress = wire.receive(method="notifications/progress")["params"]
    assert (progress["progressToken"], progress["message"]) == ("p", "holding")

    wire.send(message("notifications/cancelled", {"requestId": 1}))
    assert wire.call("expect", name="slow stopped") == "True"
    wire.request("ping")
    assert 1 not in wire.unclaimed_ids()


@pytest.mark.parametrize(
    ("line", "request_id", "code"),
    [
        (b"not json", None, -32700),
        (b"[" * 100_000, None, -32700),
        (b"[]", None, -32600),
        (b'{"jsonrpc": "2.0", "id": true, "method": "ping"}', None, -32600),
        (b'{"jsonrpc": "2.0", "id": 5, "method": "ping", "params": 1}', 5, -32600),
        (b'{"jsonrpc": "2.0", "id": 6, "method": "ping", "params": {"a": "\\ud800"}}', 6, -32700),
        (b'{"jsonrpc": "2.0", "id": 7, "method": "ping", "params": {"a": "\xff"}}', 7, -32700),
        (b'{"jsonrpc": "2.0", "id": 8, "method": "no/such"}', 8, -32601),
        (b'{"jsonrpc": "2.0", "id": 9, "method": "tools/call", "params": {"name": 3}}', 9, -32602),
    ],
    ids=range(9),
)
def test_a_malformed_message_is_answered_and_the_server_lives_on(wire, line, request_id, code):
    wire.send(line, b"", b"\r")
    assert wire.receive(id=request_id)["error"]["code"] == code
    assert wire.request("ping")["result"] == {}


def test_stray_output_and_surrogates_never_reach_the_wire_and_large_replies_stay_whole(wire):
    wire.send(*(tool_call(100 + n, "babble", count=300_000) for n in range(3)))
    for n in range(3):
        assert text_of(wire.receive(id=100 + n)) == '\ufffd"\n' * 300_000
    assert wire.printed("(stray)")


def test_a_large_request_arrives_whole(wire):
    wire.call("write_file", path="big", content="é" * 500_000 + "\nend\n")
    assert wire.call("read_file", path="big", tail=1) == "     2\tend"


def test_an_overlong_line_is_dropped_and_the_next_is_read(monkeypatch, tmp_path):
    monkeypatch.setattr(pipes, "LONGEST_LINE", 100_000)
    (tmp_path / "input").write_bytes(b"a\n" + b"x" * 300_000 + b"\nb")

    async def read(descriptor):
        lines, ended = [], asyncio.Event()
        pipes.LineReader(descriptor, lines.append, ended.set)
        await asyncio.wait_for(ended.wait(), PATIENCE)
        return lines

    with open(tmp_path / "input", "rb") as file:
        assert asyncio.run(read(file.fileno())) == [b"a", None, b"b"]


def test_sigterm_stops_reads_and_lets_a_change_finish_beside_the_ui(root, home):
    with started([*PROBED, root, "--ui", "--port", "0"], home) as wire:
        url = wire.printed(r"Web UI: (\S+)/#token=")
        wire.initialize()
        opener = build_opener(ProxyHandler({}))
        with opener.open(url, timeout=PATIENCE) as page:
            assert b"<html" in page.read()
        with pytest.raises(HTTPError, match="404"):
            opener.open(Request(f"{url}/mcp", b"{}"), timeout=PATIENCE)

        wire.send(tool_call(1, "hold", name="read"), tool_call(2, "outlast", name="read"))
        assert wire.call("expect", name="read started") == wire.call("expect", name="change started") == "True"
        wire.process.send_signal(signal.SIGTERM)
        assert text_of(wire.receive(id=2)) == "finished"
        assert wire.process.wait(PATIENCE) == 0


def test_requests_in_a_file_are_answered_before_a_silent_exit(root, tmp_path):
    requests = [message("initialize", hello(), id=1), tool_call(2, "write_file", path="new", content="x")]
    (tmp_path / "requests").write_text("\n".join(map(json.dumps, requests)))
    with open(tmp_path / "requests") as stdin, open(tmp_path / "answers", "w") as stdout:
        command = [*FILELENS, root, "--log-file", tmp_path / "log"]
        done = subprocess.run(command, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE, timeout=PATIENCE)
    assert (done.returncode, done.stderr) == (0, b"")
    assert "undo id=" in text_of(json.loads((tmp_path / "answers").read_text().splitlines()[1]))
    assert (root / "new").read_text() == "x"
    assert "'write_file' answered" in (tmp_path / "log").read_text()


@pytest.mark.parametrize("sent", [[], [message("notifications/initialized")]], ids=["nothing", "a notification"])
def test_a_client_that_leaves_before_its_first_request_ends_the_server(root, home, sent):
    with started([*FILELENS, root], home) as wire:
        wire.send(*sent)
        wire.process.stdin.close()
        assert wire.process.wait(PATIENCE) == 0


def test_a_byte_order_mark_is_passed_over(wire):
    wire.send(codecs.BOM_UTF8 + json.dumps(message("ping", id="marked")).encode())
    assert wire.receive(id="marked")["result"] == {}


def test_a_closed_stderr_puts_no_notice_among_the_messages(root, home):
    with started(["sh", "-c", 'exec "$@" 2>&-', "sh", *FILELENS, root, "--ui", "--port", "0"], home) as wire:
        assert wire.initialize()["serverInfo"]["name"] == "filelens"


def test_a_bad_root_is_passed_over_and_an_empty_one_is_not_the_file_system(root, home):
    uris = ["file://", "file:", "file:etc", "", "file://bad host/x", "file://[/x", "https://a.example/", root.as_uri()]
    with started([*FILELENS, "--tools", "classic"], home) as wire:
        wire.initialize(roots={})
        question = wire.receive(method="roots/list")
        wire.send({"jsonrpc": "2.0", "id": question["id"], "result": {"roots": [{"uri": uri} for uri in uris]}})
        assert wire.call("list_allowed_directories") == f"Allowed directories:\n{root}"


def test_roots_are_followed_even_as_bare_paths_and_the_end_of_input_ends_the_server(tmp_path, home):
    put_files(tmp_path, {"first dir/a": "first\n", "sécond#/a": "second\n"})

    def give(*uris):
        asked = wire.receive(method="roots/list")
        wire.send({"jsonrpc": "2.0", "id": asked["id"], "result": {"roots": [{"uri": uri} for uri in uris]}})

    with started(FILELENS, home) as wire:
        wire.initialize(roots={"listChanged": True})
        assert "write_file" in [tool["name"] for tool in wire.request("tools/list")["result"]["tools"]]
        wire.send(tool_call(1, "read_file", path="a"))
        give("vscode-remote://box/x", (tmp_path / "gone").as_uri(), (tmp_path / "first dir").as_uri())
        assert "first" in text_of(wire.receive(id=1))

        wire.send(message("notifications/roots/list_changed"), tool_call(2, "read_file", path="a"))
        give(str(tmp_path / "sécond#"))
        assert "second" in text_of(wire.receive(id=2))
        assert wire.call("read_file", path=str(tmp_path / "first dir/a")).startswith("Access denied")

        wire.send(message("notifications/roots/list_changed"))
        give()
        assert "filelens DIR" in wire.call("list_dir")
        wire.process.stdin.close()
        assert wire.process.wait(PATIENCE) == 0


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
def test_the_sdk_client_completes_a_conversation_with_the_installed_command(tree, mode):
    root = tree({"src/a.py": "old = 1\n"})

    async def converse():
        command = StdioServerParameters(command=FILELENS[0], args=[*FILELENS[1:], str(root)], env=dict(os.environ))
        async with Client(command, mode=mode) as client:
            assert "read_files_grep" in [tool.name for tool in (await client.list_tools()).tools]
            await client.call_tool("edit_file", {"path": "src/a.py", "edits": [{"oldText": "old", "newText": "new"}]})
            found = await client.call_tool("read_files_grep", {"search_string": "new"})
            assert [block.text for block in found.content] == ["src/a.py:1:new = 1"]
            assert found.structured_content is None
            assert (await client.call_tool("read_file", {"path": "../x"})).is_error

    asyncio.run(asyncio.wait_for(converse(), PATIENCE))


@pytest.mark.skipif(sys.platform != "linux", reason="inotify")
@pytest.mark.parametrize("flags", [[], ["--no-index"]])
def test_a_new_server_is_fresh_before_and_after_it_starts_watching(tmp_path, flags):
    top = put_files(tmp_path, {f"root/d{number % 20}/f{number}": "hay\n" for number in range(1100)})
    patience, watched = kernel.Stop(PATIENCE), 0
    with started([*FILELENS, top / "root", *flags], top) as wire:
        wire.initialize()
        for turn in count():
            (top / f"root/d3/new{turn}").write_text(f"needle {turn}.\n")
            assert wire.call("read_files_grep", search_string=f"needle {turn}.") == f"d3/new{turn}:1:needle {turn}."
            watched += "freshness: inotify" in wire.call("get_file_info", path=".")
            if watched == 2 or patience.is_set():
                break
    assert watched == 2
