"""Reads rule files, and keeps each one's parsed form for as long as the file stays the same."""

import os
import stat
import time
from typing import NamedTuple

from filelens.kernel.anchor import READ_FLAGS
from filelens.kernel.records import Stamp
from filelens.workspace.paths import as_directory, fold, trail
from filelens.workspace.rules.ruleset import Kind, RuleSet
from filelens.workspace.stamps import is_settled, stamp_of

MAX_RULE_FILE_BYTES = 16 << 20
_MAX_KEPT = 50_000
_UNREADABLE = b"* # everything, because this file could not be read"


class RuleFile(NamedTuple):
    stamp: Stamp | None
    """None while the stamp cannot vouch for the content."""
    content: bytes
    rules: RuleSet


class RuleFiles:
    def __init__(self) -> None:
        self.unread: set[bytes] = set()
        """The files whose last reading failed, perhaps for a passing reason."""
        self._kept: dict[tuple[bytes, bool, bool], RuleFile] = {}

    def read(
        self, kind: Kind, path: bytes, at: tuple[bytes, int | None], follow: bool, ignore_case: bool = False
    ) -> RuleSet | None:
        """The rules in the file called `path`, which is opened by `at`; None if it is not a regular file.

        A deny file that cannot be read denies everything. An ignore file that cannot counts as empty, as in git.
        """
        key = (path, kind is Kind.DENY, ignore_case)
        kept = self._kept.get(key)
        now = time.time_ns()
        stamp = None
        try:
            status = os.stat(at[0], dir_fd=at[1], follow_symlinks=follow)
            if not stat.S_ISREG(status.st_mode):
                return None
            if kept and kept.stamp == stamp_of(status):
                return kept.rules
            content = read_small(at, status.st_size)
            stamp = stamp_of(status)
            self.unread.discard(path)
        except FileNotFoundError, NotADirectoryError:
            return None
        except OSError as error:
            if kind is not Kind.DENY and isinstance(error, PermissionError):
                return None
            self.unread.add(path)
            content = _UNREADABLE if kind is Kind.DENY else b"*"
        rules = kept.rules if kept and kept.content == content else RuleSet.from_file(kind, path, content, ignore_case)
        if len(self._kept) >= _MAX_KEPT:
            self._kept.clear()
        self._kept[key] = RuleFile(stamp if stamp and is_settled(stamp, now) else None, content, rules)
        return rules


def source_keys(files: list[bytes]) -> list[bytes]:
    """The prefixes that a folded path, ended by `/`, starts with if changing it would change one of these files."""
    return [fold(as_directory(path)) for file in files for path in trail(file)]


def read_small(at: tuple[bytes, int | None], size: int = 1 << 16) -> bytes:
    """A file that is expected to hold about `size` bytes. A FIFO in its place does not block."""
    descriptor = os.open(at[0], READ_FLAGS, dir_fd=at[1])
    try:
        content = os.read(descriptor, min(size, MAX_RULE_FILE_BYTES) + 1)
        while len(content) != size and (more := os.read(descriptor, 1 << 20)) and len(content) <= MAX_RULE_FILE_BYTES:
            content += more
    finally:
        os.close(descriptor)
    if len(content) > MAX_RULE_FILE_BYTES:
        raise OSError("too large for a rule file")
    return content
