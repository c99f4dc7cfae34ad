"""A program's two stages in pure Python: needles find candidates, and the `regex` package confirms them."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import groupby, islice
from threading import Thread
from typing import TYPE_CHECKING

from filelens.kernel.pure.files import WINDOW, FileBytes
from filelens.kernel.pure.stop import Stop
from filelens.kernel.records import Needle, Program

if TYPE_CHECKING:
    import regex

_HORIZONTAL, _VERTICAL = r"\t\p{Zs}\u180e", r"\n-\r\x85\u2028\u2029"
_IN_CLASS = {r"\e": r"\x1b", r"\E": "", r"\h": _HORIZONTAL, r"\v": _VERTICAL}
_OUTSIDE = {
    **_IN_CLASS,
    r"\h": f"[{_HORIZONTAL}]",
    r"\H": f"[^{_HORIZONTAL}]",
    r"\v": f"[{_VERTICAL}]",
    r"\V": f"[^{_VERTICAL}]",
    r"\N": r"[^\n]",
    r"\Z": r"(?=\n?\Z)",
    r"\z": r"\Z",
    "{": r"\{",  # Else `a{e}` would ask for a fuzzy match.
}
_ESCAPE = (
    r"\\Q(?P<quoted>.*?)(?:\\E|\Z)|\\(?:x\{|N\{U\+)(?P<hex>[0-9a-fA-F]{1,6})\}|\\c(?P<control>[@-_a-z])"
    r"|\\(?:k[<{']|g\{)(?P<name>-?\w+)[>}']|\\g(?P<number>-?\d+)|\\[pP]\{.*?\}|\\."
)
_OPENING = r"(?P<capture>\((?![?*])|\(\?P?<(?=\w))|\(\?'(?P<group>\w+)'|\(\?(?P<flags>[a-zU]*U[a-z]*)\)|\([?*]"
_QUANTIFIER = r"(?P<quantifier>[*+?]|\{(?:\d+,?\d*|,\d+)\})(?P<mode>[?+]?)|\{"
_LONG_STRING = r"(?P<string>(?:[^\\()\[\]{}*+?|]|\\\W){200})(?![*+?{])"
_TOKEN = re.compile(
    rf"{_LONG_STRING}|{_ESCAPE}|(?P<set>\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\])|{_OPENING}|{_QUANTIFIER}",
    re.S,
)
_UNDECODED = re.compile("[\udc80-\udcff]")
_SHORT_TEXT = 2000
_POLL_SECONDS = 0.05


class GaveUp(Exception):
    """The regex ran out of memory, or of its share of processor time."""


def _escape(token: re.Match[str], known: dict[str, str]) -> str:
    if token["quoted"] is not None:
        return re.escape(token["quoted"])
    if token["hex"]:
        return rf"\U{token['hex']:0>8}"
    if token["control"]:
        return rf"\x{ord(token['control']) & 31:02x}"
    return known.get(token[0], token[0])


def _from_perl(pattern: str) -> str:
    """Rewrites the constructs that `regex` lacks or reads otherwise."""
    ungreedy, groups = False, 0

    def rewrite(token: re.Match[str]) -> str:
        nonlocal ungreedy, groups
        groups += bool(token["capture"] or token["group"])
        if token["group"]:
            return f"(?P<{token['group']}>"
        if reference := token["name"] or token["number"]:
            is_relative = re.fullmatch(r"-[1-9]\d{0,4}", reference, re.ASCII)
            return f"(?P={groups + 1 + int(reference) if is_relative else reference})"
        if token["string"]:
            # Broken up by a test that always holds: `regex` takes cubic time to prepare a long, repetitive string.
            return token[0] + r"(?!\b\B)"
        if token["set"]:
            return re.sub(_ESCAPE, lambda inner: _escape(inner, _IN_CLASS), token[0]).replace("[:digit:]", r"\d")
        if token["flags"]:
            ungreedy, rest = True, token["flags"].replace("U", "")
            return f"(?{rest})" if rest else ""
        if token["quantifier"] and ungreedy:
            return token["quantifier"] + {"": "?", "?": "", "+": "+"}[token["mode"]]
        return _escape(token, _OUTSIDE)

    return _TOKEN.sub(rewrite, pattern)


def _longest_fixed_run(needle: Needle) -> list[bytes]:
    runs = groupby(enumerate(needle.positions), key=lambda item: needle.loops >> item[0] & 1)
    return max(([allowed for _, allowed in run] for loop, run in runs if not loop), key=len)


class Finder:
    """Looks for a program's needles. Loops are left out, because `re` could backtrack on them without a deadline."""

    def __init__(self, needles: tuple[Needle, ...]) -> None:
        runs = [_longest_fixed_run(needle) for needle in needles]
        self._overlap = max(map(len, runs), default=1) - 1
        self._literal = b"".join(runs[0]) if len(runs) == 1 and all(len(each) == 1 for each in runs[0]) else None
        # Plain strings, which a window must hold once lowered: testing for them is many times quicker than `re`.
        lowered = [[set(allowed.lower()) for allowed in run] for run in runs]
        plain = runs and all(len(allowed) == 1 for run in lowered for allowed in run)
        self._lowered = [bytes(min(allowed) for allowed in run) for run in lowered] if plain else []
        choices = (b"(" + b"".join(b"[" + re.escape(allowed) + b"]" for allowed in run) + b")" for run in runs)
        self._search = re.compile(b"|".join(choices)).search

    def may_hold(self, data: bytes | FileBytes) -> bool:
        if self._literal is not None or not self._lowered or not isinstance(data, bytes):
            return True
        lowered = data.lower()
        return any(string in lowered for string in self._lowered)

    def find(self, data: bytes | FileBytes, start: int, end: int) -> tuple[int, bool]:
        """Where a needle next occurs (-1 if nowhere), and whether it is the first needle."""
        if isinstance(data, bytes):
            if self._literal is not None:
                return data.find(self._literal, start, end), True
            found = self._search(data, start, end)
            return (found.start(), found.lastindex == 1) if found else (-1, False)
        step = 256
        while start < end:
            piece = data[start : min(start + step + self._overlap, end)]
            at, first = self.find(piece, 0, len(piece)) if self.may_hold(piece) else (-1, False)
            if at >= 0:
                return start + at, first
            start, step = start + step, min(step * 4, WINDOW)
        return -1, False


class Regex:
    def __init__(self, program: Program) -> None:
        self._source = program.regex
        if not program.exact:
            _ = self.compiled

    @cached_property
    def compiled(self) -> regex.Pattern[str]:
        import regex

        try:
            return regex.compile(_from_perl(self._source), regex.MULTILINE | regex.VERSION0)
        except regex.error as error:
            message, position = error.msg, error.pos or 0  # type: ignore[attr-defined]
            raise ValueError(message, min(position, len(self._source))) from None
        except RecursionError, OverflowError:
            raise ValueError("the pattern is too large", 0) from None

    def spans(self, data: bytes, stop: Stop, most: int | None = None) -> Iterator[tuple[int, ...]]:
        """Each match's byte span, then its groups'. Raises TimeoutError once stopped, or GaveUp."""
        exact = data.decode(errors="surrogateescape")
        shown = exact if data.isascii() else _UNDECODED.sub("\ufffd", exact)
        seen_characters = seen_bytes = 0

        def to_bytes(position: int) -> int:
            nonlocal seen_characters, seen_bytes
            if position < 0 or len(exact) == len(data):
                return position
            low, high = sorted((position, seen_characters))
            between = len(exact[low:high].encode(errors="surrogateescape"))
            seen_bytes += between if position > seen_characters else -between
            seen_characters = position
            return seen_bytes

        for match in self._matches(shown, stop, most):
            yield tuple(to_bytes(edge) for span in match.regs for edge in span)

    def _matches(self, text: str, stop: Stop, most: int | None) -> list[regex.Match[str]]:
        """`regex` cannot be cancelled, and on a long text it overshoots its timeout: hard work is left to a thread."""

        def find(seconds: float) -> list[regex.Match[str]]:
            timeout = None if seconds == math.inf else max(seconds, 0)
            return list(islice(self.compiled.finditer(text, timeout=timeout, concurrent=True), most))

        if stop.is_set():
            raise TimeoutError
        if len(text) <= _SHORT_TEXT:
            with suppress(TimeoutError):
                return find(_POLL_SECONDS)
        found: list[list[regex.Match[str]]] = []

        def work() -> None:
            with suppress(TimeoutError, MemoryError):
                found.append(find(stop.remaining()))

        worker = Thread(target=work, name="filelens-regex", daemon=True)
        worker.start()
        while worker.is_alive() and not stop.is_set():
            worker.join(_POLL_SECONDS)
        if not found:
            raise TimeoutError if stop.is_set() else GaveUp
        return found[0]
