import ast
import inspect
import random
import sys

import pytest
from samples import SAMPLES

from filelens.errors import Cancelled
from filelens.kernel import kernel
from filelens.read.outline import languages
from filelens.read.outline.engine import outline


def rows(name: str, source: str) -> str:
    found = outline(name.encode(), source.encode())
    return "".join(f"{one.first_line}-{one.last_line} {one.qualified_name} | {one.signature}\n" for one in found)


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("name", SAMPLES)
def test_each_language(name, newline):
    source, expected = SAMPLES[name]
    assert rows(name, source.replace("\n", newline)) == expected
    assert rows(name, source.rstrip("\n").replace("\n", newline)) == expected


def test_every_language_has_a_sample():
    sampled = {languages.language_of(name.encode(), source.encode()) for name, (source, _) in SAMPLES.items()}
    assert sampled == set(languages.LANGUAGES)


def test_a_large_module_agrees_with_ast():
    source = inspect.getsource(inspect)
    expected = {
        (node.name, min(part.lineno for part in (node, *node.decorator_list)), node.end_lineno)
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
    }
    found = outline(b"inspect.py", source.encode())
    assert {(one.name, one.first_line, one.last_line) for one in found if one.kind != "variable"} == expected


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.py", "def before():\n    pass\n\ndef broken(:\n    x = = 1\n\ndef after():\n    pass\n"),
        ("a.c", "int before(void) { return 1; }\n@@ ) ;\nint after(void) { return 1; }\n"),
        ("a.js", "function before() {}\nconst = ;\nfunction after() {}\n"),
        ("a.go", "package a\nfunc before() {}\nfunc broken( {}\n\nfunc after() {}\n"),
    ],
)
def test_broken_syntax_gives_what_parses(name, source):
    assert {"before", "after"} <= {one.name for one in outline(name.encode(), source.encode())}


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files_give_ranges_inside_the_file(name):
    chance = random.Random(name)
    for _ in range(60):
        source = bytearray(SAMPLES[name][0].encode())
        for _ in range(3):
            at = chance.randrange(len(source))
            source[at : at + chance.randrange(12)] = chance.choice([b"", b"\xff", b"{", b"}", b"\n", b'"', b"("])
        for one in outline(name.encode(), bytes(source)):
            assert 1 <= one.first_line <= one.line <= one.last_line <= source.count(b"\n") + 1


def test_a_script_is_known_by_its_first_line():
    assert rows("deploy", "#!/usr/bin/env python3\ndef café(): ...\n") == "2-2 café | def café()\n"


def test_definitions_inside_a_c_body_are_kept():
    source = "void f(void)\n{\n\tstruct pair {\n\t\tint a;\n\t} p;\n#define N 1\n}\n"
    assert [one.name for one in outline(b"a.c", source.encode())] == ["f", "pair", "N"]


def test_c_is_cut_only_between_definitions():
    unit = "int f{0}(void)\n{{\n\treturn 0;\n}}\n\nstruct s{0} {{\n#define M{0} 1\n\tint a;\n}};\n\n"
    unit += "/*\nint g(void)\n{{\n}}\n\n#define G 1\n*/\n"
    source = ("#ifndef H\n" + "".join(map(unit.format, range(200))) + "#endif\n").encode()
    expected = []
    for n in range(200):
        top = 2 + 17 * n
        expected += [(f"f{n}", top, top + 3), (f"s{n}", top + 5, top + 8), (f"M{n}", top + 6, top + 6)]
    whole = outline(b"a.h", source)
    assert [(one.name, one.first_line, one.last_line) for one in whole] == expected
    assert outline(b"a.h", source, lines=[whole[302].line]) == whole[301:303]


def test_a_run_of_comments_inside_a_string_keeps_its_closing_quotes():
    source = 'def f():\n    """\n' + "    # line\n" * 20 + '    # end"""\n\ndef g(): ...\n'
    assert rows("a.py", source) == "1-23 f | def f()\n25-25 g | def g()\n"


def test_a_stop_ends_a_long_parse():
    stop = kernel.Stop()
    stop.set()
    with pytest.raises(Cancelled):
        outline(b"a.py", b"def f(): pass\n" * 50_000, stop)


def test_a_missing_grammar_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "tree_sitter_c_sharp", None)
    languages.load_grammar.cache_clear()
    with pytest.raises(languages.NoOutline, match="pip install tree-sitter tree-sitter-c-sharp"):
        outline(b"a.cs", b"class A {}")
