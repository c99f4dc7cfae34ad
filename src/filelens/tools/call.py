"""What a handler is given: the one call that it serves, and what all of a server's calls share."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from filelens.tools import cursor

if TYPE_CHECKING:
    from concurrent.futures import Future

    from filelens.kernel.protocol import Stop
    from filelens.workspace.workspace import Workspace


SMALLEST_BUDGET = 500


class ToolOptions(NamedTuple):
    """The operator's choices that concern the tools and not the workspace."""

    tools: tuple[str, ...] = ("lens", "write")
    max_chars: int = 24_000
    require_review: bool = False
    journal_size: int | None = None
    """In bytes; None for the journal's own default."""
    only_call: str | None = None
    """For a process that makes one call: its tool, so that the others need not be loaded."""


class Answer(NamedTuple):
    """What a person did with a form in their MCP client."""

    action: str
    """`accept`, `decline` or `cancel`."""
    content: dict[str, Any]


type Elicit = Callable[[str, dict[str, Any]], Future[Answer]]
"""Shows a message and a form, given as a schema. The answer may outlast the call; cancel the future to withdraw."""


class Services:
    """One object of each type for the whole server, made on first use and closed with it."""

    def __init__(self, workspace: Workspace, options: ToolOptions) -> None:
        self.workspace = workspace
        self.options = options
        self._made: dict[type, Any] = {}
        self._lock = threading.RLock()

    def get[T](self, kind: type[T], make: Callable[[Services], T] | None = None) -> T:
        """The server's `kind`: on first use `make(self)`, or else `kind()`."""
        if kind not in self._made:
            with self._lock:
                if kind not in self._made:
                    self._made[kind] = make(self) if make else kind()
        return cast(T, self._made[kind])

    def close(self) -> None:
        while self._made:
            _, service = self._made.popitem()
            if hasattr(service, "close"):
                service.close()


@dataclass
class Call:
    services: Services
    workspace: Workspace
    budget: int
    """The most characters that the reply's text may hold."""
    stop: Stop
    """Set when the caller cancels or the server shuts down."""
    over_http: bool = False
    elicit: Elicit | None = None
    """None when the client cannot show a form."""
    stateless: bool = False
    """The client shows a form only as the reply to a call."""
    tool: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)
    status: str = ""

    def progress(self, status: str) -> None:
        """Says how far the work has got. It costs nothing: the server reports the latest, now and then."""
        self.status = status

    def cursor(self, *position: cursor.Field) -> str:
        """The remark `cursor=TOKEN`. It goes last in the bracket line, so that `]` follows the token."""
        return f"cursor={cursor.encode(self.tool, self.arguments, position)}"

    def resume(self, *kinds: type) -> tuple[Any, ...] | None:
        """The position in this call's `cursor` argument, with fields of these kinds; None on a first page."""
        token = self.arguments.get("cursor")
        return cursor.decode(self.tool, self.arguments, token, kinds) if token else None
