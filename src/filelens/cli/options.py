"""The options that sub-commands share, and how they and the environment become settings."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING

from filelens.errors import InvalidArgument
from filelens.workspace.settings import Settings, default_state_dir

if TYPE_CHECKING:
    from filelens.tools.call import ToolOptions
    from filelens.tools.registry import Toolbox
    from filelens.workspace.workspace import Workspace

MEGABYTE = 1 << 20
DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8124


def new_parser(
    command: str, description: str, epilog: str | None = None, *, add_help: bool = True
) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        f"filelens {command}".strip(),
        description=description,
        epilog=epilog,
        # Left to find a width, argparse imports shutil and asks the terminal again for every option that is added.
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=78),
        allow_abbrev=False,
        add_help=add_help,
    )


def whole_number(least: int, most: int = 1 << 40) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"expected a whole number from {least} to {most}, not {text!r}")
        return int(text)

    return read


def _filled(text: str) -> str:
    # Usually an unset variable. Passing over it would leave open what the option was meant to close.
    if not text.strip(", "):
        raise argparse.ArgumentTypeError("the value is empty: give one, or leave the option out")
    return text


def _names(text: str) -> list[str]:
    return [name.strip() for name in _filled(text).split(",") if name.strip()]


def _file_names(text: str) -> list[str]:
    names = _names(text)
    for name in names:
        if os.path.basename(name) != name:
            raise argparse.ArgumentTypeError(
                f"{name!r} is a path: give a bare name such as .dockerignore, which is looked for in every directory"
            )
    return names


def add_rule_options(group: argparse._ArgumentGroup, *ignore_files_aliases: str) -> None:
    add = group.add_argument
    add("--deny", metavar="PATTERN", type=_filled, action="append", default=[], help="block a pattern or a directory")
    add("--allow", metavar="PATTERN", action="append", default=[], help="lift ignore rules and the secret list here")
    flags = (*ignore_files_aliases, "--ignore-files")
    add(*flags, metavar="A,B", type=_file_names, action="extend", default=[], help="more deny files")
    add("--gitignore", choices=("block", "hide", "off"), default="block", help="what becomes of ignored paths (block)")
    add("--enable-gitignore", dest="gitignore", action="store_const", const="block", help="--gitignore block")
    add("--disable-gitignore", dest="gitignore", action="store_const", const="off", help="--gitignore off")


def add_workspace_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("what is visible")
    add = group.add_argument
    add("-d", "--directories", metavar="DIR", nargs="+", action="extend", default=[], help="read-write roots")
    add("--root", metavar="DIR", dest="directories", action="append", help="one read-write root")
    add("--read-only", "--allowed-dir", metavar="DIR", action="append", default=[], help="a read-only root")
    add_rule_options(group, "-i")

    add = parser.add_argument_group("search resources").add_argument
    add("--no-index", action="store_true", help="scan files on every search")
    add("--index-memory", metavar="MB", type=whole_number(0, 1 << 24), help="the most that the index may take")
    add("--threads", metavar="N", type=whole_number(1, 1024), help="threads for a search (one a core)")


def add_tool_options(parser: argparse.ArgumentParser) -> None:
    from filelens.tools.call import SMALLEST_BUDGET

    add = parser.add_argument_group("tools").add_argument
    add(
        "--tools",
        metavar="GROUP,...",
        type=_names,
        action="extend",
        help="lens, write, sessions, review, classic, all, or tool names (lens,write)",
    )
    add("--require-review", action="store_true", help="a person must approve every change")
    add("--max-chars", metavar="N", type=whole_number(SMALLEST_BUDGET), help="the reply budget (24000)")
    add("--journal-size", metavar="MB", type=whole_number(0, 1 << 24), help="the most that the undo journal keeps")


def _add_http_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("HTTP and the web UI").add_argument
    add("--http", action="store_true", help="serve Streamable HTTP at /mcp instead of stdio")
    add("--host", "--http-host", metavar="H", default=DEFAULT_HOST, help=f"the address to bind ({DEFAULT_HOST})")
    add(
        "--port",
        "--http-port",
        metavar="P",
        type=whole_number(0, 65535),
        default=DEFAULT_PORT,
        help=f"the port, or 0 for any free one ({DEFAULT_PORT})",
    )
    add("--allowed-host", metavar="NAME", action="append", default=[], help="another name that clients may use")
    add("--ui", action=argparse.BooleanOptionalAction, help="serve the web UI (on with --http, off with stdio)")


def add_log_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("logging").add_argument
    levels = ("debug", "info", "warning", "error", "critical")
    add("--log-level", metavar="L", type=str.lower, choices=levels, help=f"log to stderr: {', '.join(levels)}")
    add("--log-file", metavar="F", help="log to this file instead, rotating it")
    add("--debug", dest="log_level", action="store_const", const="debug", help="--log-level debug")


def add_server_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("roots", metavar="DIR", nargs="*", default=[], help="a read-write root")
    add_workspace_options(parser)
    add_tool_options(parser)
    _add_http_options(parser)
    add_log_options(parser)


def start_logging(options: argparse.Namespace) -> None:
    import logging

    level, path = getattr(options, "log_level", None), getattr(options, "log_file", None)
    handler: logging.Handler
    if path:
        from logging.handlers import RotatingFileHandler

        try:
            handler = RotatingFileHandler(
                os.path.expanduser(path), "a", 10 * MEGABYTE, 3, encoding="utf-8", errors="backslashreplace"
            )
        except OSError as error:
            raise InvalidArgument(f"--log-file: cannot write to {path}: {error.strerror}.") from None
    else:
        handler = logging.StreamHandler() if level else logging.NullHandler()
    logging.basicConfig(
        level=(level or ("info" if path else "critical")).upper(),
        format="%(asctime)s %(levelname)s %(name)s: %(message)s",
        handlers=[handler],
    )
    logging.captureWarnings(True)


def _listed_in(variable: str) -> list[str]:
    return [item for item in os.environ.get(variable, "").split(os.pathsep) if item]


def absolute(paths: Sequence[str]) -> tuple[str, ...]:
    if "" in paths:
        # Usually an unset variable, which must not come to mean the current directory.
        raise InvalidArgument("A directory's name is empty. Give its path, or `.` for the current one.")
    expanded = map(os.path.expanduser, paths)
    return tuple(path if os.path.isabs(path) else os.path.join(os.getcwd(), path) for path in expanded)


def _with_home(patterns: Sequence[str]) -> tuple[str, ...]:
    return tuple(os.path.expanduser(pattern) if pattern.startswith("~/") else pattern for pattern in patterns)


def read_rules(options: argparse.Namespace) -> Settings:
    """Settings with no roots yet, from `add_rule_options` and `--threads`."""
    settings = Settings(
        deny=_with_home(options.deny) + absolute(_listed_in("FILELENS_DENIED_DIRS")),
        allow=_with_home(options.allow),
        ignore_files=tuple(options.ignore_files),
        gitignore=options.gitignore,
        state_dir=default_state_dir(),
    )
    return settings._replace(threads=options.threads or settings.threads)


def read_settings(options: argparse.Namespace, fallback: Sequence[str] = ()) -> Settings:
    """The roots are `fallback` when neither the options nor the environment name one."""
    writable = [*getattr(options, "roots", ()), *options.directories]
    if not writable and not options.read_only:
        writable = _listed_in("FILELENS_ALLOWED_DIRS") or list(fallback)
    roots = absolute(writable), absolute(options.read_only)
    settings = read_rules(options)._replace(writable=roots[0], read_only=roots[1], index=not options.no_index)
    if options.index_memory is not None:
        settings = settings._replace(index_memory=options.index_memory * MEGABYTE)
    return settings


def read_tool_options(options: argparse.Namespace, groups: tuple[str, ...] | None = None) -> ToolOptions:
    """The tools are `groups`, or else the usual ones, when `--tools` is absent."""
    from filelens.tools.call import ToolOptions

    usual = ToolOptions()
    return ToolOptions(
        tools=tuple(options.tools or groups or usual.tools),
        max_chars=options.max_chars or usual.max_chars,
        require_review=options.require_review,
        journal_size=None if options.journal_size is None else options.journal_size * MEGABYTE,
    )


def open_workspace(settings: Settings) -> Workspace:
    """Names each missing root on stderr; it is an error when none is left."""
    from filelens.workspace.workspace import Workspace

    workspace = Workspace(settings)
    for missing in workspace.missing:
        print(f"filelens: {os.fsdecode(missing)}: not a directory that can be opened", file=sys.stderr)
    if workspace.missing and not workspace.roots:
        raise InvalidArgument("No root is left to serve. Check the paths, or see `filelens --help`.")
    return workspace


@contextmanager
def open_toolbox(options: argparse.Namespace, only_call: str | None = None) -> Iterator[Toolbox]:
    """Every tool, for a command that runs once, on the current directory unless a root is named."""
    from filelens.tools.registry import Toolbox

    start_logging(options)
    settings = read_settings(options, fallback=[os.curdir])._replace(resident=False)
    tool_options = read_tool_options(options, ("all",))._replace(only_call=only_call)
    with (
        closing(open_workspace(settings)) as workspace,
        closing(Toolbox(workspace, tool_options)) as toolbox,
    ):
        yield toolbox


def print_text(text: str, *, failure: bool = False) -> None:
    """Prints UTF-8 whatever the locale, so that no reply fails to encode."""
    stream = sys.stderr if failure else sys.stdout
    stream.flush()
    stream.buffer.write(text.encode(errors="surrogateescape") + (b"" if text.endswith("\n") or not text else b"\n"))
    stream.flush()
