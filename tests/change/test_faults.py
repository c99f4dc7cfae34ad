"""Fails each changing system call in turn, and dies at each: the tree must end wholly old or wholly new."""

import errno
import os
import shutil
import signal
import tempfile
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import pytest
from changekit import LOWER_LAYER, PLATFORMS, client_of, edit, picture, pretend, undo_id
from toolclient import put_files

from filelens.change.storage import system
from filelens.tools.writing import changes_of, recover

pytestmark = [pytest.mark.one_kernel, pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")]

FILES = {"a": "one\n", "b": "one two\r\n", "src/c": "one\n", "src/sub/d": "four\n"}

CALLS = {
    "write": ("write_file", {"files": [{"path": "a", "content": "x"}, {"path": "new/n", "content": "y"}]}),
    "append": ("write_file", {"path": "b", "content": "more\n", "mode": "append"}),
    "edit": ("edit_file", {"edits": edit("one", "1", path="a") + edit("one", "1", path="src/c")}),
    "replace": ("replace_in_files", {"search_string": "one", "replacement": "1"}),
    "mkdir": ("create_directory", {"path": "x/y"}),
    "move": ("move_file", {"source": "src", "destination": "lib/src"}),
    "swap": ("move_file", {"operations": [{"source": s, "destination": d} for s, d in ("at", "ba", "tb")]}),
    "copy": ("move_file", {"source": "src", "destination": "twin", "copy": True}),
    "delete": ("delete_file", {"path": "src", "recursive": True}),
}
SWEEPS = [
    *(("linux", name) for name in (*CALLS, "undo write", "undo move", "undo delete")),
    *(("portable", name) for name in ("write", "swap", "delete")),
    ("no-links", "edit"),
    ("two-mounts", "delete"),
    ("overlay", "move"),
]
if os.environ.get("FILELENS_TEST_FULL_SWEEP"):
    SWEEPS = [(platform, undo + name) for platform in PLATFORMS for name in CALLS for undo in ("", "undo ")]


class Trial:
    """One call on a fresh tree, as often as asked."""

    def __init__(self, root, state, name):
        self.root, self.state, self.name = root, state, name
        self.client = client_of(root, state)

    def reset(self):
        for entry in self.root.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        put_files(self.root, FILES)
        (self.root / "a").chmod(0o750)
        (self.root / "src/link").symlink_to("c")
        LOWER_LAYER.clear()
        LOWER_LAYER.add((self.root / "src").stat().st_ino)
        self.tool, self.arguments = CALLS[self.name.removeprefix("undo ")]
        if self.name.startswith("undo "):
            self.tool, self.arguments = "undo", {"id": undo_id(self.run())}
            LOWER_LAYER.clear()
        return picture(self.root)

    def run(self):
        return self.client.call(self.tool, **self.arguments)

    def latest(self):
        return changes_of(self.client.toolbox.services).history(1)

    def die_at(self, point):
        """Whether the child died. A database connection must not cross a fork."""
        self.client.toolbox.close()
        if not (child := os.fork()):
            try:
                system.call = at_call(point, lambda: os.kill(os.getpid(), signal.SIGKILL))
                self.run()
            finally:
                os._exit(0)
        return os.WIFSIGNALED(os.waitpid(child, 0)[1])


def at_call(point, trouble):
    calls = count()

    def call(function, /, *arguments, **keywords):
        if next(calls) == point:
            trouble()
        return function(*arguments, **keywords)

    call.calls = calls
    return call


def disk_full():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.fixture
def trial():
    """In memory where that is possible: a dead process loses nothing that it wrote, and flushes would take long."""
    with ExitStack() as stack:
        in_memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
        top = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=in_memory))).resolve()
        (top / "root").mkdir()

        def start(name):
            trial = Trial(top / "root", top / "state", name)
            stack.callback(trial.client.toolbox.close)
            return trial

        yield start


@pytest.mark.parametrize(("platform", "name"), SWEEPS)
def test_every_call_may_fail_or_be_the_last(trial, monkeypatch, record_property, platform, name):
    pretend(platform, monkeypatch)
    trial = trial(name)
    old = trial.reset()
    with monkeypatch.context() as patch:
        patch.setattr(system, "call", counter := at_call(-1, None))
        undo_id(trial.run())
    points = next(counter.calls)
    new = picture(trial.root)
    assert new != old and points >= 6
    record_property("points", points)

    outcomes = set()
    trial.reset()
    for point in range(points):
        with monkeypatch.context() as patch:
            patch.setattr(system, "call", at_call(point, disk_full))
            result = trial.run()
        assert picture(trial.root) == (old if result.is_error else new), (point, result.text)
        if result.is_error:
            assert "No space left" in result.text and "othing was changed" in result.text
        else:
            trial.reset()

    for point in range(points):
        before = trial.latest()
        assert trial.die_at(point)
        recover(trial.client.toolbox.services)
        done = trial.latest() != before
        outcomes.add(done)
        assert picture(trial.root) == (new if done else old), point
        assert not list((trial.state / "journal").rglob(".filelens-tmp-*"))
        if done:
            trial.client.ok("undo", id=trial.latest()[0].id)
            assert picture(trial.root) == old
            trial.reset()
    assert outcomes == {True, False}
    assert not (trial.state / "journal/rescued").exists()


def crash_before_commit(trial):
    """Dies with every rename made."""
    for point in count():
        trial.reset()
        assert trial.die_at(point)
        if trial.name == "edit" and (trial.root / "src/c").read_text() == "1\n":
            return
        if trial.name == "delete" and not (trial.root / "src").exists():
            return
        recover(trial.client.toolbox.services)


def test_recovery_may_itself_be_killed(trial):
    trial = trial("edit")
    old = trial.reset()
    crash_before_commit(trial)
    trial.tool, trial.arguments = "undo", {"id": "none"}
    deaths = 0
    while trial.die_at(deaths // 2):
        deaths += 1
    assert deaths >= 2 and picture(trial.root) == old


@pytest.mark.parametrize("in_place", [True, False])
def test_recovery_leaves_what_changed_since(trial, in_place):
    trial = trial("edit")
    crash_before_commit(trial)
    if not in_place:
        (trial.root / "a").unlink()
    (trial.root / "a").write_text("2\n")
    recover(trial.client.toolbox.services)
    assert [(trial.root / name).read_text() for name in ("a", "src/c")] == ["2\n", "one\n"]
    assert [path.read_text() for path in (trial.state / "journal/rescued").glob("*/a")] == ["one\n"]
    assert not list(trial.root.rglob(".filelens-tmp-*"))


def test_recovery_keeps_a_deleted_tree_whose_place_is_taken(trial):
    trial = trial("delete")
    crash_before_commit(trial)
    (trial.root / "src").write_text("mine")
    recover(trial.client.toolbox.services)
    assert (trial.root / "src").read_text() == "mine"
    assert [path.read_text() for path in (trial.state / "journal/rescued").glob("*/src/sub/d")] == ["four\n"]


def test_a_disk_that_stays_broken_is_repaired_by_the_next_change(trial, monkeypatch):
    trial = trial("edit")
    old = trial.reset()

    def broken_once_changed(function, /, *arguments, **keywords):
        if (trial.root / "a").read_text() == "1\n":
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))
        return function(*arguments, **keywords)

    with monkeypatch.context() as patch:
        patch.setattr(system, "call", broken_once_changed)
        assert "Rolling back failed" in trial.run().text
    trial.client.ok("create_directory", path="src")
    assert picture(trial.root) == old


@pytest.mark.parametrize("how", ["in place", "replaced", "parent removed"])
def test_an_outside_change_at_any_point_is_never_lost(trial, monkeypatch, how):
    trial = trial("edit")
    target = trial.root / "src/c"

    def meddle():
        if how == "parent removed":
            shutil.rmtree(trial.root / "src")
            return
        if how == "replaced":
            target.unlink()
        target.write_text("two\n")

    refusals = 0
    for point in count():
        trial.reset()
        with monkeypatch.context() as patch:
            patch.setattr(system, "call", counter := at_call(point, meddle))
            result = trial.run()
        if next(counter.calls) <= point:
            break
        refusals += result.is_error
        assert (trial.root / "a").read_text() == ("one\n" if result.is_error else "1\n")
        assert not target.exists() if how == "parent removed" else target.read_text() == "two\n"
        assert not list(trial.root.rglob(".filelens-tmp-*"))
    assert refusals >= 5


def test_nothing_is_renamed_before_it_and_the_journal_are_flushed(trial, monkeypatch):
    trial = trial("edit")
    trial.reset()
    order = []

    def spy(function, /, *arguments, **keywords):
        if function is os.fsync:
            order.append("flush directory" if os.path.isdir(f"/proc/self/fd/{arguments[0]}") else "flush file")
        elif function.__name__ == "_write" and arguments[1]:
            order.append("journal")
        elif arguments[0] is system.renameat2:
            order.append("rename")
        elif function is os.write:
            assert os.fstat(arguments[0]).st_mode & 0o077 == 0
        return function(*arguments, **keywords)

    monkeypatch.setattr(system, "call", spy)
    undo_id(trial.run())
    twice = [step for step in ("flush file", "rename", "flush directory") for _ in range(2)]
    assert order == ["journal", *twice[:2], "journal", *twice[2:], "journal"]
