"""What the pure kernel asks of the file system: listings, stamps and bytes."""

import codecs
import errno
import os
import struct
from collections.abc import Iterator, Sequence

from filelens.kernel.anchor import Anchor
from filelens.kernel.records import LINE_STRIDE, SNIFF_BYTES, Listing, Stamp

UTF16_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
WINDOW = 1 << 20
_NOT_CONTROL = bytes({*range(8, 14), 0x1B, *range(0x20, 0x100)} - {0x7F})


def is_binary(head: bytes) -> bool:
    head = head[:SNIFF_BYTES]
    if head.startswith((codecs.BOM_UTF8, *UTF16_BOMS)):
        return False
    controls = head.translate(None, _NOT_CONTROL)
    return b"\0" in controls or len(controls) * 10 > len(head) * 3


def read_at(descriptor: int, offset: int, size: int) -> bytes:
    if hasattr(os, "pread"):
        return os.pread(descriptor, size, offset)
    os.lseek(descriptor, offset, os.SEEK_SET)
    return os.read(descriptor, size)


def count_newlines(descriptor: int, offset: int, strides: int) -> list[int]:
    import numpy

    counts = []
    for start in range(offset, offset + strides * LINE_STRIDE, LINE_STRIDE):
        if not (stride := read_at(descriptor, start, LINE_STRIDE)):
            break
        counts.append(int(numpy.count_nonzero(numpy.frombuffer(stride, numpy.uint8) == ord("\n"))))
    return counts


def _stamp(status: os.stat_result) -> Stamp:
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _list(directory: Anchor) -> Listing:
    status = directory.stat()
    files, directories, others = [], [], []
    for entry in directory.entries():
        name = os.fsencode(entry.name)
        if entry.is_file(follow_symlinks=False):
            files.append(name + b"\0")
        elif entry.is_dir(follow_symlinks=False):
            directories.append(name)
        else:
            others.append(name)
    return Listing(_stamp(status), status.st_dev, b"".join(sorted(files)), sorted(directories), sorted(others))


def list_directories(root: Anchor, paths: Sequence[bytes]) -> list[Listing | int]:
    listings: list[Listing | int] = []
    for path in paths:
        try:
            listings.append(_list(root.descend(path)))
        except OSError as error:
            listings.append(error.errno or errno.EIO)
    return listings


class Opener:
    """Finds files' directories beneath a root, keeping the last one open for its siblings."""

    def __init__(self, root: Anchor) -> None:
        self._root = self._directory = root
        self._path = b""

    def parent_of(self, path: bytes) -> tuple[Anchor, bytes]:
        parent, _, name = path.rpartition(b"/")
        if parent != self._path:
            self._directory, self._path = self._root.descend(parent), parent
        return self._directory, name or b"."


def read_stamps(root: Anchor, paths: bytes) -> bytes:
    opener, packed = Opener(root), []
    for path in paths.split(b"\0")[:-1]:
        try:
            directory, name = opener.parent_of(path)
            stamp = _stamp(directory.stat(name))
        except OSError:
            stamp = Stamp(0, 0, 0, 0)
        packed.append(struct.pack("4Q", *(field % (1 << 64) for field in stamp)))
    return b"".join(packed)


class FileBytes:
    """A large file behind the few methods of `bytes` that a scan uses, holding one window of it at a time."""

    def __init__(self, descriptor: int, size: int) -> None:
        self._descriptor, self._size = descriptor, size
        self._start, self._window = -1, b""

    def __len__(self) -> int:
        return self._size

    def _load(self, position: int) -> int:
        start = position - position % WINDOW
        if start != self._start:
            self._start, self._window = start, read_at(self._descriptor, start, WINDOW)
        return start

    def _starts(self, start: int, end: int) -> range:
        return range(start - start % WINDOW, min(end, self._size), WINDOW)

    def _pieces(self, start: int, end: int) -> Iterator[bytes]:
        for base in map(self._load, self._starts(start, end)):
            yield self._window[max(start - base, 0) : end - base]

    def __getitem__(self, span: slice) -> bytes:
        return b"".join(self._pieces(span.start, span.stop))

    def find(self, byte: bytes, start: int, end: int) -> int:
        for base in map(self._load, self._starts(start, end)):
            if (found := self._window.find(byte, max(start - base, 0), end - base)) >= 0:
                return base + found
        return -1

    def rfind(self, byte: bytes, start: int, end: int) -> int:
        for base in map(self._load, reversed(self._starts(start, end))):
            if (found := self._window.rfind(byte, max(start - base, 0), end - base)) >= 0:
                return base + found
        return -1

    def count(self, byte: bytes, start: int, end: int) -> int:
        return sum(piece.count(byte) for piece in self._pieces(start, end))
