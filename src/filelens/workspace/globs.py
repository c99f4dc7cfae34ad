"""The glob arguments of tools, compiled to filters over name lists.

A glob with no `/` matches a name at any depth; one with a `/` matches the path below the directory searched. A path
that ends in `/` is a directory's. Whatever lies below an excluded directory is excluded too.
"""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from filelens.errors import InvalidArgument
from filelens.kernel import kernel
from filelens.workspace.paths import undisplay
from filelens.workspace.rules.wildmatch import CHARACTER, join_at_stars

if TYPE_CHECKING:
    from filelens.kernel.protocol import NameFilter, Targets

MAX_GLOBS = 1000
"""After braces are expanded."""
MAX_GLOB_CHARACTERS = 4096

_BRACE_TOKEN = re.compile(r"\\.|\[[!^]?\]?[^\]/]*\]|[{},]", re.DOTALL)
_REGEX_PART = re.compile(rb"\[\^/\]\*|\[\^?+\]?+[^\]]*\]|\\.|.", re.DOTALL)
_DIRECTORIES = b"(?:[^/]*+/)"
_GLOBS_PER_FILTER = 50


class Globs:
    """Keeps what matches one of `patterns` (everything, if none is positive), less `!patterns` and `excludes`."""

    def __init__(self, patterns: Iterable[str] = (), excludes: Iterable[str] = ()) -> None:
        patterns = [pattern for pattern in patterns if pattern]
        wanted = _expand_all(pattern for pattern in patterns if pattern[0] != "!")
        unwanted = _expand_all([*(pattern[1:] for pattern in patterns if pattern[0] == "!"), *excludes])
        self._wanted = _filters(wanted, False, max(len(wanted), 1))
        self._unwanted = _filters(unwanted, True, _GLOBS_PER_FILTER)

    def __bool__(self) -> bool:
        return bool(self._wanted or self._unwanted)

    def filter(self, targets: Targets, skip: int = 0) -> Targets:
        """`skip` is the length of the searched directory's prefix."""
        for names in self._wanted:
            targets = targets.select(names, True, skip)
        for names in self._unwanted:
            targets = targets.select(names, False, skip)
        return targets

    def select(self, names: bytes, skip: int = 0) -> bytes:
        """The same for a name list of paths."""
        for wanted in self._wanted:
            names = wanted.select(names, True, skip)
        for unwanted in self._unwanted:
            names = unwanted.select(names, False, skip)
        return names


def has_glob_characters(pattern: str) -> bool:
    return any(character in pattern for character in "*?[{")


def _expand_all(patterns: Iterable[str]) -> list[str]:
    done: list[str] = []
    ahead = [pattern for pattern in patterns if pattern]
    if any(len(pattern) > MAX_GLOB_CHARACTERS for pattern in ahead):
        raise InvalidArgument(f"A glob is longer than {MAX_GLOB_CHARACTERS:,} characters. Shorten it.")
    while ahead:
        if len(done) + len(ahead) > MAX_GLOBS:
            raise InvalidArgument(f"The globs expand to more than {MAX_GLOBS:,} patterns. Use fewer, wider ones.")
        pattern = ahead.pop()
        if choices := _expand_once(pattern):
            ahead += choices
        else:
            done.append(pattern)
    return list(dict.fromkeys(done))


def _expand_once(pattern: str) -> list[str]:
    """The patterns that the first complete `{a,b}` stands for; none if there is no such group."""
    open_groups: list[list[int]] = []
    for token in _BRACE_TOKEN.finditer(pattern):
        if token[0] == "{":
            open_groups.append([token.start()])
        elif token[0] == "," and open_groups:
            open_groups[-1].append(token.start())
        elif token[0] == "}" and open_groups:
            cuts = [*open_groups.pop(), token.start()]
            before, after = pattern[: cuts[0]], pattern[token.end() :]
            choices = [pattern[cut + 1 : cuts[at + 1]] for at, cut in enumerate(cuts[:-1])]
            if len(choices) > 1:
                return [before + choice + after for choice in choices]
            # `*.{py}` is a list of one, but `{{name}}` is a template's real directory.
            if before.endswith("."):
                return [before + choices[0] + after]
    return []


def _filters(globs: list[str], with_contents: bool, per_filter: int) -> list[NameFilter]:
    # Bytes serve names that are not UTF-8 as well; only a class of non-ASCII characters needs more.
    unicode = any("[" in glob and not glob.isascii() for glob in globs)
    try:
        regexes = [_translate(glob, with_contents, unicode) for glob in globs]
        groups = [regexes[at : at + per_filter] for at in range(0, len(regexes), per_filter)]
        return [kernel.NameFilter(b"(?:%s)" % b"|".join(group), unicode) for group in groups]
    except ValueError as error:
        raise InvalidArgument(
            f"Cannot use the glob {', '.join(globs)[:200]}: {error.args[0]}. Escape a literal *, ? or [ with \\."
        ) from None


def _translate(glob: str, with_contents: bool, unicode: bool) -> bytes:
    anchored = "/" in glob.rstrip("/")
    names = [name for name in glob.split("/") if name not in ("", ".")]
    has_contents = names[-1:] == ["**"]
    runs = [b""] if anchored else [b"", b""]
    for name in names:
        if name == "**":
            runs += [b""] if runs[-1] or len(runs) == 1 else []
        else:
            runs[-1] += _translate_name(name, unicode) + b"(?:/|$(?!.))"
    if has_contents and not glob.endswith("/"):
        # The directory itself goes with its contents when they are excluded.
        return join_at_stars(runs[:-1], _DIRECTORIES) + b"(?<![^/])" + (b".*" if with_contents else b".+")
    regex = join_at_stars(runs, _DIRECTORIES) + (b"(?<=/)" if glob.endswith("/") else b"")
    return regex + b".*" if with_contents else regex


def _translate_name(glob: str, unicode: bool) -> bytes:
    """pathspec's regex for one name, made safe from backtracking and blind to what lies below the name."""
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

    text = undisplay(re.sub(r"(?<!\\)\*+", "*", glob)).decode("utf-8", "surrogateescape")
    # The marks keep pathspec's rules for whole lines (comments, trailing space, a lone star) out of play.
    regex = GitIgnoreBasicPattern.pattern_to_regex(f"/<{text}>")[0] or ""
    body = regex[regex.index("<") + 1 : regex.rindex(">")].encode("utf-8", "surrogateescape")
    runs = [b""]
    for part in _REGEX_PART.findall(body):
        if part == b"[^/]*":
            runs.append(b"")
        elif part.startswith(b"["):
            # One whole character, and never the separator.
            members = part[1:-1].replace(b"[", rb"\[")
            runs[-1] += b"(?=[%s])" % members + (b"[^/]" if unicode else CHARACTER)
        else:
            runs[-1] += part
    return b"(?=[^/])" + join_at_stars(runs, b"[^/]")
