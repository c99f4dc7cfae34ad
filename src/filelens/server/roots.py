"""Follows a stdio client's Roots, when the operator gave none.

On the handshake revisions the server asks once, and again when told of a change. The stateless revision has no such
notice, so there every call first asks for them.
"""

import asyncio
import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import mcp_types as types
from mcp import MCPError
from mcp.server import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

log = logging.getLogger(__name__)

ANSWER_SECONDS = 10
_KEY = "roots"


class ClientRoots:
    """`adopt` is called, on a thread, with the URIs whenever they have changed."""

    def __init__(self, adopt: Callable[[list[str]], None]) -> None:
        self._adopt = adopt
        self._uris: list[str] = []
        self._stale = True
        self._lock = asyncio.Lock()

    @staticmethod
    def offered(context: ServerRequestContext[Any]) -> bool:
        capabilities = context.session.client_capabilities
        return capabilities is not None and capabilities.roots is not None

    async def changed(self, context: ServerRequestContext[Any], _: types.NotificationParams) -> None:
        if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            self._stale = True
            await self._fetch(context)

    async def settle(
        self, context: ServerRequestContext[Any], params: types.InputResponseRequestParams
    ) -> types.InputRequiredResult | None:
        """Brings the roots up to date for this request, or gives the question that the client must answer first."""
        if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            await self._fetch(context)
            return None
        answer = (params.input_responses or {}).get(_KEY)
        if not self.offered(context):
            answer = types.ListRootsResult(roots=[])
        if not isinstance(answer, types.ListRootsResult):
            return types.InputRequiredResult(input_requests={_KEY: types.ListRootsRequest()})
        async with self._lock:
            await self._take(answer.roots)
        return None

    async def _fetch(self, context: ServerRequestContext[Any]) -> None:
        async with self._lock:
            if not self._stale or not self.offered(context):
                return
            self._stale = False
            try:
                answer = await context.session.send_request(
                    types.ListRootsRequest(), types.ListRootsResult, ANSWER_SECONDS
                )
                await self._take(answer.roots)
            except (MCPError, ValueError) as error:
                # The old roots may have been withdrawn, so none is served until the client answers.
                log.warning("the client did not give its roots: %s", error)
                self._stale = True
                await self._take([])
            except asyncio.CancelledError:
                self._stale = True
                raise

    async def _take(self, roots: list[types.Root]) -> None:
        uris = [str(root.uri) for root in roots]
        if uris != self._uris:
            adopting = asyncio.get_running_loop().run_in_executor(None, self._adopt, uris)
            self._uris = uris
            await asyncio.shield(adopting)


def mend_roots(message: types.JSONRPCMessage) -> None:
    """Rewrites bare paths, which Cursor sends, as URIs and drops bad roots: for either the SDK refuses the list."""
    answer: Any = None
    if isinstance(message, types.JSONRPCResponse):
        answer = message.result
    elif isinstance(message, types.JSONRPCRequest):
        responses = (message.params or {}).get("inputResponses")
        answer = responses.get(_KEY) if isinstance(responses, dict) else None
    if isinstance(answer, dict) and isinstance(answer.get("roots"), list):
        given = [root.get("uri") for root in answer["roots"] if isinstance(root, dict)]
        uris = [Path(uri).as_uri() if os.path.isabs(uri) else uri for uri in given if isinstance(uri, str)]
        answer["roots"] = [{"uri": uri} for uri in uris if _names_a_path(uri)]


def _names_a_path(uri: str) -> bool:
    try:
        types.Root.model_validate({"uri": uri})
        # A client with no folder open may send a bare `file://`, which the SDK's model would turn into `/`.
        return urlsplit(uri).path.startswith("/")
    except ValueError:
        return False
