"""The UI's routes, and the headers that confine its page. The guard in front has checked the token by now."""

from functools import partial
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Route

from filelens.change.review.desk import Desk
from filelens.server.access import Endpoint
from filelens.server.ui import connect, history, reviews, roots, search, tools
from filelens.server.ui.api import Api
from filelens.tools.registry import Toolbox

_STATIC = Path(__file__).with_name("static")
# Named here, since the system's table can give scripts a type that browsers refuse.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def ui_routes(toolbox: Toolbox, endpoint: Endpoint) -> list[BaseRoute]:
    toolbox.services.get(Desk).has_web_ui = True
    api = Api(toolbox)
    files = [path for path in _STATIC.rglob("*") if path.suffix in _TYPES]
    return [
        _file_route("/", _STATIC / "index.html"),
        *(_file_route(f"/static/{path.relative_to(_STATIC).as_posix()}", path) for path in files),
        api.post("search", search.find_hits, search.SEARCH_PARAMS),
        api.post("file", search.view_file, search.VIEW_PARAMS),
        api.get("tools", partial(tools.list_tools, toolbox)),
        api.post("call/{name}", partial(tools.run_tool, toolbox), None),
        api.get("reviews", reviews.list_reviews),
        api.get("reviews/{handle}", reviews.show_review),
        api.post("reviews/{handle}/text", reviews.proposed_text, reviews.TEXT_PARAMS),
        api.post("reviews/{handle}", reviews.answer_review, reviews.ANSWER_PARAMS),
        api.get("history", history.list_changes),
        api.post("undo", history.undo_change, history.UNDO_PARAMS),
        api.get("roots", roots.describe_roots),
        api.get("connect", partial(connect.snippets, toolbox, endpoint)),
    ]


def _file_route(url: str, path: Path) -> Route:
    async def send(_: Request) -> Response:
        return FileResponse(path, headers=_HEADERS, media_type=_TYPES[path.suffix])

    return Route(url, send)
