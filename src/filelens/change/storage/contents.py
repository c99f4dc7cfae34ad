"""Builds a file's new content beside it, and tells whether the old content is still what was read."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor

from filelens.change.originals import LARGE_BYTES
from filelens.change.plan import Write
from filelens.change.storage import system, trees
from filelens.change.storage.disk import Disk
from filelens.change.text.large import Text, chunks_of
from filelens.change.text.splices import result
from filelens.errors import FilelensError

_CHUNKS_A_FLUSH = 8


def stage(disk: Disk, step: Write, path: bytes, flush: bool) -> str:
    """Writes the step's new bytes to `path`, and gives their fingerprint."""
    new = result(step.original or b"", step.splices)
    if len(new) < LARGE_BYTES:
        _write(disk, step, path, new, flush)
        return trees.digest(chunks_of(new))
    with ThreadPoolExecutor(1) as pool:
        digest = pool.submit(trees.digest, chunks_of(new))
        _write(disk, step, path, new, flush)
        return digest.result()


def is_unchanged(disk: Disk, step: Write, path: bytes, renamed: bool = False) -> bool:
    """Whether the file at `path` holds the step's old bytes. A rename moves a file's ctime, so it is then left out."""
    status, old = disk.stat(path), step.original
    if status is None or old is None or not stat.S_ISREG(status.st_mode) or status.st_size != len(old):
        return False
    if step.seen:
        seen = step.seen.stat
        same = (status.st_ino, status.st_mtime_ns) == (seen.st_ino, seen.st_mtime_ns)
        if same and (renamed or (status.st_ctime_ns == seen.st_ctime_ns and not step.seen.unsettled_ns)):
            return True
    if not isinstance(old, bytes):
        return False
    offset = 0
    with disk.opened(path) as descriptor:
        for chunk in trees.chunks(descriptor):
            if not old.startswith(chunk, offset):
                return False
            offset += len(chunk)
    return offset == len(old)


def _write(disk: Disk, step: Write, path: bytes, new: Text, flush: bool) -> None:
    with disk.created(path, 0o666 if step.original is None else 0o600) as descriptor:
        for count, part in enumerate(chunks_of(new), 1):
            system.write_all(descriptor, part)
            if count % _CHUNKS_A_FLUSH == 0:
                system.start_flushing(descriptor)
        if step.original is not None and os.name != "nt":
            with disk.opened(step.path) as original:
                _inherit(original, descriptor, step.display)
        if flush:
            system.flush(descriptor)


def _inherit(original: int, descriptor: int, name: str) -> None:
    """The owner comes first, since setting it clears set-id bits and capabilities."""
    old, new = os.fstat(original), os.fstat(descriptor)
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        try:
            system.call(os.fchown, descriptor, old.st_uid, old.st_gid)
        except PermissionError:
            # `chown -R USER` leaves a group that the user cannot give. It can go where it decides nobody's access.
            group_matters = (old.st_mode >> 3 ^ old.st_mode) & stat.S_IRWXO or old.st_mode & stat.S_ISGID
            if old.st_uid != new.st_uid or group_matters:
                raise FilelensError(
                    f"{name} belongs to user {old.st_uid} and group {old.st_gid}, and this server cannot keep that "
                    "ownership. Nothing was changed. Run it as that user and in that group, or chown the file."
                ) from None
    system.copy_attributes(original, descriptor)
    if old.st_mode != new.st_mode:
        system.call(os.fchmod, descriptor, stat.S_IMODE(old.st_mode))
