import re
import sys

import pytest

from filelens.read.outline import languages
from filelens.search.ranking import ranker, shortlist
from filelens.search.ranking.terms import terms_of

CLIENT = """\
import time

def unrelated():
    return 1

# Waits longer each time.
def retryWithBackoff(request):
    time.sleep(2)

def other():
    return 2
"""
FILES = {"net/client.py": CLIENT, "cart.py": "def total(request): ...\n", "README.md": "Where things are.\n"}
BLOCK = ["net/client.py:6-8", "6:# Waits longer each time.", "7:def retryWithBackoff(request):", "8:    time.sleep(2)"]


def ask(client, query, **options):
    return client.ok("grounding_search", query=query, **options)


def ranked(result):
    return [block.split("\n")[0].rpartition(":")[0] for block in "\n".join(result.lines).split("\n\n")]


def test_the_best_block_is_a_whole_definition_with_its_comment(serve):
    result = ask(serve(FILES), "where are requests retried with backoff?")
    assert result.lines[:4] == BLOCK and ranked(result) == ["net/client.py", "cart.py"] and not result.note


@pytest.mark.parametrize(
    ("word", "found", "passed"),
    [
        ("retried", "retry retries onRetry MAX_RETRY", "retrofit"),
        ("caching", "cache cached LRUCache", "cachet apache"),
        ("parse", "parsing parser XMLParser", "sparse parsnip"),
        ("port", "ports serialPort PORT_A", "support SUPPORT portal"),
        ("logs", "log logging logger", "login blog"),
        ("865", "cp865", "18650"),
        ("Größe", "größe GRÖßE", "grosse"),
    ],
)
def test_a_term_matches_inflections_and_parts_of_identifiers(word, found, passed):
    (term,) = terms_of(word)
    assert [text for text in f"{found} {passed}".split() if re.search(term.regex, text)] == found.split()


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        (("z/upload.txt", "upload limit\n"), ("a/other.txt", "upload limit\n")),
        (("z.py", "def upload_limit(): ...\n"), ("a.py", "x = 1 + upload_limit()\n")),
        (("z.txt", "upload\nlimit\n" + "-\n" * 80), ("a.txt", "upload\n" + "-\n" * 80 + "limit\n")),
        (("z.txt", "upload limit\n"), ("a.txt", "limit upload\n")),
        (("z/a.py", "upload limit\n"), ("tests/a.py", "upload limit\n")),
        (("z.js", "upload\nlimit\n"), ("a.js", "upload limit" + ";" * 2000)),
    ],
    ids=["path", "definition", "nearness", "phrase", "tests", "minified"],
)
def test_each_signal_decides_between_equals(serve, better, worse):
    assert ranked(ask(serve(dict([better, worse])), "upload limit")) == [better[0], worse[0]]


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("query", ["frobnicating widgets", "io", "数据库连接"])
def test_a_tree_larger_than_the_shortlist(serve, monkeypatch, index, query):
    monkeypatch.setattr(shortlist, "SHORTLIST_FILES", 5)
    files = {f"a{n}.txt": "widgets\n" for n in range(30)} | {"z.txt": "frobnicate a widget, io\n打开数据库连接池\n"}
    assert ranked(ask(serve(files, index=index), query))[0] == "z.txt"


def test_path_glob_and_limit_narrow(serve):
    client = serve(FILES)
    assert ranked(ask(client, "request", path="net")) == ["net/client.py"]
    assert ranked(ask(client, "request", path="cart.py")) == ["cart.py"]
    assert ranked(ask(client, "request", glob="!net/**")) == ["cart.py"]
    assert len(ranked(ask(client, "request", limit=1))) == 1


def test_it_is_fresh_and_shows_nothing_blocked(serve):
    hidden = {".env": "zebra", "zebra.log": "zebra", ".gitignore": "*.log\n", "zebra.bin": b"\0zebra"}
    client = serve(FILES | hidden)
    assert ask(client, "zebras").text.startswith("No matches found. Skipped: 1 ignored, 1 denied, 1 binary.")
    (client.root / "cart.py").write_text("zebra\n")
    assert ask(client, "zebras").text == "cart.py:1-1\n1:zebra"


def test_files_as_people_save_them(serve):
    client = serve(
        {"a/x.py": CLIENT.replace("\n", "\r\n").encode("utf-16"), "b/x.txt": "café backoff".encode("cp1252")}
    )
    assert ask(client, "retry backoff", path="a").lines[1:] == BLOCK[1:]
    assert "U+FFFD" in ask(client, "backoff", path="b").note


def test_a_long_definition_is_cut_round_the_best_line_and_inside_its_edges(serve):
    source = "def long():\n" + "    step()\n" * 100 + "    flush_queue()\n\ndef after():\n    pass\n"
    assert ask(serve({"a.py": source}), "flush the queue").lines[0] == "a.py:98-102"


@pytest.mark.parametrize("budget", [500, 1500, 8000])
def test_blocks_shrink_to_the_budget_and_say_what_they_hold(serve, budget):
    files = {f"f{n}.txt": ("x" * 300 + "\n") * 9 + "y" * 700 + " needle\n" + ("z" * 90 + "\n") * 20 for n in range(12)}
    result = ask(serve(files, max_chars=budget), "needle")
    blocks = "\n".join(result.lines).split("\n\n")
    assert len(result.text) <= budget and (len(blocks) == 10 or f"{10 - len(blocks)} more" in result.note)
    for block in blocks:
        head, *rows = block.split("\n")
        first, last = map(int, head.rpartition(":")[2].split("-"))
        assert [int(row.partition(":")[0]) for row in rows] == list(range(first, last + 1)) and "needle" in block


def test_what_was_left_out_is_remarked(serve, monkeypatch):
    monkeypatch.setattr(shortlist, "LARGEST_FILE", 100)
    client = serve(FILES)
    assert "1 over" in ask(client, "request").note
    monkeypatch.setattr(shortlist, "SHORTLIST_FILES", 1)
    monkeypatch.setattr(ranker, "SHORTLIST_SECONDS", 0)
    assert "timed out" in ask(client, "cart").note


def test_it_works_without_grammars(serve, monkeypatch):
    monkeypatch.setitem(sys.modules, "tree_sitter", None)
    languages.load_grammar.cache_clear()
    assert BLOCK[2] in ask(serve(FILES), "retry with backoff").lines


@pytest.mark.parametrize("query", ["", " ?! ", "x" * 3000])
def test_a_question_with_nothing_to_go_on_is_refused(serve, query):
    assert "question" in serve(FILES).refused("grounding_search", query=query).text


def test_odd_questions_and_an_empty_tree(serve):
    assert ask(serve(), "anything").text.startswith("No matches found")
    client = serve(FILES)
    assert ranked(ask(client, "where are")) == ["README.md"]
    for query in ("a(b[c\\", "İstanbul ² ß", "_", "x " * 900, " ".join(f"word{n}" for n in range(200))):
        client.call("grounding_search", query=query)


def test_common_words_side_by_side_reach_the_shortlist(serve):
    files = {f"d{number % 9}/a{number}.c": "file\n\nrange\n\ncopy\n" for number in range(1300)}
    client = serve({**files, "z.c": "int copy_file_range(void) {}\n"})
    assert ask(client, "where is a copied file range handled?").text.startswith("z.c:")
