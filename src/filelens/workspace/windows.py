"""Windows' path rules, as pure functions, so that they are tested on every system."""

import ntpath

from filelens.errors import InvalidArgument

_DEVICES = {"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"} | {
    port + digit for port in ("COM", "LPT") for digit in "0123456789\u00b9\u00b2\u00b3"
}


def normalize(path: bytes) -> bytes:
    """One spelling, with `/`: an upper-case drive or a lower-case share, and no long-path prefix.

    Refuses the spellings that Windows would read as another file, a stream or a device.
    """
    path = path.replace(b"\\", b"/")
    if path[:8].upper() == b"//?/UNC/":
        path = b"//" + path[8:]
    elif path.startswith(b"//?/") and path[5:6] == b":":
        path = path[4:]
    if path.startswith((b"//?/", b"//./", b"/??/")):
        raise InvalidArgument("The path is in Windows' device namespace. Use a drive letter or a share.")
    drive, rest = ntpath.splitdrive(path)
    is_share = drive.startswith(b"//")
    if is_share and (drive.count(b"/") != 3 or not all(drive[2:].split(b"/"))):
        raise InvalidArgument("The path starts like a share's. Write it in full, as in //host/share/folder.")
    if not is_share and bool(drive) != rest.startswith(b"/"):
        raise InvalidArgument("The path depends on the current drive. Write it in full, as in C:/folder.")
    for name in rest.decode("utf-8", "replace").split("/"):
        if problem := name_problem(name):
            raise InvalidArgument(f"On Windows the name {name!r} {problem}. Use the file's plain name.")
    return drive.lower() + (rest or b"/") if is_share else drive.upper() + rest


def name_problem(name: str) -> str | None:
    if name in ("", ".", ".."):
        return None
    if ":" in name:
        return "is a stream inside a file"
    if name[-1] in ". ":
        return "loses its last character"
    if name.partition(".")[0].rstrip(" ").upper() in _DEVICES:
        return "is a device"
    if any(character in '*?"<>|' or character < " " for character in name):
        return "holds a reserved character"
    return None


def top(path: bytes) -> bytes:
    """`C:/` or `//host/share/` of a normalized path; empty for a relative one."""
    drive = ntpath.splitdrive(path)[0]
    return drive + b"/" if drive else b""


def may_be_short_name(name: bytes) -> bool:
    """Whether this could be the 8.3 alias of a longer name, such as `ENV~1` for `.env`."""
    return 0x7E in name and len(name) <= 12 and name.partition(b".")[0].partition(b"~")[2][-1:].isdigit()


def from_uri(host: bytes, path: bytes) -> bytes:
    if host[1:] == b":":
        return host + path
    return b"//" + host + path if host else path[1:]
