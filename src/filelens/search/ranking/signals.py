"""What speaks for a file being the answer. Each signal is about 0 to 1, and WEIGHTS adds them up.

The weights were fitted on the tuning half of the questions in `bench/questions.py`, then rounded.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from filelens.search.ranking.terms import Term, words_of

type Floats = NDArray[np.float64]

WEIGHTS = {
    "frequency": 5.0,
    "common pairs": 1.0,
    "terms in path": 2.5,
    "name explained": 2.0,
    "folder explained": 3.0,
    "is a test": -3.0,
    "best line": 3.0,
    "best 10 lines": 1.0,
    "best 40 lines": 2.0,
    "phrases": 3.5,
    "terms in definitions": 2.0,
    "best definition": 2.5,
}

_TYPICAL_FILE_BYTES = 20_000
_LINES_EXAMINED = 200
_TEST_PATH = re.compile(r"(?:^|[/_.-])(?:(?:self|unit)?tests?|testdata|fixtures?)[/_.-]|[._]spec\.|[a-z]Tests?\.")
_NAMED_BY_FOLDER = ("__init__", "index", "lib", "main", "mod")
# A guess from one line: parsing every contender would take longer than all the rest.
_DEFINED_NAME = re.compile(
    r"\s*(?:[\w()]+ +){0,3}?(?:def|class|fn|func(?: \(.*?\))?|function|interface|trait|module|type|enum) +([\w.$]+)"
    r"|(?:\w[\w *]*[ *])?([\w:]+)\([^;]*$"
    r"|\s*(?:public|private|protected|async) [\w<>\[\], ]*?(\w+)\("
    r"|(?:export )?const (\w+) = (?:async )?\("
    r"|#+ (.*)"
)


class Hits(NamedTuple):
    """One file's lines that hold a term, in order."""

    numbers: NDArray[np.int64]
    terms: NDArray[np.bool_]
    """A row a line, a column a term."""
    texts: list[str]


def rarity(holders: Floats | float, files: int) -> Floats:
    """BM25's inverse document frequency."""
    return np.asarray(np.log1p((files - np.minimum(holders, files) + 0.5) / (holders + 0.5)))


def total(signals: dict[str, float]) -> float:
    return sum(WEIGHTS[name] * value for name, value in signals.items())


class Judge:
    """Scores evidence for one question. `weights` holds each term's share, and sums to 1."""

    def __init__(self, terms: Sequence[Term], weights: Floats) -> None:
        self.terms, self.weights = terms, weights
        self._asks_for_tests = any(term.core.startswith(("test", "spec", "fixtur")) for term in terms)
        self._phrases = [_phrase(first, second) for first, second in pairwise(terms)]
        self._namings: dict[str, tuple[Floats, float]] = {}
        self._likenesses: dict[str, list[tuple[int, float, float]]] = {}

    def frequency(self, counts: Floats, sizes: Floats) -> Floats:
        """BM25 over matching lines, for a row of counts a file."""
        damping = 0.6 + 0.4 * sizes / _TYPICAL_FILE_BYTES
        return np.asarray(counts / (counts + damping[:, None]) @ self.weights)

    def path_signals(self, path: str) -> dict[str, float]:
        folder, _, name = path.rpartition("/")
        stem = name.partition(".")[0] or name
        if stem in _NAMED_BY_FOLDER:
            stem = folder.removesuffix("/src").rpartition("/")[2] or stem
        in_name, name_explained = self._naming(stem)
        in_folder, folder_explained = self._naming(folder)
        return {
            "terms in path": float(np.maximum(in_name, in_folder) @ self.weights),
            "name explained": name_explained,
            "folder explained": folder_explained,
            "is a test": not self._asks_for_tests and bool(_TEST_PATH.search(path)),
        }

    def line_signals(self, hits: Hits) -> dict[str, float]:
        if not hits.texts:
            return {}
        defined, definition_scores = self._definitions(hits)
        return {
            "best line": (hits.terms @ self.weights).max(),
            "best 10 lines": self._windows(hits, 0, 10).max(),
            "best 40 lines": self._windows(hits, 0, 40).max(),
            "phrases": self._phrase_weight(hits),
            "terms in definitions": float(defined @ self.weights),
            "best definition": definition_scores.max(),
        }

    def best_line(self, hits: Hits) -> int:
        """The number of the line to build a passage round."""
        if not hits.texts:
            return 1
        nearby = self._windows(hits, -2, 5) + self._windows(hits, -5, 25)
        return int(hits.numbers[np.argmax(hits.terms @ self.weights + nearby + 2 * self._definitions(hits)[1])])

    def _windows(self, hits: Hits, start: int, end: int) -> Floats:
        """For each hit, the weight of the terms in the lines from `start` to `end` after it."""
        seen = np.vstack([np.zeros(len(self.terms), np.int64), hits.terms.cumsum(axis=0)])
        starts, ends = (np.searchsorted(hits.numbers, hits.numbers + offset) for offset in (start, end))
        scores: Floats = (seen[ends] > seen[starts]) @ self.weights
        return scores

    def _definitions(self, hits: Hits) -> tuple[Floats, Floats]:
        """How far each term is in a defined name, and for each hit how well the name it defines fits."""
        defined, scores = np.zeros(len(self.terms)), np.zeros(len(hits.texts))
        for row in np.argsort(-(hits.terms @ self.weights), kind="stable")[:_LINES_EXAMINED].tolist():
            if found := _DEFINED_NAME.match(hits.texts[row][:200]):
                named, explained = self._naming(found[found.lastindex or 0])
                defined = np.maximum(defined, named)
                scores[row] = named @ self.weights * explained
        return defined, scores

    def _phrase_weight(self, hits: Hits) -> float:
        """The weight of the terms that follow each other in a line as they do in the question."""
        weight = 0.0
        for first, phrase in enumerate(self._phrases):
            rows = np.flatnonzero(hits.terms[:, first] & hits.terms[:, first + 1])[:50].tolist()
            if phrase.search("\n".join(hits.texts[row] for row in rows).lower()):
                weight += self.weights[first : first + 2].mean()
        return weight

    def _naming(self, name: str) -> tuple[Floats, float]:
        """How far each term is in a name, and how much of the name the terms explain."""
        if name not in self._namings:
            found = [float(term.is_compound and term.core in name.lower()) for term in self.terms]
            words, explained = set(words_of(name)), 0.0
            for word in sorted(words):
                if word not in self._likenesses:
                    self._likenesses[word] = list(_likenesses(word, self.terms))
                for number, strength, _ in self._likenesses[word]:
                    found[number] = max(found[number], strength)
                explained += min(1.0, sum(share for *_, share in self._likenesses[word])) / len(words)
            self._namings[name] = np.array(found), explained
        return self._namings[name]


def _likenesses(word: str, terms: Sequence[Term]) -> Iterator[tuple[int, float, float]]:
    """Each term that a word of a name may stand for, how surely, and for how much of the word."""
    for number, term in enumerate(terms):
        is_telling = len(term.core) > 2 or not term.core.isascii()
        if term.is_compound:
            continue
        if word == term.word or (is_telling and word.startswith(term.core)):
            yield number, 1.0, (len(term.word) + 1) / len(word)
        elif is_telling and term.core in word:  # Run together, as in `readline`.
            yield number, 0.6, len(term.core) / len(word)
        elif len(word) > 2 and term.word.startswith(word):  # Cut short, as in `config`.
            yield number, 0.6, 1.0


def _phrase(first: Term, second: Term) -> re.Pattern[str]:
    between = r"[a-z]{0,6}[^a-z\n]{0,3}(?:[a-z]{1,4}[ _]){0,2}"
    return re.compile(re.escape(first.core) + between + re.escape(second.core))
