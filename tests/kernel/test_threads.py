"""What threads share in the kernel, all in use at once. scripts/sanitize runs this under ThreadSanitizer."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

from randomtext import ROUNDS, SEED

from filelens.kernel import kernel
from filelens.kernel.anchor import Anchor
from filelens.kernel.records import Place, Report, ScanOptions
from filelens.search.planner import compile_query
from filelens.search.query import Query
from filelens.workspace.paths import join_names

THREADS = 4


def together(work):
    """`work(number)` on each of several threads, which start at the same moment."""
    barrier = threading.Barrier(THREADS, timeout=30)

    def start(number):
        barrier.wait()
        return work(number)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(start, range(THREADS)))


def test_a_matcher_compiles_its_variants_while_it_is_shared():
    text = ("k12\n\u00e9 k3\n" + "x" * 600 + "k4\n" + "\u00e9" * 600 + "k5\n").encode() * 20
    for _ in range(20 * ROUNDS):
        matcher = compile_query(Query(r"k(\d+)$", regex=True)).matcher
        assert together(lambda _, matcher=matcher: len(matcher.find_all(text, kernel.Stop()))) == [80] * THREADS


def test_a_name_filter_is_shared():
    names, screen = join_names([b"%d.c" % number for number in range(10_000)]), kernel.NameFilter(rb".*7\.c")
    assert together(lambda _: screen.select(names).count(0)) == [1000] * THREADS


def test_a_stop_reaches_scans_on_other_threads():
    matcher, parent = compile_query(Query(r".*x.*y(?=\d)", regex=True)).matcher, kernel.Stop()

    def work(number):
        if number == 0:
            return parent.set(after=0.05)
        return matcher.find_all(b"x y " * 50_000, kernel.Stop(1, parent))

    assert together(work) == [None] * THREADS


def test_mapped_files_are_scanned_while_they_are_indexed_and_swept(tree):
    random, names = Random(SEED), [b"d%d/f%d" % (number % 3, number) for number in range(60)]
    sizes = [140_000 if number % 20 == 0 else 200 for number in range(len(names))]
    files = {
        name.decode(): random.randbytes(size).hex("\n", 30) + "\nrare\n"
        for name, size in zip(names, sizes, strict=True)
    }
    anchor, table, plan = Anchor(bytes(tree(files))), kernel.FileTable(1 << 22), compile_query(Query("rare"))
    table.update([], join_names(names))

    def work(number):
        for turn in range(30 * ROUNDS):
            table.update(some := names[turn % 7 :: 7], join_names(some))
            table.index_some(anchor, time.time_ns() + 10**12, kernel.Stop())
            table.sweep(anchor, b"", number, THREADS)
            targets, options = table.targets(grams=plan.grams), ScanOptions(Report.COUNTS)
            batch = plan.matcher.scan_files(anchor, targets, 0, len(targets), Place(), options, kernel.Stop())
            assert batch.numbers == [1] * len(names) and table.state().files == len(names)

    together(work)
