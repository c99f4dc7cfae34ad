"""The tools that propose a change to a person and write it once approved. Neither can give the approval."""

from contextlib import suppress

from filelens.change import planning
from filelens.change.plan import Plan
from filelens.change.review.desk import Desk
from filelens.change.review.proposal import Action, Proposal
from filelens.change.review.state import Revision
from filelens.change.storage.disk import is_within
from filelens.change.text.document import Document
from filelens.change.text.edits import Allowance, Edit, match_edit
from filelens.change.text.splices import spliced
from filelens.errors import FilelensError, InvalidArgument, NotFound
from filelens.tools.approval import await_verdict, hold
from filelens.tools.call import Call
from filelens.tools.declaration import Param, tool
from filelens.tools.reply import Reply
from filelens.tools.writing import applied_reply, changes_of


@tool(
    "review",
    "Show a person a change to one file and wait for their answer; nothing is written. user_action is APPROVE (then "
    "call commit_review), REVIEW (see user_feedback_diff), REJECT, or PENDING after 50 s.",
    Param("path", required=True),
    Param("new_string", required=True),
    Param("old_string", str, "The text to replace. Leave out to propose the whole file", default=""),
    Param("expected_replacements", int, "Default 1", default=1, minimum=1),
    Param(
        "session_path",
        str,
        "From an earlier reply. With the same strings or empty ones it keeps waiting; with others it revises",
    ),
    writes=True,
)
def propose_and_review(
    call: Call, *, path: str, new_string: str, old_string: str, expected_replacements: int, session_path: str | None
) -> str:
    edit = Edit(old_string, new_string, expected=expected_replacements)
    review = call.services.get(Desk).find(session_path) if session_path else None
    if review is None:
        plan = _plan_on_file(call, path, edit)
    else:
        review.require_open()
        if not old_string and not new_string:
            return await_verdict(call, review, review.current)
        plan = _plan_revision(call, path, edit, review.current)
    return hold(call, changes_of(call.services).check(plan._replace(tool=call.tool), call.stop), edit, review)


@tool(
    "review",
    "Write a change that a person has approved: exactly what they approved, once, and only if the original is "
    "unchanged.",
    Param("session_path", required=True),
    Param("original_path", str, "The path that the change is to", required=True),
    writes=True,
    destructive=True,
)
def commit_review(call: Call, *, session_path: str, original_path: str) -> Reply:
    review = call.services.get(Desk).find(session_path)
    review.require_open()
    _require_subject(call, original_path, review.current.proposal)
    plan, applied = review.commit(lambda plan: (plan, changes_of(call.services).apply(plan, call.stop)))
    return applied_reply(call, plan, applied)


TOOLS = (propose_and_review, commit_review)


def _plan_on_file(call: Call, path: str, edit: Edit) -> Plan:
    if edit.old:
        return planning.plan_edits(call.workspace, [(path, edit)], stop=call.stop)
    return planning.plan_writes(call.workspace, [(path, edit.new)])


def _plan_on_draft(call: Call, draft: Plan, edit: Edit) -> Plan:
    [step] = draft.writes
    document = Document(f"the proposed {step.display}", step.new, None if step.codec == "utf-8" else step.codec)
    splices, _ = match_edit(document.text, edit, document.name, call.stop, Allowance())
    return draft._replace(steps=(step.revised(spliced(step.new, document.file_splices(splices))),))


def _plan_revision(call: Call, path: str, edit: Edit, last: Revision) -> Plan:
    """The old text may be quoted from the file or from the last version; what the agent saw last is tried first."""
    if not last.proposal.only_write:
        raise InvalidArgument(
            "This review is not of one file's text, so it cannot be revised here. Pass an empty new_string to keep "
            "waiting, or call the writing tool with other arguments."
        )
    _require_subject(call, path, last.proposal)
    try:
        changes_of(call.services).check(last.proposal.plan, call.stop)
    except FilelensError:  # The file has changed, so the last version is of no use.
        return _plan_on_file(call, path, edit)
    if edit == last.request:
        return last.proposal.plan
    attempts = [lambda: _plan_on_file(call, path, edit), lambda: _plan_on_draft(call, last.latest_plan, edit)]
    another_try = isinstance(last.request, Edit) and edit.old == last.request.old
    if edit.old and not another_try and (last.verdict.action == Action.REVIEW or last.verdict.edited):
        attempts.reverse()
    try:
        return attempts[0]()
    except NotFound as first_failure:
        try:
            return attempts[1]()
        except NotFound, InvalidArgument:
            raise first_failure from None


def _require_subject(call: Call, path: str, proposal: Proposal) -> None:
    """A path that the change names will do; so will the directory that a bulk replacement was asked for."""
    if not proposal.paths:
        return
    in_bulk = proposal.plan.tool == "replace_in_files"
    # As a move or a deletion reads a path, then as a write does, then as an edit.
    for follow, must_exist in ((False, False), (True, False), (True, True)):
        with suppress(NotFound):
            given = call.workspace.locate(path, follow=follow, must_exist=must_exist).absolute
            if given in proposal.paths or (in_bulk and all(is_within(each, given) for each in proposal.paths)):
                return
    raise InvalidArgument(f"This review is of {proposal.plan.steps[0].display}, not {path}. Pass that path.")
