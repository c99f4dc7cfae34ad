"""Works out how a quoted block's indentation differs from the file's, and applies that to new lines."""

from collections.abc import Callable, Sequence

type Reindent = Callable[[bytes], bytes]
"""From an indentation as the caller writes it to the file's."""

_TAB_WIDTHS = (4, 8, 2, 3)


def indent_of(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip(b" \t"))]


def find_reindent(pairs: Sequence[tuple[bytes, bytes]], new_uses_tabs: bool, may_shift: bool = True) -> Reindent | None:
    """The one rule that turns each pair's quoted indentation into its actual one; None if there is no such rule."""
    if not pairs:
        return lambda indent: indent
    file_uses_tabs = any(b"\t" in actual for _, actual in pairs)
    quote_uses_tabs = any(b"\t" in quoted for quoted, _ in pairs)
    if quote_uses_tabs == file_uses_tabs or (file_uses_tabs and new_uses_tabs):
        quoted, actual = pairs[0]
        added = actual[: max(0, len(actual) - len(quoted))]
        removed = quoted[: max(0, len(quoted) - len(actual))]
        if (may_shift or quoted == actual) and all(added + quoted == removed + actual for quoted, actual in pairs):
            return lambda indent: added + indent[len(removed) :]
    fits = []
    for width in _TAB_WIDTHS:
        shifts = {len(actual.expandtabs(width)) - len(quoted.expandtabs(width)) for quoted, actual in pairs}
        if len(shifts) == 1 and (may_shift or shifts == {0}):
            fits.append((width, shifts.pop()))
    if not fits:
        return None
    width, shift = min(fits, key=lambda fit: fit[1] != 0)
    # Unindented lines do not show which the file prefers, so the caller's tabs stand.
    with_tabs = file_uses_tabs or (quote_uses_tabs and not any(actual for _, actual in pairs))

    def reindent(indent: bytes) -> bytes:
        columns = max(0, len(indent.expandtabs(width)) + shift)
        return b"\t" * (columns // width) + b" " * (columns % width) if with_tabs else b" " * columns

    return reindent
