"""The HTTP server as a process, on loopback."""

import asyncio
import http.client
import json
import signal
import stat
import subprocess
from contextlib import asynccontextmanager, closing, contextmanager
from dataclasses import dataclass

import httpx2
import mcp_types as types
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from toolclient import put_files
from wire import FILELENS, PATIENCE, PROBED, Wire, hello, message, started, text_of, tool_call

from filelens.server.access import agent_token
from filelens.server.guard import LARGEST_BODY

pytestmark = pytest.mark.one_kernel

HELLO = message("initialize", hello(), id=1)
ROUTES = [("POST", "/mcp"), ("GET", "/"), ("GET", "/health"), ("GET", "/api/reviews"), ("GET", "/nowhere")]


@dataclass
class Web:
    wire: Wire
    port: int
    token: str
    ui_token: str = ""

    def begin(self, method, path, body=None, **headers):
        usual = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        headers = usual | {name.replace("_", "-"): value for name, value in headers.items()}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        body = json.dumps(body) if isinstance(body, dict) else body
        connection.request(method, path, body, {name: value for name, value in headers.items() if value is not None})
        return connection

    def send(self, *request, **headers):
        return finish(self.begin(*request, **headers))

    def status(self, method, path, **headers):
        return self.send(method, path, HELLO if method == "POST" else None, **headers)[0].status

    def session(self):
        return {"Mcp-Session-Id": self.send("POST", "/mcp", HELLO)[0].getheader("Mcp-Session-Id")}

    def call(self, session, tool, /, **arguments):
        return answer_text(self.begin("POST", "/mcp", tool_call(99, tool, **arguments), **session))

    @asynccontextmanager
    async def sdk_client(self, **options):
        async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {self.token}"}, trust_env=False) as http:
            transport = streamable_http_client(f"http://127.0.0.1:{self.port}/mcp", http_client=http)
            async with Client(transport, **options) as client:
                yield client, http


def finish(connection):
    with closing(connection):
        response = connection.getresponse()
        return response, response.read()


def answer_text(connection):
    return text_of(json.loads(finish(connection)[1].rpartition(b"data: ")[2]))


@contextmanager
def serving(top, *options, **environment):
    put_files(top, {"root/a": "one\n"})
    with started([*PROBED, top / "root", "--http", "--port", "0", *options], top, **environment) as wire:
        yield Web(wire, int(wire.printed(r":(\d+)/mcp")), wire.printed(r"Bearer token: (.+)"))


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("http"), "--allowed-host", "https://Files.Example/mcp") as web:
        web.ui_token = web.wire.printed(r"#token=(\S+)")
        yield web


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_every_route_checks_host_and_origin(web, method, path):
    for host in ("other.example", f"localhost.other.example:{web.port}", "localhost@other.example", ""):
        assert web.status(method, path, Host=host) == 421
    for origin in ("http://other.example", f"http://other.example:{web.port}", "http://localhost:1", "null", ""):
        assert web.status(method, path, Origin=origin) == 403


def test_loopback_and_named_hosts_are_served(web):
    for host in ("localhost:9000", "[::1]", "FILES.example:443"):
        assert web.status("POST", "/mcp", Host=host, Origin=f"http://{host}") == 200
    assert web.status("POST", "/mcp", Origin=f"http://localhost:{web.port}") == 200
    assert web.status("POST", "/mcp", Origin="https://files.example") == 200


def test_each_token_opens_only_its_own_routes(web):
    for wrong in (None, "Bearer", "Bearer é", f"Basic {web.token}", f"Bearer {web.token}x", f"Bearer {web.ui_token}"):
        response, _ = web.send("POST", "/mcp", HELLO, Authorization=wrong)
        assert (response.status, response.getheader("WWW-Authenticate")) == (401, "Bearer")
    for method, path in [("GET", "/api/reviews"), ("POST", "/api/reviews"), ("POST", "/"), ("GET", "//api/reviews")]:
        assert web.status(method, path) == web.status(method, path, Authorization=None) == 401
    assert web.status("GET", "/static/../api/reviews", Authorization=None) == 404
    assert web.status("GET", "/api/reviews", Authorization=f"Bearer {web.ui_token}") == 200
    assert web.status("GET", "/", Authorization=None) == web.status("GET", "/health", Authorization=None) == 200


def test_an_oversized_or_malformed_body_gets_its_status(web):
    too_long = {"Content_Length": str(LARGEST_BODY + 1)}
    assert web.send("POST", "/mcp", **too_long)[0].status == 413
    assert web.send("GET", "/health", **too_long)[0].status == 413
    assert web.send("POST", "/mcp", iter([b" " * LARGEST_BODY, b" "]))[0].status == 413
    session = web.session()
    for body in (b"{", b"[]", b"\xff", b'{"id": 1}', b"[" * 100_000):
        assert web.send("POST", "/mcp", body, **session)[0].status == 400
    assert web.call(session, "read_file", path="a") == "     1\tone"


def test_a_client_that_vanishes_harms_no_other(web):
    vanishing, staying = web.session(), web.session()
    with closing(web.begin("POST", "/mcp", tool_call(1, "hold", name="lost"), **vanishing)):
        assert web.call(staying, "expect", name="lost started") == "True"
    web.begin("POST", "/mcp", b"{", Content_Length="100", **vanishing).close()
    assert web.call(staying, "read_file", path="a") == "     1\tone"
    web.send("DELETE", "/mcp", **vanishing)
    assert web.call(staying, "expect", name="lost stopped") == "True"


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
def test_the_sdk_client_calls_and_is_asked(web, mode):
    async def decline(context, params):
        return types.ElicitResult(action="decline")

    async def converse():
        async with web.sdk_client(mode=mode, elicitation_callback=decline) as (client, _):
            assert (await client.call_tool("ask")).content[0].text == "decline None"
            await client.call_tool("write_file", {"path": mode, "content": "x"})
            undone = await client.call_tool("undo")
            assert undone.is_error and "id" in undone.content[0].text

    asyncio.run(asyncio.wait_for(converse(), PATIENCE))


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
def test_the_sdk_client_can_show_why_it_was_refused(web, mode):
    async def converse():
        async with web.sdk_client(mode=mode) as (client, http):
            with pytest.raises(MCPError, match="at most 16 MB"):
                await client.call_tool("write_file", {"path": "big", "content": "x" * LARGEST_BODY})
            http.headers["Authorization"] = "Bearer stale"
            with pytest.raises(MCPError, match="the bearer token"):
                await client.call_tool("list_dir")

    asyncio.run(asyncio.wait_for(converse(), PATIENCE))


def test_a_port_in_use_is_a_clear_error(web, root):
    command = [*FILELENS, root, "--http", "--http-port", str(web.port)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 2
    assert "already in use" in done.stderr and "Traceback" not in done.stderr


def test_the_token_is_made_once_and_kept_private(tmp_path):
    assert agent_token(str(tmp_path / "state")) == agent_token(str(tmp_path / "state")) != agent_token(str(tmp_path))
    (kept,) = (tmp_path / "state").iterdir()
    assert stat.S_IMODE(kept.stat().st_mode) == 0o600


def test_sigterm_lets_a_change_finish_and_answer(tmp_path):
    with serving(tmp_path, "--no-ui", FILELENS_TOKEN="chosen") as web:
        assert "chosen" not in web.token
        web.token = "chosen"
        assert web.status("GET", "/") == 404
        session = web.session()
        with closing(web.begin("GET", "/mcp", **session)):
            read = web.begin("POST", "/mcp", tool_call(1, "hold", name="read"), **session)
            change = web.begin("POST", "/mcp", tool_call(2, "outlast", name="read"), **session)
            for name in ("read started", "change started"):
                assert web.call(session, "expect", name=name) == "True"
            web.wire.process.send_signal(signal.SIGTERM)
            assert (answer_text(read), answer_text(change)) == ("stopped", "finished")
            assert web.wire.process.wait(PATIENCE) == 0
