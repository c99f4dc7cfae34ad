"""When a stat can be trusted to show the next change."""

import os
import time

from filelens.kernel.records import Stamp

_SECOND = 1_000_000_000
_FINE_TICK_NS = 100_000_000
_COARSE_TICK_NS = 2_500_000_000

ABSENT = Stamp(0, 0, 0, 0)


def stamp_of(stat: os.stat_result) -> Stamp:
    return Stamp(stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


def stamp_at(path: bytes) -> Stamp:
    """The stamp of what a path leads to."""
    try:
        # Most of the files asked about are absent, and `access` says so without the cost of an exception.
        return stamp_of(os.stat(path)) if os.access(path, os.F_OK) else ABSENT
    except OSError:
        return ABSENT


def is_settled(stamp: Stamp, read_at_ns: int | None = None) -> bool:
    """False while a second change could fall in the same tick of the file system's clock, and so not show.

    `read_at_ns` is a time no later than the reading that the stamp is to vouch for; by default, now.
    """
    now = time.time_ns() if read_at_ns is None else read_at_ns
    # Where ctime is the creation time only mtime moves. An mtime set far ahead says nothing.
    changed = stamp.mtime_ns if stamp.ctime_ns < stamp.mtime_ns < now + _COARSE_TICK_NS else stamp.ctime_ns
    return now - changed > (_FINE_TICK_NS if changed % _SECOND else _COARSE_TICK_NS)
