"""write_file and edit_file on files as people save them."""

import codecs
import os
import random
import struct

import pytest
from changekit import edit, git_apply, picture, undo_id

from filelens.change import originals

SAVED_AS = [
    ("utf-8", b"", None, "\u00e9\U0001f600"),
    ("utf-8", codecs.BOM_UTF8, None, "\u00e9"),
    ("utf-16-le", codecs.BOM_UTF16_LE, None, "\u0a0d\U0001f600"),
    ("utf-16-be", codecs.BOM_UTF16_BE, None, "\u0a0d\U0001f600"),
    ("utf-16-le", b"", "utf-16-le", "\u00e9"),
    ("utf-32-le", codecs.BOM_UTF32_LE, "utf-32", "\u00e9"),
    ("cp1252", b"", "cp1252", "\u20ac\u00e9"),
    ("koi8-r", b"", "koi8-r", "\u0436"),
    ("shift_jis", b"", "shift_jis", "\u8868\u30bd"),
    ("gb18030", b"", "gb18030", "\u4e2d\U0001f600"),
    ("iso2022_jp", b"", "iso2022_jp", "\u8868"),
]


@pytest.mark.parametrize(("codec", "bom", "named", "accents"), SAVED_AS)
def test_an_edit_changes_only_its_span(serve, root, codec, bom, named, accents):
    client, rng = serve(), random.Random(codec)
    for kinds in (["\n"], ["\r\n"], ["\n", "\r\n"]):
        for final in ("", kinds[-1]):
            endings = [*rng.choices(kinds, k=5), final]
            lines = [f"{accents}<{number}>{accents} " for number in range(6)]

            def saved(lines=lines, endings=endings):
                return bom + "".join(map(str.__add__, lines, endings, strict=False)).encode(codec)

            (root / "f").write_bytes(before := saved())
            first = rng.randrange(5)
            old = "\n".join(lines[first : first + 2])
            lines[first + 1] = f"{accents}new{accents * 2}"
            client.ok("edit_file", path="f", edits=edit(old, "\n".join(lines[first : first + 2])), encoding=named)
            assert (root / "f").read_bytes() == saved()
            client.ok("undo")
            assert (root / "f").read_bytes() == before


@pytest.mark.parametrize(
    ("head", "codec", "tail", "named"),
    [
        (b"\xff\x81", "ascii", b"\xe9", None),
        (b"\x81", "cp1252", b"\x8d", "cp1252"),
        (b"\xff\xfe\x00\xd8", "utf-16-le", b"\x41", None),
        (b"\xee\xe0", "cp932", b"\x87\x90", "cp932"),
    ],
)
def test_bytes_that_do_not_round_trip_are_left_alone(serve, root, head, codec, tail, named):
    client = serve({"f": head + " k=1 ".encode(codec) + tail})
    client.ok("edit_file", path="f", edits=edit("k=1", "k=22"), encoding=named)
    assert (root / "f").read_bytes() == head + " k=22 ".encode(codec) + tail


def test_a_trail_byte_is_not_a_character(serve):
    client = serve({"f": "\u8868".encode("shift_jis")})
    assert "is not in f" in client.refused("edit_file", path="f", edits=edit("\\", "/"), encoding="shift_jis").text


def test_a_file_that_does_not_decode_needs_its_encoding(serve, root):
    client = serve({"f": b"caf\xe9 = 1\n"})
    for tool, arguments in [
        ("write_file", {"content": "ascii"}),
        ("write_file", {"content": "ascii", "encoding": "auto"}),
        ("write_file", {"content": "\u00e9", "mode": "append"}),
        ("edit_file", {"edits": edit("1", "\u00e9")}),
        ("edit_file", {"edits": edit("caf\ufffd", "tea")}),
        ("edit_file", {"edits": edit("1", "\u4e2d"), "encoding": "cp1252"}),
        ("edit_file", {"edits": edit("1", "2"), "encoding": "nonsense"}),
    ]:
        assert "encoding" in client.refused(tool, path="f", **arguments).text
    client.ok("write_file", path="f", content="x\n", mode="append")
    client.ok("write_file", path="f", content="\u00e9\n", mode="append", encoding="cp1252")
    assert (root / "f").read_bytes() == b"caf\xe9 = 1\nx\n\xe9\n"


def test_a_binary_file_or_a_codec_against_the_bom_is_refused(serve):
    client = serve({"binary": b"\0p", "wide": "p".encode("utf-16")})
    assert "binary" in client.refused("edit_file", path="binary", edits=edit("p", "q")).text
    assert "BOM" in client.refused("edit_file", path="wide", edits=edit("p", "qq"), encoding="cp1252").text


@pytest.mark.parametrize(
    ("old", "arguments", "wanted"),
    [
        (b"o\r\n", {"content": "p\nq\r\n"}, b"p\r\nq\r\n"),
        (b"o\n", {"content": "p\r\n"}, b"p\n"),
        (b"o\r\no\n", {"content": "p\nq\r\n"}, b"p\nq\r\n"),
        (b"\xef\xbb\xbfo", {"content": "p"}, b"\xef\xbb\xbfp"),
        (b"\xef\xbb\xbfo", {"content": "\ufeffp"}, b"\xef\xbb\xbfp"),
        (b"\xfe\xff\0o\0\r\0\n", {"content": "p\n"}, b"\xfe\xff\0p\0\r\0\n"),
        (b"\xfe\xff\0o\0\r\0\n", {"content": "p\n", "mode": "append"}, b"\xfe\xff\0o\0\r\0\n\0p\0\r\0\n"),
        (b"\xfe\xff\0o\0\r\0\n", {"content": "p\n", "encoding": "utf-8"}, b"p\r\n"),
        (b"\xe9\r\n", {"content": "\u00e8\n", "encoding": "latin-1"}, b"\xe8\r\n"),
        (b"\xe9\r\n", {"content": "\u00e9\n", "encoding": "utf-8"}, b"\xc3\xa9\r\n"),
        (b"o\r\n", {"content": "p\n", "encoding": "utf-16"}, "p\r\n".encode("utf-16")),
        (b"o", {"content": ""}, b""),
        (b"o", {"content": "p", "mode": "append"}, b"op"),
        (None, {"content": "p\r\nq\n"}, b"p\r\nq\n"),
        (None, {"content": ""}, b""),
        (None, {"content": "p", "mode": "append", "encoding": "utf-16"}, b"\xff\xfep\0"),
    ],
)
def test_write_file(serve, root, old, arguments, wanted):
    client = serve({} if old is None else {"d/e/f": old})
    before = picture(root)
    client.ok("write_file", path="d/e/f", **arguments)
    assert (root / "d/e/f").read_bytes() == wanted
    client.ok("undo")
    assert picture(root) == before


def test_edits_apply_in_order_across_files_and_links(serve, root):
    (root / "link").symlink_to("a")
    client = serve({"a": "1\n", "b": "2 2\n"})
    changes = [{"old_text": "2", "new_text": "3", "replace_all": True}, *edit("3 3", "4")]
    client.ok(
        "edit_file", path="a", edits=[*edit("1", "x"), {"path": "b", "changes": changes}, *edit("x", "y", path="link")]
    )
    assert [(root / name).read_text() for name in "ab"] == ["y\n", "4\n"] and (root / "link").is_symlink()


@pytest.mark.parametrize(
    ("tool", "arguments", "hint"),
    [
        ("edit_file", {"path": "a", "edits": edit("1", "x") + edit("1", "y")}, "Edit 2 of 2"),
        ("edit_file", {"path": "a", "edits": []}, "from 1"),
        ("edit_file", {"path": "a", "edits": [{"oldText": "1"}]}, "newText"),
        ("edit_file", {"edits": edit("1", "x")}, "path"),
        ("edit_file", {"path": "aa", "edits": edit("1", "x")}, "does not exist"),
        ("write_file", {"path": "a"}, "content"),
        ("write_file", {"path": "d", "content": ""}, "directory"),
        ("write_file", {"path": "n/", "content": ""}, "directory"),
        ("write_file", {"path": "a/b", "content": ""}, "not a directory"),
        ("write_file", {"path": "pipe", "content": ""}, "FIFO"),
        ("write_file", {"path": "n/" + "x" * 300, "content": ""}, "too long"),
        ("write_file", {"files": [{"path": p, "content": "x"} for p in ("a", "./a")]}, "twice"),
        ("write_file", {"files": [{"path": p, "content": "x"} for p in ("n", "n/m")]}, "directory"),
        ("write_file", {"files": [{"path": p, "content": "x"} for p in ("n/m", "n")]}, "exists"),
        ("write_file", {"files": [{"path": p, "content": "x"} for p in ("a", "locked")]}, "read-only"),
        ("edit_file", {"path": "locked", "edits": edit("1", "x"), "dry_run": True}, "read-only"),
        ("delete_file", {"path": "locked"}, "read-only"),
        ("create_directory", {"path": "a"}, "not a directory"),
    ],
)
def test_bad_calls_change_nothing(serve, root, tool, arguments, hint):
    client = serve({"a": "1\n", "locked": "1\n", "d/": ""})
    (root / "locked").chmod(0o444)
    os.mkfifo(root / "pipe")
    before = picture(root)
    assert hint in client.refused(tool, **arguments).text
    assert picture(root) == before


def test_files_past_the_limit_are_refused_unread(serve, root):
    client = serve({"huge": ""})
    os.truncate(root / "huge", originals.MOST_BYTES + 1)
    assert "900 MB" in client.refused("write_file", path="huge", content="x").text


def test_a_longest_name_and_an_equivalent_name(serve, root):
    client = serve({"n" * 255: "1", "e\u0301": "1"})
    client.ok("edit_file", edits=edit("1", "2", path="n" * 255) + edit("1", "2", path="\u00e9"))
    assert [path.read_text() for path in root.iterdir()] == ["2", "2"]
    client.ok("write_file", path="\u00e9", content="3", mode="append")
    assert sorted(path.read_text() for path in root.iterdir()) == ["2", "23"]


def test_mode_owner_and_attributes_are_kept(serve, root):
    client = serve({"f": "1"})
    if os.geteuid() == 0:
        os.chown(root / "f", 1234, 4321)
    (root / "f").chmod(0o2750)
    entries = [(1, 7, -1), (2, 7, 99), (4, 5, -1), (0x10, 7, -1), (0x20, 5, -1)]
    try:
        os.setxattr(root / "f", "user.origin", b"here")
        os.setxattr(root, "system.posix_acl_default", b"\2\0\0\0" + b"".join(struct.pack("<HHi", *e) for e in entries))
    except OSError:
        pytest.skip("this file system has no extended attributes or no access lists")
    before = (root / "f").stat()
    for tool, arguments in [("edit_file", {"path": "f", "edits": edit("1", "2")}), ("undo", {})]:
        client.ok(tool, **arguments)
        after = (root / "f").stat()
        assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
        assert {name: os.getxattr(root / "f", name) for name in os.listxattr(root / "f")} == {"user.origin": b"here"}


def test_a_hard_link_is_split_and_the_reply_says_so(serve, root):
    client = serve({"f": "1"})
    os.link(root / "f", root / "g")
    result = client.ok("write_file", path="f", content="2")
    assert result.note.startswith("[hard link split") and undo_id(result) and (root / "g").read_text() == "1"
    os.link(root / "g", root / "h")
    client.ok("edit_file", edits=edit("1", "3", path="g") + edit("1", "4", path="h"))
    assert [(root / name).read_text() for name in "fgh"] == ["2", "3", "4"]


def test_a_dry_run_gives_the_diff_and_touches_nothing(serve, root, home):
    client = serve({"f": "\ufeffp\r\nq"})
    result = client.ok("edit_file", path="f", edits=edit("p\nq", "r\ns"), dryRun=True)
    assert "dry run" in result.note and "undo" not in result.note and not (home / "state").exists()
    git_apply(root, result.text)
    assert (root / "f").read_bytes() == "\ufeffr\r\ns".encode()


def test_an_edit_that_changes_nothing_writes_nothing_and_is_its_own_undo(serve, root):
    client = serve({"f": "1"})
    client.ok("write_file", path="f", content="2")
    inode = (root / "f").stat().st_ino
    assert "as it was" in client.ok("edit_file", path="f", edits=edit("2", "2")).text
    client.ok("undo")
    assert (root / "f").stat().st_ino == inode and (root / "f").read_text() == "2"


@pytest.mark.parametrize("budget", [500, 3000])
def test_a_long_diff_is_cut_and_the_undo_line_says_so(serve, budget):
    client = serve({"f": "p\n" * 50_000}, max_chars=budget)
    result = client.ok("edit_file", path="f", edits=edit("p", "q", replaceAll=True))
    assert len(result.text) <= budget and result.note.startswith("[diff cut") and undo_id(result)
    assert "-p" in result.lines


def test_the_diff_of_one_huge_line_shows_the_change(serve):
    client = serve({"f": "a;" * 100_000 + "limit=1;" + "b;" * 100_000})
    result = client.ok("edit_file", path="f", edits=edit("limit=1", "limit=2"))
    assert "limit=1" in result.text and "limit=2" in result.text and len(result.text) < 2000
