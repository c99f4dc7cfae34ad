"""Every entry below a folder in path order, from any point on, so that a later page never redoes an earlier one."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import compress

from filelens.workspace.paths import fold, join_names, prefixed, split_names
from filelens.workspace.walk import Folder

_BATCH_BYTES = 1 << 16


def entries(top: Folder, after: bytes = b"", enter: Callable[[Folder], bool] | None = None) -> Iterator[bytes]:
    """Name lists of the root-relative paths past `after`; a directory's ends in `/`.

    `enter` is asked just before a subfolder's entries are needed, and may list it then.
    """
    ahead: list[bytes | Folder] = [top]
    while ahead:
        item = ahead.pop()
        if isinstance(item, bytes):
            yield item
        elif item is top or enter is None or enter(item):
            ahead += reversed(_contents(item, after))


def _contents(folder: Folder, after: bytes) -> list[bytes | Folder]:
    """A folder's entries, with each subfolder placed where its own entries belong."""
    path, files, folders, others = folder.path, folder.files, folder.folders, folder.others
    done = after[len(path) :] if after.startswith(path) else b""
    if not (folders or others or done):
        return [prefixed(path, files)]
    names = split_names(files)
    if others:
        names = sorted(names + others)
    contents: list[bytes | Folder] = []
    start = bisect_right(names, done)
    for name in sorted([name + b"/" for name in folders]):
        if name > done:
            end = bisect_left(names, name, start)
            contents += prefixed(path, join_names([*names[start:end], name])), folders[name[:-1]]
            start = end
        elif done.startswith(name):
            contents.append(folders[name[:-1]])
    contents.append(prefixed(path, join_names(names[start:])))
    return contents


def unprefixed(prefix: bytes, paths: bytes) -> bytes:
    """A name list less the `prefix` that each of its paths starts with."""
    return paths[len(prefix) :].replace(b"\0" + prefix, b"\0") if prefix else paths


def batches(name_lists: Iterable[bytes]) -> Iterator[bytes]:
    """The same names in fewer, longer lists, for filters whose cost is by the call."""
    waiting: list[bytes] = []
    size = 0
    for names in name_lists:
        waiting.append(names)
        size += len(names)
        if size >= _BATCH_BYTES:
            yield b"".join(waiting)
            waiting, size = [], 0
    yield b"".join(waiting)


def containing(text: bytes, names: bytes, below: bytes = b"") -> bytes:
    """The paths whose last name holds `text`, ignoring case and Unicode form.

    A `/` in it reaches into their parents, as far up as the directory `below`.
    """
    wanted, folded = fold(text), fold(unprefixed(below, names))
    if wanted not in folded:
        return b""
    search = re.compile(re.escape(wanted) + (rb"\Z" if wanted.endswith(b"/") else rb"[^/]*+/?\Z")).search
    return join_names(list(compress(split_names(names), map(search, split_names(folded)))))
