"""Hands freed memory back to the system after a question on a large tree."""

import ctypes
import sys


def release_freed_memory() -> None:
    """glibc keeps what each thread has freed, and a question leaves tens of megabytes with whichever thread ran it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
