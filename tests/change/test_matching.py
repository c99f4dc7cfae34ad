"""Where an edit lands, what it forgives, and what it says when it cannot be placed."""

import random

import pytest

from filelens.change.text.edits import Allowance, Edit, match_edit
from filelens.change.text.splices import Splice, between, compose, inverse, spliced
from filelens.errors import FilelensError
from filelens.kernel import kernel


def edited(text, old, new, **options):
    splices, _ = match_edit(text.encode(), Edit(old, new, **options), "f", kernel.Stop(), Allowance())
    return spliced(text.encode(), splices).decode()


def refusal(text, old, new="z", **options):
    with pytest.raises(FilelensError) as caught:
        edited(text, old, new, **options)
    return str(caught.value)


@pytest.mark.parametrize(
    ("text", "old", "new", "wanted"),
    [
        # Line endings
        ("p\r\nq\r\n", "p", "p\nr", "p\r\nr\r\nq\r\n"),
        ("p\r\nq", "q", "q\nr", "p\r\nq\r\nr"),
        ("p\r\nq\r\n", "\nq", "", "p\r\n"),
        ("p\r\nq\r\n", "\nq", "\nr\nq", "p\r\nr\r\nq\r\n"),
        ("p\r\nq\r\nr\r\n", "q\n", "", "p\r\nr\r\n"),
        ("p\nq\n", "p\r\nq", "p\r\nr", "p\nr\n"),
        ("p\r\nq\r\n", "p\r\nq", "p\nq", "p\nq\r\n"),
        ("p\r\nq\r\n", "p\r\nq", "p\nr\ns", "p\r\nr\r\ns\r\n"),
        ("p\r\nq\nr\r\ns\n", "p\nq\nr\ns", "p\nq\nR\ns", "p\r\nq\nR\r\ns\n"),
        ("p\nq\r\nr\n", "p\nq\nr", "P\nQ\nR", "P\nQ\r\nR\n"),
        ("p\r\nq\r\n", "p\nq", "p\nq", "p\r\nq\r\n"),
        ("p\r\nq\r\n", "p\nq\n", "r\n", "r\r\n"),
        ("p\rq\r", "q", "r", "p\rr\r"),
        ("p\nq", "p\nq\n", "p\nr\n", "p\nr"),
        ("p\r\nq", "q\n", "q\nr\n", "p\r\nq\r\nr"),
        ("p\nq", "q\n", "", "p\n"),
        ("  p\n  q", "p\nq\n", "p\nr\n", "  p\n  r"),
        ("q\nq", "q\n", "r\n", "r\nq"),
        # Trailing space
        ("p  \nq\t\nr\n", "p\nq\nr", "p\nQ\nr", "p  \nQ\nr\n"),
        ("p\nq\n", "p \nq ", "p \nr", "p\nr\n"),
        ("p = 1\n", "p = 1  ", "p = 2", "p = 2\n"),
        ("p\n  \nq\n", "p\n\nq", "p\n\nr", "p\n  \nr\n"),
        ("p \r\nq \r\n", "p\nq", "r\nq", "r\r\nq \r\n"),
        ("p  \nq\n", "p\nq", "o\np\nq", "o\np  \nq\n"),
        ("p \nq  \nr\n", "p\nq\nr", "q\nr", "q  \nr\n"),
        # Indentation
        ("  if p:\n      q\n", "if p:\n    q", "if p:\n    q\n\n    r", "  if p:\n      q\n\n      r\n"),
        ("if p:\n  q\n", "    if p:\n      q\n", "    if r:\n      s\n", "if r:\n  s\n"),
        ("  p\n", "      p", "      q\n        r", "  q\n    r\n"),
        ("    p\n    q\n", "p\nq", "o\np\nq", "    o\n    p\n    q\n"),
        ("    p\n    q\n", "p\nq", "q", "    q\n"),
        ("    p\n    q\nr\n", "p\nq\n", "", "r\n"),
        ("    p\n    q\n", "  p\n  q", "  p\n  r\n  s", "    p\n    r\n    s\n"),
        ("\tp\n\t\tq\n", "    p\n        q", "    p\n        r\n            s", "\tp\n\t\tr\n\t\t\ts\n"),
        ("\tp\n\t\tq\n", "  p\n    q", "  p\n    r", "\tp\n\t\tr\n"),
        ("\tp(a,\n\t  b)\n", "        p(a,\n          b)", "        p(a,\n          c)", "\tp(a,\n\t  c)\n"),
        ("\t\tp\n\t\tq\n", "p\nq", "p\n    r", "\t\tp\n\t\t\tr\n"),
        ("\tif p {\n\t\tq\n", "if p {\n        q", "if p {\n        r", "\tif p {\n\t\tr\n"),
        ("    p\n", "\tp", "\tq\n\t\tr", "    q\n        r\n"),
        ("x = f(\n\t1,\n)\n", "f(\n    1,", "g(\n    2,", "x = g(\n\t2,\n)\n"),
        ("\tp\n\tq = 1 # c\n", "    p\n    q = 1", "    p\n    q = 2", "\tp\n\tq = 2 # c\n"),
        ("o\n\tp\n", "\n    p", "\n    q", "o\n\tq\n"),
        # The closest kind of match wins.
        ("p\nq\n  p\n  q\n", "p\nq", "r", "r\n  p\n  q\n"),
        ("p \nq\n  p\n  q\n", "p\nq", "r", "r\n  p\n  q\n"),
    ],
)
def test_placed(text, old, new, wanted):
    assert edited(text, old, new) == wanted


@pytest.mark.parametrize(
    ("text", "old"),
    [
        ("if p:\n    q\nr\n", "if p:\n    q\n    r"),
        ("if p:\n        q\n", "if p:\n    q"),
        ("p  q\n", "p q"),
        ("p\n\nq\n", "p\nq"),
        ("pq\n", "p "),
        ("p\n", " "),
        ("xp\n", "  p"),
    ],
)
def test_other_differences_are_not_forgiven(text, old):
    assert "is not in f" in refusal(text, old)


def test_several_places_are_named():
    assert "lines 1, 3" in refusal("p\nq\np\n", "p")
    assert "lines 1, 1" in refusal("ababa", "aba")
    assert "lines 1, 2" in refusal("p\r\np\r\np\r\n", "p\np")
    assert "lines 1, 3" in refusal("  p\n  q\n\tp\n\tq\n", "p\nq")
    assert "over 20" in refusal("p\n" * 100_000, "p")
    assert "lines 1-2" in refusal("p\nq\n", "")


def test_all_places_and_a_count():
    assert edited("aaaaa", "aa", "b", replace_all=True) == "bba"
    assert edited("p\nq\np\r\nq\r\n", "p\nq", "r\ns", replace_all=True) == "r\ns\nr\r\ns\r\n"
    assert edited("  p\n  q\n\tp\n\tq\n", "p\nq", "r\ns", replace_all=True) == "  r\n  s\n\tr\n\ts\n"
    assert edited("p p", "p", "q", expected=2) == "q q"
    assert "2 places, not 3" in refusal("p p", "p", expected=3)


def test_a_miss_shows_the_nearest_text():
    text = "".join(f"def step_{n}(value):\n    return value + {n}\n" for n in range(5000))
    message = refusal(text, "def step_4321(value):\n    return value - 4321")
    assert "line 8644 differs" in message and "  8644\t    return value + 4321" in message
    assert "calculate_total" in refusal(text + "calculate_total\n", "calculate_totl")
    assert "white space" in refusal("if p:\n        q\n", "if p:\n    q")
    assert "Nothing in the file is like it" in refusal("p\n", "xyz")
    assert "made already" in refusal("limit = 2000\n", "limit = 1000", "limit = 2000")


def test_mixed_endings_can_be_made_uniform():
    assert edited("\np\r\nq\nr\r", "\n", "\r\n", replace_all=True) == "\r\np\r\nq\r\nr\r"
    assert edited("p\r\nq\n", "\r\n", "\n", replace_all=True) == "p\nq\n"


def test_a_miss_names_a_cause_that_does_not_show():
    assert r"it has '\xa0' for ' '" in refusal("total\u00a0= 1\n", "total = 1")
    assert r"it has 'e\u0301' for '\xe9'" in refusal("cafe\u0301 = 1\n", "caf\u00e9 = 1")
    assert "it has" not in refusal("total = 1\n", "total = 2")
    assert "lone CR" in refusal("p\rq\r", "p\nq")
    assert "numbers" in refusal("p\nq\n", "     1\tp\n     2\tq")
    with pytest.raises(FilelensError, match="`encoding`"):
        match_edit(b"caf\xe9\n", Edit("caf\u00e9", "z"), "f", kernel.Stop(), Allowance())


def test_a_miss_in_one_long_line_shows_a_window():
    message = refusal("a;" * 500_000 + "retries=3;" + "b;" * 500_000, "retries=4")
    assert "retries=3" in message and len(message) < 500


def test_repetitive_text_is_no_slower():
    assert "Copy it exactly" in refusal("  x\n" * 50_000, "x\n" * 2000 + "  x\n")
    assert "is not in f" in refusal("x\n" * 50_000, "x\n" * 2000 + "y")


def test_splices_compose_and_invert():
    rng = random.Random(1)

    def some_splices(text):
        edges = sorted(rng.choices(range(len(text) + 1), k=2 * rng.randrange(4)))
        return [Splice(a, b, rng.randbytes(rng.randrange(4))) for a, b in zip(edges[::2], edges[1::2], strict=True)]

    for _ in range(3000):
        old = rng.randbytes(rng.randrange(12))
        middle = spliced(old, first := some_splices(old))
        new = spliced(middle, second := some_splices(middle))
        both = compose(first, middle, second)
        assert spliced(old, both) == spliced(old, between(old, new)) == new
        assert spliced(new, inverse(old, both)) == old
