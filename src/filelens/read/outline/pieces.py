"""Cuts C into pieces that parse alone.

A search then parses only the pieces that hold its lines, a huge header never becomes one huge tree, and a macro that
baffles the grammar spoils only its own piece. A file is always cut in the same places, whatever is sought in it.
"""

import re
from collections.abc import Iterator

_SMALLEST_PIECE = 1024
# After a brace at the margin that ends a function or a declaration, or before a `#define`.
_CUT = re.compile(rb"\n(?:\};?[ \t]*\r?\n(?=\r?\n)|(?=#define))")


def c_pieces(source: bytes) -> Iterator[tuple[int, bytes]]:
    """Each piece, after the number of lines above it."""
    start = seen = lines_above = depth = 0
    in_comment = False
    while cut := _CUT.search(source, max(seen, start + _SMALLEST_PIECE)):
        end = cut.end()
        opened, closed = source.rfind(b"/*", seen, end), source.rfind(b"*/", seen, end)
        in_comment = in_comment if opened == closed else opened > closed
        depth += source.count(b"{", seen, end) - source.count(b"}", seen, end)
        seen = end
        # Braces can be miscounted, in strings or across `#else`, so a margin's brace is believed over the count.
        ends_body = len(cut[0]) > 1
        if not in_comment and (ends_body or depth <= 0) and not _goes_on(source, end):
            yield lines_above, source[start:end]
            lines_above += source.count(b"\n", start, end)
            start, depth = end, 0
    yield lines_above, source[start:]


def _goes_on(source: bytes, at: int) -> bool:
    """Whether what follows is indented, and so belongs to something still open."""
    return source[at : at + 8].lstrip(b"\r\n")[:1] in (b" ", b"\t", b"}")
