"""The planner, on any pattern text: a plan changes no answer, and its grams rule out no line that matches."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from filelens.errors import InvalidArgument
from filelens.kernel.records import Cased, Grams, ScanOptions
from filelens.search.planner import Plan, compile_query
from filelens.search.query import Query
from fuzz.inputs import Choices, fields, joined
from fuzz.scanning import TooHard, options_from, query_from, rows_of

SEEDS = [
    joined("", r"foo(bar|baz)+\d{2,3}", "foobar12\r\nfoobaz1\nxfoobazbar123"),
    joined("\0\1", r"[k-s]+ask\b", "ma\u017f\u212a\nTASK\nrask"),
    joined("\1\1\2", "caf\u00e9 x", "CAF\u00c9 X\ncaf\u00e9 xy"),
    joined("\0\0\0\2", r"abc\s+(?i:def)$", "abc\r\n DEF\r\nabc def"),
    joined("", r"(?<n>abc)\k<n>|\Qa.b\E|[^\W\d]{3}_", "abcabc\na.b\nxyz_"),
    joined("\0\2\3", r"(?=ab)\x61b?c*[[:upper:]]\.", "abccD.\naB."),
    joined("", r"(?|abc|a(?i)bd|xyz)\Kend", "abcend\naBDend\nXYZend"),
    joined("", r"[0-9a-f]{8}-\w*=.", b"0123abcd-k\xc3\xa9y=\xff\n"),
]
_SYNTAX = (
    r"( ) (?: (?i) (?-i) (?i: (?x) (?s) (?U) (?= (?! (?<= (?<! (?> (?| (?# (?1) (?(1) (*ACCEPT) (*UTF) (*CRLF) | "
    r"* + ? *+ +? {0} {2} {1,} {,2} {0,1} [ ] [^ - [:alpha:] [:^digit:] [[:<:]] . ^ $ \b \B \A \z \Z \G \K \R \X "
    r"\N \d \D \w \W \s \S \h \H \v \V \Q \E \1 \0 \101 \g1 \cA \x41 \x{17f} \p{Lu} \P{L} \n \r \t abc ABC ks "
    "\u00e9 \u017f \u212a \u0130 \u00df \u4e2d \ufffd \u00a0 \ufeff"
)
WORDS = [*_SYNTAX.encode().split(), b"\n", b"\r\n", b"\xff", b" "]


def target(directory: Path) -> AbstractContextManager[Callable[[bytes], bool]]:
    return nullcontext(check)


def check(data: bytes) -> bool:
    header, pattern, text = fields(data, 3)
    choices = Choices(header)
    query, options = query_from(choices, pattern), options_from(choices)
    plan, plain = _compiled(query, True), _compiled(query, False)
    assert (plan is None) == (plain is None), query
    if plan is None or plain is None:
        return False
    # A pattern's own characters, and the needles' near misses, are the likeliest things for it to match.
    text += b"\n" + pattern + b"\n" + pattern.translate(None, b"\\()[]{}?*+^$").swapcase().replace(b"|", b"\n")
    try:
        assert rows_of(plan.matcher, text, options) == rows_of(plain.matcher, text, options), (query, options, text)
        lines = [line for _, _, line in rows_of(plain.matcher, text, ScanOptions())]
    except TooHard:
        return False
    assert not (lines and plan.needs_multiline), (query, text)
    for line in [b"\n".join(lines)] if query.multiline and lines else lines:
        assert _holds(line, plan.grams or []), (query, line, plan.grams)
    return bool(lines and plan.program.needles)


def _compiled(query: Query, planned: bool) -> Plan | None:
    try:
        return compile_query(query, planned)
    except InvalidArgument:
        return None


def _holds(line: bytes, grams: Grams) -> bool:
    folded = line.replace("\u017f".encode(), b"s").replace("\u212a".encode(), b"k").lower()
    return all(
        any(string in line or (not isinstance(string, Cased) and string.lower() in folded) for string in clause)
        for clause in grams
    )
