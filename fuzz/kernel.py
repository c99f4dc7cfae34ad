"""The kernel in use, on any bytes: it agrees with its pure twin and with itself, however a scan is cut up.

Under scripts/fuzz it is built with sanitizers, which add the property that no access strays.
"""

import re
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

from filelens.errors import InvalidArgument
from filelens.kernel import kernel, pure
from filelens.kernel.anchor import Anchor
from filelens.kernel.records import Place, ScanOptions, Trouble
from filelens.search.planner import Plan, compile_query
from filelens.workspace.paths import join_names, split_names
from filelens.workspace.rules.wildmatch import translate
from fuzz import planner
from fuzz.inputs import Choices, fields, joined
from fuzz.scanning import PATIENCE, TooHard, options_from, query_from, rows_from, rows_of

SEEDS = [bytes([part]) + seed for part in (0, 2, 3) for seed in planner.SEEDS] + [
    joined("\3\1\0\0\0\0\0\0\0\0\3", "needle", "a needle\r\nhay\n"),
    joined("\4", "*.[ch]", b"a.c\0d/b.h\0\xff.c\0c\0"),
    joined("\5", b"d/\0a", b"d/x\0a\0d/y/z\0d.\0\0d/\0b\0"),
]
WORDS = [*planner.WORDS, b"\0", b"/", b"\xff\xfe", b"\xf0\x9f\x98", b"x" * 63]

_NUMBERS = (0, 1, 2, 5, 17, 64, 300, -1, 2**31, 2**62, 2**63 - 1, -(2**63))
# The two regex engines differ in the corners of the syntax and of Unicode, so twins are compared outside those.
_COMMON_SYNTAX = re.compile(r"(?:(?:[\w =.,-]|\\[dwst.]|\[\^?(?:\w|a-z|0-9)+\])(?:[*+?]\??|\{\d\})?|[|^$]|\\b)*", re.A)
_COMMON_TEXT = re.compile("[\0-\x1b -\x7f\u00e9\u00c9\u4e2d\ufeff\ufffd]*")


def target(directory: Path) -> AbstractContextManager[Callable[[bytes], bool]]:
    return nullcontext(partial(check, directory))


def check(directory: Path, data: bytes) -> bool:
    header, pattern, text = fields(data, 3)
    choices = Choices(header)
    part = choices.pick((_twins, _twins, _places, partial(_files, directory), _names, _table))
    try:
        return part(choices, pattern, text)
    except InvalidArgument, TooHard:
        return False


def _plan(choices: Choices, pattern: bytes) -> tuple[Plan, ScanOptions, bool]:
    query = query_from(choices, pattern)
    is_common = _COMMON_TEXT.fullmatch(query.pattern) and (not query.regex or _COMMON_SYNTAX.fullmatch(query.pattern))
    return compile_query(query), options_from(choices), bool(is_common)


def _twins(choices: Choices, pattern: bytes, text: bytes) -> bool:
    plan, options, is_common = _plan(choices, pattern)
    options = options._replace(clip=choices.pick((0, 1, 12)))
    assert kernel.is_binary(text) == pure.is_binary(text)
    rows, spans = rows_of(plan.matcher, text, options), plan.matcher.find_all(text, kernel.Stop(PATIENCE))
    assert rows_of(plan.matcher, text, options._replace(output_limit=choices.pick((1, 40, 200)))) == rows
    assert all(-1 <= edge <= len(text) for span in spans or () for edge in span)
    if is_common and _COMMON_TEXT.fullmatch(text.decode(errors="replace")):
        twin = pure.Matcher(plan.program)
        assert rows_of(twin, text, options, pure.Stop) == rows, (plan.program, options, text)
        twin_spans = twin.find_all(text, pure.Stop(PATIENCE))
        assert spans is None or twin_spans is None or spans == twin_spans, (plan.program, text)
    return bool(rows)


def _places(choices: Choices, pattern: bytes, text: bytes) -> bool:
    """A place comes from a cursor, so it may be anything. The rows are then still pieces of the text."""
    plan, options, _ = _plan(choices, pattern)
    place = Place(*(choices.pick(_NUMBERS) for _ in range(3)))
    before, after, clip, limit = (choices.pick((0, 1, 3, 500, 10_000)) for _ in range(4))
    options = options._replace(before=before, after=after, clip=clip, output_limit=limit or 1 << 18)
    batch = plan.matcher.scan_text(text, place, options, kernel.Stop(choices.pick((PATIENCE, PATIENCE, 0))))
    lines = batch.text.split(b"\n")[:-1]
    assert len(lines) == len(batch.marks) == len(batch.numbers) == sum(batch.row_counts)
    assert clip or all(line in text for line in lines)
    assert all(0 <= offset <= len(text) for offset in batch.offsets)
    return bool(lines)


def _files(directory: Path, choices: Choices, pattern: bytes, text: bytes) -> bool:
    """A file, read or mapped, whole or through the index, gives the rows that its bytes give in memory."""
    plan, options, _ = _plan(choices, pattern)
    options = options._replace(output_limit=choices.pick((1 << 18, 100)))
    # Varied filler makes the index cut a file into blocks; the largest size is mapped, and ends on a page's edge.
    size = choices.pick((0, 0, 0, 4096, 0, 0, 0, 0, 40_000, *[0] * 22, 1 << 18))
    if size:
        options = options._replace(output_limit=1 << 18)
        text = text + _FILLER[: max(0, size - 2 * len(text))] + text
    (directory / "f").write_bytes(text)
    anchor, table = Anchor(bytes(directory)), kernel.FileTable(1 << 24)
    table.update([], b"f\0")
    table.index_some(anchor, time.time_ns() + 10**12, kernel.Stop())
    wanted = rows_of(plan.matcher, text, options)
    for targets in (kernel.Targets(b"f\0"), table.targets(grams=None if options.invert else plan.grams)):
        scan = partial(plan.matcher.scan_files, anchor, targets, 0, len(targets))
        stop = kernel.Stop(PATIENCE)
        if text.startswith((b"\xff\xfe", b"\xfe\xff")):
            assert scan(Place(), options, stop).troubles == [(0, Trouble.ENCODED)]
        else:
            found = rows_from(partial(scan, options=options, stop=stop)) if len(targets) else []
            assert found == wanted, (plan.program, options, text[:2000])
    return bool(wanted)


def _names(choices: Choices, glob: bytes, names: bytes) -> bool:
    keep, skip, unicode = not choices.flag(), choices.pick((0, 1, 3, 5000)), choices.flag()
    names += b"\0"
    ways = translate(glob.replace(b"\0", b"")[:100])
    if not ways or not isinstance(parts := ways[0][-1], tuple):
        return False
    try:
        screen = kernel.NameFilter(regex := b"".join(parts), unicode)
    except ValueError:
        assert unicode
        return False
    chosen = screen.select(names, keep, skip)
    assert kernel.Targets(names).select(screen, keep, skip).paths() == chosen
    assert unicode or chosen == pure.NameFilter(regex).select(names, keep, skip), (regex, names)
    return bool(chosen)


def _table(choices: Choices, removals: bytes, additions: bytes) -> bool:
    table, model = kernel.FileTable(0), set()
    gone = removals.split(b"\0")
    for step, group in enumerate(additions.split(b"\0\0")):
        added, removed = [path for path in group.split(b"\0") if path], gone[: step and choices.pick((1, 2, 0, 9))]
        table.update(removed, join_names(added))
        table.touch(gone)
        below = tuple(path for path in removed if path[-1:] in (b"", b"/"))
        model = {path for path in model if path not in removed and not path.startswith(below)} | set(added)
        prefix, start = choices.pick([b"", *below]), choices.pick([b"", *gone])
        wanted = sorted(path for path in model if path.startswith(prefix) and path >= start)
        assert (split_names(table.targets(prefix, start).paths()), len(table)) == (wanted, len(model))
    return bool(model)


_FILLER = b"".join(b"%031x\n" % pow(3, number, 2**124 - 1) for number in range(100, 100 + (1 << 13)))
