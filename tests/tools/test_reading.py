"""read_file and read_file_range."""

import base64
import os
import random
import re
import tracemalloc

import pytest

from filelens.kernel import kernel
from filelens.kernel.records import LINE_STRIDE
from filelens.read import line_index

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(20)
FIVE = "one\ntwo\nthree\nfour\nfive\n"


def numbered(count):
    return "".join(f"line {number}\n" for number in range(1, count + 1))


def rejoined(pages):
    """Line numbers to text, with the parts of a split line put together."""
    lines = {}
    for page in pages:
        for row in page.lines:
            number, text = re.fullmatch(r"(?s) *(\d+)[\t:](.*)", row).groups()
            lines[int(number)] = lines.get(int(number), "") + text
    return lines


def test_formats(serve):
    client = serve({"a": FIVE})
    assert client.ok("read_file", path="a", head=2).text == "     1\tone\n     2\ttwo"
    assert client.ok("read_file", path="a", lineno=False).text == FIVE[:-1]
    assert client.ok("read_file_range", path="a", start_line=4, end_line=2**63).text == "4:four\n5:five"
    assert client.ok("read_file_range", path="a", start_line=2, end_line=2, lineno=False).text == "two"


@pytest.mark.parametrize(
    ("arguments", "numbers"),
    [
        ({"tail": 2}, [4, 5]),
        ({"tail": 99}, [1, 2, 3, 4, 5]),
        ({"head": 99}, [1, 2, 3, 4, 5]),
        ({"offset": 3}, [4, 5]),
        ({"offset": 1, "length": 2}, [2, 3]),
        ({"offset": 1, "head": 2}, [2, 3]),
        ({"offset": -3, "length": 2}, [3, 4]),
        ({"offset": -99, "length": 1}, [1]),
        ({"head": 0, "tail": 1}, [5]),
        ({"head": 0}, []),
        ({"tail": 0}, []),
    ],
)
@pytest.mark.parametrize("content", [FIVE, FIVE[:-1], FIVE.replace("\n", "\r\n").encode("utf-16")])
def test_windows(serve, content, arguments, numbers):
    lines = rejoined([serve({"a": content}).ok("read_file", path="a", **arguments)])
    assert lines == {number: FIVE.split()[number - 1] for number in numbers}


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("read_file", {}, "`path`"),
        ("read_file", {"path": "a", "head": 1, "tail": 1}, "not both"),
        ("read_file", {"path": "a", "offset": 5}, "has 5 lines"),
        ("read_file", {"path": "a", "encoding": "nope"}, "cp1252"),
        ("read_file", {"path": "a", "encoding": "base64", "head": 1}, "bytes"),
        ("read_file", {"paths": ["a"] * 1001}, "1000"),
        ("read_file", {"path": "."}, "directory"),
        ("read_file_range", {"path": "a", "start_line": 6, "end_line": 9}, "has 5 lines"),
        ("read_file_range", {"path": "a", "start_line": 10**15, "end_line": 10**15}, "has 5 lines"),
        ("read_file_range", {"path": "empty", "start_line": 1, "end_line": 1}, "has 0 lines"),
        ("read_file_range", {"path": "a", "start_line": 3, "end_line": 2}, "before"),
        ("read_file_range", {"path": "a", "start_line": 0, "end_line": 2}, "start_line"),
        ("read_file_range", {"path": "png", "start_line": 1, "end_line": 2}, "image/png"),
    ],
)
def test_refusals_say_what_is_wrong(serve, tool, arguments, advice):
    assert advice in serve({"a": FIVE, "empty": "", "png": PNG}).refused(tool, **arguments).text


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf", b"\xff\xfe"])
def test_an_empty_file_says_so(serve, content):
    assert serve({"a": content}).ok("read_file", path="a", tail=3).text == "[the file is empty]"


def test_only_a_lf_ends_a_line(serve):
    client = serve({"a": "a\rb\x0cc\u2028d\x85e and more\r\r\n\nlast\r"})
    assert client.ok("read_file", path="a", lineno=False).lines == ["a\rb\x0cc\u2028d\x85e and more\r", "", "last\r"]


def test_undecodable_bytes_are_remarked_only_where_shown(serve):
    client = serve({"old": b"ok\ncaf\xe9\n", "honest": "\ufffd\n"})
    reply = client.ok("read_file", path="old", lineno=False)
    assert reply.lines == ["ok", "caf\ufffd"] and "encoding" in reply.note
    assert not client.ok("read_file", path="old", head=1).note
    assert not client.ok("read_file", path="honest").note
    assert client.ok("read_file_range", path="old", start_line=2, end_line=2, encoding="cp1252").text == "2:café"
    assert "old" in client.ok("read_file", paths=["old", "honest"]).note


def test_binary_files_and_images(serve):
    files = {"a.pdf": b"%PDF\0\1", "picture": PNG, "fake.png": b"\0\0", "a.svg": "<svg/>", "gif.txt": "GIF89a is old"}
    client = serve(files)
    assert client.ok("read_file", path="a.pdf").text == "Binary file: application/pdf, 6 bytes"
    assert client.ok("read_file", path="a.pdf", encoding="utf-8").text.startswith("Binary file")
    assert client.ok("read_file", path="a.pdf", encoding="text", lineno=False).text == "%PDF\0\1"
    (image,) = client.ok("read_file", path="picture").media
    assert (image.mime_type, image.data) == ("image/png", PNG)
    assert not client.ok("read_file", path="fake.png").media
    both = client.ok("read_file", paths=["a.svg", "gif.txt", "picture"])
    assert "\t<svg/>" in both.text and "\tGIF89a" in both.text and len(both.media) == 1


def test_base64_pages_join(serve):
    content = random.Random(1).randbytes(5000)
    pages = list(serve({"a": content}, max_chars=1000).pages("read_file", path="a", encoding="base64"))
    assert len(pages) > 5
    assert base64.b64decode("".join(page.lines[0] for page in pages), validate=True) == content


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "gb18030"])
@pytest.mark.parametrize("seed", range(4))
def test_pages_lose_and_repeat_nothing(serve, codec, seed):
    rng = random.Random(seed)
    # In UTF-16 the last three put a newline's bytes side by side across two characters.
    alphabet = "abc é漢😀%{\u0a0a\u0100\u0a00"
    lines = ["".join(rng.choices(alphabet, k=rng.choice([0, 1, 9, 80, 400, 640, 2500]))) for _ in range(30)] + ["end"]
    ending = rng.choice(["\n", "\r\n"])
    client = serve({"a": (ending.join(lines) + rng.choice(["", ending])).encode(codec)}, max_chars=700)
    pages = list(client.pages("read_file", path="a", encoding=codec))
    assert rejoined(pages) == dict(enumerate(lines, 1))
    assert all(len(page.text) <= 700 and "U+FFFD" not in page.note for page in pages)
    split = {int(found[1]) for page in pages if (found := re.search(r"inside line (\d+)", page.note))}
    assert all(len(lines[number - 1]) > 500 for number in split)
    part = client.pages("read_file_range", path="a", start_line=7, end_line=19, encoding=codec)
    assert rejoined(part) == dict(enumerate(lines[6:19], 7))


@pytest.mark.parametrize("codec", ["utf-8", "utf-16", "cp037"])
def test_ranges_across_the_strides_of_a_large_file(serve, codec):
    client = serve({"log": numbered(420_000).encode(codec)})
    for first in [420_000, 1, *random.Random(2).sample(range(1, 420_000), 20)]:
        reply = client.ok("read_file_range", path="log", start_line=first, end_line=first, encoding=codec)
        assert reply.text == f"{first}:line {first}"


@pytest.mark.parametrize("width", [LINE_STRIDE - 2, LINE_STRIDE - 1, LINE_STRIDE, 3 * LINE_STRIDE])
def test_a_newline_at_a_strides_edge(serve, width):
    client = serve({"a": "x" * width + "\n\nlast\n"})
    assert client.ok("read_file", path="a", tail=2).lines == ["     2\t", "     3\tlast"]


@pytest.fixture
def counted(monkeypatch):
    """The number of strides in each count that the kernel is asked for."""
    strides = []

    class Counting:
        NATIVE = kernel.NATIVE

        def count_newlines(self, *arguments):
            strides.append(arguments[2])
            return kernel.count_newlines(*arguments)

    monkeypatch.setattr(line_index, "kernel", Counting())
    return strides


def test_a_settled_file_is_counted_once_and_only_as_far_as_needed(serve, counted, monkeypatch):
    monkeypatch.setattr(line_index, "is_settled", lambda stamp: True)
    client = serve({"log": numbered(200_000)})
    client.ok("read_file_range", path="log", start_line=5, end_line=6)
    assert sum(counted) == 1
    for _ in range(3):
        assert client.ok("read_file", path="log", tail=1).text == "200000\tline 200000"
    assert sum(counted) == len(numbered(200_000)) // LINE_STRIDE


def test_a_rewrite_that_keeps_size_and_mtime_is_seen(serve, root):
    client = serve({"log": numbered(120_000)})
    before = (root / "log").stat()
    for joined in range(1, 6):
        with open(root / "log", "r+b") as file:
            file.write(numbered(joined).replace("\n", " ").encode())
        os.utime(root / "log", ns=(before.st_atime_ns, before.st_mtime_ns))
        assert client.ok("read_file", path="log", tail=1).text == f"{120_000 - joined}\tline 120000"


def test_memory_does_not_grow_with_a_line(serve):
    client = serve({"a": b"x" * 30_000_000 + b"\nend"})
    client.ok("read_file", path="a", tail=1)
    tracemalloc.start()
    try:
        assert client.ok("read_file", path="a").cursor
        assert client.ok("read_file", path="a", tail=2).cursor
        assert tracemalloc.get_traced_memory()[1] < 8_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("arguments", [{"path": "a"}, {"paths": ["a", "a"]}])
def test_a_cursor_into_a_changed_file_is_an_error(serve, root, arguments):
    client = serve({"a": numbered(9000)})
    cursor = client.ok("read_file", **arguments).cursor
    (root / "a").write_text("first\n" + numbered(9000))
    assert "changed" in client.refused("read_file", **arguments, cursor=cursor).text


def test_max_tokens_lowers_the_budget(serve):
    pages = list(serve({"a": numbered(300)}).pages("read_file", path="a", max_tokens=150))
    assert max(len(page.text) for page in pages) <= 600 and len(rejoined(pages)) == 300


def test_a_reply_of_exactly_the_budget_is_whole(serve):
    assert serve({"a": "x" * 499 + "\n" + "y" * 500}, max_chars=1000).ok("read_file", path="a", lineno=False).note == ""


def test_several_files_with_a_failure_inline(serve):
    lines = serve({"a": "1\n", "{b}": "2\n", ".env": "SECRET"}).ok("read_file", paths=["a", ".env", "{b}"]).lines
    assert lines[:3] == ["==> a <==", "     1\t1", "==> .env <=="] and lines[4:] == ["==> {b} <==", "     1\t2"]
    assert lines[3].startswith("Error: Access denied")


def by_file(pages):
    rows = {}
    for page in pages:
        for line in page.lines:
            if line.startswith("==> "):
                current = rows.setdefault(line[4:-4], [])
            else:
                current.append(line)
    return rows


def test_long_files_share_what_short_ones_leave(serve):
    files = {"long": numbered(9000), "short": numbered(100), "longer": numbered(20_000), "minified": "x" * 90_000}
    reply = serve(files).ok("read_file", paths=list(files))
    sizes = {name: len("\n".join(rows)) for name, rows in by_file([reply]).items()}
    assert "\tline 100\n==> longer" in reply.text
    assert all(6500 < sizes[name] < 7500 for name in ("long", "longer", "minified"))


@pytest.mark.parametrize("budget", [500, 1500, 24_000])
@pytest.mark.parametrize("seed", range(4))
def test_pages_of_several_files_lose_and_repeat_nothing(serve, seed, budget):
    rng = random.Random(seed)
    widths = [1, 20, budget // 8, budget // 4]
    files = {
        f"f{number}": ["x" * rng.choice(widths) for _ in range(rng.choice([1, 2, 12]))]
        for number in range(rng.choice([3, 60]))
    }
    client = serve({name: "\n".join(lines) for name, lines in files.items()}, max_chars=budget)
    pages = list(client.pages("read_file", paths=list(files), lineno=False))
    assert {name: list(filter(None, rows)) for name, rows in by_file(pages).items()} == files
    assert not any("cut to fit" in page.note for page in pages)
