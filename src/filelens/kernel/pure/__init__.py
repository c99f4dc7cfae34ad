"""The kernel in pure Python: the same answers as the extension, without its speed or its index."""

from filelens.kernel.pure.files import count_newlines, is_binary, list_directories, read_stamps
from filelens.kernel.pure.names import FileTable, NameFilter, Targets
from filelens.kernel.pure.scan import Matcher
from filelens.kernel.pure.stop import Stop

__all__ = [
    "NATIVE",
    "FileTable",
    "Matcher",
    "NameFilter",
    "Stop",
    "Targets",
    "count_newlines",
    "describe",
    "is_binary",
    "list_directories",
    "read_stamps",
]

NATIVE = False


def describe() -> str:
    return "pure Python"
