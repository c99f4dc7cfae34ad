"""Runs the MCP project's conformance suite and its Inspector against a fresh server. Needs Node.js 26.

npm install --prefix DIR @modelcontextprotocol/conformance@0.2.0-alpha.12 @modelcontextprotocol/inspector@2.19.0
.venv/bin/python scripts/check_protocol.py DIR
"""

import asyncio
import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from filelens.server.clients import own_command

TOKEN = secrets.token_hex()

# docs/clients.md says why the suite's other scenarios, and these three checks, do not apply.
SCENARIOS = (
    "server-initialize",
    "server-session-lifecycle",
    "server-stateless",
    "server-sse-multiple-streams",
    "ping",
    "tools-list",
    "resources-list",
    "sep-2164-resource-not-found",
    "caching",
    "dns-rebinding-protection",
    "http-header-validation",
)
CHECKS_LEFT_OUT = (
    "sep-2549-prompts-list-caching-hints",
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
)


async def relay_to(port: int) -> asyncio.Server:
    """The suite cannot send a token, so it talks to this, which adds the header and changes nothing else."""
    request_line = b" /mcp HTTP/1.1\r\n"

    async def copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            while data := await source.read(1 << 16):
                sink.write(data.replace(request_line, request_line + f"Authorization: Bearer {TOKEN}\r\n".encode()))
        sink.close()

    async def connect(client_reader: asyncio.StreamReader, client_writer: asyncio.StreamWriter) -> None:
        server_reader, server_writer = await asyncio.open_connection("127.0.0.1", port)
        with suppress(asyncio.CancelledError):  # the suite leaves connections open
            await asyncio.gather(copy(client_reader, server_writer), copy(server_reader, client_writer))

    return await asyncio.start_server(connect, "127.0.0.1", 0)


async def output_of(*command: str | Path) -> str:
    return (await asyncio.to_thread(subprocess.run, command, stdout=subprocess.PIPE, text=True, timeout=300)).stdout


async def conformance(programs: Path, port: int, results: Path) -> list[str]:
    async with await relay_to(port) as relay:
        url = f"http://127.0.0.1:{relay.sockets[0].getsockname()[1]}/mcp"
        await output_of(programs / "conformance", "server", "--url", url, "--suite", "all", "-o", results)
    failures = []
    for scenario in SCENARIOS:
        (path,) = results.glob(f"server-{scenario}-[0-9]*/checks.json")
        checks = [check for check in json.loads(path.read_text()) if check["id"] not in CHECKS_LEFT_OUT]
        failed = [check for check in checks if check["status"] in ("FAILURE", "WARNING")]
        passed = sum(check["status"] == "SUCCESS" for check in checks)
        print("FAIL" if failed or not passed else "pass", f"{scenario}: {passed} checks hold")
        for check in failed:
            print(f"     {check['id']}: {check.get('errorMessage')}")
        failures += [scenario] if failed or not passed else []
    return failures


async def inspector(programs: Path, port: int, root: Path) -> list[str]:
    transports = {
        "stdio": [*own_command(), root],
        "HTTP": [f"http://127.0.0.1:{port}/mcp", "--transport", "http", "--header", f"Authorization: Bearer {TOKEN}"],
    }
    call = ["tools/call", "--tool-name", "read_file", "--tool-arg", "path=a.txt", "head=1"]
    failures = []
    for transport, target in transports.items():
        for method, expected in [(["tools/list"], '"read_file_range"'), (call, "1\\tfirst line")]:
            passed = expected in await output_of(programs / "mcp-inspector", "--cli", *target, "--method", *method)
            print("pass" if passed else "FAIL", "Inspector,", transport, method[0])
            failures += [] if passed else [f"Inspector {transport} {method[0]}"]
    return failures


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    programs = Path(sys.argv[1], "node_modules", ".bin").resolve()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "root")
        root.mkdir()
        (root / "a.txt").write_text("first line\nsecond line\n")
        os.environ.update(HOME=scratch, FILELENS_STATE_DIR=f"{scratch}/state", FILELENS_TOKEN=TOKEN)
        command = [*own_command(), root, "--http", "--no-ui", "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                port = int(re.findall(r":(\d+)/mcp", server.stderr.readline())[0])
                failures = asyncio.run(conformance(programs, port, Path(scratch, "results")))
                failures += asyncio.run(inspector(programs, port, root))
            finally:
                server.terminate()
    print("Failed: " + ", ".join(failures) if failures else "Nothing failed.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
