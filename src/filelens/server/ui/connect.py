"""The Connect page: a configuration for each client that matches this server, and the tools' schemas."""

import json

from filelens.server.access import Endpoint
from filelens.server.clients import CLIENTS, client_config, http_config
from filelens.server.ui.api import Json
from filelens.tools.call import Call, ToolOptions
from filelens.tools.registry import Toolbox
from filelens.tools.schemas import FORMATS, declarations

_TITLES = {"vscode": "VS Code", "mcp": "MCP", "openai": "OpenAI"}


def snippets(toolbox: Toolbox, endpoint: Endpoint, _: Call) -> Json:
    return {
        "clients": [_client(name, toolbox, endpoint) for name in CLIENTS],
        "schemas": [_schemas(name, toolbox) for name in FORMATS],
    }


def _client(name: str, toolbox: Toolbox, endpoint: Endpoint) -> Json:
    client = CLIENTS[name]
    blocks = []
    if endpoint.agent_token and (remote := http_config(name, f"{endpoint.url}/mcp", endpoint.agent_token)):
        advice = f" (restart it with --max-chars {client.budget})" * (toolbox.options.max_chars > client.budget)
        blocks.append({"label": f"Connect to this server{advice}", "text": remote})
    local = client_config(name, _arguments(toolbox))
    blocks.append({"label": "Let the client start a server with these roots and rules", "text": local})
    return {"title": _title(name), "detail": f"Merge into {client.file}.", "blocks": blocks}


def _schemas(name: str, toolbox: Toolbox) -> Json:
    text = json.dumps(declarations(toolbox.listed(), name), indent=2, ensure_ascii=False)
    block = {"label": f"filelens schemas --format {name}", "text": text}
    return {"title": f"{_title(name)} tools", "detail": "The tools that this server offers.", "blocks": [block]}


def _title(name: str) -> str:
    return _TITLES.get(name, name.replace("-", " ").title())


def _arguments(toolbox: Toolbox) -> list[str]:
    """Every option that decides what an agent may see and do, so that a copy is never more open than this server."""
    settings, options = toolbox.workspace.settings, toolbox.options
    repeated = {
        "read-only": settings.read_only,
        "deny": settings.deny,
        "allow": settings.allow,
        "ignore-files": settings.ignore_files,
        "gitignore": [settings.gitignore] * (settings.gitignore != "block"),
        "tools": [",".join(options.tools)] * (options.tools != ToolOptions().tools),
    }
    flags = [f"--{name}={value}" for name, values in repeated.items() for value in values]
    return [*settings.writable, *flags, *["--require-review"] * options.require_review]
