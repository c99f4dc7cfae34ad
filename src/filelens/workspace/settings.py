"""What the operator chose: the roots, the rules and the search resources."""

import os
import sys
from typing import NamedTuple


def default_state_dir() -> str:
    """Where the journal, reviews and the HTTP token live."""
    if chosen := os.environ.get("FILELENS_STATE_DIR"):
        return os.path.abspath(os.path.expanduser(chosen))
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    elif sys.platform == "darwin":
        base = "~/Library/Application Support"
    else:
        base = os.environ.get("XDG_STATE_HOME", "")
        base = base if os.path.isabs(base) else "~/.local/state"
    return os.path.join(os.path.expanduser(base), "filelens")


def default_threads() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(NamedTuple):
    writable: tuple[str, ...] = ()
    read_only: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    ignore_files: tuple[str, ...] = ()
    """More file names to read as deny files."""
    gitignore: str = "block"
    """`block`, `hide` or `off`."""
    state_dir: str = default_state_dir()
    index: bool = True  # type: ignore[assignment]  # Hides tuple.index, which nothing needs.
    index_memory: int = 192 << 20
    threads: int = default_threads()
    resident: bool = True
    """False for a single command: nothing is watched or kept, and walks stream."""
