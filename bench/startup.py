"""How soon the server answers `initialize`, how soon `filelens grep` ends, and what the server adds to a call."""

import statistics
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from bench.harness import FILELENS, WHOLE_ANSWER, Bench, print_table, seconds
from filelens.tools.call import ToolOptions
from filelens.tools.registry import Toolbox
from filelens.workspace.settings import Settings
from filelens.workspace.workspace import Workspace

LINE = "static inline int function(struct thing *thing) { return thing->count; }\n"


def run(bench: Bench) -> None:
    small = bench.scratch / "small"
    for number in range(200):
        (small / f"d{number % 10}").mkdir(parents=True, exist_ok=True)
        (small / f"d{number % 10}/f{number}.c").write_text(LINE * 50 + f"marker_{number}_end\n")
    _start_up(bench, small)
    _round_trip(bench, small)


def _start_up(bench: Bench, small: Path) -> None:
    def initialize(tree: Path) -> float:
        started = time.perf_counter()
        with bench.serve(tree):
            return time.perf_counter() - started

    def grep() -> None:
        command = [*FILELENS, "grep", "-F", "marker_7_end", small]
        assert subprocess.check_output(command, env=bench.environment()).count(b"\n") == 1

    def python(code: str) -> float:
        # os._exit leaves out the tear-down, which `initialize` does not wait for either.
        return seconds(lambda: subprocess.run([sys.executable, "-c", f"import os; {code}; os._exit(0)"], check=True))

    trials = {
        "starting Python": lambda: python("pass"),
        "filelens grep, 200 files": lambda: seconds(grep),
        "importing the SDK": lambda: python("import mcp.server"),
        "initialize, 200 files": lambda: initialize(small),
    }
    if bench.given_tree:
        trials["initialize, large tree"] = lambda: initialize(bench.tree)
        subprocess.run([*FILELENS, "grep", "-c", "warm the page cache", bench.tree], stdout=subprocess.DEVNULL)
    rounds = [[trial() for trial in trials.values()] for _ in range(3 if bench.quick else 21)]
    ms = {name: statistics.median(times) * 1000 for name, *times in zip(trials, *rounds, strict=True)}
    print_table(["from the start of the process", "ms"], ms.items())
    bench.target("grep beyond Python", ms["filelens grep, 200 files"] - ms["starting Python"], " ms", at_most=80)
    for name in list(ms)[3:]:
        bench.target(f"{name}, beyond the SDK", ms[name] - ms["importing the SDK"], " ms", at_most=150)


def _round_trip(bench: Bench, small: Path) -> None:
    """The same calls through stdio and in this process: the difference is the protocol's share."""
    (small / "long.c").write_text(LINE * 8000)
    settings = Settings(writable=(str(small),), state_dir=str(bench.scratch / "state"))
    rows = []
    with bench.serve(small, *WHOLE_ANSWER) as client, closing(Workspace(settings)) as workspace:
        toolbox = Toolbox(workspace, ToolOptions(max_chars=int(WHOLE_ANSWER[1])))
        for lines, rounds in [(1, 1000), (300, 500), (8000, 60)]:
            arguments = {"path": "long.c", "head": lines}
            text = toolbox.run("read_file", arguments).text
            assert client.call("read_file", **arguments) == text
            served = statistics.median(client.timed("read_file", **arguments)[0] for _ in range(rounds))
            direct = statistics.median(seconds(lambda a=arguments: toolbox.run("read_file", a)) for _ in range(rounds))
            rows.append((len(text), served * 1000, direct * 1000, (served - direct) * 1000))
    print()
    print_table(["characters in the reply", "through stdio, ms", "the tool alone, ms", "added, ms"], rows)
    bench.target("stdio adds to a small call", rows[0][3], " ms", at_most=0.4)
