"""Runs a grammar and its query over a source, starting afresh where a syntax error has swallowed what follows."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from filelens.errors import Cancelled
from filelens.kernel.protocol import Stop
from filelens.read.outline.languages import CPP, MARKDOWN, C, Grammar, Language, load_grammar

if TYPE_CHECKING:
    from tree_sitter import Node, Range

_ALWAYS_QUICK_BYTES = 1 << 16
_DEEPEST_EMBEDDING = 3
_OPENER = re.compile(
    rb"\n((?:(?:@|#\[)[^\n]*+\n){0,20})(?:(?:export|default|pub|async|public|final|abstract) )*+"
    rb"(?:def|class|func|function|fn|struct|interface|impl) "
)


class Match(NamedTuple):
    nodes: dict[str, list[Node]]
    is_guess: bool
    """Its tree has errors, and recovering from one can make a definition out of a call."""


def matches(language: Language, source: bytes, stop: Stop, bindings: bool) -> list[Match]:
    grammar = load_grammar(language, bindings)
    root = _parse(grammar, source, None, stop)
    found = list(_query(grammar, source, root, stop))
    if root.has_error and language not in (C, CPP, MARKDOWN) and (restarts := _lost_openers(source, root, found)):
        roots = (_parse(grammar, source, piece, stop) for piece in _pieces(source, restarts))
        return [match for root in roots for match in _query(grammar, source, root, stop)]
    return found


def _parse(grammar: Grammar, source: bytes, within: Range | None, stop: Stop) -> Node:
    from tree_sitter import Parser

    parser = Parser(grammar.syntax)
    if within is not None:
        parser.included_ranges = [within]
    # Given bytes, the parser frees the GIL but cannot be stopped, and recovering from errors can be quadratic.
    if len(source) <= _ALWAYS_QUICK_BYTES:
        return parser.parse(source).root_node
    try:
        return parser.parse(lambda at, _: source[at : at + 4096], progress_callback=lambda *_: stop.is_set()).root_node
    except ValueError:
        raise Cancelled from None


def _query(grammar: Grammar, source: bytes, root: Node, stop: Stop, depth: int = 0) -> Iterator[Match]:
    """An `@embedded` node, such as a Rust macro's braces, is parsed again as code."""
    from tree_sitter import QueryCursor, Range

    found = QueryCursor(grammar.query).matches(root, progress_callback=lambda _: stop.is_set())
    if stop.is_set():
        raise Cancelled
    yield from (Match(nodes, root.has_error) for _, nodes in found if "name" in nodes)
    if depth < _DEEPEST_EMBEDDING:
        for node in {nodes["embedded"][0] for _, nodes in found if "embedded" in nodes}:
            opening, closing = node.child(0), node.child(node.child_count - 1)
            inside = Range(opening.end_point, closing.start_point, opening.end_byte, closing.start_byte)
            yield from _query(grammar, source, _parse(grammar, source, inside, stop), stop, depth + 1)


def _lost_openers(source: bytes, root: Node, found: list[Match]) -> list[int]:
    """Where a definition starts at the margin, outside any sound string or comment, and yet was not found."""
    names = (match.nodes["name"][0] for match in found)
    named_lines = {name.start_byte - name.start_point[1] for name in names}
    lost = []
    for opener in _OPENER.finditer(source):
        if opener.end(1) not in named_lines:
            node = root.descendant_for_byte_range(opener.end(1), opener.end())
            is_text = node is not None and re.search("string|comment|heredoc|text", node.type)
            if node is not None and (not is_text or (node.parent or node).has_error) and _is_in_error(node):
                lost.append(opener.start(1))
    return lost


def _is_in_error(node: Node) -> bool:
    while (parent := node.parent) is not None and parent.parent is not None:
        node = parent
    return node.has_error or (parent is not None and parent.is_error)


def _pieces(source: bytes, starts: list[int]) -> Iterator[Range]:
    from tree_sitter import Range

    row = 0
    for start, end in pairwise([0, *starts, len(source)]):
        first_row, row = row, row + source.count(b"\n", start, end)
        yield Range((first_row, 0), (row, end - source.rfind(b"\n", 0, end) - 1), start, end)
