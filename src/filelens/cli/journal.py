"""`filelens history` lists the journal's changes, and `filelens undo` takes one back."""

import argparse
import os
from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from filelens.change.storage.disk import overlap
from filelens.change.storage.journal import Entry, Journal
from filelens.cli import options
from filelens.errors import NotFound
from filelens.workspace.paths import display, real


def main(argv: list[str]) -> int:
    return {"history": _history, "undo": _undo}[argv[0]](argv[1:])


def _history(argv: list[str]) -> int:
    parser = options.new_parser("history", "Lists the changes that the undo journal holds, newest first.")
    parser.add_argument("-n", "--limit", metavar="N", type=options.whole_number(1), help="only the newest N")
    options.add_workspace_options(parser)
    chosen = parser.parse_args(argv)
    lines = [_line(entry) for entry in islice(_entries(chosen, ()), chosen.limit)]
    options.print_text("\n".join(lines) or "The journal holds no changes.")
    return 0


def _undo(argv: list[str]) -> int:
    parser = options.new_parser(
        "undo",
        "Takes back a change, unless its files have changed since.",
        "Without --root, the roots are those that the change was made in.",
    )
    parser.add_argument("id", metavar="ID", nargs="?", help="from `filelens history` (the last change made here)")
    options.add_workspace_options(parser)
    options.add_tool_options(parser)
    chosen = parser.parse_args(argv)
    try:
        entry = _choose(chosen)
        settings = options.read_settings(chosen)
        if not settings.writable and not settings.read_only:
            chosen.directories = [os.fsdecode(root) for root in entry.roots]
    except NotFound as error:
        options.print_text(str(error), failure=True)
        return 1
    with options.open_toolbox(chosen) as toolbox:
        reply = toolbox.run("undo", {"id": entry.id})
    options.print_text(reply.text, failure=reply.is_error)
    return int(reply.is_error)


def _choose(chosen: argparse.Namespace) -> Entry:
    if chosen.id:
        entries = Journal(options.read_settings(chosen).state_dir).entries()
        found = next((entry for entry in entries if entry.id == chosen.id), None)
    else:
        found = next(
            (entry for entry in _entries(chosen, (os.curdir,)) if not entry.undone and not entry.is_undo), None
        )
    if found is None:
        missing = f"no change {chosen.id!r}" if chosen.id else "no change left to undo in this directory"
        raise NotFound(f"The journal has {missing}. `filelens history` lists what it holds.")
    return found


def _entries(chosen: argparse.Namespace, fallback: tuple[str, ...]) -> Iterator[Entry]:
    """Those in the named roots, or else in `fallback`, or else all."""
    settings = options.read_settings(chosen, fallback)
    roots = [real(root) for root in (*settings.writable, *settings.read_only)]
    return (entry for entry in Journal(settings.state_dir).entries() if not roots or overlap(entry.roots, roots))


def _line(entry: Entry) -> str:
    when = datetime.fromtimestamp(entry.time).isoformat(" ", "seconds")
    roots = ", ".join(map(display, entry.roots))
    return f"{entry.id}  {when}  {entry.tool:16}  {roots}: {entry.summary}{' (undone)' * entry.undone}"
