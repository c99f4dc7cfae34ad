"""The `workspace://` resources. Each is JSON, and obeys the same rules as the tools."""

import json
from collections.abc import Callable
from functools import partial
from urllib.parse import unquote

from filelens.errors import FilelensError
from filelens.read.project import Project, detect_project
from filelens.tools.call import Call
from filelens.tools.registry import NO_ROOTS, all_tools, explain
from filelens.tools.reply import Reply, sendable
from filelens.workspace.paths import display

MIME_TYPE = "application/json"
_SCHEME = "workspace://"
_TREE = f"{_SCHEME}tree/"


def _allowed_directories(call: Call) -> str:
    roots = [{"path": display(root.path), "writable": root.writable} for root in call.workspace.roots]
    return json.dumps(roots, ensure_ascii=False)


def _project_info(call: Call) -> str:
    projects = [detect_project(call.workspace, root) for root in call.workspace.roots]
    merged = {
        field: list(dict.fromkeys(name for project in projects for name in getattr(project, field)))
        for field in Project._fields
    }
    return json.dumps(merged, ensure_ascii=False)


def _tree(path: str, call: Call) -> Reply | str:
    if not call.workspace.roots:
        raise FilelensError(NO_ROOTS)
    return all_tools()["directory_tree"](call, path=path or ".")


_FIXED = {
    "allowed-directories": (_allowed_directories, "The roots, and whether each can be written"),
    "project-info": (_project_info, "Languages, frameworks and databases, as the manifests name them"),
}

RESOURCES = [
    {"uri": _SCHEME + name, "name": name, "description": description, "mimeType": MIME_TYPE}
    for name, (_, description) in _FIXED.items()
]
TEMPLATES = [
    {"uriTemplate": _TREE + "{path}", "name": "tree", "description": "A directory's tree", "mimeType": MIME_TYPE}
]


def reader(uri: str) -> Callable[[Call], Reply] | None:
    """The blocking work that reads this resource; None if there is no such resource."""
    if f"{uri}/".startswith(_TREE):
        return partial(_read, partial(_tree, unquote(uri[len(_TREE) :])))
    fixed = _FIXED.get(uri.removeprefix(_SCHEME).rstrip("/")) if uri.startswith(_SCHEME) else None
    return partial(_read, fixed[0]) if fixed else None


def _read(work: Callable[[Call], Reply | str], call: Call) -> Reply:
    try:
        answer = call.workspace.shifts.undisturbed(partial(work, call), call.stop)
    except Exception as error:
        return Reply(sendable(explain(error), call.budget), is_error=True)
    return Reply(answer) if isinstance(answer, str) else answer
