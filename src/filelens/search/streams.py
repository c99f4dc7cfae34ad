"""Searching text that has to be decoded or decompressed first, a stretch of whole lines at a time."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING

from filelens.errors import Cancelled, FilelensError
from filelens.kernel import kernel
from filelens.kernel.records import Place, Report
from filelens.read.text import Readable, utf8_chunks
from filelens.search import archives
from filelens.search.rows import MEMBER_MARK, Problem, Resume, Rows, Tally

if TYPE_CHECKING:
    from filelens.search.scanner import Scanner

MAX_HELD_BYTES = 128 << 20
"""The longest line, or in multiline mode the longest text."""


def _stretches(chunks: Iterable[bytes], whole: bool) -> Iterator[bytes]:
    held: list[bytes] = []
    size = 0
    for chunk in chunks:
        if cut := 0 if whole else chunk.rfind(b"\n") + 1:
            yield b"".join([*held, memoryview(chunk)[:cut]])
            held, size = [], 0
        held.append(chunk[cut:])
        if (size := size + len(chunk) - cut) > MAX_HELD_BYTES:
            raise FilelensError(
                f"over {MAX_HELD_BYTES >> 20} MB of decoded text {'in all' if whole else 'on one line'}"
            )
    if size:
        yield b"".join(held)


class StreamScan:
    """One file's worth."""

    def __init__(self, scanner: Scanner, path: bytes, tally: Tally) -> None:
        self._scanner, self._path, self._tally = scanner, path, tally
        self._expanded = 0

    def rows(self, resume: Resume, is_archive: bool) -> Iterator[Rows]:
        scanner = self._scanner
        try:
            location = scanner.workspace.locate(scanner.root.directory + self._path)
            with location.open() as file:
                if not is_archive:
                    yield from self._text_rows(file, self._path, resume.place, limited=False)
                    return
                for number, (name, open_member) in enumerate(archives.members(file, location.name)):
                    if scanner.interrupted(self._tally) or self._expanded > archives.MAX_EXPANDED_BYTES:
                        return
                    if number < resume.member:
                        continue
                    if scanner.workspace.denies_member(location, name or location.name.rpartition(b".")[0]):
                        self._tally.denied_members += 1
                        continue
                    place = resume.place if number == resume.member else Place()
                    for rows in self._member_rows(name, open_member, place):
                        yield rows._replace(archive=self._path, member=number)
        except (FilelensError, *archives.CORRUPT) as error:
            self._note(self._path, error)

    def _note(self, path: bytes, error: Exception) -> None:
        if isinstance(error, Cancelled):
            return
        # A library's own message may quote the file's bytes or a denied member's name.
        reason = str(error) if isinstance(error, FilelensError) else "corrupt, or not what its name says"
        self._tally.unreadable.append(Problem(path, reason))

    def _member_rows(self, name: bytes | None, open_member: archives.Open, place: Place) -> Iterator[Rows]:
        path = self._path if name is None else self._path + MEMBER_MARK + name
        try:
            with open_member() as stream:
                sound = archives.UpToDamage(stream)
                yield from self._text_rows(sound, path, place, limited=True)
            if sound.error:
                raise sound.error
        except (FilelensError, *archives.CORRUPT) as error:
            self._note(path, error)

    def _chunks(self, stream: Readable, limited: bool) -> Iterator[bytes]:
        for chunk in utf8_chunks(stream, self._scanner.query.encoding):
            self._expanded += len(chunk)
            if limited and self._expanded > archives.MAX_EXPANDED_BYTES:
                raise FilelensError(f"expands to over {archives.MAX_EXPANDED_BYTES >> 30} GB")
            if self._scanner.interrupted(self._tally):
                # Merely ending here would pass a part of a line, or of a count, off as the whole.
                raise Cancelled
            yield chunk

    def _text_rows(self, stream: Readable, path: bytes, place: Place, limited: bool) -> Iterator[Rows]:
        options = self._scanner.options
        chunks = self._chunks(stream, limited)
        head = next(chunks, b"")
        if not options.binary_as_text and kernel.is_binary(head):
            self._tally.binary += 1
            return
        found = self._scan(_stretches(chain([head], chunks), self._scanner.query.multiline), path, place)
        if options.report in (Report.LINES, Report.MATCHES):
            yield from found
        elif first := next(found, None):
            more = sum(rows.numbers[0] for rows in found) if options.report == Report.COUNTS else 0
            yield first._replace(numbers=[first.numbers[0] + more])

    def _scan(self, stretches: Iterable[bytes], path: bytes, start: Place) -> Iterator[Rows]:
        """Each stretch is scanned with the end of the one before it, so that context reaches across."""
        scanner = self._scanner
        overlap_lines = scanner.options.before + scanner.options.after
        overlap, first_line = b"", 1
        for stretch in stretches:
            text = overlap + stretch
            line_count = text.count(b"\n")
            if start.line < first_line:
                start = Place(0, first_line)
            if (passed := start.line - first_line) <= line_count:
                place = start._replace(offset=len(text) - len(text.split(b"\n", passed)[-1]))
                while True:
                    batch = scanner.matcher.scan_text(text, place, scanner.options, scanner.stop)
                    scanner.account(batch, self._tally, lambda target: path)
                    if batch.marks:
                        yield Rows([path], batch.row_counts, batch.numbers, batch.marks, batch.text)
                        start = Place(0, batch.numbers[-1] + 1) if overlap_lines else start
                    if batch.next_target:
                        break
                    if scanner.interrupted(self._tally):
                        raise Cancelled
                    place = batch.next_place
            kept = min(overlap_lines, line_count)
            overlap = b"\n".join(text.rsplit(b"\n", kept + 1)[-kept - 1 :]) if kept else b""
            first_line += line_count - kept
