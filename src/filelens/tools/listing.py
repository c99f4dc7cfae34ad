"""`list_dir`, `search_files` and `directory_tree`: what lies below a directory, as lines or as JSON."""

from collections.abc import Callable, Iterator, Sequence

from filelens.errors import Cancelled, InvalidArgument
from filelens.kernel import kernel
from filelens.kernel.protocol import Stop
from filelens.read.entries import Filter, batches, containing, entries, unprefixed
from filelens.read.listing import Listing
from filelens.read.metadata import ranked
from filelens.read.tree import TreeOptions, tree_json
from filelens.search.planner import looks_like_regex
from filelens.search.remarks import ignored_hints, no_matches, unreadable_directories
from filelens.search.rows import Tally
from filelens.tools.call import Call
from filelens.tools.declaration import CURSOR, Param, tool
from filelens.tools.reply import closed, page
from filelens.workspace.filetypes import globs_for
from filelens.workspace.globs import MAX_GLOB_CHARACTERS, Globs, has_glob_characters
from filelens.workspace.location import Location
from filelens.workspace.paths import as_directory, display_all, join_names, prefixed, split_names, undisplay
from filelens.workspace.survey import Survey
from filelens.workspace.walk import Skipped

SORT_BY = Param("sort_by", default="name", choices=("name", "size", "modified"))
_HERE = Param("path", default=".")
_EXCLUDE = Param("exclude_patterns", str, "Globs; a directory that matches is not entered", many=True)
_INCLUDE_IGNORED = Param("include_ignored", bool, "Only under --gitignore hide", default=False)
_FILE, _DIRECTORY = {"f", "file", "files"}, {"dir", "directory", "directories", "folder", "d"}


def open_listing(call: Call, path: str, depth: int | None, include_ignored: bool = False) -> Listing:
    location = call.workspace.locate(path)
    return Listing(location.root, call.workspace.children(location, include_ignored), depth, call.stop)


@tool(
    "lens",
    "List a directory: size and name; directories end in /. Binary files are only counted unless include_binary.",
    _HERE,
    Param("recursive", bool, default=False),
    Param("depth", int, "Levels to list", minimum=1),
    SORT_BY,
    Param("include_binary", bool, default=False),
    _INCLUDE_IGNORED,
    CURSOR,
)
def list_dir(
    call: Call,
    *,
    path: str,
    recursive: bool,
    depth: int | None,
    sort_by: str,
    include_binary: bool,
    include_ignored: bool,
    cursor: str | None,
) -> str:
    listing = open_listing(call, path, depth or (None if recursive else 1), include_ignored)
    lines: list[str] = []
    marks: list[tuple[int, bytes, int]] = []
    binary = size = 0
    for entry in listing.ordered(sort_by, call.resume(int, bytes), sniff=not include_binary):
        if entry.is_binary:
            binary += 1
            continue
        lines.append(f"{'' if entry.size is None else entry.size:>10} {entry.name}")
        marks.append((entry.rank, entry.path, binary))
        size += len(lines[-1]) + 1
        if size > call.budget + 1:
            break
    else:
        ignored = f"{listing.ignored} ignored by .gitignore" if listing.ignored else ""
        remarks = [_binary_remark(binary), ignored, unreadable_directories(listing.unreadable)]
        text = closed("\n".join(lines), *remarks) or f"[{'no more entries' if cursor else 'the directory is empty'}]"
        if len(text) <= call.budget:
            return text

    def cut(shown: int) -> str:
        rank, last, passed = marks[shown - 1]
        remarks = [_binary_remark(passed), unreadable_directories(listing.unreadable), "more follows"]
        return "; ".join(filter(None, [*remarks, call.cursor(rank, last)]))

    # The last line stands for the rest, and can never fit.
    return page([*lines, " " * (call.budget + 1 - min(size, call.budget))], call.budget, cut)


def _binary_remark(count: int) -> str:
    return f"{count} binary {'file' if count == 1 else 'files'} left out: use include_binary" if count else ""


@tool(
    "lens",
    "Find files and directories by name. A plain pattern is a case-insensitive substring. A glob (*, **, {a,b}) "
    "matches names at any depth, or with a / the path below `path`.",
    Param("pattern", required=True),
    _HERE,
    _EXCLUDE,
    Param("type", str, "file, directory, or a language: py, js, rust..."),
    Param("sort_by", default="path", choices=("path", "name", "size", "modified", "accessed", "created")),
    _INCLUDE_IGNORED,
    CURSOR,
)
def search_files(
    call: Call,
    *,
    pattern: str,
    path: str,
    exclude_patterns: list[str] | None,
    type: str | None,
    sort_by: str,
    include_ignored: bool,
    cursor: str | None,
) -> str:
    location = call.workspace.locate(path)
    matching = path_finder(location, pattern, type or "", [Globs(excludes=exclude_patterns or ())])
    survey = call.workspace.survey(location, call.stop, include_ignored=include_ignored)
    prefix = call.workspace.display_prefix(location.root)
    after = call.resume(int, bytes)
    by_path = sort_by in ("path", "name")

    found = matching(survey, after[1] if after and by_path else b"", call.stop)
    order: list[tuple[int, bytes]] = []
    if not by_path:
        order = ranked(location.root.anchor, split_names(b"".join(found)), sort_by, call.stop, after)
        found = (join_names([path for _, path in order[at : at + 1000]]) for at in range(0, len(order), 1000))
    taken, lines, size = [], [], 0
    for names in found:
        taken.append(names)
        lines += (shown := display_all(prefix, names))
        if (size := size + sum(map(len, shown)) + len(shown)) > call.budget + 1:
            break
    skipped = survey.skipped()
    if not lines:
        return _nothing_found(pattern, skipped, call.workspace.settings.gitignore, include_ignored)
    remark = unreadable_directories(skipped.unreadable)
    if size <= call.budget + 1 and len(whole := closed("\n".join(lines), remark)) <= call.budget:
        return whole
    # Only the first page counts the rest, so that paging takes time in proportion to the result.
    total = None if after else len(lines) + sum(names.count(0) for names in found)
    paths = split_names(b"".join(taken))

    def cut(shown: int) -> str:
        cursor = call.cursor(*(order[shown - 1] if order else (0, paths[shown - 1])))
        return f"{'more follows' if total is None else f'showing {shown} of {total}'}; {cursor}"

    return page(lines, call.budget, cut, [remark])


def path_finder(
    location: Location, pattern: str, kind: str, globs: Sequence[Globs]
) -> Callable[[Survey, bytes, Stop], Iterator[bytes]]:
    """Checks a search for names at once. The result gives name lists of the matching paths after a given one."""
    if len(pattern) > MAX_GLOB_CHARACTERS:
        raise InvalidArgument(f"The pattern is longer than {MAX_GLOB_CHARACTERS:,} characters. Shorten it.")
    below = as_directory(location.relative)
    # A `!` pattern also drops what lies below the directories that it names.
    needs_path = "/" in pattern.removeprefix("**/") or pattern.startswith("!")
    keep = _name_filter(pattern)
    filters: list[Filter] = [*([keep] if needs_path else []), _type_filter(kind), *(each.select for each in globs)]

    def matching(survey: Survey, after: bytes, stop: Stop) -> Iterator[bytes]:
        for paths in batches(entries(survey.tree(), after, keep=None if needs_path else keep)):
            if stop.is_set():
                raise Cancelled
            paths = unprefixed(below, paths)
            for select in filters:
                paths = select(paths)
            yield prefixed(below, paths)

    return matching


def _name_filter(pattern: str) -> Filter:
    substring = containing(undisplay(pattern))
    if not has_glob_characters(pattern):
        return substring
    glob = Globs([pattern]).select
    if "*" in pattern or "?" in pattern:
        return glob
    # `[id].tsx` and `{{name}}` are also the names of real files.
    return lambda names: join_names(sorted({*split_names(glob(names)), *split_names(substring(names))}))


def _type_filter(kind: str) -> Filter:
    if not kind:
        return lambda names: names
    ends_in_slash = kernel.NameFilter(b".*/")
    if kind.lower() in _DIRECTORY:
        return ends_in_slash.select
    globs = Globs([] if kind.lower() in _FILE else globs_for([kind]))
    return lambda names: ends_in_slash.select(globs.select(names), False)


def _nothing_found(pattern: str, skipped: Skipped, gitignore: str, include_ignored: bool) -> str:
    sentences = no_matches(Tally(), skipped) + ignored_hints(skipped, gitignore, include_ignored)
    if looks_like_regex(pattern) and not pattern.endswith(".*"):
        sentences.append("The pattern is a glob or a part of a name, never a regex: write *.py or *{one,two}*.")
    if has_glob_characters(pattern) and "/" in pattern.rstrip("/") and not pattern.startswith("**/"):
        deeper = "**/" + pattern.removeprefix("./").lstrip("/")
        sentences.append(f"A glob with a / starts at `path`; to match at any depth, try {deeper}")
    return " ".join(sentences)


@tool(
    "lens",
    "The tree below a directory as JSON, filled breadth-first to fit. A folded directory gives its count of files.",
    _HERE,
    Param("max_depth", int, "Default 10", default=10, minimum=1),
    _EXCLUDE,
    Param("compact", bool, "Fold node_modules and the like, group many files of a kind (default true)", default=True),
    Param("omit_empty_dirs", bool, default=False),
)
def directory_tree(
    call: Call, *, path: str, max_depth: int, exclude_patterns: list[str] | None, compact: bool, omit_empty_dirs: bool
) -> str:
    excluded = Globs(excludes=exclude_patterns or ())
    top = call.workspace.survey(call.workspace.locate(path), call.stop).tree()

    def keep(directory: bytes, names: bytes) -> bytes:
        return unprefixed(directory, excluded.select(prefixed(directory, names), len(top.path)))

    return tree_json(top, TreeOptions(max_depth, compact, omit_empty_dirs, keep if excluded else None), call.budget)


TOOLS = (list_dir, directory_tree, search_files)
