"""Which tools exist and which a server offers, and the one way to run them from any front end."""

import logging
import os
import reprlib
import time
from collections.abc import Mapping, Set
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from filelens.errors import FilelensError, InvalidArgument
from filelens.kernel import kernel
from filelens.tools.arguments import read_arguments
from filelens.tools.call import Call, Services, ToolOptions
from filelens.tools.declaration import Tool
from filelens.tools.reply import Reply, sendable

if TYPE_CHECKING:
    from filelens.workspace.workspace import Workspace

log = logging.getLogger(__name__)

GROUPS = ("lens", "write", "sessions", "review", "classic")

# The modules of this package that export TOOLS, in the order that clients list them.
MODULES: tuple[str, ...] = (
    "listing",
    "reading",
    "grep",
    "info",
    "grounding",
    "writing",
    "sessions",
    "review",
    "classic",
)

NO_ROOTS = (
    "No directory is being served. Start the server as `filelens DIR`, set FILELENS_ALLOWED_DIRS, "
    "or open a folder in a client that sends MCP Roots."
)


def all_tools(until: Set[str] | None = None) -> dict[str, Tool]:
    """With `until`, no more modules are imported once those tools are found."""
    tools: dict[str, Tool] = {}
    for module in MODULES:
        tools |= {tool.name: tool for tool in import_module(f"filelens.tools.{module}").TOOLS}
        if until and until <= tools.keys():
            break
    return tools


def select_tools(options: ToolOptions) -> dict[str, Tool]:
    """The tools that `--tools` and `--require-review` ask for."""
    wanted = {*options.tools, *(["review"] if options.require_review else [])}
    known = all_tools({options.only_call, *wanted - {"all", *GROUPS}} if options.only_call else None)
    if unknown := wanted - {"all", *GROUPS, *known}:
        raise InvalidArgument(
            f"--tools: no group or tool is called {', '.join(sorted(unknown))}. "
            f"The groups are {', '.join(GROUPS)} and all; the tools are {', '.join(known)}."
        )
    return {name: tool for name, tool in known.items() if wanted & {"all", tool.group, name}}


class Toolbox:
    """A server's tools, bound to its workspace. Safe between threads."""

    def __init__(self, workspace: Workspace, options: ToolOptions) -> None:
        self.workspace = workspace
        self.options = options
        self.services = Services(workspace, options)
        self.tools = select_tools(options)

    def listed(self, roots_to_come: bool = False) -> list[Tool]:
        """What a client is shown. Roots that it has yet to send will be writable."""
        writable = roots_to_come or any(root.writable for root in self.workspace.roots)
        return [tool for tool in self.tools.values() if writable or not tool.writes]

    def new_call(self, over_http: bool = False) -> Call:
        return Call(self.services, self.workspace, self.options.max_chars, kernel.Stop(), over_http)

    def run(self, name: str, arguments: Mapping[str, Any], call: Call | None = None) -> Reply:
        """Blocks until the tool has answered. Every failure comes back as an error reply."""
        call, started = call or self.new_call(), time.perf_counter()
        try:
            tool = self._find(name)
            call.tool, call.arguments = name, read_arguments(tool.params, arguments)
            handle = partial(tool.handler, call, **call.arguments)
            # Changes take turns, and a search session outlives its call, so it makes the same check itself.
            runs_once = tool.writes or tool.group == "sessions"
            answer = handle() if runs_once else self.workspace.shifts.undisturbed(handle, call.stop)
            reply = Reply(answer) if isinstance(answer, str) else answer
        except Exception as error:
            reply = Reply(explain(error), is_error=True)
        outcome = "failed" if reply.is_error else "answered"
        log.info("%.80r %s in %.1f ms", name, outcome, (time.perf_counter() - started) * 1000)
        return Reply(sendable(reply.text, call.budget), reply.media, reply.is_error)

    def close(self) -> None:
        self.services.close()

    def _find(self, name: str) -> Tool:
        tool = self.tools.get(name)
        if tool is None:
            if other := all_tools().get(name):
                raise InvalidArgument(
                    f"{name} is not enabled. Start the server with `{other.group}` added to --tools, or --tools all."
                )
            offered = ", ".join(tool.name for tool in self.listed())
            raise InvalidArgument(f"No tool is called {reprlib.repr(name)}. This server's --tools gives: {offered}.")
        if not self.workspace.roots:
            raise FilelensError(NO_ROOTS)
        if tool.writes and not any(root.writable for root in self.workspace.roots):
            raise FilelensError(
                f"{name} is not listed, whatever --tools says, because every root is read-only. "
                "Start the server with a writable root: `filelens DIR`."
            )
        return tool


def explain(error: Exception) -> str:
    """Any failure, in words for the caller."""
    if isinstance(error, FilelensError):
        return str(error)
    if isinstance(error, OSError):
        log.info("system call failed", exc_info=error)
        name = f" on {os.fsdecode(error.filename)!r}" if isinstance(error.filename, str | bytes) else ""
        return f"The system reported an error{name}: {error.strerror or error}. Check the path, then try again."
    if isinstance(error, MemoryError):
        return "The server ran out of memory. Ask for less at once."
    log.error("unexpected failure", exc_info=error)
    return (
        f"Internal error ({type(error).__name__}: {error}). This is a fault in filelens: "
        "start it with --debug for the traceback, and report it."
    )
