"""Turns `replace this text with that` into splices, or into an error that says why the place is in doubt."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from filelens.change.text.document import decodes, ending_near, following_endings, utf8, with_ending
from filelens.change.text.forgiving import Forgiven, Place, Quote, occurrences
from filelens.change.text.large import Text
from filelens.change.text.nearest import describe_nearest
from filelens.change.text.splices import Splice
from filelens.errors import InvalidArgument, NotFound
from filelens.kernel.protocol import Stop
from filelens.read.text import Encoding

MOST_SPLICES = 2_000_000
MOST_NEW_BYTES = 512 << 20
_LISTED_PLACES = 20
_NUMBERED_LINE = re.compile(rb" *\d+[\t:]")


class Edit(NamedTuple):
    old: str
    new: str
    replace_all: bool = False
    expected: int = 1
    """How many places `old` must match, unless `replace_all`."""


class Allowance:
    """What one change may still replace. A short request can multiply into more than any memory holds."""

    def __init__(self) -> None:
        self._places, self._new_bytes = MOST_SPLICES, MOST_NEW_BYTES

    def spend(self, places: int, new_bytes: int) -> None:
        self._places -= places
        self._new_bytes -= new_bytes
        if self._places < 0:
            raise InvalidArgument(f"There are over {MOST_SPLICES:,} matches. Change fewer at a time.")
        if self._new_bytes < 0:
            raise InvalidArgument(f"The new text comes to over {MOST_NEW_BYTES >> 20} MB. Change fewer at a time.")


def match_edit(text: Text, edit: Edit, name: str, stop: Stop, allowance: Allowance) -> tuple[list[Splice], Forgiven]:
    """The edit's splices in the text of the file `name`, and what had to be forgiven to place it."""
    old, new = utf8(edit.old), utf8(edit.new)
    if not old:
        lines = text.count(b"\n") + (text[-1:] != b"\n") if text else 0
        raise InvalidArgument(
            f"The old text is empty, so it fits anywhere in {name} ({f'lines 1-{lines}' if lines else 'no lines'}). "
            "Quote the text next to the place, or use write_file."
        )
    single = not edit.replace_all and edit.expected == 1
    most = _LISTED_PLACES + 1 if single else MOST_SPLICES + 1
    quote = Quote(old, new)
    places = _exact_places(text, old, most, single)
    if b"\n" in old and b"\r" not in old and (not places or not single) and b"\r\n" in text:
        # A reader is not shown line endings, so `every place` means those of either kind.
        if not places and text.count(b"\n") == text.count(b"\r\n"):
            places = _exact_places(text, with_ending(old, b"\r\n"), most, single)
        elif either := quote.places(text[:], stop, single):
            places = either if len(either) > len(places) else places
    places = places or quote.places(text[:], stop, single)
    if not places and old.endswith(b"\n") and old.strip() and text[-1:] not in (b"", b"\n"):
        return _match_as_if_ended(text[:], edit, name, stop, allowance)
    if not places:
        raise _missed(text[:], old, new, name)
    allowance.spend(len(places), len(places) * len(new))
    if not single:
        places = _apart(places)
    if not edit.replace_all and len(places) != edit.expected:
        raise _miscounted(text, places, edit.expected, name)
    forgiven = places[0].forgiven
    if forgiven:
        return [quote.splice(text, place) for place in places], forgiven
    splices = [Splice(place.start, place.end, new) for place in places]
    if old == new or with_ending(old, b"\n") != with_ending(new, b"\n"):
        return following_endings(text, splices), forgiven
    # The edit is about line endings, so they go in as given; but an LF that has its CR gets no second one.
    if old.startswith(b"\n") and new.startswith(b"\r"):
        splices = [Splice(a, b, new[1:] if a and text.startswith(b"\r", a - 1) else new) for a, b, _ in splices]
    return splices, forgiven


def _match_as_if_ended(
    text: bytes, edit: Edit, name: str, stop: Stop, allowance: Allowance
) -> tuple[list[Splice], Forgiven]:
    """A reader is not shown that the last line has no ending, and may quote it with one. It still gets none."""
    splices, forgiven = match_edit(text + ending_near(text, len(text)), edit, name, stop, allowance)
    start, end, new = splices.pop()
    if end > len(text) and new.endswith(b"\n"):
        new = new[:-1].removesuffix(b"\r")
    return [*splices, Splice(start, min(end, len(text)), new)], max(forgiven, Forgiven.LINE_ENDINGS)


def _exact_places(text: Text, old: bytes, most: int, overlapping: bool) -> list[Place]:
    starts = islice(occurrences(text, old, 1 if overlapping else len(old)), most)
    return [Place(Forgiven.NOTHING, start, start + len(old)) for start in starts]


def _apart(places: Sequence[Place]) -> list[Place]:
    kept: list[Place] = []
    for place in places:
        if not kept or place.start >= kept[-1].end:
            kept.append(place)
    return kept


def _miscounted(text: Text, places: Sequence[Place], expected: int, name: str) -> InvalidArgument:
    numbers = []
    number, counted = 1, 0
    for place in places[:_LISTED_PLACES]:
        number += text.count(b"\n", counted, place.start)
        counted = place.start
        numbers.append(str(number))
    more = len(places) > _LISTED_PLACES
    where = f"in {name}, at line{'s' * (len(numbers) > 1)} {', '.join(numbers)}{', ...' * more}"
    if expected != 1:
        return InvalidArgument(
            f"The old text matches {len(places)} place{'s' * (len(places) > 1)}, not {expected}, {where}. "
            "Correct the text or the count."
        )
    return InvalidArgument(
        f"The old text matches {f'over {_LISTED_PLACES}' if more else len(places)} places {where}. "
        "Quote more of the lines round the one you mean, or ask for all of them "
        "(replaceAll in edit_file, expected_replacements where the tool has that)."
    )


def _missed(text: bytes, old: bytes, new: bytes, name: str) -> NotFound:
    advice = "Copy it from the file as it is now."
    if "\ufffd".encode() in old:
        advice = "U+FFFD stands for bytes that did not decode: read and edit the file with its `encoding`."
    elif not old.isascii() and not decodes(text, Encoding()):
        advice = "Some of the file's bytes do not decode: read and edit it with its `encoding`, such as cp1252."
    elif b"\n" in old and b"\r" in text and b"\n" not in text.rstrip():
        advice = "The file's lines end in a lone CR: quote each line break as one."
    elif old.strip() and all(map(_NUMBERED_LINE.match, old.splitlines())):
        advice = "If its lines start with the numbers that reading shows, leave those out."
    elif len(new.strip()) > 8 and new not in old and (found := text.find(new)) >= 0:
        number = text.count(b"\n", 0, found) + 1
        advice = f"The new text is there, at line {number}: the edit may have been made already."
    nearest = describe_nearest(text, old) or "Nothing in the file is like it."
    return NotFound(f"The old text is not in {name}. {advice}\n{nearest}")
