"""One search from start to end: which files it covers, in what order, and how far it got."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING

from filelens.errors import Cancelled
from filelens.kernel import kernel
from filelens.kernel.records import Place, ScanOptions
from filelens.search.index import searching
from filelens.search.planner import compile_query
from filelens.search.query import Query
from filelens.search.rows import Resume, Rows, Tally
from filelens.search.scanner import Scanner
from filelens.workspace.paths import join_names, split_names
from filelens.workspace.survey import CatalogSurvey, Survey
from filelens.workspace.walk import Skipped

if TYPE_CHECKING:
    from filelens.kernel.protocol import Stop, Targets
    from filelens.workspace.globs import Globs
    from filelens.workspace.location import Location
    from filelens.workspace.workspace import Workspace

_TOP = Resume()
_DEEPEST = 200
"""A greater `max_depth` is no limit."""


def file_filters(query: Query) -> list[Globs]:
    if not (query.glob or query.type or query.type_not or query.max_depth):
        return []
    from filelens.workspace.filetypes import globs_for
    from filelens.workspace.globs import Globs

    unwanted = [f"!{glob}" for glob in globs_for(query.type_not)]
    if query.max_depth and query.max_depth < _DEEPEST:
        unwanted.append("!" + "/*" * (query.max_depth + 1))
    return [globs for globs in (Globs(query.glob), Globs([*globs_for(query.type), *unwanted])) if globs]


class Search:
    """Iterate once for its rows; the attributes say what is left out so far. A bad query raises at once."""

    def __init__(
        self,
        workspace: Workspace,
        location: Location,
        query: Query,
        stop: Stop,
        resume: Resume = _TOP,
        output_limit: int = ScanOptions().output_limit,
    ) -> None:
        self.location, self.query, self.plan = location, query, compile_query(query)
        self.tally = Tally()
        self.limited = False
        """There were more matches than `max_results`."""
        self.candidates = 0
        """How many files have been picked for scanning so far."""
        self.stop = kernel.Stop(query.timeout_ms / 1000 if query.timeout_ms else None, stop)
        self._workspace, self._caller, self._resume = workspace, stop, resume
        self._filters = file_filters(query)
        self._scanner = Scanner(workspace, location.root, query, self.plan.matcher, self.stop, output_limit)
        self._survey: Survey | None = None
        self._ranks: dict[bytes, int] = {}
        if not location.is_directory:
            location.open().close()

    @property
    def skipped(self) -> Skipped:
        return self._survey.skipped() if self._survey else Skipped()

    @property
    def timed_out(self) -> bool:
        return self.tally.interrupted

    @property
    def complete(self) -> bool:
        """Every text file that is visible was searched to its end."""
        problems = self.tally.unreadable or self.tally.gave_up or self.skipped.unreadable
        return not (self.timed_out or self.limited or problems)

    def resume_at(self, rows: Rows, row: int, matches_before: int = 0) -> Resume:
        """Where a later search begins so that this row is its first."""
        path = rows.archive or rows.paths[rows.file_of(row)]
        place = Place()
        if self.query.output in ("content", "definitions"):
            place = Place(rows.offsets[row] if rows.offsets else 0, rows.numbers[row], matches_before)
        return Resume(path, rows.member, place, self._ranks.get(path, 0))

    def filters_pass_no_file(self) -> bool:
        if self.candidates or self.timed_out or not (self._filters and self._survey):
            return False
        # There are no candidates either when the index has ruled every file out.
        listed = self._survey.targets() if isinstance(self._survey, CatalogSurvey) else ()
        return not any(len(self._filtered(targets, self._survey)) for targets in listed)

    def __iter__(self) -> Generator[Rows]:
        try:
            with searching(self._workspace, self.location.root, self.tally), closing(self._rows()) as found:
                yield from found if self.query.max_results is None else self._at_most(found, self.query.max_results)
        except Cancelled:
            self.tally.interrupted = True
        finally:
            # Ends the units that were running ahead.
            self.stop.set()
        if self._caller.is_set():
            raise Cancelled

    def _rows(self) -> Generator[Rows]:
        if self.query.output == "definitions":
            from filelens.search.definitions import DefinitionSearch

            definitions = DefinitionSearch(self._scanner)
            self.plan = self.plan._replace(grams=definitions.grams)
            yield from definitions.rows(self._targets(), self._resume, self.tally)
        else:
            yield from self._scanner.rows(self._targets(), self._resume, self.tally)

    def _at_most(self, found: Iterable[Rows], left: int) -> Iterator[Rows]:
        """Stops before the first match too many, keeping only the context that belongs to the last one given."""
        last_path, last_line = b"", self._resume.last_match
        for rows in found:
            last_path = last_path or rows.paths[0]
            if (count := rows.marks.count(":")) < left:
                left -= count
                yield rows
                continue
            kept = 0
            for _ in range(left):
                kept = rows.marks.index(":", kept) + 1
            if left:
                last_path, last_line = rows.paths[rows.file_of(kept - 1)], rows.numbers[kept - 1]
            while rows.marks[kept : kept + 1] == "-" and rows.paths[rows.file_of(kept)] == last_path:
                if rows.numbers[kept] > last_line + self.query.after:
                    break
                kept += 1
            if kept:
                yield rows.first(kept)
            left, self.limited = 0, kept < len(rows.marks)
            if self.limited:
                return

    def _targets(self) -> Iterator[Targets]:
        if not self.location.is_directory:
            batches: Iterable[Targets] = [kernel.Targets(self.location.relative + b"\0")]
        elif self.query.sort_by == "path":
            batches = self._surveyed(self._resume.path)
        else:
            batches = [self._newest_first()]
        for targets in batches:
            self.candidates += len(targets)
            yield targets

    def _surveyed(self, start: bytes) -> Iterator[Targets]:
        query = self.query
        grams, is_decoded = self.plan.grams, self._scanner.options.ascii_only
        # The index knows only the bytes on disk.
        as_stored = self._scanner.reads_ascii_as_stored
        if is_decoded and not all(string.isascii() for clause in grams or () for string in clause):
            as_stored = False
        survey = self._survey = self._workspace.survey(
            self.location, self.stop, include_ignored=query.include_ignored, contents=as_stored
        )
        # Under a filter the scan itself meets the binary files, so that only those that pass it are counted.
        with_binary = is_decoded or not as_stored or query.binary == "text" or bool(self._filters)
        for targets in survey.targets(start, grams if as_stored else None, with_binary):
            self.tally.binary += targets.known_binary()
            yield self._filtered(targets, survey)

    def _filtered(self, targets: Targets, survey: Survey) -> Targets:
        for globs in self._filters:
            targets = globs.filter(targets, len(survey.prefix))
        return targets

    def _newest_first(self) -> Targets:
        from filelens.read.metadata import ranked

        paths = split_names(b"".join(targets.paths() for targets in self._surveyed(b"")))
        pairs = ranked(self.location.root.anchor, paths, self.query.sort_by, self.stop)
        if self._resume.path:
            # The file in hand keeps its place, even if it has been read since.
            start = self._resume.rank, self._resume.path
            here = [start] if self._resume.path in paths else []
            pairs = here + [pair for pair in pairs if pair > start and pair[1] != self._resume.path]
        self._ranks = {path: rank for rank, path in pairs}
        return kernel.Targets(join_names(list(self._ranks)))
