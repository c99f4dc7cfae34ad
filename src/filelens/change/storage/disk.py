"""Reads and changes entries by absolute path, reaching each one from a base directory without following a link."""

import contextlib
import errno
import os
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from filelens.change.storage import system
from filelens.kernel.anchor import Anchor
from filelens.workspace.layout import split
from filelens.workspace.paths import as_directory

_OPEN_DIRECTORIES = 64
_SINGLE_FLUSHES = 16
"""Past this many files or directories, one flush of the file system costs less than one each."""
_NOTHING_THERE = {errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ}
_NO_LINKS = {errno.EPERM, errno.EMLINK, errno.EACCES, *system.UNSUPPORTED}


def is_within(path: bytes, directory: bytes) -> bool:
    return path == directory or path.startswith(as_directory(directory))


def overlap(these: Collection[bytes], those: Collection[bytes]) -> bool:
    """Whether any of these directories holds, or lies in, any of those."""
    return any(is_within(one, other) or is_within(other, one) for one in these for other in those)


def join(directory: bytes, relative: bytes) -> bytes:
    return as_directory(directory) + relative if relative else directory


class _At(NamedTuple):
    """The `path` and `dir_fd` arguments for an entry. The anchor keeps the descriptor open."""

    name: bytes
    fd: int | None
    anchor: Anchor


class Disk:
    """For one thread and one change: it remembers directories that it has opened."""

    def __init__(self, bases: Iterable[bytes]) -> None:
        self._bases = set(bases)
        self._opened: dict[bytes, Anchor] = {}

    def directory(self, path: bytes) -> Anchor:
        if anchor := self._opened.get(path):
            return anchor
        names = []
        while path not in self._opened and path not in self._bases:
            if (parent := split(path)[0]) == path:
                raise PermissionError(errno.EACCES, "It is outside every root")
            names.append(split(path)[1])
            path = parent
        anchor = self._opened.get(path) or Anchor(path)
        while True:
            if len(self._opened) > _OPEN_DIRECTORIES:
                self._opened.clear()
            self._opened[path] = anchor
            if not names:
                return anchor
            path, anchor = join(path, names[-1]), anchor.descend(names.pop())

    def stat(self, path: bytes) -> os.stat_result | None:
        try:
            if path in self._bases:
                return self.directory(path).stat()
            directory, name = split(path)
            return self.directory(directory).stat(name)
        except OSError as error:
            if error.errno in _NOTHING_THERE:
                return None
            raise

    def names(self, path: bytes) -> list[bytes]:
        return sorted(os.fsencode(entry.name) for entry in self.directory(path).entries())

    def link_target(self, path: bytes) -> bytes:
        directory, name = split(path)
        return self.directory(directory).read_link(name)

    @contextmanager
    def opened(self, path: bytes) -> Iterator[int]:
        directory, name = split(path)
        with _closing(self.directory(directory).open(name)) as descriptor:
            yield descriptor

    @contextmanager
    def created(self, path: bytes, mode: int) -> Iterator[int]:
        directory, name = split(path)
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with _closing(system.call(self.directory(directory).open, name, flags, mode)) as descriptor:
            yield descriptor

    def may_read(self, path: bytes, status: os.stat_result) -> bool:
        at = self._at(path)
        return not stat.S_ISREG(status.st_mode) or os.access(at.name, os.R_OK, dir_fd=at.fd)

    def may_write(self, path: bytes) -> bool:
        at = self._at(path)
        return os.access(at.name, os.W_OK, dir_fd=at.fd)

    def make_directory(self, path: bytes, mode: int = 0o777) -> None:
        at = self._at(path)
        system.call(os.mkdir, at.name, mode, dir_fd=at.fd)

    def make_symlink(self, path: bytes, target: bytes) -> None:
        at = self._at(path)
        system.call(os.symlink, target, at.name, dir_fd=at.fd)

    def make_special(self, path: bytes, like: os.stat_result) -> None:
        at = self._at(path)
        system.call(os.mknod, at.name, like.st_mode, like.st_rdev, dir_fd=at.fd)

    def link(self, source: bytes, target: bytes) -> bool:
        """False where hard links are not to be had."""
        old, new = self._at(source), self._at(target)
        try:
            system.call(os.link, old.name, new.name, src_dir_fd=old.fd, dst_dir_fd=new.fd, follow_symlinks=False)
        except NotImplementedError:
            return False
        except OSError as error:
            if error.errno in _NO_LINKS:
                return False
            raise
        return True

    def set_owner(self, path: bytes, like: os.stat_result) -> None:
        at = self._at(path)
        system.call(os.chown, at.name, like.st_uid, like.st_gid, dir_fd=at.fd, follow_symlinks=False)

    def set_mode(self, path: bytes, mode: int) -> None:
        """For entries that this process built or set aside: chmod follows links."""
        at = self._at(path)
        system.call(os.chmod, at.name, stat.S_IMODE(mode), dir_fd=at.fd)

    def set_times(self, path: bytes, like: os.stat_result) -> None:
        at = self._at(path)
        system.call(os.utime, at.name, ns=(like.st_atime_ns, like.st_mtime_ns), dir_fd=at.fd)

    def remove(self, path: bytes, is_directory: bool = False) -> None:
        at = self._at(path)
        system.call(os.rmdir if is_directory else os.unlink, at.name, dir_fd=at.fd)
        self._opened.pop(path, None)

    def replace(self, source: bytes, target: bytes) -> None:
        old, new = self._at(source), self._at(target)
        system.call(os.replace, old.name, new.name, src_dir_fd=old.fd, dst_dir_fd=new.fd)

    def rename(self, source: bytes, target: bytes) -> None:
        """Never replaces anything. Without a rename that promises it, a link does; failing that, a look first."""
        old, new = self._at(source), self._at(target)
        is_directory = stat.S_ISDIR(old.anchor.stat(split(source)[1]).st_mode)
        if is_directory:
            self._opened.clear()
        if system.rename_with(system.NO_REPLACE, old.name, old.fd, new.name, new.fd):
            return
        if not is_directory and self.link(source, target):
            self.remove(source)
        elif self.stat(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))
        else:
            system.call(os.rename, old.name, new.name, src_dir_fd=old.fd, dst_dir_fd=new.fd)

    def swap(self, staged: bytes, target: bytes, aside: bytes) -> bytes:
        """Puts the file `staged` in the place of `target`, and says where the old one now is: `staged` or `aside`."""
        new, old = self._at(staged), self._at(target)
        if system.rename_with(system.EXCHANGE, new.name, new.fd, old.name, old.fd):
            return staged
        if not self.link(target, aside):
            self.replace(target, aside)
        self.replace(staged, target)
        return aside

    def flushes_at_once(self, count: int) -> bool:
        return count > _SINGLE_FLUSHES and system.syncfs is not None

    def flush_directories(self, paths: Collection[bytes], with_their_files: bool = False) -> None:
        """`with_their_files` needs `flushes_at_once`. Windows cannot open a directory, and needs no such flush."""
        at_once = with_their_files or self.flushes_at_once(len(paths))
        devices = set()
        for path in paths if os.name != "nt" else ():
            with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                anchor = self.directory(path)
                if (device := anchor.stat().st_dev) not in devices or not at_once:
                    devices.add(device)
                    with _closing(anchor.open(b".")) as descriptor:
                        system.flush(descriptor, at_once)

    def _at(self, path: bytes) -> _At:
        directory, name = split(path)
        anchor = self.directory(directory)
        return _At(*anchor.at(name), anchor)


@contextmanager
def _closing(descriptor: int) -> Iterator[int]:
    try:
        yield descriptor
    finally:
        os.close(descriptor)
