"""Seeded texts and patterns over a small alphabet, so that they meet often, and a way to collect a scan's rows."""

import os

from filelens.kernel import kernel
from filelens.kernel.records import Place, ScanOptions

ROUNDS = int(os.environ.get("FILELENS_TEST_ROUNDS", "1"))
"""Multiplies the length of every random run; the seed is FILELENS_TEST_SEED."""
SEED = int(os.environ.get("FILELENS_TEST_SEED", "0"))

WORDS = ["ab", "abc", "Ab", "ABC", "ks", "KS", "k", "s", "b", "_", "0", "12", " ", " ", "\t", "-", ".", "(", "x_y"]
WIDE = ["\u00e9", "\u00c9", "\u017f", "\u212a", "\u4e2d", "\u0663", "\u00a0", "\U0001f600"]


def text(random, lines=12, wide=True, broken=False, endings=("\n", "\n", "\r\n")):
    words = WORDS * 3 + WIDE * wide + ["\udce9", "\udcc3", "\r"] * broken
    made = [
        "".join(random.choices(words, k=random.choice([0, 1, 3, 8, 8, 40]))) + random.choice(endings)
        for _ in range(random.randrange(lines))
    ]
    last = random.choice(["", "", random.choice(WORDS)])
    return ("".join(made) + last).encode(errors="surrogateescape")


def literal(random, wide=True):
    return "".join(random.choices(WORDS * 3 + WIDE * wide, k=random.randint(1, 3)))


def regex(random, depth=0, perl=True):
    """Without `perl`, only what ripgrep's own engine reads in the same way."""
    atoms = [
        *"abcksABKS_01 -",
        "abc",
        "ab",
        "ks",
        "x_y",
        r"\.",
        r"\(",
        ".",
        r"\w",
        r"\d",
        r"\s",
        r"\W",
        r"\S",
        "\u00e9",
    ]
    atoms += [
        "[ab]",
        "[a-c]",
        "[A-Z]",
        "[^a]",
        r"[^\s]",
        r"[\w.]",
        "[Aa]",
        "[\u00e9b]",
        r"\x61",
        r"\t",
        "\u4e2d",
        "[k]",
    ]
    anchors = ["^", "$", r"\b"]
    if perl:
        atoms += [r"\Qa.\E", r"\x{e9}", r"\h", "[[:digit:]]", r"[^\W\d]", r"\n", "[]a]", "\u017f", r"\p{N}"]
        anchors += [r"\B", "(?=a)", "(?!b)", "(?<=a)", r"(?<!\s)"]
    parts = []
    for _ in range(random.randint(1, 4)):
        roll = random.random()
        if roll < 0.1:
            parts.append(random.choice(anchors))
            continue
        if roll < 0.25 and depth < 2:
            inner = "|".join(regex(random, depth + 1, perl) for _ in range(random.randint(1, 3)))
            atom = random.choice(["(", "(?:", "(?i:"]) + inner + ")"
            parts.append(atom + random.choice(["", "", "?", "{2}"]))
        else:
            parts.append(random.choice(atoms) + random.choice(["", "", "", "", "+", "*", "?", "{2}", "{1,3}", "+?"]))
    return "".join(parts)


def scan(matcher, data, options=ScanOptions(), stop_type=kernel.Stop):  # noqa: B008
    """Every row as (number, mark, text), going on after each pause."""
    rows, place = [], Place()
    while True:
        batch = matcher.scan_text(data, place, options, stop_type(20))
        rows += zip(batch.numbers, batch.marks, batch.text.split(b"\n"), strict=False)
        if batch.next_target:
            return rows
        assert batch.marks
        place = batch.next_place
