import itertools
import random

import pytest

from filelens.tools.reply import closed, page, sendable


def test_the_bracket_line_is_one_line_and_only_there_when_needed():
    assert closed("a", "", "") == "a"
    assert closed("a", "one\ntwo", "", "three") == "a\n[one two; three]"
    assert closed("", "one") == "[one]"


@pytest.mark.parametrize("seed", range(30))
def test_pages_fit_and_lose_nothing(seed):
    rng = random.Random(seed)
    lines = ["x" * rng.randrange(1, 60) for _ in range(rng.randrange(1, 80))]
    seen = []
    while len(seen) < len(lines):
        text = page(lines[len(seen) :], 120, lambda count: f"cut after {count}", ["note"])
        *shown, closing = text.split("\n")
        seen += shown
        assert len(text) <= 120
        assert closing == ("[note]" if len(seen) == len(lines) else f"[note; cut after {len(shown)}]")
    assert seen == lines


def test_a_page_advances_past_an_overlong_line_and_stops_drawing_lines():
    text = page(itertools.repeat("x" * 500), 100, lambda count: f"cut after {count}")
    assert len(text) == 100
    assert text.endswith("x\n[the line is clipped; cut after 1]")


def test_the_last_check_keeps_an_undo_id_and_drops_a_cursor_that_would_skip_text():
    assert sendable("line\n" * 500 + "[undo id=7]", 500).endswith("line\n[cut to fit 500 characters; undo id=7]")
    assert "cursor=" not in sendable("line\n" * 500 + "[more; cursor=abc]", 500)
    for text in ("x" * 9000, "a\n[" + "x" * 9000 + "]", "\n" * 9000, "[" + "x" * 9000 + "]"):
        assert len(sendable(text, 500)) <= 500


def test_a_lone_surrogate_is_replaced():
    assert sendable("é\udce9😀", 500) == "é\ufffd😀"
