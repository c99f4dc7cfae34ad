"""The one check in front of every HTTP route: Host, Origin, token and size, in that order."""

from __future__ import annotations

import hmac
import logging
import re

from mcp.server.transport_security import RequestBodyLimitMiddleware
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from filelens.server.access import ANY_ADDRESS, Endpoint

log = logging.getLogger(__name__)

LARGEST_BODY = 16 << 20
MCP_PATHS = ("/mcp", "/mcp/")
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_AUTHORITY = re.compile(r"(\[[0-9a-f:.]+\]|[a-z0-9_.-]+)(?::([0-9]{1,5}))?")


class Guard:
    def __init__(self, app: ASGIApp, endpoint: Endpoint) -> None:
        self._app = RequestBodyLimitMiddleware(app, LARGEST_BODY)
        self._endpoint = endpoint
        self._named = {_host_name(name) for name in endpoint.allowed_hosts}
        bound = [] if endpoint.host.strip("[]") in ANY_ADDRESS else [_host_name(endpoint.host)]
        self._hosts = {*_LOOPBACK, *bound, *self._named}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._refusal(scope) or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = _AUTHORITY.fullmatch(",".join(headers.getlist("host")).lower())
        if host is None or host[1] not in self._hosts:
            return _refuse(421, "This Host is not allowed. If it is yours, start the server with --allowed-host NAME.")
        if not all(self._trusts(origin, host[2]) for origin in headers.getlist("origin")):
            return _refuse(
                403, "This Origin is not allowed. If it is yours, start the server with --allowed-host NAME."
            )
        path = scope["path"]
        if scope["method"] in ("GET", "HEAD") and (path in ("/", "/health") or path.startswith("/static/")):
            return None
        for_agent = path in MCP_PATHS or self._endpoint.ui_token is None
        token = self._endpoint.agent_token if for_agent else self._endpoint.ui_token
        if token is None:
            return _refuse(404, "This server speaks MCP over stdio. Start it with --http to serve /mcp.")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), token.encode()):
            return None
        source = "the bearer token" if for_agent else "the token from the web UI's link"
        return _refuse(401, f"Send `Authorization: Bearer TOKEN` with {source}, which the server prints as it starts.")

    def _trusts(self, origin: str, port: str | None) -> bool:
        """Another port of localhost is another program's page; a name that the operator gave is theirs on any port."""
        scheme, _, authority = origin.lower().partition("://")
        page = _AUTHORITY.fullmatch(authority)
        if page is None or scheme not in ("http", "https"):
            return False
        return page[1] in self._named or (page[1] in self._hosts and page[2] == port)


def _host_name(text: str) -> str:
    """As it would stand in a Host header, from a name, an address or a URL."""
    text = text.lower().rpartition("://")[2].rstrip("/")
    authority = _AUTHORITY.fullmatch(text)
    return authority[1] if authority else f"[{text}]"


def _refuse(status: int, reason: str) -> Response:
    log.info("refused a request with %d: %s", status, reason)
    return JSONResponse({"error": reason}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
