"""The names and formats of the reference filesystem server and its descendants, over the same machinery."""

from itertools import chain
from urllib.parse import quote

from filelens.change.planning import plan_deletion, plan_edits, plan_writes
from filelens.change.text.edits import Edit
from filelens.errors import InvalidArgument
from filelens.read.listing import Entry
from filelens.read.media import mime_type
from filelens.read.metadata import iso_time, sort_keys
from filelens.read.pages import PLAIN, VERBATIM
from filelens.read.source import Source
from filelens.tools.call import Call
from filelens.tools.declaration import Param, tool
from filelens.tools.excerpts import MEDIA_BYTES, Layout, show_many, show_one
from filelens.tools.listing import SORT_BY, open_listing
from filelens.tools.reading import Window, check_path_count, window_excerpt
from filelens.tools.reply import Media, Reply, closed, page
from filelens.tools.writing import change
from filelens.workspace.paths import display

_PATH = Param("path", required=True)
_HERE = Param("path", default=".")
_DASHED = Layout("{path}:\n{text}\n", "{path}: Error - {text}", "\n---\n")
_READ_ON = "read_file pages through the rest"
_LIST_ON = "list_dir pages through the rest"


@tool(
    "classic",
    "Read a text file as it is, without line numbers.",
    _PATH,
    Param("head", int, "First N lines", minimum=0),
    Param("tail", int, "Last N lines", minimum=0),
)
def read_text_file(call: Call, *, path: str, head: int | None, tail: int | None) -> str | Reply:
    window = Window.of(head or None, tail or None)
    with Source(call.workspace.locate(path)) as source:
        excerpt = window_excerpt(call, source, window, PLAIN if head or tail else VERBATIM)
        return show_one(call, source, excerpt, call.budget, _READ_ON)


@tool(
    "classic", "Read several text files. One that fails says so in its place.", Param("paths", required=True, many=True)
)
def read_multiple_files(call: Call, *, paths: list[str]) -> Reply:
    check_path_count(paths)
    return show_many(
        call,
        paths,
        lambda source: window_excerpt(call, source, Window(), VERBATIM),
        None,
        _DASHED,
        call.budget,
        _READ_ON,
    )


@tool("classic", "Read a file as an image, audio or blob block.", _PATH)
def read_media_file(call: Call, *, path: str) -> Reply:
    location = call.workspace.locate(path)
    with Source(location) as source:
        if source.size > MEDIA_BYTES:
            raise InvalidArgument(
                f"{source.display} is {_human(source.size)}, and a reply carries at most {_human(MEDIA_BYTES)} of "
                "media. Page through it with read_file and encoding=base64."
            )
        uri = "file:///" + quote(location.absolute.lstrip(b"/"), "/:")
        return Reply(media=(Media(mime_type(source.name, source.head), source.read_exactly(0, source.size), uri),))


@tool(
    "classic",
    "List a directory as [DIR] and [FILE] lines.",
    _HERE,
    Param("depth", int, "Levels to list (default 1)", default=1, minimum=1),
    Param("show_sizes", bool, default=False),
    SORT_BY,
    Param("format", str, "detailed adds size and time", default="compact", choices=("compact", "detailed")),
)
def list_directory(call: Call, *, path: str, depth: int, show_sizes: bool, sort_by: str, format: str) -> str:
    listing = open_listing(call, path, depth)

    def line(entry: Entry) -> str:
        details = [_human(entry.size)] if entry.size is not None and (show_sizes or format == "detailed") else []
        if format == "detailed":
            details.append("modified " + iso_time(*sort_keys(listing.root.anchor, [entry.path], "modified", call.stop)))
        return f"{_tagged(entry.name)} ({', '.join(details)})" if details else _tagged(entry.name)

    only_names = (show_sizes, sort_by, format) == (False, "name", "compact")
    lines = map(_tagged, listing.names()) if only_names else map(line, listing.ordered(sort_by))
    return page(lines, call.budget, lambda shown: f"cut after {shown}; {_LIST_ON}")


@tool("classic", "List a directory with sizes and totals.", _HERE, SORT_BY)
def list_directory_with_sizes(call: Call, *, path: str, sort_by: str) -> str:
    entries = list(open_listing(call, path, 1).ordered(sort_by))
    sizes = [entry.size for entry in entries if entry.size is not None]
    totals = [
        f"Total: {len(sizes)} files, {len(entries) - len(sizes)} directories",
        f"Combined size: {_human(sum(sizes))}",
    ]
    lines = (
        f"{_tagged(entry.name, 30)} {'' if entry.size is None else _human(entry.size).rjust(10)}" for entry in entries
    )
    cut = "; ".join([*totals, _LIST_ON])
    return page(chain(lines, [""], totals), call.budget, lambda shown: f"cut after {min(shown, len(entries))}; {cut}")


def _tagged(name: str, width: int = 0) -> str:
    return "[DIR] " + name[:-1].ljust(width) if name[-1] == "/" else "[FILE] " + name.ljust(width)


def _human(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, 4)
    return f"{size / 1024**power:.2f} {'KMGT'[power - 1]}B" if power else f"{size} B"


@tool("classic", "List the directories that this server may use.")
def list_allowed_directories(call: Call) -> str:
    roots = call.workspace.roots
    text = "\n".join(["Allowed directories:", *(display(root.path) for root in roots)])
    read_only = ", ".join(display(root.path) for root in roots if not root.writable)
    return closed(text, f"read-only: {read_only}" if read_only else "")


@tool(
    "classic",
    "Add text to the end of a file, creating it if need be.",
    _PATH,
    Param("content", required=True),
    writes=True,
)
def append_text(call: Call, *, path: str, content: str) -> str | Reply:
    return change(call, lambda: plan_writes(call.workspace, [(path, content)], append=True))


@tool(
    "classic",
    "Replace text in a file. Nothing changes unless it occurs exactly expected_replacements times.",
    Param("file_path", required=True),
    Param("old_string", required=True),
    Param("new_string", required=True),
    Param("expected_replacements", int, "Default 1", default=1, minimum=1),
    writes=True,
    destructive=True,
)
def edit_block(
    call: Call, *, file_path: str, old_string: str, new_string: str, expected_replacements: int
) -> str | Reply:
    edit = Edit(old_string, new_string, expected=expected_replacements)
    return change(call, lambda: plan_edits(call.workspace, [(file_path, edit)], stop=call.stop))


@tool(
    "classic",
    "Delete a directory. One that is not empty needs recursive.",
    _PATH,
    Param("recursive", bool, default=False),
    writes=True,
    destructive=True,
)
def delete_directory(call: Call, *, path: str, recursive: bool) -> str | Reply:
    return change(call, lambda: plan_deletion(call.workspace, path, recursive=recursive, directory_only=True))


TOOLS = (
    read_text_file,
    read_multiple_files,
    read_media_file,
    list_directory,
    list_directory_with_sizes,
    list_allowed_directories,
    append_text,
    edit_block,
    delete_directory,
)
