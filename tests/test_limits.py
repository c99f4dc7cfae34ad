"""A real server under a memory cap refuses an input past each limit in docs/limits.md, says why, and serves on."""

import gzip
import json
import lzma
import os
import struct
import sys
import zlib

import pytest
from toolclient import put_files
from wire import FILELENS, started, text_of, tool_call

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can cap another process's memory")

MB = 1 << 20
MEMORY_CAP = 768 * MB
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
TEXT = b"text\n" * 2000
SPARSE = {"photo.png": (PNG, 21 * MB), "long.py": (TEXT, 17 * MB), "vast.txt": (TEXT, 901 * MB)}


def xz_with_a_dictionary_of_1_gb():
    packed = bytearray(lzma.compress(b"text\n"))
    packed[16] = 36
    struct.pack_into("<I", packed, 20, zlib.crc32(packed[12:20]))
    return bytes(packed)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    import resource

    top = tmp_path_factory.mktemp("limits")
    files = {
        "a.py": "one\n",
        "matches.txt": ("x" * 1000 + "\n") * 2001,
        "words.txt": "x\n" * 20_000,
        "line.gz": gzip.compress(b"x" * MB) * 129,
        "wide.xz": xz_with_a_dictionary_of_1_gb(),
        "ruled/a": "",
    }
    root = put_files(top / "root", files)
    for name, (head, size) in {**SPARSE, "ruled/.filelensignore": (b"", 17 * MB)}.items():
        (root / name).write_bytes(head)
        os.truncate(root / name, size)
    for number in range(41):
        (root / f"link{number}").symlink_to(f"link{number - 1}" if number else "a.py")
    command = [*FILELENS, root, "--tools", "all", "--journal-size", "10", "--threads", "2"]
    with started(command, top, FILELENS_DIFF_COMMAND="true") as wire:
        resource.prlimit(wire.process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        wire.initialize()
        yield wire


@pytest.fixture(autouse=True)
def serves_on_with_nothing_changed(server):
    before = server.call("list_dir", include_binary=True)
    yield
    assert server.call("list_dir", include_binary=True) == before and "a.py" in before


def grep(search_string="x", path="a.py", **options):
    return "read_files_grep", {"search_string": search_string, "path": path, **options}


REFUSED = {
    "number": ("read_file", {"path": "a.py", "head": 2**53 + 1}, "at most 9007199254740992"),
    "list": ("edit_file", {"path": "a.py", "edits": [{}] * 10_001}, "10,000"),
    "path": ("read_file", {"path": "a" * 32_769}, "32,768 bytes"),
    "depth": ("write_file", {"path": "d/" * 2001 + "f", "content": ""}, "2,000 directories"),
    "symbol": ("read_file", {"path": "a.py", "symbol": "a" * 1001}, "1,000 characters"),
    "name pattern": ("search_files", {"pattern": "a" * 4097}, "4,096"),
    "edits' new text": (
        "edit_file",
        {"path": "words.txt", "edits": [{"oldText": "x", "newText": "y" * MB, "replaceAll": True}]},
        "512 MB",
    ),
    "new text": ("replace_in_files", {"path": "words.txt", "search_string": "x", "replacement": "y" * MB}, "512 MB"),
    "links": ("read_file", {"path": "link40"}, "links"),
    "rule file": ("read_file", {"path": "ruled/a"}, ".filelensignore"),
    "paths": ("read_file", {"paths": ["a.py"] * 1001}, "1000"),
    "media": ("read_media_file", {"path": "photo.png"}, "at most 20"),
    "outline": ("read_file", {"path": "long.py", "outline": True}, "16 MB"),
    "globs": (*grep(path=".", glob="{a,b}" * 40), "1,000 patterns"),
    "glob": (*grep(path=".", glob="*" + "a" * 4096), "4,096"),
    "pattern": (*grep("x" * 20_001), "20,000"),
    "context": (*grep(context=10_001), "at most 10000"),
    "timeout": (*grep(timeout_ms=3_600_001), "at most 3600000"),
    "question": ("grounding_search", {"query": "word " * 401}, "2,000 characters"),
    "ranked files": ("grounding_search", {"query": "word", "limit": 101}, "at most 100"),
    "matches": ("replace_in_files", {"path": "matches.txt", "search_string": "x", "replacement": ""}, "2,000,000"),
    "held files": ("replace_in_files", {"path": "vast.txt", "search_string": "text", "replacement": ""}, "900 MB"),
    "journal": ("delete_file", {"path": "long.py"}, "--journal-size"),
    "diff to review": ("propose_and_review", {"path": "new", "new_string": "x" * 8_000_001}, "8,000,000"),
}
PASSED_OVER = {
    "image": ("read_file", {"path": "photo.png"}, "over 20 MiB"),
    "reply": ("read_file", {"path": "vast.txt", "offset": 2000}, "cursor="),
    "decoded line": (*grep("y", "line.gz", search_zip=True), "over 128 MB"),
    "xz dictionary": (*grep("text", "wide.xz", search_zip=True), "1 unreadable"),
}


@pytest.mark.parametrize("limit", [*REFUSED, *PASSED_OVER])
def test_an_input_past_a_limit_is_answered_with_that_limit(server, limit):
    tool, arguments, words = (REFUSED | PASSED_OVER)[limit]
    answer = server.request("tools/call", {"name": tool, "arguments": arguments})
    assert words in text_of(answer) and len(text_of(answer)) <= 24_000
    assert answer["result"]["isError"] == (limit in REFUSED)


def test_a_message_larger_than_the_cap_is_refused(server):
    for _ in range(MEMORY_CAP // MB + 1):
        server.process.stdin.write(b"x" * MB)
    server.send(b"")
    assert "at most 128 MB" in server.receive(id=None)["error"]["message"]


def test_search_sessions_are_capped(server):
    for _ in range(17):
        server.call("start_search", path="a.py", pattern="one", search_type="content")
    assert len(json.loads(server.call("list_searches"))["sessions"]) == 16


def test_a_burst_of_calls_is_answered(server):
    server.send(*(tool_call(number, "read_file", path="a.py") for number in range(600)))
    assert {text_of(server.receive(id=number)) for number in range(600)} == {"     1\tone"}
