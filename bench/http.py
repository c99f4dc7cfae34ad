"""HTTP on loopback: what it adds to a call, a read beside a long scan, and many clients at once.

`--set seconds=N` is the length of the load; the default is 60, or 10 with `--quick`.
"""

import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.clients import CallFailed, Client, HttpServer
from bench.harness import Bench, percentile, print_table

CLIENTS = 32
FILES = 2000


def run(bench: Bench) -> None:
    root = bench.scratch / "root"
    for number in range(FILES):
        (root / f"d{number % 40}").mkdir(parents=True, exist_ok=True)
        (root / _name(number)).write_text(f"marker_{number}_end\n" + "an ordinary line of source text\n" * 100)
    _added_to_a_call(bench, root)
    _read_beside_a_scan(bench, root)
    _load(bench, root, float(bench.settings.get("seconds", 10 if bench.quick else 60)))


def _name(number: int) -> str:
    return f"d{number % 40}/f{number}.txt"


def _read(client: Client, number: int) -> float:
    elapsed, text = client.timed("read_file", path=_name(number), head=1)
    if f"marker_{number}_end" not in text:
        raise CallFailed(f"read_file gave {text!r}")
    return elapsed


def _search(client: Client, number: int) -> float:
    elapsed, text = client.timed("read_files_grep", search_string=f"marker_{number}_end")
    if text != f"{_name(number)}:1:marker_{number}_end":
        raise CallFailed(f"read_files_grep gave {text!r}")
    return elapsed


def _added_to_a_call(bench: Bench, root: Path) -> None:
    with bench.serve(root) as stdio, bench.serve_http(root) as server:
        over_stdio, over_http = (
            statistics.median(_read(client, number) for number in range(500)) * 1000
            for client in (stdio, server.client())
        )
    print_table(["a small read", "ms"], [("stdio", over_stdio), ("HTTP", over_http)])
    bench.target("HTTP adds to a call", over_http - over_stdio, " ms", at_most=3)


def _read_beside_a_scan(bench: Bench, root: Path) -> None:
    with bench.serve_http(root, "--read-only", bench.tree, "--no-index") as server, ThreadPoolExecutor(1) as pool:
        reader, scanner = server.client(), server.client()
        search = {"path": str(bench.tree), "search_string": r"\w{5}\s+\w{5}\s+\w{5}\s+\w{15}", "regex": True}
        _read(reader, 0)
        scans = pool.submit(lambda: [scanner.timed("read_files_grep", **search, output="count")[0] for _ in range(3)])
        reads = []
        while not scans.done():
            reads.append(_read(reader, len(reads) % FILES) * 1000)
            time.sleep(0.005)
    print(f"\n{len(reads)} reads beside {sum(scans.result()):.1f} s of scans, the first of them with the walk:")
    print(f"median {statistics.median(reads):.1f} ms, slowest {max(reads):.1f} ms")
    bench.target("a small read during a scan, 99th percentile", percentile(reads, 99), " ms", at_most=20)


class _Agent:
    """Searches, reads, and counts up its own line of a file that all the agents edit."""

    def __init__(self, server: HttpServer, number: int) -> None:
        self._client, self._number, self._random = server.client(), number, random.Random(number)
        self.times: dict[str, list[float]] = {"search": [], "read": [], "edit": []}
        self.errors: list[Exception] = []

    def line(self, later: int = 0) -> str:
        return f"agent {self._number} has made {len(self.times['edit']) + later} edits;"

    def work(self, until: float) -> None:
        while time.monotonic() < until:
            (kind,) = self._random.choices(list(self.times), weights=(4, 5, 1))
            try:
                self.times[kind].append(self._do(kind) * 1000)
            except (CallFailed, OSError) as error:
                self.errors.append(error)

    def _do(self, kind: str) -> float:
        if kind == "edit":
            edit = {"oldText": self.line(), "newText": self.line(later=1)}
            return self._client.timed("edit_file", path="shared.txt", edits=[edit])[0]
        return (_search if kind == "search" else _read)(self._client, self._random.randrange(FILES))


def _load(bench: Bench, root: Path, duration: float) -> None:
    with bench.serve_http(root) as server, ThreadPoolExecutor(CLIENTS) as pool:
        agents = [_Agent(server, number) for number in range(CLIENTS)]
        (root / "shared.txt").write_text("".join(agent.line() + "\n" for agent in agents))
        started = time.monotonic()
        working = pool.map(lambda agent: agent.work(started + duration), agents)
        memory = []
        for _ in range(6):
            time.sleep(duration / 6)
            memory.append(server.rss_mb())
        list(working)
        elapsed = time.monotonic() - started

    times = {kind: [ms for agent in agents for ms in agent.times[kind]] for kind in agents[0].times}
    times["all"] = [ms for some in times.values() for ms in some]
    print(
        f"\n{CLIENTS} clients for {duration:g} s on {FILES} files; memory, MB:", *(f"{mb:.0f}" for mb in memory), "\n"
    )
    print_table(
        ["kind", "calls", "a second", "median, ms", "99th percentile, ms"],
        [(kind, len(ms), len(ms) / elapsed, statistics.median(ms), percentile(ms, 99)) for kind, ms in times.items()],
    )
    errors = [error for agent in agents for error in agent.errors]
    for error in errors[:3]:
        print("error:", error)
    lines = (root / "shared.txt").read_text().splitlines()
    bench.target("errors", len(errors), at_most=0)
    bench.target("agents with a lost edit", sum(agent.line() not in lines for agent in agents), at_most=0)
    bench.target("memory growth over the last two thirds", memory[-1] - memory[1], " MB", at_most=10)
