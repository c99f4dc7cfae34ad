"""Indexed search, beside ripgrep and xgrep.

`--set parts=a,b` picks from PARTS, `--set xg=PATH` names xgrep, and `--set others=DIR,DIR` names more trees.
"""

import shutil
import subprocess
import time
from pathlib import Path
from statistics import geometric_mean, median

from bench.clients import StdioClient
from bench.harness import WHOLE_ANSWER, Bench, print_table
from bench.queries import LITERALS, PATTERNS, race, ripgrep, wait_for_index, words_from
from bench.scan import first_call_ratio, report

TEN = LITERALS + PATTERNS


def _random_words(bench: Bench, tree: Path, client: StdioClient) -> None:
    """Each is asked once, so nothing can gain from having seen it."""
    races = race(bench.rg, tree, client, words_from(bench.rg, tree, 8 if bench.quick else 30, seed=7), 1)
    worst = min(races, key=lambda each: each.ratio)
    print(
        f"{tree.name}: {len(races)} random words, {geometric_mean(each.ratio for each in races):.1f}x; medians "
        f"{median(each.ours for each in races) * 1e3:.2f} ms and {median(each.theirs for each in races) * 1e3:.0f} ms"
    )
    bench.target(f"{tree.name}, worst word ({worst.ask.label}, {worst.hits} lines)", worst.ratio, "x", at_least=1.0)


def queries(bench: Bench) -> None:
    ripgrep(bench.rg, bench.tree, "-F", "warm the page cache")
    with bench.serve(bench.tree, *WHOLE_ANSWER) as client:
        started = time.perf_counter()
        wait_for_index(client)
        build = time.perf_counter() - started
        races = race(bench.rg, bench.tree, client, TEN, 1 if bench.quick else 3)
        report(bench, "ten queries", races, 40, 1.0)
        once = geometric_mean(each.theirs / each.ours_first for each in races)
        bench.target("ten queries, each asked for the first time", once, "x", at_least=40)
        _random_words(bench, bench.tree, client)
        scan = median(each.theirs for each in races[:5])
        bench.target(f"build after initialize ({build:.1f} s), in ripgrep scans", build / scan, at_most=8)
        bench.target("peak memory", client.peak_rss_mb(), " MB", at_most=300)
        print(client.call("get_file_info", path=".").partition("index: ready\n")[2].replace("\n", "; "))


def start(bench: Bench) -> None:
    bench.target("first call, during the build", first_call_ratio(bench), "x", at_least=0.8)


def sweep(bench: Bench) -> None:
    with bench.serve(bench.tree, *WHOLE_ANSWER, FILELENS_FRESHNESS="sweep") as client:
        wait_for_index(client)
        report(bench, "sweep mode", race(bench.rg, bench.tree, client, TEN, 1 if bench.quick else 3), 4)


def xgrep(bench: Bench) -> None:
    if not (xg := bench.settings.get("xg") or shutil.which("xg")):
        print("xgrep was not found: name it with --set xg=PATH")
        return
    environment = bench.environment(HOME=str(bench.scratch), XDG_CACHE_HOME=str(bench.scratch / "cache"))
    subprocess.run([xg, "init"], cwd=bench.tree, env=environment, check=True, capture_output=True)
    with StdioClient([xg, "serve", "--root", str(bench.tree)], environment) as peer, bench.serve(bench.tree) as client:
        wait_for_index(client)
        peer.call("search", pattern="warming up")
        rows = []
        for ask in TEN:
            asked = {"pattern": ask.pattern, "regex": ask.regex, "case_insensitive": ask.ignore_case}
            pairs = [
                (peer.timed("search", **asked)[0], client.timed("read_files_grep", **ask.arguments)[0])
                for _ in range(3)
            ]
            theirs, ours = map(median, zip(*pairs, strict=True))
            rows.append((ask.label, theirs * 1e3, ours * 1e3, theirs / ours))
    print_table(("First page", "xgrep ms", "filelens ms", "Ratio"), rows)
    bench.target("against xgrep, geometric mean", geometric_mean(row[3] for row in rows), "x", at_least=2)


def others(bench: Bench) -> None:
    for tree in map(Path, filter(None, bench.settings.get("others", "").split(","))):
        ripgrep(bench.rg, tree, "-F", "warming up")
        with bench.serve(tree, *WHOLE_ANSWER) as client:
            wait_for_index(client)
            races = race(bench.rg, tree, client, TEN, 1 if bench.quick else 3)
            print(f"{tree.name}: the ten queries, {geometric_mean(each.ratio for each in races):.1f}x")
            bench.target(f"{tree.name}, worst of the ten", min(each.ratio for each in races), "x", at_least=1.0)
            _random_words(bench, tree, client)


PARTS = (queries, start, sweep, xgrep, others)


def run(bench: Bench) -> None:
    ripgrep(bench.rg, bench.tree, "-F", "warming up")
    for part in PARTS:
        if part.__name__ in bench.settings.get("parts", part.__name__).split(","):
            part(bench)
