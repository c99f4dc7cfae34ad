"""What a repository adds to the `.gitignore` files: its own and the user's excludes, and which files it tracks.

git is run only for what cannot be known without it, and never so that a repository's config could run a program.
"""

import os
import re
import threading
import time
from bisect import bisect_left

from filelens.kernel.records import Stamp
from filelens.workspace.paths import split_names
from filelens.workspace.rules.files import RuleFiles, read_small, source_keys
from filelens.workspace.rules.ruleset import Kind, Layer
from filelens.workspace.stamps import ABSENT, is_settled, stamp_at

_GIT_SECONDS = 20
_WORTH_ASKING = re.compile(rb"excludesfile|ignorecase|\[\s*include", re.IGNORECASE)
_KEPT_VARIABLES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")


def user_files() -> tuple[list[bytes], bytes]:
    """The config files that apply to every repository, and the default global ignore file."""
    folder = os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")
    chosen = os.environ.get("GIT_CONFIG_GLOBAL")
    configs = [chosen] if chosen else [os.path.join(folder, "config"), os.path.expanduser("~/.gitconfig")]
    configs.append(os.environ.get("GIT_CONFIG_SYSTEM") or "/etc/gitconfig")
    return [os.fsencode(path) for path in configs], os.fsencode(os.path.join(folder, "ignore"))


class Index:
    """The tracked paths as of one state of the index file, fetched on first need."""

    def __init__(self, repository: Repository, stamp: Stamp) -> None:
        self.stamp = stamp
        self.is_settled = is_settled(stamp)
        self.failed = False
        self._repository = repository
        self._paths: list[bytes] | None = [] if stamp == ABSENT else None
        self._lock = threading.Lock()

    def has(self, path: bytes, or_below: bool = False) -> bool:
        paths = self._paths if self._paths is not None else self._fetch()
        if self._repository.ignore_case:
            path = path.lower()
        at = bisect_left(paths, path)
        if paths[at : at + 1] == [path]:
            return True
        at = bisect_left(paths, path + b"/", at) if or_below else len(paths)
        return at < len(paths) and paths[at].startswith(path + b"/")

    def among(self, directory: bytes, names: set[bytes]) -> set[bytes]:
        """Those of a directory's files that are tracked."""
        if self._paths == []:
            return set()
        return {name for name in names if self.has(directory + name)}

    def _fetch(self) -> list[bytes]:
        with self._lock:
            if self._paths is None:
                listed = self._repository.ask("ls-files", "-z", "--sparse")
                self.failed = listed is None
                listed = listed or b""
                self._paths = sorted(split_names(listed.lower() if self._repository.ignore_case else listed))
            return self._paths


class Repository:
    """The work tree at `top` (which ends in `/`). `refresh` brings its attributes up to date."""

    def __init__(self, top: bytes, files: RuleFiles) -> None:
        self.top = top
        self.is_valid = False
        self.ignore_case = False
        self.layers: tuple[Layer, ...] = ()
        """The excludes, the stronger first."""
        self.index = Index(self, ABSENT)
        self._source_paths: list[bytes] = []
        self._sources: list[bytes] | None = None
        self._files = files
        self._git_dir = top + b".git"
        self._excludes: list[bytes] = []
        self._settings_files: list[bytes] = []
        self._settings_stamps: list[Stamp] | None = None
        self._lock = threading.Lock()

    def refresh(self) -> None:
        with self._lock:
            if self._settings_stamps != list(map(stamp_at, self._settings_files)):
                self._read_settings()
            present = [path for path in self._excludes if os.access(path, os.F_OK)]
            sets = [self._files.read(Kind.IGNORE, path, (path, None), True, self.ignore_case) for path in present]
            self.layers = tuple(rules.top for rules in sets if rules and rules.top)
            stamp = stamp_at(self._git_dir + b"/index")
            if stamp != self.index.stamp or not self.index.is_settled:
                self.index = Index(self, stamp)

    def sources(self) -> list[bytes]:
        """The `source_keys` of everything that its rules are read from."""
        with self._lock:
            if self._sources is None:
                self._sources = source_keys(self._source_paths)
            return self._sources

    def ask(self, *arguments: str) -> bytes | None:
        """git's output, or None if it is absent, refuses or hangs."""
        import subprocess

        variables = {name: text for name, text in os.environ.items() if name[:4] != "GIT_" or name in _KEPT_VARIABLES}
        variables |= {"GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}
        top, git_dir = os.fsdecode(self.top), os.fsdecode(self._git_dir)
        command = ["git", "-C", top, "--git-dir", git_dir, "--work-tree", top, "-c", "core.fsmonitor=false"]
        try:
            done = subprocess.run(
                [*command, *arguments], env=variables, input=b"", capture_output=True, timeout=_GIT_SECONDS, check=True
            )
        except OSError, subprocess.SubprocessError:
            return None
        return done.stdout

    def _read_settings(self) -> None:
        began = time.time_ns()
        marker = self.top + b".git"
        pointer = _line_in(marker)
        self._git_dir = os.path.join(self.top, pointer[8:]) if pointer.startswith(b"gitdir: ") else marker
        common = os.path.join(self._git_dir, _line_in(self._git_dir + b"/commondir"))
        self.is_valid = os.path.lexists(self._git_dir + b"/HEAD")
        configs, global_ignore = user_files()
        configs += [os.path.join(common, b"config"), self._git_dir + b"/config.worktree"]
        values: dict[bytes, bytes] = {}
        if any(_WORTH_ASKING.search(_line_in(path)) for path in configs):
            fields = split_names(self.ask("config", "-z", "--show-origin", "--list") or b"")
            for origin, setting in zip(fields[::2], fields[1::2], strict=False):
                key, has_value, value = setting.partition(b"\n")
                values[key] = value if has_value else b"true"
                if origin.startswith(b"file:"):
                    configs.append(os.path.join(self.top, origin[5:]))
                    if key.startswith(b"include") and key.endswith(b".path"):
                        configs.append(os.path.join(os.path.dirname(configs[-1]), os.path.expanduser(value)))
        ignore_case = values.get(b"core.ignorecase", b"").lower() in (b"true", b"yes", b"on", b"1")
        if ignore_case != self.ignore_case:
            self.ignore_case, self.index = ignore_case, Index(self, ABSENT)
        global_ignore = os.path.join(self.top, os.path.expanduser(values.get(b"core.excludesfile", global_ignore)))
        self._excludes = [os.path.join(common, b"info/exclude"), global_ignore]
        # A directory's stamp moves with every git command, so the marker counts only where it is a file.
        self._settings_files = [*dict.fromkeys(configs), self._git_dir + b"/HEAD", *[marker] * bool(pointer)]
        stamps = list(map(stamp_at, self._settings_files))
        self._settings_stamps = stamps if all(is_settled(stamp, began) for stamp in stamps) else None
        self._sources = None
        self._source_paths = [path for path in (*configs, *self._excludes, self._git_dir, common) if path != self.top]


def _line_in(path: bytes) -> bytes:
    try:
        return read_small((path, None)).partition(b"\0")[0].rstrip(b"\r\n")
    except OSError:
        return b""
