"""The table of files, and the index in it."""

import os
import threading
import time
from random import Random

import pytest
import randomtext
from randomtext import ROUNDS, SEED

from filelens.kernel import kernel
from filelens.kernel.anchor import Anchor
from filelens.kernel.records import Cased, Place, Report, ScanOptions
from filelens.search.planner import compile_query
from filelens.search.query import Query
from filelens.workspace.paths import join_names, split_names

native_only = pytest.mark.skipif(not kernel.NATIVE, reason="only the native kernel has an index")
FAR_AHEAD = time.time_ns() + 10**15


def indexed(root, memory=64 << 20):
    table, anchor = kernel.FileTable(memory), Anchor(bytes(root))
    table.update([], join_names([bytes(path.relative_to(root)) for path in root.rglob("*") if path.is_file()]))
    assert table.index_some(anchor, FAR_AHEAD, kernel.Stop())
    return table, anchor


def holding(table, string):
    return split_names(table.targets(grams=[[string]]).paths())


def hits(anchor, matcher, targets, options):
    found, first, place = [], 0, Place()
    while first < len(targets):
        batch = matcher.scan_files(anchor, targets, first, len(targets), place, options, kernel.Stop())
        names = [
            name for name, count in zip(split_names(batch.paths), batch.row_counts, strict=True) for _ in range(count)
        ]
        found += zip(names, batch.numbers, batch.text.split(b"\n"), strict=False)
        first, place = batch.next_target, batch.next_place
    return found


def varied_text(random, lines):
    return b"".join(random.randbytes(12).hex().encode() + b" " + randomtext.text(random, 3) for _ in range(lines))


def test_updates_keep_paths_in_order():
    random, table, model = Random(SEED), kernel.FileTable(0), set()

    def path():
        return b"/".join(random.choices([b"a", b"a.b", b"a-", b"b", b"\xff"], k=random.randint(1, 3)))

    for _ in range(400 * ROUNDS):
        removed = [path() + random.choice([b"", b"/"]) for _ in range(random.randrange(3))]
        added = [path() for _ in range(random.randrange(6))]
        table.update(removed, join_names(added))
        prefixes = tuple(gone for gone in removed if gone.endswith(b"/"))
        model = {kept for kept in model if kept not in removed and not kept.startswith(prefixes)} | set(added)
        prefix, start = random.choice([b"", b"a/", b"\xff/"]), random.choice([b"", path()])
        wanted = sorted(kept for kept in model if kept.startswith(prefix) and kept >= start)
        assert (split_names(table.targets(prefix, start).paths()), len(table)) == (wanted, len(model))
    table.update([b""], b"")
    assert len(table) == 0


@native_only
def test_the_index_never_hides_a_match(tree):
    random = Random(SEED + 1)
    table, anchor = indexed(tree({f"f{n}": varied_text(random, random.choice([0, 1, 1, 2, 900])) for n in range(60)}))
    narrowed = 0
    for _ in range(250 * ROUNDS):
        is_regex = random.random() < 0.5
        pattern = (
            randomtext.regex(random) + "abc" if is_regex else randomtext.literal(random) + randomtext.literal(random)
        )
        query = Query(pattern, is_regex, random.choice(["sensitive", "insensitive"]), multiline=random.random() < 0.1)
        if (plan := compile_query(query)).grams:
            options = ScanOptions(random.choice(list(Report)), output_limit=random.choice([200, 1 << 18]))
            chosen = table.targets(grams=plan.grams)
            assert hits(anchor, plan.matcher, chosen, options) == hits(
                anchor, plan.matcher, table.targets(), options
            ), query
            narrowed += len(chosen) < len(table)
    assert narrowed > 50


@native_only
def test_grams_rule_files_out_by_text_and_by_case(tree):
    table, _ = indexed(
        tree({"lower": "a todo item", "upper": "a TODO item", "end": "nothing\nxyz", "long-s": "\u017fun"})
    )
    assert holding(table, Cased(b"TODO")) == [b"long-s", b"upper"]
    assert holding(table, b"TODO") == [b"long-s", b"lower", b"upper"]
    assert holding(table, b"xyz") == [b"end", b"long-s"]


@native_only
def test_only_passing_blocks_are_read_until_the_file_changes(tree):
    body = b"".join(b"%032x\n" % Random(n).getrandbits(128) for n in range(20_000))
    root = tree({"f": body + b"the rare word\n"})
    (table, anchor), plan = indexed(root), compile_query(Query("rare word"))
    targets = table.targets(grams=plan.grams)
    batch = plan.matcher.scan_files(anchor, targets, 0, 1, Place(), ScanOptions(), kernel.Stop())
    assert batch.numbers == [20_001] and batch.scanned_bytes < len(body) / 10
    (root / "f").write_bytes(b"rare word\n" + body)
    assert plan.matcher.scan_files(anchor, targets, 0, 1, Place(), ScanOptions(), kernel.Stop()).numbers == [1]


@native_only
def test_sweeps_find_changes_and_linked_files_are_checked_alone(tree):
    root = tree({"a/x": "old text", "b/y": "old text", "c/z": "old text", "binary": b"\0"})
    os.link(root / "a/x", root.parent / "outside")
    table, anchor = indexed(root)
    assert table.targets(with_binary=False).known_binary() == 1
    for name in ("a/x", "b/y", "c/z"):
        (root / name).write_text("a fresh word")
    assert table.sweep(anchor, linked_only=True) == 1 and holding(table, b"fresh") == [b"a/x", b"binary"]
    assert table.sweep(anchor, b"b/") == 1
    assert sum(table.sweep(anchor, b"", part, 3) for part in range(3)) == 1
    assert table.state().waiting == 3


@native_only
def test_a_file_changed_just_now_stays_a_candidate(tree):
    table, anchor = kernel.FileTable(1 << 24), Anchor(bytes(tree({"f": "text"})))
    table.update([], b"f\0")
    assert table.index_some(anchor, time.time_ns() - 10**11, kernel.Stop())
    assert table.state().waiting == 1 and holding(table, b"absent") == [b"f"]


@native_only
def test_the_memory_limit_holds_and_freed_room_is_used_again(tree):
    random = Random(SEED)
    root = tree({f"f{n:04}": random.randbytes(20).hex() for n in range(700)})
    table, anchor = indexed(root, memory=60_000)
    assert table.state().indexed == 512 and table.state().memory <= 60_000
    assert {b"f%04d" % n for n in range(512, 700)} <= set(holding(table, b"not in any"))
    for _ in range(3):
        table.touch([b"f%04d" % n for n in range(400)])
        table.index_some(anchor, FAR_AHEAD, kernel.Stop())
        assert table.state().indexed == 512
    assert b"f0007" in holding(table, (root / "f0007").read_bytes()[:12])


@native_only
def test_builders_updates_and_queries_share_a_table(tree):
    random = Random(SEED)
    names = [b"d%d/f%d" % (n % 5, n) for n in range(200)]
    table, anchor = indexed(tree({name.decode(): varied_text(random, 40) + b"<%s>" % name for name in names}))
    stop = kernel.Stop(30)

    def build():
        while not stop.is_set():
            table.index_some(anchor, FAR_AHEAD, stop)
            table.sweep(anchor)

    builders = [threading.Thread(target=build) for _ in range(2)]
    for builder in builders:
        builder.start()
    try:
        for _ in range(400 * ROUNDS):
            some = random.sample(names, 8)
            table.touch(some[:4])
            table.update(some[2:], join_names(some[2:]))
            name = random.choice(names)
            assert name in holding(table, b"<%s>" % name)
    finally:
        stop.set()
        for builder in builders:
            builder.join()
