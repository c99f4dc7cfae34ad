"""A search as one reply: its lines up to the budget, and the cursor that goes on from there."""

import zlib
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from filelens.errors import InvalidArgument
from filelens.kernel import kernel
from filelens.kernel.records import Place, ScanOptions
from filelens.read.outline.languages import known_languages
from filelens.search.engine import Search
from filelens.search.listing import SEPARATOR, Listing, with_prefix
from filelens.search.query import Query
from filelens.search.remarks import ignored_hints, no_matches, pattern_hints, shortfalls
from filelens.search.rows import Resume, Rows
from filelens.tools.call import Call
from filelens.tools.reply import closed, page
from filelens.workspace.location import Location
from filelens.workspace.paths import as_directory

# The rest of a cut search is counted only when it is likely to be quick, and given up on when it is not.
_COUNT_UP_TO_FILES = 2500
_COUNT_SECONDS = 0.05 if kernel.NATIVE else 0.5
_LARGEST_FIELD = 1 << 62


class _Position(NamedTuple):
    """What a cursor holds."""

    resume: Resume = Resume()
    given: int = 0
    """Matches on earlier pages."""
    total: int = 0
    """As the first page counted it; 0 if it did not."""
    separated: bool = False


def _fingerprint(location: Location, query: Query, path: bytes) -> int:
    """A list of files points into none of them."""
    if query.output in ("files", "count"):
        return 0
    return zlib.crc32(kernel.read_stamps(location.root.anchor, path + b"\0"))


def _read_cursor(call: Call, location: Location, query: Query) -> _Position:
    if not (fields := call.resume(bytes, *[int] * 10)):
        return _Position()
    path, member, offset, line, matches, rank, last_match, given, total, separated, fingerprint = fields
    inside = path.startswith(as_directory(location.relative)) if location.is_directory else path == location.relative
    counts = member, offset, line - 1, matches, given, total
    if not inside or not all(0 <= count < _LARGEST_FIELD for count in counts):
        raise InvalidArgument("This cursor points outside the search. Leave `cursor` out to start again.")
    file = call.workspace.locate(location.root.directory + path, must_exist=False)
    if file.absolute != location.root.directory + path or fingerprint != _fingerprint(location, query, path):
        raise InvalidArgument(
            f"{file.display} has changed since this cursor was made. Leave `cursor` out to start again."
        )
    resume = Resume(path, member, Place(offset, line, matches), rank, last_match)
    return _Position(resume, given, total, bool(separated))


class _Page:
    def __init__(self, call: Call, location: Location, query: Query, filename: bool, lineno: bool) -> None:
        self._call, self._asked = call, query
        self._start = start = _read_cursor(call, location, query)
        if query.max_results is not None:
            query = query._replace(max_results=max(query.max_results - start.given, 0))
        output_limit = min(call.budget, ScanOptions().output_limit)
        self._search = Search(call.workspace, location, query, call.stop, start.resume, output_limit)
        self._show_paths = with_prefix(call.workspace.display_prefix(location.root))
        self._listing = Listing(query, self._show_paths, filename, lineno, start.separated)
        self._taken: list[Rows] = []
        self._lines: list[str] = []
        self._seen = start.given
        self._total = start.total

    def reply(self) -> str:
        budget, size = self._call.budget, 0
        with closing(iter(self._search)) as found:
            for rows in found:
                self._taken.append(rows)
                self._lines += (lines := self._listing.lines(rows))
                self._seen += rows.marks.count(":")
                self._call.progress(f"{self._seen} matches so far")
                size += sum(map(len, lines)) + len(lines)
                if size > budget + 1 and len(self._lines) > 1:
                    remarks = shortfalls(self._search, self._show_paths)
                    self._count_rest(found)
                    break
            else:
                remarks = shortfalls(self._search, self._show_paths)
                self._total = 0 if self._search.timed_out else self._seen
                if self._search.limited:
                    remarks.append(f"stopped at max_results={self._asked.max_results}; there are more")
        if not self._lines:
            return closed(self._nothing(), *remarks)
        if size <= budget + 1:
            body = "\n".join(self._lines)
            if len(whole := closed(body, *remarks, self._undecoded(body))) <= budget:
                return whole
        return page(self._lines, budget, self._cut, [*remarks, self._undecoded("".join(self._lines)[:budget])])

    def _count_rest(self, found: Iterator[Rows]) -> None:
        search = self._search
        if not self._start.resume.path and search.candidates <= _COUNT_UP_TO_FILES:
            search.stop.set(after=_COUNT_SECONDS)
            self._seen += sum(rows.marks.count(":") for rows in found)
            self._total = 0 if search.timed_out or search.limited else self._seen

    def _undecoded(self, shown: str) -> str:
        if "\ufffd" not in shown:
            return ""
        stored = sum(rows.text.count("\ufffd".encode()) for rows in self._taken)
        decoded = sum(rows.text.decode(errors="replace").count("\ufffd") for rows in self._taken)
        return "bytes that are not UTF-8 show as U+FFFD: name the encoding to read them" * (decoded > stored)

    def _cut(self, shown: int) -> str:
        start, search = self._start, self._search
        row, given, last_match = shown, start.given, start.resume.last_match
        for rows in self._taken:
            given += rows.marks.count(":", 0, row)
            if (latest := rows.marks.rfind(":", 0, row)) >= 0:
                last_match = rows.numbers[latest]
            if row < len(rows.marks):
                break
            row -= len(rows.marks)
        resume = search.resume_at(rows, row, self._rows_before_on_line(shown))
        total = self._total if self._total >= self._seen else 0
        separated = self._asked.has_context and self._lines[shown].startswith(SEPARATOR + "\n")
        fingerprint = _fingerprint(search.location, search.query, resume.path)
        place = resume.path, resume.member, *resume.place, resume.rank, last_match
        cursor = self._call.cursor(*place, given, total, int(separated), fingerprint)
        unit = "files" if self._asked.output in ("files", "count") else "matches"
        return f"{given} of {total or f'at least {self._seen}'} {unit} shown so far; for more, repeat with {cursor}"

    def _rows_before_on_line(self, shown: int) -> int:
        """With `only_matching`, one line can have many rows, over many pages."""
        if not self._asked.only_matching:
            return 0
        lines = [
            (number, path, rows.member)
            for rows in self._taken
            for path, number in zip(rows.each_row(rows.paths), rows.numbers, strict=True)
        ]
        first, start = lines.index(lines[shown]), self._start.resume
        began_here = first == 0 and start.place.line == lines[0][0]
        return shown - first + (start.place.matches if began_here else 0)

    def _nothing(self) -> str:
        search, query = self._search, self._asked
        sentences = no_matches(search.tally, search.skipped)
        sentences += ignored_hints(search.skipped, self._call.workspace.settings.gitignore, query.include_ignored)
        if search.tally.binary and not search.location.is_directory:
            sentences.append('read_files_grep with binary="text" or search_zip=true searches such a file.')
        if query.output == "definitions":
            sentences.append(f"Definitions are known only for {known_languages()}; output=content searches all text.")
        if search.filters_pass_no_file():
            sentences.append(
                "No file passes glob, type and max_depth. Give several globs as a list, and a directory as dir/**. "
                "A glob with / starts at `path`; put **/ before it to match at any depth."
            )
        return " ".join([*sentences, *pattern_hints(search)])


def search_reply(call: Call, location: Location, query: Query, *, filename: bool, lineno: bool) -> str:
    return _Page(call, location, query, filename, lineno).reply()
