"""The `sessions` group: start a search, page through it while it runs, stop it. Every reply is JSON."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from filelens.errors import FilelensError
from filelens.kernel import kernel
from filelens.kernel.protocol import Stop
from filelens.read.metadata import ranked
from filelens.search.engine import Search, file_filters
from filelens.search.listing import with_prefix
from filelens.search.query import Query
from filelens.search.remarks import shortfalls
from filelens.search.rows import MEMBER_MARK
from filelens.search.sessions import Session, Sessions, Work
from filelens.tools.call import Call
from filelens.tools.declaration import Param, tool
from filelens.tools.grep import CASES, CONTEXT, SEARCH_OPTIONS, read_query
from filelens.tools.listing import path_finder
from filelens.tools.registry import explain
from filelens.workspace.globs import has_glob_characters
from filelens.workspace.location import Location
from filelens.workspace.paths import split_names

_FIRST_REPLY_SECONDS = 0.25
_STOP_SECONDS = 2.0
_PAGE = 100
_SHOWN_CHARS = 80
_MEMBER = re.compile(rf"(?is)(.*?\.zip){MEMBER_MARK.decode()}(.+)")
_UNSET = ("regex", "case")
"""Options whose defaults depend on `search_type`."""
_SESSION_ID = Param("session_id", required=True)

_json = partial(json.dumps, ensure_ascii=False, separators=(",", ":"))


def _content(call: Call, location: Location, query: Query, stop: Stop) -> Work:
    search = Search(call.workspace, location, query, stop)
    show_paths = with_prefix(call.workspace.display_prefix(location.root))

    def work() -> Work:
        with closing(iter(search)) as found:
            for rows in found:
                names = rows.each_row(map(_json, show_paths(rows.paths)))
                if query.output in ("files", "count"):
                    counts = (f',"count":{count}' * (query.output == "count") for count in rows.numbers)
                    yield [f'{{"file":{name}{count}}}' for name, count in zip(names, counts, strict=True)]
                else:
                    columns = zip(names, rows.numbers, rows.marks, map(_json, rows.lines), strict=True)
                    yield [
                        f'{{"file":{name},"line":{number},"{"match" if mark == ":" else "context"}":{text}}}'
                        for name, number, mark, text in columns
                    ]
        return shortfalls(search, show_paths) + ["stopped at max_results"] * search.limited

    return work()


def _with_case(pattern: str, case: str) -> str:
    """Left alone, a glob heeds letter case and a substring does not."""
    ignore = case == "insensitive" or (case == "smart" and pattern == pattern.lower())
    if not has_glob_characters(pattern):
        return pattern if ignore or not pattern else f"**/*{pattern}*"

    def both_cases(part: re.Match[str]) -> str:
        other = part[0].swapcase()
        return f"[{part[0]}{other}]" if len(other) == 1 and other != part[0] else part[0]

    return re.sub(r"\\.|\[[^\]]*\]|\w", both_cases, pattern) if ignore else pattern


def _names(call: Call, location: Location, query: Query, stop: Stop) -> Work:
    location.require_directory()
    matching = path_finder(location, query.pattern, "", file_filters(query))
    show_paths = with_prefix(call.workspace.display_prefix(location.root))
    stop = kernel.Stop(query.timeout_ms and query.timeout_ms / 1000, stop)

    def work() -> Work:
        survey = call.workspace.survey(location, stop, include_ignored=query.include_ignored)
        found: Iterator[list[bytes]] = map(split_names, matching(survey, b"", stop))
        if query.sort_by != "path":
            pairs = ranked(location.root.anchor, list(chain.from_iterable(found)), query.sort_by, stop)
            found = iter([[path for _, path in pairs]])
        left = query.max_results
        for paths in found:
            yield [f'{{"file":{_json(name)}}}' for name in show_paths(paths[:left])]
            if left is not None and (left := left - len(paths)) < 0:
                return ["stopped at max_results"]
        return []

    return work()


def _unless_shifted(work: Work, call: Call, mark: int) -> Work:
    """A session outlives its call, so it checks for itself that no blocked file moved while it read."""
    with closing(work):
        while True:
            try:
                found = next(work)
            except StopIteration as end:
                return list(end.value)
            call.workspace.shifts.check(mark)
            yield found


def _state(session: Session) -> dict[str, Any]:
    # Read in this order, a search that is complete never shows a count that is short.
    complete = session.done.is_set()
    state = {"session_id": session.id, "is_complete": complete, "total_results": len(session.results)}
    return state | ({"warning": "; ".join(session.remarks)} if session.remarks else {})


def _still_visible(call: Call) -> Callable[[str], bool]:
    """Rules can change after a result was found, and they take effect on the next call."""
    verdicts: dict[str, bool] = {}

    def is_visible(result: str) -> bool:
        name = json.loads(result)["file"]
        if name not in verdicts:
            inside = _MEMBER.fullmatch(name)
            archive, member = inside.groups() if inside else (name, "")
            try:
                location = call.workspace.locate(archive, must_exist=bool(member))
                verdicts[name] = not (member and call.workspace.denies_member(location, member.encode()))
            except FilelensError:
                verdicts[name] = False
        return verdicts[name]

    return is_visible


def _page(call: Call, session: Session, offset: int, length: int) -> str:
    state = _state(session)
    total = state["total_results"]
    end = offset = min(offset, total) if offset >= 0 else max(total + offset, 0)
    room = call.budget - len(_json(state | {"has_more_results": False, "next_offset": total, "results": []}))
    shown: list[str] = []
    is_visible = _still_visible(call)
    for result in session.results[offset : min(offset + length, total)]:
        if is_visible(result):
            if len(result) >= room and shown:
                break
            if len(result) >= room:
                result = _json({key: value for key, value in json.loads(result).items() if key in ("file", "line")})
            shown.append(result)
            room -= len(result) + 1
        end += 1
    state |= {"has_more_results": end < total or not state["is_complete"], "next_offset": end}
    return f'{_json(state)[:-1]},"results":[{",".join(shown)}]}}'


@tool(
    "sessions",
    "Start a background search for file names (a glob or a substring) or content (a regex unless literal_search).",
    Param("path", required=True),
    Param("pattern", required=True),
    Param("search_type", choices=("files", "content"), default="files"),
    Param("literal_search", bool, default=False),
    Param("case_mode", choices=CASES),
    *CONTEXT,
    *(replace(each, default=None, description="") if each.name in _UNSET else each for each in SEARCH_OPTIONS),
)
def start_search(
    call: Call,
    *,
    path: str,
    pattern: str,
    search_type: str,
    literal_search: bool,
    case_mode: str | None,
    **options: Any,
) -> str:
    regex = not literal_search and options["regex"] is not False
    case = case_mode or options["case"]
    sought = _with_case(pattern, case) if case and search_type == "files" else pattern
    query = read_query(sought, options | {"regex": regex, "case": case})
    mark = call.workspace.shifts.mark(call.stop)
    location = call.workspace.locate(path)

    def begin(stop: Stop) -> Work:
        work = (_content if search_type == "content" else _names)(call, location, query, stop)
        return _unless_shifted(work, call, mark)

    about = {"search_type": search_type, "pattern": pattern[:_SHOWN_CHARS], "path": location.display[-_SHOWN_CHARS:]}
    session = call.services.get(Sessions).start(about, begin, explain)
    session.done.wait(_FIRST_REPLY_SECONDS)
    return _page(call, session, 0, _PAGE)


@tool(
    "sessions",
    "A page of a search's results. Go on from next_offset; a negative offset counts from the end.",
    _SESSION_ID,
    Param("offset", int, default=0),
    Param("length", int, default=_PAGE, minimum=1),
)
def get_more_search_results(call: Call, *, session_id: str, offset: int, length: int) -> str:
    return _page(call, call.services.get(Sessions).get(session_id), offset, length)


@tool("sessions", "Stop a search. What it has found can still be read.", _SESSION_ID)
def stop_search(call: Call, *, session_id: str) -> str:
    session = call.services.get(Sessions).get(session_id)
    session.stop.set()
    session.done.wait(_STOP_SECONDS)
    return _json(_state(session))


@tool("sessions", "The searches that are running or can still be read, oldest first.")
def list_searches(call: Call) -> str:
    sessions = [_state(session) | session.about for session in call.services.get(Sessions).all()]
    left_out = 0
    while (
        len(text := _json({"sessions": sessions[left_out:]} | ({"older": left_out} if left_out else {}))) > call.budget
    ):
        left_out += 1
    return text


TOOLS = (start_search, get_more_search_results, stop_search, list_searches)
