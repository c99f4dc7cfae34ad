"""Every tool through stdio, HTTP and `filelens call`, beside the reference server where that does the same job.

Settings: `reference=PATH` names mcp-server-filesystem, and `only=TOOL,TOOL` picks tools.
"""

import json
import shutil
import statistics
import subprocess
import time
from contextlib import ExitStack
from typing import Any

from bench.clients import Client, StdioClient
from bench.harness import FILELENS, WHOLE_ANSWER, Bench, print_table
from bench.jobs import Inputs, Job, all_jobs
from bench.queries import ripgrep, wait_for_index

# Stands in for a person who approves at once.
_APPROVING_EDITOR = """sh -c 'echo >> "$2"' editor"""


class Command(Client):
    """A new process for each call."""

    def __init__(self, roots: list[str], environment: dict[str, str]) -> None:
        super().__init__()
        self._options, self._environment = [*WHOLE_ANSWER, *(f"--root={root}" for root in roots)], environment

    def timed(self, tool: str, /, **arguments: Any) -> tuple[float, str]:
        pairs = [f"{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in arguments.items()]
        started = time.perf_counter()
        output = subprocess.check_output([*FILELENS, "call", tool, *pairs, *self._options], env=self._environment)
        return time.perf_counter() - started, output.decode(errors="replace")


def typical_ms(client: Client, tool: str, job: Job) -> float:
    """The median of 3 to 25 calls, less the first unless it alone took seconds."""

    def once() -> float:
        elapsed, text = client.timed(tool, **job.arguments(client.call) if callable(job.arguments) else job.arguments)
        assert job.expected in text, f"{tool}, {job.size}: {text[:200]}"
        return elapsed

    first, times, deadline = once(), [], time.monotonic() + 0.2
    while first < 2 and len(times) < 25 and (len(times) < 3 or time.monotonic() < deadline):
        times.append(once())
    return statistics.median(times or [first]) * 1e3


def run(bench: Bench) -> None:
    """Whole answers, since the reference server has no budget."""
    inputs = Inputs(bench.scratch / "inputs", bench.tree)
    # The tree is first, because `wait_for_index` asks about the first root. No job writes to it.
    roots = [str(bench.tree), str(inputs.top)]
    options = [*roots, "--tools", "all", "--index-memory", "400", *WHOLE_ANSWER]
    reference = bench.settings.get("reference") or shutil.which("mcp-server-filesystem")
    jobs = [job for job in all_jobs(inputs) if job.tool in bench.settings.get("only", job.tool).split(",")]
    ripgrep(bench.rg, bench.tree, "-F", "warming up")
    rows = []
    with ExitStack() as servers:
        stdio = servers.enter_context(bench.serve(*options, FILELENS_DIFF_COMMAND=_APPROVING_EDITOR))
        http = servers.enter_context(bench.serve_http(*options, FILELENS_DIFF_COMMAND=_APPROVING_EDITOR))
        peer = servers.enter_context(StdioClient([reference, *roots])) if reference else None
        command = Command(roots, bench.environment())
        wait_for_index(stdio)
        wait_for_index(http.client())
        for job in jobs:
            ours = typical_ms(stdio, job.tool, job)
            theirs = typical_ms(peer, job.peer, job) if peer and job.peer else None
            others = [typical_ms(http.client(), job.tool, job)]
            others.append("" if job.needs_a_server else typical_ms(command, job.tool, job))
            rows.append(
                [f"`{job.tool}`, {job.size}", ours, *others, *([theirs, theirs / ours] if theirs else ["", ""])]
            )
            inputs.tidy()
    print_table(["ms a call", "stdio", "HTTP", "CLI", "Reference", "Ratio"], rows)
    if not reference:
        print("For the last two columns: npm install -g @modelcontextprotocol/server-filesystem\n")
