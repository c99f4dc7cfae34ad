"""Parses a file and lists its definitions, nested and in order. Broken syntax gives whatever still parses."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from filelens.errors import Cancelled
from filelens.kernel import kernel
from filelens.kernel.protocol import Stop
from filelens.read.outline import nodes
from filelens.read.outline.languages import (
    CPP,
    MARKDOWN,
    C,
    Language,
    NoOutline,
    known_languages,
    language_of,
)
from filelens.read.outline.parsing import matches
from filelens.read.outline.pieces import c_pieces
from filelens.read.outline.preparation import prepare
from filelens.read.outline.shapes import LONG_LINE, has_shape

if TYPE_CHECKING:
    from tree_sitter import Node

LARGEST_SOURCE = 16 << 20
NOT_OWNERS = ("prototype", "self", "this")
# When two patterns capture one name, the earlier kind wins.
_KINDS = (
    "function",
    "type",
    "namespace",
    "extension",
    "macro",
    "member",
    "prototype",
    "variable",
    "heading",
    "binding",
)
_MENTIONS = ("prototype", "extension", "binding")


class Definition(NamedTuple):
    name: str
    owners: tuple[str, ...]
    """What it belongs to, outermost first: enclosing definitions, a receiver, a qualifier."""
    kind: str
    line: int
    """The line that holds its name."""
    first_line: int
    last_line: int
    depth: int
    signature: str

    @property
    def qualified_name(self) -> str:
        return ".".join((*self.owners, self.name))

    @property
    def introduces_name(self) -> bool:
        """False for a C prototype or a Rust `impl`, which speak of something defined elsewhere, and for bindings."""
        return self.kind not in _MENTIONS


class _Capture(NamedTuple):
    node: Node
    kind: str
    name: Node
    qualifiers: tuple[str, ...]
    is_guess: bool


def check_parsable(name: bytes, head: bytes, size: int) -> Language:
    language = language_of(name, head)
    if language is None:
        raise NoOutline(f"Definitions are known only for {known_languages()}, by file extension.")
    if size > LARGEST_SOURCE:
        raise NoOutline(f"Files over {LARGEST_SOURCE >> 20} MB are not parsed.")
    return language


def outline(
    name: bytes, source: bytes, stop: Stop | None = None, lines: Sequence[int] | None = None, bindings: bool = False
) -> list[Definition]:
    """`source` is UTF-8 with no BOM. Raises NoOutline if it cannot be parsed at all, and Cancelled when stopped.

    Given `lines`, in order, it may leave out the definitions that hold none of them. `bindings` adds fields and
    plain variables outside functions, which are too many to list but can be asked for by name.
    """
    language = check_parsable(name, source, len(source))
    stop = stop or kernel.Stop()
    if language is MARKDOWN:
        return _headings(_captures(language, source, stop, False), source)
    definitions: list[Definition] = []
    for above, piece in c_pieces(source) if language is C else [(0, source)]:
        if lines is None or _holds_one(above + 1, above + piece.count(b"\n") + 1, lines):
            text, masked = prepare(language, piece)
            captures = _captures(language, masked, stop, bindings)
            if lines is not None:
                captures = [one for one in captures if _holds_one(*_rows_of(one.node, above), lines)]
            definitions += _nest(captures, language, text, above, stop)
    return definitions


def _rows_of(node: Node, above: int) -> tuple[int, int]:
    return above + node.start_point[0] + 1, above + node.end_point[0] + 1


def _holds_one(first: int, last: int, lines: Sequence[int]) -> bool:
    return bisect_left(lines, first) < bisect_right(lines, last)


def _captures(language: Language, source: bytes, stop: Stop, bindings: bool) -> list[_Capture]:
    by_name: dict[int, _Capture] = {}
    for match, is_guess in matches(language, source, stop, bindings):
        kind = next(kind for kind in _KINDS if kind in match)
        name, qualifiers = nodes.bare_name(match["name"][0], source)
        if "owner" in match:
            owner = nodes.text_of(nodes.bare_name(match["owner"][0], source)[0], source)
            qualifiers = tuple(part for part in owner.split(".") if part not in NOT_OWNERS)
        rival = by_name.get(name.start_byte)
        if name.end_byte > name.start_byte and (rival is None or _KINDS.index(kind) < _KINDS.index(rival.kind)):
            by_name[name.start_byte] = _Capture(match[kind][0], kind, name, qualifiers, is_guess)
    return sorted(by_name.values(), key=lambda one: (one.node.start_byte, -one.node.end_byte, one.name.start_byte))


def _nest(captures: list[_Capture], language: Language, source: bytes, above: int, stop: Stop) -> Iterator[Definition]:
    enclosing: list[tuple[Node, Definition]] = []
    for node, kind, name, qualifiers, is_guess in captures:
        if stop.is_set():
            raise Cancelled
        while enclosing and (enclosing[-1][0].end_byte <= node.start_byte or enclosing[-1][0] == node):
            enclosing.pop()
        parent = enclosing[-1][1] if enclosing else None
        # In a C function these are locals, or loops written with a macro.
        in_c = language in (C, CPP) and kind in ("function", "prototype", "variable")
        if parent is not None and parent.kind == "function" and (in_c or kind == "binding"):
            continue
        if is_guess and kind not in _MENTIONS and not _has_shape(language, name, source):
            continue
        whole = nodes.with_wrappers(node)
        line = above + name.start_point[0] + 1
        definition = Definition(
            nodes.text_of(name, source),
            (*parent.owners, parent.name, *qualifiers) if parent else qualifiers,
            kind,
            line,
            above + nodes.first_decorator(whole).start_point[0] + 1,
            max(line, above + nodes.last_line(whole)),
            parent.depth + (parent.kind != "member") if parent else 0,
            nodes.signature(whole, node, name, kind, source),
        )
        # A struct does not belong to the typedef or the variable that it is declared with.
        if node.type not in ("type_definition", "declaration") and kind != "binding":
            enclosing.append((node, definition))
        yield definition


def _has_shape(language: Language, name: Node, source: bytes) -> bool:
    before = source[name.start_byte - min(name.start_point[1], LONG_LINE) : name.start_byte]
    after = source[name.end_byte : name.end_byte + LONG_LINE].partition(b"\n")[0]
    return has_shape(language, before, after)


def _headings(captures: list[_Capture], source: bytes) -> list[Definition]:
    """A section runs up to the next heading of its level or a higher one."""
    sections: list[Definition] = []
    unclosed: list[tuple[int, int]] = []

    def close(level: int, offset: int, line: int) -> None:
        while offset and source[offset - 1] in b" \t\r\n":
            offset -= 1
            line -= source[offset] == ord("\n")
        while unclosed and unclosed[-1][0] >= level:
            index = unclosed.pop()[1]
            sections[index] = sections[index]._replace(last_line=line)

    for node, kind, name, *_ in captures:
        marker = next(child.type for child in node.children if child.type.endswith(("_marker", "_underline")))
        level, line = int(marker.split("_")[1][1]), node.start_point[0] + 1
        close(level, node.start_byte, line)
        title = nodes.text_of(name, source)[: nodes.LONGEST_SIGNATURE]
        if title.rstrip("#").endswith(" "):
            title = title.rstrip("# ")
        owners = tuple(sections[index].name for _, index in unclosed)
        unclosed.append((level, len(sections)))
        sections.append(Definition(title, owners, kind, line, line, line, len(owners), f"{'#' * level} {title}"))
    close(0, len(source), source.count(b"\n") + 1)
    return sections
