"""Makes the plan for each kind of request. It reads, and changes nothing."""

import os
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress

from filelens.change.originals import Originals
from filelens.change.plan import Delete, MakeDirectory, Move, Plan, Step, Write
from filelens.change.text.document import Document
from filelens.change.text.edits import Allowance, Edit, match_edit
from filelens.change.text.forgiving import Forgiven
from filelens.change.text.splices import Splice, compose, result
from filelens.errors import AccessDenied, FilelensError, InvalidArgument, NotFound
from filelens.kernel import kernel
from filelens.kernel.protocol import Stop
from filelens.kernel.records import SNIFF_BYTES
from filelens.read.text import named_codec
from filelens.workspace.location import Location
from filelens.workspace.paths import fold, parse
from filelens.workspace.workspace import Workspace

MOST_ITEMS = 10_000

_FORGIVEN = {
    Forgiven.TRAILING_SPACE: "matched despite trailing space",
    Forgiven.INDENTATION: "matched at another indentation, which the new text took",
}


def new_plan(workspace: Workspace, tool: str, steps: Iterable[Step], remarks: Iterable[str] = ()) -> Plan:
    return Plan(tool, tuple(steps), tuple(dict.fromkeys(remarks)), first_root=workspace.roots[0].directory)


def plan_writes(
    workspace: Workspace, files: Sequence[tuple[str, str]], *, append: bool = False, encoding: str | None = None
) -> Plan:
    """`files` are paths with their content."""
    _check_count(files, "files")
    originals = Originals()
    steps: dict[bytes, Write] = {}
    for path, content in files:
        location = workspace.locate(path, write=True, must_exist=False)
        if append and not location.stat:
            with suppress(NotFound):  # Like an edit, an append goes to an equivalent name.
                location = workspace.locate(path, write=True)
        if location.absolute in steps:
            raise InvalidArgument(f"{location.display} is named twice. Give each file once.")
        old, seen = (originals.open if append else originals.read)(location) if location.stat else (None, None)
        document = Document(location.display, old or b"", encoding)
        if append:
            _require_text(document, encoding)
        splices = document.appended(content) if append else document.rewritten(content)
        steps[location.absolute] = Write(location.absolute, location.display, old, splices, document.encoding, seen)
    return new_plan(workspace, "write_file", steps.values())


def plan_edits(
    workspace: Workspace, edits: Sequence[tuple[str, Edit]], *, encoding: str | None = None, stop: Stop | None = None
) -> Plan:
    """`edits` are paths with an edit each. Each edit sees the text that the earlier ones leave."""
    _check_count(edits, "edits")
    stop = stop or kernel.Stop()
    files: dict[bytes, tuple[str, list[int]]] = {}
    absolute = {path: workspace.locate(path, write=True).absolute for path in dict(edits)}
    for index, (path, _) in enumerate(edits):
        files.setdefault(absolute[path], (path, []))[1].append(index)
    originals, allowance = Originals(), Allowance()
    steps, remarks = [], []
    for path, indexes in files.values():
        location = workspace.locate(path, write=True)
        old, seen = originals.open(location)
        document = Document(location.display, old, encoding)
        _require_text(document, encoding)
        splices: list[Splice] = []
        places = 0
        for index in indexes:
            text = result(document.text, splices) if splices else document.text
            try:
                latest, forgiven = match_edit(text, edits[index][1], location.display, stop, allowance)
            except FilelensError as error:
                if len(edits) == 1 or stop.is_set():
                    raise
                raise type(error)(f"Edit {index + 1} of {len(edits)} failed, so none was made. {error}") from None
            splices = compose(splices, text, latest) if splices else latest
            places += len(latest)
            remarks.append(_FORGIVEN.get(forgiven, ""))
        splices = document.file_splices(splices)
        steps.append(Write(location.absolute, location.display, old, splices, document.encoding, seen, places))
    return new_plan(workspace, "edit_file", steps, filter(None, remarks))


def plan_directory(workspace: Workspace, path: str) -> Plan:
    location = workspace.locate(path, write=True, must_exist=False, directory=True)
    if location.stat and not location.is_directory:
        raise InvalidArgument(f"{location.display} exists and is not a directory. Choose another name.")
    steps = [] if location.stat else [MakeDirectory(location.absolute, location.display)]
    return new_plan(workspace, "create_directory", steps)


def plan_moves(workspace: Workspace, moves: Sequence[tuple[str, str]], *, copy: bool = False) -> Plan:
    """`moves` are sources with their destinations, made in order: one may use a name that an earlier one frees."""
    _check_count(moves, "operations")
    steps: list[Step] = []
    for source_text, target_text in moves:
        source = _entry(workspace, source_text, write=not copy, must_exist=not steps)
        target = _entry(workspace, target_text, must_exist=False, directory=source.is_directory)
        if target_text.endswith("/") and source.stat and not source.is_directory:
            raise InvalidArgument(f"The destination must include the new name, as in {target.display}/NAME.")
        destination = target.absolute
        typed = os.path.basename(parse(target_text.rstrip("/")))
        if destination == source.absolute and fold(typed) == fold(target.name):
            # On a file system that ignores case, the gate answers with the spelling that is to change.
            destination = destination.removesuffix(target.name) + typed
        if destination == source.absolute:
            raise InvalidArgument(f"{source.display} is both source and destination. Give the path that it should get.")
        steps.append(Move(source.absolute, destination, source.display, workspace.display(destination), copy))
    return new_plan(workspace, "move_file", steps)


def plan_deletion(workspace: Workspace, path: str, *, recursive: bool = False, directory_only: bool = False) -> Plan:
    location = _entry(workspace, path)
    if directory_only and not location.is_directory:
        raise InvalidArgument(f"{location.display} is not a directory. Use delete_file.")
    if location.stat and stat.S_ISREG(location.stat.st_mode):
        require_write_bits(location.display, location.stat)
    step = Delete(location.absolute, location.display, recursive and location.is_directory)
    return new_plan(workspace, "delete_file", [step])


def require_write_bits(name: str, status: os.stat_result) -> None:
    if not status.st_mode & 0o222:
        raise AccessDenied(
            f"{name} is read-only (mode {stat.S_IMODE(status.st_mode):03o}). If it should change, run chmod u+w on it."
        )


def _entry(
    workspace: Workspace, path: str, *, write: bool = True, must_exist: bool = True, directory: bool = False
) -> Location:
    """The entry itself. A closing slash would lead through a link, to what the caller did not name."""
    while len(path) > 1 and path.endswith(("/", "/.")):
        path = path[:-1]
    return workspace.locate(path, write=write, follow=False, must_exist=must_exist, directory=directory)


def _require_text(document: Document, encoding: str | None) -> None:
    if not named_codec(encoding) and kernel.is_binary(document.content[:SNIFF_BYTES]):
        raise InvalidArgument(f"{document.name} is binary. If it is text after all, pass its `encoding`.")


def _check_count(items: Sequence[object], name: str) -> None:
    if not 0 < len(items) <= MOST_ITEMS:
        raise InvalidArgument(f"`{name}` holds {len(items):,} items. Give from 1 to {MOST_ITEMS:,}.")
