"""The life of one review. A verdict belongs to one revision, is given once, and exists only in memory."""

import secrets
import threading
import time
from collections.abc import Callable

from filelens.change.plan import Plan
from filelens.change.review.asking import Asker, Question
from filelens.change.review.proposal import Action, Proposal, Verdict
from filelens.errors import Cancelled, FilelensError
from filelens.kernel.protocol import Stop

_POLL_SECONDS = 0.05
_UNANSWERED = Verdict(Action.PENDING)
_NOT_APPROVED = {
    Action.PENDING: "Nobody has answered yet. Call propose_and_review with this session_path to keep waiting.",
    Action.REVIEW: "The person sent it back. Revise it with propose_and_review.",
    Action.REJECT: "The person rejected it. Ask them what they want instead.",
}


class Outdated(FilelensError):
    """The revision has been answered or replaced."""


class Revision:
    """One proposal and the answer to it."""

    def __init__(self, proposal: Proposal, number: int, request: object) -> None:
        self.proposal = proposal
        self.number = number
        self.request = request
        """The arguments that made it, to tell waiting from revising."""
        self.time = time.time()
        self.verdict = _UNANSWERED
        self.reported = False
        """The agent has been told the verdict."""
        self._question: Question | None = None
        self._closed = False
        self._settled = threading.Event()
        self._lock = threading.RLock()

    @property
    def latest_plan(self) -> Plan:
        return self.verdict.edited or self.proposal.plan

    @property
    def turned_down(self) -> bool:
        """The agent knows that this was not approved, so proposing it again is a new question."""
        return self.reported and self.verdict.action != Action.APPROVE

    def ask(self, asker: Asker, again: bool = False) -> None:
        """Puts the question, unless it is answered or, without `again`, still open."""
        with self._lock:
            self.poll()
            if not self._settled.is_set() and (again or not self._question):
                self.withdraw_question()
                self._question = asker(self.proposal)

    def answer(self, verdict: Verdict) -> None:
        with self._lock:
            if self._settled.is_set():
                raise Outdated("This change has been answered or revised meanwhile. Look at it again.")
            self.verdict = verdict
            self._settled.set()

    def poll(self) -> bool:
        """Takes up an answer that has come in. False if the question was put away unanswered."""
        with self._lock:
            if self._settled.is_set() or not self._question:
                return True
            try:
                verdict = self._question.poll()
            except FilelensError:
                self.withdraw_question()
                raise
            if verdict and verdict.action == Action.PENDING:
                self.withdraw_question()
                return False
            if verdict:
                self.answer(verdict)
            return True

    def wait(self, seconds: float, stop: Stop) -> Verdict:
        deadline = time.monotonic() + seconds
        while self.poll() and time.monotonic() < deadline and not self._settled.wait(_POLL_SECONDS):
            if stop.is_set():
                raise Cancelled
        verdict = self.verdict
        if self._closed and verdict.action == Action.PENDING:
            raise Outdated("This proposal was replaced or dropped before anyone answered it.")
        self.reported = verdict.action != Action.PENDING
        return verdict

    def withdraw_question(self) -> None:
        with self._lock:
            question, self._question = self._question, None
            if question:
                question.withdraw()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._settled.set()
            self.withdraw_question()


class Review:
    def __init__(self, proposal: Proposal, request: object) -> None:
        self.handle = f"review-{secrets.token_hex(8)}"
        self.current = Revision(proposal, 1, request)
        self.committed = False
        self._lock = threading.Lock()

    def propose(self, proposal: Proposal, request: object) -> Revision:
        """The revision that stands for this proposal. Any other than the current one starts with no verdict."""
        with self._lock:
            self.require_open()
            if self.current.turned_down or not self.current.proposal.does_the_same_as(proposal.plan):
                self.current.close()
                self.current = Revision(proposal, self.current.number + 1, request)
            return self.current

    def commit[T](self, apply: Callable[[Plan], T]) -> T:
        """Hands the approved plan to `apply`. An attempt that fails changes nothing, and may be repeated."""
        with self._lock:
            self.require_open()
            self.current.poll()
            if reason := _NOT_APPROVED.get(self.current.verdict.action):
                raise FilelensError(f"This change is not approved, so nothing was written. {reason}")
            result = apply(self.current.latest_plan)
            self.committed = True
            self.current.close()
            return result

    def require_open(self) -> None:
        if self.committed:
            raise FilelensError(
                "This review has been committed already, and an approval works once. "
                "For another change, call again without the session_path."
            )
