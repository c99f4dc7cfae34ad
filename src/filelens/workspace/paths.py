"""Paths as text: how they are printed, and how what a caller typed is read back into bytes."""

import os
import re
from contextlib import suppress

from filelens.errors import InvalidArgument
from filelens.workspace import windows

MAX_PATH_BYTES = 32_768
MAX_DEPTH = 2000
MAX_LINKS = 40
WINDOWS = os.name == "nt"

# Only bytes that are ever printed escaped are read as escapes, so a name such as `a\x2db.mount` stays as it is.
_CODE = r"x(?:[0189a-f][0-9a-f]|3a|5c|7[ef])"
_ESCAPE = re.compile(rf"\\{_CODE}".encode())
# A first name of `~` or `file:` would be read back as the home directory or a URI.
_UNPRINTABLE = re.compile(
    rf"[\x00-\x1f\x7f-\x9f\u2028\u2029\udc80-\udcff]|\\(?={_CODE})|\A~(?=/|\Z)|:(?<=\A(?i:file):)(?=/|\Z)"
)
_PLAIN = bytes([0, *range(0x20, 0x5C), *range(0x5D, 0x7E)])


def display(path: bytes) -> str:
    r"""Text for a path, with `\xNN` for each byte that could not be shown or read back as it is."""
    return _UNPRINTABLE.sub(_escape, path.decode("utf-8", "surrogateescape"))


def display_all(prefix: bytes, names: bytes) -> list[str]:
    """`display(prefix + name)` for each name in a name list."""
    paths = prefixed(prefix, names)
    if paths.translate(None, _PLAIN) or (b":" in paths and re.search(rb":[/\0]", paths)):
        return [display(path) for path in split_names(paths)]
    return paths.decode().split("\0")[:-1]


def undisplay(text: str) -> bytes:
    """The inverse of `display`."""
    return _ESCAPE.sub(lambda found: bytes([int(found[0][2:], 16)]), _encode(text))


def parse(text: str | bytes) -> bytes:
    """The absolute or relative path that a caller means. Bytes are a path already, and are taken as they are."""
    if len(text) > MAX_PATH_BYTES:
        raise InvalidArgument(f"The path is longer than {MAX_PATH_BYTES:,} bytes. Pass one file's path.")
    if isinstance(text, bytes):
        path = text
    elif _is_uri(text):
        path = _from_uri(text)
    else:
        home = b""
        if text == "~" or text.startswith(("~/", "~" + os.sep)):
            home, text = os.fsencode(os.path.expanduser("~")), text[1:]
        path = home + (_encode(text) if WINDOWS else undisplay(text))
    if path.count(b"/") > MAX_DEPTH:
        raise InvalidArgument(f"The path is more than {MAX_DEPTH:,} directories deep. Pass one file's path.")
    if b"\0" in path:
        raise InvalidArgument("The path holds a NUL character, which no file name can. Remove it.")
    return windows.normalize(path) if WINDOWS else path


def real(text: str | bytes) -> bytes:
    """An operator's path, absolute and with its links resolved."""
    path = os.path.realpath(parse(text) if _is_uri(text) else os.path.expanduser(os.fsencode(text)))
    return windows.normalize(path) if WINDOWS else path


def trail(path: bytes) -> list[bytes]:
    """Every link on the way to an absolute path, and where it ends: changing any of them changes what it names."""
    links: list[bytes] = []
    ahead = [path]
    while ahead and len(links) < MAX_LINKS:
        parent, name = os.path.split(ahead.pop())
        if name or parent != os.path.dirname(parent):
            ahead.append(parent)
        if name and os.path.islink(link := os.path.join(parent, name)):
            links.append(as_directory(real(parent)) + name)
            with suppress(OSError):
                ahead.append(os.path.join(parent, os.readlink(link)))
    return [*links, real(path)]


def split(path: bytes) -> tuple[bytes, list[bytes]]:
    """The top that an absolute path starts from (empty for a relative one), and the names after it."""
    top = windows.top(path) if WINDOWS else b"/" * path.startswith(b"/")
    return top, [name for name in path[len(top) :].split(b"/") if name not in (b"", b".")]


def as_directory(path: bytes) -> bytes:
    """The form that names are appended to: empty, or ending in `/`."""
    return path if not path or path.endswith(b"/") else path + b"/"


def fold(text: bytes) -> bytes:
    """One spelling for all that differ only in letter case or Unicode form."""
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    folded = normalize("NFD", text.decode("utf-8", "surrogateescape")).casefold()
    return normalize("NFC", folded).encode("utf-8", "surrogateescape")


def split_names(names: bytes) -> list[bytes]:
    return names.split(b"\0")[:-1]


def join_names(names: list[bytes]) -> bytes:
    return b"\0".join(names) + b"\0" if names else b""


def prefixed(prefix: bytes, names: bytes) -> bytes:
    """A name list with `prefix` before each name."""
    return prefix + names[:-1].replace(b"\0", b"\0" + prefix) + b"\0" if prefix and names else names


def _escape(found: re.Match[str]) -> str:
    return "".join(f"\\x{byte:02x}" for byte in _encode(found[0]))


def _encode(text: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        raise InvalidArgument("The path is not valid Unicode. Pass it as a listing printed it.") from None


def _is_uri(text: str | bytes) -> bool:
    return isinstance(text, str) and text[:6].lower() == "file:/"


def _from_uri(uri: str) -> bytes:
    from urllib.parse import unquote_to_bytes

    # Java, and so the editors that are written in it, leave out the `//` of an empty host.
    host, _, rest = _encode(uri[5:].removeprefix("//")).partition(b"/")
    path = b"/" + unquote_to_bytes(rest)
    if host.lower() == b"localhost":
        host = b""
    if WINDOWS:
        return windows.from_uri(host, path)
    if host:
        raise InvalidArgument(f"The URI names the host {display(host)}. A local file's URI starts with file:///.")
    return path
