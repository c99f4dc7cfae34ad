"""The Search page: the first hits of a query, and a file's lines, each cut into plain and matching pieces."""

import time
from itertools import pairwise
from typing import Any

from filelens.kernel import kernel
from filelens.kernel.protocol import Stop
from filelens.read.line_index import LineIndex
from filelens.read.pages import PLAIN, Position, read_page
from filelens.read.source import Source
from filelens.search.engine import Search
from filelens.search.planner import compile_query
from filelens.search.query import Query
from filelens.search.remarks import passed_over, shortfalls
from filelens.server.ui.api import Json
from filelens.tools.call import Call
from filelens.tools.declaration import Param
from filelens.workspace.paths import display

MOST_HITS = 500
MOST_VIEWED_LINES = 1000
VIEWED_LINE_CHARS = 5000
TIMEOUT_MS = 10_000
_BATCH_BYTES = 1 << 15
_MOST_MARKS = 100
_MARKING_SECONDS = 1.0

_QUERY_PARAMS = (
    Param("pattern", required=True),
    *(Param(name, bool, default=False) for name in ("regex", "case", "word")),
)
SEARCH_PARAMS = (*_QUERY_PARAMS, Param("path", default=""), Param("glob", many=True, default=()))
VIEW_PARAMS = (
    *_QUERY_PARAMS,
    Param("path", required=True),
    Param("first", int, required=True, minimum=1),
    Param("last", int, required=True, minimum=1),
)


def find_hits(call: Call, *, path: str, glob: list[str], **asked: Any) -> Json:
    started = time.perf_counter()
    query = _query(**asked)._replace(glob=glob, max_results=MOST_HITS, timeout_ms=TIMEOUT_MS)
    location = call.workspace.locate(path or ".")
    search = Search(call.workspace, location, query, call.stop, output_limit=_BATCH_BYTES)
    found = list(search)
    milliseconds = (time.perf_counter() - started) * 1000

    prefix, marker = call.workspace.display_prefix(location.root), _Marker(query, call.stop)
    files: dict[bytes, list[Json]] = {}
    for rows in found:
        names = rows.each_row(rows.paths)
        for name, number, line in zip(names, rows.numbers, rows.lines, strict=True):
            files.setdefault(name, []).append({"line": number, "pieces": marker.pieces(line)})
    remarks = shortfalls(search, lambda names: [display(prefix + name) for name in names])
    if search.timed_out:  # that remark comes first, and advises an argument which the page lacks
        remarks[0] = f"Stopped after {TIMEOUT_MS // 1000} s, so matches may be missing: narrow the folder or pattern"
    if not files and (counts := passed_over(search.tally, search.skipped)):
        remarks.append(f"Skipped: {counts}")
    return {
        "files": [{"path": display(prefix + name), "hits": hits} for name, hits in files.items()],
        "more": search.limited,
        "milliseconds": milliseconds,
        "remarks": remarks,
    }


def view_file(call: Call, *, path: str, first: int, last: int, **asked: Any) -> Json:
    last = min(last, first + MOST_VIEWED_LINES - 1)
    lines: list[str] = []
    with Source(call.workspace.locate(path)) as source:
        index = LineIndex(source, call.workspace.settings.threads, call.stop)
        while (number := first + len(lines)) <= last and (offset := index.offset_of(number)) is not None:
            page = read_page(source, Position(offset, number), last, VIEWED_LINE_CHARS, PLAIN)
            lines += [page.rows[0] + " …"] if page.splits_line else page.lines()
            if page.next is None:
                break
        more = index.offset_of(last + 1) is not None
    marker = _Marker(_query(**asked), call.stop)
    return {"first": first, "lines": [marker.pieces(line) for line in lines], "more": more}


def _query(pattern: str, regex: bool, case: bool, word: bool) -> Query:
    return Query(pattern, regex, "sensitive" if case else "insensitive", "word" if word else None)


class _Marker:
    """Uses the search's own matcher: a browser's regexes would disagree with it."""

    def __init__(self, query: Query, stop: Stop) -> None:
        self._matcher = compile_query(query).matcher
        self._stop = kernel.Stop(_MARKING_SECONDS, stop)

    def pieces(self, line: str) -> list[str]:
        """Plain and matching text by turns, starting with plain."""
        text = line.encode()
        spans = [] if self._stop.is_set() else self._matcher.find_all(text, self._stop) or []
        cuts = [edge for start, end, *_ in spans[:_MOST_MARKS] if end > start for edge in (start, end)]
        return [text[start:end].decode(errors="replace") for start, end in pairwise([0, *cuts, len(text)])]
