"""What a search left out, in words."""

import re
from collections.abc import Callable

from filelens.search.engine import Search
from filelens.search.planner import looks_like_regex
from filelens.search.rows import Problem, Tally
from filelens.workspace.walk import Skipped

_NAMED = 5

type ShowPaths = Callable[[list[bytes]], list[str]]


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
    if skipped.unreadable:
        remarks.append(unreadable_directories(skipped.unreadable))
    return remarks


def unreadable_directories(count: int) -> str:
    return f"{count} unreadable {'directory' if count == 1 else 'directories'}" if count else ""


def passed_over(tally: Tally, skipped: Skipped) -> str:
    """The counts that explain an empty result."""
    counts = {
        "ignored": skipped.ignored,
        "denied": skipped.denied + tally.denied_members,
        "binary": tally.binary,
        "unreadable": skipped.unreadable + len(tally.unreadable),
    }
    return ", ".join(f"{count} {kind}" for kind, count in counts.items() if count)


def no_matches(tally: Tally, skipped: Skipped) -> list[str]:
    """The sentences that every empty result starts with."""
    sentences = ["No matches found."]
    if counts := passed_over(tally, skipped):
        sentences.append(f"Skipped: {counts}.")
    if skipped.git_failed:
        sentences.append("git could not say which files are tracked, so ignore rules alone decided.")
    return sentences


def ignored_hints(skipped: Skipped, gitignore: str, asked_for: bool) -> list[str]:
    if skipped.ignored and gitignore == "hide":
        return ["include_ignored=true searches ignored files."]
    if skipped.ignored and asked_for:
        return ["include_ignored works only when the server runs with --gitignore hide."]
    return []


def pattern_hints(search: Search) -> list[str]:
    """The ways in which a pattern that found nothing may not mean what its writer thought."""
    query = search.query
    escapes = set(re.findall(r"\\.", query.pattern))
    hints = {
        "The search was literal; if that is a regex, set regex=true.": (
            not query.regex and looks_like_regex(query.pattern)
        ),
        "The pattern holds a line break, which matches only with multiline=true.": search.plan.needs_multiline,
        r"In Perl syntax \| \< and \> are plain text: write | for alternatives and \b for a word's edge.": (
            escapes & {r"\|", r"\<", r"\>"}
        ),
        "The CR of a CRLF is not part of the text; get_file_info gives a file's line ending.": (
            query.pattern.endswith("\r") or (query.regex and r"\r" in escapes)
        ),
        "Files were read as UTF-8; for older ones, give read_files_grep an encoding such as cp1252.": (
            not (query.pattern.isascii() or query.encoding)
        ),
    }
    return [hint for hint, applies in hints.items() if applies]
