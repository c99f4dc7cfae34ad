"""`filelens config`: prints what an MCP client's configuration file needs."""

import argparse
import os
import sys

from filelens.cli import options as shared
from filelens.errors import InvalidArgument
from filelens.server.access import agent_token, base_url
from filelens.server.clients import CLIENTS, client_config, http_config
from filelens.tools.registry import select_tools
from filelens.workspace.settings import default_state_dir


def main(argv: list[str]) -> int:
    parser = shared.new_parser(
        "config", "Print a client's configuration for a server with these options, or with --http for a running one."
    )
    parser.add_argument("client", metavar="CLIENT", choices=CLIENTS, help=", ".join(CLIENTS))
    shared.add_server_options(parser)
    options = parser.parse_intermixed_args(argv)
    client = CLIENTS[options.client]
    select_tools(shared.read_tool_options(options))
    if options.http:
        config = http_config(
            options.client, base_url(options.host, options.port) + "/mcp", agent_token(default_state_dir())
        )
        if config is None:
            raise InvalidArgument(f"{client.file} can only start a stdio server. Leave out --http.")
        print(f"Start the server with --max-chars {client.budget} or less.", file=sys.stderr)
    else:
        config = client_config(options.client, _server_arguments(parser, options))
    print(f"Merge this into {client.file}:", file=sys.stderr)
    shared.print_text(config)
    return 0


def _server_arguments(parser: argparse.ArgumentParser, options: argparse.Namespace) -> list[str]:
    """The options as given, with paths that hold wherever the client starts the server."""
    arguments = _existing([*options.roots, *options.directories])
    options.read_only = _existing(options.read_only)
    options.log_file = options.log_file and shared.absolute([options.log_file])[0]
    for name, value in vars(options).items():
        if name in ("client", "roots", "directories") or value == parser.get_default(name) or value is False:
            continue
        flag = "--" + name.replace("_", "-")
        if name in ("tools", "ignore_files"):
            value = ",".join(value)
        for item in value if isinstance(value, list) else [value]:
            arguments += [flag] if item is True else [f"{flag}={item}"] if str(item)[:1] == "-" else [flag, str(item)]
    return arguments


def _existing(directories: list[str]) -> list[str]:
    paths = [os.path.normpath(path) for path in shared.absolute(directories)]
    for path in paths:
        if not os.path.isdir(path):
            raise InvalidArgument(f"{path} is not a directory. Check the path.")
    return paths
