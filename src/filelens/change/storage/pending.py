"""A change under way, as the journal records it, and how to settle one that failed or whose process died.

Every change is a list of renames. Whether one has happened shows in where its inode is, so nothing is logged between
them, and settling may itself be interrupted and repeated.
"""

import logging
import os
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from filelens.change.storage import trees
from filelens.change.storage.disk import Disk, is_within, join
from filelens.change.storage.journal import Journal, as_path
from filelens.workspace.layout import split
from filelens.workspace.rules.builtin import TEMPORARY_PREFIX

_log = logging.getLogger(__name__)


class Rename(NamedTuple):
    source: bytes
    target: bytes
    inode: int
    links: int
    built: str = ""
    """The fingerprint of a source that the change built. A rollback removes it only while it still has that."""
    swap: bool = False
    """The target exists, and the old file ends up at `source` or at `aside`."""

    @property
    def aside(self) -> bytes:
        return self.source + b"~"


@dataclass
class Pending:
    id: str
    roots: list[bytes]
    scratch: list[bytes] = field(default_factory=list)
    """Discarded at the end, whichever way the change goes."""
    renames: list[Rename] = field(default_factory=list)
    """To be rolled back. Committing empties it."""
    emptied: list[bytes] = field(default_factory=list)
    """Trees to clear of their empty directories. Committing fills it."""

    @classmethod
    def from_record(cls, change: str, record: Any) -> Pending:
        roots, scratch, emptied = ([as_path(path) for path in record[key]] for key in ("roots", "scratch", "emptied"))
        renames = [Rename(as_path(source), as_path(target), *rest) for source, target, *rest in record["renames"]]
        return cls(change, roots, scratch, renames, emptied)

    def record(self) -> dict[str, Any]:
        return {"roots": self.roots, "scratch": self.scratch, "renames": self.renames, "emptied": self.emptied}

    def directories(self) -> set[bytes]:
        """Those whose entries the renames change."""
        return {split(path)[0] for rename in self.renames for path in (rename.source, rename.target)}

    def settle(self, journal: Journal) -> None:
        """Rolls back what is not committed, and clears up."""
        disk = Disk([*self.roots, journal.directory])
        if self.renames:
            for rename in reversed(self.renames):
                for stranded in _unswap(disk, rename) if rename.swap else _unrename(disk, rename):
                    if is_within(stranded, journal.kept) or split(stranded)[1].startswith(TEMPORARY_PREFIX):
                        self._rescue(disk, journal, stranded, rename.target if rename.swap else rename.source)
            disk.flush_directories(self.directories())
        for path in reversed(self.scratch):
            trees.discard(disk, path)
        for path in self.emptied:
            trees.remove_empty_directories(disk, path)
        journal.finish(self.id)

    def _rescue(self, disk: Disk, journal: Journal, stranded: bytes, home: bytes) -> None:
        """Keeps an original whose place someone else has since taken."""
        folder = join(journal.directory, b"rescued/" + split(stranded)[1].removeprefix(TEMPORARY_PREFIX))
        os.makedirs(folder, 0o700, exist_ok=True)
        rescued = join(folder, split(home)[1])
        trees.discard(disk, rescued)
        trees.copy(disk, stranded, rescued, (), True, lambda: None)
        disk.flush_directories([folder, split(folder)[0]])
        self.scratch.append(stranded)
        _log.warning(
            "%r changed after an unfinished change and is left as it is. What it replaced is in %r.",
            os.fsdecode(home),
            os.fsdecode(rescued),
        )


def _holds(disk: Disk, path: bytes, inode: int) -> os.stat_result | None:
    status = disk.stat(path)
    return status if status and status.st_ino == inode else None


def _unrename(disk: Disk, rename: Rename) -> list[bytes]:
    """Gives the paths of what could not be put back."""
    if not (moved := _holds(disk, rename.target, rename.inode)):
        return []
    if _holds(disk, rename.source, rename.inode):
        if moved.st_nlink > rename.links:  # Half of a rename that was made of a link and an unlink.
            disk.remove(rename.target)
        return []
    if rename.built and not trees.has_fingerprint(disk, rename.target, rename.built):
        return []
    try:
        disk.rename(rename.target, rename.source)
    except FileExistsError, FileNotFoundError, NotADirectoryError:
        return [rename.target]
    return []


def _unswap(disk: Disk, rename: Rename) -> list[bytes]:
    if _holds(disk, rename.source, rename.inode):
        aside = disk.stat(rename.aside)
        if aside and not disk.stat(rename.target):
            disk.rename(rename.aside, rename.target)
        return [rename.aside] if aside and not _holds(disk, rename.target, aside.st_ino) else []
    originals = [path for path in (rename.source, rename.aside) if disk.stat(path)]
    if (
        originals
        and _holds(disk, rename.target, rename.inode)
        and trees.has_fingerprint(disk, rename.target, rename.built)
    ):
        disk.replace(originals.pop(), rename.target)
    return originals
