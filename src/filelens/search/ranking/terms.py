"""Turns a question into terms. Each is a regex for a word in any inflection, also inside an identifier."""

import re
from typing import NamedTuple

import snowballstemmer  # type: ignore[import-untyped]

MOST_TERMS = 16

_STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being between both but by can could did do
    does doing done each either for from had has have he her here him his how i if in into is it its itself just me may
    might more must my no nor not of on only onto or other our s shall she should so some such t than that the their
    them then there these they this those through to too upon us very via was we were what whatever when where whether
    which while who whom whose why will with within would you your""".split()  # noqa: SIM905
)
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""Thai, kana and Han, which put no spaces between words."""
_TOKEN = re.compile(rf"[{_UNSPACED}]+|[^\W{_UNSPACED}]+")
_HUMP = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
# Choices stay inside look-aheads, so that the planner sees one plain string to look for.
_WORD_START = r"(?=(?<![A-Za-z])|(?<=[a-z])(?=[A-Z])|(?=[A-Z][a-z]))"
_WORD_END = r"(?:(?![A-Za-z])|(?<=[a-z])(?=[A-Z])|(?=[A-Z][a-z]))"
_ENDINGS = "[bdglmnprt]?(?:e[dr]s?|ors?|ings?|ions?|able|ment)|e?s?"
_LONGEST_TERM = 60


class Term(NamedTuple):
    word: str
    """As asked, in lower case."""
    core: str
    """What all its inflections start with."""
    regex: str
    is_compound: bool = False
    """A whole identifier. Its parts are terms too."""


def terms_of(question: str) -> list[Term]:
    """In the order asked. Words such as `the` count only when there is nothing else."""
    words: list[str] = []
    compounds: list[Term] = []
    for token in _TOKEN.findall(question):
        if re.match(f"[{_UNSPACED}]", token):
            words += [token[at : at + 2] for at in range(max(1, len(token) - 1))]
            continue
        parts = [part[:_LONGEST_TERM] for part in words_of(token)]
        words += parts
        if len(parts) > 1 and len(token) <= _LONGEST_TERM:
            whole = token.strip("_").lower()
            compounds.append(Term(whole, whole, _any_case(whole), is_compound=True))
    telling = [word for word in words if word not in _STOP_WORDS and (len(word) > 1 or not word.isascii())]
    stemmer = snowballstemmer.stemmer("english")
    terms = [_term(word, stemmer.stemWord(word)) for word in dict.fromkeys(telling or words)] + compounds
    unique = list({term.core: term for term in terms}.values())
    kept = sorted(unique, key=lambda term: -len(term.core))[:MOST_TERMS]
    return [term for term in unique if term in kept]


def side_by_side(first: Term, second: Term) -> Term:
    """Two words as a phrase or an identifier. Each spelling is written out, so that the index can look it up."""
    stem = snowballstemmer.stemmer("english").stemWord(first.word)
    plain = stem[:-1] + "y" if stem.endswith("i") else stem + "e" * first.word.startswith(stem + "e")
    spellings = [f"{word}{gap}{second.core}" for word in sorted({first.word, plain}) for gap in ("_", " ", "")]
    return Term(spellings[0], spellings[0], "|".join(map(_any_case, spellings)), is_compound=True)


def words_of(name: str) -> list[str]:
    """The words in a path or an identifier, in lower case."""
    return [part.lower() for token in _TOKEN.findall(name) for part in _HUMP.split(token) if part]


def _term(word: str, stem: str) -> Term:
    if re.match(f"[{_UNSPACED}]", word):
        return Term(word, word, word)
    if word.isdigit():
        return Term(word, word, rf"(?<!\d){word}(?!\d)")
    core, turn = next(stem[:end] for end in range(len(stem), -1, -1) if word.startswith(stem[:end])), ""
    if len(stem) > 3 and stem.endswith("i") and not word.endswith("i"):  # retry, retried
        core, turn = stem[:-1], "[iy]"
    elif len(core) > 3 and core.endswith("e"):  # parse, parsing
        core, turn = core[:-1], "[eia]" if len(core) > 5 else ""
    elif len(core) < 3:
        core = word
    if len(core) + bool(turn) > 4:
        return Term(word, core, f"{_WORD_START}{_any_case(core)}(?=(?i:{turn}))")
    # A short stem starts too many other words, so its endings are spelt out.
    endings = f"{turn}(?:{_ENDINGS})|{re.escape(word[len(core) :])}"
    return Term(word, core, f"{_WORD_START}{_any_case(core)}(?=(?i:{endings}){_WORD_END})")


def _any_case(text: str) -> str:
    """For ASCII, `(?i)` would also admit the Kelvin sign and the long s, which makes a scan slower."""
    if not text.isascii():
        return f"(?i:{re.escape(text)})"
    return "".join(f"[{letter}{letter.upper()}]" if letter.isalpha() else letter for letter in text)
