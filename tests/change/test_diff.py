"""Diffs, with git as the judge."""

import os
import random

import pytest
from changekit import git_apply

from filelens.change.text.diff import diff_between, diff_lines
from filelens.change.text.splices import Splice, spliced


def test_random_splices_apply(root):
    rng = random.Random(2)
    patch, wanted = [], {}
    for number in range(1500):
        words = rng.choice([["a\n", "\n"], ["a\n", "b\r\n", "c", "\r", "\n", "-- x\n"], [f"{n}\n" for n in range(99)]])
        old = "".join(rng.choices(words, k=rng.choice([0, 1, 5, 40, 150]))).encode()
        edges = sorted(rng.choices(range(len(old) + 1), k=2 * rng.randint(1, 5)))
        splices = [
            Splice(a, min(b, a + rng.choice([2, 999])), "".join(rng.choices(words, k=rng.choice([0, 1, 70]))).encode())
            for a, b in zip(edges[::2], edges[1::2], strict=True)
        ]
        (root / str(number)).write_bytes(old)
        wanted[str(number)] = spliced(old, splices)
        patch += diff_lines(b"%d" % number, old, splices)
    git_apply(root, "\n".join(patch) + "\n")
    assert [name for name, content in wanted.items() if (root / name).read_bytes() != content] == []


@pytest.mark.parametrize(
    "name", [b"two words", b'q"uote\\', b"new\nline", b"caf\xe9", "\u00e9t\u00e9".encode(), b"end "]
)
def test_odd_names_apply(root, name):
    git_apply(root, diff_between(name, None, b"p\n"))
    git_apply(root, diff_between(name, b"p\n", b"q\n"))
    assert (root / os.fsdecode(name)).read_bytes() == b"q\n"


def test_hunks_have_three_lines_of_context_and_true_numbers():
    old = b"".join(b"%d\n" % n for n in range(1, 41))
    lines = diff_between(b"f", old, old.replace(b"\n10\n", b"\nten\nX\n").replace(b"\n30\n", b"\n")).splitlines()
    assert [line for line in lines if not line.startswith(" ")][2:] == [
        *("@@ -7,7 +7,8 @@", "-10", "+ten", "+X"),
        *("@@ -27,7 +28,6 @@", "-30"),
    ]


def test_a_large_rewrite_shows_only_what_differs():
    old = [b"%d\n}\n" % n for n in range(30_000)]
    new = [b"changed\n}\n" if n % 1000 == 0 else line for n, line in enumerate(old)]
    lines = diff_between(b"f", b"".join(old), b"".join(new)).splitlines()[2:]
    assert sum(line[0] in "+-" for line in lines) == 60
