"""Stale answers: seeded changes, each searched at once and compared with ripgrep, by events and by sweeping.

Settings: `rounds`, `seed`, `checkout` (how many files a git checkout changes; 0 skips it) and `mode`.
"""

import subprocess
import time
from collections import Counter
from pathlib import Path

from bench.churn import KINDS, Churn
from bench.clients import StdioClient
from bench.harness import WHOLE_ANSWER, Bench, percentile, print_table

MODES = ("inotify", "sweep")
_FILES = 1500
_INDEX_SECONDS = 60


def run(bench: Bench) -> None:
    rounds = int(bench.settings.get("rounds", 200 if bench.quick else 10_000))
    changed = int(bench.settings.get("checkout", 2000 if bench.quick else 20_000))
    for mode in [bench.settings["mode"]] if "mode" in bench.settings else MODES:
        if rounds:
            _random_changes(bench, mode, rounds)
        if changed:
            _checkout(bench, mode, changed)


def _random_changes(bench: Bench, mode: str, rounds: int) -> None:
    top = bench.scratch / f"churn-{mode}"
    churn = Churn(top, _FILES, int(bench.settings.get("seed", 1)), filler_lines=40)
    times: dict[str, list[float]] = {kind: [] for kind in KINDS}
    stale, with_hits, indexed_shares = Counter[str](), 0, []
    with bench.serve(top, *WHOLE_ANSWER, FILELENS_FRESHNESS=mode) as client:
        wait_for_index(client, mode)
        for turn in range(rounds):
            kind, words = churn.change()
            seconds, found = search_hits(client, "|".join(words))
            times[kind].append(seconds)
            stale[kind] += found != ripgrep_hits(bench, top, "|".join(words))
            with_hits += bool(found)
            if turn % 50 == 0:
                indexed_shares.append(indexed_share(client, mode))
    rows = [(kind, len(took), stale[kind], percentile(took, 50) * 1000) for kind, took in times.items() if took]
    print_table([f"Change ({mode})", "Rounds", "Stale", "Median search, ms"], rows)
    print(f"{with_hits:,} rounds had hits; at least {min(indexed_shares):.0%} of the files were indexed when sampled.")
    bench.target(f"stale answers in {rounds:,} rounds, {mode}", stale.total(), at_most=0)


def _checkout(bench: Bench, mode: str, files: int) -> None:
    top = bench.scratch / "checkout"
    if not top.exists():
        _make_two_branches(top, files)
    stale, times = 0, []
    with bench.serve(top, *WHOLE_ANSWER, FILELENS_FRESHNESS=mode) as client:
        for branch in ("first", "later"):
            wait_for_index(client, mode)
            _git(top, "checkout", "-q", branch)
            seconds, found = search_hits(client, f"{branch}_marker")
            times.append(f"{seconds * 1000:.0f} ms")
            stale += len(found) != files or found != ripgrep_hits(bench, top, f"{branch}_marker")
    print(f"The search straight after each checkout took {' and '.join(times)}.")
    bench.target(f"stale answers after checkouts that change {files:,} files, {mode}", stale, at_most=0)


def _make_two_branches(top: Path, files: int) -> None:
    """Every file differs between them at the same size, and a tenth of the folders have another name."""
    top.mkdir()
    _git(top, "init", "-q")
    stream = []
    for branch in ("first", "later"):
        stream.append(f"commit refs/heads/{branch}\ncommitter bench <bench@example.invalid> 0 +0000\ndata 0\n")
        for number in range(files):
            folder = number % 400
            text = f"some ordinary text\n{branch}_marker {number}\n"
            name = f"{branch if folder % 10 == 0 else 'd'}{folder}/f{number}.txt"
            stream.append(f"M 644 inline {name}\ndata {len(text)}\n{text}\n")
    _git(top, "fast-import", "--quiet", given="".join(stream))
    _git(top, "checkout", "-q", "later")


def _git(top: Path, *arguments: str, given: str = "") -> None:
    subprocess.run(["git", *arguments], cwd=top, input=given, text=True, check=True)


def search_hits(client: StdioClient, pattern: str) -> tuple[float, list[str]]:
    seconds, text = client.timed("read_files_grep", search_string=pattern, regex=True)
    return seconds, [] if text.startswith("No matches found") else sorted(text.splitlines())


def ripgrep_hits(bench: Bench, top: Path, pattern: str) -> list[str]:
    flags = ["--no-config", "--no-require-git", "--no-ignore-parent", "--no-ignore-global", "--hidden", "-g", "!.git"]
    done = subprocess.run([bench.rg, *flags, "-n", pattern, "."], cwd=top, capture_output=True, text=True)
    if done.returncode > 1:
        raise SystemExit(done.stderr)
    return sorted(line.removeprefix("./") for line in done.stdout.splitlines())


def indexed_share(client: StdioClient, mode: str) -> float:
    facts = dict(line.partition(": ")[::2] for line in client.call("get_file_info", path=".").splitlines())
    # A new server adds its watches before it indexes anything.
    if facts["freshness"] != mode and int(facts["indexedFiles"]):
        raise SystemExit(f"The server is not in {mode} mode, so that mode cannot be measured here.")
    return int(facts["indexedFiles"]) / max(1, int(facts["files"]))


def wait_for_index(client: StdioClient, mode: str) -> None:
    deadline = time.monotonic() + _INDEX_SECONDS
    while time.monotonic() < deadline:
        search_hits(client, "a word that starts the indexer")
        if indexed_share(client, mode) == 1:
            return
        time.sleep(0.1)
    raise SystemExit("The index was not built, so this would test nothing. Is the kernel native?")
