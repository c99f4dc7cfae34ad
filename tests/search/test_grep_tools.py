"""What the two grep tools reply."""

import bz2
import gzip
import lzma
import os
import threading
import time
import zipfile

import pytest

from filelens.kernel import kernel
from filelens.search import archives, index
from filelens.tools import cursor


def grep(client, text, **options):
    return client.ok("read_files_grep", search_string=text, **options).text


def test_context_groups_are_separated_within_and_between_files(serve):
    client = serve({"a": "x\n1\n2\n3\nx\n", "b": "x"})
    assert grep(client, "x", context=1) == "a:1:x\na-2-1\n--\na-4-3\na:5:x\n--\nb:1:x"
    assert client.ok("read_file_grep", path="a", search_string="x", before=1, lineno=False).text == "x\n--\n3\nx"
    assert grep(client, "x", context=3, before=0, after=0, filename=False) == "1:x\n5:x\n1:x"


@pytest.mark.parametrize(
    "saved",
    [
        lambda t: t.replace("\n", "\r\n").encode(),
        lambda t: t.encode("utf-8-sig"),
        lambda t: t.replace("\n", "\r\n").encode("utf-16"),
        lambda t: ("\ufeff" + t).encode("utf-32-le"),
        lambda t: t.rstrip().encode(),
    ],
)
def test_files_as_people_save_them(serve, saved):
    client = serve({"f": saved("caf\u00e9 one\ntwo\n")})
    assert grep(client, "^caf. one$", regex=True) == "f:1:caf\u00e9 one"
    assert grep(client, "one\ntwo", multiline=True) == "f:1:caf\u00e9 one\nf:2:two"
    assert grep(client, "TWO", case="insensitive", boundary="line") == "f:2:two"


@pytest.mark.parametrize("codec", ["cp1252", "shift_jis", "iso2022_jp", "hz", "cp037", "utf-16-le", "utf-8"])
def test_a_named_codec_reads_every_file_as_python_decodes_it(serve, codec):
    texts = {"a": "word\n", "b": "\u00b0 word\n", "c": "x\n" * 600_000 + "word \u00b0\n", "d": "none\n"}
    client = serve({name: text.encode(codec) for name, text in texts.items()})
    assert grep(client, "word", encoding=codec) == "a:1:word\nb:1:\u00b0 word\nc:600001:word \u00b0"
    assert grep(client, "\u00b0", encoding=codec, output="files") == "b\nc"


def test_undecodable_bytes_are_matched_as_shown_and_remarked_on(serve):
    client = serve({"old": b"caf\xe9 noir\n", "new": "\ufffd blanc\n"})
    assert grep(client, "^caf. noir", regex=True).startswith("old:1:caf\ufffd noir\n[bytes that are not UTF-8")
    assert grep(client, "blanc") == "new:1:\ufffd blanc"
    assert grep(client, "caf\u00e9", encoding="cp1252") == "old:1:caf\u00e9 noir"
    assert "Unknown text encoding" in client.refused("read_files_grep", search_string="x", encoding="nope").text


@pytest.mark.parametrize(
    ("pattern", "lines"), [("word", 2), ("Word", 1), (r"\Sord", 2), (r"(?P<Name>w)\p{Ll}rd", 2), ("[W]ord", 1)]
)
def test_smart_case_looks_only_at_text(serve, pattern, lines):
    assert grep(serve({"f": "Word\nword\n"}), pattern, regex=True, case="smart", output="count") == f"f:{lines}"


def test_perl_syntax(serve):
    client = serve({"f": "aa.b\n<x><y>\nv{e}\n"})
    for pattern, found in [
        (r"(a)\1", "aa"),
        (r"\Q.b", ".b"),
        ("(?U)<x.*>", "<x>"),
        (r"(?<n>a)\k<n>\.", "aa."),
        ("v{e}", "v{e}"),
        (r"(a)\g1", "aa"),
        (r"(a)\g{1}\.", "aa."),
        (r"(x)?(?:y)?(a)\g{-1}", "aa"),
        (r"(?'n'a)\g{n}", "aa"),
        (r"\u0076\u{7b}\N{U+65}\cA?", "v{e"),
        (r"[\w-.]{4}", "aa.b"),
    ]:
        assert grep(client, pattern, regex=True, only_matching=True).split(":")[2] == found
    assert grep(client, "(?x) a a # twice", regex=True, boundary="word") == "f:1:aa.b"


def test_a_bad_pattern_is_pointed_at(serve):
    client = serve({"f": "x"})
    message = client.refused("read_files_grep", search_string="ab)(c", regex=True, boundary="word").text.split("\n")
    assert message[0].startswith("Invalid regex at offset") and message[1] == "  ab)(c"
    assert message[2].index("^") in (4, 5)
    assert "empty" in client.refused("read_files_grep", search_string="").text
    assert "20,000" in client.refused("read_files_grep", search_string="x" * 20_001).text


def test_very_long_patterns_work(serve):
    long, words = "ab" * 4000, [f"word{n:04}x" for n in range(900)]
    client = serve({"f": f"{long}\n{words[700]} {'y' * 600}\n"})
    assert grep(client, long, output="count") == grep(client, "|".join(words), regex=True, output="count") == "f:1"


def test_an_empty_result_gives_hints(serve):
    client = serve({"d/src/f": "a\nb\n", "bin": b"\0a", ".env": "a"})
    assert grep(client, "a.*c") == (
        "No matches found. Skipped: 1 denied, 1 binary. The search was literal; if that is a regex, set regex=true."
    )
    assert "multiline=true" in grep(client, "a\nb")
    assert "**/" in grep(client, "a", glob="src/*")
    assert "No file passes" in grep(client, "a", glob="f,g")
    assert "No file passes" not in grep(client, "absent", glob="f")
    assert "write | for" in grep(client, r"a\|b", regex=True)
    assert "CRLF" in grep(client, r"\r$", regex=True)
    assert "encoding" in grep(client, "caf\u00e9")
    assert grep(client, "a", path="bin", encoding="text") == "bin:1:\0a"
    assert grep(client, "a", path="bin", binary="text") == "bin:1:\0a"


def test_max_results_keeps_the_last_match_context_and_says_only_if_there_is_more(serve):
    client = serve({"f": "x\n1\n2\n3\nx\n"})
    assert grep(client, "x", max_results=1, context=1) == "f:1:x\nf-2-1\n[stopped at max_results=1; there are more]"
    assert grep(client, "x", max_results=2) == "f:1:x\nf:5:x"


def test_sorting_by_time_puts_the_newest_first(serve, root):
    client = serve({"a": "x", "b": "x", "c": "x"})
    for name, when in (("a", 200), ("b", 300), ("c", 100)):
        os.utime(root / name, (when, when))
    assert grep(client, "x", sort_by="modified", output="files") == "b\na\nc"


@pytest.mark.parametrize("name", ["f", "f.gz"])
def test_the_last_match_keeps_its_context_over_pages(serve, name):
    text = b"x\n" + b"some context\n" * 200 + b"x\n"
    client = serve({name: gzip.compress(text) if name == "f.gz" else text}, max_chars=500)
    pages = list(
        client.pages("read_files_grep", search_string="^x", regex=True, context=90, max_results=1, search_zip=True)
    )
    assert [line for page in pages for line in page.lines][1:] == [f"{name}-{n}-some context" for n in range(2, 92)]
    assert "max_results" in pages[-1].note


@pytest.mark.skipif(not hasattr(os, "O_NOATIME"), reason="reading moves access times here")
@pytest.mark.parametrize("codec", ["utf-8", "utf-16"])
def test_paging_by_access_time_is_not_upset_by_reading(serve, root, codec):
    client = serve({name: ("needle\n" * 60).encode(codec) for name in "abc"}, max_chars=500)
    for name, when in (("a", 200), ("b", 300), ("c", 100)):
        os.utime(root / name, (when, when))
    lines = []
    for page in client.pages("read_files_grep", search_string="needle", sort_by="accessed"):
        lines += page.lines
        (root / "b").read_bytes()
    assert lines == [f"{name}:{number}:needle" for name in "bac" for number in range(1, 61)]


def test_a_cut_reply_gives_the_total_and_a_cursor_that_notices_change(serve, root):
    client = serve({"a": "needle\n" * 500, "b": "needle\n" * 500}, max_chars=500)
    first = client.ok("read_files_grep", search_string="needle")
    assert " of 1000 matches" in first.text
    (root / "a").write_text("needle\n" * 499)
    assert "a has changed" in client.refused("read_files_grep", search_string="needle", cursor=first.cursor).text


@pytest.mark.parametrize("path", [b"../outside", b"d/.env", b"d/../top", b"top"])
def test_a_forged_cursor_reaches_nothing_new(serve, path):
    client = serve({"d/.env": "needle", "d/f": "needle", "top": "needle"})
    call = client.toolbox.new_call()
    client.toolbox.run(
        "read_files_grep", arguments := {"search_string": "needle", "path": "d", "output": "files"}, call
    )
    token = cursor.encode(call.tool, call.arguments, (path, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0))
    assert "does not belong" not in client.refused("read_files_grep", **arguments, cursor=token).text


def test_a_runaway_pattern_stops_with_what_it_found(serve):
    client = serve({"a": "x y1\n", "b": "x y " * 50_000 + "\n"})
    text = grep(client, r".*x.*y(?=\d)", regex=True, timeout_ms=300)
    assert text.startswith("a:1:x y1\n[timed out after 300 ms")


def test_cancelling_ends_a_runaway_pattern(serve):
    toolbox = serve({"b": "x y " * 50_000}).toolbox
    call = toolbox.new_call()
    threading.Timer(0.1, call.stop.set).start()
    started = time.monotonic()
    reply = toolbox.run("read_files_grep", {"search_string": r".*x.*y(?=\d)", "regex": True, "timeout_ms": 4000}, call)
    assert reply.is_error and "cancelled" in reply.text and time.monotonic() - started < 3


def test_archives_are_searched_and_bad_ones_named(serve, root):
    with zipfile.ZipFile(root / "d.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("z.txt", "in/.env", "in/m.txt", "priv/key"):
            archive.writestr(name, "needle\n")
    text = b"x\nneedle\n"
    files = {
        "a.gz": gzip.compress(text),
        "b.bz2": bz2.compress(text),
        "c.xz": lzma.compress(b"x\n") + lzma.compress(b"needle"),
    }
    files |= {
        "cut.gz": gzip.compress(text)[:15],
        "id_rsa.gz": gzip.compress(text),
        "t.tar.gz": gzip.compress(b"\0needle"),
    }
    assert grep(serve(files | {".aiignore": "priv/"}), "needle", search_zip=True).split("\n") == [
        "a.gz:2:needle",
        "b.bz2:2:needle",
        "c.xz:2:needle",
        "d.zip!/in/m.txt:1:needle",
        "d.zip!/z.txt:1:needle",
        "[1 unreadable: cut.gz (corrupt, or not what its name says)]",
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cut.gz", gzip.compress(b"needle\n" * 3)[:-6]),
        ("tail.gz", gzip.compress(b"needle\n" * 3) + b"rubbish"),
        ("cut.xz", lzma.compress(b"needle\n" * 3)[:-6]),
    ],
    ids=["cut gz", "gz with a tail", "cut xz"],
)
def test_a_damaged_archive_is_searched_as_far_as_it_is_sound(serve, name, content):
    text = grep(serve({name: content}), "needle", search_zip=True, output="count")
    assert text.startswith(f"{name}:3\n[1 unreadable: {name} (corrupt")


def test_expansion_is_limited(serve, monkeypatch):
    monkeypatch.setattr(archives, "MAX_EXPANDED_BYTES", 1 << 20)
    client = serve({"bomb.gz": gzip.compress(b"needle\n" + b"0123456\n" * 500_000 + b"needle\n")})
    assert grep(client, "needle", search_zip=True).startswith(
        "bomb.gz:1:needle\n[1 unreadable: bomb.gz (expands to over"
    )


@pytest.mark.skipif(os.getuid() == 0, reason="root can read anything")
def test_an_unreadable_file_is_named(serve, root):
    client = serve({"a": "x", "b": "x"})
    (root / "a").chmod(0)
    assert grep(client, "x") == "b:1:x\n[1 unreadable: a]"


@pytest.mark.skipif(not kernel.NATIVE, reason="only the native kernel has an index")
def test_the_index_builds_itself_follows_a_change_and_goes_idle(serve, root):
    client = serve({f"d{n % 9}/f{n}": f"text {n:05}\n" for n in range(1100)})

    def settle():
        for thread in threading.enumerate():
            if thread.name == "filelens-index":
                thread.join(20)
                assert not thread.is_alive()
        return index.describe_index(client.toolbox.workspace.roots[0])

    assert grep(client, "text 00007") == "d7/f7:1:text 00007"
    assert settle()["indexedFiles"] == 1100
    assert grep(client, "nowhere at all", glob="d7/*") == "No matches found."
    (root / "d7/f7").write_text("other words\n")
    assert grep(client, "other words") == "d7/f7:1:other words"
    assert (settle()["index"], settle()["indexedFiles"]) == ("ready", 1100)


def test_a_cut_reply_tells_of_a_bad_archive_member_before_the_cut(serve, root):
    with zipfile.ZipFile(root / "a.zip", "w") as archive:
        archive.writestr("bad", "x\n", zipfile.ZIP_BZIP2)
        archive.writestr("good", "x\n" * 500)
    first = serve(max_chars=500).ok("read_files_grep", search_string="x", search_zip=True)
    assert first.cursor and "1 unreadable: a.zip!/bad" in first.note


@pytest.mark.skipif(not kernel.NATIVE, reason="the pure kernel scans one file at a time")
def test_a_cut_reply_says_that_an_earlier_file_timed_out(serve):
    client = serve({"a": "x y " * 50_000, "b" * 40: "x y1\n" * 500}, max_chars=500, threads=2)
    assert "timed out" in client.ok("read_files_grep", search_string=r".*x.*y(?=\d)", regex=True, timeout_ms=300).note
