"""The `filelens` command: picks a sub-command and imports only that, so that each starts as fast as it can."""

import atexit
import gc
import os
import sys
from importlib import import_module

from filelens.errors import FilelensError

_MODULES = {
    "serve": "serve",
    "grep": "grep",
    "call": "call",
    "undo": "journal",
    "history": "journal",
    "schemas": "schemas",
    "config": "config",
}


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    # Without a stderr, `print(file=sys.stderr)` would write among the protocol's messages.
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    if not argv or argv[0] not in _MODULES:
        argv = ["serve", *argv]
    module = _MODULES[argv[0]]
    # Most of what a command makes lasts to its end, so the usual collections would only slow its start and its exit.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    try:
        # A module that serves several sub-commands is told which.
        status: int = import_module(f"filelens.cli.{module}").main(argv[1:] if module == argv[0] else argv)
        sys.stdout.flush()
    except FilelensError as error:
        print(f"filelens: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has all it wants. Without this the interpreter's last flush would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status
