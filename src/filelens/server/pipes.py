"""Lines in and bytes out on the process's standard streams, served by the event loop itself.

The SDK's own stdio transport goes through a thread three times a message, which takes longer than an indexed search.
Streams that the loop cannot watch (a regular file, anything on Windows) are read on a thread and written in place.
"""

import asyncio
import os
import stat
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress

LONGEST_LINE = 128 << 20
_READ_BYTES = 1 << 16
_PIPE_BYTES = 1 << 20


def claim_standard_streams() -> tuple[int, int]:
    """Private descriptors for the protocol. Stray prints and child processes then get stderr and an empty stdin."""
    source, sink = os.dup(0), os.dup(1)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(sys.stderr.fileno(), 1)
    return source, sink


def _can_watch(descriptor: int) -> bool:
    mode = os.fstat(descriptor).st_mode
    return os.name == "posix" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))


class LineReader:
    """Hands each line to `on_line`, or None for one past LONGEST_LINE, then calls `on_end`."""

    def __init__(self, descriptor: int, on_line: Callable[[bytes | None], None], on_end: Callable[[], None]) -> None:
        self._descriptor, self._on_line, self._on_end = descriptor, on_line, on_end
        self._loop = asyncio.get_running_loop()
        self._partial = bytearray()
        self._overlong = False
        if _can_watch(descriptor):
            self._loop.add_reader(descriptor, self._read_ready)
        else:
            if os.name == "posix":
                os.set_blocking(descriptor, True)
            threading.Thread(target=self._read_on_thread, name="stdin", daemon=True).start()

    def _read(self) -> bytes:
        try:
            return os.read(self._descriptor, _READ_BYTES)
        except BlockingIOError:
            raise
        except OSError:
            return b""

    def _read_ready(self) -> None:
        with suppress(BlockingIOError):
            if not (data := self._read()):
                self._loop.remove_reader(self._descriptor)
            self._take(data)

    def _read_on_thread(self) -> None:
        with suppress(RuntimeError):  # the loop has closed
            while data := self._read():
                self._loop.call_soon_threadsafe(self._take, data)
            self._loop.call_soon_threadsafe(self._take, b"")

    def _take(self, data: bytes) -> None:
        *lines, rest = (data or b"\n").split(b"\n")
        for line in lines:
            if self._overlong:
                self._on_line(None)
            elif (line := bytes(self._partial + line) if self._partial else line).strip():
                self._on_line(line)
            self._partial.clear()
            self._overlong = False
        self._partial += rest
        if len(self._partial) > LONGEST_LINE:
            self._partial.clear()
            self._overlong = True
        if not data:
            self._on_end()


class Writer:
    """Writes in order and never blocks on a pipe: what does not fit waits for the reader."""

    def __init__(self, descriptor: int, on_broken: Callable[[], None]) -> None:
        self._descriptor, self._on_broken = descriptor, on_broken
        self._loop = asyncio.get_running_loop()
        self._waiting: deque[memoryview] = deque()
        self._flushed = asyncio.Event()
        self._flushed.set()
        if _can_watch(descriptor):
            os.set_blocking(descriptor, False)
            if sys.platform == "linux":
                import fcntl

                with suppress(OSError):  # not a pipe, or past the user's allowance
                    fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def write(self, data: bytes) -> None:
        self._waiting.append(memoryview(data))
        if self._flushed.is_set():
            self._flush()

    async def close(self, seconds: float) -> None:
        """Gives the reader a while to take the rest, and leaves the pipe as the next process to share it expects."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._flushed.wait(), seconds)
        if _can_watch(self._descriptor):
            os.set_blocking(self._descriptor, True)

    def _flush(self) -> None:
        try:
            while self._waiting:
                written = os.write(self._descriptor, self._waiting[0])
                if rest := self._waiting.popleft()[written:]:
                    self._waiting.appendleft(rest)
        except BlockingIOError:
            if self._flushed.is_set():
                self._flushed.clear()
                self._loop.add_writer(self._descriptor, self._flush)
            return
        except OSError:
            self._waiting.clear()
            self._on_broken()
        if not self._flushed.is_set():
            self._loop.remove_writer(self._descriptor)
            self._flushed.set()
