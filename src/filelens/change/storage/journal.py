"""The record of changes: how to repair those under way, and how to take back those that were made.

It is one SQLite database, beside a directory of what was deleted. docs/changes.md describes the format.
"""

import contextlib
import json
import os
import secrets
import sqlite3
import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from filelens.change.storage import system
from filelens.change.storage.disk import join
from filelens.errors import FilelensError
from filelens.workspace.paths import real

FORMAT_VERSION = 1
DEFAULT_SIZE = 2048 << 20
MOST_CHANGES = 10_000
MOST_DAYS = 30

_SCHEMA = f"""
BEGIN;
CREATE TABLE changes (
    number INTEGER PRIMARY KEY, id TEXT UNIQUE NOT NULL, time REAL NOT NULL, tool TEXT NOT NULL, summary TEXT NOT NULL,
    roots TEXT NOT NULL, is_undo INTEGER NOT NULL, undone INTEGER NOT NULL, size INTEGER NOT NULL, kept TEXT NOT NULL
);
CREATE INDEX changes_by_time ON changes (time, size);
CREATE TABLE reversals (id TEXT PRIMARY KEY, steps TEXT NOT NULL, old_bytes BLOB NOT NULL);
CREATE TABLE pending (id TEXT PRIMARY KEY, time REAL NOT NULL, record TEXT NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_COLUMNS = "id, time, tool, summary, roots, is_undo, undone"
# No digits or vowels: no client reads an id as a number, and none spells a word.
_ID_LETTERS = "bcdfghjkmnpqrstvwxyz"

type Statement = tuple[str, Sequence[Any]]


class Entry(NamedTuple):
    id: str
    time: float
    tool: str
    summary: str
    roots: tuple[bytes, ...]
    """Those that it changed something in."""
    is_undo: bool = False
    """It took a change back, so a walk back through the changes passes it by."""
    undone: bool = False


class Payload(NamedTuple):
    """What the journal holds so that a change can be taken back."""

    steps: str
    old_bytes: bytes
    kept: Sequence[bytes]
    """Names in the journal's directory of deleted things."""
    size: int


def new_id() -> str:
    return "".join(secrets.choice(_ID_LETTERS) for _ in range(10))


def to_json(value: Any) -> str:
    """Paths may be bytes; `as_path` reads one back."""
    return json.dumps(value, separators=(",", ":"), default=lambda path: path.decode(errors="surrogateescape"))


def as_path(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


class Journal:
    """The caller holds the lock for all but `entries`."""

    def __init__(self, state_dir: str | bytes, limit: int | None = None) -> None:
        self.directory = join(real(state_dir), b"journal")
        self.kept = join(self.directory, b"kept")
        self.limit = DEFAULT_SIZE if limit is None else limit
        self._path = join(self.directory, b"journal.db")
        self._database: sqlite3.Connection | None = None
        self._inode = 0

    @contextlib.contextmanager
    def explaining(self) -> Iterator[None]:
        """Turns a failure of the journal itself into an error that a caller can act on."""
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise FilelensError(
                f"The undo journal in {os.fsdecode(self.directory)} cannot be used "
                f"({getattr(error, 'strerror', None) or error}), so nothing was changed. Free some space there, "
                "move it away if it is damaged, or set FILELENS_STATE_DIR to a writable directory."
            ) from error

    def exists(self) -> bool:
        return os.path.exists(self._path)

    def make_directories(self) -> None:
        if not os.path.isdir(self.kept):
            for path in (os.path.dirname(self.directory), self.directory, self.kept):
                os.makedirs(path, 0o700, exist_ok=True)

    def open(self) -> None:
        """Again whenever someone has cleared the state directory."""
        with contextlib.suppress(FileExistsError):
            os.close(os.open(self._path, os.O_CREAT | os.O_EXCL, 0o600))
        inode = os.stat(self._path).st_ino
        if self._database is None or inode != self._inode:
            self.close()
            database = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
            if not self._has_tables(database):
                database.executescript(f"PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; {_SCHEMA}")
            database.execute(f"PRAGMA journal_size_limit = {1 << 20}")
            database.execute("PRAGMA wal_autocheckpoint = 250")
            self._database, self._inode = database, inode

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def entries(self) -> Iterator[Entry]:
        """Newest first."""
        if self.exists():
            with self.explaining(), contextlib.closing(sqlite3.connect(self._path)) as database:
                if self._has_tables(database):
                    yield from map(_entry, database.execute(f"SELECT {_COLUMNS} FROM changes ORDER BY number DESC"))

    def entry(self, change: str) -> Entry | None:
        return next(map(_entry, self._read(f"SELECT {_COLUMNS} FROM changes WHERE id = ?", change)), None)

    def reversal(self, change: str) -> tuple[str, bytes] | None:
        return next(iter(self._read("SELECT steps, old_bytes FROM reversals WHERE id = ?", change)), None)

    def room(self, without: str = "") -> int:
        """The bytes that are free, or would be once the change `without` is undone."""
        used: float = self._read("SELECT total(size) FROM changes")[0][0]
        freed: float = self._read("SELECT total(size) FROM changes WHERE id = ?", without)[0][0]
        return self.limit - int(used - freed)

    def pending(self) -> list[tuple[str, bool, Any]]:
        """Each unfinished change's id, whether it is past the age limit, and its record; newest first."""
        rows = self._read("SELECT id, time < ?, record FROM pending ORDER BY time DESC", _oldest_time())
        return [(change, bool(expired), json.loads(record)) for change, expired, record in rows]

    def note(self, change: str, record: Any, also: Sequence[Statement] = (), durable: bool = True) -> None:
        """Sets the record of a change under way, in one step with `also`."""
        noted = "INSERT OR REPLACE INTO pending VALUES (?, ?, ?)", (change, time.time(), to_json(record))
        system.call(self._write, [*also, noted], durable)

    def finish(self, change: str) -> None:
        system.call(self._write, [("DELETE FROM pending WHERE id = ?", (change,))], False)

    def recording(self, entry: Entry, payload: Payload | None, undoes: str | None) -> list[Statement]:
        """The statements that enter a change."""
        size, kept = (payload.size, payload.kept) if payload else (0, ())
        row = (*entry._replace(roots=to_json(entry.roots)), size, to_json(kept))  # type: ignore[arg-type]
        statements: list[Statement] = [("INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)]
        if payload:
            statements.append(("INSERT INTO reversals VALUES (?, ?, ?)", (entry.id, payload.steps, payload.old_bytes)))
        if undoes:
            statements.append(("UPDATE changes SET undone = 1, size = 0, kept = '[]' WHERE id = ?", (undoes,)))
            statements.append(("DELETE FROM reversals WHERE id = ?", (undoes,)))
        return statements

    def evicting(self, needed: int) -> tuple[list[Statement], list[bytes]]:
        """The statements that drop the oldest changes to meet every limit, and the paths to discard afterwards."""
        assert self._database
        excess_bytes = needed - self.room()
        excess_changes = self._read("SELECT count(*) FROM changes")[0][0] + (needed > 0) - MOST_CHANGES
        statements: list[Statement] = []
        paths = []
        oldest = self._database.execute("SELECT id, time, size, kept FROM changes ORDER BY number")
        with contextlib.closing(oldest):
            for change, made, size, kept in oldest:
                if excess_bytes <= 0 and excess_changes <= 0 and made >= _oldest_time():
                    break
                excess_bytes, excess_changes = excess_bytes - size, excess_changes - 1
                statements += [(f"DELETE FROM {table} WHERE id = ?", (change,)) for table in ("changes", "reversals")]
                paths += [join(self.kept, as_path(name)) for name in json.loads(kept)]
        return statements, paths

    def _has_tables(self, database: sqlite3.Connection) -> bool:
        version: int = database.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise FilelensError(
                f"The undo journal has format {version}, and this filelens reads up to {FORMAT_VERSION}. "
                "Upgrade filelens, or set FILELENS_STATE_DIR to another directory."
            )
        return version > 0

    def _read(self, query: str, *values: Any) -> list[Any]:
        assert self._database
        return self._database.execute(query, values).fetchall()

    def _write(self, statements: Sequence[Statement], durable: bool) -> None:
        assert self._database
        self._database.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")
            for statement in statements:
                self._database.execute(*statement)


def _entry(row: Any) -> Entry:
    change, made, tool, summary, roots, is_undo, undone = row
    return Entry(change, made, tool, summary, tuple(map(as_path, json.loads(roots))), bool(is_undo), bool(undone))


def _oldest_time() -> float:
    return time.time() - MOST_DAYS * 86_400
