"""Picks the compiled kernel or its pure twin: `from filelens.kernel import kernel`."""

import os
from importlib import import_module
from typing import cast

from filelens.kernel.protocol import Kernel


def _load() -> Kernel:
    if os.environ.get("FILELENS_PURE", "0") in ("", "0"):
        try:
            return cast(Kernel, import_module("filelens._fastscan"))
        except ImportError:
            pass
    return cast(Kernel, import_module("filelens.kernel.pure"))


kernel = _load()
