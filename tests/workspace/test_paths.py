import random

import pytest
from views import SEEDS

from filelens.errors import InvalidArgument
from filelens.workspace import paths, windows


@pytest.mark.parametrize("seed", SEEDS)
def test_display_is_reversible_and_always_one_line_of_unicode(seed):
    rng = random.Random(seed)
    pieces = [*(bytes([byte]) for byte in b"\\\\xx5c0a7e~/ \n\r\x7f\x85\xc2\xe9\xff"), b"\\x5c", "é\u2028".encode()]
    names = [b"".join(rng.choices(pieces, k=rng.randint(1, 8))) for _ in range(2000)]
    for name in names:
        shown = paths.display(name)
        assert paths.parse(shown.encode().decode()) == name
        assert shown.splitlines() == [shown]
        assert paths.display_all(b"", name + b"\0") == [shown]
    assert paths.display_all(b"p/", paths.join_names(names)) == [paths.display(b"p/" + name) for name in names]


def test_a_file_uri_may_leave_out_its_host():
    assert {paths.parse(f"file:{host}/my%20dir/a") for host in ("", "//", "//localhost")} == {b"/my dir/a"}


def test_ordinary_names_are_printed_as_they_are():
    for name in ("a b/é.txt", "a\\b", "dev-a\\x2db.mount", "~lock", "100%", "日本語"):
        assert paths.display(name.encode()) == name


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("on_windows", [False, True])
def test_any_text_parses_or_is_refused(monkeypatch, seed, on_windows):
    rng = random.Random(seed)
    pieces = [
        "file://",
        "~",
        "/",
        "\\",
        "%00",
        "%",
        "%2e",
        "\\x00",
        "..",
        "C:",
        "?",
        "UNC",
        "\ud800",
        "\udc80",
        "a",
        ".",
    ]
    with monkeypatch.context() as patch:
        patch.setattr(paths, "WINDOWS", on_windows)
        for _ in range(2000):
            try:
                path = paths.parse("".join(rng.choices(pieces, k=rng.randint(0, 6))))
            except InvalidArgument:
                continue
            assert b"\0" not in path
            assert paths.parse(path) == path


@pytest.mark.parametrize(
    ("given", "wanted", "top"),
    [
        (rb"c:\Work\a.txt", b"C:/Work/a.txt", b"C:/"),
        (rb"\\?\c:\Work", b"C:/Work", b"C:/"),
        (rb"\\Host\Share\A", b"//host/share/A", b"//host/share/"),
        (rb"\\?\UNC\host\share", b"//host/share/", b"//host/share/"),
        (rb"src\..\console.c", b"src/../console.c", b""),
    ],
)
def test_windows_paths_get_one_spelling(given, wanted, top):
    assert windows.normalize(given) == wanted
    assert windows.top(wanted) == top


@pytest.mark.parametrize(
    "path",
    [
        ".env::$DATA",
        "a:b/c",
        ".env.",
        ".env ",
        "d./a",
        "NUL",
        "d/con.txt",
        "COM\u00b9",
        "aux .c",
        r"\\.\pipe\x",
        r"\x",
        "C:",
        "a*",
    ],
)
def test_windows_spellings_that_mean_something_else_are_refused(path):
    with pytest.raises(InvalidArgument):
        windows.normalize(path.encode())


def test_windows_uris_and_short_names(monkeypatch):
    monkeypatch.setattr(paths, "WINDOWS", True)
    assert paths.parse("file:///c%3A/my%20dir") == paths.parse("file://c:/my dir") == b"C:/my dir"
    assert paths.parse("file://Host/share/a") == b"//host/share/a"
    assert paths.parse(r"bin\x86\a") == b"bin/x86/a"
    assert [windows.may_be_short_name(name) for name in (b"ENV~1", b"GITIGN~1.TXT", b"a.txt~", b"~a")] == [1, 1, 0, 0]


def test_a_directory_named_like_a_uri_is_printed_so_that_it_reads_back(serve):
    client = serve({"file:/a": "inside\n"})
    listed = client.ok("search_files", pattern="*").text.splitlines()
    assert listed == ["file\\x3a/", "file\\x3a/a"]
    assert "inside" in client.ok("read_file", path=listed[1]).text
