"""An open file as reading sees it: its bytes by offset, its stamp, its encoding, and whether it is text."""

import os
from typing import Self

from filelens.errors import FilelensError
from filelens.kernel import kernel
from filelens.kernel.records import SNIFF_BYTES
from filelens.read.text import detect, named_codec
from filelens.workspace.location import Location
from filelens.workspace.stamps import stamp_of


class FileChanged(FilelensError):
    def __init__(self, display: str) -> None:
        super().__init__(f"{display} changed while it was being read. Call again, without a cursor.")


class Source:
    """Ends at the size that the file had when opened, so a log that grows meanwhile still reads consistently."""

    def __init__(self, location: Location, encoding: str | None = None) -> None:
        self.display = location.display
        self.name = location.name
        self._requested = encoding or "auto"
        self._file = location.open()
        try:
            self.descriptor = self._file.fileno()
            status = os.fstat(self.descriptor)
            self.device = status.st_dev
            self.stamp = stamp_of(status)
            self.size = status.st_size
            self.head = self.read(0, SNIFF_BYTES)
            if len(self.head) < SNIFF_BYTES:
                self.size = len(self.head)  # Files under /sys claim more than they hold.
            self.encoding = detect(self.head, encoding)
            self.newline = "\n".encode(self.encoding.codec)
        except BaseException:
            self._file.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def read(self, offset: int, size: int) -> bytes:
        size = min(size, self.size - offset)
        if size <= 0:
            return b""
        self._file.seek(offset)
        return self._file.read(size) or b""

    def read_exactly(self, offset: int, size: int) -> bytes:
        """As `read`, but a file that has been cut short is an error."""
        block = self.read(offset, size)
        while len(block) < min(size, self.size - offset):
            if not (more := self.read(offset + len(block), size - len(block))):
                raise FileChanged(self.display)
            block += more
        return block

    def is_binary(self) -> bool:
        if self._requested.lower() == "text":
            return False
        if named_codec(self._requested) is None:
            return kernel.is_binary(self.head)
        # Judged as decoded, since UTF-16 without a BOM is full of NULs.
        return kernel.is_binary(self.encoding.decode(self.head).encode())
