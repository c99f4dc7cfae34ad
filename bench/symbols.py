"""Outlines and definitions: agreement with other tools, speed, and the reply bytes that they save.

Settings: `corpora=DIR` (see bench/corpora.sh), `ctags=PATH`, `parts=agreement,filter,speed,bytes`, and `files=N`, the
most files drawn from each tree.
"""

import random
import re
import statistics
import subprocess
from pathlib import Path

from bench.agreement import with_ast, with_ctags, with_line_filter
from bench.harness import WHOLE_ANSWER, Bench, median_seconds, print_table
from bench.queries import wait_for_index

LINUX, PYTHON = "linux-source-6.1", "python3.11-lib"
# Ctags' name for a language, a tree, and its files.
TREES = (
    ("C", LINUX, "*.[ch]"),
    ("Go", "go-1.19/src", "*.go"),
    ("Rust", "rustc-1.63.0/library", "*.rs"),
    ("Rust", "rustc-1.63.0/compiler", "*.rs"),
    ("TypeScript", "rxjs-7.8.1/src", "*.ts"),
    ("TypeScript", "effect-3.10.0/src", "*.ts"),
    ("JavaScript", "rxjs-7.8.1/dist/esm", "*.js"),
    ("C++", "leveldb-1.23", "*.cc"),
    ("Java", "libcommons-lang3-java-3.12.0", "*.java"),
    ("C#", "newtonsoft-json-6.0.8", "*.cs"),
    ("Ruby", "ruby-rack-2.2.22", "*.rb"),
    ("PHP", "php-twig-3.5.1", "*.php"),
)
# Names with thousands of uses in Linux, and a file that defines each.
USED_NAMES = {
    "kmalloc": "include/linux/slab.h",
    "kfree": "mm/slab_common.c",
    "mutex_lock": "kernel/locking/mutex.c",
    "spin_lock_irqsave": "include/linux/spinlock.h",
    "list_add_tail": "include/linux/list.h",
    "copy_from_user": "include/linux/uaccess.h",
    "sk_buff": "include/linux/skbuff.h",
}
LONG_FILES = (
    f"{LINUX}/kernel/sched/core.c",
    "effect-3.10.0/src/Schema.ts",
    "go-1.19/src/net/http/h2_bundle.go",
    f"{PYTHON}/test/test_typing.py",
)
# On Python's library: a task, the tool call that does it, and the word to grep for without these options.
TASKS = (
    ("Read a method", {"path": "argparse.py", "symbol": "ArgumentParser.parse_known_args"}, "def parse_known_args"),
    ("Read a function", {"path": "shutil.py", "symbol": "copytree"}, "def copytree"),
    ("Read a class", {"path": "queue.py", "symbol": "PriorityQueue"}, "class PriorityQueue"),
    ("See what a module offers", {"path": "pathlib.py", "outline": True}, r"^\s*(def|class) "),
    ("See a class's methods", {"path": "zipfile.py", "symbol": "ZipFile", "outline": True}, r"^\s*(def|class) "),
    ("Find a function's definition", {"search_string": "urlparse"}, "urlparse"),
    ("Find a class's definition", {"search_string": "OrderedDict"}, "OrderedDict"),
    ("Find a constant's definition", {"search_string": "DEFAULT_BUFFER_SIZE"}, "DEFAULT_BUFFER_SIZE"),
    ("Ask how redirects are limited", {"query": "where is the maximum number of redirects enforced?"}, "redirect"),
    ("Ask how logs roll over", {"query": "when does a log file roll over by size?"}, "rollover"),
)


def corpora_of(bench: Bench) -> Path | None:
    if "corpora" not in bench.settings:
        print("Skipped: this topic needs --set corpora=DIR, which bench/corpora.sh fills.")
        return None
    return Path(bench.settings["corpora"]).resolve()


def run(bench: Bench) -> None:
    parts = {"agreement": _agreement, "filter": _line_filter, "speed": _speed, "bytes": _reply_bytes}
    if corpora := corpora_of(bench):
        for part in bench.settings.get("parts", ",".join(parts)).split(","):
            parts[part](bench, corpora)


def _sample(bench: Bench, tree: Path, pattern: str) -> list[Path]:
    paths = sorted(path for path in tree.rglob(pattern) if path.is_file() and path.stat().st_size < 4 << 20)
    return random.Random(7).sample(
        paths, min(len(paths), int(bench.settings.get("files", 200 if bench.quick else 5000)))
    )


def _agreement(bench: Bench, corpora: Path) -> None:
    judged = with_ast(_sample(bench, corpora / PYTHON, "*.py"))
    bench.target(f"Python, agreement with ast on {judged.expected:,}", judged.percent, "%", at_least=99.5)
    print(f"       {len(judged.misses)} differ")
    for language, tree, pattern in TREES:
        judged = with_ctags(_sample(bench, corpora / tree, pattern), language, bench.settings.get("ctags", "ctags"))
        bench.target(f"{language} in {tree}, found of Ctags' {judged.expected:,}", judged.percent, "%", at_least=95)


def _line_filter(bench: Bench, corpora: Path) -> None:
    for language, tree, pattern in (("Python", PYTHON, "*.py"), *TREES):
        judged = with_line_filter(_sample(bench, corpora / tree, pattern))
        label = f"{language} in {tree}, dropped by the line filter of {judged.expected:,} definitions"
        bench.target(label, len(judged.misses), at_most=0)
        for miss in judged.misses[:10]:
            print(f"       {miss}")


def _speed(bench: Bench, corpora: Path) -> None:
    rows = []
    with bench.serve(corpora / LINUX, *WHOLE_ANSWER) as client:
        wait_for_index(client)
        for name, home in USED_NAMES.items():
            command = [bench.rg, "-nF", name, str(corpora / LINUX)]
            uses = subprocess.run(command, capture_output=True, check=True).stdout.count(b"\n")
            scan = median_seconds(lambda command=command: subprocess.run(command, capture_output=True), 3) * 1000
            row: list[object] = [name, uses, scan]
            for boundary in ("word", None):
                arguments = {"search_string": name, "output": "definitions", "boundary": boundary}
                runs = [client.timed("read_files_grep", **arguments) for _ in range(3)]
                assert re.search(rf"^{home}:.*\b{name}\b", runs[0][1], re.M), runs[0][1]
                row += [len(runs[0][1].splitlines()), statistics.median(elapsed for elapsed, _ in runs) * 1000]
            rows.append(row)
        peak = client.peak_rss_mb()
    print_table(["Name", "Lines", "ripgrep ms", "Defined", "ms", "Defined within names", "ms"], rows)
    bench.target("definitions of a name, slowest beside a scan", max(row[4] / row[2] for row in rows), "x", at_most=1)
    bench.target("the same within names", max(row[6] / row[2] for row in rows), "x", at_most=1)
    bench.target("the server's peak memory", peak, " MB", at_most=300)
    for path in LONG_FILES:
        lines = (corpora / path).read_bytes().count(b"\n")
        with bench.serve((corpora / path).parent, *WHOLE_ANSWER) as client:
            first, *later = (client.timed("read_file", path=Path(path).name, outline=True)[0] for _ in range(6))
        label = f"outline of {Path(path).name}, {lines:,} lines (first call {first * 1000:.0f} ms)"
        bench.target(label, statistics.median(later) * 1000, " ms", at_most=150)


def _reply_bytes(bench: Bench, corpora: Path) -> None:
    """Grep alone gives the matching lines. The last column adds the whole file that holds the answer."""
    rows = []
    with bench.serve(corpora / PYTHON, *WHOLE_ANSWER) as client:
        for task, arguments, pattern in TASKS:
            if "path" in arguments:
                reply, path = client.call("read_file", **arguments), arguments["path"]
                grep = client.call("read_file_grep", path=path, search_string=pattern, regex=True)
            elif "query" in arguments:
                reply = client.call("grounding_search", **arguments)
                path = reply.partition(":")[0]
                grep = client.call("read_files_grep", search_string=pattern, case="insensitive")
            else:
                reply, path = client.call("read_files_grep", output="definitions", boundary="word", **arguments), None
                grep = client.call("read_files_grep", search_string=pattern, boundary="word")
            assert not reply.startswith("No matches"), task
            whole = len(client.call("read_file", path=path).encode()) if path else 0
            rows.append(
                [f"{task} ({path or pattern})", len(reply.encode()), len(grep.encode()), len(grep.encode()) + whole]
            )
    rows.append(["All", *(sum(row[column] for row in rows) for column in (1, 2, 3))])
    print_table(["Task", "With these options", "Grep alone", "Grep and the file"], rows)
