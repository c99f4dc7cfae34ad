"""Asks through a form in the person's MCP client."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any

from filelens.change.review.proposal import Action, Proposal, Verdict
from filelens.errors import FilelensError, InvalidArgument

MOST_FORM_CHARS = 100_000

type ShowForm = Callable[[str, dict[str, Any]], Future[Any]]
"""From a message and a schema to the action (`accept`, `decline` or `cancel`) and the form's content."""

# Some clients accept a form by themselves when it asks for nothing, so approval is a required field with no default.
_SCHEMA = {
    "type": "object",
    "properties": {
        "approve": {"type": "boolean", "title": "Approve this change"},
        "comment": {"type": "string", "title": "Comment for the agent"},
    },
    "required": ["approve"],
}
_NOT_PLAIN = re.compile(r"(?!\r\n)[^\t\n -~]")


class FormQuestion:
    def __init__(self, show: ShowForm, proposal: Proposal) -> None:
        text = proposal.as_text()
        if len(text) > MOST_FORM_CHARS:
            raise InvalidArgument(
                f"This change takes over {MOST_FORM_CHARS:,} characters to show, too many for the client's form. "
                "Propose it in parts, or have the server started with --ui."
            )
        self._answer = show(_NOT_PLAIN.sub(_visible, f"Review this change before it is made:\n\n{text}"), _SCHEMA)

    def poll(self) -> Verdict | None:
        if not self._answer.done():
            return None
        if self._answer.cancelled():
            return Verdict(Action.PENDING)
        if error := self._answer.exception():
            raise FilelensError(
                f"The client could not show the review ({error}). Call again, or have the server started with --ui."
            )
        return _verdict(*self._answer.result())

    def withdraw(self) -> None:
        self._answer.cancel()


def _verdict(action: str, content: Mapping[str, Any]) -> Verdict:
    if action == "cancel":
        return Verdict(Action.PENDING)
    approved = action == "accept" and content.get("approve") is True
    return Verdict(Action.APPROVE if approved else Action.REJECT, comment=str(content.get("comment") or ""))


def _visible(found: re.Match[str]) -> str:
    """A terminal's escape codes and the marks that reorder text could hide a part of the change."""
    hidden = unicodedata.category(found[0]) in ("Cc", "Cf", "Zl", "Zp")
    return f"<U+{ord(found[0]):04X}>" if hidden else found[0]
