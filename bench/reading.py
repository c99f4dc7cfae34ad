"""A huge log against `wc -l`, and names and trees against ripgrep. `--set parts=log,names` picks."""

import json
import os
import random
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.clients import Client
from bench.harness import WHOLE_ANSWER, Bench, median_seconds, print_table, seconds

GLOBS = ("*.rs", "Kconfig*", "*test*.{c,sh}", "*.c")
_BLOCK_LINES = 10_000


def run(bench: Bench) -> None:
    parts = {"log": huge_log, "names": names}
    for name in bench.settings.get("parts", ",".join(parts)).split(","):
        parts[name](bench)


def write_log(path: Path, size: int) -> tuple[int, list[str]]:
    """Repeats one block of lines up to about `size` bytes; gives the number of lines, and the block."""
    rng = random.Random(0)
    block = [f"12:00:{rng.random() * 60:09.6f} INFO GET /item/{'x' * rng.randrange(90)}" for _ in range(_BLOCK_LINES)]
    content = "".join(line + "\n" for line in block).encode()
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        file.writelines([content] * (size // len(content)))
        # Writing back in the background would slow whichever side is timed first.
        os.fsync(file.fileno())
    return size // len(content) * _BLOCK_LINES, block


def huge_log(bench: Bench) -> None:
    log = bench.scratch / "logs/huge.log"
    lines, block = write_log(log, 10**8 if bench.quick else 10**9)

    def read_near(client: Client, line: int) -> float:
        elapsed, text = client.timed("read_file_range", path=log.name, start_line=line, end_line=line + 49)
        assert text == "\n".join(f"{n}:{block[(n - 1) % _BLOCK_LINES]}" for n in range(line, line + 50))
        return elapsed

    counting, first, later, memory = [], [], [], []
    for round_number in range(3):
        with bench.serve(log.parent) as client:
            first.append(read_near(client, lines - 100))
            later += [read_near(client, line) for line in random.Random(round_number).sample(range(1, lines - 50), 50)]
            memory.append(client.peak_rss_mb())
        counting.append(median_seconds(lambda: subprocess.run(["wc", "-l", log], capture_output=True, check=True), 3))
    wc, cold = statistics.median(counting), statistics.median(first)
    print(f"A log of {log.stat().st_size / 1e6:,.0f} MB and {lines:,} lines\n")
    print_table(
        ["`wc -l` ms", "first range ms", "later, median ms", "later, worst ms", "peak MB"],
        [[wc * 1e3, cold * 1e3, statistics.median(later) * 1e3, max(later) * 1e3, max(memory)]],
    )
    bench.target("first range read near the end, against wc -l", cold / wc, "x", at_most=1.5)
    bench.target("later range reads, median", statistics.median(later) * 1e3, " ms", at_most=5)
    print()
    log.unlink()


def tree_files(nodes: list[dict[str, Any]], prefix: str = "") -> Iterator[str]:
    for node in nodes:
        if node["type"] == "file":
            yield prefix + node["name"]
        else:
            yield from tree_files(node.get("children", []), f"{prefix}{node['name']}/")


def names(bench: Bench) -> None:
    def ripgrep(*arguments: str) -> set[str]:
        return set(list_files(*arguments).decode().splitlines())

    def list_files(*arguments: str) -> bytes:
        command = [bench.rg, "--files", "--hidden", *arguments, "-g", "!.git"]
        return subprocess.run(command, cwd=bench.tree, capture_output=True, check=False).stdout

    def compare(label: str, client: Client, tool: str, arguments: dict[str, Any], *flags: str) -> float:
        pairs = [(seconds(lambda: list_files(*flags)), client.timed(tool, **arguments)[0]) for _ in range(5)]
        theirs, ours = (statistics.median(side) for side in zip(*pairs, strict=True))
        rows.append([label, theirs * 1e3, ours * 1e3, theirs / ours])
        return theirs / ours

    def check(found: set[str], expected: set[str]) -> None:
        # Only filelens lists directories and links, and only it leaves secrets out.
        found = {path for path in found if path[-1] != "/" and not (bench.tree / path).is_symlink()}
        differing.update(found ^ expected)

    rows: list[list[object]] = []
    differing: set[str] = set()
    everything = ripgrep()
    # With no index to build, no background work takes a core from either side. Names never use the index.
    with bench.serve(bench.tree, "--no-index", *WHOLE_ANSWER) as client:
        searches = []
        for glob in GLOBS:
            # A glob on ripgrep's command line overrides its ignore rules.
            check(set(client.call("search_files", pattern=glob).splitlines()), ripgrep("-g", glob) & everything)
            searches.append(compare(f"search_files `{glob}`", client, "search_files", {"pattern": glob}, "-g", glob))
        flags = ("--iglob", "*resume*")
        check(set(client.call("search_files", pattern="Resume").splitlines()), ripgrep(*flags) & everything)
        searches.append(compare("search_files `Resume`", client, "search_files", {"pattern": "Resume"}, *flags))
        whole = {"compact": False, "max_depth": 100}
        check(set(tree_files(json.loads(client.call("directory_tree", **whole)))), everything)
        trees = [compare("directory_tree, every file", client, "directory_tree", whole)]
    with bench.serve(bench.tree, "--no-index") as client:
        trees.append(compare("directory_tree, default budget", client, "directory_tree", {}))
    print_table([f"{len(everything):,} files", "`rg --files` ms", "filelens ms", "times as fast"], rows)
    print(f"Paths that only one side gives: {', '.join(sorted(differing)[:20]) or 'none'}\n")
    bench.target("paths that differ from ripgrep's", len(differing), at_most=0)
    bench.target("search_files against rg --files -g, worst", min(searches), "x", at_least=2)
    bench.target("directory_tree against rg --files, worst", min(trees), "x", at_least=1)
    print()
