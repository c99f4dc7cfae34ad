"""A plan as a person sees it, and the way from the text that they edited back to a plan."""

import io
import os
from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from filelens.change.plan import Move, Plan, Write
from filelens.change.text.alignment import shared_lines
from filelens.change.text.diff import diff_between
from filelens.errors import InvalidArgument

MOST_DIFF_CHARS = 8_000_000


class Action(StrEnum):
    PENDING = "PENDING"
    APPROVE = "APPROVE"
    REVIEW = "REVIEW"
    REJECT = "REJECT"


class Verdict(NamedTuple):
    action: Action
    edited: Plan | None = None
    """The plan with the person's edits, if they made any."""
    diff: str = ""
    """Those edits."""
    comment: str = ""


class Proposal:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.writes = plan.writes
        self.operations = [step.describe() for step in plan.steps if not isinstance(step, Write)]
        self.size = sum(len(step.old or b"") + step.new_size for step in self.writes)
        self.diffs: list[str] = []
        """One for each write, and never cut: nobody should approve what they could not see."""
        room = MOST_DIFF_CHARS
        for step in self.writes:
            diff, whole = plan._replace(steps=(step,)).diff(room)
            if not whole:
                raise InvalidArgument(
                    f"This change's diff is over {MOST_DIFF_CHARS:,} characters, too long for a person to review. "
                    "Propose it in parts."
                )
            self.diffs.append(diff)
            room = max(1, room - len(diff))

    @property
    def only_write(self) -> Write | None:
        """The step, if all that the plan does is write one file."""
        return self.writes[0] if len(self.writes) == len(self.plan.steps) == 1 else None

    @property
    def paths(self) -> list[bytes]:
        steps = self.plan.steps
        return [step.path for step in steps] + [step.source for step in steps if isinstance(step, Move)]

    def does_the_same_as(self, plan: Plan) -> bool:
        return _effect(self.plan) == _effect(plan)

    def as_text(self) -> str:
        """The whole change, for a place that can show only one text."""
        remarks = [f"{step.display}: {remark}" for step in self.writes if (remark := remark_on(step))]
        listed = [f"{line}\n" for line in self.operations + remarks]
        return "".join(listed + self.diffs) or "no change\n"

    def verdict(self, action: Action, texts: Mapping[int, bytes], comment: str = "") -> Verdict:
        """`texts` are the person's versions of some writes, by index, in UTF-8."""
        revised: dict[bytes, Write] = {}
        diff = ""
        for index, text in texts.items():
            step = self.writes[index]
            if text != (proposed := text_of(step, step.new)):
                revised[step.path] = step.revised(_as_saved(step, text))
                diff += diff_between(os.fsencode(step.display), proposed, text)
        steps = tuple(revised.get(step.path, step) if isinstance(step, Write) else step for step in self.plan.steps)
        return Verdict(
            action, self.plan._replace(steps=steps, tool="commit_review") if revised else None, diff, comment
        )


def text_of(step: Write, content: bytes) -> bytes:
    """A version of the step's file as UTF-8 without a BOM."""
    if step.codec == "utf-8":
        return content.removeprefix(step.encoding.bom)
    return step.encoding.decode(content).encode()


def is_editable(step: Write) -> bool:
    """Whether the new bytes survive a trip through a text box, which holds no lone CR and no bad byte."""
    text = step.encoding.decode(step.new)
    try:
        return "\r" not in text.replace("\r\n", "") and "\0" not in text and step.encoding.encode(text) == step.new
    except UnicodeError:
        return False


def with_endings_of(proposed: bytes, text: bytes) -> bytes:
    """Undoes a text box's change of every line ending to LF. An edited line ends as the one before it does."""
    if b"\r\n" not in proposed:
        return text
    old, new = io.BytesIO(proposed).readlines(), io.BytesIO(text.replace(b"\r\n", b"\n")).readlines()
    kept = {j: old[i] for i, j in shared_lines([line.replace(b"\r\n", b"\n") for line in old], new)}
    previous = old[0]
    for index, line in enumerate(new):
        previous = new[index] = kept.get(index, line.replace(b"\n", b"\r\n") if previous.endswith(b"\r\n") else line)
    return b"".join(new)


def remark_on(step: Write) -> str:
    """What a diff of the text does not show."""
    if step.codec != "utf-8":
        return f"saved as {step.encoding.describe()}"
    return "left as it is" if step.changes_nothing else ""


def _as_saved(step: Write, text: bytes) -> bytes:
    try:
        return step.encoding.bom + text if step.codec == "utf-8" else step.encoding.encode(text.decode())
    except UnicodeError:
        raise InvalidArgument(
            f"{step.display} is saved as {step.codec}, which cannot hold all of the edited text. Use other characters."
        ) from None


def _effect(plan: Plan) -> object:
    steps = [(step.path, step.old, step.new) if isinstance(step, Write) else (type(step), step) for step in plan.steps]
    return steps, plan.expected, plan.undoes
