"""Turns a query into a matcher for the kernel and the strings that the index can rule files out by."""

import re
from typing import NamedTuple

from filelens.errors import InvalidArgument
from filelens.kernel import kernel
from filelens.kernel.protocol import Matcher
from filelens.kernel.records import Cased, Grams, Program
from filelens.search.needles import MAX_NEEDLE_BYTES, choose_needles, members, stretches
from filelens.search.query import MAX_PATTERN_CHARS, Query
from filelens.search.syntax import ASCII, LF, Parser, Run, Step, Unplannable, alphabet_of, literal_runs

_SHORTEST_GRAM = 3
_MAX_CLAUSES = 4
_BOUNDARIES = {None: "{}", "word": r"(?<!\w)(?:{})(?!\w)", "line": "^(?:{})$"}
_NOT_TEXT = r"\\[pPNxk]\{[^}]*\}|\\x..|\\[pP].|\\.|\(\?P?<\w+>|\(\?[\w-]+[:)]"

_CODE_POINT = r"(?s)\\Q.*?(?:\\E|\Z)|\\u(?:([0-9a-fA-F]{4})|\{([0-9a-fA-F]{1,6})\})|\\."
_SET = r"(?s)\\Q.*?(?:\\E|\Z)|\\.|(\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*+\])"


class Plan(NamedTuple):
    program: Program
    matcher: Matcher
    grams: Grams | None
    needs_multiline: bool = False
    """Every match would hold a line break, so there can be none."""


def compile_query(query: Query, planned: bool = True) -> Plan:
    """Without `planned`, every line goes to the regex: the slow way to the same answer."""
    _check(query.pattern)
    if query.regex:
        query = query._replace(pattern=_respelled(query.pattern))
    if query.multiline:
        query = query._replace(pattern=query.pattern.replace("\r\n", "\n"))
    ignore_case = _ignores_case(query)
    program, grams, needs_multiline = Program(_source(query, ignore_case), multiline=query.multiline), None, False
    if planned:
        runs, ascii_safe, alphabet = _read(query, ignore_case)
        program = program._replace(ascii_safe=ascii_safe)
        runs = _within_lines(runs, query.multiline)
        if not (needs_multiline := not runs):
            needles, probes = choose_needles(runs, literal=not query.regex)
            exact = bool(probes) and _is_whole(query, runs[0])
            barriers = members(ASCII & ~alphabet) if needles else b""
            program = program._replace(needles=needles, probes=probes, exact=exact, barriers=barriers)
            grams = _grams(runs, query)
    if query.regex and program.regex != query.pattern:
        # Judged alone first: wrapping would shift the place of an error, and could even mend `a)(b`.
        _matcher(Program(query.pattern))
    return Plan(program, _matcher(program), grams, needs_multiline)


def looks_like_regex(pattern: str) -> bool:
    return bool(re.search(r"\.[*+]|\\[bdsw.(\[]|\w\\?\|\w|\[\w-\w.*\]|^\^|\$$|\(\?", pattern))


def _check(pattern: str) -> None:
    if len(pattern) > MAX_PATTERN_CHARS:
        raise InvalidArgument(f"The pattern is longer than {MAX_PATTERN_CHARS:,} characters. Search for a part of it.")
    try:
        pattern.encode()
    except UnicodeEncodeError:
        raise InvalidArgument("The pattern is not valid Unicode. For a legacy file, name its encoding.") from None


def _respelled(pattern: str) -> str:
    r"""`\u00e9` and `[\w-.]`, which are usual in other languages and errors to PCRE2, as it spells them."""

    def code_point(found: re.Match[str]) -> str:
        return rf"\x{{{found[1] or found[2]}}}" if found.lastindex else found[0]

    def plain_dashes(found: re.Match[str]) -> str:
        return (
            re.sub(r"(\\[dswDSW])-|(\\.)", lambda each: each[2] or rf"{each[1]}\-", found[1]) if found[1] else found[0]
        )

    if r"\u" in pattern:
        pattern = re.sub(_CODE_POINT, code_point, pattern)
    return re.sub(_SET, plain_dashes, pattern) if any(rf"\{letter}-" in pattern for letter in "dswDSW") else pattern


def _ignores_case(query: Query) -> bool:
    if query.case != "smart":
        return query.case == "insensitive"
    text = re.sub(_NOT_TEXT, "", query.pattern) if query.regex else query.pattern
    return not any(map(str.isupper, text))


def _source(query: Query, ignore_case: bool) -> str:
    source = query.pattern if query.regex else re.escape(query.pattern)
    if query.regex and query.boundary:
        # An open \Q or a trailing (?x) comment would swallow the closing bracket.
        source += r"\E" * (r"\Q" in source) + "(?x)\n" * bool(re.search(r"\(\?\w*x", source))
    return "(?i)" * ignore_case + _BOUNDARIES[query.boundary].format(source)


def _read(query: Query, ignore_case: bool) -> tuple[list[Run], bool, int]:
    """Its runs, and what a Parser calls `ascii_safe` and `alphabet`."""
    if not query.regex:
        runs = literal_runs(query.pattern, ignore_case)
        return runs, query.pattern.isascii(), alphabet_of(runs)
    parser = Parser(query.pattern, ignore_case)
    try:
        return parser.runs(), parser.ascii_safe, parser.alphabet
    except Unplannable:
        return [(None,)], False, ASCII


def _within_lines(runs: list[Run], multiline: bool) -> list[Run]:
    """Needles and the index both work a line at a time, so no step may allow LF."""
    if multiline:
        return [tuple(None if step is None or step.mask & LF else step for step in run) for run in runs]
    return [
        tuple(step._replace(mask=step.mask ^ LF) if step and step.mask & LF else step for step in run)
        for run in runs
        if Step(LF) not in run
    ]


def _is_whole(query: Query, run: Run) -> bool:
    """Whether finding the run's bytes is all there is to matching."""
    plain = not (query.regex or query.boundary or query.multiline or "\r" in query.pattern)
    return plain and len(run) <= MAX_NEEDLE_BYTES and all(step and not step.wide for step in run)


def _is_one_letter(step: Step) -> bool:
    allowed = members(step.mask)
    return not (step.loop or step.wide) and (
        len(allowed) == 1 or (len(allowed) == 2 and allowed[:1].lower() == allowed[1:])
    )


def _strings(run: Run) -> list[bytes]:
    """The plain strings in a run, longest first."""
    strings = []
    for steps in stretches(run, _is_one_letter):
        string = b"".join(members(step.mask)[-1:] for step in steps)
        if len(string) >= _SHORTEST_GRAM:
            strings.append(Cased(string) if all(step.mask.bit_count() == 1 for step in steps) else string)
    return sorted(strings, key=len, reverse=True)


def _grams(runs: list[Run], query: Query) -> Grams | None:
    strings = [_strings(run) for run in runs]
    if query.invert or not all(strings):
        return None
    # The strings of a multiline match may lie in different blocks of the index, so only one can be demanded.
    clauses = 1 if query.multiline else min(max(map(len, strings)), _MAX_CLAUSES)
    return [[found[min(rank, len(found) - 1)] for found in strings] for rank in range(clauses)]


def _matcher(program: Program) -> Matcher:
    try:
        return kernel.Matcher(program)
    except ValueError as error:
        reason, position = error.args
        start = max(0, position - 60)
        shown = re.sub(r"\s", " ", program.regex[start : position + 20])
        advice = "Put a backslash before each of ( ) [ ] { } * + ? . that is plain text, or search for a literal."
        if "lookbehind" in reason:
            advice = r"Bound its repeats, as in {1,80}, or write (?<=X) as X\K."
        raise InvalidArgument(
            f"Invalid regex at offset {position}: {reason}.\n  {shown}\n  {' ' * (position - start)}^\n{advice}"
        ) from None
