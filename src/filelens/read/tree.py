"""A folder as JSON that always fits: filled a level at a time, with what does not fit folded into counts."""

from collections import Counter
from collections.abc import Callable
from json.encoder import encode_basestring
from typing import NamedTuple

from filelens.workspace.filetypes import globs_for
from filelens.workspace.paths import display, display_all, join_names, split_names
from filelens.workspace.walk import Folder

DEEPEST = 100
"""Some JSON parsers refuse anything nested much deeper."""

_BULKY = {
    *b"node_modules bower_components jspm_packages vendor Pods site-packages .venv venv .tox .nox".split(),
    *b"__pycache__ .mypy_cache .pytest_cache .ruff_cache .cache .gradle .terraform .yarn".split(),
    *b"dist .next .nuxt .svelte-kit .turbo htmlcov".split(),
}
# The names of source files are what a tree is read for, so it takes many more of them to make a group.
_GROUP_FROM, _GROUP_SOURCE_FROM = 10, 50
_SOURCE = set(globs_for(["c,cpp,cs,cython,dart,elixir,go,java,js,kt,lua,md,php,py,rb,rs,scala,sh,svelte,swift,ts"]))
_LEAST_WORTH_OPENING = 400


def is_bulky(name: bytes) -> bool:
    """Dependencies, caches and build output: much to list and little to learn."""
    return name in _BULKY


class TreeOptions(NamedTuple):
    max_depth: int = 10
    compact: bool = True
    omit_empty: bool = False
    keep: Callable[[bytes, bytes], bytes] | None = None
    """Given a folder's path and a name list of its entries, directories ending in `/`, the names to show."""


class _Directory:
    def __init__(self, name: bytes, folder: Folder) -> None:
        self.name = name
        self.folder = folder
        self.files = b""
        self.directories: list[_Directory] = []
        self.count = 0
        """The files at any depth below it."""
        self.rows: list[str | _Directory] | None = None
        """What it shows; None while it is folded."""

    def json(self) -> str:
        start = f'{{"name":{encode_basestring(display(self.name))},"type":"directory",'
        if self.rows is None and (self.files or self.directories or self.folder.error):
            return f'{start}"files":{self.count}}}'
        return f'{start}"children":{_array(self.rows or [])}}}'


def tree_json(top: Folder, options: TreeOptions, budget: int) -> str:
    root = _gather(top, options)
    rows = _rows(root, options.compact)
    if _size(rows) + 1 > budget:
        return _array(_narrowed(rows, budget - 1))
    room = budget - _size(rows) - 1
    level = root.directories
    for _ in range(1, min(options.max_depth, DEEPEST)):
        level = [each for each in level if each.files or each.directories]
        level = [each for each in level if not (options.compact and is_bulky(each.name))]
        room = _open(level, options.compact, room)
        if not level or room < 0:
            break
        level = [child for each in level for child in each.directories]
    return _array(rows)


def _gather(top: Folder, options: TreeOptions) -> _Directory:
    found = [_Directory(b"", top)]
    for directory in found:
        folder = directory.folder
        files, folders = folder.files, folder.folders
        if others := folder.others:
            files = join_names(sorted(split_names(files) + others))
        if options.keep:
            files = options.keep(folder.path, files)
            kept = split_names(options.keep(folder.path, b"".join([name + b"/\0" for name in folders])))
            folders = {name[:-1]: folders[name[:-1]] for name in kept}
        directory.files, directory.count = files, files.count(0)
        if folders:
            directory.directories = [_Directory(name, child) for name, child in folders.items()]
            found += directory.directories
    for directory in reversed(found):
        if directory.directories:
            directory.count += sum([child.count for child in directory.directories])
            if options.omit_empty:
                directory.directories = [child for child in directory.directories if child.count]
    return found[0]


def _open(level: list[_Directory], compact: bool, room: int) -> int:
    """Unfolds a level, and gives the room that is left: -1 if it did not all fit."""
    wanted = [(directory, _rows(directory, compact)) for directory in level]
    # Unfolding puts `"children":[...]` in the place of `"files":N`.
    costs = [_size(rows) + 4 - len(str(directory.count)) for directory, rows in wanted]
    too_wide = []
    for number in sorted(range(len(level)), key=costs.__getitem__):
        if costs[number] <= room:
            level[number].rows = wanted[number][1]
            room -= costs[number]
        else:
            too_wide.append(number)
    opened = sorted(too_wide)[: room // _LEAST_WORTH_OPENING]
    for number in opened:
        level[number].rows = _narrowed(wanted[number][1], room // len(opened) - 4)
    return -1 if too_wide else room


def _rows(directory: _Directory, compact: bool) -> list[str | _Directory]:
    names = display_all(b"", directory.files)
    groups: list[str] = []
    if compact and len(names) >= _GROUP_FROM:
        names, groups = _grouped(names)
    rows: list[str | _Directory] = list(map(_file, names))
    if directory.directories:
        keys = names + [display(child.name) + "/" for child in directory.directories]
        rows += directory.directories
        rows = [rows[number] for number in sorted(range(len(rows)), key=keys.__getitem__)]
    return [*rows, *map(_file, groups)]


def _grouped(names: list[str]) -> tuple[list[str], list[str]]:
    kinds = [name[dot:] if (dot := name.rfind(".")) > 0 else "" for name in names]
    many = {
        kind: count
        for kind, count in Counter(kinds).items()
        if kind and count >= (_GROUP_SOURCE_FROM if "*" + kind in _SOURCE else _GROUP_FROM)
    }
    single = [name for name, kind in zip(names, kinds, strict=True) if kind not in many] if many else names
    return single, [f"*{kind} ({count} files)" for kind, count in sorted(many.items())]


def _narrowed(rows: list[str | _Directory], room: int) -> list[str | _Directory]:
    """As many rows as fit, directories before files since they say more, then a count of the others."""
    room -= _size([_file(f"... {len(rows)} more")])
    kept = []
    for number in sorted(range(len(rows)), key=lambda number: isinstance(rows[number], str)):
        room -= _size([rows[number]])
        if room < 0:
            break
        kept.append(number)
    return [*(rows[number] for number in sorted(kept)), _file(f"... {len(rows) - len(kept)} more")]


def _file(name: str) -> str:
    return f'{{"name":{encode_basestring(name)},"type":"file"}}'


def _size(rows: list[str | _Directory]) -> int:
    """With a separator after each."""
    return sum([len(row if isinstance(row, str) else row.json()) for row in rows]) + len(rows)


def _array(rows: list[str | _Directory]) -> str:
    return f"[{','.join([row if isinstance(row, str) else row.json() for row in rows])}]"
