"""The kernel in use against the pure one and against GNU grep, on random texts."""

import os
import shutil
import subprocess
import sys
from random import Random

import pytest
import randomtext
from randomtext import ROUNDS, SEED, scan

from filelens.kernel import kernel, pure
from filelens.kernel.records import Report, ScanOptions
from filelens.search.planner import compile_query
from filelens.search.query import Query

native_only = pytest.mark.skipif(not kernel.NATIVE, reason="needs the native kernel")


def random_query(random):
    is_regex = random.random() < 0.7
    return Query(
        randomtext.regex(random) if is_regex else randomtext.literal(random),
        regex=is_regex,
        case=random.choice(["sensitive", "sensitive", "insensitive"]),
        boundary=random.choice([None, None, None, None, "word", "line"]),
        multiline=random.random() < 0.2,
    )


def random_options(random):
    report = random.choice([Report.LINES, Report.LINES, *Report])
    if report != Report.LINES:
        return ScanOptions(report, invert=report != Report.MATCHES and random.random() < 0.3)
    context = random.choice([0, 0, 1, 3]), random.choice([0, 0, 1, 3])
    return ScanOptions(report, random.random() < 0.2, *context)


def test_the_extension_is_loaded_unless_it_is_turned_off():
    assert (os.environ.get("FILELENS_PURE", "0") in ("", "0")) == kernel.NATIVE
    assert kernel.describe().startswith("native (" if kernel.NATIVE else "pure Python")


def test_planning_never_changes_the_answer():
    random = Random(SEED + 1)
    for _ in range(1500 * ROUNDS):
        query, options = random_query(random), random_options(random)
        planned, plain = compile_query(query).matcher, compile_query(query, planned=False).matcher
        for _ in range(4):
            data = randomtext.text(random, wide=random.random() < 0.5, broken=random.random() < 0.2)
            assert scan(planned, data, options) == scan(plain, data, options), (query, options, data)


@native_only
def test_matching_long_lines_in_pieces_never_changes_the_answer():
    random, pieced = Random(SEED + 6), 0
    for _ in range(1000 * ROUNDS):
        query, options = random_query(random)._replace(multiline=False), random_options(random)
        plan, plain = compile_query(query), compile_query(query, planned=False).matcher
        pieced += bool(plan.program.barriers)
        wide, broken = random.random() < 0.5, random.random() < 0.2
        data = randomtext.text(random, 150, wide, broken, endings=[""] * 40 + ["\n", "\r\n"])
        assert scan(plan.matcher, data, options) == scan(plain, data, options), (query, options, data)
        assert plan.matcher.find_all(data, kernel.Stop()) == plain.find_all(data, kernel.Stop()), (query, data)
    assert pieced > 500


@native_only
@pytest.mark.parametrize("pattern", [r"\.?\(\w{2}\w", r"a?\(\w{2}", r"(*NO_JIT)\(\w{2}"])
@pytest.mark.parametrize("tail", ["\u00e9", "\u00e9" * 600])
def test_matches_that_the_jit_would_skip_are_found(pattern, tail):
    assert len(scan(compile_query(Query(pattern, regex=True)).matcher, f"12ABC(bABC{tail}".encode())) == 1


def test_every_matching_line_holds_the_grams():
    random, checked = Random(SEED + 2), 0
    for _ in range(1500 * ROUNDS):
        plan = compile_query(query := random_query(random)._replace(multiline=False))
        for _, _, line in scan(plan.matcher, randomtext.text(random, 60)) if plan.grams else ():
            folded = line.replace("\u017f".encode(), b"s").replace("\u212a".encode(), b"k").lower()
            for clause in plan.grams:
                assert any(string in line or string.lower() in folded for string in clause), (query, line)
                checked += 1
    assert checked > 100


@native_only
def test_native_and_pure_agree():
    random = Random(SEED + 3)
    for _ in range(1200 * ROUNDS):
        plan = compile_query(query := random_query(random))
        twin = pure.Matcher(plan.program)
        options = random_options(random)._replace(clip=random.choice([0, 0, 12]) * (query.case == "sensitive"))
        for _ in range(3):
            data = random.choice([b"", b"", b"\xef\xbb\xbf"]) + randomtext.text(random, broken=random.random() < 0.3)
            assert scan(plan.matcher, data, options) == scan(twin, data, options, pure.Stop), (query, options, data)
            assert plan.matcher.find_all(data, kernel.Stop()) == twin.find_all(data, pure.Stop()), (query, data)


def test_pausing_loses_and_repeats_nothing():
    random = Random(SEED + 4)
    for _ in range(600 * ROUNDS):
        matcher, options = compile_query(query := random_query(random)).matcher, random_options(random)
        data = random.choice([b"", b"\xef\xbb\xbf"]) + randomtext.text(random, 30)
        small = options._replace(output_limit=random.choice([1, 40, 100]))
        assert scan(matcher, data, small) == scan(matcher, data, options), (query, small, data)


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("grep"), reason="needs GNU grep")
def test_literals_with_context_agree_with_gnu_grep():
    random = Random(SEED + 5)
    for _ in range(150 * ROUNDS):
        pattern, data = randomtext.literal(random), randomtext.text(random, 40)
        options = ScanOptions(Report.LINES, random.random() < 0.2, random.randrange(3), random.randrange(3))
        flags = ["-nFa", "--no-group-separator", f"-B{options.before}", f"-A{options.after}", *["-v"] * options.invert]
        done = subprocess.run(
            ["grep", *flags, "-e", pattern], input=data, capture_output=True, env={**os.environ, "LC_ALL": "C"}
        )
        rows = scan(compile_query(Query(pattern)).matcher, data, options)
        ours = b"".join(b"%d%s%s\n" % (number, mark.encode(), line) for number, mark, line in rows)
        assert ours == done.stdout.replace(b"\r\n", b"\n"), (pattern, options, data)


@native_only
@pytest.mark.parametrize("simd", ["plain", "ssse3"])
def test_lesser_instruction_sets_and_no_openat2_give_the_same_answers(simd):
    if os.environ.get("FILELENS_SIMD"):
        pytest.skip("already inside such a run")
    here = os.path.dirname(__file__)
    chosen = "planning_never or across or link or index_never or sniff"
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", here, "-k", chosen],
        env={**os.environ, "FILELENS_SIMD": simd, "FILELENS_OPENAT2": "0"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
