"""Streamable HTTP at `/mcp`, the web UI and `/health`, behind the guard, on uvicorn."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

import uvicorn
from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import Receive, Scope, Send

from filelens.server.access import Endpoint
from filelens.server.guard import LARGEST_BODY, MCP_PATHS, Guard
from filelens.tools.registry import Toolbox

LAST_REPLY_SECONDS = 1
KEEP_ALIVE_SECONDS = 120


class _McpRoute:
    """Hands requests to the SDK, and knows whether any is still being answered."""

    def __init__(self, server: Server[Any]) -> None:
        self.sessions = StreamableHTTPSessionManager(server, max_request_body_size=LARGEST_BODY)
        self._posts = 0
        self.idle = asyncio.Event()
        self.idle.set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST":
            return await self.sessions.handle_request(scope, receive, send)
        self._posts += 1
        self.idle.clear()
        try:
            return await self.sessions.handle_request(scope, receive, send)
        finally:
            self._posts -= 1
            if not self._posts:
                self.idle.set()


async def _health(_: Request) -> Response:
    return JSONResponse({"status": "ok"})


@asynccontextmanager
async def serving_http(endpoint: Endpoint, server: Server[Any], toolbox: Toolbox) -> AsyncIterator[None]:
    routes: list[BaseRoute] = [Route("/health", _health)]
    mcp = _McpRoute(server)
    if endpoint.agent_token:
        routes = [*(Route(path, mcp) for path in MCP_PATHS), *routes]
    if endpoint.ui_token:
        from filelens.server.ui.app import ui_routes

        routes += ui_routes(toolbox, endpoint)
    config = uvicorn.Config(
        Guard(Starlette(routes=routes), endpoint),
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=LAST_REPLY_SECONDS,
    )
    # Started by hand, because `serve()` would take over the signals and wake ten times a second.
    config.load()
    web = uvicorn.Server(config)
    web.lifespan = config.lifespan_class(config)
    async with AsyncExitStack() as stack:
        # Sessions end first: that closes their event streams, for which uvicorn would otherwise wait.
        stack.push_async_callback(web.shutdown)
        await stack.enter_async_context(mcp.sessions.run())
        await web.startup([endpoint.listener])
        yield
        with suppress(TimeoutError):
            await asyncio.wait_for(mcp.idle.wait(), LAST_REPLY_SECONDS)
