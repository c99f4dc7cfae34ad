"""Confinement and the spellings of a path, with `dir_fd` and as on a system that has none."""

import os
import random
import shutil
import threading

import pytest
from toolclient import put_files
from views import SEEDS, passes, walked

from filelens.errors import AccessDenied, FilelensError, InvalidArgument, NotFound
from filelens.kernel import anchor, kernel, pure
from filelens.workspace import paths


@pytest.fixture(autouse=True, params=["dir_fd", "paths only"])
def platform(request, monkeypatch):
    if request.param == "paths only":
        monkeypatch.setattr(anchor, "HAS_DIR_FD", False)
        for name in ("list_directories", "read_stamps", "FileTable", "Targets"):  # Such systems get the pure kernel.
            monkeypatch.setattr(kernel, name, getattr(pure, name))


@pytest.fixture
def outside(root):
    return put_files(root.with_name(root.name + "2"), {"secret": "outside", "d/f": "outside"})


def read(workspace, path):
    with workspace.locate(path).open() as file:
        return file.read().decode()


def test_nothing_outside_is_reached_or_told_apart(make, root, outside):
    for name, target in {"file": outside / "secret", "dir": "../root2", "broken": "../root2/none"}.items():
        (root / name).symlink_to(target)
    workspace = make({"a": ""})
    tries = [
        "..",
        "../root2/secret",
        "../root2/none",
        str(outside),
        "file",
        "file/",
        "dir/",
        "dir/.",
        "dir/d/../secret",
    ]
    for path in [*tries, "broken", "dir/new/x", "/", "~", (outside / "secret").as_uri()]:
        for must_exist in (True, False):
            with pytest.raises(AccessDenied, match=r"^Access denied: .* outside the allowed"):
                workspace.locate(path, must_exist=must_exist)
    assert not passes(workspace, "dir/", follow=False)
    assert walked(workspace) == ["a"]
    assert workspace.children(workspace.locate(".")).others == [b"broken", b"dir", b"file"]


def test_spellings_of_one_file(make, root, home):
    (home / "alias").symlink_to(root)
    (root / "abs").symlink_to(root / "my dir/a")
    (root / "round").symlink_to("../root/my dir")
    workspace = make({"my dir/a": "x", "my dir/sub/": ""}, writable=("~/alias",))
    (root / "sub").symlink_to("my dir/sub")
    uri = (root / "my dir/a").as_uri()
    for path in (
        "./my dir//a",
        "~/alias/my dir/a",
        uri,
        uri.replace("//", "//localhost", 1),
        "abs",
        "round/a",
        "sub/../a",
    ):
        location = workspace.locate(path)
        assert (location.display, location.absolute) == ("my dir/a", bytes(root / "my dir/a"))
    assert workspace.locate("abs", follow=False).relative == b"abs"
    assert {workspace.locate(path).display for path in ("", ".", "my dir/..", "../root/", str(root))} == {"."}


@pytest.mark.parametrize(
    "name", [b"caf\xe9", b"a\nb", b"a\\x0ab", b"a\\b", b"a\\x2db", b"~", b" a ", "\u2028".encode()]
)
def test_every_printed_path_works_as_input(make, name):
    workspace = make({os.fsdecode(name + b"/" + name): "x"})
    (shown,) = paths.display_all(b"", name + b"/" + name + b"\0")
    assert len(shown.encode().decode().splitlines()) == 1
    assert read(workspace, shown) == "x"
    assert workspace.locate(shown).display == shown


def test_a_unique_equivalent_serves_for_a_missing_name(make):
    workspace = make({"ne\u0301/9\u202fAM": "one", "a\u00a0b": "", "a\u2009b": "", "\u00e9": "nfc", "e\u0301": "nfd"})
    assert read(workspace, "n\u00e9/9 AM") == "one"
    assert (read(workspace, "\u00e9"), read(workspace, "e\u0301")) == ("nfc", "nfd")
    with pytest.raises(NotFound):
        workspace.locate("a b")
    assert workspace.locate("n\u00e9/9 AM", must_exist=False).display == "ne\u0301/9 AM"


def test_a_missing_path_gets_the_nearest_names(make):
    workspace = make({"src/Reader.py": "", "src/zzz": ""})
    with pytest.raises(NotFound, match=r"Did you mean src/Reader\.py\?"):
        workspace.locate("src/reader.pi")
    with pytest.raises(NotFound, match=r"Did you mean src\?"):
        workspace.locate("srcs/Reader.py")


def test_a_path_to_create_keeps_its_deepest_parent(make):
    workspace = make({"a/f": "", ".gitignore": "build/\n"})
    location = workspace.locate("a/b/c/new", write=True, must_exist=False)
    assert (location.parent.path[-2:], location.missing_parents, location.name) == (b"/a", (b"b", b"c"), b"new")
    assert passes(workspace, "build", must_exist=False)
    assert not passes(workspace, "build", must_exist=False, directory=True)
    assert not passes(workspace, "x/build/y", must_exist=False)


def test_bad_paths_get_clear_errors(make, root):
    os.mkfifo(root / "pipe")
    (root / "loop").symlink_to("loop")
    workspace = make({"f": "", "d/": ""})
    trials = {"pipe": "FIFO", "loop": "loop", "d": "is a directory", "f/": "not a directory", "f/x": "not a directory"}
    trials |= {
        "a\0": "NUL",
        "x" * 300: "too long",
        "a/" * 20_000: "longer than",
        "file://host/a": "host",
        "\ud800": "Unicode",
    }
    for path, words in trials.items():
        with pytest.raises(InvalidArgument, match=words):
            read(workspace, path)


def test_several_roots(make, root, outside):
    put_files(root, {"docs/a": "", "docs/open/b": "", "c": ""})
    (root / "across").symlink_to(outside / "secret")
    writable = (str(root), str(root / "docs/open"), str(root / "gone"), str(root / "c"))
    workspace = make(writable=writable, read_only=(str(root / "docs"), str(outside)))
    assert workspace.missing == list(writable[2:])
    assert workspace.locate("across").display == str(outside / "secret")
    assert [workspace.display_prefix(each) for each in workspace.roots] == [
        b"",
        b"docs/open/",
        b"docs/",
        bytes(outside) + b"/",
    ]
    tries = ["c", "docs/open/b", "docs/../c", "docs/a", "docs", "docs/open/../a", "across"]
    assert [path for path in tries if passes(workspace, path, write=True)] == tries[:3]


def test_client_roots_serve_only_when_the_operator_gave_none(make, root, outside):
    workspace = make({"a": "in"}, writable=())
    with pytest.raises(AccessDenied, match="filelens DIR"):
        workspace.locate("a")
    workspace.set_roots(["file://elsewhere/x", root.as_uri()])
    assert read(workspace, "a") == "in"
    workspace.set_roots([str(outside)])
    assert not passes(workspace, str(root / "a"))
    fixed = make()
    fixed.set_roots([str(outside)])
    assert not passes(fixed, str(outside / "secret"))


def test_a_replaced_root_is_followed_but_not_to_a_link(make, root, outside):
    workspace = make({"old": ""})
    assert walked(workspace) == ["old"]
    root.rename(root.with_name("before"))
    with pytest.raises(NotFound, match="is gone"):
        workspace.locate("old")
    root.symlink_to(outside)
    with pytest.raises(NotFound, match="is gone"):
        workspace.locate("secret")
    root.unlink()
    put_files(root, {"new": ""})
    assert walked(workspace) == ["new"]


def test_links_swapped_while_the_gate_runs(make, root, outside):
    workspace = make({"d/f": "inside", "priv/f": "denied", ".aiignore": "priv\n"})
    (root / "out").symlink_to(outside / "d")
    (root / "in").symlink_to("priv")
    (root / "d/leaf").symlink_to(outside / "secret")
    done = threading.Event()

    def swap():
        while not done.is_set():
            for real, link in (("d", "out"), ("d", "in"), ("d/f", "d/leaf")):
                for source, destination in ((real, "aside"), (link, real), (real, link), ("aside", real)):
                    os.rename(root / source, root / destination)

    swapper = threading.Thread(target=swap)
    swapper.start()
    seen = {"inside": 0, "refused": 0}
    try:
        for _ in range(200_000):
            try:
                seen[read(workspace, "d/f")] += 1
            except FilelensError:
                seen["refused"] += 1
            if sum(seen.values()) >= 1500 and min(seen.values()) >= 3:
                break
    finally:
        done.set()
        swapper.join(10)
    assert min(seen.values()) >= 3


@pytest.mark.parametrize("victim", ["d", "d/f"])
def test_a_link_swapped_in_after_the_gate_is_not_followed(make, root, outside, victim):
    location = make({"d/f": "inside"}).locate("d/f")
    (root / victim).rename(root / "aside")
    (root / victim).symlink_to(outside / victim)
    try:
        with location.open() as file:
            assert file.read() == b"inside"
    except FilelensError as error:
        assert "changed while" in str(error)


def test_on_a_file_system_that_folds_names_rules_see_the_stored_name(make, monkeypatch):
    def folding(method):
        def folded(self, name=b"."):
            listed = [os.fsencode(entry.name) for entry in self.entries()]
            aliases = {paths.fold(each): each for each in listed} | {b"longna~1.log": b"longname.log"}
            return method(self, aliases.get(paths.fold(name), name))

        return folded

    files = dict.fromkeys(["build/a", "Src/Main", "caf\u00e9", "longname.log"], "")
    workspace = make({".gitignore": "build\ncaf\u00e9\nlongname.log\n", **files})
    for name in ("stat", "has"):
        monkeypatch.setattr(anchor.Anchor, name, folding(getattr(anchor.Anchor, name)))
    assert workspace.locate("SRC/main").display == "Src/Main"
    assert not any(passes(workspace, path) for path in ("BUILD/a", "cafe\u0301", "LONGNA~1.LOG"))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_paths_resolve_as_the_system_resolves_them(make, root, outside, seed):
    rng = random.Random(seed)
    names = ["a", "b", "f", "l", "m", "..", "..", ".", "", "root", "root2", "d", "secret"]

    def random_path():
        return rng.choice(["", "", "", f"{root}/"]) + "/".join(
            [rng.choice(names[:7]), *rng.choices(names, k=rng.randint(0, 4))]
        )

    workspace, reached = make(), 0
    for _ in range(4):
        shutil.rmtree(root)
        put_files(root, {"a/b/f": "", "a/f": "", "f": ""})
        for link in ("l", "m", "a/l", "a/b/m"):
            (root / link).symlink_to(rng.choice([random_path(), "a", "..", outside]))
        for path in (random_path() for _ in range(150)):
            whole = os.path.join(root, path)
            real = os.path.realpath(whole)
            is_inside = f"{real}/".startswith(f"{root}/")
            try:
                found = os.fsdecode(workspace.locate(path).absolute)
            except FilelensError:
                assert not (is_inside and os.path.exists(whole)), path
            else:
                assert is_inside and found == real, path
                reached += 1
    assert reached
