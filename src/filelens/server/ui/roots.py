"""The Roots page: what is served, how far each index has got, and the server's settings."""

from filelens import __version__
from filelens.kernel import kernel
from filelens.search.index import describe_index
from filelens.server.ui.api import Json
from filelens.tools.call import Call
from filelens.workspace.paths import display
from filelens.workspace.root import Root


def describe_roots(call: Call) -> Json:
    workspace, options = call.workspace, call.services.options
    server = {
        "version": __version__,
        "kernel": kernel.describe(),
        "threads": workspace.settings.threads,
        "gitignore": workspace.settings.gitignore,
        "reply budget": f"{options.max_chars:,} characters",
        "review": "required" if options.require_review else "not required",
    }
    return {"roots": [_root(root) for root in workspace.roots], "missing": workspace.missing, "server": server}


def _root(root: Root) -> Json:
    index = describe_index(root)
    facts = {"index": index["index"], "files": index["files"], "changes seen by": index["freshness"]}
    progress = None
    if index["index"] in ("building", "ready"):
        state = root.catalog.table.state()
        facts |= {"files indexed": state.indexed, "index memory": f"{state.memory / (1 << 20):.1f} MB"}
        progress = 1 - state.waiting / max(state.files, 1)
    return {"path": display(root.path), "writable": root.writable, "index": facts, "progress": progress}
