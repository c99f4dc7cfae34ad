"""No change may make a blocked file readable, and changes that do not must be let through."""

import pytest
from toolclient import put_files
from views import git, passes

from filelens.errors import AccessDenied
from filelens.workspace.exposure import Blocked, blocked_below, check_exposure, check_removable
from filelens.workspace.rules.policy import Policy

FILES = {
    ".gitignore": "/conf/keys\n*.log\nbuild/\nempty/\n",
    "conf/keys": "",
    "conf/app": "",
    "logs/.gitignore": "*.log\nown\n",
    "logs/a.log": "",
    "logs/own": "",
    "build/x/y": "",
    "empty/": "",
    "open/.gitignore": "!*.log\n",
    "lift": "!keys\n",
}
RULES = FILES[".gitignore"]


def is_let_through(workspace, root, writes=None, moves=(), restored=None):
    writes = {bytes(root / path): text if text is None else text.encode() for path, text in (writes or {}).items()}
    moves = [(bytes(root / source), target and bytes(root / target)) for source, target in moves]
    try:
        check_exposure(workspace, writes, moves, restored)
    except AccessDenied as refusal:
        assert "keys" not in str(refusal)
        return False
    return True


@pytest.mark.parametrize(
    ("writes", "moves", "wanted"),
    [
        ({".gitignore": RULES + "*.tmp\n"}, [], True),
        ({".gitignore": RULES.replace("build/", "build/*").replace("empty/", "")}, [], True),
        ({".gitignore": RULES.replace("*.log", "")}, [], True),
        ({"logs/.gitignore": "own\n"}, [], True),
        ({"logs/.gitignore": "own\n", ".gitignore": RULES.replace("*.log", "")}, [], False),
        ({".gitignore": RULES.replace("build/", "build/*\n!build/x")}, [], False),
        ({".gitignore": None}, [], False),
        ({"conf/.gitignore": "!keys\n"}, [], False),
        ({"new/deep/.gitignore": "!*\n"}, [], True),
        ({}, [(".gitignore", None)], False),
        ({}, [("logs/.gitignore", "logs/old")], False),
        ({}, [("lift", "conf/.gitignore")], False),
        ({}, [("conf", "moved")], False),
        ({"moved/.gitignore": "keys\n"}, [("conf", "moved")], True),
        ({}, [("conf", None)], True),
        ({}, [("logs", "open/new/logs")], True),
        ({}, [("logs", "l2"), ("l2/.gitignore", "other")], False),
        ({}, [("conf", "c2"), ("c2", "conf")], True),
    ],
)
def test_changes(make, root, writes, moves, wanted):
    assert is_let_through(make(FILES), root, writes, moves) == wanted
    assert is_let_through(make(gitignore="hide"), root, writes, moves)


def test_a_move_into_an_allowed_place_or_onto_a_tracked_name(make, root):
    put_files(root, {".gitignore": "*.log\n", "was/a.log": "", "d/a.log": ""})
    git(root, "init", "-q")
    git(root, "add", "-f", "was/a.log")
    (root / "was/a.log").unlink()
    (root / "was").rmdir()
    workspace = make(allow=("pub/",))
    assert [is_let_through(workspace, root, moves=[("d", to)]) for to in ("e", "pub/d", "was")] == [True, False, False]


def test_a_root_inside_an_ignored_directory_keeps_its_cover(make, root):
    put_files(root, {".gitignore": "out/\n*.key\n", "out/in/a.key": ""})
    workspace = make(writable=(str(root), str(root / "out/in")))
    assert not is_let_through(workspace, root, {".gitignore": "out/\n"})


def test_what_comes_back_must_be_blocked_again(make, root, tmp_path):
    workspace = make(FILES)
    blocked = check_removable(workspace, workspace.locate("conf"))
    assert blocked == [Blocked(b"keys", False, False)]
    saved = (root / "conf").rename(tmp_path / "saved")
    back = {"moves": [(saved, "conf")], "restored": {bytes(saved): blocked}}
    assert is_let_through(workspace, root, **back)
    put_files(root, {".gitignore": ""})
    assert not is_let_through(workspace, root, **back)
    put_files(saved, {".gitignore": "keys\n"})
    assert is_let_through(workspace, root, **back)


@pytest.mark.parametrize("path", [".", "secret", "deep", "ruled", "holder", "keeper"])
def test_what_has_to_stay(make, root, path):
    files = dict.fromkeys(["secret/.env", "deep/build/.git/x", "ruled/d/.aiignore", "holder/root/a", "keeper/a"], "")
    put_files(root, {".gitignore": "build\n", **files})
    workspace = make(read_only=(str(root / "holder/root"),), state_dir=str(root / "keeper/state"))
    with pytest.raises(AccessDenied):
        check_removable(workspace, workspace.locate(path))


def test_a_copy_learns_what_to_leave_out(make):
    workspace = make({".gitignore": "gen\n", "d/gen/a": "", "d/e/.env": "", "d/.aiignore": "", "d/f": ""})
    contents = blocked_below(workspace, workspace.locate("d"))
    assert sorted(contents.blocked) == [(b"e/.env", False, True), (b"gen", True, False)]
    assert contents.deny_files == [b".aiignore"]


def test_deny_files_are_never_written(make, root):
    (root / "link").symlink_to(".aiignore")
    workspace = make({".aiignore": ""}, ignore_files=("mine",))
    for path in (".aiignore", "link", "d/.CursorIgnore", "mine", ".claudeignore/x", ".GITIGNORE"):
        assert passes(workspace, path, must_exist=False)
        assert not passes(workspace, path, write=True, must_exist=False)


def test_what_a_deny_file_links_to_is_never_written(make, root):
    put_files(root, {"shared/rules": "k\n", "deep/er/k": "", "shared/other": ""})
    (root / "via").symlink_to("shared")
    (root / "deep/er/.aiignore").symlink_to("../../via/rules")
    workspace = make()
    assert not is_let_through(workspace, root, {"shared/rules": ""})
    assert not is_let_through(workspace, root, moves=[("via", None)])
    assert not is_let_through(workspace, root, moves=[("shared", "elsewhere")])
    assert is_let_through(workspace, root, {"shared/other": ""})


def test_gits_own_settings_are_never_written(make, root, home):
    put_files(root, {"my-ignores": "k\n"})
    put_files(home, {"staged/git/config": ""})
    git(root, "init", "-q")
    git(root, "config", "core.excludesFile", "my-ignores")
    workspace = make(writable=(str(root), str(home)))
    for path in ("my-ignores", f"{home}/.gitconfig", f"{home}/.config/git/ignore"):
        assert not passes(workspace, path, write=True, must_exist=False)
    assert not is_let_through(workspace, home, moves=[("staged", ".config")])


def test_a_read_that_overlaps_a_move_of_blocked_files_is_not_shown(serve, monkeypatch):
    client = serve({"pub/keys": "public\n", "conf/keys": "private\n", "conf/.gitignore": "keys\n"})
    swaps = [[{"source": "pub", "destination": "old"}, {"source": "conf", "destination": "pub"}]]
    inside = Policy.inside

    def swap_once_the_rules_are_read(self, scope, directory, *more):
        if directory.endswith(b"/pub/") and swaps:
            client.ok("move_file", operations=swaps.pop())
            return scope
        return inside(self, scope, directory, *more)

    monkeypatch.setattr(Policy, "inside", swap_once_the_rules_are_read)
    assert client.refused("read_file", path="pub/keys").text.startswith("Access denied")
    assert not swaps
