"""How often `grounding_search` has the right file in its top five, beside BM25, and how long a question takes.

Settings: `corpora=DIR` (see bench/corpora.sh), `half=held-out|tuning`, `sets=NAME,...`, and `baselines=FILE`, which
keeps BM25's answers between runs, since indexing Linux for it takes minutes.
"""

import json
import re
import statistics
from itertools import groupby
from pathlib import Path

from bench.bm25 import top_files
from bench.harness import Bench, percentile, print_table
from bench.queries import wait_for_index
from bench.questions import SETS, Question, QuestionSet, draw
from bench.symbols import corpora_of

RANKERS = ("filelens", "BM25", "BM25, identifiers split")


def run(bench: Bench) -> None:
    if (corpora := corpora_of(bench)) is None:
        return
    half, wanted = bench.settings.get("half", "held-out"), bench.settings.get("sets", "").split(",")
    kept = Path(bench.settings.get("baselines", bench.scratch / "baselines.json"))
    places: dict[str, list[list[int]]] = {}
    for tree, of_tree in groupby((one for one in SETS if wanted == [""] or one.name in wanted), lambda one: one.tree):
        sets = {one: [asked for asked in draw(one, corpora) if asked.half == half] for one in of_tree}
        questions = [question for drawn in sets.values() for question in drawn]
        first = next(iter(sets))
        answers = [_ours(bench, first, corpora / tree, questions), *_baselines(first, corpora / tree, questions, kept)]
        for one, drawn in sets.items():
            places[one.name] = [[_place(question, ranked[question.text]) for ranked in answers] for question in drawn]
    places["all"] = [row for rows in places.values() for row in rows]

    def within(rows: list[list[int]], top: int) -> list[float]:
        return [100 * sum(place <= top for place in column) / len(rows) for column in zip(*rows, strict=True)]

    for top in (1, 5):
        heads = [f"Right file in the top {top}, % ({half})", "Questions", *RANKERS]
        print_table(heads, [[name, len(rows), *within(rows, top)] for name, rows in places.items()])
    ours, plain, _ = within(places["all"], 5)
    bench.target("top five, ahead of plain BM25", ours - plain, " points", at_least=10)


def _place(question: Question, ranked: list[str]) -> int:
    return ranked.index(question.answer) + 1 if question.answer in ranked else 1000


def _ours(bench: Bench, source: QuestionSet, tree: Path, questions: list[Question]) -> dict[str, list[str]]:
    ranked, times = {}, []
    with bench.serve(tree, "--gitignore", "off") as client:
        wait_for_index(client)
        for question in questions:
            without = [f"!{prefix}*" for prefix in source.source_prefixes]
            elapsed, text = client.timed("grounding_search", query=question.text, glob=without)
            ranked[question.text] = re.findall(r"(?:\A|\n\n)(.+):\d+-\d+$", text, re.M)
            times.append(elapsed * 1000)
        peak = client.peak_rss_mb()
    median = statistics.median(times)
    print(f"{source.tree}: median {median:.0f} ms, 95th percentile {percentile(times, 95):.0f} ms, peak {peak:.0f} MB")
    if source.tree.startswith("linux"):
        bench.target("a question on Linux, median", median, " ms", at_most=300)
        bench.target("the server's peak memory on Linux", peak, " MB", at_most=300)
    return ranked


def _baselines(source: QuestionSet, tree: Path, questions: list[Question], kept: Path) -> list[dict[str, list[str]]]:
    known = json.loads(kept.read_text()) if kept.exists() else [{}, {}]
    for split_identifiers, ranked in enumerate(known):
        if texts := [question.text for question in questions if question.text not in ranked]:
            ranked.update(zip(texts, top_files(source, tree, texts, bool(split_identifiers)), strict=True))
    kept.write_text(json.dumps(known))
    return known
