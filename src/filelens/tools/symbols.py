"""What `read_file` answers for `outline` and `symbol`."""

from collections.abc import Sequence

from filelens.errors import Cancelled, NotFound
from filelens.kernel import kernel
from filelens.read.outline import lookup
from filelens.read.outline.engine import Definition, check_parsable
from filelens.read.outline.files import outline_file
from filelens.read.outline.languages import NoOutline
from filelens.read.source import Source
from filelens.read.views import Rows, Span
from filelens.tools.call import Call
from filelens.tools.excerpts import Excerpt

PARSE_SECONDS = 20
_NAMES_IN_A_REMARK = 200


def outline_excerpt(call: Call, source: Source, symbol: str | None) -> Excerpt:
    """A row a definition, indented by depth; with `symbol`, only those inside it."""
    definitions = _definitions(call, source)
    if symbol:
        named = _named(definitions, symbol, source)
        spans, names = _spans(named), {one.name for one in named}
        definitions = [
            one
            for one in definitions
            if names & {one.name, *one.owners} or any(first <= one.line <= last for first, last in spans)
        ]
    rows = [
        f"{'  ' * min(one.depth, 20)}{one.first_line}-{one.last_line} {one.signature}"
        for one in definitions
        if one.kind != "member" or symbol
    ]
    # `var x, y` is two definitions with one row.
    return Excerpt(
        Rows(list(dict.fromkeys(rows))), "" if rows else "no definitions were found; read the file without `outline`"
    )


def symbol_spans(call: Call, source: Source, symbol: str) -> tuple[Sequence[Span], str]:
    """The lines of every definition of that name, and a remark that lists them if there are several."""
    found = lookup.find(_definitions(call, source), symbol)
    found = found or _named(_definitions(call, source, bindings=True), symbol, source)
    if len(found) == 1:
        return _spans(found), ""
    listed = ", ".join(f"{one.qualified_name} {one.first_line}-{one.last_line}" for one in found)
    if len(listed) > _NAMES_IN_A_REMARK:
        listed = listed[:_NAMES_IN_A_REMARK].rpartition(", ")[0] + ", ..."
    return _spans(found), f"{len(found)} definitions: {listed}"


def outline_hint(source: Source) -> str:
    """For a file that may be cut."""
    try:
        check_parsable(source.name, source.head, source.size)
    except NoOutline:
        return ""
    return "outline=true lists its definitions and symbol=NAME reads one"


def _definitions(call: Call, source: Source, bindings: bool = False) -> list[Definition]:
    try:
        return outline_file(source, kernel.Stop(PARSE_SECONDS, call.stop), bindings=bindings)[1]
    except NoOutline as error:
        reason = str(error)
    except Cancelled:
        if call.stop.is_set():
            raise
        reason = f"Parsing took over {PARSE_SECONDS} s."
    raise NoOutline(
        f"Cannot find definitions in {source.display}. {reason} "
        "Use read_file_grep to find a name in it, then read_file_range."
    )


def _named(definitions: list[Definition], symbol: str, source: Source) -> list[Definition]:
    if found := lookup.find(definitions, symbol):
        return found
    nearest = lookup.nearest(definitions, symbol)
    raise NotFound(
        f"{source.display} has no definition of {symbol[:200]!r}."
        + (f" Nearest: {', '.join(nearest)}." if nearest else "")
        + " Use outline=true to list this file's definitions, or read_files_grep with output=definitions for others."
    )


def _spans(definitions: Sequence[Definition]) -> list[tuple[int, int]]:
    """Their lines, with overlaps joined."""
    spans: list[tuple[int, int]] = []
    for first, last in sorted((one.first_line, one.last_line) for one in definitions):
        if spans and first <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(last, spans[-1][1]))
        else:
            spans.append((first, last))
    return spans
