"""Paths of any text: printing is reversible, and what passes the gate is what the system would open, and allowed."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from filelens.errors import FilelensError
from filelens.workspace import paths, protection  # noqa: F401  The gate imports it too late to be instrumented.
from filelens.workspace.settings import Settings
from filelens.workspace.workspace import Workspace
from fuzz.inputs import Choices, fields, joined

_OPEN = ["root/a/b/f", "root/f", "root/caf\u00e9", "root/~/f", "root/new\nline", "shelf/f"]
_HIDDEN = ["out/f", "root2/f", "root/.env", "root/.git/config", "root/build/f", "root/a/private/f", "state/f"]
_RULES = {"root/.gitignore": "build/\n", "root/a/.filelensignore": "private\n"}
_LINKS = {"up": "..", "in": "a/b", "away": "../out", "loop": "loop", "key": ".env", "a/back": "../../root", "no": "x/y"}
_HIDDEN_NAMES = {b".env", b".git"}

SEEDS = [
    joined(header, path)
    for header in ("", "\1\1\0\1", "\0\0\0\0\1")
    for path in (
        *("a/b/../b/f", "in/../private/f", "up/root/f", "away/f", "key", "a/back/build/f", "../shelf/f", "a/new/file"),
        *("cafe\u0301", r"new\x0aline", r"\x7e/f", "file://@/root/a/%62/f", "@/root2/f", "~/f", "loop/f", "no"),
        "./file:/a",
    )
]
WORDS = rb"/ .. ../ ./ @ ~ a b f in up away key back root shelf out build private .env .ENV .git file:// %2e".split()
WORDS += [rb"\x2e", rb"\x5c", rb"\x00", rb"\xff", b"\\", b"\xff", b"\xe2\x80\xa8", b"\xed\xa0\x80", b"\0", b"x" * 64]


@contextmanager
def target(directory: Path) -> Iterator[Callable[[bytes], bool]]:
    for name, text in (dict.fromkeys(_OPEN, "open") | dict.fromkeys(_HIDDEN, "HIDDEN") | _RULES).items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    for name, destination in _LINKS.items():
        (directory / "root" / name).symlink_to(destination)
    root, shelf, state = (str(directory / name) for name in ("root", "shelf", "state"))
    with closing(Workspace(Settings((root,), (shelf,), state_dir=state, resident=False))) as workspace:
        yield partial(check, workspace, bytes(directory))


def check(workspace: Workspace, top: bytes, data: bytes) -> bool:
    header, raw = fields(data, 2)
    _check_printing(raw.replace(b"\0", b""))
    choices = Choices(header)
    write, may_be_new, keep_link, directory, as_bytes = (choices.flag() for _ in range(5))
    raw = raw.replace(b"@", top)
    text = raw if as_bytes else _decoded(raw)
    try:
        found = workspace.locate(
            text, write=write, follow=not keep_link, must_exist=not may_be_new, directory=directory
        )
    except FilelensError as error:
        assert str(error).encode()
        return False

    home, *names = found.absolute.removeprefix(top + b"/").split(b"/")
    assert home == b"root" or (home == b"shelf" and not write), (text, found.absolute)
    assert not {b"", b".", b"..", *_HIDDEN_NAMES} & {name.lower() for name in names}, (text, found.absolute)
    assert not found.absolute.startswith((top + b"/root/build/", top + b"/root/a/private/")), text
    assert not (write and names[-1:] == [b".filelensignore"]), text
    resolved = os.path.dirname(found.absolute) if keep_link else found.absolute
    assert os.path.realpath(resolved) == resolved, text

    typed = os.path.join(top, b"root", paths.parse(text))
    if (os.path.lexists if keep_link else os.path.exists)(typed):
        assert os.path.samestat(found.stat, os.stat(typed, follow_symlinks=not keep_link)), text
    if found.stat and os.path.isfile(found.absolute) and not keep_link:
        with found.open() as file:
            assert file.read() != b"HIDDEN", text
    again = workspace.locate(found.display, follow=not keep_link, must_exist=not may_be_new, directory=directory)
    assert again.absolute == found.absolute, (text, found.display)
    return True


def _decoded(raw: bytes) -> str:
    """JSON can carry any lone surrogate."""
    try:
        return raw.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return raw.decode(errors="surrogateescape")


def _check_printing(path: bytes) -> None:
    shown = paths.display(path)
    assert paths.undisplay(shown) == path
    assert len(shown.splitlines()) <= 1 and shown.encode().decode() == shown
    assert paths.display_all(path[:2], path[2:] + b"\0") == [shown]
