"""Fitting views of files into a reply: one file with the whole budget, or several that share it."""

import struct
import zlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import NamedTuple

from filelens.errors import Cancelled, FilelensError, InvalidArgument
from filelens.read.pages import Page, Position
from filelens.read.source import FileChanged, Source
from filelens.read.views import Rows, View
from filelens.tools.call import Call
from filelens.tools.registry import explain
from filelens.tools.reply import Media, Reply, closed, closing_line

MEDIA_BYTES = 20 << 20
"""The most media that one reply carries."""

UNDECODABLE = "some bytes did not decode and show as U+FFFD: name the codec, as in read_file's encoding=cp1252"

# In a cursor, for each file that is part read: its place in the list, its fingerprint, an offset and a line.
_BOOKMARK = struct.Struct(">HIQQ")
_BOOKMARK_CHARS = _BOOKMARK.size * 4 // 3 + 1


class Excerpt(NamedTuple):
    """What to show of one file."""

    view: View
    remark: str = ""
    hint: str = ""
    """Remarked only when the view has to be cut."""
    media: Media | None = None


class Layout(NamedTuple):
    """How files stand in one reply, as formats of `path` and `text`."""

    file: str
    failure: str
    between: str


def show_one(call: Call, source: Source, excerpt: Excerpt, budget: int, instead_of_cursor: str = "") -> str | Reply:
    if excerpt.media:
        return Reply(media=(excerpt.media,))
    view, fingerprint, start = excerpt.view, _fingerprint(source), None
    if bookmark := call.resume(int, int, int):
        start = _resumed(source, *bookmark)

    def remarks(page: Page) -> list[str]:
        found = [excerpt.remark, UNDECODABLE if page.undecodable else ""]
        if page.next:
            found.append(f"cut {'inside' if page.splits_line else 'before'} {view.describe(page.next)}")
            found += ["" if start else excerpt.hint, instead_of_cursor or call.cursor(fingerprint, *page.next)]
        return found

    # A page that turns out to need a closing line is read again with room left for it. One that follows
    # another will most likely need it.
    reserve = min(budget // 8, 120) if start else -1
    while True:
        page = view.read(start, budget - reserve)
        text = closed("\n".join(page.rows), *remarks(page))
        if len(text) <= budget or reserve >= budget:
            return text
        reserve = max(reserve + 1, len(closing_line(*remarks(page))))


@dataclass
class _Share:
    """One file's part of a reply."""

    number: int
    path: str
    form: str
    excerpt: Excerpt
    fingerprint: int = 0
    start: Position | None = None
    page: Page = field(init=False)

    def text(self) -> str:
        return self.form.format(path=self.path, text="\n".join(self.page.rows))

    def read(self, room: int, whole_room: int) -> None:
        frame = len(self.form.format(path=self.path, text="")) - 1
        self.page = self.excerpt.view.read(self.start, room - frame)
        if self.page.splits_line and room < whole_room:
            # A line that a page of its own would hold waits for one.
            alone = self.excerpt.view.read(self.start, whole_room - frame)
            if not alone.splits_line:
                self.page = Page([], self.start or Position(0, 0))


def show_many(
    call: Call,
    paths: Sequence[str],
    choose: Callable[[Source], Excerpt],
    encoding: str | None,
    layout: Layout,
    budget: int,
    instead_of_cursor: str = "",
) -> Reply:
    """Short files are whole and the long ones share what is left. A file that fails says so in its place."""
    unstarted, bookmarks = _bookmarks(call, len(paths))
    names_room = min(budget // 10, 300)
    whole_room = budget - 2 * names_room - len(instead_of_cursor) - 130
    least = min(max(600, whole_room // 64), whole_room - _BOOKMARK_CHARS)
    open_files = ExitStack()

    def begin(number: int) -> _Share:
        path, bookmark = paths[number], bookmarks.get(number)
        try:
            with ExitStack() as this_file:
                source = this_file.enter_context(Source(call.workspace.locate(path), encoding))
                start = _resumed(source, *bookmark) if bookmark else None
                share = _Share(number, path, layout.file, choose(source), _fingerprint(source), start)
                share.read(least, whole_room - _BOOKMARK_CHARS)
                if share.page.next:
                    open_files.enter_context(this_file.pop_all())
        except (FilelensError, OSError) as error:
            if bookmark or isinstance(error, Cancelled):
                raise
            share = _Share(number, path, layout.failure, Excerpt(Rows([explain(error)])))
            share.read(least, least)
        return share

    shares: list[_Share] = []
    room, media_room = whole_room, MEDIA_BYTES
    with open_files:
        for number in [*bookmarks, *range(unstarted, len(paths))]:
            if call.stop.is_set():
                raise Cancelled
            share = begin(number)
            room -= least + _BOOKMARK_CHARS if share.page.next else len(share.text()) + len(layout.between)
            media_room -= len(share.excerpt.media.data) if share.excerpt.media else 0
            if min(room, media_room) < 0 and shares and number >= unstarted:
                break
            shares.append(share)
            unstarted = max(unstarted, number + 1)
        _widen(shares, whole_room, len(layout.between))

    def named(chosen: list[_Share]) -> str:
        names = ", ".join(share.path for share in chosen)
        return names if len(names) <= names_room else f"{len(chosen)} of these files"

    cut = [share for share in shares if share.page.next]
    damaged = [share for share in shares if share.page.undecodable]
    remarks = [
        f"bytes that did not decode show as U+FFFD in {named(damaged)}" if damaged else "",
        f"cut short: {named(cut)}" if cut else "",
        f"{len(paths) - unstarted} more to come" if unstarted < len(paths) else "",
    ]
    if cut or unstarted < len(paths):
        marks = [_BOOKMARK.pack(share.number, share.fingerprint, *share.page.next or ()) for share in cut]
        remarks.append(instead_of_cursor or call.cursor(unstarted, b"".join(marks)))
    body = layout.between.join(share.text() for share in shares)
    return Reply(closed(body, *remarks), tuple(share.excerpt.media for share in shares if share.excerpt.media))


def _widen(shares: list[_Share], whole_room: int, between: int) -> None:
    """Splits what the finished files leave among the others, again each time that one of those finishes."""
    cut = [share for share in shares if share.page.next]
    while cut:
        room = whole_room - sum(len(share.text()) + between for share in shares if not share.page.next)
        for share in cut:
            share.read(room // len(cut) - between - _BOOKMARK_CHARS, whole_room - between - _BOOKMARK_CHARS)
        if all(share.page.next for share in cut):
            break
        cut = [share for share in cut if share.page.next]
    if cut and len(cut) == len(shares) and not any(share.page.rows for share in cut):
        room = whole_room - sum(len(share.text()) + between + _BOOKMARK_CHARS for share in cut[1:])
        cut[0].read(room - _BOOKMARK_CHARS, 0)


def _bookmarks(call: Call, count: int) -> tuple[int, dict[int, tuple[int, ...]]]:
    unstarted, packed = call.resume(int, bytes) or (0, b"")
    if 0 <= unstarted <= count and len(packed) % _BOOKMARK.size == 0:
        bookmarks = {fields[0]: fields[1:] for fields in _BOOKMARK.iter_unpack(packed)}
        if all(number < unstarted for number in bookmarks):
            return unstarted, bookmarks
    raise InvalidArgument("This cursor points outside `paths`. Leave `cursor` out to start again.")


def _fingerprint(source: Source) -> int:
    # The head counts too, for a rewrite so quick that the timestamps did not move.
    return zlib.crc32(repr(source.stamp).encode() + source.head)


def _resumed(source: Source, fingerprint: int, offset: int, line: int) -> Position | None:
    if fingerprint != _fingerprint(source) or not (0 <= offset <= source.size and 0 <= line < 1 << 62):
        raise FileChanged(source.display)
    return Position(offset, line) if line else None
