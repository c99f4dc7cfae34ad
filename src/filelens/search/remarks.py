"""What a search left out, in words."""

from __future__ import annotations

from collections.abc import Callable

from filelens.search.engine import Search
from filelens.search.rows import Problem, Tally
from filelens.workspace.walk import Skipped

_NAMED = 5

ShowPaths = Callable[[list[bytes]], list[str]]


def _named(problems: list[Problem], show_paths: ShowPaths) -> str:
    first = problems[:_NAMED]
    names = show_paths([problem.path for problem in first])
    named = [
        f"{name} ({problem.reason})" if problem.reason else name for name, problem in zip(names, first, strict=True)
    ]
    return ", ".join(named) + (", ..." if len(problems) > _NAMED else "")


def shortfalls(search: Search, show_paths: ShowPaths) -> list[str]:
    """Each reason why a match may be missing, other than a limit that the caller set."""
    tally, remarks = search.tally, []
    if search.timed_out:
        remarks.append(
            f"timed out after {search.query.timeout_ms} ms, so matches may be missing: "
            "narrow the path, simplify the pattern or raise timeout_ms"
        )
    if gave_up := list(dict.fromkeys(tally.gave_up)):
        remarks.append(f"the regex was too costly on some lines of {_named(gave_up, show_paths)}: simplify it")
    return remarks + unreadable(tally, search.skipped, show_paths)


def unreadable(tally: Tally, skipped: Skipped, show_paths: ShowPaths) -> list[str]:
    remarks = []
    if tally.unreadable:
        remarks.append(f"{len(tally.unreadable)} unreadable: {_named(tally.unreadable, show_paths)}")
    if count := skipped.unreadable:
        remarks.append(f"{count} unreadable {'directory' if count == 1 else 'directories'}")
    return remarks


def passed_over(tally: Tally, skipped: Skipped) -> str:
    """The counts that explain an empty result."""
    counts = {
        "ignored": skipped.ignored,
        "denied": skipped.denied + tally.denied_members,
        "binary": tally.binary,
        "unreadable": skipped.unreadable + len(tally.unreadable),
    }
    return ", ".join(f"{count} {kind}" for kind, count in counts.items() if count)
