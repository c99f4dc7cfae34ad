"""The command line, but for `grep` and the journal."""

import json
import os
import subprocess
import sys
import tomllib

import pytest
from toolclient import put_files
from wire import PATIENCE, started

from filelens import __version__
from filelens.cli import main, options
from filelens.kernel import kernel
from filelens.server.clients import CLIENTS


@pytest.fixture
def run(capfd):
    def run(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return run


def parse(*arguments):
    parser = options.new_parser("", "")
    options.add_server_options(parser)
    return parser.parse_intermixed_args(arguments)


@pytest.mark.one_kernel
def test_version_names_the_kernel():
    command = [sys.executable, "-m", "filelens", "--version"]
    for pure, kind in [("0", kernel.describe()), ("1", "pure Python")]:
        output = subprocess.check_output(command, env={**os.environ, "FILELENS_PURE": pure}, timeout=PATIENCE)
        assert output.decode() == f"filelens {__version__}, {kind}\n"


def test_options_become_settings(home):
    given = parse(
        *("/a", "--threads", "3", "~/b", "-d", "/c", "/d", "--read-only", "/e", "--allowed-dir", "/f"),
        *("--deny", "*.pem", "--deny", "~/keys", "--allow", "dist/", "-i", "x, y", "--disable-gitignore"),
        *("--no-index", "--index-memory", "2", "--tools", "lens,undo", "--max-chars", "900", "--journal-size", "1"),
    )
    settings = options.read_settings(given)
    assert (settings.writable, settings.read_only) == (("/a", f"{home}/b", "/c", "/d"), ("/e", "/f"))
    assert (settings.deny, settings.allow, settings.ignore_files) == (("*.pem", f"{home}/keys"), ("dist/",), ("x", "y"))
    assert (settings.gitignore, settings.index, settings.index_memory, settings.threads) == ("off", False, 2 << 20, 3)
    assert options.read_tool_options(given) == (("lens", "undo"), 900, False, 1 << 20, None)


def test_the_environment_gives_roots_only_when_the_options_do_not(monkeypatch):
    monkeypatch.setenv("FILELENS_ALLOWED_DIRS", os.pathsep.join(["/a", "", "/b"]))
    monkeypatch.setenv("FILELENS_DENIED_DIRS", "/a/private")
    assert options.read_settings(parse()).writable == ("/a", "/b")
    assert options.read_settings(parse("--read-only", "/c")).writable == ()
    assert options.read_settings(parse("--deny", "x")).deny == ("x", "/a/private")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["/no/such/root"], "/no/such/root"),
        ([""], "name is empty"),
        (["--http"], "needs a root"),
        ([".", "--tools", "lense"], "no group or tool is called lense"),
        ([".", "--tools", ""], "--tools: the value is empty"),
        ([".", "--deny", ""], "--deny: the value is empty"),
        ([".", "-i", ".a,conf/.b"], "'conf/.b' is a path"),
        ([".", "--http", "--allowed-host", "*"], "no wildcards"),
        ([".", "--http", "--allowed-host", "a,b"], "repeat the option"),
        ([".", "--max-chars", "5"], "from 500"),
        ([".", "--port", "70000"], "to 65535"),
        ([".", "--log-file", "/no/such/log"], "--log-file"),
        (["call", "read_file", "README"], "key=value"),
        (["config", "emacs"], "claude-code"),
        (["config", "cursor", "/no/such/root"], "not a directory"),
        (["config", "claude-desktop", "--http"], "stdio"),
    ],
)
def test_a_mistake_exits_with_2_and_says_why(run, arguments, words):
    status, out, err = run(*arguments)
    assert (status, out) == (2, "") and words in err


def test_call_runs_one_tool(run, tree, monkeypatch):
    root = tree({"a.py": "x=é\n", "b.js": "x=é\n", "c.md": "x=é\n"})
    arguments = ["search_string=x=é", "glob=*.py", "--root", root, "glob=*.md", "--read-only", root / "gone"]
    status, out, err = run("call", "read_files_grep", *arguments)
    assert (status, out) == (0, "a.py:1:x=é\nc.md:1:x=é\n") and "gone" in err
    monkeypatch.chdir(root)
    assert run("call", "edit_file", "path=a.py", 'edits=[{"oldText": "é", "newText": "1"}]')[0] == 0
    assert (root / "a.py").read_text() == "x=1\n"
    status, out, err = run("call", "read_file", "path=..")
    assert (status, out) == (1, "") and err.startswith("Access denied")


@pytest.mark.parametrize(("format", "key"), [("mcp", "inputSchema"), ("gemini", "parameters"), ("openai", "function")])
def test_schemas_prints_json(run, format, key):
    (declared,) = json.loads(run("schemas", "--format", format, "--tools", "read_file")[1])
    assert key in declared


def entry_of(client, text):
    return (tomllib if client == "codex" else json).loads(text)[CLIENTS[client].section]["filelens"]


@pytest.mark.parametrize("client", CLIENTS)
def test_config_holds_absolute_paths_the_options_and_a_budget(run, tmp_path, monkeypatch, client):
    monkeypatch.chdir(put_files(tmp_path, {'😀 "a"/': "", "docs/": ""}))
    out = run("config", client, '😀 "a"', "--read-only", "docs", "--tools", "lens,undo", "--no-index", "--deny=-x")[1]
    entry = entry_of(client, out)
    given = parse(*entry["args"])
    assert os.path.isabs(entry["command"])
    assert (given.roots, given.read_only) == ([str(tmp_path / '😀 "a"')], [str(tmp_path / "docs")])
    assert (given.tools, given.no_index, given.deny) == (["lens", "undo"], True, ["-x"])
    assert given.max_chars < (8192 if client == "vscode" else 30_000)


def test_a_printed_config_starts_a_server(run, tree, home):
    entry = entry_of("vscode", run("config", "vscode", tree({"a": "one\n"}))[1])
    with started([entry["command"], *entry["args"]], home) as wire:
        wire.initialize()
        assert wire.call("read_file", path="a") == "     1\tone"


def test_config_for_a_running_server(run, monkeypatch):
    monkeypatch.setenv("FILELENS_TOKEN", "t")
    url, headers = "http://127.0.0.1:9/mcp", {"Authorization": "Bearer t"}
    for client, entry in [
        ("gemini", {"httpUrl": url, "headers": headers}),
        ("vscode", {"type": "http", "url": url, "headers": headers}),
        ("codex", {"url": url, "http_headers": headers}),
    ]:
        assert entry_of(client, run("config", client, "--http", "--port", "9")[1]) == entry
