"""Reviews answered through MCP elicitation, on both eras of the protocol."""

import asyncio
import json
from contextlib import asynccontextmanager

import mcp_types as types
import pytest
from mcp import Client, MCPError
from wire import PATIENCE

from filelens.change.review.desk import Desk
from filelens.server.app import App
from filelens.tools import approval

pytestmark = [pytest.mark.one_kernel, pytest.mark.anyio]

STATELESS = "2026-07-28"
both_eras = pytest.mark.parametrize("mode", ["legacy", STATELESS])
PROPOSAL = {"path": "f", "old_string": "a", "new_string": "b"}
YES = types.ElicitResult(action="accept", content={"approve": True})


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def session(serve, monkeypatch):
    """`session(mode, *answers)` is a client whose person gives these answers; `.shown` is what they saw."""
    monkeypatch.setenv("FILELENS_DIFF_COMMAND", "off")

    @asynccontextmanager
    async def connect(mode, *answers):
        waiting, shown = list(answers), []

        async def person(context, form):
            shown.append(form.message)
            answer = waiting.pop(0)
            return await answer if isinstance(answer, asyncio.Future) else answer

        toolbox = serve({"f": "a\n"}, require_review=True).toolbox
        app = App(toolbox, over_http=False)
        async with asyncio.timeout(PATIENCE), Client(app.server, mode=mode, elicitation_callback=person) as client:
            client.shown, client.toolbox = shown, toolbox
            yield client
        toolbox.close()
        await app.calls.close()

    return connect


async def propose(client, **changed):
    return json.loads((await client.call_tool("propose_and_review", PROPOSAL | changed)).content[0].text)


async def commits(client, answer):
    arguments = {"session_path": answer["session_path"], "original_path": "f"}
    return not (await client.call_tool("commit_review", arguments)).is_error


@both_eras
@pytest.mark.parametrize(
    ("action", "content", "verdict"),
    [
        ("accept", {"approve": True}, "APPROVE"),
        ("accept", {"approve": False, "comment": "later"}, "REJECT"),
        ("accept", {}, "REJECT"),
        ("accept", {"approve": "false"}, "REJECT"),
        ("decline", {"approve": True}, "REJECT"),
        ("cancel", None, "PENDING"),
    ],
)
async def test_only_a_ticked_and_accepted_form_approves(session, root, mode, action, content, verdict):
    async with session(mode, types.ElicitResult(action=action, content=content)) as client:
        answer = await propose(client)
        assert answer["user_action"] == verdict and answer.get("user_comment") == (content or {}).get("comment")
        assert client.shown[0].endswith("-a\n+b\n")
        assert await commits(client, answer) == (verdict == "APPROVE")
    assert (root / "f").read_text() == ("b\n" if verdict == "APPROVE" else "a\n")


@both_eras
async def test_a_dismissed_form_comes_back_and_shows_hidden_characters(session, mode):
    async with session(mode, types.ElicitResult(action="cancel"), YES) as client:
        answers = [await propose(client, new_string="é\x1b[2K\u202e\rx") for _ in range(2)]
        assert [answer["user_action"] for answer in answers] == ["PENDING", "APPROVE"]
        assert client.shown[1].endswith("+é<U+001B>[2K<U+202E><U+000D>x\n")


@both_eras
async def test_an_answer_that_comes_after_the_wait_still_counts(session, mode, monkeypatch):
    monkeypatch.setattr(approval, "WAIT_SECONDS", 0.1)
    late = asyncio.get_running_loop().create_future()
    async with session(mode, late) as client:
        asyncio.get_running_loop().call_later(0.3, late.set_result, YES)
        while (answer := await propose(client))["user_action"] == "PENDING":
            pass
        assert answer["user_action"] == "APPROVE" and len(client.shown) == 1 and await commits(client, answer)


async def test_a_client_that_fails_to_show_the_form_is_an_error(session):
    async with session("legacy", types.ErrorData(code=types.INTERNAL_ERROR, message="no screen")) as client:
        assert "no screen" in (await client.call_tool("propose_and_review", PROPOSAL)).content[0].text
        too_long = await client.call_tool("propose_and_review", PROPOSAL | {"new_string": "b" * 100_000})
        assert "in parts" in too_long.content[0].text and len(client.shown) == 1


async def test_a_stateless_answer_cannot_be_replayed_moved_or_volunteered(session, root):
    async with session(STATELESS) as client:

        async def send(arguments=PROPOSAL, **repeat):
            return await client.session.call_tool("propose_and_review", arguments, allow_input_required=True, **repeat)

        abandoned = await send()
        yes = dict.fromkeys(abandoned.input_requests, YES)
        asked = await send(input_responses=yes)
        assert isinstance(asked, types.InputRequiredResult)
        with pytest.raises(MCPError):
            await send(PROPOSAL | {"new_string": "other"}, input_responses=yes, request_state=asked.request_state)
        answer = json.loads((await send(input_responses=yes, request_state=asked.request_state)).content[0].text)
        assert await commits(client, answer)
        (root / "f").write_text("a\n")
        with pytest.raises(MCPError):
            await send(input_responses=yes, request_state=asked.request_state)
        await send(input_responses=yes, request_state=abandoned.request_state)
        assert not await commits(client, answer) and (root / "f").read_text() == "a\n"


async def test_a_stateless_answer_to_a_replaced_revision_approves_nothing(session, root):
    async with session(STATELESS, types.ElicitResult(action="cancel")) as client:
        asked = await client.session.call_tool("propose_and_review", PROPOSAL, allow_input_required=True)
        [review] = client.toolbox.services.get(Desk).newest_first()
        answer = await propose(client, new_string="other", session_path=review.handle)
        repeat = {"input_responses": dict.fromkeys(asked.input_requests, YES), "request_state": asked.request_state}
        assert "replaced" in (await client.session.call_tool("propose_and_review", PROPOSAL, **repeat)).content[0].text
        assert not await commits(client, answer) and (root / "f").read_text() == "a\n"


@both_eras
async def test_while_the_web_ui_runs_the_agents_connection_is_never_asked(session, mode, monkeypatch):
    monkeypatch.setattr(approval, "WAIT_SECONDS", 0)
    async with session(mode, YES) as client:
        client.toolbox.services.get(Desk).has_web_ui = True
        answer = await propose(client)
        assert answer["user_action"] == "PENDING" and not client.shown and not await commits(client, answer)
