"""After a miss, finds the lines that the caller most likely meant. Rare words narrow the file to a few windows."""

import re
from collections import Counter
from difflib import SequenceMatcher
from itertools import islice

from filelens.change.text.forgiving import occurrences, split_lines

_WORD = re.compile(rb"[\w\x80-\xff]+|[^\w\s]+")
_CLUES = 48
_SEARCHED_BYTES = 64 << 20
"""How much text the searches for all clues may cover together; a huge file is searched for fewer."""
_PLACES_A_CLUE = 400
_FINALISTS = 8
_SHOWN_LINES = 12
_SHOWN_WIDTH = 240
_LOOK_ALIKE_CHARS = 4


def describe_nearest(text: bytes, old: bytes) -> str:
    """The nearest lines, numbered, and the first that differs; empty if nothing is alike."""
    quoted = split_lines(old.strip(b"\r\n"))
    windows = [
        (number, _window(text, offset, above, len(quoted))) for number, offset, above in _candidates(text, quoted)
    ]
    if not windows:
        return ""
    first, lines = max(windows, key=lambda window: _likeness(quoted, window[1]))
    pairs = list(zip(quoted, lines, strict=False))
    differing = [index for index, (a, b) in enumerate(pairs) if a.strip() != b.strip()]
    differs = (differing or [index for index, (a, b) in enumerate(pairs) if a != b] or [len(pairs) - 1])[0]
    skipped = max(0, min(differs - _SHOWN_LINES // 2, len(pairs) - _SHOWN_LINES))
    shown = [
        f"{first + index + 1:6}\t{_near(actual, wanted).decode(errors='replace')}"
        for index, (wanted, actual) in islice(enumerate(pairs), skipped, skipped + _SHOWN_LINES)
    ]
    what = f"differs{_look_alike(*pairs[differs])}" if differing else "differs in white space"
    return "\n".join([f"The nearest text, where line {first + differs + 1} {what}:", *shown])


def _look_alike(wanted: bytes, line: bytes) -> str:
    """Spells out a small difference that may not show: another kind of space or quote, or another Unicode form."""
    quoted, actual = (text.strip().decode(errors="ignore") for text in (wanted[:_SHOWN_WIDTH], _near(line, wanted)))
    for tag, a, a_end, b, b_end in SequenceMatcher(None, quoted, actual, autojunk=False).get_opcodes():
        given, found = quoted[a:a_end], actual[b:b_end]
        if tag != "equal" and len(given + found) <= _LOOK_ALIKE_CHARS and not (given + found).isascii():
            return f" (it has {found!a} for {given!a})"
    return ""


def _candidates(text: bytes, quoted: list[bytes]) -> list[tuple[int, int, int]]:
    """Likely first lines: the index, an offset in a later line, and how many lines above that one it is."""
    lines = {line.strip(): index for index, line in reversed(list(enumerate(quoted))) if line.strip()}
    words = {word: index for line, index in lines.items() for word in _WORD.findall(line[:_SHOWN_WIDTH])}
    # A misspelt word still shares a half with the right one.
    halves = {
        half: index
        for word, index in words.items()
        if len(word) > 3
        for half in (word[: len(word) // 2], word[len(word) // 2 :])
    }
    share = max(2, min(_CLUES, _SEARCHED_BYTES // (len(text) + 1)) // 3)
    clues = {clue: kind[clue] for kind in (halves, words, lines) for clue in sorted(kind, key=len)[-share:]}
    hits = []
    for clue, index in clues.items():
        found = list(islice(occurrences(text, clue, len(clue)), _PLACES_A_CLUE))
        hits += [(offset, index, min(len(clue), 20) / len(found)) for offset in found]
    votes: dict[int, float] = {}
    seen_at = {}
    number = counted = 0
    for offset, index, weight in sorted(hits):
        number += text.count(b"\n", counted, offset)
        counted = offset
        first = max(0, number - index)
        votes[first] = votes.get(first, 0) + weight
        seen_at[first] = offset, number - first
    return [(first, *seen_at[first]) for first, _ in Counter(votes).most_common(_FINALISTS)]


def _window(text: bytes, offset: int, above: int, count: int) -> list[bytes]:
    for _ in range(above + 1):
        offset = text.rfind(b"\n", 0, offset)
    lines: list[bytes] = []
    while len(lines) < count and offset + 1 < len(text):
        start, offset = offset + 1, text.find(b"\n", offset + 1)
        offset = len(text) if offset < 0 else offset
        lines.append(text[start:offset].removesuffix(b"\r"))
    return lines


def _likeness(quoted: list[bytes], lines: list[bytes]) -> float:
    pairs = [(a.strip(), b.strip()) for a, b in zip(quoted, lines, strict=False)]
    unequal = [(a, b) for a, b in pairs if a != b]
    ratios = (SequenceMatcher(None, a[:_SHOWN_WIDTH], _near(b, a)).ratio() for a, b in unequal[:4])
    return len(pairs) - len(unequal) + sum(ratios)


def _near(line: bytes, wanted: bytes) -> bytes:
    """A long line is clipped to a window round the longest word that it shares with `wanted`."""
    if len(line) <= _SHOWN_WIDTH:
        return line
    words = sorted(_WORD.findall(wanted[:_SHOWN_WIDTH]), key=len, reverse=True)
    found = next((offset for word in words if (offset := line.find(word)) >= 0), 0)
    start = max(0, found - _SHOWN_WIDTH // 2)
    end = start + _SHOWN_WIDTH
    return b"..." * (start > 0) + line[start:end] + b"..." * (end < len(line))
