"""The searches that the benchmarks time, and ripgrep as their yardstick and oracle."""

import re
import statistics
import subprocess
import time
from pathlib import Path
from random import Random
from typing import NamedTuple

from bench.clients import CallFailed, Client

Hits = set[tuple[str, int]]

_HIT = re.compile(r"^(.+?):(\d+):", re.MULTILINE)


class Ask(NamedTuple):
    pattern: str
    regex: bool = False
    ignore_case: bool = False

    @property
    def label(self) -> str:
        return f"`{self.pattern}`" + " (any case)" * self.ignore_case

    @property
    def arguments(self) -> dict[str, object]:
        case = "insensitive" if self.ignore_case else "sensitive"
        return {"search_string": self.pattern, "regex": self.regex, "case": case}

    @property
    def flags(self) -> list[str]:
        return [*["-F"] * (not self.regex), *["-i"] * self.ignore_case, "-e", self.pattern]


LITERALS = [Ask(text) for text in ("tcp_v4_connect", "PM_RESUME", "kmalloc_array", "Sherlock Holmes", "TODO")]
PATTERNS = [
    Ask("pm_resume", ignore_case=True),
    Ask("ERR_SYS|PME_TURN_OFF|LINK_REQ_RST|CFG_BME_EVT", True),
    Ask("[A-Z]+_RESUME", True),
    Ask(r"struct\s+task_struct\s*\{", True),
    Ask(r"\w{5}\s+\w{5}\s+\w{5}\s+\w{5}\s+\w{5}", True),
]
NO_LITERAL = [
    Ask(pattern, True)
    for pattern in (
        r"\b\d{1,3}\.\d{1,3}\.\d{1,3}\.\d{1,3}\b",
        r"[0-9a-f]{40}",
        r"\b[A-Z][a-z]+[A-Z][a-z]+[A-Z][a-z]+\(",
        r"\d{4}-\d{2}-\d{2}",
        r"[a-z]{20,}",
    )
]


def hits_in(text: str) -> Hits:
    return {(path.removeprefix("./"), int(number)) for path, number in _HIT.findall(text)}


def timed_command(command: list[str], tree: Path, **more: object) -> tuple[float, str]:
    started = time.perf_counter()
    done = subprocess.run(command, cwd=tree, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, **more)
    elapsed = time.perf_counter() - started
    if done.returncode > 1:
        raise SystemExit(f"{command[0]} ended with status {done.returncode}")
    return elapsed, done.stdout.decode(errors="replace")


def ripgrep(rg: str, tree: Path, *flags: str) -> tuple[float, str]:
    """On the files that filelens sees."""
    same_files = ["--hidden", "-g", "!.git", "--no-require-git", "--no-ignore-dot"]
    return timed_command([rg, "--no-config", "-n", "--no-heading", *same_files, *flags], tree)


def words_from(rg: str, tree: Path, count: int, seed: int) -> list[Ask]:
    """Identifiers of 8 to 30 characters, each from a random file of the tree."""
    random, words = Random(seed), {}
    files = sorted(ripgrep(rg, tree, "--files")[1].splitlines())
    for name in random.sample(files, min(len(files), 20 * count)):
        if found := re.findall(rb"\b[A-Za-z_]\w{7,29}\b", (tree / name).read_bytes()[: 1 << 16]):
            words[Ask(random.choice(found).decode())] = None
    return list(words)[:count]


def wait_for_index(client: Client) -> float:
    started = time.perf_counter()
    while re.search(r"index: (building|no files)", client.call("get_file_info", path=".")):
        if time.perf_counter() > started + 600:
            raise SystemExit("The index was not built in ten minutes.")
        time.sleep(0.05)
    return time.perf_counter() - started


class Race(NamedTuple):
    ask: Ask
    hits: int
    theirs: float
    ours: float
    ours_first: float

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


def check_equal(client: Client, ask: Ask, ours: Hits, theirs: Hits) -> None:
    """Differences are allowed only in files that filelens refuses or judges binary, and are listed."""
    for path in sorted({path for path, _ in ours ^ theirs}):
        try:
            reason = "binary" if "lines: " not in client.call("get_file_info", path=path) else ""
        except CallFailed as refusal:
            reason = "denied" if "Access denied" in str(refusal) else ""
        if not reason:
            raise SystemExit(f"{ask.label}: the answers differ in {path}")
        print(f"{ask.label}: left out {path} ({reason})")


def race(rg: str, tree: Path, client: Client, asks: list[Ask], rounds: int) -> list[Race]:
    """Medians. The two take turns, so that each starts with the other's work in the processor's caches."""
    times: dict[Ask, list[tuple[float, float]]] = {ask: [] for ask in asks}
    counts = {}
    for _ in range(rounds):
        for ask in asks:
            theirs, wanted = ripgrep(rg, tree, *ask.flags)
            ours, text = client.timed("read_files_grep", **ask.arguments)
            times[ask].append((theirs, ours))
            if ask not in counts:
                check_equal(client, ask, hits_in(text), hits_in(wanted))
                counts[ask] = len(hits_in(text))
    return [
        Race(ask, counts[ask], *map(statistics.median, zip(*times[ask], strict=True)), times[ask][0][1]) for ask in asks
    ]
