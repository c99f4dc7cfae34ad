"""How the HTTP server is reached: its socket, its address, and the two tokens."""

import errno
import os
import re
import secrets
import socket
import tempfile
from contextlib import suppress
from typing import NamedTuple

from filelens.errors import FilelensError, InvalidArgument

ANY_ADDRESS = ("", "0.0.0.0", "::")
AUTHORITY = re.compile(r"(\[[0-9a-f:.]+\]|[a-z0-9_.-]+)(?::([0-9]{1,5}))?")


class Endpoint(NamedTuple):
    listener: socket.socket
    host: str
    allowed_hosts: tuple[str, ...]
    agent_token: str | None
    """For `/mcp`; None when only the UI is served."""
    ui_token: str | None
    """For the UI's API; None without a UI. It is new on each run and never stored, so an agent cannot read it."""

    @property
    def url(self) -> str:
        return base_url(self.host, self.listener.getsockname()[1])

    @property
    def ui_link(self) -> str:
        return f"{self.url}/#token={self.ui_token}"


def base_url(host: str, port: int) -> str:
    host = host.strip("[]")
    name = "localhost" if host in ANY_ADDRESS else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}"


def host_name(text: str) -> str:
    """As it would stand in a Host header, from a name, an address or a URL."""
    text = text.lower().rpartition("://")[2].partition("/")[0]
    authority = AUTHORITY.fullmatch(text)
    return authority[1] if authority else f"[{text}]"


def allowed_host(text: str) -> str:
    if not AUTHORITY.fullmatch(name := host_name(text)):
        raise InvalidArgument(
            f"--allowed-host: {text!r} is not a host name or address. There are no wildcards or lists: "
            "repeat the option for each name."
        )
    return name


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host.strip("[]"), port), family=family, backlog=1024)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise FilelensError(
                f"Port {port} on {host} is already in use. Stop what holds it, or choose another with --port."
            ) from None
        raise FilelensError(f"Cannot listen on {host}, port {port}: {error}. Check --host and --port.") from None
    # Accepted sockets inherit this. Without it a reply in two writes waits 40 ms for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def new_token() -> str:
    return secrets.token_urlsafe(32)


def agent_token(state_dir: str) -> str:
    """FILELENS_TOKEN, or else the token in the state directory, which is made on first use."""
    if token := os.environ.get("FILELENS_TOKEN", "").strip():
        if not (token.isascii() and token.isprintable()):
            raise InvalidArgument("FILELENS_TOKEN must be printable ASCII, since it travels in a header.")
        return token
    path = os.path.join(state_dir, "token")
    try:
        if not os.path.exists(path):
            _store_new_token(path)
        with open(path, encoding="ascii", errors="ignore") as file:
            token = file.read().strip()
    except OSError as error:
        raise FilelensError(
            f"Cannot keep a token in {path}: {error.strerror}. Set FILELENS_TOKEN, or move FILELENS_STATE_DIR."
        ) from None
    if not token:
        raise FilelensError(f"{path} holds no token. Delete it, and a new one will be made.")
    return token


def _store_new_token(path: str) -> None:
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    # Linking a finished private file into place lets two servers that start at once agree on one token.
    with tempfile.NamedTemporaryFile("w", dir=os.path.dirname(path)) as draft, suppress(FileExistsError):
        print(new_token(), file=draft, flush=True)
        os.link(draft.name, path)
