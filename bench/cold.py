"""Search with the files out of the page cache. Their names and inodes stay cached, so this needs no privilege."""

import os

from bench.harness import FILELENS, WHOLE_ANSWER, Bench, print_table
from bench.queries import LITERALS, check_equal, hits_in, ripgrep, timed_command, wait_for_index


def run(bench: Bench) -> None:
    paths = [bench.tree / name for name in ripgrep(bench.rg, bench.tree, "--files")[1].splitlines()]

    def evict() -> None:
        os.sync()
        for path in paths:
            descriptor = os.open(path, os.O_RDONLY)
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
            os.close(descriptor)

    ask = LITERALS[2]
    evict()
    theirs, wanted = ripgrep(bench.rg, bench.tree, *ask.flags)
    answers = {}
    evict()
    answers["filelens grep"] = timed_command([*FILELENS, "grep", *ask.flags], bench.tree)
    evict()
    with bench.serve(bench.tree, *WHOLE_ANSWER) as client:
        answers["a new server's first call"] = client.timed("read_files_grep", **ask.arguments)
        wait_for_index(client)
        evict()
        answers["with the index built"] = client.timed("read_files_grep", **ask.arguments)
        for _, text in answers.values():
            check_equal(client, ask, hits_in(text), hits_in(wanted))
    rows = [(label, ours * 1e3, theirs / ours) for label, (ours, _) in answers.items()]
    print_table((f"{ask.label}, cold", "ms", "Ratio"), [("ripgrep", theirs * 1e3, 1.0), *rows])
    bench.target("cold, worst", min(row[2] for row in rows), "x", at_least=0.8)
