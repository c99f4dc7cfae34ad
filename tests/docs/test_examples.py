"""The manual is true: its tool tables are current, and its examples run.

In a `console` block each `$` line is run by a shell and must print the lines below it, where `...` stands for anything.
In any other shell block, a line that starts with `filelens` must at least be a valid command line.
"""

import argparse
import doctest
import os
import re
import runpy
import shlex
import subprocess
from pathlib import Path

import pytest
from wire import FILELENS, PATIENCE

from filelens.cli import grep, main, options

pytestmark = pytest.mark.one_kernel

TOP = Path(__file__).parents[2]
PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def test_the_tool_tables_are_current():
    script = runpy.run_path(str(TOP / "scripts" / "document_tools.py"))
    current = script["PAGE"].read_text(encoding="utf-8") == script["current_page"]()
    assert current, "run .venv/bin/python scripts/document_tools.py"


def test_every_server_option_is_documented():
    parser = options.new_parser("", "")
    options.add_server_options(parser)
    manual = "".join((TOP / "docs" / name).read_text(encoding="utf-8") for name in ("cli.md", "http.md"))
    flags = {flag for action in parser._actions for flag in action.option_strings} - {"-h"}
    assert flags <= set(re.findall(r"`(--?[a-z-]+)", manual))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name)
def test_sessions_print_what_they_show(page, root):
    environment = {**os.environ, "PATH": os.path.dirname(FILELENS[0]) + os.pathsep + os.environ["PATH"]}
    for command, shown in re.findall(
        r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")), re.M
    ):
        done = subprocess.run(
            command, shell=True, cwd=root, env=environment, capture_output=True, encoding="utf-8", timeout=PATIENCE
        )
        printed = done.stdout if done.returncode == 0 else done.stdout + done.stderr
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), f"$ {command}\n{printed}"


class Parsed(Exception):
    """Ends a command as soon as its arguments have been accepted."""


def command_lines():
    for page in PAGES:
        for block in blocks(page, "sh|bash|shell"):
            yield from re.findall(r"^(?:\w+=\S+ )*filelens (.*)", block.replace("\\\n", " "), re.M)


@pytest.mark.parametrize("line", list(command_lines()))
def test_command_lines_are_valid(line, monkeypatch, root):
    def stopping_after(parse):
        def parse_and_stop(*arguments):
            parse(*arguments)
            raise Parsed

        return parse_and_stop

    for name in ("parse_args", "parse_intermixed_args"):
        monkeypatch.setattr(argparse.ArgumentParser, name, stopping_after(getattr(argparse.ArgumentParser, name)))
    monkeypatch.setattr(grep, "_query", stopping_after(grep._query))
    monkeypatch.chdir(root)
    with pytest.raises((Parsed, SystemExit)) as raised:
        main(shlex.split(re.split(r" [|>] ", line)[0], comments=True))
    assert raised.type is Parsed or raised.value.code == 0
