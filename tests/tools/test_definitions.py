import inspect
import json
import os
import sys
from pathlib import Path

import pytest
from samples import SAMPLES

from filelens.read.outline import engine, languages
from filelens.search import definitions

FILES = {
    "a_use.py": "total = cart.total()\nprint(subtotal(1))\n",
    "cart.py": "class Cart:\n    @cached\n    def total(self, read):\n        return total()\n\ndef subtotal(a): ...\n",
    "order.c": "int total(void);\nint total(void)\n{\n\treturn total();\n}\n/* int total(void) {} */\n",
    "notes.txt": "def total(): ...\n",
}
CART, SUBTOTAL, ORDER = (
    "cart.py:3:    def total(self, read):",
    "cart.py:6:def subtotal(a): ...",
    "order.c:2:int total(void)",
)


def find(client, pattern, **options):
    return client.ok("read_files_grep", search_string=pattern, output="definitions", **options)


@pytest.mark.parametrize(
    ("pattern", "options", "expected"),
    [
        ("total", {}, [CART, SUBTOTAL, ORDER]),
        ("total", {"boundary": "word"}, [CART, ORDER]),
        ("total", {"boundary": "line"}, [CART, ORDER]),
        ("TOTAL", {"case": "insensitive", "type": "c"}, [ORDER]),
        ("total", {"path": "order.c"}, [ORDER]),
        ("total", {"glob": "*.py", "max_results": 1}, [CART]),
        ("^total$", {"regex": True}, [CART, ORDER]),
        (r"^[^t]\w+l$", {"regex": True}, [SUBTOTAL]),
        (r"(t)o\1al\b", {"regex": True}, [CART, SUBTOTAL, ORDER]),
        ("Cart.total", {}, [CART]),
        ("Cart::total", {}, [CART]),
        ("def total", {}, [CART]),
        ("total(", {}, [CART, SUBTOTAL, ORDER]),
        (r"def\s+\w*total", {"regex": True}, [CART, SUBTOTAL]),
        ("Cart", {}, ["cart.py:1:class Cart:"]),
        ("sub", {"only_matching": True}, ["cart.py:6:subtotal"]),
    ],
)
def test_only_lines_that_name_a_matching_definition(serve, pattern, options, expected):
    assert find(serve(FILES), pattern, **options).lines == expected


@pytest.mark.parametrize("pattern", ["read", "cached", "total.*read", "self, read"])
def test_the_rest_of_the_line_is_not_the_name(serve, pattern):
    text = find(serve(FILES), pattern, regex=True).text
    assert text.startswith("No matches found") and "output=content" in text


def test_the_line_filter_changes_no_result(serve, monkeypatch):
    real = {module.__name__ + ".py": inspect.getsource(module) for module in (json.decoder, json.encoder)}
    headers = {path.name: path.read_bytes() for path in (Path(__file__).parents[2] / "src").rglob("*.h")}
    client = serve({name: source for name, (source, _) in SAMPLES.items()} | real | headers)
    names = {one.name for name, (text, _) in SAMPLES.items() for one in engine.outline(name.encode(), text.encode())}
    patterns = [*sorted(names), "e", "scan", "=="]
    filtered = [find(client, pattern).text for pattern in patterns]
    monkeypatch.setattr(definitions, "line_shape", lambda language, name: "")
    assert filtered == [find(client, pattern).text for pattern in patterns]
    assert not any(text.startswith("No matches") for text in filtered)


def test_files_that_only_use_a_name_are_not_parsed(serve, monkeypatch):
    parsed = []
    real = definitions.outline_file
    monkeypatch.setattr(
        definitions, "outline_file", lambda source, *rest: parsed.append(source.name) or real(source, *rest)
    )
    find(
        serve(FILES | {"use.c": "void f(void)\n{\n\tx = total();\n\ttotal();\n}\n"}),
        "subtotal|total",
        regex=True,
        glob="!a_*",
    )
    assert sorted(parsed) == [b"cart.py", b"order.c"]


def test_pages_lose_and_repeat_nothing(serve):
    files = {f"m{file}.py": "".join(f"def item_{n}(): ...\n" for n in range(40)) for file in range(3)}
    pages = list(serve(files, max_chars=600).pages("read_files_grep", search_string="item", output="definitions"))
    expected = [f"m{file}.py:{n + 1}:def item_{n}(): ..." for file in range(3) for n in range(40)]
    assert len(pages) > 3 and [line for page in pages for line in page.lines] == expected


def test_files_as_people_save_them(serve):
    source = "def café():\r\n    pass"
    files = {
        "bom.py": source.encode("utf-8-sig"),
        "run": "#!/bin/python\n" + source,
        "wide.py": source.encode("utf-16"),
    }
    assert find(serve(files), "café").lines == ["bom.py:1:def café():", "run:2:def café():", "wide.py:1:def café():"]
    client = serve({"old/a.py": source.encode("cp1252")})
    assert find(client, "café", path="old", encoding="cp1252").lines == ["old/a.py:1:def café():"]


def test_a_long_line_is_clipped_round_the_name(serve):
    (line,) = find(serve({"min.js": "a();" * 500 + "function needle(){};" + "b();" * 500}), "needle").lines
    assert "function needle" in line and len(line) < 560


def test_an_edit_is_seen_and_blocked_files_are_not(serve):
    client = serve({"a.py": "def old(): ...\n", "b.py": "def new(): ...\n", ".filelensignore": "b.py\n"})
    assert find(client, "new").text.startswith("No matches found")
    (client.root / "a.py").write_text("def new(): ...\n")
    assert find(client, "new").lines == ["a.py:1:def new(): ..."]


def test_a_file_that_cannot_be_parsed_is_remarked(serve, monkeypatch):
    monkeypatch.setitem(sys.modules, "tree_sitter_c", None)
    languages.load_grammar.cache_clear()
    result = find(serve(FILES), "total")
    assert result.lines == [CART, SUBTOTAL] and "order.c" in result.note and "tree-sitter-c" in result.note


def test_newest_first(serve):
    client = serve({"a.py": "def item(): ...\n", "b.c": "#define item\n", "c.py": "def item(): ...\n"})
    for name, seconds in (("a.py", 2000), ("b.c", 3000), ("c.py", 1000)):
        os.utime(client.root / name, (seconds, seconds))
    assert [line.split(":")[0] for line in find(client, "item", sort_by="modified").lines] == ["b.c", "a.py", "c.py"]


def test_invert_is_refused(serve):
    result = serve(FILES).refused("read_files_grep", search_string="a", output="definitions", invert=True)
    assert "leave out" in result.text


def test_an_indented_name_between_its_type_and_its_parameters(serve):
    client = serve({"a.c": "static int\n\tadd(\n\t\tint one)\n{\n}\n"})
    assert client.ok("read_files_grep", search_string="add", output="definitions").text == "a.c:2:\tadd("
