"""A text too large to be worth holding: it is read where it is looked at, and answers to the methods of bytes."""

import ctypes
import sys
from collections.abc import Callable, Iterator

from filelens.kernel import kernel
from filelens.kernel.records import LINE_STRIDE

_WINDOW_BYTES = 1 << 20
_LINE_BYTES = 1 << 12

_memmem = getattr(ctypes.CDLL(None), "memmem", None) if sys.platform == "linux" else None
if _memmem:
    _memmem.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_char_p, ctypes.c_size_t
    _memmem.restype = ctypes.c_void_p


class LargeText:
    """`read(start, end)` gives its bytes. Only `read` and `chunks` are safe between threads."""

    def __init__(self, read: Callable[[int, int], bytes], size: int, descriptor: int | None = None) -> None:
        """With the `descriptor` of a file that holds just this text, the kernel counts its lines."""
        self.read = read
        self._descriptor = descriptor
        self._size = size
        self._window = b""
        self._window_start = self._window_end = 0

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, span: slice) -> bytes:
        start, end, _ = span.indices(self._size)
        if self._window_start <= start and end <= self._window_end:
            return self._window[start - self._window_start : max(start, end) - self._window_start]
        return self.read(start, end) if start < end else b""

    def __contains__(self, wanted: bytes) -> bool:
        return self.find(wanted) >= 0

    def chunks(self, start: int = 0, end: int | None = None, overlap: int = 0) -> Iterator[bytes]:
        end = self._size if end is None else min(end, self._size)
        return (self.read(at, min(at + _WINDOW_BYTES + overlap, end)) for at in range(start, end, _WINDOW_BYTES))

    def startswith(self, wanted: bytes, start: int = 0) -> bool:
        return self[start : start + len(wanted)] == wanted

    def count(self, wanted: bytes, start: int = 0, end: int | None = None) -> int:
        """For strings that cannot overlap themselves."""
        counted = 0
        if wanted == b"\n" and self._descriptor is not None and kernel.NATIVE:
            strides = max(0, (self._size if end is None else end) - start) // LINE_STRIDE
            counted = sum(kernel.count_newlines(self._descriptor, start, strides)) if strides else 0
            start += strides * LINE_STRIDE
        return counted + sum(chunk.count(wanted) for chunk in self.chunks(start, end, len(wanted) - 1))

    def find(self, wanted: bytes, start: int = 0) -> int:
        while start + len(wanted) <= self._size:
            if not self._window_start <= start <= self._window_end - len(wanted):
                self._window_start, self._window_end = start, min(start + _WINDOW_BYTES + 2 * len(wanted), self._size)
                self._window = self.read(start, self._window_end)
            if (found := _find(self._window, wanted, start - self._window_start)) >= 0:
                return self._window_start + found
            start = self._window_end - len(wanted) + 1
        return -1

    def rfind(self, wanted: bytes, start: int = 0, end: int | None = None) -> int:
        """For a single byte, which is expected nearby."""
        for high in range(self._size if end is None else end, start, -_LINE_BYTES):
            low = max(start, high - _LINE_BYTES)
            if (found := self[low:high].rfind(wanted)) >= 0:
                return low + found
        return -1


type Text = bytes | LargeText


def chunks_of(text: Text) -> Iterator[bytes]:
    return iter([text]) if isinstance(text, bytes) else text.chunks()


def _find(text: bytes, wanted: bytes, start: int) -> int:
    """Over a whole window the C library is several times faster than `bytes.find`."""
    if start or not _memmem:
        return text.find(wanted, start)
    address = ctypes.cast(ctypes.c_char_p(text), ctypes.c_void_p).value or 0
    found: int | None = _memmem(address, len(text), wanted, len(wanted))
    return -1 if found is None else found - address
