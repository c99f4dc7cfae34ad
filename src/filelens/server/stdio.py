"""The stdio transport: one JSON-RPC message a line, as the pair of streams that the SDK's server runs on."""

import asyncio
import codecs
import json
import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Self

import mcp_types as types
import pydantic_core
from mcp.shared.message import SessionMessage

from filelens.server.pipes import LONGEST_LINE, LineReader, Writer, claim_standard_streams
from filelens.server.roots import mend_roots

log = logging.getLogger(__name__)

ANSWER_SECONDS = 5
"""How long requests that came before the end of input have to be answered, as in `cat requests | filelens DIR`."""

_PIECE = 1 << 15


class StdioTransport:
    """Serves as both the read stream and the write stream. `on_gone` is called when the client has left."""

    def __init__(self, on_gone: Callable[[], None]) -> None:
        source, sink = claim_standard_streams()
        self._on_gone = on_gone
        self._inbox: asyncio.Queue[SessionMessage | None] = asyncio.Queue()
        self._unanswered: set[object] = set()
        self._input_ended = False
        self._peeked: list[SessionMessage | None] = []
        self.writer = Writer(sink, on_gone)
        self._reader = LineReader(source, self._take_line, self._end_input)

    async def opens_with_handshake(self) -> bool:
        """Waits for the first message, and leaves it to be received."""
        self._peeked.append(first := await self._inbox.get())
        return first is not None and getattr(first.message, "method", None) == "initialize"

    def end(self) -> None:
        """Lets the SDK's loop return."""
        self._inbox.put_nowait(None)

    def _end_input(self) -> None:
        self._input_ended = True
        asyncio.get_running_loop().call_later(ANSWER_SECONDS if self._unanswered else 0, self._on_gone)

    def _settle(self, request_id: object) -> None:
        self._unanswered.discard(request_id)
        if self._input_ended and not self._unanswered:
            self._on_gone()

    def _take_line(self, line: bytes | None) -> None:
        if line is None:
            return self._refuse(None, types.INVALID_REQUEST, f"A message may hold at most {LONGEST_LINE >> 20} MB.")
        line = line.removeprefix(codecs.BOM_UTF8)  # PowerShell and .NET put one before the first message
        try:
            body = pydantic_core.from_json(line)
        except ValueError as error:
            return self._refuse(_parse_loosely(line), types.PARSE_ERROR, f"Parse error: {error}")
        try:
            message = _typed(body)
        except ValueError:
            return self._refuse(body, types.INVALID_REQUEST, "Invalid request: expected one JSON-RPC 2.0 message.")
        if isinstance(message, types.JSONRPCRequest):
            self._unanswered.add(message.id)
        elif isinstance(message, types.JSONRPCNotification) and message.method == "notifications/cancelled":
            self._settle(_valid_id((message.params or {}).get("requestId")))
        if b'"roots"' in line:
            mend_roots(message)
        return self._inbox.put_nowait(SessionMessage(message))

    def _refuse(self, body: Any, code: int, reason: str) -> None:
        log.warning("refused a message: %s", reason)
        request_id = _valid_id(body.get("id")) if isinstance(body, dict) and "method" in body else None
        error = {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": reason}}
        self.writer.write(json.dumps(error).encode() + b"\n")

    async def send(self, item: SessionMessage, /) -> None:
        message = item.message
        for piece in _encoded(message):
            self.writer.write(piece)
        if isinstance(message, types.JSONRPCResponse | types.JSONRPCError):
            self._settle(message.id)

    async def receive(self) -> SessionMessage:
        message = self._peeked.pop() if self._peeked else await self._inbox.get()
        if message is None:
            self.end()  # the SDK reads on after an end that comes before the first request
            raise StopAsyncIteration
        return message

    __anext__ = receive

    def __aiter__(self) -> Self:
        return self

    async def aclose(self) -> None:
        """The descriptors stay open until the process ends."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def _encoded(message: types.JSONRPCMessage) -> Iterator[bytes]:
    """A message's line. A long text comes in pieces, which stay in cache and which the client reads meanwhile."""
    if isinstance(message, types.JSONRPCResponse):
        match message.result:
            case {"content": [{"type": "text", "text": str(text)}], **others} if len(text) > _PIECE:
                result = others | {"content": [{"type": "text", "text": ""}]}
                empty = pydantic_core.to_json({"jsonrpc": "2.0", "id": message.id, "result": result})
                opening, _, closing = empty.rpartition(b'""')
                yield opening + b'"'
                for start in range(0, len(text), _PIECE):
                    yield pydantic_core.to_json(text[start : start + _PIECE])[1:-1]
                yield b'"' + closing + b"\n"
                return
    yield message.__pydantic_serializer__.to_json(message, by_alias=True, exclude_unset=True) + b"\n"


def _typed(body: Any) -> types.JSONRPCMessage:
    if isinstance(body, dict) and "id" in body and not str(body.get("method", "notifications/")).startswith("notif"):
        # Left to the union, a request with a bad id would pass for a notification and get no answer.
        return types.JSONRPCRequest.model_validate(body)
    return types.jsonrpc_message_adapter.validate_python(body, by_name=False)


def _parse_loosely(line: bytes) -> Any:
    """Finds the id of a request that was refused for a lone surrogate or a stray byte, so its sender need not wait."""
    with suppress(ValueError, RecursionError):
        return json.loads(line.decode(errors="replace"))


def _valid_id(value: Any) -> int | str | None:
    return value if type(value) in (int, str) else None
