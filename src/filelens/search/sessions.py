"""Searches that run in the background and keep what they find, within limits of number, memory and idleness."""

import secrets
import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from filelens.errors import Cancelled, FilelensError, NotFound
from filelens.kernel import kernel

if TYPE_CHECKING:
    from filelens.kernel.protocol import Stop

MAX_SESSIONS = 16
MAX_SESSION_BYTES = 16 << 20
IDLE_SECONDS = 600.0

_RESULT_OVERHEAD = 64

type Work = Generator[list[str], None, list[str]]
"""Yields results, each as JSON, and returns remarks on what it left out."""


class Session:
    def __init__(self, about: dict[str, str], stop: Stop, work: Work, explain: Callable[[Exception], str]) -> None:
        self.id = secrets.token_hex(6)
        self.about, self.stop = about, stop
        self.results: list[str] = []
        self.remarks: list[str] = []
        self.used = time.monotonic()
        self.done = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(work, explain), name="filelens-session", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def _run(self, work: Work, explain: Callable[[Exception], str]) -> None:
        size = 0
        try:
            with closing(work):
                while size < MAX_SESSION_BYTES:
                    self.results += (found := next(work))
                    size += sum(map(len, found)) + _RESULT_OVERHEAD * len(found)
            self.remarks = [f"stopped at the limit of {MAX_SESSION_BYTES >> 20} MB of results: narrow the search"]
        except StopIteration as end:
            self.remarks = end.value
        except Cancelled:
            self.remarks = ["stopped before its end"]
        except Exception as error:
            self.remarks = [explain(error)]
        finally:
            self.done.set()


class Sessions:
    """Idle sessions are dropped when any is next used, so that an idle server runs no timer."""

    def __init__(self) -> None:
        self._sessions: dict[str, Session] = {}
        self._lock = threading.Lock()

    def start(
        self, about: dict[str, str], begin: Callable[[Stop], Work], explain: Callable[[Exception], str]
    ) -> Session:
        stop = kernel.Stop()
        session = Session(about, stop, begin(stop), explain)
        with self._lock:
            self._expire()
            if len(self._sessions) >= MAX_SESSIONS:
                if not (finished := [other for other in self._sessions.values() if other.done.is_set()]):
                    raise FilelensError(f"{MAX_SESSIONS} searches are running. End one with stop_search, or wait.")
                del self._sessions[min(finished, key=lambda other: other.used).id]
            self._sessions[session.id] = session
        session.start()
        return session

    def get(self, session_id: str) -> Session:
        with self._lock, suppress(KeyError):
            self._expire()
            session = self._sessions[session_id]
            session.used = time.monotonic()
            return session
        raise NotFound(
            f"No search has the id {session_id[:40]!r}; it may have expired. See list_searches, or start again."
        )

    def all(self) -> list[Session]:
        with self._lock:
            self._expire()
            return list(self._sessions.values())

    def close(self) -> None:
        for session in self.all():
            session.stop.set()

    def _expire(self) -> None:
        for session in [each for each in self._sessions.values() if time.monotonic() - each.used > IDLE_SECONDS]:
            self._sessions.pop(session.id).stop.set()
