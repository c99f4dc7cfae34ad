"""`filelens grep`: the server's search from a shell, with ripgrep's common flags."""

import argparse
import os
import re
import signal
import sys
from collections.abc import Callable

from filelens.cli.options import add_rule_options, new_parser, read_rules, whole_number
from filelens.errors import FilelensError, NotFound
from filelens.kernel import kernel
from filelens.search.engine import Search
from filelens.search.listing import Listing, with_prefix
from filelens.search.planner import compile_query
from filelens.search.query import MAX_CONTEXT_LINES, Query
from filelens.search.remarks import shortfalls
from filelens.search.rows import Rows
from filelens.workspace.paths import as_directory
from filelens.workspace.workspace import Workspace

_PATH_COLOUR, _MATCH_COLOUR, _PLAIN = "\x1b[35m", "\x1b[1;31m", "\x1b[0m"
_VERBATIM = "\0"
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"


def _parser() -> argparse.ArgumentParser:
    parser = new_parser(
        "grep",
        "Search files and print path:N:text. The status is 0 with a match, 1 with none, 2 after an error.",
        add_help=False,
    )
    # An argument added to the parser itself, and not to a group, makes Python 3.14 import its colour themes.
    add = parser.add_argument_group("the search").add_argument
    add("words", metavar="PATTERN [PATH...]", nargs="*", help="a Perl regex, then files or directories")
    add("-h", "--help", action="help", help="show this help message and exit")
    add(
        "-e",
        "--regexp",
        metavar="PATTERN",
        type=lambda marked: marked.removeprefix(_VERBATIM),
        action="append",
        help="a pattern; may be repeated",
    )
    add("-F", "--fixed-strings", action="store_true", help="patterns are literal")
    for flags, name, value, text in (
        (("-i", "--ignore-case"), "case", "insensitive", "ignore case"),
        (("-S", "--smart-case"), "case", "smart", "ignore case unless the pattern has a capital"),
        (("-s", "--case-sensitive"), "case", "sensitive", "heed case (the default)"),
        (("-w", "--word-regexp"), "boundary", "word", "match whole words"),
        (("-x", "--line-regexp"), "boundary", "line", "match whole lines"),
        (("-v", "--invert-match"), "invert", True, "select the lines that do not match"),
        (("-U", "--multiline"), "multiline", True, "let a match cross lines"),
        (("-o", "--only-matching"), "only_matching", True, "print only the matched text"),
        (("-l", "--files-with-matches"), "output", "files", "print only paths"),
        (("-c", "--count"), "output", "count", "print path:COUNT"),
        (("--definitions",), "output", "definitions", "print only the lines that define a matching name"),
        (("-z", "--search-zip"), "search_zip", True, "search in gz, bz2, xz and zip files"),
        (("-a", "--text"), "binary", "text", "search binary files as text"),
        (("-n", "--line-number"), "lineno", True, "print line numbers (the default)"),
        (("-N", "--no-line-number"), "lineno", False, "print no line numbers"),
        (("-H", "--with-filename"), "filename", True, "print paths (the default)"),
        (("-I", "--no-filename"), "filename", False, "print no paths"),
        (("-q", "--quiet"), "quiet", True, "print nothing, and stop at the first match"),
        (("-P", "--pcre2", "--hidden", "--no-heading"), "as_always", True, "accepted from ripgrep; always so here"),
    ):
        add(*flags, dest=name, action="store_const", const=value, help=text)
    lines = whole_number(0, MAX_CONTEXT_LINES)
    add("-A", "--after-context", dest="after", metavar="N", type=lines, help="lines after each match")
    add("-B", "--before-context", dest="before", metavar="N", type=lines, help="lines before each match")
    add("-C", "--context", metavar="N", type=lines, default=0, help="lines on both sides")
    add("-g", "--glob", action="append", help="only files that match; !GLOB leaves files out")
    add("-t", "--type", action="append", help="only files of this type: py, js, rust...")
    add("-T", "--type-not", metavar="TYPE", action="append", help="no files of this type")
    add("-d", "--max-depth", metavar="N", type=whole_number(1), help="1 keeps to a directory's own files")
    add("-E", "--encoding", help="the files' codec")
    add("--max-results", metavar="N", type=whole_number(1), help="stop after so many matches in each PATH")
    add("--sort-by", choices=("path", "modified", "accessed", "created"), help="times put the newest first")
    add("--timeout-ms", metavar="N", type=whole_number(1), help="give up after so long (no limit)")
    add("--color", choices=("auto", "always", "never"), default="auto", help="auto means on a terminal")
    add("-j", "--threads", metavar="N", type=whole_number(1, 1024), help="threads (one a core)")
    add_rule_options(visible := parser.add_argument_group("what is visible"))
    visible.add_argument("--no-ignore", dest="gitignore", action="store_const", const="off", help="--gitignore off")
    return parser


def _query(options: argparse.Namespace, patterns: list[str]) -> Query:
    given = {name: value for name, value in vars(options).items() if value is not None and name in Query._fields}
    pattern, regex = patterns[0], not options.fixed_strings
    if len(patterns) > 1:
        for each in patterns if regex else ():
            compile_query(Query(each, regex))  # Judged alone, since joining could mend `a)(b`.
        # Each pattern's groups count from 1.
        pattern, regex = f"(?|{'|'.join(f'(?:{each if regex else re.escape(each)})' for each in patterns)})", True
    return Query(
        pattern, regex, **{"before": options.context, "after": options.context, "timeout_ms": None, **given}, clip=0
    )


def _painted(search: Search, rows: Rows) -> list[str]:
    """The rows' texts with their matches in colour, and nothing else that a terminal would act on."""

    def shown(text: bytes) -> str:
        return re.sub(_CONTROLS, "\ufffd", text.decode(errors="replace"))

    texts = []
    for line, mark in zip(rows.text.split(b"\n"), rows.marks, strict=False):
        spans = search.plan.matcher.find_all(line, kernel.Stop(1)) if mark == ":" else None
        text, at = "", 0
        for start, end, *_ in spans or ():
            if end > start:
                text, at = f"{text}{shown(line[at:start])}{_MATCH_COLOUR}{shown(line[start:end])}{_PLAIN}", end
        texts.append(text + shown(line[at:]))
    return texts


class _Run:
    def __init__(self, options: argparse.Namespace, query: Query) -> None:
        self._options, self._query = options, query
        on_terminal = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self._colour = options.color == "always" or (options.color == "auto" and on_terminal)
        self.matched = False
        self.complaints: set[str] = set()

    def complain(self, message: str) -> None:
        """Once, though a bad pattern is as bad for every path."""
        if message not in self.complaints:
            self.complaints.add(message)
            print(f"filelens: {message}", file=sys.stderr)

    def search(self, typed: str | None) -> None:
        """A directory is a root of its own; a file's root is the directory that it is in."""
        real = os.path.realpath(typed or os.curdir)
        if typed == "" or not os.path.exists(real):
            raise NotFound(f"{typed}: no such file or directory")
        root, name = (real, os.curdir) if os.path.isdir(real) else os.path.split(real)
        workspace = Workspace(read_rules(self._options)._replace(read_only=(root,), resident=False))
        if workspace.missing:
            raise NotFound(f"{typed}: cannot be opened")
        search = Search(workspace, workspace.locate(os.fsencode(name)), self._query, kernel.Stop())
        show_paths = self._namer(os.fsencode(typed or ""), search.location.relative)

        def painted_paths(paths: list[bytes]) -> list[str]:
            return [f"{_PATH_COLOUR}{path}{_PLAIN}" for path in show_paths(paths)]

        shows = self._options.filename is not False, self._options.lineno is not False
        listing = Listing(self._query, painted_paths if self._colour else show_paths, *shows, self.matched)
        for rows in search:
            self.matched = True
            if self._options.quiet:
                return
            lines = listing.lines(rows, _painted(search, rows) if self._colour else None)
            sys.stdout.buffer.write("\n".join([*lines, ""]).encode())
            sys.stdout.buffer.flush()
        for remark in shortfalls(search, show_paths):
            self.complain(remark)

    @staticmethod
    def _namer(typed: bytes, relative: bytes) -> Callable[[list[bytes]], list[str]]:
        """Paths are printed as they were typed."""
        if not relative:
            return with_prefix(as_directory(typed))
        return lambda paths: with_prefix(typed)([path.removeprefix(relative) for path in paths])


def _parted(argv: list[str]) -> tuple[list[str], list[str]]:
    """What comes before `--`, and after. argparse cannot both honour that and mix flags with words.

    Nor does it take a value that starts with a dash, so a pattern gets a mark before it.
    """
    before, words = [], iter(argv)
    for word in words:
        if word == "--":
            break
        if re.fullmatch(r"-[FiSswxvUolczanNHIqP]*e|--regexp", word) and (pattern := next(words, None)) is not None:
            before += [word, _VERBATIM + pattern]
        else:
            before.append(word)
    return before, list(words)


def main(argv: list[str]) -> int:
    parser = _parser()
    mixed, only_words = _parted(argv)
    options, rest = parser.parse_known_args(mixed)
    if unknown := [word for word in rest if word.startswith("-")]:
        parser.error(f"unknown flag {unknown[0]}; put -e or -- before a pattern that starts with -")
    words = [*options.words, *rest, *only_words]
    if not (options.regexp or words):
        parser.error("a pattern is needed")
    run = _Run(options, _query(options, options.regexp or [words.pop(0)]))
    # Python would run its own handler only between the kernel's calls.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # A scanning thread needs the interpreter between units, and would wait 5 ms for the walk to give it up.
    sys.setswitchinterval(0.0002)
    for typed in words or [None]:
        try:
            run.search(typed)
        except FilelensError as error:
            run.complain(str(error))
        if options.quiet and run.matched:
            return 0
    return 2 if run.complaints else 0 if run.matched else 1
