"""Tokens that say where a cut reply stopped. They hold no server state and fit only the call that made them.

The checksum catches a mangled or misplaced token. It is no secret: treat a position as the caller's input.
"""

import base64
import io
from collections.abc import Mapping, Sequence
from hashlib import blake2b
from typing import Any

from filelens.errors import InvalidArgument

type Field = int | bytes | str

_CHECK_BYTES = 6
# A model has to copy the token, so it is short: a field's first byte holds its kind and, below _LONG, its length.
_INTEGER, _BYTES, _TEXT = 0, 64, 128
_LONG = 63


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
    except ValueError:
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
        kind, data = _INTEGER, field.to_bytes(field.bit_length() // 8 + 1 if field else 0, signed=True)
    elif isinstance(field, str):
        kind, data = _TEXT, field.encode()
    else:
        kind, data = _BYTES, field
    head = bytes([kind + len(data)]) if len(data) < _LONG else bytes([kind + _LONG]) + len(data).to_bytes(3)
    return head + data


def _unpack(payload: bytes) -> tuple[Field, ...]:
    fields: list[Field] = []
    stream = io.BytesIO(payload)
    while head := stream.read(1):
        kind, length = head[0] & ~_LONG, head[0] & _LONG
        length = int.from_bytes(stream.read(3)) if length == _LONG else length
        data = stream.read(length)
        if len(data) < length or kind > _TEXT or (kind == _INTEGER and length > 16):
            raise ValueError("not a field")
        fields.append(
            int.from_bytes(data, signed=True) if kind == _INTEGER else data.decode() if kind == _TEXT else data
        )
    return tuple(fields)
