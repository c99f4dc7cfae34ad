"""What the planner and kernel targets share: a query and options from some choices, and a scan's rows."""

from collections.abc import Callable

from filelens.kernel import kernel
from filelens.kernel.protocol import Matcher
from filelens.kernel.records import Batch, Place, Report, ScanOptions, Trouble
from filelens.search.query import Query
from fuzz.inputs import Choices

PATIENCE = 0.1
"""Seconds for one scan. A pattern may be as slow as it likes, so long as it stops when told."""

Row = tuple[int, str, bytes]


class TooHard(Exception):
    """The regex ran out of time or room, so there is no answer to compare."""


def query_from(choices: Choices, pattern: bytes) -> Query:
    return Query(
        pattern.decode(errors="replace"),
        regex=not choices.flag(),
        case=choices.pick(("sensitive", "insensitive", "smart")),
        boundary=choices.pick((None, None, "word", "line")),
        multiline=choices.pick((False, False, True)),
    )


def options_from(choices: Choices) -> ScanOptions:
    report = choices.pick(list(Report))
    invert = choices.flag() and report != Report.MATCHES
    before, after = (choices.pick((0, 1, 3)) * (report == Report.LINES) for _ in range(2))
    return ScanOptions(report, invert, before, after, binary_as_text=True)


def rows_from(scan: Callable[[Place], Batch]) -> list[Row]:
    """Every row of one target, going on after each pause."""
    rows: list[Row] = []
    place = Place()
    while True:
        batch = scan(place)
        lines = batch.text.split(b"\n")[:-1]
        assert len(batch.offsets) == sum(batch.row_counts) == len(lines)
        rows += zip(batch.numbers, batch.marks, lines, strict=True)
        if (0, Trouble.GAVE_UP) in batch.troubles or not (batch.next_target or lines):
            raise TooHard
        if batch.next_target:
            return rows
        place = batch.next_place


def rows_of(matcher: Matcher, text: bytes, options: ScanOptions, stop_type: type = kernel.Stop) -> list[Row]:
    stop = stop_type(PATIENCE)
    return rows_from(lambda place: matcher.scan_text(text, place, options, stop))
