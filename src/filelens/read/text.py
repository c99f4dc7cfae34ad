"""The one rule for turning a file's bytes into text: UTF-8, or what its BOM says, unless a codec is named."""

import codecs
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple, Protocol

from filelens.errors import InvalidArgument

CHUNK_BYTES = 1 << 18

_BOMS = {
    "utf-8": codecs.BOM_UTF8,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
    "utf-32-le": codecs.BOM_UTF32_LE,
    "utf-32-be": codecs.BOM_UTF32_BE,
}
# The BOM of UTF-32-LE starts with that of UTF-16-LE, so it is tried first.
_AUTOMATIC = ("utf-8", "utf-32-le", "utf-16-le", "utf-16-be")
# Codec names that leave the choice to a BOM; the first of each serves when there is none.
_FAMILIES = {"utf-8-sig": ("utf-8",), "utf-16": ("utf-16-le", "utf-16-be"), "utf-32": ("utf-32-le", "utf-32-be")}
# Python calls these text encodings, but they are escape schemes that no file is saved in.
_NOT_FOR_FILES = {"idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7"}


class Readable(Protocol):
    def read(self, size: int, /) -> bytes | None: ...


class Encoding(NamedTuple):
    """How a file holds its text. `codec` neither reads nor writes a BOM; `bom` is the one the file starts with."""

    codec: str = "utf-8"
    bom: bytes = b""

    def decode(self, content: bytes, errors: str = "replace") -> str:
        """A whole file's text."""
        return content.removeprefix(self.bom).decode(self.codec, errors)

    def encode(self, text: str) -> bytes:
        """A whole file's bytes. Raises UnicodeEncodeError for a character that the codec lacks."""
        return self.bom + text.encode(self.codec)

    def describe(self) -> str:
        return f"{self.codec} with BOM" if self.bom else self.codec


def named_codec(encoding: str | None) -> str | None:
    """Python's name for the codec that an `encoding` argument names; None when it leaves that to the BOM."""
    if not encoding or encoding.lower() in ("auto", "text"):
        return None
    try:
        name = codecs.lookup(encoding).name
        if name not in _NOT_FOR_FILES:
            "\n".encode(name)  # Refuses codecs such as zlib and rot13.
            return name
    except LookupError, ValueError:
        pass
    raise InvalidArgument(
        f"Unknown text encoding {encoding[:80]!r}. Use auto, or a codec such as utf-8, utf-16, cp1252 or shift_jis."
    )


@cache
def keeps_ascii(codec: str) -> bool:
    """Whether a file of ASCII bytes is the same text in this codec. The sample ends in the shifts of ISO 2022."""
    sample = bytes(range(128)) + b"\x1b$Bab\x1b$)C\x0eab"
    return sample.decode(codec, "replace") == sample.decode()


@cache
def is_ascii_code_page(codec: str) -> bool:
    """Whether, besides, each other byte is one character that no ASCII matches in any case."""
    decode = codecs.getincrementaldecoder(codec)("replace").decode
    others = (decode(bytes([byte])) for byte in range(128, 256))
    return keeps_ascii(codec) and all(len(one) == 1 and one > "\x7f" and one not in "\u017f\u212a" for one in others)


def detect(head: bytes, encoding: str | None = None) -> Encoding:
    """Judges a file by its first four bytes or more. A named codec wins over another codec's BOM."""
    name = named_codec(encoding)
    candidates = _AUTOMATIC if name is None else _FAMILIES.get(name, (name,))
    for codec in candidates:
        if codec in _BOMS and head.startswith(_BOMS[codec]):
            return Encoding(codec, _BOMS[codec])
    return Encoding(candidates[0])


def for_new_file(encoding: str | None) -> Encoding:
    """How to save new text: with a BOM only under `utf-16`, `utf-32` and `utf-8-sig`, which ask for one."""
    codec = detect(b"", encoding).codec
    return Encoding(codec, _BOMS[codec] if named_codec(encoding) in _FAMILIES else b"")


def utf8_chunks(stream: Readable, encoding: Encoding | str | None = None) -> Iterator[bytes]:
    """A stream's text from its start, without its BOM, in non-empty pieces that may end anywhere.

    UTF-8 passes through as it is, bad bytes included; in other codecs they become U+FFFD.
    """
    chunk = b""
    while len(chunk) < len(codecs.BOM_UTF32) and (more := stream.read(CHUNK_BYTES)):
        chunk += more
    codec, bom = encoding if isinstance(encoding, Encoding) else detect(chunk, encoding)
    decoder = None if codec == "utf-8" else codecs.getincrementaldecoder(codec)("replace")
    chunk = chunk.removeprefix(bom) or stream.read(CHUNK_BYTES) or b""
    while chunk:
        if piece := decoder.decode(chunk).encode() if decoder else chunk:
            yield piece
        chunk = stream.read(CHUNK_BYTES) or b""
    if decoder and (rest := decoder.decode(b"", True)):
        yield rest.encode()
