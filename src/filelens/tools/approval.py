"""Puts a plan before a person, waits, and words their answer. Shared by the review tools and `--require-review`."""

import json
from bisect import bisect_right
from functools import partial

from filelens.change.plan import Plan
from filelens.change.review.asking import Asker
from filelens.change.review.desk import Desk
from filelens.change.review.editor import EditorQuestion, diff_command
from filelens.change.review.form import FormQuestion
from filelens.change.review.proposal import Action, Proposal, Verdict
from filelens.change.review.state import Review, Revision
from filelens.errors import Cancelled, FilelensError
from filelens.tools.call import Call

WAIT_SECONDS = 50.0
"""Under the minute after which some clients give up on a call."""

_FORM = "the client's form"
_NEXT = {
    Action.APPROVE: "Nothing is written yet. Call commit_review with session_path and original_path.",
    Action.REVIEW: "Not approved. Follow the feedback and propose again; with session_path, old_string may quote the "
    "person's version.",
    Action.REJECT: "Nothing was written. Ask the person before trying again.",
    Action.PENDING: "No answer yet. To keep waiting, repeat the call, or call propose_and_review with session_path and "
    "an empty new_string.",
}


def hold(call: Call, plan: Plan, request: object = None, review: Review | None = None) -> str:
    """`plan` has been checked. With `review`, it is a revision of that."""
    _way_to_ask(call)  # Fails before a review that nobody could answer is opened.
    return await_verdict(call, *call.services.get(Desk).submit(Proposal(plan), request, review))


def await_verdict(call: Call, review: Review, revision: Revision) -> str:
    place, asker = _way_to_ask(call)
    in_form = place == _FORM
    if asker:
        # A stateless client shows a form only in answer to a call, so each new call needs its own.
        revision.ask(asker, again=in_form and call.stateless)
    call.progress(f"waiting for a person to answer in {place}")
    try:
        verdict = revision.wait(WAIT_SECONDS, call.stop)
    except Cancelled:
        if in_form:
            revision.withdraw_question()
        raise
    steps = revision.proposal.plan.steps
    return _worded(call.budget, review.handle, steps[0].display if steps else ".", verdict, place)


def _way_to_ask(call: Call) -> tuple[str, Asker | None]:
    if call.services.get(Desk).has_web_ui:
        return "the web UI (the server printed its link on stderr)", None
    if command := diff_command():
        place = "their editor (adding a blank line at the end and saving approves)"
        return place, partial(EditorQuestion, command, call.workspace.settings.state_dir)
    if call.elicit:
        return _FORM, partial(FormQuestion, call.elicit)
    raise FilelensError(
        "There is no way to ask a person, so nothing was proposed or written. Start the server with --ui, set "
        "FILELENS_DIFF_COMMAND to an editor's diff command, or use a client that supports MCP elicitation."
    )


def _worded(budget: int, handle: str, path: str, verdict: Verdict, place: str) -> str:
    """Valid JSON within the budget, whatever has to be shortened for that."""
    reply: dict[str, object] = {"session_path": handle, "user_action": verdict.action, "next": _NEXT[verdict.action]}
    details = {"original_path": path}
    if verdict.action == Action.PENDING:
        details["waiting_in"] = place
    if verdict.comment:
        details["user_comment"] = verdict.comment
    if verdict.diff or verdict.action == Action.REVIEW:
        details["user_feedback_diff"] = verdict.diff

    def dumped(most: int) -> str:
        cut = [name for name, text in details.items() if len(text) > most]
        shown = {name: text[:most] for name, text in details.items()}
        return json.dumps(reply | shown | ({"cut_to_fit": cut} if cut else {}), ensure_ascii=False)

    if len(whole := dumped(budget)) <= budget:
        return whole
    return dumped(bisect_right(range(1, budget), budget, key=lambda most: len(dumped(most))))
