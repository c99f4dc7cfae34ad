"""Random changes against a plain model of each, and then their undos."""

import os
import random
import shutil

import pytest
from changekit import PLATFORMS, edit, git_apply, picture, pretend, undo_id
from toolclient import put_files

NAMES = ("p", "q", "r r", "\u00e9")
SEEDS = int(os.environ.get("FILELENS_TEST_SEEDS", "1"))


class Model:
    """Makes each change in `twin` with the standard library, or from the reply's diff with git."""

    def __init__(self, client, twin, seed):
        self.client, self.twin, self.rng = client, twin, random.Random(seed)
        self.words = (f"w{number}x" for number in range(10**6))

    def text(self, ending="\n"):
        lines = [next(self.words) + " all" * self.rng.randrange(2) for _ in range(self.rng.randint(1, 15))]
        return ending.join(lines) + ending * self.rng.randrange(2)

    def existing(self, keep=lambda path: True):
        paths = sorted(name for name in picture(self.twin) if keep(self.twin / name))
        return self.rng.choice(paths) if paths else None

    def file(self):
        return self.existing(lambda path: path.is_file() and not path.is_symlink())

    def free(self):
        parent = self.existing(lambda path: path.is_dir() and not path.is_symlink()) if self.rng.random() < 0.6 else ""
        names = [self.rng.choice(NAMES) + next(self.words) for _ in range(self.rng.randint(1, 2))]
        return os.path.join(parent or "", *names)

    def create(self):
        path, content = self.free(), self.text(self.rng.choice(["\n", "\r\n"]))
        put_files(self.twin, {path: content})
        return self.client.ok("write_file", path=path, content=content)

    def rewrite(self):
        path, content, mode = self.file(), self.text(), self.rng.choice(["rewrite", "append"])
        old = (self.twin / path).read_bytes().decode()
        new = content.replace("\n", "\r\n") if "\r\n" in old else content
        start = old if mode == "append" else "\ufeff" * old.startswith("\ufeff")
        put_files(self.twin, {path: start + new})
        return self.client.ok("write_file", path=path, content=content, mode=mode)

    def edit(self):
        path = self.file()
        word = self.rng.choice((self.twin / path).read_text(encoding="utf-8-sig").split())
        edits = edit(word, f"{word}\n{next(self.words)}", replaceAll=True) + edit(word, self.text(), replaceAll=True)
        return self.patched(self.client.ok("edit_file", path=path, edits=edits))

    def replace(self):
        result = self.client.ok("replace_in_files", search_string="all", replacement="all all", boundary="word")
        return None if result.text.startswith("No matches") else self.patched(result)

    def patched(self, result):
        modes = {name: mode for name, (mode, _) in picture(self.twin).items()}
        git_apply(self.twin, result.text)
        for name, mode in modes.items():
            if not (self.twin / name).is_symlink():
                (self.twin / name).chmod(mode)
        return result

    def mkdir(self):
        path = self.free()
        (self.twin / path).mkdir(parents=True)
        return self.client.ok("create_directory", path=path)

    def move(self):
        operations, vacated = [], {}
        # A parent that the call itself makes cannot be moved by it.
        movable = {(self.twin / name).lstat().st_ino for name in picture(self.twin)}
        for _ in range(self.rng.randint(1, 3)):
            source = self.existing(lambda path: path.lstat().st_ino in movable)
            is_directory = (self.twin / source).is_dir()
            target = vacated.pop(is_directory, None) or self.free()
            parents = [self.twin / os.path.dirname(target), *(self.twin / os.path.dirname(target)).parents]
            if not (target + "/").startswith(source + "/") and not any(path.is_symlink() for path in parents):
                (self.twin / target).parent.mkdir(parents=True, exist_ok=True)
                os.rename(self.twin / source, self.twin / target)
                operations.append({"source": source, "destination": target})
                vacated = {is_directory: source} if self.rng.random() < 0.5 else {}
        return operations and self.client.ok("move_file", operations=operations)

    def copy(self):
        source, target = self.existing(), self.free()
        if target.startswith(source + "/"):
            return None
        (self.twin / target).parent.mkdir(parents=True, exist_ok=True)
        if (self.twin / source).is_dir() and not (self.twin / source).is_symlink():
            shutil.copytree(self.twin / source, self.twin / target, symlinks=True)
        else:
            shutil.copy(self.twin / source, self.twin / target, follow_symlinks=False)
        return self.client.ok("move_file", source=source, destination=target, copy=True)

    def delete(self):
        path = self.twin / (name := self.existing())
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        return self.client.ok("delete_file", path=name, recursive=True)


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("platform", PLATFORMS[:-1])
def test_undos_restore_every_byte_mode_and_link(serve, tree, tmp_path, monkeypatch, platform, seed):
    pretend(platform, monkeypatch)
    root = tree({"a": "one all\r\ntwo\r\n", "d/b": "\ufeffthree all", "d/e/c": "four\n", "d/empty/": ""})
    (root / "a").chmod(0o741)
    (root / "d/e").chmod(0o700)
    (root / "d/link").symlink_to("nowhere")
    (root / "up").symlink_to("d/missing")
    client = serve(max_chars=1_000_000, resident=False)
    model = Model(client, shutil.copytree(root, tmp_path / "twin", symlinks=True), f"{platform} {seed}")
    kinds = [model.create, model.rewrite, model.edit, model.replace, model.mkdir, model.move, model.copy, model.delete]
    states = [picture(root)]
    while len(states) <= 25:
        if (model.rng.choice([*kinds, model.move]) if model.file() else model.create)():
            states.append(picture(root))
            assert states[-1] == picture(model.twin)
    undos = []
    for state in reversed(states[:-1]):
        undos.append(undo_id(client.ok("undo")))
        assert picture(root) == state
    assert "no change that is left" in client.refused("undo").text
    for state, undone in zip(states[1:], reversed(undos), strict=True):
        client.ok("undo", id=undone)
        assert picture(root) == state
