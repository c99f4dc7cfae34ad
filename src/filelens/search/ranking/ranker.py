"""Answers a question in three narrowing passes: a shortlist, counts of each term, and then the lines themselves."""

import io
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from filelens.errors import Cancelled, FilelensError, InvalidArgument
from filelens.kernel import kernel
from filelens.kernel.protocol import Stop
from filelens.read.outline.engine import Definition, outline
from filelens.read.outline.files import utf8_text
from filelens.read.outline.languages import NoOutline
from filelens.read.source import Source
from filelens.search.index import searching
from filelens.search.ranking.corpus import LONGEST_LINE, Corpus
from filelens.search.ranking.memory import release_freed_memory
from filelens.search.ranking.passages import LONGEST_DEFINITION, Passage, cut_passage
from filelens.search.ranking.shortlist import Shortlist, shortlist
from filelens.search.ranking.signals import Floats, Hits, Judge, rarity, total
from filelens.search.ranking.terms import Term, terms_of
from filelens.search.rows import Problem, Tally
from filelens.workspace.globs import Globs
from filelens.workspace.location import Location
from filelens.workspace.threads import in_order
from filelens.workspace.walk import Skipped
from filelens.workspace.workspace import Workspace

LONGEST_QUESTION = 2000
SHORTLIST_SECONDS = 25
_LARGE_CORPUS_FILES = 10_000
_CONTENDERS = 40
_CONTENDER_LINES = 60_000
_PARSED_BYTES = 1 << 20
_PARSE_SECONDS = 3


class Answer(NamedTuple):
    path: bytes
    passage: Passage
    undecodable: bool


class Ranking(NamedTuple):
    answers: list[Answer]
    tally: Tally
    skipped: Skipped
    too_large: int
    timed_out: bool


def rank(workspace: Workspace, location: Location, question: str, globs: Globs, limit: int, stop: Stop) -> Ranking:
    if len(question) > LONGEST_QUESTION:
        raise InvalidArgument(f"The question is longer than {LONGEST_QUESTION:,} characters. Keep its telling words.")
    if not (terms := terms_of(question)):
        raise InvalidArgument(
            'The question holds no words. Ask something like "where are failed uploads retried?", '
            "or use read_files_grep for exact text."
        )
    tally = Tally()
    with searching(workspace, location.root, tally):
        corpus = Corpus(workspace, location, globs, stop, tally)
        deadline = kernel.Stop(SHORTLIST_SECONDS, stop)
        listed = shortlist(corpus, terms, deadline)
        timed_out = deadline.is_set()
        best = _best_lines(corpus, terms, listed, limit)
        parsing = kernel.Stop(_PARSE_SECONDS, stop)
        cuts = (partial(_answer, workspace, location.root.directory, path, line, terms, parsing) for path, line in best)
        results = list(in_order(cuts, min(workspace.settings.threads, 4)))
    if stop.is_set():
        raise Cancelled
    tally.unreadable += {result for result in results if isinstance(result, Problem)} - set(tally.unreadable)
    answers = [result for result in results if isinstance(result, Answer)]
    skipped, is_large = corpus.skipped, len(corpus) > _LARGE_CORPUS_FILES
    del corpus
    if is_large:
        release_freed_memory()
    return Ranking(answers, tally, skipped, listed.too_large, timed_out)


def _best_lines(corpus: Corpus, terms: Sequence[Term], listed: Shortlist, limit: int) -> list[tuple[bytes, int]]:
    """The best files, each with its best line."""
    counts = _counts(corpus, terms, listed.paths)
    judge = Judge(terms, _weights(counts, listed.holders, len(corpus)))
    frequencies = judge.frequency(counts, listed.sizes)
    scores: dict[int, float] = {}
    for number, path in enumerate(listed.paths):
        signals = judge.path_signals(path[corpus.skip :].decode("utf-8", "replace"))
        if frequencies[number] or signals["name explained"] > 0.99:
            signals |= {"frequency": frequencies[number], "common pairs": listed.pairs_held[number]}
            scores[number] = total(signals)
    leading = sorted(scores, key=lambda number: -scores[number])[: max(_CONTENDERS, limit)]
    # Files with more hits than can be looked at in good time keep the score that they have.
    contenders, room = [], _CONTENDER_LINES
    for number in leading:
        if (lines := counts[number].sum()) <= room:
            contenders.append(number)
            room -= lines
    hits = dict(zip(contenders, _hits(corpus, terms, [listed.paths[number] for number in contenders]), strict=True))
    for number in contenders:
        scores[number] += total(judge.line_signals(hits[number]))
    best = sorted(leading, key=lambda number: (-scores[number], listed.paths[number]))[:limit]
    for number in best:
        if number not in hits:
            hits[number] = _hits(corpus, terms, [listed.paths[number]])[0]
    return [(listed.paths[number], judge.best_line(hits[number])) for number in best]


def _counts(corpus: Corpus, terms: Sequence[Term], paths: list[bytes]) -> Floats:
    """Matching lines: a row a file, a column a term."""
    counts = np.zeros((len(paths), len(terms)))
    rows_of = {path: row for row, path in enumerate(paths)}
    for column, found in enumerate(corpus.scan(terms, paths, "count")):
        for rows in found:
            counts[[rows_of[path] for path in rows.paths], column] = rows.numbers
    return counts


def _weights(counts: Floats, holders: Floats, files: int) -> Floats:
    """Each term's share. Where the holders are not known, the shortlist stands in for the corpus."""
    seen = (counts > 0).sum(axis=0)
    # A shortlist chosen for the other terms holds this one more often than the corpus does.
    guessed = seen * max(1.0, 0.3 * files / max(1, len(counts)))
    weights = rarity(np.where(np.isnan(holders), guessed, holders), files) * np.where(seen > 0, 1, 0.01)
    shares: Floats = weights / weights.sum()
    return shares


def _hits(corpus: Corpus, terms: Sequence[Term], paths: list[bytes]) -> list[Hits]:
    texts: dict[bytes, dict[int, str]] = {path: {} for path in paths}
    places: dict[bytes, list[tuple[int, list[int]]]] = {path: [] for path in paths}
    for column, found in enumerate(corpus.scan(terms, paths, "content")):
        for rows in found:
            lines, end = rows.lines, 0
            for path, count in zip(rows.paths, rows.row_counts, strict=True):
                start, end = end, end + count
                texts[path].update(zip(rows.numbers[start:end], lines[start:end], strict=True))
                places[path].append((column, rows.numbers[start:end]))
    every = []
    for path in paths:
        ordered = sorted(texts[path])
        numbers, held = np.array(ordered, np.int64), np.zeros((len(ordered), len(terms)), np.bool_)
        for column, holding in places[path]:
            held[np.searchsorted(numbers, holding), column] = True
        lines = [texts[path][number] for number in ordered]
        # Terms that share a line of minified code or data are not near each other.
        held[np.array([len(line) >= LONGEST_LINE for line in lines], np.bool_)] = False
        every.append(Hits(numbers, held, lines))
    return every


def _answer(
    workspace: Workspace, directory: bytes, path: bytes, line: int, terms: Sequence[Term], stop: Stop
) -> Answer | Problem | None:
    try:
        with Source(workspace.locate(directory + path)) as source:
            if source.is_binary():
                return None
            text = utf8_text(source)
    except FilelensError, OSError:
        return Problem(path, "")
    definitions: list[Definition] = []
    # Without definitions, a passage is a window round the line.
    with suppress(NoOutline, Cancelled):
        if len(text) <= _PARSED_BYTES:
            definitions = outline(source.name, text, stop, range(line - LONGEST_DEFINITION, line + LONGEST_DEFINITION))
    # Only the lines that a passage can reach are decoded.
    above = max(0, line - 1 - 2 * LONGEST_DEFINITION)
    near = islice(io.BytesIO(text), above, line + 2 * LONGEST_DEFINITION)
    lines = [""] * above + [row.decode("utf-8", "replace").removesuffix("\n").removesuffix("\r") for row in near]
    if len(lines) < line:
        return None  # It has been cut short since the scan.
    passage = cut_passage(lines, definitions, line, terms)
    return Answer(path, passage, "\ufffd".encode() not in text and any("\ufffd" in shown for shown in passage.lines))
