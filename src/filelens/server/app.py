"""The MCP methods, whatever the transport.

Results are plain dicts in wire form: the SDK validates them on the way out, so models would do the same work twice.
"""

import base64
import logging
import reprlib
import threading
from typing import Any

import mcp_types as types
from mcp import MCPError
from mcp.server import CallNext, HandlerResult, Server
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from filelens import __version__
from filelens.search.index import start_indexing
from filelens.server import resources
from filelens.server.calls import Calls, Context
from filelens.server.instructions import instructions
from filelens.server.roots import ClientRoots
from filelens.tools.registry import Toolbox
from filelens.tools.reply import Media, Reply

log = logging.getLogger(__name__)

RESOURCE_NOT_FOUND = -32002

type Result = dict[str, Any] | types.InputRequiredResult

_COMPLETE = {"resultType": "complete"}
_UNCACHED = {**_COMPLETE, "ttlMs": 0, "cacheScope": "private"}


class App:
    def __init__(self, toolbox: Toolbox, over_http: bool) -> None:
        self._toolbox = toolbox
        self.calls = Calls(toolbox, over_http)
        self.server: Server[Any] = Server(
            "filelens",
            version=__version__,
            instructions=instructions(toolbox),
            get_tool_input_schema=lambda _: None,  # no argument travels in a header
        )
        # This replaces the SDK's tracing, which costs time even with nothing to export to.
        self.server.middleware = [self._shortcut]
        handle = self.server.add_request_handler
        handle("tools/list", types.PaginatedRequestParams, self._list_tools)
        handle("tools/call", types.CallToolRequestParams, self._call_tool)
        handle("resources/list", types.PaginatedRequestParams, self._list_resources)
        handle("resources/templates/list", types.PaginatedRequestParams, self._list_templates)
        handle("resources/read", types.ReadResourceRequestParams, self._read_resource)

        self._roots = None if over_http or toolbox.workspace.roots else ClientRoots(self._adopt_roots)
        if self._roots:
            for method in ("notifications/initialized", "notifications/roots/list_changed"):
                self.server.add_notification_handler(method, types.NotificationParams, self._roots.changed)
        threading.Thread(target=self._recover, name="recovery", daemon=True).start()

    def _adopt_roots(self, uris: list[str]) -> None:
        log.info("the client's roots are %s", uris)
        self._toolbox.workspace.set_roots(uris)
        start_indexing(self._toolbox.workspace)
        self._recover()

    def _recover(self) -> None:
        """Rolls back a change that an earlier run left half made."""
        try:
            if any(root.writable for root in self._toolbox.workspace.roots):
                from filelens.tools.writing import recover

                recover(self._toolbox.services)
        except Exception:
            log.exception("could not recover the journal")

    async def _shortcut(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        """Spares a plainly well-formed call three passes through the SDK's models. All else takes the usual way."""
        if (
            ctx.method == "tools/call"
            and self._roots is None
            and ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS
            and ctx.session.client_params is not None
            and ctx.request_id is not None
        ):
            match ctx.params:
                case {"name": str(name), "arguments": dict(arguments), **others} if others.keys() <= {"_meta"}:
                    reply = await self.calls.run_tool(ctx, name, arguments)
                    return _tool_result(reply) if isinstance(reply, Reply) else reply
        return await call_next(ctx)

    async def _list_tools(self, context: Context, _: types.PaginatedRequestParams) -> Result:
        tools = self._toolbox.listed(roots_to_come=self._roots is not None and self._roots.offered(context))
        return {"tools": [tool.declaration() for tool in tools], **_UNCACHED}

    async def _call_tool(self, context: Context, params: types.CallToolRequestParams) -> Result:
        if params.request_state is not None:
            reply = await self.calls.resume(context, params)
        elif self._roots and (question := await self._roots.settle(context, params)):
            return question
        else:
            reply = await self.calls.run_tool(context, params.name, params.arguments or {})
        return _tool_result(reply) | _COMPLETE if isinstance(reply, Reply) else reply

    async def _list_resources(self, _context: Context, _: types.PaginatedRequestParams) -> Result:
        return {"resources": resources.RESOURCES, **_UNCACHED}

    async def _list_templates(self, _context: Context, _: types.PaginatedRequestParams) -> Result:
        return {"resourceTemplates": resources.TEMPLATES, **_UNCACHED}

    async def _read_resource(self, context: Context, params: types.ReadResourceRequestParams) -> Result:
        uri = params.uri
        code = types.INVALID_PARAMS if context.protocol_version in MODERN_PROTOCOL_VERSIONS else RESOURCE_NOT_FOUND
        if (read := resources.reader(uri)) is None:
            raise MCPError(code, f"There is no resource {reprlib.repr(uri)}. See resources/list.", {"uri": uri})
        if self._roots and (question := await self._roots.settle(context, params)):
            return question
        reply = await self.calls.run(context, read)
        if not isinstance(reply, Reply):
            return reply
        if reply.is_error:
            raise MCPError(code, reply.text, {"uri": uri})
        return {"contents": [{"uri": uri, "mimeType": resources.MIME_TYPE, "text": reply.text}], **_UNCACHED}


def _tool_result(reply: Reply) -> dict[str, Any]:
    text = [{"type": "text", "text": reply.text}] if reply.text or not reply.media else []
    return {"content": [*text, *map(_media_block, reply.media)], "isError": reply.is_error}


def _media_block(media: Media) -> dict[str, Any]:
    data = base64.b64encode(media.data).decode()
    kind = media.mime_type.partition("/")[0]
    if kind in ("image", "audio"):
        return {"type": kind, "data": data, "mimeType": media.mime_type}
    return {"type": "resource", "resource": {"uri": media.uri, "mimeType": media.mime_type, "blob": data}}
