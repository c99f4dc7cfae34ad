"""Changes, with the journal and every flush on: an edit in a huge file, a rename across a tree, a missed edit.

The rename works on a copy of --tree. Settings: symbol=WORD (one that over 1,000 files hold), and copy=DIR to use a
copy that exists already; every round puts its files back as they were.
"""

import os
import re
import shlex
import statistics
import subprocess
from pathlib import Path

from bench.clients import StdioClient
from bench.harness import Bench, print_table, seconds
from bench.queries import wait_for_index

ROUNDS = 9
BUDGET = 24_000


def run(bench: Bench) -> None:
    parts = {"edits": _edits, "rename": _rename}
    for name in bench.settings.get("parts", ",".join(parts)).split(","):
        parts[name](bench)


def _source(lines: int) -> str:
    return "".join(f"    total_{n % 997} = compute(rows[{n}], limit={n % 31})\n" for n in range(lines))


def _edit(client: StdioClient, path: str, old: str, new: str) -> float:
    took, text = client.timed("edit_file", path=path, edits=[{"oldText": old, "newText": new}])
    assert f"+{new}" in text, text
    return took


def _edits(bench: Bench) -> None:
    root = bench.scratch / "edits"
    root.mkdir()
    medium = _source(50_000)
    half = medium * ((5 if bench.quick else 50) * 10**6 // len(medium) + 1)
    for name, text in {"huge": f"{half}mark 0\n{half}", "medium": f"{medium}mark 0\n", "small": "mark 0\n"}.items():
        (root / name).write_text(text)
    os.sync()
    copy, rows = [], {name: [] for name in ("huge", "medium", "small")}
    with bench.serve(root) as client:
        for n in range(ROUNDS):
            copy.append(seconds(lambda: _shell("cp --reflink=never edits/huge copy && sync copy", bench.scratch)))
            (bench.scratch / "copy").unlink()
            for name, times in rows.items():
                times.append(_edit(client, name, f"mark {n}", f"mark {n + 1}"))
        assert (root / "huge").read_text() == f"{half}mark {ROUNDS}\n{half}"
        wanted = medium.splitlines()[40_000:40_030]
        misses = {
            "one line": wanted[0].replace("limit", "limt"),
            "30 lines": "\n".join(wanted).replace("rows[40015]", "row[40015]"),
            "nothing alike": "\n".join(f"unrelated_{n} <- other words {n}" for n in range(30)),
        }
        missed = {kind: [_miss(client, old, kind) for _ in range(ROUNDS)] for kind, old in misses.items()}
    size = f"{(root / 'huge').stat().st_size // 10**6} MB"
    table = {
        f"cp and sync, {size}": copy,
        f"edit, {size}": rows["huge"],
        "edit, 50,000 lines": rows["medium"],
        "edit, one line": rows["small"],
        **{f"miss in 50,000 lines, {kind}": times for kind, times in missed.items()},
    }
    print_table(["Work", "Median ms"], [(name, statistics.median(times) * 1000) for name, times in table.items()])
    bench.target(
        f"edit in {size} against a copy", statistics.median(rows["huge"]) / statistics.median(copy), "x", at_most=2
    )
    bench.target("slowest explanation of a miss", max(map(max, missed.values())) * 1000, " ms", at_most=200)


def _miss(client: StdioClient, old: str, kind: str) -> float:
    arguments = {"path": "medium", "edits": [{"oldText": old, "newText": "x"}]}
    took, result = client.request("tools/call", {"name": "edit_file", "arguments": arguments})
    text = result["content"][0]["text"]
    assert "is not in" in text and (kind == "nothing alike" or re.search(r"line 400(01|16) differs", text)), text
    return took


def _rename(bench: Bench) -> None:
    tree = Path(bench.settings.get("copy") or bench.scratch / "tree")
    if not tree.exists():
        subprocess.run(["cp", "-a", bench.tree, tree], check=True)
    old = bench.settings.get("symbol", "platform_get_irq")
    new = f"{old}_renamed"
    rg = f"{shlex.quote(bench.rg)} --hidden -w -F"

    def counts(word: str) -> list[str]:
        return sorted(_shell(f"{rg} --count-matches {word} . || true", tree).splitlines())

    def with_sed(old: str, new: str) -> None:
        _shell(rf"{rg} -l0 {old} . | xargs -0 sed -i 's/\b{old}\b/{new}/g' && sync", tree)

    before = counts(old)
    times: dict[str, list[float]] = {"rg | xargs sed -i; sync": [], "replace_in_files": [], "undo": []}
    with bench.serve(tree) as client:
        _catch_up(client)
        for n in range(1 if bench.quick else 3):
            os.sync()
            took, text = client.timed("replace_in_files", search_string=old, replacement=new, boundary="word")
            times["replace_in_files"].append(took)
            assert len(text) <= BUDGET and f"in {len(before)} files" in text, text[:200]
            assert n or counts(new) == before
            times["undo"].append(client.timed("undo")[0])
            _catch_up(client)
    for pair in [(old, new), (new, old)] * (1 if bench.quick else 2):
        os.sync()
        times["rg | xargs sed -i; sync"].append(seconds(lambda pair=pair: with_sed(*pair)))
    assert counts(old) == before
    medians = {name: statistics.median(values) for name, values in times.items()}
    print_table([f"Renaming {old} in {len(before):,} files", "Median ms"], [(k, v * 1000) for k, v in medians.items()])
    ratio = medians["rg | xargs sed -i; sync"] / medians["replace_in_files"]
    bench.target("rename against rg and sed", ratio, "x", at_least=1)


def _catch_up(client: StdioClient) -> None:
    """As in a session, where the index is built long before a rename and has caught up with the last one."""
    client.call("read_files_grep", search_string="no such text is in the tree")
    wait_for_index(client)


def _shell(command: str, directory: Path) -> str:
    return subprocess.run(command, shell=True, cwd=directory, check=True, capture_output=True, text=True).stdout
