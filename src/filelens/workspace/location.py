"""What the gate hands back: a path that passed, held by the open directory that it lies in."""

import errno
import io
import os
import stat as modes
from typing import TYPE_CHECKING, NamedTuple

from filelens.errors import AccessDenied, FilelensError, InvalidArgument, NotFound
from filelens.kernel.anchor import Anchor
from filelens.workspace.paths import as_directory
from filelens.workspace.rules.scope import Scope

if TYPE_CHECKING:
    from filelens.workspace.root import Root


class Location(NamedTuple):
    root: Root
    """The innermost root that holds it."""
    relative: bytes
    """With links resolved; empty for the root itself."""
    display: str
    parent: Anchor
    """The deepest parent that exists. A root is its own parent, under the name `.`."""
    missing_parents: tuple[bytes, ...]
    name: bytes
    stat: os.stat_result | None
    scope: Scope
    """The rules in its parent; for a root, those in the root."""
    is_ignored: bool = False
    """Only under `--gitignore hide`, where an ignored path can be named."""

    @property
    def absolute(self) -> bytes:
        return as_directory(self.root.path) + self.relative if self.relative else self.root.path

    @property
    def is_directory(self) -> bool:
        return self.stat is not None and modes.S_ISDIR(self.stat.st_mode)

    def open(self) -> io.FileIO:
        """The file, for reading. Nothing but a regular file is ever opened."""
        if self.stat is None:
            raise explain(FileNotFoundError(errno.ENOENT, ""), self.display)
        self._require_regular(self.stat)
        try:
            descriptor = self.parent.open(self.name)
        except OSError as error:
            raise explain(error, self.display) from None
        try:
            self._require_regular(os.fstat(descriptor))
            return io.FileIO(descriptor)
        except BaseException:
            os.close(descriptor)
            raise

    def require_directory(self) -> None:
        if not self.is_directory:
            raise InvalidArgument(f"{self.display} is not a directory. Name its parent, or use read_file on it.")

    def _require_regular(self, status: os.stat_result) -> None:
        if modes.S_ISDIR(status.st_mode):
            raise InvalidArgument(f"{self.display} is a directory. Use list_dir to see its files, then name one.")
        if not modes.S_ISREG(status.st_mode):
            kinds = {modes.S_IFIFO: "FIFO", modes.S_IFSOCK: "socket", modes.S_IFLNK: "link"}
            kind = kinds.get(modes.S_IFMT(status.st_mode), "device")
            raise InvalidArgument(f"{self.display} is a {kind}, not a regular file. Only regular files are opened.")


def explain(error: OSError, shown: str) -> FilelensError:
    """The system's refusal to open or look at a path, as something that a caller can act on."""
    if error.errno == errno.ENOENT:
        return NotFound(f"{shown} does not exist. Check the path with list_dir or search_files.")
    if error.errno in (errno.EACCES, errno.EPERM):
        return AccessDenied(f"the system gives no permission for {shown}. Its owner can change its mode.")
    if error.errno in (errno.ELOOP, errno.ENOTDIR, errno.EMLINK):
        return FilelensError(f"{shown} changed while it was being opened. Try again.")
    if error.errno == errno.ENAMETOOLONG:
        return InvalidArgument(f"A name in {shown[:200]} is too long for the file system. Use a shorter one.")
    return FilelensError(f"Cannot open {shown}: {error.strerror or error}. Try again, or check the file system.")
