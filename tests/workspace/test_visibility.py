"""Deny rules, the secret list, `--allow` and the three gitignore modes. The walk and the gate must agree."""

import os
import random

import pytest
from toolclient import put_files
from views import SEEDS, passes, walked

from filelens.errors import AccessDenied, NotFound
from filelens.kernel import kernel
from filelens.workspace.rules.builtin import DENY_FILES


def check(make, visible, hidden, rules=None, **settings):
    rules = rules or {}
    workspace = make({**dict.fromkeys([*visible, *hidden], ""), **rules}, **settings)
    assert [path for path in walked(workspace) if path not in rules] == sorted(visible, key=os.fsencode)
    assert [path for path in [*visible, *hidden] if passes(workspace, path)] == visible
    return workspace


def test_the_built_in_list(make):
    visible = [".env.example", ".env.dist", ".env.d.ts", ".env.prod.sample", "id_rsa.pub", "env", ".envrc", ".github/x"]
    hidden = [".env", "a/.env.local", ".ENV.Prod", "id_ed25519", "k/ID_RSA", ".ssh/config", "a/.aws/c", ".netrc"]
    hidden += ["a/b/.git/config", "c/.GIT", ".\u017fsh/x", "ssh_host_rsa_key", ".filelens-tmp-1"]
    hidden += ["id_rsa_work", "k/id_ed25519-github", "id_ecdsa_sk"]
    visible += ["id_rsa_work.pub", "id_rsa_parser.py", "id_rsa_tests/a"]
    check(make, visible, hidden, gitignore="off")


def test_secrets_are_matched_on_the_absolute_path(make, root):
    put_files(root, {".ssh/sub/a": ""})
    inside = (str(root / ".ssh/sub"),)
    assert not passes(make(writable=inside), "a")
    assert not passes(make(writable=inside), ".")
    assert walked(make(writable=inside, allow=(str(root / ".ssh"),))) == ["a"]


@pytest.mark.parametrize("name", [*map(os.fsdecode, DENY_FILES), "no.list"])
def test_every_deny_file_counts_from_its_own_directory_down(make, name):
    check(make, ["k", "d/e/top"], ["d/k", "d/e/k", "d/top"], {f"d/{name}": "k\n/top\n"}, ignore_files=("no.list",))


def test_deny_rules_ignore_case_and_unicode_form(make):
    rules = {".aiignore": "Priv/\ncaf\u00e9*\nSTRASSE\n?.key\n[\u00e0-\u00ef]x\n"}
    hidden = ["PRIV/a", "cafe\u0301.txt", "CAF\u00c9", "stra\u00dfe", "\u00e9.KEY", "E\u0301x"]
    check(make, ["cafe", "ab.key", "\u00f1x", "ex"], hidden, rules)


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_deny_files_as_people_save_them(make, codec):
    text = "a # why\r\n  b\t\r\n./c\r\n# d\r\ne[1\r\nf #1\r\nlast"
    check(make, ["d", "x/c"], ["a", "b", "c", "e[1", "f #1", "last"], {".claudeignore": text.encode(codec)})


def test_a_negation_never_lifts_another_sources_rule(make):
    rules = {
        ".aiignore": "*.k\n!own.k\n",
        ".cursorignore": "!a.k\n!.env\n",
        "d/.aiignore": "!b.k\n",
        ".gitignore": "!*\n",
    }
    check(make, ["own.k"], ["a.k", "d/b.k", ".env", "c.x"], rules, deny=("c.x", "!a.k"), allow=("*.k", "c.x", ".git"))


def test_deny_flags(make, root, tmp_path):
    (tmp_path / "alias").symlink_to(root)
    deny = ("*.pem", "/top", str(root / "[id]"), f"{tmp_path}/alias/via/", f"{root}/**/*.bak")
    check(make, ["d/top", "a"], ["d/x.PEM", "top/a", "[id]/a", "via/a", "d/e/x.bak"], deny=deny)


def test_denying_all_but_one_directory(make):
    check(make, ["src/a"], ["b", "lib/a"], deny=("/*", "!/src"))


def test_allow_lifts_ignore_rules_and_secrets_but_no_more(make):
    rules = {".gitignore": "dist/\nmods/\n*.log\n", ".aiignore": "dist/no\n"}
    visible = ["dist/a/b.log", "mods/pkg/i.js", "d/.env", "keep.log"]
    hidden = ["dist/no", "mods/other/i.js", "mods/i.js", ".env", "a.log", "dist/.git/x"]
    check(make, visible, hidden, rules, allow=("dist/", "mods/pkg", "/d/.env", "keep.log"))


def test_the_state_directory_is_out_of_reach(make, root):
    workspace = check(make, ["a"], ["s/state/journal"], state_dir=str(root / "s/state"), allow=("*",))
    assert not passes(workspace, "s/state/new", must_exist=False)


def test_proc_is_out_of_reach(make, root):
    workspace = make({"a": ""}, writable=("/",))
    assert passes(workspace, str(root / "a"))
    assert not passes(workspace, "/proc/self/environ")
    assert not passes(make(), f"/proc/self/root{root}/a")


def test_hide_leaves_ignored_paths_out_of_walks_only(make):
    files = {".gitignore": "gen/\n", "gen/a": "", "gen/d/b": "", "gen/.env": "", "c": ""}
    workspace = make(files, gitignore="hide")
    assert walked(workspace) == [".gitignore", "c"]
    assert walked(workspace, include_ignored=True) == [".gitignore", "c", "gen/a", "gen/d/b"]
    assert walked(workspace, "gen") == ["gen/a", "gen/d/b"]
    assert list(workspace.children(workspace.locate("."), include_ignored=True).folders) == [b"gen"]
    assert workspace.locate("gen/a", write=True).is_ignored
    assert not passes(workspace, "gen/.env")
    assert walked(make(), include_ignored=True) == [".gitignore", "c"]
    assert walked(make(gitignore="off")) == [".gitignore", "c", "gen/a", "gen/d/b"]


@pytest.mark.parametrize("resident", [True, False])
def test_skipped_entries_are_counted_below_the_directory_asked_about(make, resident):
    files = dict.fromkeys(["a.o", "d/b.o", "d/gen/1", "d/gen/2", "d/.env", ".netrc", "d/.filelens-tmp-x"], "")
    workspace = make({".gitignore": "*.o\ngen\n", **files}, resident=resident)
    for path, counts in ((".", (3, 2, 0, False)), ("d", (2, 1, 0, False))):
        survey = workspace.survey(workspace.locate(path), kernel.Stop())
        survey.tree()
        assert survey.skipped() == counts


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("d/a.log", ["`*.log`", "d/.gitignore, line 2", "--allow", "--gitignore hide"]),
        (".env", ["`.env`", "secret list", "--allow"]),
        ("priv/k", ["`priv/`", ".cursorignore, line 1"]),
        ("x.pem", ["`*.pem`", "--deny"]),
    ],
)
def test_a_refusal_names_the_rule_and_is_the_same_whether_or_not_the_file_exists(make, root, path, words):
    workspace = make({"d/.gitignore": "# c\n*.log\n", ".cursorignore": "priv/\n"}, deny=("*.pem",))
    messages = []
    for files in ({}, {path: ""}):
        put_files(root, files)
        with pytest.raises(AccessDenied) as refusal:
            workspace.locate(path)
        messages.append(str(refusal.value))
    assert messages[0] == messages[1]
    assert all(word in messages[0] for word in words), messages[0]


def test_hints_and_equivalents_never_name_a_blocked_file(make):
    workspace = make({".aiignore": "secret.txt\na b\n", "secret.txt": "", "secrets.md": "", "a b": ""})
    with pytest.raises(NotFound, match=r"Did you mean secrets\.md\?"):
        workspace.locate("secret.tx")
    with pytest.raises(NotFound):
        workspace.locate("a\u00a0b")


def test_no_way_round_by_a_link_or_by_dots(make, root):
    workspace = make({".aiignore": "priv/\n", ".gitignore": "gen/\n", "priv/k": "", "gen/k": "", "a": ""})
    for name, target in {"l1": "priv/k", "l2": root / "gen", "gen/out": "../a", "l3": "l2/k"}.items():
        (root / name).symlink_to(target)
    for path in ("l1", "l2/k", "l3", "gen/out", "priv/../a", "gen/../a", "./priv//k", "priv/.", "gen/k/x"):
        assert not passes(workspace, path), path


def test_a_deny_file_may_be_a_link(make, root):
    (root / ".cursorignore").symlink_to("rules")
    check(make, ["b"], ["a"], {"rules": "a\n"})


@pytest.mark.skipif(os.geteuid() == 0, reason="root reads everything")
def test_what_cannot_be_read(make, root):
    workspace = make({"d/.aiignore": "x\n", "d/a": "", "shut/b": "", "c": ""})
    (root / "d/.aiignore").chmod(0)
    (root / "shut").chmod(0)
    try:
        assert walked(workspace) == ["c"]
        assert workspace.survey(workspace.locate("."), kernel.Stop()).skipped().unreadable == 1
        assert not passes(workspace, "shut/b")
    finally:
        (root / "shut").chmod(0o755)
    assert walked(workspace) == ["c", "shut/b"]


def test_archive_members(make):
    workspace = make({".aiignore": "/priv\n*.key\n", ".gitignore": "*.log\n", "d/a.zip": ""})
    archive = workspace.locate("d/a.zip")
    denied = [b".env", b"x/.git/config", b"x\\A.KEY", b"../../.ssh/k", b"/priv/a"]
    assert [name for name in [*denied, b"a.log", b"x/priv", b""] if workspace.denies_member(archive, name)] == denied


@pytest.mark.parametrize("seed", SEEDS)
def test_any_bytes_serve_as_rules_and_both_routes_agree(make, root, seed):
    rng = random.Random(seed)
    pieces = [*(bytes([byte]) for byte in b"ab*?[]!^-/\\ #:\r\n\n\0\xff\xc3"), b"**", "\u00c9".encode(), b"[:alpha:]"]
    paths = ["a", "B", "\u00e9", "ab/a", "ab/\udcff", "b/b/E\u0301", "b/b/a"]
    put_files(root, dict.fromkeys(paths, ""))
    for _ in range(40):
        deny, ignore, allow = (b"".join(rng.choices(pieces, k=rng.randint(1, 14))) for _ in range(3))
        flags = tuple(os.fsdecode(allow.replace(b"\0", b"")).lstrip("/").split("\n")[:1])
        workspace = make({".aiignore": deny, "b/.gitignore": ignore}, allow=flags, resident=False)
        by_gate = {path for path in paths if passes(workspace, path)}
        by_walk = set(walked(workspace)) & set(paths)
        # An allowed name inside an ignored directory can be named, though no walk goes there.
        assert by_walk <= by_gate, (deny, ignore, flags)
        plain = make(resident=False)
        assert {path for path in paths if passes(plain, path)} == set(walked(plain)) & set(paths), (deny, ignore)


def test_among_many_ignored_files_each_keeps_its_own_verdict(make):
    files = dict.fromkeys([*(f"{number}.o" for number in range(20)), "keep.o", "Denied.o", "dir.o/a", "a.c"], "")
    workspace = make({".gitignore": "*.o\n!keep.o\n", ".aiignore": "denied.*\n", **files})
    assert walked(workspace) == [".aiignore", ".gitignore", "a.c", "keep.o"]
    assert workspace.survey(workspace.locate("."), kernel.Stop()).skipped() == (21, 1, 0, False)
