"""Makes changes take turns, across threads and processes. The system frees every lock here when its holder dies."""

import contextlib
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from filelens.change.storage.disk import join
from filelens.errors import Cancelled
from filelens.kernel.protocol import Stop
from filelens.workspace.layout import upwards

try:
    import fcntl
except ImportError:
    fcntl = None  # type: ignore[assignment]

_POLL_SECONDS = 0.001
_LONGEST_POLL_SECONDS = 0.02
_DIRECTORY_PATIENCE_SECONDS = 10


@contextmanager
def among_threads(lock: threading.RLock, stop: Stop) -> Iterator[None]:
    while not lock.acquire(timeout=0.1):
        if stop.is_set():
            raise Cancelled
    try:
        yield
    finally:
        lock.release()


@contextmanager
def among_processes(directory: bytes, roots: Sequence[bytes], stop: Stop) -> Iterator[None]:
    """Excludes whoever shares the journal's `directory`, and whoever has another but writes in these roots."""
    with ExitStack() as held:
        # Whoever waits holds the queue, so that a busy process cannot take the lock straight back.
        with _file_lock(join(directory, b"queue.lock"), stop):
            held.enter_context(_file_lock(join(directory, b"turn.lock"), stop))
        if fcntl:
            _lock_roots(held, roots, stop)
        yield


@contextmanager
def _file_lock(path: bytes, stop: Stop) -> Iterator[None]:
    with ExitStack() as held:
        if fcntl:
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
            held.callback(os.close, descriptor)
            _wait_for(lambda: _try_flock(descriptor, fcntl.LOCK_EX), stop)
        else:
            # SQLite knows each platform's way to lock a file.
            database = held.enter_context(contextlib.closing(sqlite3.connect(path, timeout=0, isolation_level=None)))
            _wait_for(lambda: _try_exclusive(database), stop)
        yield


def _lock_roots(held: ExitStack, roots: Sequence[bytes], stop: Stop) -> None:
    """Roots exclusively and what lies above them shared, so that a root also excludes one nested in it.

    Other programs may lock directories too, and some file systems cannot. The change then goes ahead: it still checks
    that its originals are unchanged.
    """
    modes = {path: fcntl.LOCK_SH for root in roots for path in upwards(root)} | dict.fromkeys(roots, fcntl.LOCK_EX)
    deadline = time.monotonic() + _DIRECTORY_PATIENCE_SECONDS

    def lock(descriptor: int, mode: int) -> None:
        held.callback(os.close, descriptor)
        _wait_for(lambda: _try_flock(descriptor, mode) or time.monotonic() > deadline, stop)

    for path, mode in sorted(modes.items()):
        with contextlib.suppress(OSError):
            lock(os.open(path, os.O_RDONLY | os.O_DIRECTORY), mode)


def _wait_for(attempt: Callable[[], bool], stop: Stop) -> None:
    # Polled, because a blocked lock call could not be cancelled.
    pause = _POLL_SECONDS
    while not attempt():
        if stop.is_set():
            raise Cancelled
        time.sleep(pause)
        pause = min(pause * 1.1, _LONGEST_POLL_SECONDS)


def _try_flock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _try_exclusive(database: sqlite3.Connection) -> bool:
    try:
        database.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True
