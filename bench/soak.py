"""One server for a long time: searches and edits on a changing tree, every answer checked, its resources sampled.

Settings: `minutes` (1), `rate` (rounds a second, 3), `seed` and `mode` (inotify or sweep).
"""

import random
import re
import statistics
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bench.churn import Churn
from bench.clients import CallFailed, StdioClient
from bench.freshness import indexed_share, ripgrep_hits, search_hits, wait_for_index
from bench.harness import WHOLE_ANSWER, Bench, print_table

_FILES, _MODULES, _LOG_LINES = 1500, 30, 20_000
_PERIODS = 10


class Sample(NamedTuple):
    megabytes: float
    descriptors: int
    threads: int
    indexed: float


class Agent:
    """Works through the server on modules whose text it knows. Each step says whether all that it saw was right."""

    def __init__(self, client: StdioClient, top: Path, seed: int) -> None:
        self._client, self._top, self._random = client, top, random.Random(seed)
        self._names = {f"own/m{number}.py": self._new_name() for number in range(_MODULES)}
        files = [{"path": path, "content": _module(name)} for path, name in self._names.items()]
        log = "".join(f"entry {number} of a file large enough to map\n" for number in range(1, _LOG_LINES + 1))
        client.call("write_file", files=[*files, {"path": "own/log", "content": log}])
        self._steps: list[Callable[[str, str], bool]] = [
            *(self.edit, self.replace, self.edit_and_undo, self.move, self.delete_and_undo, self.refused_edit),
            *(self.read_range, self.find_definition, self.ask, self.find_names, self.session),
        ]

    def step(self) -> tuple[str, bool]:
        step, (path, name) = self._random.choice(self._steps), self._random.choice(list(self._names.items()))
        return step.__name__.replace("_", " "), step(path, name)

    def edit(self, path: str, name: str) -> bool:
        self._names[path] = new = self._new_name()
        self._client.call("edit_file", path=path, edits=[{"oldText": name, "newText": new}])
        return self._stands(path, new, gone=name)

    def replace(self, path: str, name: str) -> bool:
        self._names[path] = new = self._new_name()
        self._client.call("replace_in_files", search_string=name, replacement=new, expected_count=1)
        return self._stands(path, new, gone=name)

    def edit_and_undo(self, path: str, name: str) -> bool:
        self._client.call("write_file", path=path, content=_module(new := self._new_name()))
        changed = self._stands(path, new, gone=name)
        self._client.call("undo")
        return changed and self._stands(path, name, gone=new)

    def move(self, path: str, name: str) -> bool:
        destination = f"own/p{self._random.randrange(4)}/{self._new_name()}.py"
        self._client.call("move_file", source=path, destination=destination)
        self._names[destination] = self._names.pop(path)
        return self._stands(destination, name)

    def delete_and_undo(self, path: str, name: str) -> bool:
        self._client.call("delete_file", path=path)
        left = search_hits(self._client, name)[1]
        self._client.call("undo")
        return not left and self._stands(path, name)

    def refused_edit(self, path: str, name: str) -> bool:
        try:
            self._client.call("edit_file", path=path, edits=[{"oldText": old, "newText": ""} for old in (name, "@@")])
        except CallFailed:
            return self._stands(path, name)
        return False

    def read_range(self, path: str, name: str) -> bool:
        line = self._random.randint(1, _LOG_LINES)
        read = self._client.call("read_file_range", path="own/log", start_line=line, end_line=line)
        found = self._client.call("read_file_grep", path="own/log", search_string=f"entry {line} ")
        return read.strip() == found.strip() == f"{line}:entry {line} of a file large enough to map"

    def find_definition(self, path: str, name: str) -> bool:
        return self._client.call("read_files_grep", search_string=name, output="definitions").startswith(f"{path}:3:")

    def ask(self, path: str, name: str) -> bool:
        return path in self._client.call("grounding_search", query=f"where is {name}", limit=1)

    def find_names(self, path: str, name: str) -> bool:
        return sorted(self._client.call("search_files", pattern="*.py").splitlines()) == sorted(self._names)

    def session(self, path: str, name: str) -> bool:
        started = self._client.call("start_search", path=".", pattern=name, search_type="content")
        session = re.search(r"session_?id\W+([\w-]+)", started, re.IGNORECASE)[1]
        deadline = time.monotonic() + 10
        while time.monotonic() < deadline:
            if path in self._client.call("get_more_search_results", session_id=session):
                return True
            time.sleep(0.01)
        return False

    def _new_name(self) -> str:
        return "".join(self._random.choices("bcdfghjklmnpqrstvwxz", k=14))

    def _stands(self, path: str, name: str, gone: str | None = None) -> bool:
        found = search_hits(self._client, f"{name}|{gone}" if gone else name)[1]
        return (self._top / path).read_text() == _module(name) and found == [f"{path}:3:def {name}():"]


def _module(name: str) -> str:
    return f"import os\n\ndef {name}():\n    return os.getcwd()\n"


def run(bench: Bench) -> None:
    seconds = 60 * float(bench.settings.get("minutes", 0.25 if bench.quick else 1))
    pause, mode = 1 / float(bench.settings.get("rate", 3)), bench.settings.get("mode", "inotify")
    top, seed = bench.scratch / "tree", int(bench.settings.get("seed", 1))
    churn = Churn(top, _FILES, seed, filler_lines=40)
    done, wrong, periods = Counter[str](), Counter[str](), [list[Sample]() for _ in range(_PERIODS)]
    with bench.serve(top, "--tools", "all", *WHOLE_ANSWER, FILELENS_FRESHNESS=mode) as client:
        agent = Agent(client, top, seed)
        wait_for_index(client, mode)
        started = time.monotonic()
        while (elapsed := time.monotonic() - started) < seconds:
            pattern = "|".join(churn.change()[1])
            is_fresh = search_hits(client, pattern)[1] == ripgrep_hits(bench, top, pattern)
            for kind, is_right in (("search after an outside change", is_fresh), agent.step()):
                done[kind] += 1
                wrong[kind] += not is_right
            periods[int(elapsed / seconds * _PERIODS)].append(_sample(client, mode))
            time.sleep(max(0, started + elapsed + pause - time.monotonic()))
    print_table(["Step", "Times", "Wrong"], [(kind, times, wrong[kind]) for kind, times in done.most_common()])
    _report(bench, seconds, [Sample(*map(statistics.median_low, zip(*each, strict=True))) for each in periods if each])
    bench.target(f"wrong answers in {done.total():,} steps", wrong.total(), at_most=0)


def _sample(client: StdioClient, mode: str) -> Sample:
    threads = len(list(Path(f"/proc/{client.process.pid}/task").iterdir()))
    return Sample(client.rss_mb(), client.descriptors(), threads, indexed_share(client, mode))


def _report(bench: Bench, seconds: float, medians: list[Sample]) -> None:
    rows = [(f"{seconds / len(medians) * number:.0f} s", *sample) for number, sample in enumerate(medians, 1)]
    print_table(["Median up to", "Memory, MB", "Descriptors", "Threads", "Share indexed"], rows)
    # By then the lazy imports and the thread pools are in place.
    warm, last = medians[len(medians) // 3], medians[-1]
    bench.target("growth in memory after the first third", last.megabytes - warm.megabytes, " MB", at_most=5)
    bench.target("growth in descriptors after the first third", last.descriptors - warm.descriptors, at_most=0)
