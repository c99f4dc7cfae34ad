"""Rows as the lines that grep prints."""

from collections.abc import Callable

from filelens.search.query import Query
from filelens.search.rows import Rows
from filelens.workspace.paths import display_all, join_names

SEPARATOR = "--"


class Listing:
    """Gives one string for each row. Where a group of context begins, the string starts with a separator line."""

    def __init__(
        self,
        query: Query,
        show_paths: Callable[[list[bytes]], list[str]],
        filename: bool = True,
        lineno: bool = True,
        separate_first: bool = False,
    ) -> None:
        self._query, self._show_paths, self._filename, self._lineno = query, show_paths, filename, lineno
        self._previous: tuple[str, int] | None = ("", 0) if separate_first else None

    def lines(self, rows: Rows, texts: list[str] | None = None) -> list[str]:
        """`texts` stands in for the rows' own."""
        names = self._show_paths(rows.paths)
        if self._query.output == "files":
            return names
        if self._query.output == "count":
            return [f"{name}:{count}" for name, count in zip(names, rows.numbers, strict=True)]
        if len(names) < len(rows.marks):
            names = list(rows.each_row(names))
        columns = zip(names, rows.numbers, rows.marks, texts or rows.lines, strict=True)
        if self._filename and self._lineno:
            lines = [f"{name}{mark}{number}{mark}{text}" for name, number, mark, text in columns]
        elif self._filename:
            lines = [f"{name}{mark}{text}" for name, _, mark, text in columns]
        else:
            lines = [f"{number}{mark}{text}" if self._lineno else text for _, number, mark, text in columns]
        if self._query.has_context:
            for row, (name, number) in enumerate(zip(names, rows.numbers, strict=True)):
                if self._previous not in (None, (name, number - 1)):
                    lines[row] = f"{SEPARATOR}\n{lines[row]}"
                self._previous = name, number
        return lines


def with_prefix(prefix: bytes) -> Callable[[list[bytes]], list[str]]:
    return lambda paths: display_all(prefix, join_names(paths))
