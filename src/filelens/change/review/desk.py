"""A server's reviews: finding them, and keeping their number and memory bounded."""

import threading

from filelens.change.review.proposal import Proposal
from filelens.change.review.state import Review, Revision
from filelens.errors import NotFound

MOST_REVIEWS = 200
MOST_BYTES = 256 << 20


class Desk:
    """Safe between threads."""

    def __init__(self) -> None:
        self.has_web_ui = False
        """Then it is the only place to answer, so that holding the agent's connection is never enough to approve."""
        self._reviews: dict[str, Review] = {}
        self._lock = threading.Lock()

    def submit(
        self, proposal: Proposal, request: object = None, review: Review | None = None
    ) -> tuple[Review, Revision]:
        """Without `review`, a repeat of an uncommitted proposal joins its review, so that a person is asked once."""
        with self._lock:
            review = review or self._review_of(proposal) or Review(proposal, request)
            self._reviews[review.handle] = review
        revision = review.propose(proposal, request)
        self._make_room(review)
        return review, revision

    def find(self, handle: str) -> Review:
        if review := self._reviews.get(handle):
            return review
        raise NotFound(
            f"There is no review {handle[:40]!r}. Reviews end with the server, and only the latest {MOST_REVIEWS} are "
            "kept. Propose the change again, without a session_path."
        )

    def newest_first(self) -> list[Review]:
        with self._lock:
            return sorted(self._reviews.values(), key=lambda review: -review.current.time)

    def close(self) -> None:
        for review in self.newest_first():
            review.current.close()

    def _review_of(self, proposal: Proposal) -> Review | None:
        still_open = (review for review in self._reviews.values() if not review.committed)
        return next((review for review in still_open if review.current.proposal.does_the_same_as(proposal.plan)), None)

    def _make_room(self, newest: Review) -> None:
        with self._lock:
            others = [review for review in self._reviews.values() if review is not newest]
            size = sum(review.current.proposal.size for review in self._reviews.values())
            for review in sorted(others, key=lambda review: (not _is_finished(review), review.current.time)):
                if len(self._reviews) <= MOST_REVIEWS and size <= MOST_BYTES:
                    break
                size -= review.current.proposal.size
                del self._reviews[review.handle]
                review.current.close()


def _is_finished(review: Review) -> bool:
    return review.committed or review.current.turned_down
