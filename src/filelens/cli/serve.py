"""`filelens serve`: checks what can be checked quickly, starts to list the roots, and only then imports the SDK."""

import argparse
import gc
import os
import sys
from contextlib import closing
from typing import TYPE_CHECKING

from filelens import __version__
from filelens.cli import options as shared
from filelens.errors import InvalidArgument
from filelens.kernel import kernel
from filelens.workspace.settings import Settings

if TYPE_CHECKING:
    from filelens.server.access import Endpoint

DESCRIPTION = """Serve directories to an MCP client, over stdio or HTTP.

other commands (each has --help):
  filelens grep PATTERN [PATH...]     search from a shell
  filelens call TOOL [key=value...]   run one tool
  filelens undo [ID], history         the change journal
  filelens schemas                    print the tools' declarations
  filelens config CLIENT DIR...       print a client's configuration"""

ENVIRONMENT = """environment:
  FILELENS_ALLOWED_DIRS   the roots, when none is given here; without either, the client's Roots
  FILELENS_DENIED_DIRS    directories to block
  FILELENS_TOKEN          the HTTP bearer token
  FILELENS_STATE_DIR      where the journal, reviews and the token are kept
  FILELENS_DIFF_COMMAND   the editor that shows a review
  FILELENS_PURE=1         use the pure-Python kernel"""


def main(argv: list[str]) -> int:
    parser = shared.new_parser("", DESCRIPTION, ENVIRONMENT)
    parser.usage = "filelens [serve] [DIR ...] [options]"
    parser.add_argument("--version", action="version", version=f"filelens {__version__}, {kernel.describe()}")
    shared.add_server_options(parser)
    options = parser.parse_intermixed_args(argv)
    shared.start_logging(options)
    settings = shared.read_settings(options)
    if options.http and not (settings.writable or settings.read_only):
        raise InvalidArgument("--http needs a root, since its clients cannot choose their own: filelens DIR --http")

    # Start-up makes a great many lasting objects and little garbage, so collecting would only slow it.
    gc.disable()
    from filelens.search.index import start_indexing, start_listing
    from filelens.tools.registry import Toolbox

    toolbox = Toolbox(shared.open_workspace(settings), shared.read_tool_options(options))
    endpoint = _open_endpoint(options, settings) if options.http or options.ui else None
    if not options.http and os.isatty(0):
        print("filelens: waiting for an MCP client on stdin. Ctrl-C ends it; see also --help.", file=sys.stderr)
    start_listing(toolbox.workspace)
    from filelens.server.lifetime import serve

    # A call gives up the interpreter lock many times. At the usual 5 ms a turn, one busy thread stalls it.
    sys.setswitchinterval(0.0005)
    start_indexing(toolbox.workspace)
    gc.freeze()
    gc.enable()
    with closing(toolbox):
        serve(toolbox, endpoint)
    # Every change is finished. A normal exit would still wait for a stuck read, and free a huge catalog piece by piece.
    os._exit(0)


def _open_endpoint(options: argparse.Namespace, settings: Settings) -> Endpoint:
    from filelens.server.access import Endpoint, agent_token, allowed_host, listen, new_token

    token = agent_token(settings.state_dir) if options.http else None
    ui_token = None if options.ui is False else new_token()
    allowed = tuple(map(allowed_host, options.allowed_host))
    endpoint = Endpoint(listen(options.host, options.port), options.host, allowed, token, ui_token)
    lines = []
    if token:
        own = token != os.environ.get("FILELENS_TOKEN", "").strip()
        lines += [f"MCP: {endpoint.url}/mcp", f"Bearer token: {token if own else 'as in FILELENS_TOKEN'}"]
    if ui_token:
        lines.append(f"Web UI: {endpoint.ui_link}")
    print(*lines, sep="\n", file=sys.stderr, flush=True)
    return endpoint
