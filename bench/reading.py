"""Reading and listing: a huge log against `wc -l`, names and trees against ripgrep, and each tool on each transport.

python -m bench reading --tree DIR [--set parts=log,names,tools] [--set reference=PATH/TO/mcp-server-filesystem]
"""

from __future__ import annotations

import json
import os
import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from bench.clients import Client, StdioClient
from bench.harness import FILELENS, WHOLE_ANSWER, Bench, median_seconds, print_table, seconds

GLOBS = ("*.rs", "Kconfig*", "*test*.{c,sh}", "*.c")
_BLOCK_LINES = 10_000


def run(bench: Bench) -> None:
    parts = {"log": huge_log, "names": names, "tools": every_tool}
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


class Job(NamedTuple):
    label: str
    tool: str
    arguments: dict[str, Any]
    expected: str
    """Text that every server's reply must hold."""
    peer: str | None = ""
    """The reference server's tool for the same job, if not this one; None if it has none."""


def make_jobs(top: Path, tree: Path) -> list[Job]:
    for number in range(30):
        (top / f"small/d{number % 3}").mkdir(parents=True, exist_ok=True)
        (top / f"small/d{number % 3}/f{number}.py").write_text("".join(f"value_{n} = {n}\n" for n in range(200)))
    (top / "wide").mkdir()
    for number in range(10_000):
        (top / f"wide/f{number:05}.txt").write_text("text\n")
    (top / "image.png").write_bytes(b"\x89PNG\r\n\x1a\n\0" + random.Random(0).randbytes(1 << 20))
    lines, block = write_log(top / "long.log", 10**8)
    write_log(top / "medium.log", 5 * 10**6)
    some_file = next(path.name for path in sorted(tree.iterdir()) if path.is_file() and path.name[0] != ".")

    def at(name: str, **more: Any) -> dict[str, Any]:
        return {"path": str(top / name), **more}

    source, several = at("small/d0/f0.py"), {"paths": [str(path) for path in sorted(top.glob("small/d0/*"))]}
    last = {"start_line": lines - 9, "end_line": lines}
    return [
        Job("read_file, 3 KB", "read_file", source, "value_199", "read_text_file"),
        Job("read_file, 5 MB", "read_file", at("medium.log"), block[-1], "read_text_file"),
        Job("read_file, tail of 100 MB", "read_file", at("long.log", tail=50), block[-1], "read_text_file"),
        Job("read_file, 10 files", "read_file", several, "value_199", "read_multiple_files"),
        Job("read_file_range, 3 KB", "read_file_range", {**source, "start_line": 5, "end_line": 9}, "value_8", None),
        Job("read_file_range, 100 MB", "read_file_range", at("long.log", **last), block[-1], None),
        Job("read_text_file, 3 KB", "read_text_file", source, "value_199"),
        Job("read_text_file, 5 MB", "read_text_file", at("medium.log"), block[-1]),
        Job("read_multiple_files, 10", "read_multiple_files", several, "value_199"),
        Job("read_media_file, 1 MB", "read_media_file", at("image.png"), ""),
        Job("get_file_info, 3 KB", "get_file_info", source, "isFile: true"),
        Job("get_file_info, 100 MB", "get_file_info", at("long.log"), "isFile: true"),
        Job("get_file_info, the tree", "get_file_info", {"path": str(tree)}, "isFile: false"),
        Job("list_dir, 10", "list_dir", at("small/d0"), "f27.py", "list_directory_with_sizes"),
        Job("list_dir, 10,000", "list_dir", at("wide"), "f09999", "list_directory_with_sizes"),
        Job("list_directory, 10", "list_directory", at("small/d0"), "f27.py"),
        Job("list_directory, 10,000", "list_directory", at("wide"), "f09999"),
        Job("list_directory_with_sizes, 10,000", "list_directory_with_sizes", at("wide"), "f09999"),
        Job("list_allowed_directories", "list_allowed_directories", {}, str(top)),
        Job("search_files, 30", "search_files", at("small", pattern="**/*.py"), "f29.py"),
        Job("search_files, the tree", "search_files", {"path": str(tree), "pattern": f"**/{some_file}"}, some_file),
        Job("directory_tree, 30", "directory_tree", at("small"), "f29.py"),
        Job("directory_tree, the tree", "directory_tree", {"path": str(tree)}, some_file),
    ]


def typical_ms(client: Client, tool: str, job: Job) -> float:
    """The median of up to 25 calls in about a fifth of a second, less the first unless it alone took seconds."""
    first, text = client.timed(tool, **job.arguments)
    assert job.expected in text, f"{job.label}: {text[:200]}"
    times, deadline = [], time.monotonic() + 0.2
    while first < 2 and len(times) < 25 and (len(times) < 2 or time.monotonic() < deadline):
        times.append(client.timed(tool, **job.arguments)[0])
    return statistics.median(times or [first]) * 1e3


def command_ms(bench: Bench, job: Job, roots: list[str]) -> float:
    pairs = [f"{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in job.arguments.items()]
    command = [*FILELENS, "call", job.tool, *pairs, *WHOLE_ANSWER, *(f"--root={root}" for root in roots)]
    started = time.perf_counter()
    output = subprocess.run(command, env=bench.environment(), capture_output=True, check=True).stdout
    elapsed = time.perf_counter() - started
    assert job.expected.encode() in output, job.label
    return elapsed * 1e3


def every_tool(bench: Bench) -> None:
    """Whole answers, since the reference server has no budget."""
    top = bench.scratch / "inputs"
    jobs = make_jobs(top, bench.tree)
    roots = [str(top), str(bench.tree)]
    options = [*roots, "--no-index", "--tools", "all", *WHOLE_ANSWER]
    reference = bench.settings.get("reference") or shutil.which("mcp-server-filesystem")
    rows = []
    with ExitStack() as servers:
        stdio = servers.enter_context(bench.serve(*options))
        http = servers.enter_context(bench.serve_http(*options)).client()
        peer = servers.enter_context(StdioClient([reference, *roots])) if reference else None
        for job in jobs:
            ours = typical_ms(stdio, job.tool, job)
            theirs = typical_ms(peer, job.peer or job.tool, job) if peer and job.peer is not None else None
            others = [typical_ms(http, job.tool, job), command_ms(bench, job, roots)]
            rows.append([job.label, ours, *others, *(["", ""] if theirs is None else [theirs, theirs / ours])])
    print_table(["ms a call", "stdio", "HTTP", "CLI", "reference, stdio", "times as fast"], rows)
    if not reference:
        print("For the last two columns: npm install -g @modelcontextprotocol/server-filesystem\n")
