"""What the server tells a model about itself: its roots, and which tool serves which need."""

from filelens.tools.registry import Toolbox
from filelens.workspace.paths import display

LONGEST = 1499

_ADVICE = {
    "read_files_grep": "find text or a regex in the whole tree (fast, never stale)",
    "grounding_search": "find code from a question when you lack the exact words",
    "search_files": "find files by name",
    "directory_tree": "see the layout",
    "read_file": "read files; `outline` and `symbol` save reading all of a big one",
    "edit_file": "change part of a file",
    "replace_in_files": "rename across files",
    "undo": "take a change back",
}
_PAGING = "A reply that was cut ends in a [bracket line]: repeat the call with its cursor, or ask for less."
_REVIEW = "A person must approve each change; then apply it with commit_review."


def instructions(toolbox: Toolbox) -> str:
    roots = toolbox.workspace.roots
    listed = {tool.name for tool in toolbox.listed(roots_to_come=not roots)}
    lines = [f"- {name}: {advice}" for name, advice in _ADVICE.items() if name in listed]
    lines += [_PAGING, *([_REVIEW] if toolbox.options.require_review else [])]
    advice = "\n".join(lines)
    if not roots:
        return f"The roots are the folders that this client has open. Relative paths start at the first.\n{advice}"
    names = [display(root.path) + ("" if root.writable else " (read-only)") for root in roots]
    shown = len(names)
    while True:
        rest = [f"{len(names) - shown} more in workspace://allowed-directories"] if shown < len(names) else []
        text = f"Roots: {', '.join(names[:shown] + rest)}. Relative paths start at the first.\n{advice}"
        if len(text) <= LONGEST:
            return text
        shown -= 1
