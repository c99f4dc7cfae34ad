"""The tools that change files. Each makes a plan; `change` applies it and words the reply."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from filelens.change import planning
from filelens.change.engine import Applied, Changes
from filelens.change.plan import Plan, Write
from filelens.change.text.edits import Edit
from filelens.errors import InvalidArgument
from filelens.search.query import CLIP_CHARS, Query
from filelens.tools.call import Call, Services
from filelens.tools.declaration import Param, tool
from filelens.tools.reply import Reply, closed, closing_line

_CUT_REMARK_CHARS = 130
"""Room for the remark on what a cut reply leaves out."""

_PATH = Param("path", required=True)
_ENCODING = Param("encoding", str, "Codec of a legacy file, such as cp1252")
_DRY_RUN = Param("dry_run", bool, "Only show the diff", default=False)
_REPLACE_ALL = Param("replaceAll", bool, default=False)


def changes_of(services: Services) -> Changes:
    return services.get(Changes, lambda services: Changes(services.workspace, services.options.journal_size))


def recover(services: Services) -> None:
    changes_of(services).recover()


def change(call: Call, make_plan: Callable[[], Plan], dry_run: bool = False) -> Reply:
    """Every writing tool ends here."""
    changes = changes_of(call.services)
    if dry_run:
        plan = changes.check(make_plan(), call.stop)
        return _reply(call, plan, True, [*plan.remarks, "dry run: nothing was changed"])
    if call.services.options.require_review:
        from filelens.tools.approval import hold

        with changes.turn(call.stop):
            plan = changes.check(make_plan(), call.stop)
        return Reply(hold(call, plan))
    return applied_reply(call, *changes.make(make_plan, call.stop))


def applied_reply(call: Call, plan: Plan, applied: Applied) -> Reply:
    remarks = [*applied.remarks, "" if applied.can_undo else "too large for the journal to take back in turn"]
    return _reply(call, plan, False, [*remarks, f"undo id={applied.id}"])


@tool(
    "write",
    "Create a file, or replace or append to its text; `files` writes several, all or none. Makes parent directories, "
    "and keeps an existing file's encoding and line endings. For part of a file, use edit_file.",
    Param("path"),
    Param("content"),
    Param("mode", choices=("rewrite", "append"), default="rewrite"),
    _ENCODING,
    Param("files", dict, many=True, fields=(_PATH, Param("content", required=True))),
    writes=True,
    destructive=True,
)
def write_file(
    call: Call, *, path: str | None, content: str | None, mode: str, encoding: str | None, files: list[Any] | None
) -> Reply:
    pairs = _one_or_many("path", path, "content", content, "files", files)
    return change(call, lambda: planning.plan_writes(call.workspace, pairs, append=mode == "append", encoding=encoding))


@tool(
    "write",
    "Replace text in files and get the diff. Each oldText must match one place unless replaceAll; line endings, "
    "trailing space and an indentation shift are forgiven. Edits apply in order, all or none; give an edit its own "
    "path to change several files.",
    Param("path"),
    Param(
        "edits",
        dict,
        required=True,
        many=True,
        fields=(
            Param("oldText"),
            Param("newText"),
            _REPLACE_ALL,
            Param("path"),
            Param(
                "changes",
                dict,
                "In place of oldText and newText: several edits to this item's path",
                many=True,
                fields=(Param("oldText", required=True), Param("newText", required=True), _REPLACE_ALL),
            ),
        ),
    ),
    _DRY_RUN,
    _ENCODING,
    writes=True,
    destructive=True,
)
def edit_file(call: Call, *, path: str | None, edits: list[Any], dry_run: bool, encoding: str | None) -> Reply:
    listed = list(_edits(path, edits))
    return change(call, lambda: planning.plan_edits(call.workspace, listed, encoding=encoding, stop=call.stop), dry_run)


@tool(
    "write",
    "Replace every match in a directory or file in one call, all or none, as in renaming a symbol. Gives counts per "
    "file and a diff. A match lies within one line.",
    Param("search_string", required=True),
    Param("replacement", str, "With regex, $1 and ${name} insert groups and $$ a dollar sign", required=True),
    Param("path", default="."),
    Param("regex", bool, default=False),
    Param("case", choices=("sensitive", "insensitive", "smart"), default="sensitive"),
    Param("boundary", choices=("word", "line")),
    Param("glob", str, "Such as *.py; ! excludes", many=True, default=()),
    Param("expected_count", int, "Change nothing unless there are this many matches in all", minimum=0),
    _DRY_RUN,
    writes=True,
    destructive=True,
)
def replace_in_files(
    call: Call,
    *,
    search_string: str,
    replacement: str,
    path: str,
    expected_count: int | None,
    dry_run: bool,
    **options: Any,
) -> Reply | str:
    from filelens.change.replacing import NoMatches, plan_replacement

    query = Query(search_string, **options)
    try:
        return change(
            call, lambda: plan_replacement(call.workspace, path, query, replacement, call.stop, expected_count), dry_run
        )
    except NoMatches as nothing:
        return str(nothing)


@tool("write", "Create a directory and its parents. An existing one is fine.", _PATH, writes=True, idempotent=True)
def create_directory(call: Call, *, path: str) -> Reply:
    return change(call, lambda: planning.plan_directory(call.workspace, path))


@tool(
    "write",
    "Move, rename or copy a file or directory; `operations` does several in order, all or none. The destination is "
    "the whole new path and must not exist.",
    Param("source"),
    Param("destination"),
    Param("copy", bool, default=False),
    Param("operations", dict, many=True, fields=(Param("source", required=True), Param("destination", required=True))),
    writes=True,
    destructive=True,
)
def move_file(
    call: Call, *, source: str | None, destination: str | None, copy: bool, operations: list[Any] | None
) -> Reply:
    pairs = _one_or_many("source", source, "destination", destination, "operations", operations)
    return change(call, lambda: planning.plan_moves(call.workspace, pairs, copy=copy))


@tool(
    "write",
    "Delete a file, link or directory. undo brings it back.",
    _PATH,
    Param("recursive", bool, "Needed for a directory that is not empty", default=False),
    writes=True,
    destructive=True,
)
def delete_file(call: Call, *, path: str, recursive: bool) -> Reply:
    return change(call, lambda: planning.plan_deletion(call.workspace, path, recursive=recursive))


@tool(
    "write",
    "Take back a change, unless its files have changed since.",
    Param("id", str, "From the change's [undo id=...] line. Default: the last change, walking back; HTTP needs it"),
    writes=True,
    destructive=True,
)
def undo(call: Call, *, id: str | None) -> Reply:
    if not id and call.over_http:
        raise InvalidArgument(
            "Clients share this server, so `id` is required. It is in the change's [undo id=...] line."
        )
    return change(call, lambda: changes_of(call.services).plan_undo(id, call.stop))


TOOLS = (write_file, edit_file, replace_in_files, create_directory, move_file, delete_file, undo)


def _one_or_many(
    first: str, first_value: str | None, second: str, second_value: str | None, batch: str, items: list[Any] | None
) -> list[tuple[str, str]]:
    # Clients that must fill in every parameter send empty ones for the form that they do not use.
    if items and not first_value and not second_value:
        return [(item[first], item[second]) for item in items]
    if not items and first_value is not None and second_value is not None:
        return [(first_value, second_value)]
    raise InvalidArgument(f"Give either both `{first}` and `{second}`, or `{batch}` alone.")


def _edits(path: str | None, items: Sequence[Any]) -> Iterator[tuple[str, Edit]]:
    for index, item in enumerate(items):
        if not (where := item["path"] or path):
            raise InvalidArgument(f"Give `path`, for the whole call or in `edits[{index}]`.")
        if item["changes"] and (item["oldText"] or item["newText"]):
            raise InvalidArgument(f"`edits[{index}]` has both `changes` and its own text. Give one or the other.")
        for edit in item["changes"] or [item]:
            if edit["oldText"] is None or edit["newText"] is None:
                raise InvalidArgument(f"`edits[{index}]` needs both `oldText` and `newText`; newText may be empty.")
            yield where, Edit(edit["oldText"], edit["newText"], edit["replaceAll"] or item["replaceAll"])


def _reply(call: Call, plan: Plan, dry: bool, remarks: list[str]) -> Reply:
    """What was done, then the diff, within the budget."""
    room = call.budget - len(closing_line(*remarks)) - _CUT_REMARK_CHARS
    shows_diff = plan.tool in ("edit_file", "replace_in_files")
    lines = list(_report(plan, dry))
    shown = _fitting(lines, room * 2 // 3 if shows_diff else room)
    body = "".join(f"{line}\n" for line in shown)
    cut = [f"{len(lines) - len(shown)} more not listed"] * (len(shown) < len(lines))
    if shows_diff:
        diff, whole = plan.diff(room - len(body))
        if not whole:
            diff, _ = plan.diff(room - len(body), CLIP_CHARS)
            cut.append(
                "diff cut to fit: " + ("narrow the call to see the rest" if dry else "read or grep for the rest")
            )
        body += diff
    return Reply(closed(body.removesuffix("\n"), *cut, *remarks))


def _report(plan: Plan, dry: bool) -> Iterator[str]:
    writes = plan.writes
    if plan.tool == "replace_in_files":
        matches = _counted(sum(step.places for step in writes), "match", "matches")
        yield f"{'Would replace' if dry else 'Replaced'} {matches} in {_counted(len(writes), 'file', 'files')}"
        yield from (f"{step.display}: {step.places}" for step in writes)
    elif plan.tool == "edit_file":
        yield from (f"The edits leave {step.display} as it was" for step in writes if step.changes_nothing)
    elif plan.undoes:
        yield f"Undid {plan.undoes}"
        yield from (f"  {step.describe()}" for step in plan.steps)
    elif plan.steps:
        yield from (_written(step) if isinstance(step, Write) else f"Done: {step.describe()}" for step in plan.steps)
    else:
        yield "The directory exists already"


def _written(step: Write) -> str:
    verb = "Created" if step.original is None else "Left unchanged" if step.changes_nothing else "Wrote"
    return f"{verb} {step.display} ({_counted(step.new_size, 'byte', 'bytes')})"


def _counted(number: int, one: str, several: str) -> str:
    return f"{number} {one if number == 1 else several}"


def _fitting(lines: list[str], room: int) -> list[str]:
    for index, line in enumerate(lines):
        if (room := room - len(line) - 1) < 0:
            return lines[:index]
    return lines
