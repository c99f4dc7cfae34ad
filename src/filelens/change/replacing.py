"""Plans a replacement across a tree: the search engine finds the files, and its matcher the spans in each."""

import re
from collections.abc import Callable, Iterator

from filelens.change.originals import Originals
from filelens.change.plan import Plan, Write
from filelens.change.planning import new_plan, require_write_bits
from filelens.change.text.document import Document, following_endings, utf8
from filelens.change.text.edits import Allowance
from filelens.change.text.splices import Splice
from filelens.errors import AccessDenied, FilelensError, InvalidArgument, NotFound
from filelens.kernel import kernel
from filelens.kernel.protocol import Matcher, Stop
from filelens.search.engine import Search
from filelens.search.planner import looks_like_regex
from filelens.search.query import DEFAULT_TIMEOUT_MS, Query
from filelens.search.remarks import passed_over, shortfalls
from filelens.workspace.workspace import Workspace

_REFERENCE = re.compile(rb"\$(?:(\$)|(\d+)|\{(\w+)\})")
_LISTED_FILES = 10

type Expand = Callable[[bytes, tuple[int, ...]], bytes]
"""From a text and a match's spans in it to what replaces the match."""


class NoMatches(NotFound):
    """There is nothing to replace, which is an empty result and no failure."""


def plan_replacement(
    workspace: Workspace, path: str, query: Query, replacement: str, stop: Stop, expected_count: int | None = None
) -> Plan:
    if not query.pattern:
        raise InvalidArgument("`search_string` is empty. Give the text to replace.")
    top = workspace.locate(path)
    search = Search(workspace, top, query._replace(output="files"), stop)
    if search.plan.needs_multiline:
        raise InvalidArgument("A match never crosses a line. For text of several lines, use edit_file.")
    matcher = search.plan.matcher
    expand = _expander(utf8(replacement), matcher if query.regex else None)
    found = [relative for rows in search for relative in rows.paths]
    if not search.complete:
        reasons = shortfalls(search, lambda paths: [workspace.display(top.root.directory + path) for path in paths])
        raise _incomplete("it timed out" if search.timed_out else "; ".join(reasons))
    deadline = kernel.Stop(DEFAULT_TIMEOUT_MS / 1000, stop)
    steps = list(_writes(workspace, [top.root.directory + relative for relative in found], matcher, expand, deadline))
    count = sum(step.places for step in steps)
    if expected_count is not None and count != expected_count:
        counts = [f"{step.display}: {step.places}" for step in steps[:_LISTED_FILES]]
        raise InvalidArgument(
            "\n".join(
                [
                    f"Found {count} matches in {len(steps)} files, not the expected {expected_count}, so nothing was "
                    "changed. Use dry_run to see them all, then correct the search or the count.",
                    *counts,
                ]
            )
        )
    if not steps:
        skipped = passed_over(search.tally, search.skipped)
        hint = " If search_string is a regex, pass regex=true." * (not query.regex and looks_like_regex(query.pattern))
        raise NoMatches(f"No matches found, so nothing was changed.{f' Skipped: {skipped}.' if skipped else ''}{hint}")
    return new_plan(workspace, "replace_in_files", steps)


def _incomplete(reason: str) -> FilelensError:
    return FilelensError(
        f"The search was incomplete ({reason}), so nothing was changed. Narrow `path` or `glob`, or simplify the regex."
    )


def _writes(workspace: Workspace, paths: list[bytes], matcher: Matcher, expand: Expand, stop: Stop) -> Iterator[Write]:
    originals, allowance = Originals(), Allowance()
    for path in paths:
        try:
            location = workspace.locate(path, write=True, follow=False)
            old, seen = originals.read(location)
            require_write_bits(location.display, seen.stat)
        except AccessDenied as refusal:
            raise FilelensError(f"{refusal} Nothing was changed; `glob` or `path` can leave that file out.") from None
        document = Document(location.display, old)
        text = document.text[:]
        matches = matcher.find_all(text, stop)
        if matches is None or stop.is_set():
            raise _incomplete(f"matching timed out or gave up in {location.display}")
        allowance.spend(len(matches), 0)
        splices = []
        for spans in matches:
            splices.append(Splice(spans[0], spans[1], new := expand(text, spans)))
            allowance.spend(0, len(new))
        if matches:
            splices = document.file_splices(following_endings(text, splices))
            yield Write(location.absolute, location.display, old, splices, document.encoding, seen, len(matches))


def _expander(replacement: bytes, matcher: Matcher | None) -> Expand:
    if matcher is None:
        return lambda text, spans: replacement
    groups = matcher.group_numbers()
    parts: list[bytes | int] = []
    done = 0
    for reference in _REFERENCE.finditer(replacement):
        name = (reference[2] or reference[3] or b"").decode()
        if name and name not in groups:
            raise InvalidArgument(
                f"The replacement uses {reference[0].decode()}, but the regex has no such group. "
                "Write ${1}0 for a group before a digit, and $$ for a plain dollar sign."
            )
        parts += replacement[done : reference.start()], groups[name] if name else b"$"
        done = reference.end()
    parts.append(replacement[done:])
    # A group that did not take part has the span (-1, -1), which is empty.
    return lambda text, spans: b"".join(
        [part if isinstance(part, bytes) else text[spans[2 * part] : spans[2 * part + 1]] for part in parts]
    )
