"""Reads a Perl-style regex as the runs of bytes that its matches can be.

The reading may allow more than the regex does, never less. Syntax that it does not know raises Unplannable.
"""

import re
from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple

MAX_RUNS = 64
MAX_ALTERNATIVES = 512
_MAX_COPIES = 24
_MAX_STEPS = 4096
_MAX_DEPTH = 60


class Unplannable(Exception):
    pass


class Step(NamedTuple):
    """One byte of a match."""

    mask: int
    """Bit N allows byte N."""
    wide: bool = False
    """A character outside ASCII may stand here instead."""
    folds: bool = False
    """The long s or the Kelvin sign may stand here: they are the only other cases of ASCII letters."""
    loop: bool = False
    """Any number of these, or none."""


type Run = tuple[Step | None, ...]
"""Steps that follow one another; None is a stretch about which nothing is known."""

_UNKNOWN: list[Run] = [(None,)]
_NOTHING: list[Run] = [()]


def _span(first: int, last: int) -> int:
    return (1 << last + 1) - (1 << first)


def _mask(ranges: str) -> int:
    return sum(_span(ord(first), ord(last)) for first, last in zip(ranges[::2], ranges[1::2], strict=True))


ASCII, LF = _span(0, 127), 1 << 10
_UPPER, _LOWER, _S_AND_K = _mask("AZ"), _mask("az"), _mask("KKSSkkss")
_SHORTHANDS = {"d": _mask("09"), "w": _mask("09AZ__az"), "s": _mask("\t\r  "), "h": _mask("\t\t  "), "v": _mask("\n\r")}
_POSIX = {
    "alnum": _mask("09AZaz"),
    "alpha": _UPPER | _LOWER,
    "blank": _SHORTHANDS["h"],
    "digit": _SHORTHANDS["d"],
    "lower": _LOWER,
    "space": _SHORTHANDS["s"],
    "upper": _UPPER,
    "word": _SHORTHANDS["w"],
    "xdigit": _mask("09AFaf"),
}
_CONTROLS = {"a": "\a", "e": "\x1b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}

# Left as text for `re` to compile on first use: a literal search never pays for them.
_QUOTED = r"(?s)\\Q(.*?)(?:\\E|\Z)|\\."
_QUANTIFIER = r"(?:([*+?])|\{(\d+)(,?)(\d*)\})[?+]?"
_GROUP = r"\((?:\?(?:(?P<look><?[=!])|P?<\w+>|[>|]|(?P<on>[imsU]*)(?:-(?P<off>[imsU]*))?(?P<end>[:)]))|(?![?*]))"
_HEX = r"x(?:\{([0-9a-fA-F]{1,6})\}|([0-9a-fA-F]{2}))"
_PROPERTY = r"[pP](?:\{[^}]*\}|[A-Za-z])"
_REFERENCE = r"\d+|k<\w+>|[RX]"


def _both_cases(mask: int) -> int:
    return mask | (mask & _UPPER) << 32 | (mask & _LOWER) >> 32


@lru_cache(maxsize=1024)
def _character(character: str, ignore_case: bool) -> tuple[Step, ...]:
    if character.isascii():
        mask = _both_cases(1 << ord(character)) if ignore_case else 1 << ord(character)
        return (Step(mask, folds=ignore_case and bool(mask & _S_AND_K)),)
    # Later Unicode versions give cases to more letters, so only the ideographic and Hangul blocks count as caseless.
    if character == "\ufffd" or (
        ignore_case and not ("\u3000" <= character < "\ua000" or "\uac00" <= character < "\ud800")
    ):
        return (Step(_S_AND_K if character in "\u017f\u212a" else 0, wide=True),)
    return tuple(Step(1 << byte) for byte in character.encode(errors="surrogatepass"))


def literal_runs(text: str, ignore_case: bool) -> list[Run]:
    return [tuple(step for character in text for step in _character(character, ignore_case))]


def alphabet_of(runs: list[Run]) -> int:
    return reduce(or_, (step.mask if step else ASCII for run in runs for step in run), 0)


def _joined(heads: list[Run], tails: list[Run]) -> list[Run]:
    too_many = len(heads) * len(tails) > MAX_RUNS and min(len(heads), len(tails)) > 1
    if too_many or len(heads[0]) + max(map(len, tails)) > _MAX_STEPS:
        return [head if head[-1:] == (None,) else (*head, None) for head in heads]
    return [head + tail for head in heads for tail in tails]


def _repeated(runs: list[Run], least: int, most: int | None) -> list[Run]:
    if len(runs) == 1 and len(runs[0]) == 1 and (step := runs[0][0]) and not step.loop:
        if (least, most) == (0, 1) and step.mask.bit_count() <= 2 and not step.wide:
            return [(), (step,)]
        copies = min(least, _MAX_COPIES)
        return [(step,) * copies + (step._replace(loop=True),) * (most != copies)]
    if (least, most) == (0, 1) and len(runs) < MAX_RUNS:
        return _NOTHING + runs
    result = _NOTHING
    for _ in range(copies := min(least, 4)):
        result = _joined(result, runs)
    return result if most == copies else _joined(result, _UNKNOWN)


class Parser:
    def __init__(self, pattern: str, ignore_case: bool) -> None:
        self._text = re.sub(_QUOTED, self._unquote, pattern) if "\\Q" in pattern else pattern
        self._at = 0
        self._ignore_case = ignore_case
        self.ascii_safe = pattern.isascii()
        """On ASCII text the pattern means the same without Unicode rules."""
        self.alphabet = 0
        """The mask of the ASCII bytes that a match may hold or look past."""

    @staticmethod
    def _unquote(found: re.Match[str]) -> str:
        return found[0] if found[1] is None else "".join(rf"\x{{{ord(character):x}}}" for character in found[1])

    def runs(self) -> list[Run]:
        runs = self._alternatives(0)
        if self._at < len(self._text):
            raise Unplannable
        return runs

    def _peek(self) -> str:
        return self._text[self._at : self._at + 1]

    def _next(self) -> str:
        if not (character := self._peek()):
            raise Unplannable
        self._at += 1
        return character

    def _take(self, pattern: str) -> re.Match[str] | None:
        if found := re.compile(pattern, re.ASCII).match(self._text, self._at):
            self._at = found.end()
        return found

    def _alternatives(self, depth: int) -> list[Run]:
        if depth > _MAX_DEPTH:
            raise Unplannable
        runs = list(self._sequence(depth))
        while self._peek() == "|":
            self._at += 1
            runs += self._sequence(depth)
        return runs if len(runs) <= MAX_ALTERNATIVES else _UNKNOWN

    def _sequence(self, depth: int) -> list[Run]:
        runs = _NOTHING
        while self._peek() not in ("", "|", ")"):
            if self._peek() == "(":
                item = self._group(depth)
            else:
                item = self._atom()
                self.alphabet |= alphabet_of(item)
            if self._peek() in "*+?{" and (found := self._take(_QUANTIFIER)):
                sign, least, comma, most = found.groups()
                if sign:
                    item = _repeated(item, int(sign == "+"), 1 if sign == "?" else None)
                elif len(least) > 5 or len(most) > 5:
                    raise Unplannable
                else:
                    item = _repeated(item, int(least), int(most) if most else None if comma else int(least))
            runs = _joined(runs, item)
        return runs

    def _atom(self) -> list[Run]:
        character = self._next()
        if character in "*+?" or (character == "{" and self._take(r"[\d,\s]")):
            raise Unplannable
        if character in "^$":
            return _NOTHING
        if character == ".":
            return [(Step(ASCII, wide=True),)]
        if character == "[":
            return [(self._set(),)]
        if character != "\\":
            return [_character(character, self._ignore_case)]
        if self._take("[bBAzZK]"):
            return _NOTHING
        if self._take(_REFERENCE):
            self.ascii_safe = False
            return _UNKNOWN
        escaped = self._escape()
        if isinstance(escaped, str):
            return [_character(escaped, self._ignore_case)]
        return [(Step(ASCII if escaped is None else escaped, wide=True),)]

    def _group(self, depth: int) -> list[Run]:
        if not (found := self._take(_GROUP)):
            raise Unplannable
        outer = self._ignore_case
        self._ignore_case = (outer or "i" in (found["on"] or "")) and "i" not in (found["off"] or "")
        if found["end"] == ")":
            return _NOTHING
        runs = self._alternatives(depth + 1)
        self._next()
        self._ignore_case = outer
        self.alphabet |= ASCII if found["look"] else 0
        return _NOTHING if found["look"] else runs

    def _escape(self) -> str | int | None:
        """After a backslash: a character, or a class's ASCII members, or None for a class whose members are unknown."""
        if found := self._take(_HEX):
            code = int(found[1] or found[2], 16)
            self.ascii_safe &= code < 128
            if code > 0x10FFFF:
                raise Unplannable
            return chr(code)
        if self._take(_PROPERTY):
            self.ascii_safe = False
            return None
        letter = self._next()
        if not letter.isalnum():
            return letter
        if letter in _CONTROLS:
            return _CONTROLS[letter]
        if letter.isascii() and letter.lower() in _SHORTHANDS:
            return _SHORTHANDS[letter] if letter.islower() else ASCII & ~_SHORTHANDS[letter.lower()]
        raise Unplannable

    def _member(self) -> str | int | None:
        if found := self._take(r"\[:(\w+):\]"):
            if found[1] in _POSIX and not self._ignore_case:
                return _POSIX[found[1]]
            self.ascii_safe = False
            return None
        if self._take(r"\[[:.=]"):
            raise Unplannable
        character = self._next()
        return self._escape() if character == "\\" else character

    def _set(self) -> Step:
        negated = bool(self._take(r"\^"))
        mask, wide, certain, opened = 0, negated, True, self._at
        while self._peek() != "]" or self._at == opened:
            first = last = self._member()
            if self._take(r"-(?!\])"):
                last = self._member()
                if not (isinstance(first, str) and isinstance(last, str) and first <= last):
                    raise Unplannable
            if isinstance(first, str) and isinstance(last, str):
                mask |= _span(min(ord(first), 128), min(ord(last), 128)) & ASCII
                wide |= not last.isascii()
                certain &= last.isascii() or not self._ignore_case
            else:
                mask |= first if isinstance(first, int) else 0
                wide, certain = True, certain and first is not None
        self._at += 1
        mask = _both_cases(mask) if self._ignore_case else mask
        mask = ASCII if not certain else ASCII & ~mask if negated else mask
        return Step(mask, wide, self._ignore_case and bool(mask & _S_AND_K))
