"""A file's text as UTF-8, whatever it is saved in, and the way back from a change in that text to the file's bytes."""

import codecs
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from filelens.change.text.large import Text
from filelens.change.text.splices import Splice, between, result, spliced
from filelens.errors import InvalidArgument
from filelens.read.text import CHUNK_BYTES, Encoding, detect, for_new_file, named_codec

_ASCII = bytes(range(128))
_BOM = "\ufeff"


def utf8(text: str) -> bytes:
    """A caller's text as bytes."""
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise InvalidArgument(
            f"The text holds half of a surrogate pair at character {error.start + 1}. Send the whole character."
        ) from None


def with_ending(text: bytes, ending: bytes | None) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\n", ending) if ending else text


def ending_near(text: Text, offset: int) -> bytes:
    """How the line at `offset` ends, or the one before it if it is the last and has no ending."""
    end = text.find(b"\n", offset)
    if end < 0:
        end = text.rfind(b"\n")
    return b"\r\n" if end > 0 and text.startswith(b"\r", end - 1) else b"\n"


def following_endings(text: Text, splices: list[Splice]) -> list[Splice]:
    """The splices with each LF in their new text made CRLF where the line has that, and no CRLF cut in two."""
    if not any(b"\n" in new or text.startswith(b"\n", start) for start, _, new in splices) or b"\r" not in text:
        return splices
    adjusted = []
    line_end, ending, done = -1, b"", 0
    for start, end, new in splices:
        if start > line_end:
            line_end, ending = text.find(b"\n", start) % (len(text) + 1), ending_near(text, start)
        if ending == b"\r\n":
            new = with_ending(new, ending)
            if done < start == line_end < end:
                start -= 1
        adjusted.append(Splice(start, end, new))
        done = end
    return adjusted


class Document:
    """Bytes that do not decode pass through untouched."""

    def __init__(self, name: str, content: Text, encoding: str | None = None) -> None:
        self.name = name
        self.content = content
        self.encoding = detect(content[:4], encoding)
        self._named = encoding if named_codec(encoding) else None
        self._marked = detect(content[:4])
        self._errors = "surrogatepass" if self.encoding.codec.startswith("utf-") else "surrogateescape"

    @cached_property
    def text(self) -> Text:
        """Without the BOM."""
        if self._marked.bom and not self.encoding.bom:
            raise InvalidArgument(
                f"{self.name} starts with a {self._marked.codec} BOM, so it is not {self._named}. Leave out `encoding`."
            )
        if self.encoding.codec != "utf-8":
            return self._as_utf8(self.content[:])
        return result(self.content, [Splice(0, len(self.encoding.bom), b"")]) if self.encoding.bom else self.content

    def file_splices(self, splices: Sequence[Splice]) -> list[Splice]:
        """Splices of `text` as splices of the file."""
        splices = [splice for splice in splices if self.text[splice.start : splice.end] != splice.new]
        offset = len(self.encoding.bom)
        if self.encoding.codec == "utf-8":
            if not self._named and self._adds_non_ascii(splices):
                self._require_decoding("non-ASCII text cannot be added to it")
            return [Splice(start + offset, end + offset, new) for start, end, new in splices] if offset else splices
        mapped = []
        done = 0
        for start, end, new in splices:
            first = offset + len(self._as_saved(self.text[done:start]))
            offset, done = first + len(self._as_saved(self.text[start:end])), end
            mapped.append(Splice(first, offset, self._as_saved(new)))
        # A codec with shift states, such as iso2022_jp, gives a part another length than it has in the whole.
        wanted = spliced(self.text, splices)
        if self._reads_as(spliced(self.content, mapped), wanted):
            return mapped
        if self._as_saved(self.text[:]) == self.content[:]:
            return between(self.content[:], self._as_saved(wanted))
        raise InvalidArgument(f"{self.name} cannot be edited as {self.encoding.codec} without changing other bytes.")

    def appended(self, content: str) -> list[Splice]:
        if not self.content:
            return self.rewritten(content)
        end = len(self.text)
        return self.file_splices([Splice(end, end, with_ending(utf8(content), _uniform_ending(self.text)))])

    def rewritten(self, content: str) -> list[Splice]:
        """The splices that make `content` the whole text. A named codec replaces the file's own."""
        if not self._named:
            self._require_decoding("it is not rewritten")
        # Only the NULs of a wide codec would hide the old line endings, whichever codec is named.
        is_wide = not self._marked.bom and b"\0" in self.content[:CHUNK_BYTES]
        ending = _uniform_ending(self.text if is_wide or self.encoding.bom else Document(self.name, self.content).text)
        if not self.encoding.bom:
            self.encoding = for_new_file(self._named)
        text = with_ending(utf8(content.removeprefix(_BOM) if self.encoding.bom else content), ending)
        return between(self.content[:], self.encoding.bom + self._as_saved(text))

    def _as_utf8(self, content: bytes) -> bytes:
        body = content.removeprefix(self.encoding.bom)
        try:
            # Not final: a character that the file's end cuts short is left out of the text, and so left alone.
            text = codecs.getincrementaldecoder(self.encoding.codec)(self._errors).decode(body)
        except UnicodeError:
            raise InvalidArgument(f"{self.name} is not {self.encoding.codec}. Pass its real `encoding`.") from None
        return text.encode(errors="surrogatepass")

    def _reads_as(self, content: bytes, text: bytes) -> bool:
        try:
            return self._as_utf8(content) == text
        except InvalidArgument:
            return False

    def _as_saved(self, text: bytes) -> bytes:
        if self.encoding.codec == "utf-8":
            return text
        try:
            return text.decode(errors="surrogatepass").encode(self.encoding.codec, self._errors)
        except UnicodeEncodeError as error:
            raise InvalidArgument(
                f"{self.encoding.codec} has no {error.object[error.start]!r}, so {self.name} cannot hold it. "
                "Use another character, or rewrite the file with write_file and encoding=utf-8."
            ) from None
        except UnicodeDecodeError:
            raise InvalidArgument(f"The change would split a character in {self.name}. Match whole ones.") from None

    def _adds_non_ascii(self, splices: Sequence[Splice]) -> bool:
        return any(
            Counter(new.translate(None, _ASCII)) - Counter(self.text[start:end].translate(None, _ASCII))
            for start, end, new in splices
            if not new.isascii()
        )

    def _require_decoding(self, consequence: str) -> None:
        if not decodes(self.content, self.encoding):
            raise InvalidArgument(
                f"{self.name} is not valid {self.encoding.codec}, so {consequence}. Pass the `encoding` that it is "
                "saved in, such as cp1252, to edit_file or write_file."
            )


def decodes(content: Text, encoding: Encoding) -> bool:
    decoder = codecs.getincrementaldecoder(encoding.codec)()
    try:
        for start in range(0, len(content), CHUNK_BYTES):
            decoder.decode(content[start : start + CHUNK_BYTES])
        decoder.decode(b"", True)
    except UnicodeError:
        return False
    return True


def _uniform_ending(text: Text) -> bytes | None:
    """None when the text has both kinds of line ending, or neither."""
    if b"\n" not in text:
        return None
    with_return = text.count(b"\r\n") if b"\r" in text else 0
    return b"\n" if not with_return else b"\r\n" if with_return == text.count(b"\n") else None
