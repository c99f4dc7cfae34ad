"""`filelens grep`."""

import os
import pty
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "filelens", "grep"]
FILES = {"a.py": "Foo\nbar -x\n", "d/b.js": "foo(1)\n", ".env": "foo\n"}


@pytest.mark.parametrize(
    ("arguments", "status", "output"),
    [
        (["foo"], 0, "d/b.js:1:foo(1)\n"),
        (["-iw", "foo", "-tpy"], 0, "a.py:1:Foo\n"),
        (["-F", "foo(", "./d", "a.py"], 0, "./d/b.js:1:foo(1)\n"),
        (["-e", "(o)\\1$", "-e", "(r) ", "-c"], 0, "a.py:2\n"),
        (["-B1", "--", "-x", "a.py"], 0, "a.py-1-Foo\na.py:2:bar -x\n"),
        (["-Sl", "foo", "-g", "!d"], 0, "a.py\n"),
        (["-Uo", "o\\nb"], 0, "a.py:1:o\na.py:2:b\n"),
        (["-e", "-x"], 0, "a.py:2:bar -x\n"),
        (["-ie", "-X", "-e", "--", "--hidden"], 0, "a.py:2:bar -x\n"),
        (["-q", "foo", "d", "gone"], 0, ""),
        (["-e", "a)(b", "-e", "foo"], 2, ""),
        (["absent"], 1, ""),
        (["foo", "gone", "d"], 2, "d/b.js:1:foo(1)\n"),
        (["foo", ".env"], 2, ""),
        (["foo("], 2, ""),
    ],
)
def test_flags_and_statuses(tree, arguments, status, output):
    done = subprocess.run([*COMMAND, *arguments], cwd=tree(FILES), capture_output=True, text=True, timeout=30)
    assert (done.returncode, done.stdout, bool(done.stderr)) == (status, output, status == 2)


def test_a_terminal_gets_colour_and_no_control_bytes_from_files(tree):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
    subprocess.run([*COMMAND, "hit"], cwd=tree({"f": "\x1b[2J a hit\n"}), stdout=theirs, env=environment, timeout=30)
    assert os.read(ours, 200).decode() == "\x1b[35mf\x1b[0m:1:\ufffd[2J a \x1b[1;31mhit\x1b[0m\r\n"
    os.close(ours)
    os.close(theirs)


def test_a_closed_pipe_ends_it_quietly(tree):
    root = tree({"f": "a line\n" * 500_000})
    with subprocess.Popen([*COMMAND, "line"], cwd=root, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"f:1:a line\n"
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (0, b"")
