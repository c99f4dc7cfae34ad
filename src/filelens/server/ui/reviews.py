"""The Reviews page: what waits for a person, and their answer."""

from filelens.change.plan import Write
from filelens.change.review.desk import Desk
from filelens.change.review.proposal import Action, Proposal, is_editable, remark_on, text_of, with_endings_of
from filelens.change.review.state import Outdated, Review, Revision
from filelens.errors import InvalidArgument
from filelens.server.ui.api import Json
from filelens.tools.call import Call
from filelens.tools.declaration import Param

MOST_EDITABLE_BYTES = 2 << 20

_REVISION = Param("revision", int, required=True)
_FILE = Param("file", int, required=True, minimum=0)
TEXT_PARAMS = (_REVISION, _FILE)
ANSWER_PARAMS = (
    _REVISION,
    Param("action", required=True, choices=(Action.APPROVE, Action.REVIEW, Action.REJECT)),
    Param("comment", default=""),
    Param("edits", dict, many=True, default=(), fields=(_FILE, Param("text", required=True))),
)


def list_reviews(call: Call) -> Json:
    return {"reviews": [_headline(review, review.current) for review in call.services.get(Desk).newest_first()]}


def show_review(call: Call, *, handle: str) -> Json:
    review = call.services.get(Desk).find(handle)
    revision = review.current
    verdict = revision.verdict
    shown = Proposal(verdict.edited) if verdict.edited else revision.proposal
    files = [
        {
            "path": step.display,
            "created": step.old is None,
            "diff": diff,
            "remark": remark_on(step),
            "editable": _can_edit(step),
        }
        for step, diff in zip(shown.writes, shown.diffs, strict=True)
    ]
    details = {"operations": shown.operations, "files": files, "comment": verdict.comment, "edited": bool(verdict.diff)}
    return _headline(review, revision) | details


def proposed_text(call: Call, *, handle: str, revision: int, file: int) -> Json:
    return {"text": _editable_text(_as_shown(call, handle, revision).proposal, file).decode()}


def answer_review(call: Call, *, handle: str, revision: int, action: str, comment: str, edits: list[Json]) -> Json:
    shown = _as_shown(call, handle, revision)
    texts = {
        edit["file"]: with_endings_of(_editable_text(shown.proposal, edit["file"]), edit["text"].encode())
        for edit in edits
    }
    shown.answer(shown.proposal.verdict(Action(action), texts, comment.strip()))
    return {}


def _as_shown(call: Call, handle: str, number: int) -> Revision:
    """An answer counts only for the revision that the person had before them."""
    revision = call.services.get(Desk).find(handle).current
    if revision.number != number:
        raise Outdated("The agent has revised this change since it was shown. Look at the new version.")
    return revision


def _headline(review: Review, revision: Revision) -> Json:
    plan = revision.proposal.plan
    return {
        "handle": review.handle,
        "revision": revision.number,
        "state": "COMMITTED" if review.committed else revision.verdict.action,
        "tool": plan.tool,
        "summary": plan.summary or "no change",
        "time": revision.time,
    }


def _can_edit(step: Write) -> bool:
    return step.new_size <= MOST_EDITABLE_BYTES and is_editable(step)


def _editable_text(proposal: Proposal, file: int) -> bytes:
    if file >= len(proposal.writes) or not _can_edit(step := proposal.writes[file]):
        raise InvalidArgument(f"This change has no file {file} that can be edited here. Send a comment instead.")
    return text_of(step, step.new)
