"""Cursors, fuzzed. FILELENS_FUZZ_SECONDS turns the short seeded run into a long one on fresh seeds."""

import base64
import os
import random
import re
import time

import pytest

from filelens.errors import InvalidArgument
from filelens.tools import cursor

ARGUMENTS = {"path": "a", "cursor": None}


def generators(rounds):
    yield from map(random.Random, range(rounds))
    deadline = time.monotonic() + float(os.environ.get("FILELENS_FUZZ_SECONDS", 0))
    while time.monotonic() < deadline:
        yield random.Random(random.getrandbits(64))


def random_field(rng, kind):
    if kind is int:
        return rng.choice([0, 1, -1, 2, rng.randrange(40), rng.randrange(5000), 2**31, 2**63, -(2**63), 2**100])
    text = rng.choice(["", "d/f3", "d/", "big", "../secret", "/etc/passwd", ".env", "a\0b", "é\n", "x" * 300])
    return text if kind is str else rng.choice([text.encode(), rng.randbytes(rng.randrange(12))])


def test_a_token_gives_back_its_position_and_nothing_else_does():
    for rng in generators(1500):
        kinds = rng.choices([int, bytes, str], k=rng.randrange(5))
        position = tuple(random_field(rng, kind) for kind in kinds)
        token = cursor.encode("t", ARGUMENTS, position)
        assert re.fullmatch(r"[\w-]+", token)
        assert cursor.decode("t", {**ARGUMENTS, "cursor": token}, token, kinds) == position

        at = rng.randrange(len(token) - 1)
        payload = rng.randbytes(rng.randrange(1, 9))
        forged = base64.urlsafe_b64encode(cursor._checksum("t", ARGUMENTS, payload) + payload).decode()
        for tool, arguments, text, wanted in [
            ("u", ARGUMENTS, token, kinds),
            ("t", {"path": "b"}, token, kinds),
            ("t", ARGUMENTS, token, [*kinds, int]),
            ("t", ARGUMENTS, token[:at], kinds),
            ("t", ARGUMENTS, token[:at] + rng.choice("Aé=!\0".replace(token[at], "")) + token[at + 1 :], kinds),
            ("t", ARGUMENTS, forged, [int] * 9),
        ]:
            with pytest.raises(InvalidArgument):
                cursor.decode(tool, arguments, text, wanted)


def test_a_forged_position_neither_breaks_a_tool_nor_gets_past_the_rules(serve, tmp_path, monkeypatch):
    (tmp_path / "secret").write_text("word HIDDEN\n")
    files = {f"d/f{n}": "word\n" * 9 for n in range(150)} | {"big": "a word\n" * 500, ".env": "word HIDDEN\n"}
    client = serve(files, max_chars=600)
    calls = [
        ("list_dir", {"recursive": True}),
        ("list_dir", {"path": "d", "sort_by": "size"}),
        ("search_files", {"pattern": "f"}),
        ("search_files", {"pattern": "f", "sort_by": "modified"}),
        ("read_file", {"path": "big"}),
        ("read_file", {"path": "big", "tail": 400}),
        ("read_file", {"paths": ["big", "d/f1"]}),
        ("read_file_range", {"path": "big", "start_line": 3, "end_line": 400}),
        ("read_file_grep", {"path": "big", "search_string": "word"}),
        ("read_files_grep", {"search_string": "word", "before": 1}),
        ("read_files_grep", {"search_string": "word", "sort_by": "modified", "output": "count"}),
    ]
    encode, made = cursor.encode, []
    monkeypatch.setattr(cursor, "encode", lambda *parts: made.append(parts) or encode(*parts))
    genuine = []
    for tool, arguments in calls:
        assert client.ok(tool, **arguments).cursor, tool
        genuine.append((arguments, *made[-1]))

    for rng in generators(400):
        made.clear()
        arguments, tool, bound, position = rng.choice(genuine)
        forged = [random_field(rng, type(field)) if rng.random() < 0.3 else field for field in position]
        reply = client.toolbox.run(tool, {**arguments, "cursor": encode(tool, bound, forged)})
        assert not reply.text.startswith("Internal error"), (tool, forged, reply.text)
        assert "HIDDEN" not in reply.text, (tool, forged)
