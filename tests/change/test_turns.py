"""Changes from many threads and servers wait their turn."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from changekit import edit, pretend

from filelens.kernel import kernel
from filelens.tools.writing import changes_of

SERVER = """
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
import pytest
from changekit import client_of, edit, pretend

platform, root, state, file, first = sys.argv[1:]
pretend(platform, pytest.MonkeyPatch())
client = client_of(Path(root), Path(state))
print("ready", flush=True)
input()

def work(n):
    client.ok("edit_file", path=file, edits=edit(f"<{n}>", f"({n})"))
    client.ok("write_file", path=file, content="+", mode="append")

with ThreadPoolExecutor(10) as pool:
    list(pool.map(work, range(int(first), 20, 2)))
"""


@pytest.mark.parametrize(
    ("platform", "second_root", "second_state"),
    [("linux", ".", "state"), ("portable", ".", "state"), ("linux", "d", "another")],
)
def test_two_servers_lose_no_edit(tree, home, monkeypatch, platform, second_root, second_state):
    root = tree({"d/f": "".join(f"<{n}>" for n in range(20))})
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
    with ExitStack() as stack:
        servers = []
        for first, (served, state) in enumerate([(".", "state"), (second_root, second_state)]):
            command = [sys.executable, "-c", SERVER, platform, root / served, home / state, root / "d/f", str(first)]
            servers.append(
                stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            )
            stack.callback(servers[-1].kill)
        assert [server.stdout.readline() for server in servers] == [b"ready\n"] * 2
        for server in servers:
            server.stdin.write(b"\n")
            server.stdin.flush()
        assert [server.wait(60) for server in servers] == [0, 0]
    assert (root / "d/f").read_text() == "".join(f"({n})" for n in range(20)) + "+" * 20


@pytest.mark.parametrize("platform", ["linux", "portable"])
def test_a_waiting_change_can_be_cancelled(serve, root, monkeypatch, platform):
    pretend(platform, monkeypatch)
    holder, waiter = serve({"f": "1"}, resident=False).toolbox, serve(resident=False).toolbox
    call = waiter.new_call()
    call.stop = kernel.Stop(0.02)
    with changes_of(holder.services).turn(kernel.Stop()):
        assert "cancelled" in waiter.run("edit_file", {"path": "f", "edits": edit("1", "2")}, call).text
    assert (root / "f").read_text() == "1"


def test_closing_waits_for_the_change_under_way(serve, root):
    client = serve({"f": "1"})
    changes, started = changes_of(client.toolbox.services), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        with changes.turn(kernel.Stop()):
            closing = pool.submit(lambda: (started.set(), changes.close()))
            assert started.wait(10)
            client.ok("write_file", path="f", content="2")
            assert not closing.done()
        closing.result(10)
    assert "shutting down" in client.refused("write_file", path="f", content="3").text
    assert (root / "f").read_text() == "2"
