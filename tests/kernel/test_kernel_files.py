"""The kernel on real files: listing, stamps, sniffing, buffer edges, links and truncation."""

import errno
import os
import struct
import threading

import pytest

from filelens.kernel import kernel
from filelens.kernel.anchor import Anchor
from filelens.kernel.records import LINE_STRIDE, Place, Report, ScanOptions, Trouble
from filelens.search.planner import compile_query
from filelens.search.query import Query


def scan_files(root, names, query, options=ScanOptions()):  # noqa: B008
    targets = kernel.Targets(b"".join(name + b"\0" for name in names))
    matcher = compile_query(query).matcher
    return matcher.scan_files(Anchor(bytes(root)), targets, 0, len(targets), Place(), options, kernel.Stop(30))


@pytest.mark.parametrize(
    ("head", "binary"),
    [
        (b"", False),
        (b"plain\r\n\ttext \x1b[0m\x0c caf\xe9", False),
        (b"a\0b", True),
        (b"x" * 8191 + b"\0", True),
        (b"x" * 8192 + b"\0", False),
        (b"\x01" * 30 + b"x" * 70, False),
        (b"\x01" * 31 + b"x" * 69, True),
        (b"\xff\xfea\0", False),
        (b"\xef\xbb\xbf\0", False),
    ],
)
def test_sniffing(head, binary):
    assert kernel.is_binary(head) is binary


def test_listings_are_sorted_by_kind_and_never_follow_a_link(tree):
    root = tree({"b": "", "a": "", "B": "", "d/x": "", "c/": ""})
    (root / "link").symlink_to("d")
    os.mkfifo(root / "pipe")
    top, inner, linked, missing = kernel.list_directories(Anchor(bytes(root)), [b"", b"d/", b"link/", b"no/"])
    assert (top.files, top.directories, top.others) == (b"B\0a\0b\0", [b"c", b"d"], [b"link", b"pipe"])
    assert (inner.files, inner.stamp.inode, inner.device) == (b"x\0", (root / "d").stat().st_ino, root.stat().st_dev)
    assert linked in (errno.ELOOP, errno.ENOTDIR) and missing == errno.ENOENT


def test_stamps_are_zero_for_what_is_missing_or_behind_a_link(tree):
    root = tree({"d/x": "abc"})
    (root / "link").symlink_to("d")
    status = (root / "d/x").stat()
    stamps = list(struct.iter_unpack("4Q", kernel.read_stamps(Anchor(bytes(root)), b"d/x\0link/x\0d/y\0")))
    assert stamps == [(status.st_ino, 3, status.st_mtime_ns, status.st_ctime_ns), (0,) * 4, (0,) * 4]


def test_newlines_are_counted_by_stride(tree):
    with (tree({"f": b"\n" * 5 + b"x" * LINE_STRIDE + b"\n\n"}) / "f").open("rb") as file:
        assert kernel.count_newlines(file.fileno(), 0, 9) == [5, 2]
        assert kernel.count_newlines(file.fileno(), LINE_STRIDE, 1) == [2]


def test_a_scan_follows_no_link_and_opens_no_fifo(tree):
    root = tree({"d/real": "needle\n"})
    (root / "file").symlink_to("d/real")
    (root / "dir").symlink_to("d")
    os.mkfifo(root / "pipe")
    batch = scan_files(root, [b"d/real", b"dir/real", b"file", b"gone", b"pipe"], Query("needle"))
    assert (batch.paths, batch.troubles, batch.next_target) == (b"d/real\0", [], 5)


def test_a_scan_pauses_after_utf16_and_counts_binary(tree):
    root = tree({"a": b"\0needle", "b": "needle".encode("utf-16"), "c": "needle"})
    batch = scan_files(root, [b"a", b"b", b"c"], Query("needle"))
    assert (batch.marks, batch.binary, batch.troubles, batch.next_target) == ("", 1, [(1, Trouble.ENCODED)], 2)


@pytest.mark.parametrize(
    "query", [Query("needle"), Query("NEEDLE", case="insensitive"), Query(r"[m-o][d-f]+l[^x]", True)]
)
@pytest.mark.parametrize("edge", [64, 4096, 1 << 18, 1 << 20])
def test_matches_across_buffer_edges(tree, query, edge):
    files = {f"f{shift}": b"x" * (edge - shift - 1) + b"\nneedle" + b"\n..." * (shift % 2) for shift in range(8)}
    batch = scan_files(tree(files), [name.encode() for name in files], query)
    assert (batch.numbers, batch.text) == ([2] * 8, b"needle\n" * 8)


def test_a_long_line_is_clipped_round_its_match_in_characters(tree):
    root = tree({"f": "\u00e9" * 900_000 + "needle" + "\u4e2d" * 900_000 + "\r\n" + "\u00e9" * 494 + "needle\n"})
    first, second = scan_files(root, [b"f"], Query("needle"), ScanOptions(clip=500)).text.decode().splitlines()
    assert first == "\u2026" + "\u00e9" * 125 + "needle" + "\u4e2d" * 369 + "\u2026"
    assert len(second) == 500


def test_a_file_truncated_under_the_scan_gives_no_false_rows(tree):
    block = b"some ordinary line of text\n" * 200_000
    root, done = tree({"big": block}), threading.Event()

    def churn():
        while not done.is_set():
            (root / "big").write_bytes(block)

    writer = threading.Thread(target=churn)
    writer.start()
    try:
        for _ in range(150):
            batch = scan_files(root, [b"big"], Query("\0"), ScanOptions(Report.COUNTS, binary_as_text=True))
            assert (batch.marks, batch.next_target) == ("", 1)
    finally:
        done.set()
        writer.join()


def test_name_filters_match_whole_names():
    names = b"a.py\0d/b.py\0b.pyc\0\xff\n.py\0"
    assert kernel.NameFilter(rb".*\.py").select(names) == b"a.py\0d/b.py\0\xff\n.py\0"
    assert kernel.NameFilter(rb"b\.py").select(names, False, 2) == b"a.py\0b.pyc\0\xff\n.py\0"
    assert (
        kernel.NameFilter("[\u00e9x].".encode(), True).select("\u00e9\u00e9\0\u00e8a\0".encode())
        == "\u00e9\u00e9\0".encode()
    )
    with pytest.raises(ValueError, match=r"missing"):
        kernel.NameFilter(b"(")
