"""inotify watches on a root's visible folders, read without waiting just before each query.

The kernel queues an event before the call that made the change returns, so one drain sees every finished change.
Nothing reads the queue in between: an idle server has no thread to wake.
"""

import ctypes
import errno
import fcntl
import os
import select
import struct
import termios
from collections.abc import Container, Iterator, Mapping

from filelens.workspace import mounts

_MODIFY, _ATTRIB, _CLOSE_WRITE = 0x2, 0x4, 0x8
_MOVED_FROM, _MOVED_TO, _CREATE, _DELETE = 0x40, 0x80, 0x100, 0x200
_UNMOUNT, _OVERFLOW, _IGNORED, _IS_DIRECTORY = 0x2000, 0x4000, 0x8000, 0x4000_0000
_ONLY_DIRECTORY, _DONT_FOLLOW = 0x100_0000, 0x200_0000
_NAMING = _MOVED_FROM | _MOVED_TO | _CREATE | _DELETE
_MASK = _MODIFY | _ATTRIB | _CLOSE_WRITE | _NAMING | _ONLY_DIRECTORY | _DONT_FOLLOW
_HEADER = struct.Struct("iIII")
_READ_BYTES = 1 << 16
_NOT_THERE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.EACCES)

# PyDLL keeps the GIL: these calls are brief, and winning it back from a busy thread costs milliseconds each time.
_libc = ctypes.PyDLL(None, use_errno=True)


class Events:
    """What one drain found, as root-relative paths."""

    def __init__(self) -> None:
        self.touched: set[bytes] = set()
        """Files whose content may differ."""
        self.changed: set[bytes] = set()
        """Folders whose entries may differ."""
        self.replaced: set[bytes] = set()
        """Folders below which anything may differ."""
        self.arrived: list[bytes] = []
        """Files that were created or moved in."""
        self.short_lived = False
        """A file came, was written and went. It may have been a hard link to one that stays."""
        self.lost = False
        """The queue overflowed, or a mount changed."""


class Watcher:
    def __init__(self, directory: bytes, folders: Container[bytes]) -> None:
        self._descriptor = self._mount_table = -1
        self.missed: set[bytes] = set()
        """Folders that were not there, or not readable, when their watch was asked for."""
        self._directory, self._folders = directory, folders
        self._refused = False
        self._watches: dict[bytes, int] = {}
        self._paths: dict[int, list[bytes]] = {}
        self._mount_table = os.open(mounts.TABLE, os.O_RDONLY)
        self._mounts = mounts.beneath(directory)
        self.mounted_files = [path for path in self._mounts if path and not os.path.isdir(directory + path)]
        """A file that is a mount of its own changes with no event in its folder."""
        self._descriptor = _libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._descriptor < 0:
            raise OSError(ctypes.get_errno(), "no inotify instance")
        self._poll = select.poll()
        self._poll.register(self._descriptor, select.POLLIN)
        self._poll.register(self._mount_table, select.POLLPRI)

    @classmethod
    def start(cls, directory: bytes, folders: Mapping[bytes, object]) -> Watcher | None:
        """A watcher of all these folders; None if events could not be relied on for every one."""
        try:
            watcher = cls(directory, folders)
        except OSError:
            return None
        if not watcher.is_broken():
            for path in folders:
                watcher.watch(path)
        return None if watcher.is_broken() else watcher

    def is_broken(self) -> bool:
        """A watch was refused, or a visible folder is on a file system that changes without telling."""
        return self._refused or any(
            not trusted and (path and path + b"/") in self._folders for path, trusted in self._mounts.items()
        )

    def watch(self, path: bytes) -> bool:
        """Watches whichever directory has this path now, and says whether it is not the one watched before."""
        if self._refused:
            return False
        watch = _libc.inotify_add_watch(self._descriptor, (self._directory + path)[:-1] or b"/", _MASK)
        if watch < 0:
            self._refused = ctypes.get_errno() not in _NOT_THERE
            self.unwatch(path)
            self.missed.add(path)
            return False
        if watch == self._watches.get(path):
            return False
        self.unwatch(path)
        self._watches[path] = watch
        # A directory that was moved, or is mounted twice, has one watch under several paths.
        self._paths.setdefault(watch, []).append(path)
        return True

    def unwatch(self, path: bytes) -> None:
        self.missed.discard(path)
        watch = self._watches.pop(path, None)
        if watch is not None:
            self._paths[watch].remove(path)
            if not self._paths[watch]:
                del self._paths[watch]
                _libc.inotify_rm_watch(self._descriptor, watch)

    def drain(self) -> Events | None:
        """Everything since the last drain; None if there is nothing."""
        ready = self._poll.poll(0)
        if not ready and not self.mounted_files:
            return None
        events = Events()
        events.touched.update(self.mounted_files)
        if any(descriptor == self._mount_table for descriptor, _ in ready):
            events.lost = mounts.beneath(self._directory) != self._mounts
        born: dict[bytes, bool] = {}
        for watch, mask, name in self._read():
            if mask & (_OVERFLOW | _UNMOUNT):
                events.lost = True
            for folder in self._paths.get(watch, ()):
                _record(events, born, folder, mask, name)
        events.arrived = list(born)
        return events

    def close(self) -> None:
        for descriptor in (self._descriptor, self._mount_table):
            if descriptor >= 0:
                os.close(descriptor)
        self._descriptor = self._mount_table = -1

    __del__ = close

    def _read(self) -> Iterator[tuple[int, int, bytes]]:
        """What is queued now and no more, so that a writer that never rests cannot hold a query here."""

        (left,) = struct.unpack("i", fcntl.ioctl(self._descriptor, termios.FIONREAD, bytes(4)))
        while left > 0:
            data = os.read(self._descriptor, _READ_BYTES)
            left -= len(data)
            at = 0
            while at < len(data):
                watch, mask, _, length = _HEADER.unpack_from(data, at)
                at += _HEADER.size + length
                yield watch, mask, data[at - length : at].rstrip(b"\0")


def _record(events: Events, born: dict[bytes, bool], folder: bytes, mask: int, name: bytes) -> None:
    """`born` holds the files that arrived during this drain, and whether each was written since."""
    path = folder + name
    if mask & _NAMING:
        events.changed.add(folder)
    if not name:
        if mask & (_ATTRIB | _IGNORED):
            events.replaced.add(folder)
    elif mask & _IS_DIRECTORY:
        events.replaced.add(path + b"/")
    else:
        events.touched.add(path)
        if mask & (_CREATE | _MOVED_TO):
            born[path] = False
        elif mask & (_DELETE | _MOVED_FROM):
            events.short_lived |= born.pop(path, False) and bool(mask & _DELETE)
        elif mask & _MODIFY and path in born:
            born[path] = True
