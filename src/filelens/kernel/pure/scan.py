"""Scanning files and text for matching lines, with their context."""

import codecs
import errno
import os
import stat
from array import array
from collections.abc import Iterator

from filelens.kernel.anchor import Anchor
from filelens.kernel.pure.files import UTF16_BOMS, WINDOW, FileBytes, Opener, is_binary, read_at
from filelens.kernel.pure.names import Targets
from filelens.kernel.pure.pattern import Finder, GaveUp, Regex
from filelens.kernel.pure.stop import Stop
from filelens.kernel.records import ELLIPSIS, SNIFF_BYTES, Batch, Place, Program, Report, ScanOptions, Trouble

_GONE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENXIO)
_ROW_COST = 16
_START = Place()


class _Paused(Exception):
    """The batch is full; the next one starts at `args[0]`."""


class _Rows:
    """A batch in the making."""

    def __init__(self) -> None:
        self.paths: list[bytes] = []
        self.row_counts: list[int] = []
        self.numbers: list[int] = []
        self.offsets = array("q")
        self.marks: list[str] = []
        self.lines: list[bytes] = []
        self.troubles: list[tuple[int, Trouble]] = []
        self.size = self.binary = self.scanned = self._filed = 0

    def add(self, number: int, offset: int, mark: str, line: bytes) -> None:
        self.numbers.append(number)
        self.offsets.append(offset)
        self.marks.append(mark)
        self.lines.append(line)
        self.size += len(line) + _ROW_COST

    def end_file(self, path: bytes) -> None:
        if len(self.numbers) > self._filed:
            self.paths.append(path)
            self.row_counts.append(len(self.numbers) - self._filed)
            self._filed = len(self.numbers)

    def batch(self, next_target: int, next_place: Place) -> Batch:
        paths, text = b"\0".join([*self.paths, b""]), b"\n".join([*self.lines, b""])
        columns = self.row_counts, self.numbers, memoryview(self.offsets), "".join(self.marks)
        return Batch(paths, *columns, text, self.troubles, self.binary, self.scanned, next_target, next_place)


class _TextScan:
    """One pass over one text. Positions are byte offsets; a line is its start and the position of its LF."""

    def __init__(
        self, matcher: Matcher, data: bytes | FileBytes, place: Place, options: ScanOptions, stop: Stop, rows: _Rows
    ) -> None:
        self.matcher, self.place, self.options, self.stop, self.rows = matcher, place, options, stop, rows
        self.start = 3 if data[0:3] == codecs.BOM_UTF8 else 0
        self.data, self.end = data, len(data)
        self.counted, self.number = min(max(place.offset, self.start), self.end), place.line
        if matcher.program.multiline:
            self.data = data[self.start : self.end].replace(b"\r\n", b"\n")
            self.start, self.end, self.counted, self.number = 0, len(self.data), 0, 1
        self.shown = self.counted
        self.owed = 0

    def line_start(self, position: int) -> int:
        return self.data.rfind(b"\n", self.start, position) + 1 or self.start

    def line_end(self, position: int) -> int:
        found = self.data.find(b"\n", position, self.end)
        return self.end if found < 0 else found

    def content_end(self, start: int, end: int) -> int:
        crlf = start < end < self.end and not self.matcher.program.multiline and self.data[end - 1 : end] == b"\r"
        return end - crlf

    def lines_back(self, position: int, count: int, floor: int) -> int:
        for _ in range(count):
            if position <= floor:
                break
            position = self.line_start(position - 1)
        return position

    def lines(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        while start < end:
            yield start, (line_end := self.line_end(start))
            start = line_end + 1

    def line_matches(self, position: int) -> Iterator[tuple[int, int, int, int]]:
        """Each match as (line start, line end, match start, match end); one a line unless matches are reported."""
        matcher, every = self.matcher, self.options.report == Report.MATCHES
        while position < self.end:
            at, first = matcher.finder.find(self.data, position, self.end)
            if at < 0:
                return
            start, end = self.line_start(at), self.line_end(at)
            if first and matcher.program.exact and not every:
                yield start, end, at, at
            else:
                line = self.data[start : self.content_end(start, end)]
                for span in matcher.regex.spans(line, self.stop, None if every else 1):
                    yield start, end, start + span[0], start + span[1]
            position = end + 1

    def multiline_matches(self) -> Iterator[tuple[int, int, int, int]]:
        """The same, with a match that crosses lines given once for each."""
        if self.matcher.finder.find(self.data, 0, self.end)[0] < 0:
            return
        start = end = -1
        for first, last, *_ in self.matcher.regex.spans(self.data[0 : self.end], self.stop):
            while True:
                if first > end:
                    start, end = self.line_start(first), self.line_end(first)
                    if start == self.end:
                        return
                elif self.options.report != Report.MATCHES and last <= end + 1:
                    break
                elif self.options.report != Report.MATCHES:
                    first = end + 1
                    continue
                yield start, end, first, min(last, end)
                first = end + 1
                if first >= last:
                    break

    def selected(self) -> Iterator[tuple[int, int, int, int]]:
        # Starting early finds the matches whose context reaches past the place.
        position = self.lines_back(self.counted, self.options.after, self.start)
        matches = self.multiline_matches() if self.matcher.program.multiline else self.line_matches(position)
        if not self.options.invert:
            yield from matches
            return
        for start, end, _, _ in matches:
            yield from ((first, last, first, first) for first, last in self.lines(position, start))
            position = end + 1
        yield from ((first, last, first, first) for first, last in self.lines(position, self.end))

    def clipped(self, start: int, end: int, at: int) -> bytes:
        clip = self.options.clip
        if not clip or end - start <= clip:
            return self.data[start:end]
        low = max(start, at - 4 * clip - 4)
        near = self.data[low : min(end, at + 4 * clip + 4)]
        edges = [low + index for index, byte in enumerate(near) if byte & 0xC0 != 0x80]
        if len(edges) <= clip and len(near) == end - start:
            return near
        lead = [edge for edge in edges if edge < at]
        first = lead[-(clip // 4)] if len(lead) > clip // 4 else low
        rest = [edge for edge in edges if edge >= first]
        last = rest[clip] if len(rest) > clip else low + len(near)
        return ELLIPSIS * (first > start) + self.data[first:last] + ELLIPSIS * (last < end)

    def emit(self, line: int, mark: str, start: int, end: int, at: int, nth: int = 0) -> None:
        self.number += self.data.count(b"\n", self.counted, line)
        self.counted = line
        if (self.number, nth) < (self.place.line, self.place.matches):
            return
        if self.rows.size >= self.options.output_limit:
            raise _Paused(Place(line, self.number, nth))
        self.rows.add(self.number, line, mark, self.clipped(start, end, at))

    def emit_line(self, start: int, end: int, mark: str, at: int) -> None:
        if start >= self.counted:
            self.emit(start, mark, start, self.content_end(start, end), at)
        self.shown = end + 1

    def pay_context(self, until: int) -> None:
        while self.owed and self.shown < until:
            self.emit_line(self.shown, self.line_end(self.shown), "-", self.shown)
            self.owed -= 1

    def report_lines(self) -> None:
        for start, end, at, _ in self.selected():
            self.pay_context(start)
            for first, last in self.lines(self.lines_back(start, self.options.before, self.shown), start):
                self.emit_line(first, last, "-", first)
            self.emit_line(start, end, ":", at)
            self.owed = self.options.after
        self.pay_context(self.end)

    def report_matches(self) -> None:
        line, nth = -1, 0
        for start, _, first, last in self.selected():
            if start != line:
                line, nth = start, 0
            if last > first:
                self.emit(start, ":", first, last, first, nth)
                nth += 1

    def run(self) -> None:
        report = self.options.report
        if report == Report.LINES:
            self.report_lines()
        elif report == Report.MATCHES:
            self.report_matches()
        elif count := sum(1 for _ in self.selected()) if report == Report.COUNTS else int(any(self.selected())):
            self.rows.add(count, 0, ":", b"")


class Matcher:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.finder = Finder(program.needles)
        self.regex = Regex(program)

    def _scan(
        self, data: bytes | FileBytes, target: int, place: Place, options: ScanOptions, stop: Stop, rows: _Rows
    ) -> Place | None:
        """Returns where to go on, unless the text is finished."""
        rows.scanned += len(data)
        if not options.invert and not self.finder.may_hold(data):
            return None
        scan = _TextScan(self, data, place, options, stop, rows)
        try:
            scan.run()
        except _Paused as pause:
            resume: Place = pause.args[0]
            return resume
        except TimeoutError:
            return Place(scan.counted, scan.number)
        except GaveUp:
            rows.troubles.append((target, Trouble.GAVE_UP))
        return None

    def _scan_file(
        self, descriptor: int, target: int, place: Place, options: ScanOptions, stop: Stop, rows: _Rows
    ) -> Place | None:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            return None
        size = status.st_size
        data = read_at(descriptor, 0, size) if size <= WINDOW else FileBytes(descriptor, size)
        head = data[0:SNIFF_BYTES]
        windows = (data[at : at + WINDOW] for at in range(0, size, WINDOW))
        if head.startswith(UTF16_BOMS) or (options.ascii_only and not all(map(bytes.isascii, windows))):
            rows.troubles.append((target, Trouble.ENCODED))
        elif not options.binary_as_text and is_binary(head):
            rows.binary += 1
        else:
            return self._scan(data, target, place, options, stop, rows)
        return None

    def scan_files(
        self, root: Anchor, targets: Targets, first: int, end: int, place: Place, options: ScanOptions, stop: Stop
    ) -> Batch:
        rows, opener = _Rows(), Opener(root)
        for target in range(first, end):
            if stop.is_set() or rows.troubles[-1:] == [(target - 1, Trouble.ENCODED)]:
                return rows.batch(target, place)
            path, resume = targets.path(target), None
            try:
                directory, name = opener.parent_of(path)
                descriptor = directory.open(name)
                try:
                    resume = self._scan_file(descriptor, target, place, options, stop, rows)
                finally:
                    os.close(descriptor)
            except OSError as error:
                if error.errno not in _GONE:
                    rows.troubles.append((target, Trouble.UNREADABLE))
            rows.end_file(path)
            if resume:
                return rows.batch(target, resume)
            place = _START
        return rows.batch(end, _START)

    def scan_text(self, text: bytes, place: Place, options: ScanOptions, stop: Stop) -> Batch:
        rows = _Rows()
        resume = self._scan(text, 0, place, options, stop, rows)
        rows.end_file(b"")
        return rows.batch(0, resume) if resume else rows.batch(1, _START)

    def find_all(self, text: bytes, stop: Stop) -> list[tuple[int, ...]] | None:
        try:
            if self.program.multiline:
                return list(self.regex.spans(text, stop))
            scan, found = _TextScan(self, text, _START, ScanOptions(), stop, _Rows()), []
            for start, end, _, _ in scan.selected():
                for span in self.regex.spans(text[start : scan.content_end(start, end)], stop):
                    found.append(tuple(edge if edge < 0 else start + edge for edge in span))
        except TimeoutError, GaveUp:
            return None
        return found

    def group_numbers(self) -> dict[str, int]:
        compiled = self.regex.compiled
        return {str(number): number for number in range(compiled.groups + 1)} | dict(compiled.groupindex)
