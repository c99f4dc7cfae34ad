"""The encoding rule."""

import codecs
import io

import pytest

from filelens.errors import InvalidArgument
from filelens.read.text import Encoding, detect, for_new_file, utf8_chunks


class Trickle(io.BytesIO):
    def read(self, size=-1):
        return super().read(1)


@pytest.mark.parametrize(
    ("head", "named", "expected"),
    [
        (b"plain", None, Encoding("utf-8", b"")),
        (b"\xef\xbb\xbfx", "auto", Encoding("utf-8", codecs.BOM_UTF8)),
        (b"\xef\xbb\xbfx", "UTF8", Encoding("utf-8", codecs.BOM_UTF8)),
        (b"\xff\xfex\0", None, Encoding("utf-16-le", codecs.BOM_UTF16_LE)),
        (b"\xfe\xff\0x", "utf-16", Encoding("utf-16-be", codecs.BOM_UTF16_BE)),
        (b"x\0", "utf-16", Encoding("utf-16-le", b"")),
        (b"\xff\xfe\0\0", "utf-32", Encoding("utf-32-le", codecs.BOM_UTF32_LE)),
        (b"\xff\xfex", "windows-1252", Encoding("cp1252", b"")),
    ],
)
def test_detect(head, named, expected):
    assert detect(head, named) == expected


@pytest.mark.parametrize("name", ["klingon", "zlib", "rot13", "hex", "unicode_escape", "utf-7", "undefined", "a\0b"])
def test_what_is_not_a_text_encoding_is_refused(name):
    with pytest.raises(InvalidArgument, match="cp1252"):
        detect(b"", name)


@pytest.mark.parametrize("name", ["utf-8", "utf-8-sig", "utf-16-be", "cp1252"])
def test_a_new_file_is_saved_as_python_would(name):
    assert for_new_file(name).encode("é\n") == "é\n".encode(name)


@pytest.mark.parametrize("stream", [io.BytesIO, Trickle])
@pytest.mark.parametrize(("codec", "named"), [("utf-8", None), ("utf-8-sig", None), ("utf-16", None), ("gb18030",) * 2])
@pytest.mark.parametrize("text", ["", "a", "é😀\r\n漢\ufeff"])
def test_chunks_join_to_the_text(stream, codec, named, text):
    chunks = list(utf8_chunks(stream(text.encode(codec)), named))
    assert b"".join(chunks) == text.encode()
    assert all(chunks)


def test_a_truncated_character_is_replaced():
    assert b"".join(utf8_chunks(io.BytesIO("ab".encode("utf-16")[:-1]))).decode() == "a\ufffd"
