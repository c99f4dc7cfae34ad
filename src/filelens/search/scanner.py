"""Cuts a search's targets into units of work, and runs them on several threads with their rows kept in order."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import cache, partial
from itertools import chain
from typing import TYPE_CHECKING

from filelens.kernel import kernel
from filelens.kernel.records import Batch, Place, Report, ScanOptions, Trouble
from filelens.search.query import Query
from filelens.search.rows import Problem, Resume, Rows, Tally
from filelens.workspace.paths import split_names
from filelens.workspace.threads import in_order

if TYPE_CHECKING:
    from filelens.kernel.protocol import Matcher, NameFilter, Stop, Targets
    from filelens.workspace.root import Root
    from filelens.workspace.workspace import Workspace

# A unit has to outweigh the Python around it, yet leave every thread some to take.
_LARGEST_UNIT = 384
_UNITS_PER_THREAD = 3
# Enough that the other threads stay busy while the caller walks on, or scans a unit of large files.
_UNITS_AHEAD = 48
_TOP = Resume()

type _Unit = Callable[[Tally], Iterator[Rows]]


@cache
def _archive_names() -> NameFilter:
    return kernel.NameFilter(rb"(?i:.*\.(?:gz|tgz|bz2|tbz2|xz|txz|zip))")


def _scan_options(query: Query, output_limit: int) -> ScanOptions:
    lines = Report.MATCHES if query.only_matching and not query.invert else Report.LINES
    report = {"files": Report.FILES, "count": Report.COUNTS}.get(query.output, lines)
    before, after = (query.before, query.after) if query.has_context else (0, 0)
    return ScanOptions(report, query.invert, before, after, query.binary == "text", query.clip, output_limit)


class Scanner:
    def __init__(
        self, workspace: Workspace, root: Root, query: Query, matcher: Matcher, stop: Stop, output_limit: int
    ) -> None:
        self.workspace, self.root, self.query, self.matcher, self.stop = workspace, root, query, matcher, stop
        self.options = _scan_options(query, output_limit)
        self.decodes_all, self.reads_ascii_as_stored = False, not query.search_zip
        if query.encoding:
            from filelens.read.text import is_ascii_code_page, keeps_ascii, named_codec

            if codec := named_codec(query.encoding):
                self.options = self.options._replace(ascii_only=True)
                self.decodes_all = not keeps_ascii(codec)
                self.reads_ascii_as_stored &= is_ascii_code_page(codec)
        self._anchor = root.anchor
        self._threads = workspace.settings.threads if kernel.NATIVE or query.search_zip else 1

    def interrupted(self, tally: Tally) -> bool:
        """Asked only where there is more to do."""
        tally.interrupted = self.stop.is_set()
        return tally.interrupted

    def rows(self, batches: Iterable[Targets], resume: Resume, tally: Tally) -> Generator[Rows]:
        units = (unit for targets in batches for unit in self._units(targets, resume, tally))
        tasks, ahead = (partial(self._begin, unit) for unit in units), _UNITS_AHEAD + 8 * self._threads
        with closing(in_order(tasks, self._threads, ahead)) as begun:
            for found, rest, unit_tally in begun:
                for rows in chain(found, rest):
                    # A reply may end at these rows, and must then tell of what went wrong before them.
                    tally.absorb(unit_tally)
                    yield rows
                tally.absorb(unit_tally)

    def account(self, batch: Batch, tally: Tally, path_of: Callable[[int], bytes]) -> None:
        tally.binary += batch.binary
        tally.scanned_bytes += batch.scanned_bytes
        for target, trouble in batch.troubles:
            if trouble == Trouble.UNREADABLE:
                tally.unreadable.append(Problem(path_of(target), ""))
            elif trouble == Trouble.GAVE_UP:
                tally.gave_up.append(Problem(path_of(target), ""))

    def _begin(self, unit: _Unit) -> tuple[list[Rows], Iterator[Rows], Tally]:
        """Runs a unit until it ends or has found a batch's worth; whoever takes its rows runs the rest."""
        tally, found, weight = Tally(), [], 0
        rest = unit(tally)
        for rows in rest:
            found.append(rows)
            if (weight := weight + len(rows.text) + 16 * len(rows.marks)) >= self.options.output_limit:
                break
        return found, rest, tally

    def _units(self, targets: Targets, resume: Resume, tally: Tally) -> Iterator[_Unit]:
        count = len(targets)
        archives = set(split_names(_archive_names().select(targets.paths()))) if self.query.search_zip else set()
        size = min(_LARGEST_UNIT, -(-count // (self._threads * _UNITS_PER_THREAD)))
        first = 0
        while first < count and not self.interrupted(tally):
            path, end = targets.path(first), min(first + size, count)
            start = resume if path == resume.path else _TOP
            if path in archives or self.decodes_all:
                end = first + 1
                yield partial(self._stream, path, start, path in archives)
            else:
                if archives:
                    end = next((target for target in range(first, end) if targets.path(target) in archives), end)
                yield partial(self._files, targets, first, end, start.place)
            first = end

    def _stream(self, path: bytes, resume: Resume, is_archive: bool, tally: Tally) -> Iterator[Rows]:
        from filelens.search.streams import StreamScan

        return StreamScan(self, path, tally).rows(resume, is_archive)

    def _files(self, targets: Targets, first: int, end: int, place: Place, tally: Tally) -> Iterator[Rows]:
        while first < end and not self.interrupted(tally):
            batch = self.matcher.scan_files(self._anchor, targets, first, end, place, self.options, self.stop)
            self.account(batch, tally, targets.path)
            if batch.marks:
                paths = split_names(batch.paths)
                yield Rows(paths, batch.row_counts, batch.numbers, batch.marks, batch.text, batch.offsets)
            if batch.troubles and batch.troubles[-1][1] == Trouble.ENCODED:
                target = batch.troubles[-1][0]
                start = Resume(place=place) if target == first else _TOP
                yield from self._stream(targets.path(target), start, False, tally)
            first, place = batch.next_target, batch.next_place
