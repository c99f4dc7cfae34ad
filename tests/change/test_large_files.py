"""Large files are streamed, and must behave as those that are held in memory."""

import gc
import os
import random
import tracemalloc

import pytest
from changekit import edit

from filelens.change import originals
from filelens.change.storage import system
from filelens.change.text import large
from filelens.change.text.splices import Splice, result, spliced


@pytest.fixture
def all_large(monkeypatch):
    monkeypatch.setattr(originals, "LARGE_BYTES", 1)
    monkeypatch.setattr(originals, "_TICK_NS", 0)
    monkeypatch.setattr(large, "_WINDOW_BYTES", 5)
    monkeypatch.setattr(large, "_LINE_BYTES", 3)


def test_a_large_text_answers_as_bytes_do(all_large):
    rng = random.Random(3)

    def some(most):
        return bytes(rng.choices(b"ab\r\n", k=rng.randrange(most)))

    for _ in range(1000):
        old = some(40)
        edges = sorted(rng.choices(range(len(old) + 1), k=2 * rng.randrange(4)))
        splices = [Splice(a, b, some(rng.choice([1, 9]))) for a, b in zip(edges[::2], edges[1::2], strict=True)]
        plain, text = spliced(old, splices), result(large.LargeText(lambda a, b, old=old: old[a:b], len(old)), splices)
        assert b"".join(text.chunks()) == plain and len(text) == len(plain)
        for _ in range(8):
            start, end, wanted = rng.randint(0, len(plain)), rng.randint(0, len(plain)), some(3) + b"a"
            assert text.find(wanted, start) == plain.find(wanted, start)
            assert text[start:end] == plain[start:end]
            assert text.rfind(b"\n", 0, end) == plain.rfind(b"\n", 0, end)
            assert text.count(b"\r\n", start, end) == plain.count(b"\r\n", start, end)


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_streamed_and_held_files_give_the_same(serve, root, request, codec):
    old = "".join(f"  line {n} \u00e9\r\n" for n in range(30)).encode(codec)
    client = serve({"f": old})
    calls = [
        ("edit_file", {"edits": edit("line 7 ", "7\n") + edit("7\n\u00e9", "x") + edit("ne 2", "", replaceAll=True)}),
        ("edit_file", {"edits": edit("line 3 \u00e9\nline 4", "y\nz")}),
        ("write_file", {"content": "end\n", "mode": "append"}),
    ]

    def outcomes():
        seen = [(client.ok(tool, path="f", **more).lines, (root / "f").read_bytes()) for tool, more in calls]
        seen += [client.refused("edit_file", path="f", edits=edit(text, "")).text for text in ("", "line", "lime 5")]
        for _ in calls:
            client.ok("undo")
        assert (root / "f").read_bytes() == old
        return seen

    held = outcomes()
    request.getfixturevalue("all_large")
    assert outcomes() == held


def test_a_write_to_a_streamed_file_meanwhile_is_noticed(serve, root, monkeypatch):
    monkeypatch.setattr(originals, "LARGE_BYTES", 1)
    client = serve({"f": "one two"})

    def meddling(function, /, *arguments, **keywords):
        if function is os.write:
            (root / "f").write_text("one 2!!")
        return function(*arguments, **keywords)

    monkeypatch.setattr(system, "call", meddling)
    assert "changed while" in client.refused("edit_file", path="f", edits=edit("one", "1")).text
    assert (root / "f").read_text() == "one 2!!"


def test_memory_and_descriptors_do_not_grow_with_the_file(serve):
    client = serve({"f": b"some line of text\n" * 1_500_000 + b"mark\n", "warm": "1"}, resident=False)
    client.ok("edit_file", path="warm", edits=edit("1", "2"))
    descriptors = len(os.listdir("/dev/fd"))
    gc.disable()
    tracemalloc.start()
    try:
        assert "@@ -1499998,4 " in client.ok("edit_file", path="f", edits=edit("mark", "done")).text
        client.ok("undo")
        assert tracemalloc.get_traced_memory()[1] < 12 << 20
        assert len(os.listdir("/dev/fd")) <= descriptors
    finally:
        tracemalloc.stop()
        gc.enable()


def test_undo_notices_a_change_far_into_a_large_file(serve, root):
    client = serve({"f": b"mark\n" + b"x" * (9 << 20)}, resident=False)
    client.ok("edit_file", path="f", edits=edit("mark", "done"))
    with open(root / "f", "r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"y")
    assert "has changed since" in client.refused("undo").text
