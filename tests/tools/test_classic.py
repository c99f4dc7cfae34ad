"""The classic group."""

import pytest


@pytest.mark.parametrize("content", ["", "\n", "a", "a\n\n", "é\r\nb\r\n"])
def test_a_whole_text_file_comes_as_it_is(serve, content):
    assert serve({"a": content}).ok("read_text_file", path="a").text == content


def test_what_is_cut_says_how_to_go_on_without_a_cursor(serve):
    client = serve({"long": "line\n" * 999, **{f"d/file{number}": "x" for number in range(99)}}, max_chars=600)
    for tool, arguments, successor in [
        ("read_text_file", {"path": "long"}, "read_file"),
        ("read_multiple_files", {"paths": ["long", "long"]}, "read_file"),
        ("list_directory", {"path": "d"}, "list_dir"),
        ("list_directory_with_sizes", {"path": "d"}, "Total: 99 files, 0 directories; Combined size: 99 B; list_dir"),
    ]:
        reply = client.ok(tool, **arguments)
        assert successor in reply.note and not reply.cursor and "cut to fit" not in reply.note


def test_list_directory_options(serve):
    client = serve({"a": "1", "b.bin": b"\0" * 1536, "d/c": ""})
    assert client.ok("list_directory", path=".", depth=2).lines == ["[FILE] a", "[FILE] b.bin", "[DIR] d", "[FILE] d/c"]
    by_size = client.ok("list_directory", path=".", showSizes=True, sortBy="size").lines
    assert by_size == ["[FILE] b.bin (1.50 KB)", "[FILE] a (1 B)", "[DIR] d"]
    assert client.ok("list_directory", path="d", format="detailed").text.startswith("[FILE] c (0 B, modified 2")


def test_media(serve, root):
    client = serve({"a.wav": b"RIFF\0", "my blob": b"\0", "huge.png": b""})
    assert client.ok("read_media_file", path="a.wav").media[0][:2] == ("audio/wav", b"RIFF\0")
    blob = ("application/octet-stream", b"\0", (root / "my blob").as_uri())
    assert client.ok("read_media_file", path="my blob").media == (blob,)
    with open(root / "huge.png", "wb") as file:
        file.truncate(21 << 20)
    assert "base64" in client.refused("read_media_file", path="huge.png").text


def test_allowed_directories_name_the_read_only_ones(serve, root):
    reply = serve({"docs/": ""}, read_only=(str(root / "docs"),)).ok("list_allowed_directories")
    assert reply.lines == ["Allowed directories:", str(root), f"{root}/docs"]
    assert reply.note == f"[read-only: {root}/docs]"


def test_changes_are_checked_and_can_be_undone(serve, root):
    client = serve({"d/a": "x x\r\n"})
    client.ok("append_text", path="d/a", content="z\n")
    for count in (1, 3):
        client.refused("edit_block", file_path="d/a", old_string="x", new_string="y", expected_replacements=count)
    client.ok("edit_block", file_path="d/a", old_string="x", new_string="y", expected_replacements=2)
    client.refused("delete_directory", path="d/a")
    client.refused("delete_directory", path="d")
    client.ok("delete_directory", path="d", recursive=True)
    assert not (root / "d").exists()
    client.ok("undo")
    assert (root / "d/a").read_bytes() == b"y y\r\nz\r\n"


@pytest.mark.parametrize("tool", ["read_text_file", "read_media_file"])
def test_the_rules_apply(serve, tool):
    assert serve({".env": "x"}).refused(tool, path=".env").text.startswith("Access denied")
