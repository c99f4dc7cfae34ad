"""Ten times the files.

Each copy holds the first 8 KB of every third file of the tree, so that ten fit in the page cache as one does.
Otherwise the disk is what gets measured.
"""

import os
import time
from pathlib import Path
from statistics import geometric_mean

from bench.harness import WHOLE_ANSWER, Bench, print_table
from bench.queries import LITERALS, PATTERNS, race, ripgrep, wait_for_index

_KEPT_BYTES = 8192


def _copy(bench: Bench, top: Path, copies: int) -> None:
    for name in sorted(ripgrep(bench.rg, bench.tree, "--files")[1].splitlines())[::3]:
        with (bench.tree / name).open("rb") as file:
            head = file.read(_KEPT_BYTES)
        for number in range(copies):
            path = os.path.join(top, str(number), name)
            if not os.path.isdir(parent := os.path.dirname(path)):
                os.makedirs(parent)
            with open(path, "wb") as copy:
                copy.write(head)
    os.sync()


def _measure(bench: Bench, tree: Path, *flags: str) -> tuple[float, float, float, float, float]:
    ripgrep(bench.rg, tree, "-F", "warming up")
    started = time.perf_counter()
    with bench.serve(tree, *WHOLE_ANSWER, *flags) as client:
        wait_for_index(client)
        build = time.perf_counter() - started
        races = race(bench.rg, tree, client, [*LITERALS[::2], *PATTERNS[::2]], 1)
        index = int(client.call("get_file_info", path=".").partition("indexBytes: ")[2].split()[0]) / (1 << 20)
        query = geometric_mean(each.ours for each in races) * 1e3
        return build, client.peak_rss_mb(), index, query, min(each.ratio for each in races)


def run(bench: Bench) -> None:
    top, copies = bench.scratch / "copies", 3 if bench.quick else 10
    _copy(bench, top, copies)
    roomy = "--index-memory", "4096"
    one, many, capped = _measure(bench, top / "0", *roomy), _measure(bench, top, *roomy), _measure(bench, top)
    heads = "Tree", "Start to ready, s", "Peak MB", "Index MB", "Query ms", "Worst ratio to ripgrep"
    print_table(heads, [("one copy", *one), (f"{copies} copies", *many), (f"{copies} copies, default cap", *capped)])
    for label, column in (("build time", 0), ("memory", 1), ("query time", 3)):
        bench.target(f"growth of {label}", many[column] / one[column], "x", at_most=copies)
    bench.target("index at the default cap", capped[2], " MB", at_most=192)
    bench.target("worst query at the default cap", capped[4], "x", at_least=1.0)
