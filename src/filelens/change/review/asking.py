"""What a review needs from any way of asking a person."""

from collections.abc import Callable
from typing import Protocol

from filelens.change.review.proposal import Proposal, Verdict


class Question(Protocol):
    """One proposal, put before a person."""

    def poll(self) -> Verdict | None:
        """Their answer so far. PENDING says that they put the question away, and raising that it never arrived."""

    def withdraw(self) -> None: ...


type Asker = Callable[[Proposal], Question]
