"""What every topic shares: its inputs, servers to drive, timing, and tables of figures and targets."""

import os
import platform
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.clients import HttpServer, StdioClient
from filelens.server.clients import own_command

FILELENS = own_command()
WHOLE_ANSWER = ("--max-chars", "50000000")
"""Server options under which no reply is cut."""


@dataclass
class Bench:
    given_tree: Path | None
    given_rg: str | None
    scratch: Path
    """An empty directory that is removed afterwards."""
    quick: bool
    settings: dict[str, str]
    missed: list[str]

    @property
    def tree(self) -> Path:
        if self.given_tree is None:
            raise SystemExit("This topic needs --tree DIR.")
        return self.given_tree.resolve()

    @property
    def rg(self) -> str:
        if self.given_rg is None:
            raise SystemExit("This topic needs ripgrep: --rg PATH.")
        return self.given_rg

    def environment(self, **more: str) -> dict[str, str]:
        """Keeps the journal and the token out of the user's state directory."""
        return {**os.environ, "FILELENS_STATE_DIR": str(self.scratch / "state"), **more}

    def serve(self, *arguments: str | Path, **environment: str) -> StdioClient:
        """An initialized stdio server; use it in a `with`."""
        return StdioClient([*FILELENS, *map(str, arguments)], self.environment(**environment))

    def serve_http(self, *arguments: str | Path, **environment: str) -> HttpServer:
        return HttpServer([*FILELENS, *map(str, arguments)], self.environment(**environment))

    def target(
        self, label: str, value: float, unit: str = "", *, at_least: float | None = None, at_most: float | None = None
    ) -> None:
        met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
        bound = f"at most {at_most:g}" if at_least is None else f"at least {at_least:g}"
        print(f"{'met   ' if met else 'MISSED'} {label}: {figure(value)}{unit} ({bound}{unit})", flush=True)
        if not met:
            self.missed.append(label)


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def median_seconds(work: Callable[[], object], rounds: int = 5) -> float:
    return statistics.median(seconds(work) for _ in range(rounds))


def percentile(values: Iterable[float], percent: float) -> float:
    ordered = sorted(values)
    return ordered[min(len(ordered) - 1, int(len(ordered) * percent / 100))]


def figure(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def print_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, with the first column to the left and the others to the right."""
    cells = [list(heads), *([figure(cell).replace("|", "\\|") for cell in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    for first, *rest in cells:
        print("| " + " | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:], strict=True)]) + " |")
    print(flush=True)


def describe_machine() -> str:
    version = subprocess.run([*FILELENS, "--version"], capture_output=True, text=True, check=True).stdout.strip()
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    return f"{version}; Python {platform.python_version()}; {machine}"
