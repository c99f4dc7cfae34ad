"""Reads one definition off its syntax tree: its name, where it starts and ends, and its signature."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

LONGEST_SIGNATURE = 240
_LONGEST_VARIABLE = 100

# Nodes that belong to the definition inside them, unless they hold several.
_WRAPPERS = {
    "ambient_declaration",
    "const_declaration",
    "decorated_definition",
    "export_statement",
    "expression_statement",
    "lexical_declaration",
    "template_declaration",
    "type_declaration",
    "var_declaration",
    "variable_declaration",
}
_DECORATORS = {"annotation", "attribute_item", "attribute_list", "decorator", "marker_annotation"}
# What leads from a declarator or a type down to its bare name: a field, or else the last child.
_NAME_FIELDS = {
    "array_declarator": "declarator",
    "function_declarator": "declarator",
    "generic_type": "type",
    "init_declarator": "declarator",
    "pointer_declarator": "declarator",
    "qualified_identifier": "name",
    "reference_type": "type",
    "scope_resolution": "name",
    "scoped_type_identifier": "name",
    "template_function": "name",
    "template_type": "name",
}
_NAME_LAST = {"parenthesized_declarator", "pointer_type", "reference_declarator"}
_PADDING = re.compile(r"(?<=[(\[]) |(?<=\w<) |,? (?=[)\]])")


def text_of(node: Node, source: bytes) -> str:
    return squeeze(source[node.start_byte : min(node.end_byte, node.start_byte + 1000)])


def squeeze(text: bytes) -> str:
    return " ".join(text.decode("utf-8", "replace").split())


def bare_name(node: Node, source: bytes) -> tuple[Node, tuple[str, ...]]:
    """The name within a declarator or a type, and the qualifiers written before it, as in `Cart::total`."""
    qualifiers: list[str] = []
    while True:
        inner = None
        if node.type in _NAME_FIELDS:
            inner = node.child_by_field_name(_NAME_FIELDS[node.type])
            if scope := node.child_by_field_name("scope"):
                qualifiers += text_of(scope, source).partition("<")[0].split("::")
        elif node.type in _NAME_LAST and node.named_child_count:
            inner = node.named_children[-1]
        if inner is None:
            return node, tuple(qualifiers)
        node = inner


def with_wrappers(node: Node) -> Node:
    while (parent := node.parent) is not None and parent.type in _WRAPPERS:
        if parent.child_count > 16 and parent.type != "decorated_definition":
            break
        if sum(child.type == node.type for child in parent.named_children) > 1:
            break
        node = parent
    return node


def first_decorator(node: Node) -> Node:
    """Where a grammar puts decorators beside a definition, the first of them; else the node itself."""
    sibling = node.prev_named_sibling
    while sibling is not None and (sibling.type in _DECORATORS or sibling.type.endswith("comment")):
        if sibling.type in _DECORATORS:
            node = sibling
        sibling = sibling.prev_named_sibling
    return node


def last_line(node: Node) -> int:
    """Counts from 1, and leaves out comments that the grammar hung on the end of a block."""
    while node.child_count:
        child: Node | None = node.child(node.child_count - 1)
        while child is not None and (child.type == "comment" or child.start_byte == child.end_byte):
            child = child.prev_sibling
        if child is None:
            break
        node = child
    row, column = node.end_point
    return row + (column > 0)


def signature(whole: Node, node: Node, name: Node, kind: str, source: bytes) -> str:
    """The text from after the decorators up to the body, on one line."""
    start, end = _after_decorators(whole, name), _body_start(node)
    if end is None or end < name.end_byte:
        end = node.end_byte
        if kind not in ("function", "prototype") or node.type in ("method", "singleton_method"):
            line_end = source.find(b"\n", name.end_byte, end)
            end = end if line_end < 0 else line_end
    end = min(end, start + 8 * LONGEST_SIGNATURE)
    head = source[start:end]
    if b"\n" in head and (b"#" in head or b"//" in head):
        # On one line, such a comment would seem to run on over the parameters after it.
        for comment in _comments(node, start, end):
            low, high = comment.start_byte - start, min(comment.end_byte, end) - start
            head = head[:low] + b" " * (high - low) + head[high:]
    if node.type == "type_definition" and b"{" in head:
        head = b"%b{ ... } %b" % (head.partition(b"{")[0], source[name.start_byte : name.end_byte])
    text = _PADDING.sub("", squeeze(head)).rstrip(" {(:;=\\[")
    longest = _LONGEST_VARIABLE if kind in ("variable", "macro") else LONGEST_SIGNATURE
    return text if len(text) <= longest else text[: longest - 3] + "..."


def _comments(node: Node, start: int, end: int) -> Iterator[Node]:
    ahead = [node]
    while ahead:
        if not (node := ahead.pop()).type.endswith("comment"):
            ahead += [child for child in node.children if child.start_byte < end and child.end_byte > start]
        elif node.start_byte >= start:
            yield node


def _after_decorators(node: Node, name: Node) -> int:
    for child in node.children:
        for part in child.children if child.type == "modifiers" else (child,):
            if part.type not in _DECORATORS and not part.type.endswith("comment"):
                return min(part.start_byte, name.start_byte)
    return node.start_byte


def _body_start(node: Node) -> int | None:
    # A function assigned to a name has its body one level down.
    for holder in (node, node.child_by_field_name("value"), node.child_by_field_name("right")):
        if holder is not None and (
            body := holder.child_by_field_name("body") or holder.child_by_field_name("accessors")
        ):
            before = body.prev_sibling
            while before is not None and (before.type.endswith("comment") or before.type == "field_initializer_list"):
                before = before.prev_sibling
            return before.end_byte if before is not None else body.start_byte
    return None
