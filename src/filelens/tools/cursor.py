"""Tokens that say where a cut reply stopped. They hold no server state and fit only the call that made them.

The checksum catches a mangled or misplaced token. It is no secret: treat a position as the caller's input.
"""

from __future__ import annotations

import base64
import struct
from collections.abc import Mapping, Sequence
from hashlib import blake2b
from typing import Any

from filelens.errors import InvalidArgument

Field = int | bytes | str

_CHECK_BYTES = 6
_HEAD = struct.Struct(">cH")
_KINDS: dict[bytes, type] = {b"i": int, b"b": bytes, b"s": str}


def encode(tool: str, arguments: Mapping[str, Any], position: Sequence[Field]) -> str:
    payload = b"".join(map(_pack, position))
    return base64.urlsafe_b64encode(_checksum(tool, arguments, payload) + payload).rstrip(b"=").decode()


def decode(tool: str, arguments: Mapping[str, Any], token: str, kinds: Sequence[type]) -> tuple[Any, ...]:
    """The position in a token, which must have fields of just these kinds."""
    try:
        token = token.strip()
        data = base64.b64decode(token + "=" * (-len(token) % 4), altchars=b"-_", validate=True)
        payload = data[_CHECK_BYTES:]
        if data[:_CHECK_BYTES] == _checksum(tool, arguments, payload):
            position = _unpack(payload)
            if [type(field) for field in position] == list(kinds):
                return position
    except (ValueError, KeyError, struct.error):
        pass
    raise InvalidArgument(
        "This cursor does not belong to this call. Repeat the call that gave it, with the same arguments "
        "and the cursor copied exactly, or leave `cursor` out to start again."
    )


def _checksum(tool: str, arguments: Mapping[str, Any], payload: bytes) -> bytes:
    bound = [(name, value) for name, value in arguments.items() if name != "cursor"]
    return blake2b(ascii((tool, bound, payload)).encode(), digest_size=_CHECK_BYTES).digest()


def _pack(field: Field) -> bytes:
    if isinstance(field, int):
        tag, data = b"i", field.to_bytes(field.bit_length() // 8 + 1, signed=True)
    elif isinstance(field, str):
        tag, data = b"s", field.encode()
    else:
        tag, data = b"b", field
    return _HEAD.pack(tag, len(data)) + data


def _unpack(payload: bytes) -> tuple[Field, ...]:
    fields: list[Field] = []
    end = 0
    while end < len(payload):
        tag, length = _HEAD.unpack_from(payload, end)
        start, end = end + _HEAD.size, end + _HEAD.size + length
        kind, data = _KINDS[tag], payload[start:end]
        if len(data) < length or (kind is int and length > 16):
            raise ValueError(length)
        fields.append(int.from_bytes(data, signed=True) if kind is int else data.decode() if kind is str else data)
    return tuple(fields)
