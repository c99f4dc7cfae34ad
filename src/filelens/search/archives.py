"""Compressed files as streams of their members, in bounded memory."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import IO, Protocol, cast

from filelens.errors import FilelensError

MAX_EXPANDED_BYTES = 4 << 30
"""Of one compressed file, all its members together."""
MAX_XZ_MEMORY = 128 << 20
"""Twice what `xz -9` needs."""

CORRUPT = (OSError, EOFError, ValueError, NotImplementedError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
"""What the libraries raise for bad data."""

_ENCRYPTED = 0x1


class Decompressed(Protocol):
    def read1(self, size: int, /) -> bytes: ...


type Open = Callable[[], AbstractContextManager[Decompressed]]


class _XzReader:
    """`lzma.open` has no memory limit, and a stream's header can ask for gigabytes."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._decompressor = lzma.LZMADecompressor(memlimit=MAX_XZ_MEMORY)

    def read1(self, size: int, /) -> bytes:
        while True:
            if self._decompressor.eof:
                if not (data := (self._decompressor.unused_data + self._file.read(1 << 16)).lstrip(b"\0")):
                    return b""
                self._decompressor = lzma.LZMADecompressor(memlimit=MAX_XZ_MEMORY)
            elif not self._decompressor.needs_input:
                data = b""
            elif not (data := self._file.read(1 << 16)):
                raise EOFError("the file ends too soon")
            if piece := self._decompressor.decompress(data, size):
                return piece


class UpToDamage:
    """Ends where the data goes bad, as in a log that is still being compressed, and keeps the error."""

    def __init__(self, stream: Decompressed) -> None:
        self._stream = stream
        self.error: Exception | None = None

    def read(self, size: int, /) -> bytes:
        pieces = []
        try:
            # `read` would drop what it had decompressed before the error.
            while size > 0 and not self.error and (piece := self._stream.read1(size)):
                pieces.append(piece)
                size -= len(piece)
        except CORRUPT as error:
            self.error = error
        return b"".join(pieces)


def _open_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> zipfile.ZipExtFile:
    if entry.flag_bits & _ENCRYPTED:
        raise FilelensError("encrypted")
    # zipfile expands its other methods without a bound.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise FilelensError("not stored or deflated")
    return cast(zipfile.ZipExtFile, archive.open(entry))


def members(file: IO[bytes], name: bytes) -> Iterator[tuple[bytes | None, Open]]:
    """Each member's name, and a way to open it. A file that holds a single stream has one member, named None."""
    suffix = name.rpartition(b".")[2].lower()
    if suffix == b"zip":
        with zipfile.ZipFile(file) as archive:
            for entry in sorted(archive.infolist(), key=lambda entry: entry.filename.encode()):
                if not entry.filename.endswith("/"):
                    yield entry.filename.encode(), partial(_open_member, archive, entry)
    elif suffix in (b"xz", b"txz"):
        yield None, lambda: nullcontext(_XzReader(file))
    elif suffix in (b"bz2", b"tbz2"):
        yield None, lambda: bz2.BZ2File(file)
    else:
        yield None, lambda: gzip.GzipFile(fileobj=file, mode="rb")
