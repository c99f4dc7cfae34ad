"""A generated tree, and seeded changes to it of each kind that an index could miss."""

import os
import random
import shutil
from pathlib import Path

KINDS = ("write", "append", "truncate", "same size", "rename", "folder move", "delete", "rule change")
_TAGS = 300


class Churn:
    """Each file carries one of a few hundred tags, so a search for a tag needs the index and has few hits."""

    def __init__(self, top: Path, files: int, seed: int, filler_lines: int = 4) -> None:
        self.top = top
        self._random = random.Random(seed)
        self._filler_lines = filler_lines
        self._size = files
        self._serial = 0
        self._folders = [top / f"d{number % 12}" / f"s{number}" for number in range(max(1, files // 25))]
        self._files: dict[Path, str] = {}
        for _ in range(files):
            self._create()

    def change(self) -> tuple[str, list[str]]:
        """Makes one change. Returns its kind and the words whose hits it may have altered."""
        kind, word = self._random.choice(KINDS), self._word()
        path = self._random.choice(list(self._files))
        tag = self._files[path]
        if kind == "write":
            if len(self._files) < self._size:
                path = self._create()
            self._write(path, f"{word}\n{self._files[path]}\n")
        elif kind == "append":
            with path.open("a") as file:
                file.write(f"{word}\n")
        elif kind == "truncate":
            os.truncate(path, self._random.randrange(path.stat().st_size + 1))
        elif kind == "same size":
            before = path.stat()
            with path.open("r+") as file:
                file.write(word[: before.st_size])
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        elif kind == "rename":
            over = self._random.choice(list(self._files))
            self._move(path, over if self._random.random() < 0.3 else over.with_name(f"r{self._serial}.txt"))
        elif kind == "folder move":
            self._move_folder(path.parent)
        elif kind == "delete":
            self._delete(path)
        else:
            rules = self._random.choice([path.name, f"/{path.name}", f"*\n!{path.name}", "", "", ""])
            holder = self._random.choice([path.parent, path.parent, path.parent.parent])
            self._write(holder / ".gitignore", f"{rules}\n" if holder == path.parent else f"{path.parent.name}/\n")
        return kind, [word, tag]

    def _word(self) -> str:
        self._serial += 1
        return "".join(self._random.choices("bcdfghjklmnpqrstvwxz", k=9))

    def _create(self) -> Path:
        tag = "tag" + "".join(random.Random(self._random.randrange(_TAGS)).choices("ABCDEFGHIJKLMNOP", k=7))
        filler = "".join(f"some ordinary text, line {number}\n" for number in range(self._filler_lines))
        self._serial += 1
        path = self._random.choice(self._folders) / f"f{self._serial}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{filler}{tag}\n")
        self._files[path] = tag
        return path

    def _write(self, path: Path, text: str) -> None:
        """In place, or as editors save: beside the file and then over it."""
        if self._random.random() < 0.5:
            path.write_text(text)
        else:
            (path.parent / "saving").write_text(text)
            (path.parent / "saving").rename(path)

    def _move(self, source: Path, destination: Path) -> None:
        source.rename(destination)
        self._files[destination] = self._files.pop(source)

    def _move_folder(self, folder: Path) -> None:
        """To a new name, or trading places with another folder."""
        other = self._random.choice(list(self._files)).parent
        moved = other.with_name(f"m{self._serial}")
        folder.rename(moved)
        places = {folder: moved}
        if other != folder and self._random.random() < 0.5:
            other.rename(folder)
            moved.rename(other)
            places = {folder: other, other: folder}
        self._files = {
            places[path.parent] / path.name if path.parent in places else path: tag for path, tag in self._files.items()
        }

    def _delete(self, path: Path) -> None:
        if self._random.random() < 0.02:
            shutil.rmtree(path.parent)
            self._files = {other: tag for other, tag in self._files.items() if other.parent != path.parent}
        else:
            path.unlink()
            del self._files[path]
        while len(self._files) < self._size * 0.9:
            self._create()
