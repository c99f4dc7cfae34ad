"""Rule files of any content: an ignore rule's verdict is git's, and a deny file hides at least as much."""

import os
import re
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from filelens.workspace.rules.ruleset import Kind, RuleSet
from fuzz.inputs import fields, joined

SEEDS = [
    joined("a.log\nkeep.log\nsrc/b.log", "*.log\r\n!keep.log\n"),
    joined("build/x\nsrc/build/y\nbuild", "/build/\n# note\n"),
    joined("a/b/c/d\na/d\nx/a/d", "a/**/d\n**/c/\n"),
    joined("a1\nb-\n]\n\u00e9", "[a-b][[:digit:]-]\n[]]\n??\n"),
    joined("a \n#a\n!a\n*", "a\\ \n\\#a  \n\\!a\n\\*"),
    joined("abcab\nx/aXb/c", "\ufeff*a*b*\n!/a*\n*/a[!a-z]b/**"),
]
WORDS = rb"* ** / /**/ ? [ ] [! [^ - \ ! # a b A ab ./ [:alpha:] [:upper:] [:space:] [:punct:] [:cntrl:]".split()
WORDS += [b"\n", b"\r\n", b" ", b"\t", b"\xc3\xa9", b"\xff\xfe", b"\0"]

_GLUED_STARS = re.compile(rb"[^/*\n]\*\*")
# Deny rules fold case, read characters for bytes and forgive layout, so only without those must they cover git's.
_READ_OTHERWISE = re.compile(rb"[^\n -@\[-~]|^ *!|upper", re.MULTILINE)


class Git:
    """One `git check-ignore` for all inputs. It reads a directory's rules again each time it enters it."""

    def __init__(self, directory: Path, process: subprocess.Popen[bytes]) -> None:
        self._rules = directory / "in" / ".gitignore"
        self._rules.parent.mkdir()
        self._process = process
        self.use(b"a**/b")
        self.glues_stars = bool(self.ignoring_line(b"a/x/b"))
        """Newer versions read the stars in `a**/b` as one."""

    def use(self, content: bytes) -> None:
        self._rules.write_bytes(content)
        self._ask(b"out/side")

    def ignoring_line(self, path: bytes) -> int:
        _, line, pattern, _ = self._ask(b"in/" + path)
        return 0 if not line or pattern.startswith(b"!") else int(line)

    def _ask(self, path: bytes) -> list[bytes]:
        self._process.stdin.write(path + b"\0")
        answer = b""
        while answer.count(0) < 4:
            answer += (more := self._process.stdout.read(1 << 16))
            assert more, "git has ended"
        return answer.split(b"\0")[:4]


@contextmanager
def target(directory: Path) -> Iterator[Callable[[bytes], bool]]:
    subprocess.run(["git", "init", "-q"], cwd=directory, check=True)
    command = ["git", "-c", "core.ignoreCase=false", "check-ignore", "--no-index", "--stdin", "-nvz"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, cwd=directory, env={**os.environ, "GIT_FLUSH": "1"}, **pipes) as process:
        yield partial(check, Git(directory, process))


def check(git: Git, data: bytes) -> bool:
    listed, content = fields(data, 2)
    ignore, deny = (RuleSet.from_file(kind, b"/rules", content) for kind in (Kind.IGNORE, Kind.DENY))
    comparable = git.glues_stars or not _GLUED_STARS.search(content)
    git.use(content)
    any_ignored = False
    for path in [*listed.split(b"\n")[:6], *content.translate(None, b"\\[]!*").split(b"\n")[:3]]:
        names = [name[:255] for name in path.replace(b"\0", b"").split(b"/") if name not in (b"", b".", b"..")][:12]
        line, denied = _hiding_line(ignore, names), _hiding_line(deny, names)
        if names and comparable and b".gitignore" not in names:
            assert line == git.ignoring_line(b"/".join(names)), (content, names, line)
            assert denied or not line or _READ_OTHERWISE.search(content + b"\n" + path), (content, names)
            any_ignored |= bool(line)
    return any_ignored


def _hiding_line(rules: RuleSet, names: list[bytes]) -> int:
    """The line that hides a file, itself or by one of its directories; 0 if none does."""
    layer = rules.top
    for depth, name in enumerate(names, 1):
        if layer is None:
            break
        if rule := layer.match(name, is_directory=depth < len(names)):
            # The walk asks only about names that get through this screen.
            key = rules.fold(name) if rules.fold else name
            assert any(screen.select(key + b"\0") for screen in layer.name_sets), (rule.text, name)
            if not rule.negated:
                return rule.line
        layer = layer.enter(name)
    return 0
