"""Definitions of an open file, whatever its encoding."""

from collections.abc import Sequence

from filelens.kernel.protocol import Stop
from filelens.read.outline.engine import Definition, check_parsable, outline
from filelens.read.outline.languages import NoOutline
from filelens.read.source import Source


def utf8_text(source: Source, most_bytes: int | None = None) -> bytes:
    """The file, or its start, as UTF-8 with no BOM. Bytes that do not decode are passed on as they are."""
    content = source.read_exactly(0, source.size if most_bytes is None else most_bytes)
    if source.encoding.codec == "utf-8":
        return content.removeprefix(source.encoding.bom)
    return source.encoding.decode(content).encode("utf-8", "replace")


def outline_file(
    source: Source, stop: Stop, lines: Sequence[int] | None = None, bindings: bool = False
) -> tuple[bytes, list[Definition]]:
    """The file's text and its definitions."""
    if source.is_binary():
        raise NoOutline("It is a binary file.")
    check_parsable(source.name, source.head, source.size)
    text = utf8_text(source)
    return text, outline(source.name, text, stop, lines, bindings)
