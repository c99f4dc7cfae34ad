"""Names that are not quite the one on disk: another case, another Unicode form, another space, or a slip."""

import os
from bisect import bisect_left

from filelens.kernel.anchor import Anchor
from filelens.workspace.paths import display, fold
from filelens.workspace.windows import may_be_short_name

_HINT_CANDIDATES = 2000


def stored_name(directory: Anchor, name: bytes, status: os.stat_result) -> bytes:
    """The name as the directory lists it, on a file system that answers to other spellings too.

    Rules are about that name, so `BUILD` must not get past a rule for `build`.
    """
    if not may_be_short_name(name) and not any(map(directory.has, _other_forms(name))):
        return name
    listed = [os.fsencode(entry.name) for entry in directory.entries()]
    if name in listed:
        return name
    key = fold(name)
    for candidate in [other for other in listed if fold(other) == key] or listed:
        if os.path.samestat(directory.stat(candidate), status):
            return candidate
    raise FileNotFoundError


def may_have_equivalent(name: bytes) -> bool:
    return b" " in name or not name.isascii()


def equivalent(name: bytes, visible: list[bytes]) -> bytes | None:
    """The one name that reads the same, if there is exactly one."""
    key = _as_read(name)
    found = [other for other in visible if may_have_equivalent(other) and _as_read(other) == key]
    return found[0] if len(found) == 1 else None


def nearest(name: bytes, visible: list[bytes]) -> list[bytes]:
    from difflib import get_close_matches

    by_key: dict[str, list[bytes]] = {}
    for other in visible:
        by_key.setdefault(display(fold(other)), []).append(other)
    key, keys = display(fold(name)), sorted(by_key)
    start = max(0, bisect_left(keys, key) - _HINT_CANDIDATES // 2)
    close = get_close_matches(key, keys[start : start + _HINT_CANDIDATES], n=3, cutoff=0.5)
    return [other for found in close for other in by_key[found]][:3]


def _other_forms(name: bytes) -> set[bytes]:
    if name.isascii():
        return {name.swapcase()} - {name}
    from unicodedata import category, normalize

    text = name.decode("utf-8", "surrogateescape")
    # HFS+ passes over format characters, such as a zero-width joiner.
    bare = "".join(character for character in text if category(character) != "Cf")
    forms = (text.swapcase(), normalize("NFC", text), normalize("NFD", text), bare)
    return {form.encode("utf-8", "surrogateescape") for form in forms} - {name, b""}


def _as_read(name: bytes) -> str:
    from unicodedata import category, normalize

    text = normalize("NFC", name.decode("utf-8", "surrogateescape"))
    return "".join(" " if category(character) == "Zs" else character for character in text)
