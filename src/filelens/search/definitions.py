"""`output=definitions`: a scan finds the files with a line that may define a matching name, and those are parsed."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from itertools import islice

from filelens.errors import Cancelled, FilelensError, InvalidArgument
from filelens.kernel import kernel
from filelens.kernel.protocol import Matcher, NameFilter, Targets
from filelens.kernel.records import Place, ScanOptions
from filelens.read.outline.engine import Definition
from filelens.read.outline.files import outline_file
from filelens.read.outline.languages import CPP, LANGUAGES, C, Language, language_of
from filelens.read.outline.lookup import belongs_to, name_parts
from filelens.read.outline.shapes import line_shape
from filelens.read.source import Source
from filelens.search.planner import compile_query
from filelens.search.query import Query
from filelens.search.rows import Problem, Resume, Rows, Tally
from filelens.search.scanner import Scanner
from filelens.workspace.paths import split_names
from filelens.workspace.threads import in_order

_QUALIFIED = re.compile(r"[\w$]+(?:(?:\.|::)[\w$]+)+")
_ANCHOR = re.compile(r"(\\.|\[\^?\]?(?:\\.|[^\]])*\])|[\^$]")
_NAME_CHARACTER = r"[\w$~#]"
# These change their meaning when a pattern is repeated inside a larger one.
_NOT_EMBEDDABLE = re.compile(r"\\[\dgkKQ]|\(\*|\(\?(?![:=!]|<[=!]|[is-]+[:)])")
_LONGEST_EMBEDDED = 300
_EVERY_ROW = ScanOptions(output_limit=1 << 30)


@cache
def _names_in(language: Language | None) -> NameFilter:
    """None stands for files with no extension, which may be scripts."""
    if language is None:
        return kernel.NameFilter(rb"(?:.*/)?[^./]+")
    # Only its text says whether a header is C or C++, and the shapes for C++ include those for C.
    extensions = {C: ("c",), CPP: (*CPP.extensions, "h")}.get(language, language.extensions)
    return kernel.NameFilter(rb"(?i:.*\.(?:%b))" % "|".join(map(re.escape, extensions)).encode())


class DefinitionSearch:
    """The pattern is matched against names. One that spans more, such as `def total`, is matched against lines."""

    def __init__(self, scanner: Scanner) -> None:
        query = scanner.query
        if query.invert or query.multiline:
            raise InvalidArgument("output=definitions matches names, so leave out `invert` and `multiline`.")
        self._scanner = scanner
        self._spans_more = bool(re.search(r" |\\[s(]" if query.regex else r"[ (<:=]", query.pattern))
        self._qualifiers: list[str] = []
        self._last_part = scanner.matcher
        wider = query._replace(boundary="word" if query.boundary else None)
        if query.regex and not self._spans_more:
            wider = wider._replace(pattern=_ANCHOR.sub(r"\1", query.pattern))
        elif not query.regex and _QUALIFIED.fullmatch(query.pattern):
            *self._qualifiers, name = name_parts(query.pattern)
            wider = wider._replace(pattern=name)
            self._last_part = compile_query(query._replace(pattern=name)).matcher
        self._plan = compile_query(wider)
        self.grams = self._plan.grams
        fancy = query.regex and _NOT_EMBEDDABLE.search(query.pattern)
        self._uses_shapes = not fancy and len(query.pattern) <= _LONGEST_EMBEDDED

    def rows(self, batches: Iterable[Targets], resume: Resume, tally: Tally) -> Generator[Rows]:
        candidates = (candidate for targets in batches for candidate in self._candidates(targets, resume, tally))
        tasks = (partial(self._file_rows, path, numbers) for path, numbers in candidates)
        threads = self._scanner.workspace.settings.threads
        with closing(in_order(tasks, min(threads, 4), ahead=8)) as results:
            for result in results:
                if isinstance(result, Problem):
                    tally.unreadable.append(result)
                elif result:
                    yield result

    def _candidates(self, targets: Targets, resume: Resume, tally: Tally) -> list[tuple[bytes, list[int]]]:
        """Files in the targets' order, each with its lines that passed the filter."""
        outer = self._scanner
        lines: dict[bytes, list[int]] = {}
        for language in (*LANGUAGES, None):
            if len(chosen := targets.select(_names_in(language))):
                query = outer.query._replace(output="content", only_matching=False, before=0, after=0, search_zip=False)
                limit = ScanOptions().output_limit
                scanner = Scanner(outer.workspace, outer.root, query, self._line_filter(language), outer.stop, limit)
                for rows in scanner.rows([chosen], Resume(), tally):
                    numbers = iter(rows.numbers)
                    for path, count in zip(rows.paths, rows.row_counts, strict=True):
                        lines.setdefault(path, []).extend(islice(numbers, count))
        if outer.stop.is_set():
            raise Cancelled
        if resume.path in lines:
            lines[resume.path] = [number for number in lines[resume.path] if number >= resume.place.line]
        return [(path, lines[path]) for path in split_names(targets.paths()) if path in lines]

    def _line_filter(self, language: Language | None) -> Matcher:
        if language is None or not self._uses_shapes:
            return self._plan.matcher
        pattern = f"(?:{self._plan.program.regex})"
        name = f"{_NAME_CHARACTER}*"
        if not self._spans_more:
            name = f"(?={_NAME_CHARACTER}*?{pattern}){name}"
        regex = f"^(?={line_shape(language, name)}).*?{pattern}"
        return kernel.Matcher(self._plan.program._replace(regex=regex, exact=False))

    def _file_rows(self, path: bytes, candidates: list[int]) -> Rows | Problem | None:
        scanner = self._scanner
        try:
            with Source(scanner.workspace.locate(scanner.root.directory + path), scanner.query.encoding) as source:
                if language_of(source.name, source.head) is None:
                    return None
                text, definitions = outline_file(source, scanner.stop, candidates)
        except Cancelled:
            raise
        except (FilelensError, OSError) as error:
            return Problem(path, str(error).rstrip("."))
        passed = set(candidates)
        if not (named := [one for one in definitions if one.introduces_name and one.line in passed]):
            return None
        lines = text.split(b"\n", max(one.line for one in named))
        by_line = {one.line: one.name for one in self._matching(named, lines)}
        numbers = sorted(by_line)
        shown = b"".join(self._row_text(lines[number - 1], by_line[number]) for number in numbers)
        return Rows([path], [len(numbers)], numbers, ":" * len(numbers), shown) if numbers else None

    def _matching(self, definitions: Sequence[Definition], lines: Sequence[bytes]) -> Iterator[Definition]:
        matcher, stop = self._scanner.matcher, self._scanner.stop
        names = "".join(f"{one.name}\n" for one in definitions).encode()
        for number in matcher.scan_text(names, Place(), _EVERY_ROW, stop).numbers:
            yield definitions[number - 1]
        if self._qualifiers:
            for number in self._last_part.scan_text(names, Place(), _EVERY_ROW, stop).numbers:
                if belongs_to(definitions[number - 1], self._qualifiers):
                    yield definitions[number - 1]
        elif self._spans_more:
            spans = cache(lambda number: matcher.find_all(lines[number - 1], stop) or ())
            for one in definitions:
                line, name = lines[one.line - 1], one.name.encode()
                # A name that overlaps a match lies wholly within this much on either side of it.
                reach = len(name) - 1
                if any(name in line[max(0, start - reach) : end + reach] for start, end, *_ in spans(one.line)):
                    yield one
        if stop.is_set():
            raise Cancelled

    def _row_text(self, line: bytes, name: str) -> bytes:
        query = self._scanner.query
        if query.only_matching:
            return name.encode() + b"\n"
        if query.clip and len(line) > query.clip:
            finder = compile_query(Query(name.partition(" ")[0])).matcher
            if clipped := finder.scan_text(line, Place(), ScanOptions(clip=query.clip), self._scanner.stop).text:
                return clipped
        return line.removesuffix(b"\r") + b"\n"
