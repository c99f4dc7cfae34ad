"""Translates git's pattern syntax into segments, one for each name along a path.

No regex made here backtracks more than quadratically in a name's length, and `**` needs no regex at all.
"""

import re
from collections.abc import Iterable

type Segment = bytes | tuple[bytes, ...] | None
"""A literal name; the parts of a regex over a name; or None for any number of directories."""

CHARACTER = rb"(?:[^\x80-\xbf/][\x80-\xbf]*+)"
"""One UTF-8 character of a name."""

_ANY_NAME = (b".*",)
_GLOBSTAR_BEFORE: dict[str, list[Segment]] = {"/": [None], "\\/": [_ANY_NAME, None], "": [None, _ANY_NAME]}
_SPECIAL = re.compile(rb"[*?\[\\]")
_GLUED_STARS = re.compile(rb"([^*?\[\\]*[^*?\[\\/])\*\*+(?:/\*\*+)*(?:/(.*))?", re.DOTALL)
_CLASS_ITEM = r"\[:[^\]]*:\]|(?:\\.|[^\\])(?:-(?:\\.|[^\\\]]))?"
_TOKEN = re.compile(rf"\*+|\[[!^]?+(?>{_CLASS_ITEM})(?:(?!\])(?:{_CLASS_ITEM}))*+\]|\\.|.", re.DOTALL)
_POSIX_CLASSES = {
    "alnum": rb"[0-9A-Za-z]",
    "alpha": rb"[A-Za-z]",
    "blank": rb"[ \t]",
    "cntrl": rb"[\x01-\x1f\x7f]",
    "digit": rb"[0-9]",
    "graph": rb"[!-~]",
    "lower": rb"[a-z]",
    "print": rb"[ -~]",
    "punct": rb"[!-/:-@\[-`{-~]",
    "space": rb"[ \t\n\r]",
    "upper": rb"[A-Z]",
    "xdigit": rb"[0-9A-Fa-f]",
}


def translate(pattern: bytes, by_character: bool = False) -> list[list[Segment]]:
    """The ways that a pattern, less its `!` and final `/`, can match; none if it is malformed.

    As in git, `?` and `[...]` stand for one byte, unless `by_character`.
    """
    anchored = b"/" in pattern
    pattern = pattern.removeprefix(b"/")
    spellings = [pattern]
    if anchored and (glued := _GLUED_STARS.fullmatch(pattern)):
        # git compares the literal start apart, so the stars in `a**/b` count as a `**` of their own.
        start, rest = glued.groups()
        spellings = [start + (rest or b"*"), start + b"*/**" + (b"/" + rest if rest else b"")]
    try:
        ways = [_segments(spelling, by_character) for spelling in spellings]
    except ValueError:
        return []
    return [way if anchored or way[0] is None else [None, *way] for way in ways]


def escape(name: bytes) -> bytes:
    """A pattern that matches only this text."""
    return re.sub(rb"[*?\[\\ #!]", rb"\\\g<0>", name)


def join_at_stars(runs: list[bytes], step: bytes = b".") -> bytes:
    """A regex for runs with any number of `step` between them.

    An inner run is settled at its first fit. That loses no match, and rules out exponential backtracking.
    """
    if len(runs) == 1:
        return runs[0]
    return runs[0] + b"".join(b"(?>%s*?%s)" % (step, run) for run in runs[1:-1]) + step + b"*" + runs[-1]


def any_of(regexes: Iterable[tuple[bytes, ...]], depth: int = 3) -> bytes:
    """One regex for several, with their first parts shared: fifty `*.ext` rules then look for the dot once."""
    tails: dict[bytes, list[tuple[bytes, ...]]] = {}
    for parts in regexes:
        tails.setdefault(parts[0] if parts else b"", []).append(parts[1:])
    branches = []
    for head, rest in tails.items():
        if not head or len(rest) == 1:
            branches.append(head + b"".join(rest[0]))
        else:
            branches.append(head + (any_of(rest, depth - 1) if depth else b"(?:%s)" % b"|".join(map(b"".join, rest))))
    return b"(?:%s)" % b"|".join(branches)


def _segments(pattern: bytes, by_character: bool) -> list[Segment]:
    if not _SPECIAL.search(pattern):
        return list(pattern.split(b"/"))
    codec = "utf-8" if by_character else "latin-1"
    segments: list[Segment] = []
    name: list[str] = []
    for token in [*_TOKEN.findall(pattern.decode(codec, "surrogateescape")), ""]:
        if token not in ("/", "\\/", ""):
            name.append(token)
            continue
        if len(name) == 1 and name[0].startswith("**"):
            segments += _GLOBSTAR_BEFORE[token]
        else:
            segments.append(_name_segment(name, codec))
        name = []
    return [segment for at, segment in enumerate(segments) if segment is not None or segments[at + 1] is not None]


def _name_segment(tokens: list[str], codec: str) -> Segment:
    if "[" in tokens or "\\" in tokens:
        raise ValueError("an open class, or nothing to escape")
    if not any(token[0] in "*?[" for token in tokens):
        return "".join(token[-1] for token in tokens).encode(codec, "surrogateescape")
    one = CHARACTER if codec == "utf-8" else b"."
    runs: list[list[bytes]] = [[]]
    for token in tokens:
        if token[0] == "*":
            runs.append([])
        elif token[0] == "[":
            runs[-1].append(_class_test(token, codec) + one)
        else:
            runs[-1].append(one if token == "?" else re.escape(token[-1].encode(codec, "surrogateescape")))
    parts = runs[0] if len(runs) == 1 else [*runs[0], b".*", *runs[1]]
    if len(runs) > 2:
        parts.append(join_at_stars([b"", *map(b"".join, runs[2:])]))
    return tuple(parts)


def _class_test(token: str, codec: str) -> bytes:
    """A look-ahead that holds before the characters that `[...]` admits."""
    negated = token[1] in "!^"
    tests = []
    for item in re.findall(_CLASS_ITEM, token[1 + negated : -1], re.DOTALL):
        if item.startswith("[:"):
            if item[2:-2] not in _POSIX_CLASSES:
                raise ValueError("an unknown class")
            tests.append(_POSIX_CLASSES[item[2:-2]])
            continue
        first = item[item[0] == "\\"]
        low, high = (end.encode(codec, "surrogateescape") for end in (first, max(first, item[-1])))
        if len(low) == len(high) == 1:
            tests.append(rb"[\x%02x-\x%02x]" % (low[0], max(low + high)))
        else:
            # UTF-8 sorts as code points do, so a range of characters is a range of byte strings.
            tests.append(b"(?=%s)(?=%s)" % (_bound(low, b"\xff"), _bound(high, b"\x01")))
    return (b"(?!%s)" if negated else b"(?=%s)") % b"|".join(tests)


def _bound(limit: bytes, towards: bytes) -> bytes:
    """Matches text that starts with `limit` or sorts on the side of it where `towards` lies."""
    if not limit:
        return b""
    beyond = rb"(?!\x%02x)[\x%02x-\x%02x]" % (limit[0], *sorted(limit[:1] + towards))
    return rb"(?:\x%02x%s|%s)" % (limit[0], _bound(limit[1:], towards), beyond)
