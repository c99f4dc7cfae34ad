"""A survey must see every change that finished before it, whether by events or by sweeping."""

import ctypes
import errno
import mmap
import os
import shutil
import sys
import threading
import time
from pathlib import Path

import pytest
from toolclient import put_files
from views import git, walked

from bench.churn import Churn
from filelens.errors import Cancelled
from filelens.kernel import kernel
from filelens.workspace import catalog, mounts, stamps
from filelens.workspace.paths import split_names

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")
with_index = pytest.mark.skipif(not kernel.NATIVE, reason="the pure kernel keeps no index")
FILES = {f"d{number % 4}/e{number % 3}/f{number}": f"plain text {number}\n" for number in range(24)}


@pytest.fixture(autouse=True)
def no_tree_is_small(monkeypatch):
    monkeypatch.setattr(catalog, "SMALL_TREE", 1)
    monkeypatch.delenv("FILELENS_FRESHNESS", raising=False)


@pytest.fixture(params=[pytest.param("inotify", marks=on_linux), "sweep"])
def mode(request, monkeypatch, no_tree_is_small):
    monkeypatch.setenv("FILELENS_FRESHNESS", request.param)
    return request.param


def settle(top):
    """Waits until the file system's clock has moved on, so that any further change shows in a stamp."""
    probe = top.parent / "clock"
    probe.write_text("")
    first = probe.stat().st_ctime_ns
    deadline = time.monotonic() + 5
    while probe.stat().st_ctime_ns == first and time.monotonic() < deadline:
        probe.write_text("x")


def index(workspace):
    root = workspace.roots[0]
    settle(Path(os.fsdecode(root.path)))
    root.catalog.refresh(kernel.Stop(), contents=True)
    while not root.catalog.table.index_some(root.anchor, time.time_ns() + 10**9, kernel.Stop()):
        pass
    return root.catalog


def holders(workspace, word):
    """The files that hold a word, among those that the index does not rule out."""
    survey = workspace.survey(workspace.locate("."), kernel.Stop(), contents=True)
    names = [name for targets in survey.targets(grams=[[word.encode()]]) for name in split_names(targets.paths())]
    return [os.fsdecode(name) for name in names if word in Path(os.fsdecode(survey.root.directory + name)).read_text()]


def watches():
    infos = [Path(f"/proc/self/fdinfo/{name}") for name in os.listdir("/proc/self/fdinfo")]
    return sum(info.read_text().count("inotify wd:") for info in infos if info.exists())


def test_seeded_changes(make, root, mode):
    churn = Churn(root, files=100, seed=1)
    workspace, one_shot = make(), make(resident=False)
    for turn in range(80):
        if turn % 8 == 0:
            assert index(workspace).mode == mode
        changes = [churn.change() for _ in range(1 if turn % 4 else 5)]
        for word in changes[-1][1]:
            assert holders(workspace, word) == holders(one_shot, word), changes
        assert walked(workspace) == walked(one_shot), changes


@with_index
def test_the_index_rules_files_out_and_loses_only_those_that_changed(make, root, mode):
    workspace = make({**FILES, "d0/.gitignore": ""})
    table = index(workspace).table
    assert len(table.targets(grams=[[b"quixotic"]])) == 0
    put_files(root, {"d1/e1/f1": "quixotic", "d1/e1/new": "", ".gitignore": "f2\n"})
    (root / "d3").chmod(0o750)
    assert holders(workspace, "quixotic") == ["d1/e1/f1"]
    assert table.state().waiting == 3


@on_linux
def test_only_the_folders_concerned_are_listed_again(make, root, monkeypatch):
    workspace = make({**FILES, "d1/.gitignore": ""})
    walked(workspace), walked(workspace)
    listed, list_directories = [], kernel.list_directories
    monkeypatch.setattr(
        kernel, "list_directories", lambda top, paths: listed.extend(paths) or list_directories(top, paths)
    )
    for files, wanted in [
        ({"d2/e2/f2": "edited"}, []),
        ({"d2/e2/new": ""}, [b"d2/e2/"]),
        ({"d1/.gitignore": "/e0/f9\n"}, [b"d1/", b"d1/e0/"]),
    ]:
        put_files(root, files)
        listed.clear()
        walked(workspace)
        assert listed == wanted


def test_changes_within_one_tick_of_a_coarse_clock(make, root, monkeypatch):
    monkeypatch.setenv("FILELENS_FRESHNESS", "sweep")
    frozen = stamps.Stamp(1, 1, *[time.time_ns() + 10**9] * 2)
    list_directories = kernel.list_directories
    monkeypatch.setattr(kernel, "list_directories", lambda *a: [x._replace(stamp=frozen) for x in list_directories(*a)])
    monkeypatch.setattr(kernel, "read_stamps", lambda _, names: catalog._STAMP.pack(*frozen) * names.count(0))
    for module in ("files", "policy"):
        monkeypatch.setattr(f"filelens.workspace.rules.{module}.stamp_of", lambda _: frozen)
    workspace = make({"d/a": "", "d/.gitignore": "x"})
    assert walked(workspace) == ["d/.gitignore", "d/a"]
    put_files(root, {"d/b": "", "d/.gitignore": "a"})
    assert walked(workspace) == ["d/.gitignore", "d/b"]


def test_rules_outside_the_tree_and_the_git_index(make, root, home, mode):
    put_files(root, {"app/a": "", "app/d/b": "", "app/d/c": "", "app/lib/x": ""})
    git(root, "init", "-q")
    git(root / "app/lib", "init", "-q")
    (root / "app/d/.aiignore").symlink_to(home / "linked")
    workspace = make(writable=(str(root / "app"),))
    for change, wanted in [
        (lambda: None, "a d/b d/c lib/x"),
        (lambda: put_files(root, {".gitignore": "d/\n"}), "a lib/x"),
        (lambda: git(root, "add", "-f", "app/d/b", "app/d/c"), "a d/b d/c lib/x"),
        (lambda: git(root, "rm", "-q", "--cached", "app/d/b"), "a d/c lib/x"),
        (lambda: put_files(home, {"linked": "c\n"}), "a lib/x"),
        (lambda: put_files(home, {".config/git/ignore": "a\n"}), "lib/x"),
        (lambda: put_files(root, {"app/lib/.git/info/exclude": "x\n"}), ""),
        (lambda: git(root / "app/lib", "add", "-f", "x"), "lib/x"),
        (lambda: put_files(root, {".cursorignore": "lib\n"}), ""),
        (lambda: shutil.rmtree(root / ".git"), "a d/b lib/x"),
    ]:
        change()
        assert walked(workspace) == wanted.split()


def test_a_folder_made_again_under_the_same_name(make, root, mode):
    workspace = make(FILES)
    index(workspace)
    shutil.rmtree(root / "d1")
    put_files(root, {"d1/e1/f1": "quixotic"})
    assert holders(workspace, "quixotic") == ["d1/e1/f1"]
    index(workspace)
    put_files(root, {"d1/e1/f1": "zymurgy"})
    assert holders(workspace, "zymurgy") == ["d1/e1/f1"]


def test_a_root_made_again(make, root, mode):
    workspace = make(FILES)
    index(workspace)
    root.rename(root.with_name("before"))
    put_files(root, {"d1/e1/f1": "quixotic"})
    assert holders(workspace, "quixotic") == walked(workspace) == ["d1/e1/f1"]
    assert index(workspace).mode == mode


def test_hard_links(make, root, tmp_path, mode):
    workspace = make(FILES)
    os.link(root / "d0/e0/f0", tmp_path / "outside")
    index(workspace)
    (tmp_path / "outside").write_text("quixotic")
    assert holders(workspace, "quixotic") == ["d0/e0/f0"]
    for file, link, word in [("d1/e1/f1", "d1/twin", "zymurgy"), ("d2/e2/f2", "new/twin", "jackdaw")]:
        index(workspace)
        (root / link).parent.mkdir(exist_ok=True)
        os.link(root / file, root / link)
        (root / link).write_text(word)
        assert holders(workspace, word) == [file, link]
    index(workspace)
    os.link(root / "d3/e0/f3", root / "brief")
    (root / "brief").write_text("sphinx")
    (root / "brief").unlink()
    assert holders(workspace, "sphinx") == ["d3/e0/f3"]


@on_linux
def test_the_background_sweep_and_a_close_catch_what_raises_no_event(make, root, tmp_path):
    workspace = make(FILES)
    kept = index(workspace)
    os.link(root / "d0/e0/f0", tmp_path / "later")
    (tmp_path / "later").write_text("quixotic")
    kept.sweep()
    assert holders(workspace, "quixotic") == ["d0/e0/f0"]
    with open(root / "d1/e1/f1", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[:7] = b"zymurgy"
    assert holders(workspace, "zymurgy") == ["d1/e1/f1"]


@on_linux
def test_an_overflowing_queue(make, root):
    limit = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if limit > 200_000:
        pytest.skip("the queue is too long to fill quickly")
    workspace = make(FILES)
    kept = index(workspace)
    for number in range(limit + 2):
        os.utime(f"{root}/d0/e0/f{number % 2 * 12}")
    put_files(root, {"d1/e1/f1": "quixotic", "d2/new/g": "quixotic", "d3/.gitignore": "*"})
    assert holders(workspace, "quixotic") == ["d1/e1/f1", "d2/new/g"]
    assert walked(workspace) == walked(make(resident=False))
    assert kept.mode == "inotify"


@on_linux
@pytest.mark.parametrize("from_the_start", [True, False])
def test_refused_watches_are_all_given_back(make, root, monkeypatch, from_the_start):
    from filelens.workspace import watcher

    before, add_watch = watches(), watcher._libc.inotify_add_watch

    def refuse(descriptor, path, mask):
        if not path.endswith(b"/full"):
            return add_watch(descriptor, path, mask)
        ctypes.set_errno(errno.ENOSPC)
        return -1

    monkeypatch.setattr(watcher._libc, "inotify_add_watch", refuse)
    workspace = make({**FILES, **({"d1/full/": ""} if from_the_start else {})})
    assert index(workspace).mode == ("sweep" if from_the_start else "inotify")
    put_files(root, {"d1/full/a": "quixotic"})
    assert holders(workspace, "quixotic") == ["d1/full/a"]
    assert (index(workspace).mode, watches()) == ("sweep", before)
    put_files(root, {"d1/full/a": "zymurgy"})
    assert holders(workspace, "zymurgy") == ["d1/full/a"]


@on_linux
@pytest.mark.parametrize(
    ("point", "kind", "wanted"),
    [
        ("", "nfs4", "sweep"),
        ("/my\\040dir", "fuse.sshfs", "sweep"),
        ("/my\\040dir", "xfs", "inotify"),
        ("/gen", "9p", "inotify"),
    ],
)
def test_events_are_trusted_only_on_local_file_systems(make, root, tmp_path, monkeypatch, point, kind, wanted):
    table = f"1 0 8:1 / / rw - ext4 /dev/a rw\n2 1 0:9 / {root}{point} rw shared:1 - {kind} x rw\n"
    monkeypatch.setattr(mounts, "TABLE", put_files(tmp_path, {"mounts": table}) / "mounts")
    assert index(make({"my dir/a": "", "gen/b": "", ".gitignore": "gen\n"})).mode == wanted


@on_linux
def test_no_watches_on_ignored_folders_or_small_trees(make, root, monkeypatch):
    before = watches()
    workspace = make({"a/b/f": "", "gen/x/y": "", ".gitignore": "gen\n"})
    walked(workspace)
    assert watches() == before + 3
    put_files(root, {".gitignore": "gen\nb\n"})
    walked(workspace)
    assert watches() == before + 2
    workspace.close()
    monkeypatch.setattr(catalog, "SMALL_TREE", 10)
    small = make()
    assert (index(small).mode, watches()) == ("sweep", before)
    put_files(root, FILES)
    assert index(small).mode == "inotify"


def test_a_stopped_refresh_is_taken_up_again(make, mode):
    class StopsLater:
        def __init__(self):
            self.answers = iter([False, False])

        def is_set(self):
            return next(self.answers, True)

    workspace = make(FILES)
    with pytest.raises(Cancelled):
        workspace.survey(workspace.locate("."), StopsLater())
    assert walked(workspace) == sorted(FILES)


def test_the_gate_does_not_wait_for_the_catalog(make):
    workspace = make(FILES)
    with workspace.roots[0].catalog._lock:
        assert workspace.locate("d0/e0/f0").stat.st_size
        assert len(workspace.children(workspace.locate(".")).folders) == 4
        with pytest.raises(Cancelled):
            workspace.survey(workspace.locate("."), kernel.Stop(0.01))


def test_each_of_several_threads_sees_its_own_changes(make, root, mode):
    workspace, failures = make(FILES), []

    def work(name):
        try:
            for turn in range(25):
                put_files(root, {f"{name}/{turn}/f": "", f"{name}/.gitignore": f"/{turn - 1}\n"})
                shutil.rmtree(root / name / str(turn - 2), ignore_errors=True)
                files = walked(workspace)
                assert [path for path in files if path.startswith(name)] == [f"{name}/.gitignore", f"{name}/{turn}/f"]
                assert set(FILES) <= set(files)
        except BaseException as failure:
            failures.append(failure)

    threads = [threading.Thread(target=work, args=(f"t{number}",)) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(60)
    assert not failures


def test_a_walk_streams_in_path_order(make, monkeypatch):
    monkeypatch.setattr("filelens.workspace.walk.BATCH", 2)
    files = sorted([*FILES, "d1.txt", "d1-x/a", "d10", "d2/e0.x", "z"])
    workspace = make(dict.fromkeys(files, ""), resident=False)
    survey = workspace.survey(workspace.locate("."), kernel.Stop())
    batches = [split_names(targets.paths()) for targets in survey.targets(start=b"d1.txt")]
    assert len(batches) > 3
    assert [name.decode() for batch in batches for name in batch] == files[files.index("d1.txt") :]
    assert [name.decode() for targets in survey.targets() for name in split_names(targets.paths())] == files


def test_a_new_file_and_the_rule_that_hides_it_arrive_together(make, root, mode):
    workspace = make({"a/b/c/old": ""})
    walked(workspace)
    put_files(root, {"a/b/c/new.key": "", ".gitignore": "*.key\n"})
    assert walked(workspace) == [".gitignore", "a/b/c/old"]


def test_a_rule_file_that_could_not_be_read_blocks_until_it_can(make, root, monkeypatch, mode):
    def fail(*_):
        raise OSError(errno.EMFILE, "too many open files")

    workspace = make({"d/.aiignore": "k\n", "d/k": "", "d/a": "", "b": ""})
    with monkeypatch.context() as patch:
        patch.setattr("filelens.workspace.rules.files.read_small", fail)
        assert walked(workspace) == ["b"]
    assert walked(workspace) == ["b", "d/.aiignore", "d/a"]
