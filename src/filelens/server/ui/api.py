"""Makes JSON routes of blocking functions. Like a tool's handler, each takes a `Call` and its arguments by name."""

import asyncio
import json
from collections.abc import Callable
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from filelens.change.review.state import Outdated
from filelens.errors import AccessDenied, FilelensError, InvalidArgument, NotFound
from filelens.tools.arguments import read_arguments
from filelens.tools.call import Call
from filelens.tools.declaration import Param
from filelens.tools.registry import Toolbox, explain

type Json = dict[str, Any]
type Handler = Callable[..., Json]

_STATUS = {AccessDenied: 403, NotFound: 404, Outdated: 409, FilelensError: 400}
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


class Api:
    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox

    def get(self, path: str, handler: Handler) -> Route:
        return self._route("GET", path, handler, ())

    def post(self, path: str, handler: Handler, params: tuple[Param, ...] | None) -> Route:
        """Without `params`, the handler gets the body unread, as `body`."""
        return self._route("POST", path, handler, params)

    def _route(self, method: str, path: str, handler: Handler, params: tuple[Param, ...] | None) -> Route:
        def work(call: Call, in_path: Json, body: bytes) -> Response:
            try:
                given = _parsed(body) if method == "POST" else {}
                arguments = {"body": given} if params is None else read_arguments(params, given)
                answer, status = handler(call, **in_path, **arguments), 200
            except Exception as error:
                answer = {"error": explain(error)}
                status = next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 500)
            return Response(json.dumps(answer), status, _HEADERS, "application/json")

        async def respond(request: Request) -> Response:
            try:
                body = await request.body()
            except ClientDisconnect:
                return Response(status_code=400)
            call = self._toolbox.new_call(over_http=True)
            # All that can still arrive is the disconnect, which each keystroke in the search box brings about.
            hang_up = asyncio.ensure_future(request.receive())
            hang_up.add_done_callback(lambda _: call.stop.set())
            try:
                return await run_in_threadpool(work, call, request.path_params, body)
            finally:
                hang_up.cancel()

        return Route(f"/api/{path}", respond, methods=[method])


def _parsed(body: bytes) -> Json:
    try:
        given = json.loads(body)
    except ValueError, RecursionError:
        given = None
    if not isinstance(given, dict):
        raise InvalidArgument("The request's body must be a JSON object.")
    return given
