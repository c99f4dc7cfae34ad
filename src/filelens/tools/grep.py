"""The tools that search inside files, and the search options that they share."""

from typing import Any

from filelens.errors import InvalidArgument
from filelens.search.query import DEFAULT_TIMEOUT_MS, MAX_CONTEXT_LINES, MAX_TIMEOUT_MS, Query
from filelens.tools.call import Call
from filelens.tools.declaration import CURSOR, Param, tool
from filelens.tools.hits import search_reply

CASES = ("sensitive", "insensitive", "smart")

_SEARCH_STRING = Param("search_string", required=True)
_REGEX = Param("regex", bool, "Perl syntax; else a literal", default=False)
_CASE = Param("case", choices=CASES, default="sensitive")
_LINENO = Param("lineno", bool, default=True)

CONTEXT = tuple(Param(name, int, minimum=0, maximum=MAX_CONTEXT_LINES) for name in ("before", "after", "context"))
SEARCH_OPTIONS = (
    _REGEX,
    _CASE,
    Param("boundary", choices=("word", "line")),
    Param("invert", bool),
    Param("multiline", bool),
    Param("only_matching", bool),
    Param("glob", str, "e.g. *.py, src/**, !*.min.js", many=True),
    Param("type", str, "e.g. py, js, rust", many=True),
    Param("type_not", many=True),
    Param("max_depth", int, minimum=1),
    Param("output", choices=("content", "files", "count", "definitions")),
    Param("sort_by", choices=("path", "modified", "accessed", "created")),
    Param("binary", choices=("skip", "text")),
    Param("search_zip", bool),
    Param("encoding"),
    Param("max_results", int, minimum=1),
    Param("timeout_ms", int, default=DEFAULT_TIMEOUT_MS, minimum=1, maximum=MAX_TIMEOUT_MS),
    Param("include_ignored", bool),
)


def read_query(pattern: str, options: dict[str, Any]) -> Query:
    """`options` are a call's arguments; those that are no part of a query are passed over."""
    if not pattern:
        raise InvalidArgument("The text to search for is empty. To match every line, use the regex ^.")
    context = options.get("context") or 0
    given = {name: value for name, value in options.items() if value is not None and name in Query._fields}
    binary = "text" if given.get("encoding", "").lower() == "text" else "skip"
    return Query(**{"before": context, "after": context, "binary": binary, **given, "pattern": pattern})


@tool(
    "lens",
    "Search one file, like grep -n: N:text for a match, N-text for context.",
    Param("path", required=True),
    _SEARCH_STRING,
    *CONTEXT,
    _LINENO,
    _REGEX,
    _CASE,
    CURSOR,
)
def read_file_grep(call: Call, *, path: str, search_string: str, lineno: bool, **options: Any) -> str:
    location = call.workspace.locate(path)
    if location.is_directory:
        raise InvalidArgument(f"{location.display} is a directory. Use read_files_grep to search the files in it.")
    return search_reply(call, location, read_query(search_string, options), filename=False, lineno=lineno)


@tool(
    "lens",
    "Search file contents under a directory, like grep -rn: path:N:text. Indexed, always current. "
    "output=files or count is shorter; output=definitions finds where a name is defined.",
    _SEARCH_STRING,
    Param("path", default="."),
    *CONTEXT,
    _LINENO,
    Param("filename", bool, default=True),
    *SEARCH_OPTIONS,
    CURSOR,
)
def read_files_grep(call: Call, *, path: str, search_string: str, lineno: bool, filename: bool, **options: Any) -> str:
    query = read_query(search_string, options)
    return search_reply(call, call.workspace.locate(path), query, filename=filename, lineno=lineno)


TOOLS = (read_file_grep, read_files_grep)
