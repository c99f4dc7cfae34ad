"""A server from start to end: its transports, its signals, and the order in which it shuts down."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, Any

from mcp.server import Server
from mcp.server.runner import serve_loop

from filelens.server.app import App
from filelens.server.stdio import StdioTransport
from filelens.tools.registry import Toolbox

if TYPE_CHECKING:
    from filelens.server.access import Endpoint

log = logging.getLogger(__name__)

FLUSH_SECONDS = 5


def serve(toolbox: Toolbox, endpoint: Endpoint | None) -> None:
    """Serves until the client leaves or a signal comes, and returns once the changes under way are finished."""
    asyncio.run(_serve(toolbox, endpoint))


async def _serve(toolbox: Toolbox, endpoint: Endpoint | None) -> None:
    ending = asyncio.Event()
    _on_signals(ending.set)
    over_http = endpoint is not None and endpoint.agent_token is not None
    app = App(toolbox, over_http)
    async with AsyncExitStack() as transports:
        if not over_http:
            await transports.enter_async_context(_serving_stdio(app.server, ending.set))
        if endpoint:
            from filelens.server.http import serving_http

            await transports.enter_async_context(serving_http(endpoint, app.server, toolbox))
        log.info("serving %s", "HTTP" if over_http else "stdio")
        await ending.wait()
        log.info("shutting down")
        await app.calls.close()


def _on_signals(end: Callable[[], None]) -> None:
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        try:
            loop.add_signal_handler(number, end)
        except NotImplementedError:  # Windows
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(end))


async def _converse(server: Server[Any], transport: StdioTransport) -> None:
    if await transport.opens_with_handshake():
        # `run` would come to the same loop, but through a relay that every later message must then pass.
        await serve_loop(server, transport, transport, lifespan_state=None)
    else:
        await server.run(transport, transport, server.create_initialization_options())


@asynccontextmanager
async def _serving_stdio(server: Server[Any], end: Callable[[], None]) -> AsyncIterator[None]:
    transport = StdioTransport(on_gone=end)
    conversation = asyncio.create_task(_converse(server, transport))
    conversation.add_done_callback(lambda _: end())
    yield
    transport.end()
    await conversation
    await transport.writer.close(FLUSH_SECONDS)
