"""How to take a change back: gathered while it is made, stored in the journal, and read back as a plan."""

import json
from typing import Any

from filelens.change.originals import Originals
from filelens.change.plan import Delete, MakeDirectory, Move, Plan, RemoveDirectory, Restore, Step, Write
from filelens.change.planning import new_plan
from filelens.change.storage import trees
from filelens.change.storage.journal import Payload, as_path, to_json
from filelens.change.text.large import chunks_of
from filelens.change.text.splices import Splice, inverse
from filelens.errors import FilelensError
from filelens.read.text import detect
from filelens.workspace.workspace import Workspace


class ChangedSince(FilelensError):
    def __init__(self, name: str, undoes: str | None) -> None:
        if undoes:
            advice = "Undo the later changes to it first, or put it right with an edit."
            super().__init__(f"{name} has changed since change {undoes}, so nothing was undone. {advice}")
        else:
            super().__init__(f"{name} has changed since this change was planned, so nothing was changed. Start again.")


class Reversal:
    """Each method notes the opposite of one step, in the order that the steps are made."""

    def __init__(self) -> None:
        self.expected: list[tuple[bytes, str]] = []
        """Paths with the fingerprint that the change left each with."""
        self._steps: list[tuple[Any, ...]] = []
        self._old_bytes: list[bytes] = []
        self._kept: list[bytes] = []
        self._size = 0

    def rewrote(self, step: Write) -> None:
        back = inverse(step.original or b"", step.splices)
        self._steps.append(("write", step.path, step.codec, [(start, end, len(old)) for start, end, old in back]))
        self._old_bytes.append(b"".join([old for _, _, old in back]))

    def created(self, path: bytes, is_directory: bool = False) -> None:
        self._steps.append(("delete", path, is_directory))

    def made_directory(self, path: bytes) -> None:
        self._steps.append(("rmdir", path))

    def removed_directory(self, path: bytes, mode: int) -> None:
        self._steps.append(("mkdir", path, mode))

    def moved(self, source: bytes, target: bytes) -> None:
        self._steps.append(("move", source, target))

    def deleted(self, path: bytes, kept: bytes, size: int, blocked: list[tuple[bytes, bool]]) -> None:
        self._steps.append(("restore", path, kept, blocked))
        self._kept.append(kept)
        self._size += size

    def payload(self) -> Payload:
        steps = to_json({"steps": self._steps[::-1], "expected": self.expected})
        old_bytes = b"".join(reversed(self._old_bytes))
        return Payload(steps, old_bytes, self._kept, self._size + len(steps) + len(old_bytes))


def plan_reversal(workspace: Workspace, change: str, stored: str, old_bytes: bytes) -> Plan:
    record = json.loads(stored)
    expected = {as_path(path): mark for path, mark in record["expected"]}
    originals = Originals()
    steps: list[Step] = []
    offset = 0
    for kind, text, *details in record["steps"]:
        path = as_path(text)
        name = workspace.display(path)
        match kind, details:
            case "write", [codec, spans]:
                location = workspace.locate(path, write=True, follow=False, must_exist=False)
                if not location.stat or location.is_directory or location.absolute != path:
                    raise ChangedSince(name, change)
                content, seen = originals.open(location)
                if trees.digest(chunks_of(content)) != expected.pop(path):
                    raise ChangedSince(name, change)
                splices = []
                for start, end, length in spans:
                    splices.append(Splice(start, end, old_bytes[offset : offset + length]))
                    offset += length
                steps.append(Write(path, name, content, splices, detect(content[:4], codec), seen))
            case "delete", [is_directory]:
                steps.append(Delete(path, name, recursive=is_directory))
            case "rmdir", []:
                steps.append(RemoveDirectory(path, name))
            case "mkdir", [mode]:
                steps.append(MakeDirectory(path, name, mode))
            case "move", [moved_to]:
                steps.append(Move(as_path(moved_to), path, workspace.display(as_path(moved_to)), name))
            case "restore", [kept, blocked]:
                steps.append(
                    Restore(as_path(kept), path, name, tuple((as_path(entry), kind) for entry, kind in blocked))
                )
    return new_plan(workspace, "undo", steps)._replace(expected=tuple(expected.items()), undoes=change)
