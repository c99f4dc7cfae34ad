"""The one check in front of every HTTP route: Host, Origin, token and size, in that order."""

import hmac
import logging

from mcp.server.transport_security import RequestBodyLimitMiddleware
from mcp_types import INVALID_REQUEST
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from filelens.server.access import ANY_ADDRESS, AUTHORITY, Endpoint, host_name

log = logging.getLogger(__name__)

LARGEST_BODY = 16 << 20
MCP_PATHS = ("/mcp", "/mcp/")
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


class Guard:
    def __init__(self, app: ASGIApp, endpoint: Endpoint) -> None:
        self._app = RequestBodyLimitMiddleware(app, LARGEST_BODY)
        self._endpoint = endpoint
        self._named = set(endpoint.allowed_hosts)
        bound = [] if endpoint.host.strip("[]") in ANY_ADDRESS else [host_name(endpoint.host)]
        self._hosts = {*_LOOPBACK, *bound, *self._named}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope)
        await (_response(scope["path"], *refusal) if refusal else self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host = AUTHORITY.fullmatch(",".join(headers.getlist("host")).lower())
        if host is None or host[1] not in self._hosts:
            return 421, "This Host is not allowed. If it is yours, start the server with --allowed-host NAME."
        if not all(self._trusts(origin, host[2]) for origin in headers.getlist("origin")):
            return 403, "This Origin is not allowed. If it is yours, start the server with --allowed-host NAME."
        return self._token_refusal(scope["method"], scope["path"], headers) or _size_refusal(headers)

    def _token_refusal(self, method: str, path: str, headers: Headers) -> tuple[int, str] | None:
        if method in ("GET", "HEAD") and (path in ("/", "/health") or path.startswith("/static/")):
            return None
        for_agent = path in MCP_PATHS or self._endpoint.ui_token is None
        token = self._endpoint.agent_token if for_agent else self._endpoint.ui_token
        if token is None:
            return 404, "This server speaks MCP over stdio. Start it with --http to serve /mcp."
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), token.encode()):
            return None
        source = "the bearer token" if for_agent else "the token from the web UI's link"
        return 401, f"Send `Authorization: Bearer TOKEN` with {source}, which the server prints as it starts."

    def _trusts(self, origin: str, port: str | None) -> bool:
        """Another port of localhost is another program's page; a name that the operator gave is theirs on any port."""
        scheme, _, authority = origin.lower().partition("://")
        page = AUTHORITY.fullmatch(authority)
        if page is None or scheme not in ("http", "https"):
            return False
        return page[1] in self._named or (page[1] in self._hosts and page[2] == port)


def _size_refusal(headers: Headers) -> tuple[int, str] | None:
    """The SDK's middleware also stops a body of undeclared length, but does not say what the limit is."""
    if int(headers.get("content-length", 0)) > LARGEST_BODY:
        return 413, f"A request may hold at most {LARGEST_BODY >> 20} MB. Send it in parts, as with mode=append."
    return None


def _response(path: str, status: int, reason: str) -> Response:
    log.info("refused a request with %d: %s", status, reason)
    # An MCP client shows its user a JSON-RPC error's message, and nothing of any other body.
    for_mcp = {"jsonrpc": "2.0", "id": None, "error": {"code": INVALID_REQUEST, "message": reason}}
    body = for_mcp if path in MCP_PATHS else {"error": reason}
    return JSONResponse(body, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
