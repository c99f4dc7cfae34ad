"""An open directory, and opening what lies beneath it without following a link."""

from __future__ import annotations

import os

_DIRECTORY = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW | os.O_CLOEXEC


class Anchor:
    """Closes itself when dropped, so a scan that still holds it never sees its descriptor reused."""

    def __init__(self, path: bytes, fd: int | None = None) -> None:
        self.fd = -1
        self.path = path
        self.fd = os.open(path, _DIRECTORY) if fd is None else fd

    def descend(self, relative: bytes) -> Anchor:
        anchor = self
        for name in filter(None, relative.split(b"/")):
            anchor = Anchor(os.path.join(anchor.path, name), os.open(name, _DIRECTORY, dir_fd=anchor.fd))
        return anchor

    def open(self, name: bytes, flags: int = os.O_RDONLY, mode: int = 0o666) -> int:
        return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY, mode, dir_fd=self.fd)

    def stat(self, name: bytes = b".") -> os.stat_result:
        return os.stat(name, dir_fd=self.fd, follow_symlinks=False)

    def entries(self) -> list[os.DirEntry[str]]:
        # A descriptor of its own: threads that shared one would share its read position.
        descriptor = self.open(b".", _DIRECTORY)
        try:
            entries = list(os.scandir(descriptor))
            for entry in entries:
                entry.is_symlink()  # Caches the type while the descriptor is open.
            return entries
        finally:
            os.close(descriptor)

    def __del__(self) -> None:
        if self.fd >= 0:
            os.close(self.fd)
