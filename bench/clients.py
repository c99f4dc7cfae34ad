"""Lean MCP clients, so that a timing holds the server's work and little of the client's."""

import http.client
import itertools
import json
import re
import secrets
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

Json = dict[str, Any]

VERSION = "2025-06-18"


class CallFailed(Exception):
    pass


class Client:
    """One request at a time. A subclass moves the bytes."""

    def __init__(self) -> None:
        self._ids = itertools.count(1)

    def _exchange(self, request: bytes, expects_answer: bool) -> bytes:
        raise NotImplementedError

    def initialize(self) -> Json:
        hello = {"protocolVersion": VERSION, "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        result = self.request("initialize", hello)[1]
        self._exchange(b'{"jsonrpc":"2.0","method":"notifications/initialized"}', False)
        return result

    def request(self, method: str, params: Json | None = None) -> tuple[float, Json]:
        """The seconds from the request's first byte to the answer's last, and the result."""
        request = json.dumps({"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params or {}})
        started = time.perf_counter()
        line = self._exchange(request.encode(), True)
        elapsed = time.perf_counter() - started
        answer = json.loads(line or "{}")
        if "result" not in answer:
            raise CallFailed(f"{method}: {answer or 'the server has gone'}")
        return elapsed, answer["result"]

    def timed(self, tool: str, /, **arguments: Any) -> tuple[float, str]:
        """The seconds that a call took and its text. An error reply raises CallFailed."""
        elapsed, result = self.request("tools/call", {"name": tool, "arguments": arguments})
        text = "\n".join(block["text"] for block in result["content"] if block["type"] == "text")
        if result.get("isError"):
            raise CallFailed(f"{tool}: {text}")
        return elapsed, text

    def call(self, tool: str, /, **arguments: Any) -> str:
        return self.timed(tool, **arguments)[1]


class Process:
    """A server's process, which ends with the `with`. Its figures come from Linux's /proc."""

    process: subprocess.Popen[bytes]

    def _megabytes(self, field: str) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0]) / 1024

    def rss_mb(self) -> float:
        return self._megabytes("VmRSS")

    def peak_rss_mb(self) -> float:
        return self._megabytes("VmHWM")

    def descriptors(self) -> int:
        return len(list(Path(f"/proc/{self.process.pid}/fd").iterdir()))

    def close(self) -> None:
        self.process.terminate()
        try:
            self.process.communicate(timeout=10)
        finally:
            self.process.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class StdioClient(Client, Process):
    """Starts and initializes any stdio server."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self.process = subprocess.Popen(
            command, 1 << 20, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        )
        self.hello = self.initialize()

    def _exchange(self, request: bytes, expects_answer: bool) -> bytes:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(request + b"\n")
        self.process.stdin.flush()
        return self.process.stdout.readline() if expects_answer else b""


class HttpClient(Client):
    """One session on one kept-alive connection."""

    def __init__(self, port: int, token: str) -> None:
        super().__init__()
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self._headers = {
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": VERSION,
        }
        self.initialize()

    def _exchange(self, request: bytes, expects_answer: bool) -> bytes:
        self._connection.request("POST", "/mcp", request, self._headers)
        response = self._connection.getresponse()
        body = response.read()
        if response.status >= 300:
            raise CallFailed(f"HTTP {response.status}: {body!r}")
        if session := response.getheader("mcp-session-id"):
            self._headers["Mcp-Session-Id"] = session
        return body if body.startswith(b"{") else body.rpartition(b"\ndata: ")[2]


class HttpServer(Process):
    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self.token = secrets.token_hex()
        self.process = subprocess.Popen(
            [*command, "--http", "--no-ui", "--port", "0"],
            stderr=subprocess.PIPE,
            env={**environment, "FILELENS_TOKEN": self.token},
        )
        assert self.process.stderr
        greeting = self.process.stderr.readline()
        if (address := re.search(rb":(\d+)/mcp", greeting)) is None:
            raise CallFailed(greeting.decode())
        self.port = int(address[1])

    def client(self) -> HttpClient:
        return HttpClient(self.port, self.token)
