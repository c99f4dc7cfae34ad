"""What a tool answers with: its text or media, the closing bracket line, and fitting both into the budget."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

_SURROGATE = re.compile("[\ud800-\udfff]")


class Media(NamedTuple):
    """Sent as an image or audio block where the MIME type is one, else as a blob named by `uri`."""

    mime_type: str
    data: bytes
    uri: str = ""


class Reply(NamedTuple):
    text: str = ""
    media: tuple[Media, ...] = ()
    is_error: bool = False


def closing_line(*remarks: str) -> str:
    """The bracket line for the remarks that are not empty, or nothing."""
    joined = "; ".join(filter(None, remarks)).replace("\n", " ")
    return f"[{joined}]" if joined else ""


def closed(body: str, *remarks: str) -> str:
    """`body`, then the bracket line if there is anything to remark."""
    closing = closing_line(*remarks)
    return f"{body}\n{closing}" if body and closing else body or closing


def page(lines: Iterable[str], budget: int, cut: Callable[[int], str], remarks: Sequence[str] = ()) -> str:
    """As many whole lines as fit, drawing only one more than that from `lines`.

    `cut(n)` is the remark for a reply that stops after n lines: what is missing, and the cursor if there is one.
    A first line that alone is too long is clipped, so that paging always advances.
    """
    kept: list[str] = []
    size = -1
    source = iter(lines)
    for line in source:
        kept.append(line)
        size += len(line) + 1
        if size > budget:
            break
    else:
        if len(whole := closed("\n".join(kept), *remarks)) <= budget or not kept:
            return whole
    more = len(kept) > 1 or next(source, None) is not None
    while len(kept) > 1:
        size -= len(kept.pop()) + 1
        closing = closing_line(*remarks, cut(len(kept)))
        if size + 1 + len(closing) <= budget:
            return "\n".join([*kept, closing])
    closing = closing_line(*remarks, "the line is clipped", cut(1) if more else "")
    return f"{kept[0][: max(0, budget - len(closing) - 1)]}\n{closing}"


def sendable(text: str, budget: int) -> str:
    """The last check on any reply: no lone surrogate, which no transport can carry, and nothing past the budget."""
    if len(text) > budget:
        text = _shortened(text, budget)
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return _SURROGATE.sub("\ufffd", text)
    return text


def _shortened(text: str, budget: int) -> str:
    body, _, last = text.rpartition("\n")
    if not (body and last.startswith("[") and last.endswith("]")):
        body, last = text, "[]"
    # The end of a bracket line holds the undo id. A cursor must go: it would skip what is dropped here.
    remarks = re.sub(r"cursor=\S+", "a narrower call", last[1:-1])[-(budget // 2) :]
    closing = closing_line(f"cut to fit {budget} characters", remarks)
    kept = body[: budget - len(closing) - 1]
    whole_lines = kept.rpartition("\n")[0]
    return f"{whole_lines if len(whole_lines) > len(kept) // 2 else kept}\n{closing}"
