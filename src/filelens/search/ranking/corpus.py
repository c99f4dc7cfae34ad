"""The files that one question is put to, and the few things that ranking asks the kernel about them."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from filelens.kernel import kernel
from filelens.kernel.protocol import Matcher, Stop, Targets
from filelens.kernel.records import Grams
from filelens.search.planner import compile_query
from filelens.search.query import Query
from filelens.search.ranking.terms import Term
from filelens.search.rows import Resume, Rows, Tally
from filelens.search.scanner import Scanner
from filelens.workspace.globs import Globs
from filelens.workspace.location import Location
from filelens.workspace.paths import join_names, split_names
from filelens.workspace.walk import Skipped
from filelens.workspace.workspace import Workspace

LARGEST_FILE = 4 << 20
LONGEST_LINE = 1000

_COMMON_SHARE = 0.3
_HASHED_BYTES = 1 << 16
_ROWS_BYTES = 1 << 20

type Numbers = NDArray[np.int64]
"""Files, by their place in path order."""


class Corpus:
    def __init__(self, workspace: Workspace, location: Location, globs: Globs, stop: Stop, tally: Tally) -> None:
        self._workspace, self._root, self._globs, self._stop, self._tally = workspace, location.root, globs, stop, tally
        self._matchers: dict[Term, Matcher] = {}
        self._survey = workspace.survey(location, stop, contents=True) if location.is_directory else None
        if self._survey is None:
            location.open().close()
        self.skip = len(self._survey.prefix) if self._survey else location.relative.rfind(b"/") + 1
        """How much of every path is the folder that was asked about."""
        self._names = self._listed(None) if self._survey else location.relative + b"\0"
        self._starts = np.concatenate([[0], np.flatnonzero(np.frombuffer(self._names, np.uint8) == 0) + 1])

    def __len__(self) -> int:
        return len(self._starts) - 1

    def path(self, number: int) -> bytes:
        return self._names[self._starts[number] : self._starts[number + 1] - 1]

    @property
    def skipped(self) -> Skipped:
        return self._survey.skipped() if self._survey else Skipped()

    def holders(self, term: Term, stop: Stop, must_know: bool) -> tuple[int, Numbers] | None:
        """About how many files hold a term, and which, unless too many to tell any apart.

        None if stopped, or if the term is too short for the index and not worth a scan.
        """
        state, gram = self._root.catalog.table.state(), term.core.encode()
        is_indexed = self._workspace.settings.resident and state.indexed > 0.9 * state.files
        if is_indexed and (term.core.isascii() or term.core == term.core.upper()):
            # The index's word is taken: what it lets through in error is dropped when the shortlist is read.
            if len(gram) >= 3:
                return self._counted(self._listed([[gram]]))
            if not must_know:
                return None
        found = self._rows(term, self._names, "files", stop, Tally())
        return None if stop.is_set() else self._counted(join_names([path for rows in found for path in rows.paths]))

    def confirmed_holders(self, term: Term, stop: Stop) -> tuple[int, Numbers]:
        """As `holders`, but the blocks that the index lets through are read."""
        query = Query(term.regex, regex=True, output="files")
        plan = compile_query(query)
        scanner = Scanner(self._workspace, self._root, query, plan.matcher, stop, _ROWS_BYTES)
        found = scanner.rows(self._targets(plan.grams), Resume(), Tally())
        return self._counted(join_names([path for rows in found for path in rows.paths]))

    def named(self, term: Term) -> tuple[Numbers, Numbers]:
        """The files whose path holds a term, and those of them whose own name does."""
        holding = re.finditer(re.escape(term.core.encode()) + rb"[^/\0]*", self._lowered)
        name_ends = np.fromiter(map(re.Match.end, holding), np.int64)
        numbers = np.searchsorted(self._starts, name_ends, "right") - 1
        below = name_ends - self._starts[numbers] >= self.skip
        return numbers[below], numbers[name_ends + 1 == self._starts[numbers + 1]]

    @cached_property
    def _lowered(self) -> bytes:
        return self._names.lower()

    def sizes(self, paths: list[bytes]) -> NDArray[np.float64]:
        stamps = np.frombuffer(kernel.read_stamps(self._root.anchor, join_names(paths)), np.int64)
        return stamps.reshape(-1, 4)[:, 1].astype(np.float64)

    def scan(self, terms: Sequence[Term], paths: list[bytes], output: str) -> Iterator[list[Rows]]:
        """Each term's rows in these files. What cannot be read is tallied once, on the first count."""
        names = join_names(paths)
        for number, term in enumerate(terms):
            yield self._rows(term, names, output, self._stop, Tally() if number or output != "count" else self._tally)

    def _rows(self, term: Term, names: bytes, output: str, stop: Stop, tally: Tally) -> list[Rows]:
        query = Query(term.regex, regex=True, output=output, clip=LONGEST_LINE)
        if term not in self._matchers:
            self._matchers[term] = compile_query(query).matcher
        scanner = Scanner(self._workspace, self._root, query, self._matchers[term], stop, _ROWS_BYTES)
        return list(scanner.rows([kernel.Targets(names)], Resume(), tally))

    def _targets(self, grams: Grams | None) -> Iterator[Targets]:
        assert self._survey
        for targets in self._survey.targets(grams=grams, with_binary=False):
            if grams is None and not self._globs:
                self._tally.binary += targets.known_binary()
            yield self._globs.filter(targets, self.skip)

    def _listed(self, grams: Grams | None) -> bytes:
        return b"".join(targets.paths() for targets in self._targets(grams))

    def _counted(self, names: bytes) -> tuple[int, Numbers]:
        count = names.count(b"\0")
        return count, self._numbered(b"" if count > max(5000, _COMMON_SHARE * len(self)) else names)

    @cached_property
    def _by_hash(self) -> tuple[Numbers, Numbers]:
        """Every path's hash, sorted, and its number: a tenth of the memory of a dict of the paths."""
        hashes = _hashes(self._names)
        order = np.argsort(hashes)
        return hashes[order], order

    def _numbered(self, names: bytes) -> Numbers:
        (hashes, numbers), wanted = self._by_hash, np.sort(_hashes(names))
        places = np.searchsorted(hashes, wanted).clip(max=len(hashes) - 1)
        listed: Numbers = places[hashes[places] == wanted]  # A file may have appeared since the listing.
        return numbers[listed]


def _hashes(names: bytes) -> Numbers:
    parts, start = [np.zeros(0, np.int64)], 0
    while start < len(names):
        end = names.find(b"\0", start + _HASHED_BYTES) + 1 or len(names)
        parts.append(np.fromiter(map(hash, split_names(names[start:end])), np.int64))
        start = end
    return np.concatenate(parts)
