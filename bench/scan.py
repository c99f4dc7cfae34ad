"""Search with no index, beside ripgrep. `--set parts=a,b` picks from PARTS."""

import gzip
import re
from random import Random
from statistics import geometric_mean, median

from bench.harness import FILELENS, WHOLE_ANSWER, Bench, print_table
from bench.queries import LITERALS, NO_LITERAL, PATTERNS, Ask, Race, hits_in, race, ripgrep, timed_command


def print_races(races: list[Race]) -> None:
    rows = [(each.ask.label, each.hits, each.theirs * 1e3, each.ours * 1e3, each.ratio) for each in races]
    print_table(("Query", "Lines", "ripgrep ms", "filelens ms", "Ratio"), rows)


def report(bench: Bench, label: str, races: list[Race], mean: float, least: float | None = None) -> None:
    print_races(races)
    bench.target(f"{label}, geometric mean", geometric_mean(each.ratio for each in races), "x", at_least=mean)
    if least:
        bench.target(f"{label}, worst", min(each.ratio for each in races), "x", at_least=least)
    print()


def first_call_ratio(bench: Bench, *flags: str) -> float:
    ratios = []
    for ask in LITERALS * (1 if bench.quick else 3):
        with bench.serve(bench.tree, *WHOLE_ANSWER, *flags) as client:
            ours = client.timed("read_files_grep", **ask.arguments)[0]
        ratios.append(ripgrep(bench.rg, bench.tree, *ask.flags)[0] / ours)
    return geometric_mean(ratios)


def queries(bench: Bench) -> None:
    rounds = 1 if bench.quick else 3
    with bench.serve(bench.tree, *WHOLE_ANSWER, "--no-index") as client:
        client.call("read_files_grep", search_string="warming up")
        report(bench, "literals", race(bench.rg, bench.tree, client, LITERALS, rounds), 1.0, 0.9)
        report(bench, "patterns", race(bench.rg, bench.tree, client, PATTERNS, rounds), 1.0, 0.9)
        report(bench, "other patterns with no literal", race(bench.rg, bench.tree, client, NO_LITERAL, rounds), 2.0)
        bench.target("peak memory", client.peak_rss_mb(), " MB", at_most=200)


def start(bench: Bench) -> None:
    bench.target("first call", first_call_ratio(bench, "--no-index"), "x", at_least=0.8)
    ratios = []
    for ask in LITERALS * (1 if bench.quick else 3):
        ours, text = timed_command([*FILELENS, "grep", *ask.flags], bench.tree)
        theirs, wanted = ripgrep(bench.rg, bench.tree, *ask.flags)
        if hits_in(text) != hits_in(wanted):
            raise SystemExit(f"{ask.label}: filelens grep and ripgrep differ")
        ratios.append(theirs / ours)
    bench.target("filelens grep, whole process", geometric_mean(ratios), "x", at_least=0.8)


def pure(bench: Bench) -> None:
    with bench.serve(bench.tree, *WHOLE_ANSWER, FILELENS_PURE="1") as client:
        client.call("search_files", pattern="warming up")
        report(bench, "pure kernel", race(bench.rg, bench.tree, client, LITERALS, 1), 0.1)


def paging(bench: Bench) -> None:
    scan = ripgrep(bench.rg, bench.tree, *LITERALS[0].flags)[0]
    with bench.serve(bench.tree, "--no-index") as client:
        client.call("search_files", pattern="warming up")
        times, cursor = [], {}
        for _ in range(1000):
            elapsed, text = client.timed("read_files_grep", search_string="e", **cursor)
            times.append(elapsed)
            cursor = {"cursor": re.search(r"cursor=(\S+)\]$", text)[1]}
    bench.target("first page of `e`, as a share of a ripgrep scan", times[0] / scan, at_most=0.25)
    print(f"       pages 1-100: {median(times[:100]) * 1e3:.2f} ms each")
    bench.target("pages 901-1000 against pages 1-100", median(times[900:]) / median(times[:100]), "x", at_most=1.5)


def archives(bench: Bench) -> None:
    random, logs = Random(1), bench.scratch / "logs"
    logs.mkdir()
    lines = (
        f"2026-01-{random.randrange(1, 29):02} host{random.randrange(40)} GET /item/{random.randrange(10**6)} "
        f"{random.choice((200, 200, 304, 404))} {random.getrandbits(64):016x}\n"
        for _ in range(150_000)
    )
    packed = gzip.compress("".join(lines).encode(), 6)
    for number in range(24):
        (logs / f"access{number}.log.gz").write_bytes(packed)
    ask, ratios = Ask("/item/4242"), []
    with bench.serve(logs, *WHOLE_ANSWER) as client:
        for _ in range(3):
            ours, text = client.timed("read_files_grep", **ask.arguments, search_zip=True)
            theirs, wanted = ripgrep(bench.rg, logs, "-z", *ask.flags)
            if not hits_in(text) or hits_in(text) != hits_in(wanted):
                raise SystemExit("search_zip and rg -z differ")
            ratios.append(theirs / ours)
    bench.target("search_zip against rg -z", median(ratios), "x", at_least=1.0)


def long_line(bench: Bench) -> None:
    folder = bench.scratch / "line"
    folder.mkdir()
    with (folder / "one.txt").open("wb") as file:
        file.writelines(b"abcdefghi " * 100_000 for _ in range(500))
        file.write(b"needle and the rest")
    for kernel, flag in (("native", "0"), ("pure", "1")):
        with bench.serve(folder, FILELENS_PURE=flag) as client:
            before = client.peak_rss_mb()
            elapsed, text = client.timed("read_files_grep", search_string="needle")
            if "needle and the rest" not in text:
                raise SystemExit("The match in the long line was not shown.")
            grown = client.peak_rss_mb() - before
        bench.target(f"memory for a 500 MB line, {kernel} ({elapsed * 1e3:.0f} ms)", grown, " MB", at_most=50)


PARTS = (queries, start, pure, paging, archives, long_line)


def run(bench: Bench) -> None:
    ripgrep(bench.rg, bench.tree, "-F", "warming up")
    for part in PARTS:
        if part.__name__ in bench.settings.get("parts", part.__name__).split(","):
            part(bench)
