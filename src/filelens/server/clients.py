"""The configuration file that each MCP client needs in order to start or reach filelens."""

import json
import os
import shutil
import sys
import sysconfig
from typing import Any, NamedTuple

NAME = "filelens"


class Client(NamedTuple):
    file: str
    budget: int
    """In characters, safely under the size at which this client cuts a reply."""
    section: str = "mcpServers"
    typed: bool = False
    """An entry names its transport."""
    url_key: str | None = "url"
    """None where the file can only start a command."""
    headers_key: str = "headers"


CLIENTS = {
    "claude-code": Client(".mcp.json in the project", 24_000, typed=True),
    "claude-desktop": Client("claude_desktop_config.json", 24_000, url_key=None),
    "cursor": Client("~/.cursor/mcp.json, or .cursor/mcp.json in the project", 24_000),
    "vscode": Client(".vscode/mcp.json in the project", 8_000, "servers", typed=True),
    "gemini": Client("~/.gemini/settings.json", 24_000, url_key="httpUrl"),
    "codex": Client("~/.codex/config.toml", 24_000, "mcp_servers", headers_key="http_headers"),
}


def own_command() -> list[str]:
    """How to start this installation, by absolute path: a desktop client does not have the shell's PATH."""
    script = shutil.which(NAME, path=sysconfig.get_path("scripts"))
    # -P keeps the client's working directory, which is someone's project, off the import path.
    return [os.path.abspath(script)] if script else [sys.executable, "-P", "-m", NAME]


def client_config(client: str, arguments: list[str]) -> str:
    """For a stdio server with these arguments; the client's budget is added unless they hold one."""
    command, *before = own_command()
    budget = [] if "--max-chars" in arguments else ["--max-chars", str(CLIENTS[client].budget)]
    return _render(client, "stdio", {"command": command, "args": [*before, *arguments, *budget]})


def http_config(client: str, url: str, token: str) -> str | None:
    """For a running HTTP server; None if this client's file cannot name one."""
    known = CLIENTS[client]
    if known.url_key is None:
        return None
    return _render(client, "http", {known.url_key: url, known.headers_key: {"Authorization": f"Bearer {token}"}})


def _render(client: str, transport: str, entry: dict[str, Any]) -> str:
    known = CLIENTS[client]
    if known.file.endswith(".toml"):
        return "\n".join([f"[{known.section}.{NAME}]", *(f"{key} = {_toml(value)}" for key, value in entry.items())])
    entry = {"type": transport, **entry} if known.typed else entry
    return json.dumps({known.section: {NAME: entry}}, indent=2, ensure_ascii=False)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    # JSON's strings and arrays are TOML's, but for surrogate pairs and a bare DEL.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
