"""The flag and deadline that long work polls."""

import math
import time


class Stop:
    def __init__(self, seconds: float | None = None, parent: Stop | None = None) -> None:
        self._deadline = math.inf if seconds is None else time.monotonic() + seconds
        self._parent = parent

    def set(self, after: float = 0) -> None:
        self._deadline = min(self._deadline, time.monotonic() + after)

    def is_set(self) -> bool:
        return self.remaining() <= 0

    def remaining(self) -> float:
        own = self._deadline - time.monotonic()
        return min(own, self._parent.remaining()) if self._parent else own
