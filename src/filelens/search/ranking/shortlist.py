"""The first pass: from every file to a few hundred, by which terms each holds and which its path names."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from filelens.kernel.protocol import Stop
from filelens.search.ranking.corpus import LARGEST_FILE, Corpus
from filelens.search.ranking.signals import Floats, rarity
from filelens.search.ranking.terms import Term, side_by_side

SHORTLIST_FILES = 300
_SHORTLIST_BYTES = 32 << 20
_SIZED_FILES = 1200
_CLOSE_CALLS = 10
_MOST_PAIRS = 3


class Shortlist(NamedTuple):
    paths: list[bytes]
    sizes: Floats
    pairs_held: Floats
    holders: Floats
    """For each term, about how many files of the whole corpus hold it; NaN where that is not known."""
    too_large: int
    """How many files would have been near its top but for their size."""


def shortlist(corpus: Corpus, terms: Sequence[Term], stop: Stop) -> Shortlist:
    """Once `stop` is set, terms that need a scan count only in paths. Long terms go first, as they tell most."""
    files, holders = len(corpus), np.full(len(terms), np.nan)
    in_text, in_path, pairs_held = np.zeros((3, files))
    must_choose = files > SHORTLIST_FILES
    for number in sorted(range(len(terms)), key=lambda number: -len(terms[number].core)) if must_choose else ():
        term, weight = terms[number], 1.0
        if found := corpus.holders(term, stop, must_know=not in_text.any()):
            holders[number], holding = found
            weight = float(rarity(holders[number], files))
            in_text[holding] += weight
        anywhere, in_name = corpus.named(term)
        in_path[anywhere] += weight
        in_path[in_name] += weight / 2
    for pair in _pairs(terms, holders):
        count, holding = corpus.confirmed_holders(pair, stop)
        in_text[holding] += float(rarity(count, files)) / 2
        pairs_held[holding] += 1 / _MOST_PAIRS
    order = np.argsort(-(in_text + in_path), kind="stable")[:_SIZED_FILES]
    sized = [corpus.path(number) for number in order.tolist()]
    sizes = corpus.sizes(sized)
    # A long file holds more terms by chance, and a long name means less by each.
    name_lengths = np.array([len(path) - path.rfind(b"/") for path in sized])
    scores = in_text[order] / (1 + np.log1p(sizes / 20_000) / 10) + in_path[order] * (0.7 + 5 / (5 + name_lengths))
    best = np.argsort(-scores, kind="stable")
    too_large = int((sizes > LARGEST_FILE)[best[scores[best] > 0][:_CLOSE_CALLS] if must_choose else best].sum())
    best = best[(sizes[best] > 0) & (sizes[best] <= LARGEST_FILE)][:SHORTLIST_FILES]
    if must_choose:
        best = best[np.cumsum(sizes[best]) <= _SHORTLIST_BYTES]
    paths = [sized[number] for number in best.tolist()]
    return Shortlist(paths, sizes[best], pairs_held[order[best]], holders, too_large)


def _pairs(terms: Sequence[Term], holders: Floats) -> list[Term]:
    """Where every word is common, as in `copy file range`, only neighbours together tell files apart."""
    if not (known := holders[holders > 0]).size or known.min() <= _SIZED_FILES:
        return []
    words = [term for term in terms if term.core.isascii() and not term.is_compound]
    pairs = [side_by_side(first, second) for first, second in pairwise(words)]
    return sorted(pairs, key=lambda pair: -len(pair.core))[:_MOST_PAIRS]
