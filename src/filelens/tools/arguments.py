"""Reads a call's arguments by their declared types, forgiving the slips that models and shells make."""

import json
import re
import reprlib
from collections.abc import Mapping
from typing import Any

from filelens.errors import InvalidArgument
from filelens.tools.declaration import Param

LARGEST_INTEGER = 2**53
LONGEST_LIST = 10_000
_INTEGER = re.compile(r"\s*([+-]?[0-9]{1,30})(?:\.0*)?\s*")
_TRUTHS = {"true": True, "false": False, "1": True, "0": False}


def read_arguments(params: tuple[Param, ...], given: Mapping[str, Any], within: str = "") -> dict[str, Any]:
    """A value for every parameter, under its declared name."""
    declared = {param.name: param for param in params}
    found: dict[str, Any] = {}
    for key, raw in given.items():
        if raw is None:
            continue
        param = declared.get(key) or _respelled(params, key, within)
        value = _read(param, raw, within + param.name)
        if value is not None and found.setdefault(param.name, value) != value:
            raise InvalidArgument(f"`{within}{param.name}` is given twice, with different values. Give it once.")
    for param in params:
        if param.required and param.name not in found:
            raise InvalidArgument(f"`{within}{param.name}` is required. {_valid(params)}")
    return {name: found.get(name, param.default) for name, param in declared.items()}


def _respelled(params: tuple[Param, ...], key: str, within: str) -> Param:
    for param in params:
        if _fold(param.name) == _fold(key):
            return param
    raise InvalidArgument(f"Unknown argument {reprlib.repr(within + key)}. {_valid(params)}")


def _fold(name: str) -> str:
    return name.replace("_", "").lower()


def _valid(params: tuple[Param, ...]) -> str:
    names = ", ".join(param.name for param in params if not param.hidden)
    return f"Valid arguments: {names}." if names else "This tool takes no arguments."


def _read(param: Param, raw: Any, label: str) -> Any:
    if (param.choices or param.kind is not str) and raw == "null":
        return None  # from a client that makes a string of every value
    if raw == "" and (param.many or param.choices or param.kind is not str):
        return None  # a blank field in a form
    if not param.many:
        return _read_one(param, raw, label)
    # A glob such as "[0]" is valid JSON too, so a string counts as a list only if it holds the declared kind.
    parsed = _parse_json(raw)
    if isinstance(parsed, list) and (not parsed or any(isinstance(item, param.kind) for item in parsed)):
        raw = parsed
    items = raw if isinstance(raw, list | tuple) else [raw]
    if len(items) > LONGEST_LIST:
        raise InvalidArgument(f"`{label}` holds {len(items):,} items, and no list may pass {LONGEST_LIST:,}. Split it.")
    return [_read_one(param, item, f"{label}[{number}]") for number, item in enumerate(items) if item is not None]


def _read_one(param: Param, raw: Any, label: str) -> Any:
    if param.kind is str:
        return _read_text(param, raw, label)
    if param.kind is int:
        return _read_integer(param, raw, label)
    if param.kind is bool:
        truth = _TRUTHS.get(str(raw).strip().lower()) if isinstance(raw, str | int) else None
        if truth is None:
            raise _wrong(label, "true or false", raw)
        return truth
    fields = _parse_json(raw)
    if not isinstance(fields, dict):
        raise _wrong(label, "an object with the keys " + ", ".join(field.name for field in param.fields), raw)
    return read_arguments(param.fields, fields, label + ".")


def _read_text(param: Param, raw: Any, label: str) -> str:
    # A float is refused: 1.10 would be read as "1.1", which is not what was meant.
    if isinstance(raw, int):
        raw = json.dumps(raw)
    if not isinstance(raw, str):
        raise _wrong(label, "a string", raw)
    if param.maximum is not None and len(raw) > param.maximum:
        raise _wrong(label, f"at most {param.maximum:,} characters", raw)
    if param.choices:
        for choice in param.choices:
            if _fold(choice) == _fold(raw):
                return choice
        raise _wrong(label, "one of " + ", ".join(param.choices), raw)
    if not raw.isascii():
        try:
            raw.encode()
        except UnicodeEncodeError:
            raise _wrong(label, "valid Unicode text", raw) from None
    return raw


def _read_integer(param: Param, raw: Any, label: str) -> int:
    if type(raw) is int or (isinstance(raw, float) and raw.is_integer()):
        number = int(raw)
    elif isinstance(raw, str) and (digits := _INTEGER.fullmatch(raw)):
        number = int(digits[1])
    else:
        raise _wrong(label, "a whole number", raw)
    if number < (least := -LARGEST_INTEGER if param.minimum is None else param.minimum):
        raise _wrong(label, f"at least {least}", raw)
    if number > (most := LARGEST_INTEGER if param.maximum is None else param.maximum):
        raise _wrong(label, f"at most {most}", raw)
    return number


def _parse_json(raw: Any) -> Any:
    if isinstance(raw, str) and raw.lstrip().startswith(("[", "{")):
        try:
            return json.loads(raw, strict=False)
        except ValueError, RecursionError:
            pass
    return raw


def _wrong(label: str, wanted: str, raw: Any) -> InvalidArgument:
    return InvalidArgument(f"`{label}` must be {wanted}, not {reprlib.repr(raw)}.")
