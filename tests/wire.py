"""Starts real servers and speaks raw JSON-RPC to them, so that a test can send what no proper client would."""

import json
import os
import queue
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

from filelens.server.clients import own_command

PATIENCE = 30
FILELENS = own_command()
PROBED = [sys.executable, str(Path(__file__).with_name("probes.py"))]


def hello(**capabilities):
    return {"protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": {"name": "t", "version": "1"}}


def message(method, params=None, **more):
    return {"jsonrpc": "2.0", "method": method, "params": params or {}, **more}


def tool_call(request_id, tool, /, **arguments):
    return message("tools/call", {"name": tool, "arguments": arguments}, id=request_id)


def text_of(answer):
    return answer["result"]["content"][0]["text"]


class Wire:
    def __init__(self, process):
        self.process = process
        self._unclaimed = []
        self._lines = {process.stdout: queue.Queue(), process.stderr: queue.Queue()}
        for stream, lines in self._lines.items():
            threading.Thread(target=self._pump, args=(stream, lines), daemon=True).start()

    @staticmethod
    def _pump(stream, lines):
        with stream:
            for line in stream:
                lines.put(line)
        lines.put(b"")

    def send(self, *messages):
        for item in messages:
            self.process.stdin.write((item if isinstance(item, bytes) else json.dumps(item).encode()) + b"\n")
        self.process.stdin.flush()

    def receive(self, **fields):
        """The first message, read already or yet to come, that has these fields."""
        while True:
            for item in self._unclaimed:
                if fields.items() <= item.items():
                    self._unclaimed.remove(item)
                    return item
            self._unclaimed.append(json.loads(self._lines[self.process.stdout].get(timeout=PATIENCE)))

    def request(self, method, params=None):
        self.send(message(method, params, id="next"))
        return self.receive(id="next")

    def call(self, tool, /, **arguments):
        return text_of(self.request("tools/call", {"name": tool, "arguments": arguments}))

    def initialize(self, **capabilities):
        result = self.request("initialize", hello(**capabilities))["result"]
        self.send(message("notifications/initialized"))
        return result

    def unclaimed_ids(self):
        return [item.get("id") for item in self._unclaimed]

    def printed(self, pattern):
        """The group of the next line on stderr that matches."""
        while line := self._lines[self.process.stderr].get(timeout=PATIENCE).decode():
            if found := re.search(pattern, line):
                return found[1]
        raise EOFError(pattern)


@contextmanager
def started(command, home, **environment):
    """`home` stands in for the fixture of that name, which a server shared between tests cannot use."""
    inherited = {name: value for name, value in os.environ.items() if not re.match("FILELENS_(?!PURE)", name)}
    own = {"HOME": str(home), "XDG_CONFIG_HOME": str(home), "FILELENS_STATE_DIR": str(home / "state")}
    pipe = subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=inherited | own | environment)
    try:
        yield Wire(process)
    finally:
        process.kill()
        process.wait()
        process.stdin.close()
