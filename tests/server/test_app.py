"""The MCP methods on both eras of the protocol, through the SDK's client, in one process."""

import asyncio
import json
from contextlib import asynccontextmanager

import mcp_types as types
import probes
import pytest
from mcp import Client, MCPError
from toolclient import put_files
from wire import PATIENCE

from filelens.server.app import App
from filelens.server.instructions import instructions

pytestmark = pytest.mark.anyio

STATELESS = "2026-07-28"
both_eras = pytest.mark.parametrize("mode", ["legacy", STATELESS])


@pytest.fixture
def anyio_backend():
    return "asyncio"


@asynccontextmanager
async def connected(tools, **options):
    tools.toolbox.tools.update(probes.TOOLS)
    app = App(tools.toolbox, over_http=False)
    async with asyncio.timeout(PATIENCE), Client(app.server, **options) as client:
        yield client
    await app.calls.close()


async def text(client, tool, **arguments):
    return (await client.call_tool(tool, arguments)).content[0].text


def roots_from(paths):
    async def answer(context):
        return types.ListRootsResult(roots=[types.Root(uri=path.as_uri()) for path in paths])

    return answer


async def pick_red(context, params):
    return types.ElicitResult(action="accept", content={"colour": "red"})


@both_eras
async def test_the_clients_roots_serve_only_when_the_operator_gave_none(serve, tmp_path, mode):
    theirs = put_files(tmp_path / "their dir", {"a": "theirs\n"})
    options = {"mode": mode, "list_roots_callback": roots_from([theirs])}
    async with connected(serve(writable=()), **options) as client:
        assert "their dir" in (await client.read_resource("workspace://allowed-directories")).contents[0].text
        assert "theirs" in await text(client, "read_file", path="a")
        assert "undo id=" in await text(client, "write_file", path="b", content="")
    async with connected(serve({"a": "ours\n"}), **options) as client:
        assert "ours" in await text(client, "read_file", path="a")
        assert (await text(client, "read_file", path=str(theirs / "a"))).startswith("Access denied")


async def test_stateless_roots_are_followed_from_call_to_call(serve, tmp_path):
    put_files(tmp_path, {"one/a": "first\n", "two/a": "second\n"})
    paths = [tmp_path / "one"]
    options = {"mode": STATELESS, "list_roots_callback": roots_from(paths), "elicitation_callback": pick_red}
    async with connected(serve(writable=()), **options) as client:
        assert "first" in await text(client, "read_file", path="a")
        paths[0] = tmp_path / "two"
        assert "second" in await text(client, "read_file", path="a")
        assert await text(client, "ask") == "accept red"


@both_eras
async def test_with_no_roots_at_all_nothing_writes_and_calls_are_refused(serve, mode):
    async with connected(serve(writable=()), mode=mode) as client:
        assert "write_file" not in [tool.name for tool in (await client.list_tools()).tools]
        assert "filelens DIR" in await text(client, "list_dir")


@both_eras
async def test_a_blocking_tool_can_ask_the_user_if_the_client_can(serve, mode):
    async with connected(serve(), mode=mode, elicitation_callback=pick_red) as client:
        assert await text(client, "ask") == "accept red"
    async with connected(serve(), mode=mode) as client:
        assert await text(client, "ask") == "cannot ask"


async def test_a_stateless_answer_works_once_and_only_for_its_own_call(serve):
    async with connected(serve(), mode=STATELESS, elicitation_callback=pick_red) as client:
        asked = await client.session.call_tool("ask", allow_input_required=True)
        answers = dict.fromkeys(asked.input_requests, await pick_red(None, None))
        repeat = {"input_responses": answers, "request_state": asked.request_state}
        with pytest.raises(MCPError, match="another call"):
            await client.session.call_tool("list_dir", **repeat)
        assert (await client.session.call_tool("ask", **repeat)).content[0].text == "accept red"
        with pytest.raises(MCPError, match="used up"):
            await client.session.call_tool("ask", **repeat)


@both_eras
async def test_resources_obey_the_rules(serve, root, mode):
    files = {"package.json": '{"dependencies": {"express": "5"}}', "my dir/sub/a.js": "", ".ssh/key": ""}
    async with connected(serve(files, tools=("read_file",)), mode=mode) as client:

        async def read(name):
            return json.loads((await client.read_resource(f"workspace://{name}")).contents[0].text)

        assert len((await client.list_resources()).resources) == 2
        assert (await client.list_resource_templates()).resource_templates[0].uri_template == "workspace://tree/{path}"
        assert await read("allowed-directories") == [{"path": str(root), "writable": True}]
        assert "Express" in (await read("project-info"))["frameworks"]
        assert {node["name"] for node in await read("tree/")} == {"my dir", "package.json"}
        assert await read("tree/my%20dir%2Fsub") == await read("tree/my dir/sub") == [{"name": "a.js", "type": "file"}]
        for name, words in [("tree/%2E%2E", "Access denied"), ("tree/.ssh", "Access denied"), ("x", "no resource")]:
            with pytest.raises(MCPError, match=words):
                await read(name)


async def test_media_goes_in_the_block_for_its_type(serve):
    async with connected(serve()) as client:
        for mime_type, kind in [("image/png", "image"), ("audio/wav", "audio"), ("application/pdf", "resource")]:
            assert [block.type for block in (await client.call_tool("media", {"name": mime_type})).content] == [kind]


def test_instructions_name_the_roots_and_only_listed_tools_and_stay_short(serve, root, tmp_path):
    read_only = instructions(serve(writable=(), read_only=(str(root),)).toolbox)
    assert f"{root} (read-only)" in read_only and "read_files_grep" in read_only and "edit_file" not in read_only
    many = put_files(tmp_path, {f"{n:060}/": "" for n in range(30)})
    crowded = instructions(serve(writable=tuple(map(str, many.glob("0*")))).toolbox)
    assert len(crowded) < 1500 and "more in workspace://allowed-directories" in crowded
