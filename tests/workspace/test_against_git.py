"""Ignore verdicts, by the walk and by the gate, must be git's."""

import os
import random
import shutil

import pytest
from toolclient import put_files
from views import SEEDS, git, kept_by_git, passes, walked

TREES_PER_ROUND = 25

PLAIN_NAMES = ["a", "b", "ab", "build", "src", "a.log", "b.log", "a.c", "B.c", ".hid"]
PLAIN_PARTS = [*PLAIN_NAMES, "*", "**", "*.log", "*.c", "a*", "?", "[ab]", "*.[ch]", "b*d"]
ODD_NAMES = [
    "a",
    "b",
    "ab",
    "aab",
    "A",
    "é",
    "aé",
    "]",
    "[",
    "-",
    "a ",
    " a",
    "a\t",
    "#a",
    "!a",
    "*",
    "\\",
    "1",
    "^",
    ":",
]
ODD_PIECES = [
    *["a", "a", "b", "A", "é", "*", "*", "**", "***", "?", "??", "/", "/", "/", "**/", "/**", "\\/", " ", "\\ ", "\t"],
    *["[", "]", "[]]", "[\\]]", "[!a]", "[^a]", "[a-b]", "[b-a]", "[a-]", "[-a]", "[+--]", "[a/]", "[é]", "[\\a-\\b]"],
    *[
        "[[:alpha:]]",
        "[[:digit:]b]",
        "[![:upper:]]",
        "[[:punct:]]",
        "[[:space:]]",
        "[[:no:]]",
        "[[:a]",
        "[[:alpha:]-1]",
    ],
    *["\\", "\\\\", "\\*", "\\#", "\\!", "#", "!", "-", "^", ":", "\r"],
]


def plain_rule(rng):
    body = "/".join(rng.choices(PLAIN_PARTS, k=rng.choice([1, 1, 1, 2, 2, 3])))
    return rng.choice(["", "", "!"]) + rng.choice(["", "", "/"]) + body + rng.choice(["", "", "/"])


def odd_rule(rng):
    return rng.choice(["", "", "", "!"]) + "".join(rng.choices(ODD_PIECES, k=rng.randint(1, 5)))


def random_tree(rng, names, rule):
    paths = {"/".join(rng.choices(names, k=rng.randint(1, 4))) for _ in range(22)}
    folders = {path[:cut] for path in paths for cut in range(len(path)) if path[cut] == "/"}
    files = dict.fromkeys(sorted(paths - folders), "")
    for folder in ["", *(f"{name}/" for name in rng.sample(sorted(folders), min(2, len(folders))))]:
        rules = rng.choice(["\n", "\r\n"]).join(rule(rng) for _ in range(rng.randint(1, 7)))
        files[f"{folder}.gitignore"] = rules + rng.choice(["", "\n"])
    return files


@pytest.fixture
def glued_stars_cross_slashes(tmp_path):
    """Newer versions of git read the stars in `a**/b` as one."""
    probe = put_files(tmp_path / "probe", {".gitignore": "a**/b\n", "a/x/b": ""})
    git(probe, "init", "-q")
    return "a/x/b" not in kept_by_git(probe)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("style", ["ordinary", "awkward"])
def test_random_trees(make, root, monkeypatch, seed, style, glued_stars_cross_slashes):
    rng = random.Random(f"{style}{seed}")
    names, make_rule = (PLAIN_NAMES, plain_rule) if style == "ordinary" else (ODD_NAMES, odd_rule)

    def rule(rng):
        text = make_rule(rng)
        return text if glued_stars_cross_slashes or "**" not in text.replace("/**", "").lstrip("!*") else rule(rng)

    files = {
        f"t{number}/{path}": content
        for number in range(TREES_PER_ROUND)
        for path, content in random_tree(rng, names, rule).items()
    }
    put_files(root, files)
    git(root, "init", "-q")
    if style == "ordinary" and seed % 2:
        git(root, "config", "core.ignoreCase", "true")
    else:
        git(root, "--literal-pathspecs", "add", "-f", "--", *rng.sample(sorted(files), 15))
    put_files(root, {".git/info/exclude": f"t1/{rule(rng).lstrip('!/')}\nab\n"})
    wanted = kept_by_git(root)
    assert 0 < len(wanted) < len(files)
    workspace = make()
    assert walked(workspace) == wanted
    monkeypatch.setattr("filelens.workspace.walk._MANY_PICKED", 0)
    assert walked(make(resident=False)) == wanted
    assert sorted((path for path in files if passes(workspace, path)), key=os.fsencode) == wanted


def test_rules_between_the_root_and_the_top_count(make, root):
    put_files(root, {".gitignore": "*.log\n/pkg/app/gen\n", "pkg/.gitignore": "!keep.log\n", ".cursorignore": "k\n"})
    put_files(root / "pkg/app", dict.fromkeys(["a.log", "keep.log", "gen/x", "k", "main"], ""))
    assert len(walked(make(writable=(str(root / "pkg/app"),)))) == 5
    git(root, "init", "-q")
    assert walked(make(writable=(str(root / "pkg/app"),))) == ["keep.log", "main"]


def test_a_root_is_never_itself_ignored(make, root):
    put_files(root, {".gitignore": "out/\n*.o\n", "out/x/a": "", "out/x/b.o": "", "out/other": ""})
    git(root, "init", "-q")
    assert walked(make(writable=(str(root / "out/x"),))) == ["a"]
    both = make(writable=(str(root), str(root / "out/x")))
    assert [passes(both, path) for path in ("out/x/a", "out/x/b.o", "out/other", "out")] == [True, False, False, False]
    assert walked(make(writable=(str(root), str(root / "out")))) == [".gitignore", "out/other", "out/x/a"]


def test_the_users_global_file_is_followed(make, root, home):
    workspace = make({"a": "", "b": "", "c": ""})
    put_files(home, {".config/git/ignore": "a\n", "mine": "b\n", "other": "c\n"})
    assert walked(workspace) == ["a", "b", "c"]
    git(root, "init", "-q")
    assert walked(workspace) == kept_by_git(root) == ["b", "c"]
    put_files(home, {".gitconfig": "[include]\npath = more\n", "more": "[core]\nexcludesFile = ~/mine\n"})
    assert walked(workspace) == kept_by_git(root) == ["a", "c"]
    put_files(home, {"more": "[core]\nexcludesFile = ~/other\n"})
    assert walked(workspace) == kept_by_git(root) == ["a", "b"]


def test_a_nested_repository_has_its_own_rules(make, root):
    put_files(root, {".gitignore": "*.log\nsub\nclone\n", "a.log": ""})
    git(root, "init", "-q")
    for name in ("lib", "sub", "clone"):
        put_files(root / name, {"a.log": "", "a.tmp": "", "b.tmp": "", ".gitignore": "*.tmp\n"})
        git(root / name, "init", "-q")
        git(root / name, "add", "-f", "a.tmp")
        git(root / name, "commit", "-qm", "first")
    git(root, "add", "-f", "sub")
    workspace = make()
    inner = [f"{top}/{name}" for top in ("lib", "sub") for name in (".gitignore", "a.log", "a.tmp")]
    assert walked(workspace) == [".gitignore", *inner]
    assert not passes(workspace, "clone/a.tmp")


def test_a_linked_work_tree_uses_the_common_excludes_and_its_own_index(make, root, tmp_path):
    main = put_files(tmp_path / "main", {"kept.log": ""})
    git(main, "init", "-q")
    git(main, "add", ".")
    git(main, "commit", "-qm", "first")
    git(main, "worktree", "add", "-q", str(root))
    put_files(main, {".git/info/exclude": "*.log\n"})
    assert walked(make({"lost.log": "", "a": ""})) == kept_by_git(root) == ["a", "kept.log"]


def test_a_linked_gitignore_is_not_followed(make, root):
    (root / ".gitignore").symlink_to("rules")
    assert walked(make({"rules": "a\n", "a": ""})) == ["a", "rules"]


def test_a_repository_cannot_run_a_program(make, root, tmp_path):
    hook = put_files(tmp_path, {"hook": f"#!/bin/sh\ntouch {tmp_path}/ran\n"}) / "hook"
    hook.chmod(0o755)
    put_files(root, {".gitignore": "*.log\n", "a.log": ""})
    git(root, "init", "-q")
    git(root, "add", "-f", "a.log")
    git(root, "config", "core.fsmonitor", str(hook))
    assert "a.log" in walked(make())
    assert not (tmp_path / "ran").exists()
    git(root, "status")
    assert (tmp_path / "ran").exists()


def test_git_runs_only_when_a_rule_matches_and_its_absence_is_reported(make, root, tmp_path, monkeypatch):
    from filelens.kernel import kernel

    put_files(root, {".gitignore": "*.log\n", "a": ""})
    git(root, "init", "-q")
    git(root, "add", ".")
    failing = put_files(tmp_path / "bin", {"git": f"#!/bin/sh\n{shutil.which('touch')} {tmp_path}/ran\nexit 1\n"})
    (failing / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(failing))
    workspace = make()
    assert walked(workspace) == [".gitignore", "a"]
    assert not (tmp_path / "ran").exists()
    put_files(root, {"b.log": ""})
    assert workspace.survey(workspace.locate("."), kernel.Stop()).skipped() == (1, 1, 0, True)


def test_patterns_that_make_regexes_backtrack_are_answered(make):
    rules = ["*a" * 30 + "*b", "**/a/" * 25 + "b", "a/" + "**/" * 40 + "b", "[a]*" * 40 + "c"]
    name, deep = "a" * 250, "a/" * 60 + "x"
    assert walked(make({".gitignore": "\n".join(rules), name: "", deep: "", name + "b": ""})) == [
        ".gitignore",
        deep,
        name,
    ]


def test_thousands_of_rules(make):
    rules = "".join(f"*.e{n}\nname{n}\n/d{n}/x\n" for n in range(1500)) + "!a.e7\n"
    files = dict.fromkeys(["a.e7", "b.e7", "b.e1499", "name1499", "d3/x", "d3/y", "z"], "")
    assert walked(make({".gitignore": rules, **files})) == [".gitignore", "a.e7", "d3/y", "z"]
