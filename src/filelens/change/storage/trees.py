"""Work on a whole entry, be it a file, a link or a directory: walking, fingerprints, copying and discarding."""

import contextlib
import errno
import hashlib
import os
import stat
import zlib
from collections.abc import Callable, Container, Iterable, Iterator

from filelens.change.storage import system
from filelens.change.storage.disk import Disk, join

EMPTY = "empty"
"""The fingerprint of an empty directory."""

_CHUNK_BYTES = 1 << 20
_HASHED_BYTES = 8 << 20
_BY_SIZE = "size:"
_BY_STAT = "stat:"


def walk(disk: Disk, top: bytes, skipped: Container[bytes] = ()) -> Iterator[tuple[bytes, os.stat_result]]:
    """`top`, as an empty relative path, and all below it. A directory is listed only after it has been yielded."""
    waiting = [b""]
    while waiting:
        relative = waiting.pop()
        if relative in skipped or not (status := disk.stat(join(top, relative))):
            continue
        yield relative, status
        if stat.S_ISDIR(status.st_mode):
            prefix = relative and relative + b"/"
            waiting += [prefix + name for name in reversed(disk.names(join(top, relative)))]


def digest(parts: Iterable[bytes | memoryview]) -> str:
    """The fingerprint of a file with this content. SHA-256 is slower than a disk, so a long tail gets a CRC."""
    hasher = hashlib.sha256()
    size = checksum = 0
    for part in (memoryview(each) for each in parts):
        head = max(0, _HASHED_BYTES - size)
        hasher.update(part[:head])
        checksum = zlib.crc32(part[head:], checksum)
        size += len(part)
    if size > _HASHED_BYTES:
        hasher.update(b"%d %d" % (size, checksum))
    return hasher.hexdigest()


def size_mark(status: os.stat_result) -> str:
    """A weak fingerprint of a file, which costs no reading."""
    return f"{_BY_SIZE}{status.st_size}"


def stat_mark(disk: Disk, top: bytes) -> str:
    """A fingerprint that costs no reading, and moves with any write below `top`."""
    stamps = (
        (relative, status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else (relative, 0, 0)
        for relative, status in walk(disk, top)
    )
    return _BY_STAT + digest(b"%s\0%d %d\0" % stamp for stamp in stamps)


def file_mark(disk: Disk, path: bytes) -> str:
    """The `fingerprint` of what is known to be a regular file."""
    with disk.opened(path) as descriptor:
        return digest(chunks(descriptor))


def fingerprint(disk: Disk, top: bytes) -> str:
    """Covers names, kinds, content and link targets, and no times or inodes, so it outlives a change and its undo."""
    marks = []
    for relative, status in walk(disk, top):
        path = join(top, relative)
        if stat.S_ISREG(status.st_mode):
            mark = file_mark(disk, path)
            if not relative:
                return mark
        else:
            target = disk.link_target(path) if stat.S_ISLNK(status.st_mode) else b""
            mark = f"{stat.S_IFMT(status.st_mode):o}:{target.hex()}"
        marks.append(b"%s\0%s\0" % (relative, mark.encode()))
    return EMPTY if marks == [b"\0%o:\0" % stat.S_IFDIR] else f"tree:{digest(marks)}"


def covers_content(mark: str) -> bool:
    return not mark.startswith((_BY_SIZE, _BY_STAT))


def has_fingerprint(disk: Disk, path: bytes, mark: str) -> bool:
    if mark.startswith(_BY_SIZE):
        return (status := disk.stat(path)) is not None and size_mark(status) == mark
    return (stat_mark if mark.startswith(_BY_STAT) else fingerprint)(disk, path) == mark


def copy(
    disk: Disk, source: bytes, target: bytes, skipped: Container[bytes], as_move: bool, poll: Callable[[], None]
) -> None:
    """Builds `target` and flushes it. A move keeps owners, times and hard links too. `poll` may raise to end it."""
    directories = []
    linked: dict[int, bytes] = {}
    entries = list(walk(disk, source, skipped))
    flush_later = disk.flushes_at_once(len(entries))
    for relative, status in entries:
        poll()
        old, new = join(source, relative), join(target, relative)
        if stat.S_ISDIR(status.st_mode):
            disk.make_directory(new, 0o700)
            directories.append((old, new, status))
            continue
        if status.st_ino in linked and disk.link(linked[status.st_ino], new):
            continue
        if as_move and status.st_nlink > 1:
            linked[status.st_ino] = new
        if stat.S_ISREG(status.st_mode):
            with disk.opened(old) as reader, disk.created(new, 0o600) as writer:
                for chunk in chunks(reader):
                    poll()
                    system.write_all(writer, chunk)
                system.copy_attributes(reader, writer)
                _copy_status(disk, new, status, as_move)
                if not flush_later:
                    system.flush(writer)
        else:
            if stat.S_ISLNK(status.st_mode):
                disk.make_symlink(new, disk.link_target(old))
            else:
                disk.make_special(new, status)
            _copy_status(disk, new, status, as_move)
    # Last and deepest first, because a directory may be read-only and filling it moves its times.
    for old, new, status in reversed(directories):
        if os.name != "nt":
            with disk.opened(old) as reader, disk.opened(new) as writer:
                system.copy_attributes(reader, writer)
        _copy_status(disk, new, status, as_move)
    disk.flush_directories([new for _, new, _ in directories], with_their_files=flush_later)


def discard(disk: Disk, top: bytes) -> None:
    directories = []
    for relative, status in walk(disk, top):
        path = join(top, relative)
        if not stat.S_ISDIR(status.st_mode):
            disk.remove(path)
            continue
        directories.append(path)
        if ~status.st_mode & stat.S_IRWXU:
            disk.set_mode(path, stat.S_IRWXU)
    for path in reversed(directories):
        disk.remove(path, is_directory=True)


def remove_empty_directories(disk: Disk, top: bytes) -> None:
    for relative in reversed([relative for relative, status in walk(disk, top) if stat.S_ISDIR(status.st_mode)]):
        if not disk.names(path := join(top, relative)):
            disk.remove(path, is_directory=True)


def _copy_status(disk: Disk, path: bytes, status: os.stat_result, as_move: bool) -> None:
    same_owner = False
    if as_move and hasattr(os, "chown"):
        with contextlib.suppress(PermissionError):
            disk.set_owner(path, status)
            same_owner = True
    if stat.S_ISLNK(status.st_mode):
        return
    # Under another owner, a set-id program would run with other rights.
    dropped = 0 if same_owner or stat.S_ISDIR(status.st_mode) else stat.S_ISUID | stat.S_ISGID
    try:
        disk.set_mode(path, status.st_mode & ~dropped)
    except OSError as error:
        if error.errno not in (errno.EPERM, *system.UNSUPPORTED):  # FAT and its kin have no modes.
            raise
    if as_move:
        disk.set_times(path, status)


def chunks(descriptor: int) -> Iterator[bytes]:
    return iter(lambda: os.read(descriptor, _CHUNK_BYTES), b"")
