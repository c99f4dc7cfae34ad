"""replace_in_files, and that searches see every change at once."""

import shutil

import pytest
from changekit import edit, git_apply, picture, undo_id

from filelens.change import replacing
from filelens.kernel import kernel
from filelens.search.query import Query
from filelens.workspace import catalog


@pytest.mark.parametrize(
    ("old", "search", "replacement", "options", "wanted"),
    [
        (b"a.b axb\r\n", "a.b", r"$1 \1 $$", {}, b"$1 \\1 $$ axb\r\n"),
        (b"id idx Id\n", "id", "n", {"boundary": "word", "case": "insensitive"}, b"n idx n\n"),
        (b"p\r\npp\r\np", "p", "q", {"boundary": "line"}, b"q\r\npp\r\nq"),
        (b"p  \r\nq \n", r"\s+$", "", {"regex": True}, b"p\r\nq\n"),
        (b"p\r\nq\r\n", "(.+)", "<$1>", {"regex": True}, b"<p>\r\n<q>\r\n"),
        (b"p\r\n\r\nq\n", "$", ";", {"regex": True}, b"p;\r\n;\r\nq;\n"),
        (b"\xef\xbb\xbfp\nq\n", "^", "# ", {"regex": True}, b"\xef\xbb\xbf# p\n# q\n"),
        (b"p,q\r\nr,s\n", ",", "\n", {}, b"p\r\nq\r\nr\ns\n"),
        (
            b"k=v\n",
            r"(?<key>\w)=(\w)(!)?",
            r"${2}0 ${key} [$3] $0 $$1 $x \1",
            {"regex": True},
            b"v0 k [] k=v $1 $x \\1\n",
        ),
        (b"caf\xe9 old\n", "old", "new", {}, b"caf\xe9 new\n"),
        (b"caf\xe9 old\n", r"o(l)d$", "$1", {"regex": True}, b"caf\xe9 l\n"),
        ("\u00c9t\u00e9\n".encode(), "\u00e9", "e", {"case": "smart"}, b"ete\n"),
        (
            "\U0001f600 p\r\np".encode("utf-16"),
            "p$",
            "\u00e9\n",
            {"regex": True},
            "\U0001f600 \u00e9\r\n\r\n\u00e9\r\n".encode("utf-16"),
        ),
    ],
)
def test_replaced(serve, root, old, search, replacement, options, wanted):
    client = serve({"d/f": old})
    for path in (".", "d", "d/f"):
        client.ok("replace_in_files", search_string=search, replacement=replacement, path=path, **options)
        assert (root / "d/f").read_bytes() == wanted
        client.ok("undo")
        assert (root / "d/f").read_bytes() == old


def test_counts_and_a_diff_that_applies(serve, tree, root, tmp_path):
    tree(
        {
            "a.py": "old old\n",
            "d/b.py": "x\r\nold",
            "c.txt": "old",
            "bin.py": b"\0old",
            "gen.py": "old",
            ".gitignore": "gen.py",
        }
    )
    (root / "link.py").symlink_to("a.py")
    twin = shutil.copytree(root, tmp_path / "twin", symlinks=True)
    client, arguments = serve(), {"search_string": "old", "replacement": "new", "glob": "*.py"}
    assert "3 matches in 2 files" in client.refused("replace_in_files", **arguments, expected_count=4).text
    dry = client.ok("replace_in_files", **arguments, dry_run=True)
    assert dry.lines[:3] == ["Would replace 3 matches in 2 files", "a.py: 2", "d/b.py: 1"]
    assert picture(root) == picture(twin)
    git_apply(twin, client.ok("replace_in_files", **arguments, expected_count=3).text)
    assert picture(root) == picture(twin) and (root / "gen.py").read_text() == "old"


def test_no_match_is_no_error_and_says_what_was_skipped(serve):
    client = serve({"bin": b"\0old", "f": "x"})
    result = client.ok("replace_in_files", search_string="old", replacement="new")
    assert result.text.startswith("No matches found") and "1 binary" in result.text and "undo" not in result.text
    client.ok("replace_in_files", search_string="old", replacement="new", expected_count=0)
    client.refused("replace_in_files", search_string="old", replacement="new", expected_count=1)


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ({"search_string": ""}, "empty"),
        ({"search_string": "old\nold"}, "edit_file"),
        ({"search_string": "(old", "regex": True}, "Invalid regex"),
        ({"search_string": "(old)", "regex": True, "replacement": "$2"}, "no such group"),
        ({"replacement": "\u00e9", "glob": ["a", "legacy"]}, "encoding"),
        ({"glob": ["a", "locked"]}, "read-only"),
        ({"glob": ["a", "docs/*"]}, "read-only root"),
        ({"glob": ["a", ".gitignore"]}, "blocked"),
    ],
)
def test_one_file_that_cannot_change_stops_them_all(serve, tree, root, arguments, hint):
    tree({"a": "old", "legacy": b"\xe9 old", "locked": "old", "docs/b": "old", ".gitignore": "old", "old": ""})
    (root / "locked").chmod(0o444)
    client, before = serve(read_only=(str(root / "docs"),)), picture(root)
    assert (
        hint in client.refused("replace_in_files", **{"search_string": "old", "replacement": "new", **arguments}).text
    )
    assert picture(root) == before


def test_nothing_changes_after_a_search_that_timed_out(serve):
    workspace = serve({"a": "xxy\n", "b": "x" * 5000 + "zy xxy\n"}).toolbox.workspace
    with pytest.raises(replacing.FilelensError, match="incomplete"):
        replacing.plan_replacement(workspace, ".", Query(r"(x+x+)+\1y", regex=True, timeout_ms=50), "", kernel.Stop())


@pytest.mark.parametrize(("pattern", "regex"), [("a\nb", False), ("a\r\nb", False), (r"a\nb", True)])
def test_a_pattern_of_several_lines_is_sent_to_edit_file(serve, pattern, regex):
    client = serve({"f": "a\nb\n"})
    assert "edit_file" in client.refused("replace_in_files", search_string=pattern, replacement="", regex=regex).text


def test_a_wide_rename_fits_the_budget(serve, root):
    client = serve({f"d{n % 9}/file{n}.c": "call(old);\n" for n in range(300)}, max_chars=2000)
    result = client.ok("replace_in_files", search_string="old", replacement="new")
    assert len(result.text) <= 2000 and result.lines[0] == "Replaced 300 matches in 300 files"
    assert "+call(new);" in result.lines and "more not listed" in result.note and undo_id(result)
    assert {path.read_text() for path in root.rglob("*.c")} == {"call(new);\n"}


@pytest.mark.parametrize("small_tree", [1, 1000])
def test_searches_see_each_change_at_once(serve, monkeypatch, small_tree):
    """Through events, and through the sweep that a small tree gets."""
    monkeypatch.setattr(catalog, "SMALL_TREE", small_tree)
    client = serve({f"d{n % 9}/f{n}": f"filler {n:04}\n" for n in range(50)})

    def holders(text):
        lines = client.ok("read_files_grep", search_string=text, output="files").lines
        return [] if lines[0].startswith("No matches") else lines

    assert holders("filler 0001") == ["d1/f1"]
    served = client.toolbox.workspace.roots[0]
    served.catalog.table.index_some(served.anchor, 1 << 62, kernel.Stop())
    steps = [
        ("edit_file", {"path": "d1/f1", "edits": edit("filler", "needle")}, ["d1/f1"]),
        ("write_file", {"path": "new/n", "content": "needle"}, ["d1/f1", "new/n"]),
        ("replace_in_files", {"search_string": "filler 0002", "replacement": "needle"}, ["d1/f1", "d2/f2", "new/n"]),
        ("move_file", {"source": "d1", "destination": "new/d"}, ["d2/f2", "new/d/f1", "new/n"]),
        ("move_file", {"source": "d2", "destination": "e", "copy": True}, ["d2/f2", "e/f2", "new/d/f1", "new/n"]),
        ("delete_file", {"path": "new", "recursive": True}, ["d2/f2", "e/f2"]),
    ]
    for tool, arguments, wanted in steps:
        client.ok(tool, **arguments)
        assert holders("needle") == wanted
    for wanted in reversed([[], *(wanted for _, _, wanted in steps[:-1])]):
        client.ok("undo")
        assert holders("needle") == wanted
