"""Every entry below a folder in path order, from any point on, so that a later page never redoes an earlier one."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import compress

from filelens.workspace.paths import fold, join_names, prefixed, split_names
from filelens.workspace.walk import Folder

_BATCH_BYTES = 1 << 16

type Filter = Callable[[bytes], bytes]
"""From a name list to the part of it that is wanted."""


def entries(
    top: Folder, after: bytes = b"", enter: Callable[[Folder], bool] | None = None, keep: Filter | None = None
) -> Iterator[bytes]:
    """Name lists of the root-relative paths past `after`; a directory's ends in `/`.

    `enter` is asked just before a subfolder's entries are needed, and may list it then. `keep` picks among a folder's
    bare names, which is much cheaper than among paths; a subfolder that it drops is still entered.
    """
    ahead: list[bytes | Folder] = [top]
    while ahead:
        item = ahead.pop()
        if isinstance(item, bytes):
            yield item
        elif item is top or enter is None or enter(item):
            done = after[len(item.path) :] if after and after.startswith(item.path) else b""
            if item.folders or item.others or done:
                ahead += reversed(_contents(item, done, keep))
            elif names := keep(item.files) if keep else item.files:
                yield prefixed(item.path, names)


def _contents(folder: Folder, done: bytes, keep: Filter | None) -> list[bytes | Folder]:
    """A folder's entries past `done`, with each subfolder placed where its own entries belong."""
    folders = folder.folders
    directories = sorted([name + b"/" for name in folders])
    every = folder.files + join_names(folder.others + directories)
    names = sorted(split_names(keep(every) if keep else every))
    contents: list[bytes | Folder] = []
    start = bisect_right(names, done)
    for name in directories:
        if (end := bisect_right(names, name, start)) > start:
            contents.append(prefixed(folder.path, join_names(names[start:end])))
            start = end
        if name > done or done.startswith(name):
            contents.append(folders[name[:-1]])
    if start < len(names):
        contents.append(prefixed(folder.path, join_names(names[start:])))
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


def containing(text: bytes) -> Filter:
    """Keeps paths whose last name holds `text`, in any case or Unicode form. A `/` in it reaches into parents."""
    wanted = fold(text)
    search = re.compile(re.escape(wanted) + (rb"\Z" if wanted.endswith(b"/") else rb"[^/]*+/?\Z")).search

    def keep(paths: bytes) -> bytes:
        if wanted not in (folded := fold(paths)):
            return b""
        return join_names(list(compress(split_names(paths), map(search, split_names(folded)))))

    return keep
