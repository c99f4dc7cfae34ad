"""Each search option on a small directory and on the whole tree, beside the ripgrep flags that do the same."""

from bench.harness import WHOLE_ANSWER, Bench, print_table
from bench.queries import ripgrep, wait_for_index

WORD = "spin_lock_bh"

# A label, read_files_grep's arguments, and ripgrep's.
OPTIONS = [
    ("plain", {}, ["-F", WORD]),
    ("case", {"case": "insensitive"}, ["-iF", WORD]),
    ("case, not ASCII", {"search_string": "m\u00fcller", "case": "insensitive"}, ["-iF", "m\u00fcller"]),
    ("boundary", {"boundary": "word"}, ["-wF", WORD]),
    ("context", {"context": 2}, ["-C2", "-F", WORD]),
    ("invert, count", {"invert": True, "output": "count"}, ["-vcF", WORD]),
    (
        "multiline",
        {"search_string": rf"{WORD}\(.*\n\s*list_", "regex": True, "multiline": True},
        ["-U", rf"{WORD}\(.*\n\s*list_"],
    ),
    ("only_matching", {"search_string": rf"\w*{WORD}", "regex": True, "only_matching": True}, ["-o", rf"\w*{WORD}"]),
    ("glob", {"glob": "*.h"}, ["-g*.h", "-F", WORD]),
    ("type_not", {"type_not": "c"}, ["-Tc", "-F", WORD]),
    ("max_depth", {"max_depth": 2}, ["-d2", "-F", WORD]),
    ("files", {"output": "files"}, ["-lF", WORD]),
    ("count", {"output": "count"}, ["-cF", WORD]),
    ("sort_by modified", {"sort_by": "modified"}, ["--sortr=modified", "-F", WORD]),
    ("sort_by created", {"sort_by": "created"}, ["--sortr=created", "-F", WORD]),
    ("binary", {"binary": "text"}, ["-aF", WORD]),
    ("search_zip", {"search_zip": True}, ["-zF", WORD]),
    ("encoding", {"encoding": "cp1252"}, ["-Ecp1252", "-F", WORD]),
]


def _line_count(text: str) -> int:
    return sum(not line.startswith(("[", "--", "No matches found")) for line in text.split("\n") if line)


def run(bench: Bench) -> None:
    """`--set small=DIR` names the small directory, relative to the tree."""
    small, rows = bench.settings.get("small", "net/core"), []
    ripgrep(bench.rg, bench.tree, "-F", "warming up")
    with bench.serve(bench.tree, *WHOLE_ANSWER) as client:
        wait_for_index(client)
        for label, arguments, flags in OPTIONS:
            row: list[object] = [label]
            for path in (small, "."):
                theirs, wanted = ripgrep(bench.rg, bench.tree / path, *flags)
                ours, text = client.timed("read_files_grep", **{"search_string": WORD, "path": path, **arguments})
                if _line_count(text) != _line_count(wanted):
                    print(f"{label} in {path}: {_line_count(text)} lines against ripgrep's {_line_count(wanted)}")
                row += [ours * 1e3, theirs / ours]
            rows.append(row)
    print_table(("Option", "Small, ms", "Ratio", "Large, ms", "Ratio"), rows)
    bench.target("worst option on the large tree", min(row[4] for row in rows), "x", at_least=1.0)
