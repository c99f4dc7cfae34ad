"""Keeps reads apart from the changes that move blocked files or rewrite the rules over them.

Such a change is safe before and after. But a read that overlaps it could judge a path by the old tree and open it in
the new one, or meet the tree half-way, so what it found must not be shown.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from filelens.errors import Cancelled, FilelensError

if TYPE_CHECKING:
    from filelens.kernel.protocol import Stop


_TRIES = 4
_POLL_SECONDS = 0.02
_OVERLAPPED = "Ignored files were moved, or their rules changed, while this was being read. Ask again."


class Shifts:
    def __init__(self) -> None:
        self._count = 0
        """Odd while a shift is under way."""
        self._lock = threading.Lock()

    @contextmanager
    def shifting(self) -> Iterator[None]:
        with self._lock:
            self._count += 1
            try:
                yield
            finally:
                self._count += 1

    def mark(self, stop: Stop) -> int:
        """Waits for a shift to end. Pass the result to `check` after reading, and before showing what was read."""
        while (count := self._count) % 2:
            if stop.is_set():
                raise Cancelled
            if self._lock.acquire(timeout=_POLL_SECONDS):
                self._lock.release()
        return count

    def check(self, mark: int) -> None:
        if self._count != mark:
            raise FilelensError(_OVERLAPPED)

    def undisturbed[T](self, read: Callable[[], T], stop: Stop) -> T:
        """The outcome of a read that no shift overlapped. Even its error could tell something of a blocked file."""
        for _ in range(_TRIES):
            mark = self.mark(stop)
            try:
                result = read()
            except Exception:
                if self._count == mark:
                    raise
            else:
                if self._count == mark:
                    return result
        raise FilelensError(_OVERLAPPED)
