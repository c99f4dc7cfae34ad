"""Cursors: a token gives back its position, and a forged one neither breaks a tool nor gets past the rules."""

import base64
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from unittest.mock import patch

from filelens.errors import InvalidArgument
from filelens.tools import cursor, excerpts, grep, hits, listing, reading  # noqa: F401  So that they are instrumented.
from filelens.tools.call import ToolOptions
from filelens.tools.registry import Toolbox
from filelens.workspace.settings import Settings
from filelens.workspace.workspace import Workspace
from fuzz.inputs import Choices, fields, joined

_BUDGET = 600
_GREP = (bytes, *[int] * 10)
_CALLS = [
    ("read_files_grep", {"pattern": "word"}, _GREP),
    ("read_files_grep", {"pattern": "w.rd", "regex": True, "only_matching": True}, _GREP),
    ("read_file_grep", {"pattern": "word", "context": 2, "path": "big"}, _GREP),
    ("read_files_grep", {"pattern": "word", "output": "count", "sort_by": "modified"}, _GREP),
    ("read_files_grep", {"pattern": "word\nword", "multiline": True}, _GREP),
    ("list_dir", {"recursive": True}, (int, bytes)),
    ("list_dir", {"path": "d", "sort_by": "size"}, (int, bytes)),
    ("search_files", {"pattern": "*"}, (int, bytes)),
    ("read_file", {"path": "big"}, (int, int, int)),
    ("read_file", {"path": "wide"}, (int, int, int)),
    ("read_file", {"paths": ["big", "wide", "d/f1"]}, (int, bytes)),
]
_NUMBERS = (0, 1, 2, 3, 7, 40, 499, 3500, -1, 2**31 - 1, 2**31, 2**63 - 1, 2**63, -(2**63), 2**100)

SEEDS = [joined(bytes([call, 1, 2, 1]), path) for call in range(len(_CALLS)) for path in ("d/f3", "big", b"\1\2\x41a")]
WORDS = [b"d/", b"big", b"wide", b"../secret", b".env", b"/", b"\0", b"\x3f", b"\x7f\0\0\1", b"\x08" + b"\x7f" * 8]


@contextmanager
def target(directory: Path) -> Iterator[Callable[[bytes], bool]]:
    (directory / "root/d").mkdir(parents=True)
    files = {f"root/d/f{number}": b"word\n" * 3 for number in range(12)}
    files |= {"root/big": b"a word\n" * 500, "root/wide": ("word \u00e9" * 300 + "\n").encode("utf-16")}
    for name, content in (files | dict.fromkeys(["secret", "root/.env"], b"word HIDDEN\n")).items():
        (directory / name).write_bytes(content)
    settings = Settings((str(directory / "root"),), state_dir=str(directory / "state"), threads=1)
    with (
        closing(Workspace(settings)) as workspace,
        closing(Toolbox(workspace, ToolOptions(max_chars=_BUDGET))) as tools,
    ):
        yield partial(check, tools)


def check(tools: Toolbox, data: bytes) -> bool:
    header, raw = fields(data, 2)
    choices = Choices(header)
    tool, arguments, kinds = choices.pick(_CALLS)
    position = tuple(choices.pick(_NUMBERS) if kind is int else raw for kind in kinds)
    token = cursor.encode(tool, arguments, (*position, text := raw.decode(errors="replace")))
    assert cursor.decode(tool, arguments, token, (*kinds, str)) == (*position, text)
    for other_tool, other_token in ((tool + "s", token), (tool, token[:-2]), (tool, text)):
        with suppress(InvalidArgument):
            raise AssertionError(cursor.decode(other_tool, arguments, other_token, (*kinds, str)))

    # The checksum is no secret, so a caller could work it out for any payload.
    with patch.object(cursor, "_checksum", lambda *_: bytes(6)):
        as_payload = base64.urlsafe_b64encode(bytes(6) + raw).decode()
        token = as_payload if choices.flag() else cursor.encode(tool, arguments, position)
        reply, _, is_error = tools.run(tool, {**arguments, "cursor": token})
    assert not reply.startswith("Internal error") and len(reply) <= _BUDGET, (tool, arguments, position, reply)
    assert "word HIDDEN" not in reply or b"word HIDDEN" in raw, (tool, position)
    assert not is_error or "cursor" in reply, (tool, position, reply)
    return not is_error
