"""A small and a large job for every tool, with the inputs that they need."""

import itertools
import json
import random
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from bench.reading import write_log

Arguments = dict[str, Any]
Call = Callable[..., str]

_SOURCE = "".join(f"def value_{n}():\n    return {n}\n" for n in range(100))


class Job(NamedTuple):
    tool: str
    size: str
    arguments: Arguments | Callable[[Call], Arguments]
    """A function is run before each call, off the clock, and may call the same server."""
    expected: str = ""
    """Text that every server's reply must hold."""
    peer: str | None = None
    """The reference server's tool for the same job."""
    needs_a_server: bool = False
    """It refers to an earlier call, or its arguments are too long for a command line."""


class Inputs:
    def __init__(self, top: Path, tree: Path) -> None:
        self.top, self.tree = top, tree
        self._numbers = itertools.count()
        for number in range(30):
            self.put(f"small/d{number % 3}/f{number}.py", _SOURCE)
        for number in range(10_000):
            self.put(f"wide/f{number:05}.txt", "text\n")
        self.put("long.py", "".join(_SOURCE.replace("value", f"value{n}") for n in range(50)))
        (top / "image.png").write_bytes(b"\x89PNG\r\n\x1a\n\0" + random.Random(0).randbytes(1 << 20))
        self.lines, self.block = write_log(top / "long.log", 10**8)
        write_log(top / "medium.log", 5 * 10**6)
        self.medium = (top / "medium.log").read_text()

    def at(self, name: str, **more: Any) -> Arguments:
        return {"path": str(self.top / name), **more}

    def put(self, name: str, text: str) -> str:
        (self.top / name).parent.mkdir(parents=True, exist_ok=True)
        (self.top / name).write_text(text)
        return str(self.top / name)

    def unused(self) -> str:
        return str(self.top / f"made/{next(self._numbers)}")

    def file(self, text: str) -> str:
        return self.put(self.unused(), text)

    def folder(self, files: int) -> str:
        path = self.unused()
        for number in range(files):
            self.put(f"{path}/f{number}.py", _SOURCE)
        return path

    def tidy(self) -> None:
        shutil.rmtree(self.top / "made", ignore_errors=True)


def _reading(inputs: Inputs) -> list[Job]:
    at, last_line, tree = inputs.at, inputs.block[-1], str(inputs.tree)
    source = at("small/d0/f0.py")
    several = {"paths": [str(path) for path in sorted(inputs.top.glob("small/d0/*"))]}
    ending = at("long.log", start_line=inputs.lines - 9, end_line=inputs.lines)
    sized, text = "list_directory_with_sizes", "read_text_file"
    return [
        Job("read_file", "3 KB", source, "value_99", text),
        Job("read_file", "5 MB", at("medium.log"), last_line, text),
        Job("read_file", "tail of 100 MB", at("long.log", tail=50), last_line, text),
        Job("read_file", "outline, 200 lines", {**source, "outline": True}, "value_99"),
        Job("read_file", "symbol, 10,000 lines", at("long.py", symbol="value49_99"), "return 99"),
        Job("read_file_range", "3 KB", {**source, "start_line": 5, "end_line": 9}, "value_3"),
        Job("read_file_range", "100 MB", ending, last_line),
        Job(text, "3 KB", source, "value_99", text),
        Job(text, "5 MB", at("medium.log"), last_line, text),
        Job("read_multiple_files", "10 files", several, "value_99", "read_multiple_files"),
        Job("read_media_file", "1 MB", at("image.png"), "", "read_media_file"),
        Job("get_file_info", "3 KB", source, "isFile: true", "get_file_info"),
        Job("get_file_info", "100 MB", at("long.log"), "isFile: true", "get_file_info"),
        Job("list_dir", "10 files", at("small/d0"), "f27.py", sized),
        Job("list_dir", "10,000 files", at("wide"), "f09999", sized),
        Job("list_directory", "10 files", at("small/d0"), "f27.py", "list_directory"),
        Job("list_directory", "10,000 files", at("wide"), "f09999", "list_directory"),
        Job(sized, "10,000 files", at("wide"), "f09999", sized),
        Job("list_allowed_directories", "2 roots", {}, str(inputs.top), "list_allowed_directories"),
        Job("directory_tree", "30 files", at("small"), "f29.py", "directory_tree"),
        Job("directory_tree", "the tree", {"path": tree, "compact": False}, "README", "directory_tree"),
    ]


def _searching(inputs: Inputs) -> list[Job]:
    at, tree, word = inputs.at, str(inputs.tree), "copy_file_range"
    session = {"path": tree, "pattern": word, "search_type": "content"}

    def started(call: Call) -> Arguments:
        return {"session_id": json.loads(call("start_search", **session))["session_id"]}

    return [
        Job("search_files", "30 files", at("small", pattern="**/*.py"), "f29.py", "search_files"),
        Job("search_files", "the tree", {"path": tree, "pattern": "**/README"}, "README", "search_files"),
        Job("read_file_grep", "3 KB", at("small/d0/f0.py", search_string="value_42"), "value_42"),
        Job("read_file_grep", "100 MB", at("long.log", search_string=inputs.block[7]), inputs.block[7]),
        Job("read_files_grep", "30 files", at("small", search_string="value_42"), "f29.py"),
        Job("read_files_grep", "the tree", {"path": tree, "search_string": word}, word),
        Job("grounding_search", "30 files", at("small", query="which value is returned"), "return"),
        Job("grounding_search", "the tree", {"path": tree, "query": "how is a range copied between files"}, "copy"),
        Job("start_search", "the tree", session, "session_id"),
        Job("get_more_search_results", "the tree", started, "has_more_results", needs_a_server=True),
        Job("stop_search", "the tree", started, "session_id", needs_a_server=True),
        Job("list_searches", "16 sessions", {}, "sessions", needs_a_server=True),
    ]


def _changing(inputs: Inputs) -> list[Job]:
    file, folder, unused = inputs.file, inputs.folder, inputs.unused
    edits = [{"oldText": "def value_42()", "newText": "def other()"}]
    rename = {"search_string": "value_42", "replacement": "other"}

    def block(_: Call) -> Arguments:
        return {"file_path": file(_SOURCE), "old_string": "value_42", "new_string": "other"}

    def renamed(files: int) -> Callable[[Call], Arguments]:
        return lambda call: {
            "id": re.findall(r"id=(\S+)\]", call("replace_in_files", path=folder(files), **rename))[-1]
        }

    def proposal(_: Call) -> Arguments:
        return {"path": file(_SOURCE), "old_string": "value_42", "new_string": "other"}

    def approved(call: Call) -> Arguments:
        answer = json.loads(call("propose_and_review", **proposal(call)))
        return {key: answer[key] for key in ("session_path", "original_path")}

    return [
        Job("write_file", "3 KB", lambda _: {"path": file("old"), "content": _SOURCE}, "", "write_file"),
        Job("write_file", "5 MB", lambda _: {"path": file("old"), "content": inputs.medium}, "", "write_file", True),
        Job("edit_file", "3 KB", lambda _: {"path": file(_SOURCE), "edits": edits}, "+def other", "edit_file"),
        Job(
            "edit_file", "5 MB", lambda _: {"path": file(inputs.medium + _SOURCE), "edits": edits}, "+def", "edit_file"
        ),
        Job("edit_block", "3 KB", block, "other"),
        Job("append_text", "5 MB", lambda _: {"path": file(inputs.medium), "content": "more\n"}, "undo"),
        Job("replace_in_files", "3 files", lambda _: {"path": folder(3), **rename}, "in 3 files"),
        Job("replace_in_files", "300 files", lambda _: {"path": folder(300), **rename}, "in 300 files"),
        Job("create_directory", "one", lambda _: {"path": f"{folder(1)}/new"}, "", "create_directory"),
        Job("move_file", "a file", lambda _: {"source": file(_SOURCE), "destination": unused()}, "", "move_file"),
        Job("move_file", "1,000 files", lambda _: {"source": folder(1000), "destination": unused()}, "", "move_file"),
        Job("delete_file", "a file", lambda _: {"path": file(_SOURCE)}, "undo"),
        Job("delete_directory", "1,000 files", lambda _: {"path": folder(1000), "recursive": True}, "undo"),
        Job("undo", "3 files", renamed(3)),
        Job("undo", "300 files", renamed(300)),
        Job("propose_and_review", "3 KB", proposal, "APPROVE", needs_a_server=True),
        Job("commit_review", "3 KB", approved, "undo", needs_a_server=True),
    ]


def all_jobs(inputs: Inputs) -> list[Job]:
    return [*_reading(inputs), *_searching(inputs), *_changing(inputs)]
