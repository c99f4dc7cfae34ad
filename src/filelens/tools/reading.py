"""`read_file` and `read_file_range`: which part of a file their arguments ask for."""

from collections.abc import Sequence
from typing import NamedTuple

from filelens.errors import InvalidArgument
from filelens.read.line_index import LineIndex
from filelens.read.media import image_type, mime_type
from filelens.read.pages import CAT, GREP, PLAIN, Style
from filelens.read.source import Source
from filelens.read.text import named_codec
from filelens.read.views import Base64, Lines, Rows, Span
from filelens.tools.call import Call
from filelens.tools.declaration import CURSOR, Param, tool
from filelens.tools.excerpts import MEDIA_BYTES, Excerpt, Layout, show_many, show_one
from filelens.tools.reply import Media, Reply
from filelens.tools.symbols import outline_excerpt, outline_hint, symbol_spans

MOST_PATHS = 1000
_CHARS_PER_TOKEN = 4
_SMALLEST_PAGE = 400
_LIKE_HEAD = Layout("==> {path} <==\n{text}", "==> {path} <==\nError: {text}", "\n")

LINENO = Param("lineno", bool, "Number the lines (default true)", default=True)


class Window(NamedTuple):
    """Some of a file's lines: `skip` of them left out, or when it is negative all but that many."""

    skip: int = 0
    length: int | None = None

    @classmethod
    def of(cls, head: int | None, tail: int | None, offset: int | None = None, length: int | None = None) -> Window:
        if tail and (head or offset):
            raise InvalidArgument(f"Give `tail` or `{'head' if head else 'offset'}`, not both; or make two calls.")
        if head and length and head != length:
            raise InvalidArgument("`head` and `length` both limit the number of lines. Give only one.")
        # A zero beside another limit is a client filling in a blank; alone it means what it says.
        limits = [limit for limit in (head, length, tail) if limit is not None]
        return cls(-tail if tail else offset or 0, head or length or (0 if limits and not any(limits) else None))

    def spans(self, index: LineIndex) -> list[Span]:
        first = 1 + (self.skip if self.skip >= 0 else max(0, index.line_count() + self.skip))
        if self.length == 0 or (first == 1 and index.offset_of(1) is None):
            return []
        return [(first, None if self.length is None else first + self.length - 1)]


def line_index(call: Call, source: Source) -> LineIndex:
    return LineIndex(source, call.workspace.settings.threads, call.stop)


def spans_excerpt(call: Call, source: Source, spans: Sequence[Span], style: Style) -> Excerpt:
    return Excerpt(Lines(source, line_index(call, source), spans, style))


def window_excerpt(call: Call, source: Source, window: Window, style: Style) -> Excerpt:
    if source.is_binary():
        return Excerpt(Rows([describe_binary(source)]))
    index = line_index(call, source)
    spans = window.spans(index)
    remark = "" if spans or style.verbatim else "no lines were asked for" if window.length == 0 else "the file is empty"
    return Excerpt(Lines(source, index, spans, style), remark)


def describe_binary(source: Source) -> str:
    return f"Binary file: {mime_type(source.name, source.head)}, {source.size} bytes"


def check_path_count(paths: Sequence[str]) -> None:
    if not 0 < len(paths) <= MOST_PATHS:
        raise InvalidArgument(f"`paths` holds {len(paths)} paths. Give from 1 to {MOST_PATHS} in one call.")


@tool(
    "lens",
    "Read a file, or several, with line numbers. Images come as images. Prefer a part of a large file.",
    Param("path"),
    Param("paths", str, "Several files in one reply", many=True),
    LINENO,
    Param("head", int, "First N lines", minimum=0),
    Param("tail", int, "Last N lines", minimum=0),
    Param("offset", int, "Lines to skip; negative counts from the end"),
    Param("length", int, "Most lines to give", minimum=0),
    Param("symbol", str, "Only this definition: name, Class.name or a Markdown heading", maximum=1000),
    Param("outline", bool, "List definitions' signatures and line ranges", default=False),
    Param("encoding", str, "A codec such as cp1252, auto (default), text (even if binary) or base64"),
    Param("max_tokens", int, minimum=1),
    CURSOR,
)
def read_file(
    call: Call,
    *,
    path: str | None,
    paths: list[str] | None,
    lineno: bool,
    head: int | None,
    tail: int | None,
    offset: int | None,
    length: int | None,
    symbol: str | None,
    outline: bool,
    encoding: str | None,
    max_tokens: int | None,
    cursor: str | None,
) -> str | Reply:
    window = Window.of(head, tail, offset, length)
    style = CAT if lineno else PLAIN
    as_base64 = (encoding or "").lower() == "base64"
    if as_base64 and window != Window():
        raise InvalidArgument("base64 gives bytes, not lines. Leave out head, tail, offset and length.")
    if (symbol or outline) and (as_base64 or window.skip or window.length):
        raise InvalidArgument(
            "`symbol` and `outline` choose their own lines. Leave out head, tail, offset, length and base64."
        )
    encoding = None if as_base64 else encoding
    named_codec(encoding)
    budget = min(call.budget, max(_SMALLEST_PAGE, max_tokens * _CHARS_PER_TOKEN)) if max_tokens else call.budget

    def choose(source: Source) -> Excerpt:
        if outline:
            return outline_excerpt(call, source, symbol)
        if symbol:
            spans, remark = symbol_spans(call, source, symbol)
            return spans_excerpt(call, source, spans, style)._replace(remark=remark)
        if as_base64:
            return Excerpt(Base64(source))
        if (kind := image_type(source.head)) and source.is_binary():
            return _image_excerpt(source, kind)
        return window_excerpt(call, source, window, style)._replace(hint=outline_hint(source))

    if paths:
        paths = [path, *paths] if path and path not in paths else paths
        check_path_count(paths)
        return show_many(call, paths, choose, encoding, _LIKE_HEAD, budget)
    if path is None:
        raise InvalidArgument("Say which file to read: give `path`, or `paths` for several.")
    with Source(call.workspace.locate(path), encoding) as source:
        return show_one(call, source, choose(source), budget)


def _image_excerpt(source: Source, kind: str) -> Excerpt:
    if source.size > MEDIA_BYTES:
        return Excerpt(Rows([f"{describe_binary(source)}; images over {MEDIA_BYTES >> 20} MiB are not sent"]))
    return Excerpt(
        Rows([f"Image: {kind}, {source.size} bytes, attached"]), media=Media(kind, source.read_exactly(0, source.size))
    )


@tool(
    "lens",
    "Read lines start_line to end_line (1-based, inclusive) as N:text. Quick anywhere in a huge file.",
    Param("path", required=True),
    Param("start_line", int, required=True, minimum=1),
    Param("end_line", int, required=True, minimum=1, maximum=1 << 64),
    Param("lineno", bool, default=True),
    Param("encoding"),
    CURSOR,
)
def read_file_range(
    call: Call, *, path: str, start_line: int, end_line: int, lineno: bool, encoding: str | None, cursor: str | None
) -> str | Reply:
    if end_line < start_line:
        raise InvalidArgument(f"end_line ({end_line}) is before start_line ({start_line}). It is a line's number.")
    with Source(call.workspace.locate(path), encoding) as source:
        if source.is_binary():
            raise InvalidArgument(
                f"{source.display} has no lines. {describe_binary(source)}. "
                "If it is text, give its codec, or text, as `encoding`."
            )
        excerpt = spans_excerpt(call, source, [(start_line, end_line)], GREP if lineno else PLAIN)
        return show_one(call, source, excerpt, call.budget)


TOOLS = (read_file, read_file_range)
