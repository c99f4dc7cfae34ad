"""An open directory, and opening what lies beneath it without following a link.

Where the system has no `dir_fd`, an anchor is only a path. Each thing is then opened by its whole path, and the open
handle is asked where it really is.
"""

import errno
import os
import stat as modes
import sys
from contextlib import suppress

HAS_DIR_FD = os.open in os.supports_dir_fd

_NO_FOLLOW = getattr(os, "O_NOFOLLOW", 0)
_HARMLESS = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOCTTY", 0) | getattr(os, "O_BINARY", 0)
_NO_ACCESS_TIME = getattr(os, "O_NOATIME", 0)
_DIRECTORY = os.O_RDONLY | getattr(os, "O_DIRECTORY", 0) | _NO_FOLLOW
_JUNCTION = 0xA0000003

READ_FLAGS = os.O_RDONLY | _HARMLESS
"""Opening with these neither waits on a FIFO nor takes a terminal."""


class Anchor:
    """Closes itself when dropped, so a scan that still holds it never sees its descriptor reused."""

    def __init__(self, path: bytes, fd: int | None = None) -> None:
        self.fd = -1
        """-1 where there is no `dir_fd`; `at` serves both cases."""
        self.path = path
        if fd is not None:
            self.fd = fd
        elif HAS_DIR_FD:
            self.fd = _open_directory(path, None)
        else:
            status = os.lstat(path)
            if is_link(status) or not modes.S_ISDIR(status.st_mode):
                raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR))

    def at(self, name: bytes) -> tuple[bytes, int | None]:
        """The `path` and `dir_fd` arguments that name an entry to a function of `os`."""
        if self.fd >= 0:
            return name, self.fd
        self._require_at(os.path.realpath(self.path), self.path)
        return os.path.join(self.path, name), None

    def descend(self, relative: bytes) -> Anchor:
        anchor = self
        for name in filter(None, relative.split(b"/")):
            descriptor = _open_directory(name, anchor.fd) if anchor.fd >= 0 else None
            anchor = Anchor(anchor.path.rstrip(b"/") + b"/" + name, descriptor)
        return anchor

    def open(self, name: bytes, flags: int = os.O_RDONLY, mode: int = 0o666) -> int:
        if self.fd >= 0:
            if flags == os.O_RDONLY and _NO_ACCESS_TIME:
                # Moving access times would reorder `sort_by=accessed` between its pages. Only an owner may ask this.
                with suppress(PermissionError):
                    return self.open(name, _NO_ACCESS_TIME)
            return os.open(name, flags | _NO_FOLLOW | _HARMLESS, mode, dir_fd=self.fd)
        path = self.at(name)[0]
        descriptor = os.open(path, flags | _NO_FOLLOW | _HARMLESS, mode)
        try:
            self._require_at(_final_path(descriptor), path)
        except OSError:
            os.close(descriptor)
            raise
        return descriptor

    def stat(self, name: bytes = b".") -> os.stat_result:
        path, descriptor = self.at(name)
        return os.stat(path, dir_fd=descriptor, follow_symlinks=False)

    def has(self, name: bytes) -> bool:
        return exists(*self.at(name))

    def read_link(self, name: bytes) -> bytes:
        path, descriptor = self.at(name)
        return os.readlink(path, dir_fd=descriptor)

    def entries(self) -> list[os.DirEntry[str]]:
        if self.fd < 0:
            entries = list(os.scandir(os.fsdecode(self.at(b"")[0])))
            self.at(b"")  # Still no link on the way.
            return entries
        # A descriptor of its own: threads that shared one would share its read position.
        descriptor = self.open(b".", _DIRECTORY)
        try:
            entries = list(os.scandir(descriptor))
            for entry in entries:
                entry.is_symlink()  # Caches the type while the descriptor is open.
            return entries
        finally:
            os.close(descriptor)

    def stored_path(self) -> bytes:
        """Its path in the letter case that the disk has, where resolving links does not already give that."""
        return _final_path(self.fd) if sys.platform == "darwin" and self.fd >= 0 else self.path

    @staticmethod
    def _require_at(actual: bytes, expected: bytes) -> None:
        if _comparable(actual) != _comparable(expected):
            raise OSError(errno.ELOOP, "a link was put in the path")

    def __del__(self) -> None:
        if self.fd >= 0:
            os.close(self.fd)


def is_link(status: os.stat_result) -> bool:
    """A symbolic link, or a Windows junction."""
    return modes.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION


def exists(path: bytes, descriptor: int | None) -> bool:
    """Whether there is an entry, even a broken link. `access` says no without the cost of an exception."""
    if descriptor is None:
        return os.path.lexists(path)
    return os.access(path, os.F_OK, dir_fd=descriptor, follow_symlinks=False)


def _open_directory(path: bytes, parent: int | None) -> int:
    try:
        return os.open(path, _DIRECTORY, dir_fd=parent)
    except PermissionError:
        # A directory that may be passed through but not listed.
        return os.open(path, _DIRECTORY | getattr(os, "O_PATH", 0), dir_fd=parent)


def _comparable(path: bytes) -> bytes:
    return os.path.normcase(os.path.normpath(path))


def _final_path(descriptor: int) -> bytes:
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        buffer = ctypes.create_unicode_buffer(32_768)
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
        if not ctypes.windll.kernel32.GetFinalPathNameByHandleW(handle, buffer, len(buffer), 0):
            raise ctypes.WinError()
        return os.fsencode(buffer.value.replace("\\\\?\\UNC\\", "\\\\", 1).removeprefix("\\\\?\\"))
    elif sys.platform == "darwin":  # noqa: RET505
        import fcntl

        return fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).partition(b"\0")[0]
    else:
        return os.readlink(b"/proc/self/fd/%d" % descriptor)
