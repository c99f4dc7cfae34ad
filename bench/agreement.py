"""How far outlines agree with two independent judges: Python's `ast` and Universal Ctags."""

import ast
import json
import re
import subprocess
import warnings
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

from filelens.read.outline.engine import Definition, outline
from filelens.read.outline.languages import Language, language_of
from filelens.read.outline.shapes import line_shape
from filelens.read.text import detect

# Ctags' kinds for functions and types, by its name for each language.
CTAGS_KINDS = {
    "C": {"function", "struct", "union", "enum", "typedef"},
    "C++": {"function", "class", "struct", "union", "enum", "typedef"},
    "C#": {"method", "class", "struct", "interface", "enum"},
    "Go": {"func", "struct", "interface", "type", "talias"},
    "Java": {"method", "class", "interface", "enum"},
    "JavaScript": {"function", "method", "class", "generator"},
    "PHP": {"function", "class", "interface", "trait"},
    "Ruby": {"method", "singletonMethod", "class", "module"},
    "Rust": {"function", "method", "struct", "enum", "interface", "typedef"},
    "TypeScript": {"function", "method", "class", "interface", "enum", "alias", "generator"},
}


class Agreement(NamedTuple):
    expected: int
    misses: list[str]

    @property
    def percent(self) -> float:
        return 100 * (1 - len(self.misses) / self.expected)


def outline_of(path: Path) -> list[Definition]:
    return outline(path.name.encode(), _utf8(path))


def _utf8(path: Path) -> bytes:
    content = path.read_bytes()
    return detect(content).decode(content).encode()


def with_ast(paths: list[Path]) -> Agreement:
    """Qualified name, first line (decorators included) and last line must all agree. An extra counts as a miss."""
    expected, misses = 0, []
    for path in paths:
        try:
            with warnings.catch_warnings(action="ignore"):
                judged = _ast_definitions(ast.parse(path.read_bytes()), "")
        except SyntaxError, ValueError:
            continue
        found = {
            (definition.qualified_name, definition.first_line, definition.last_line)
            for definition in outline_of(path)
            if definition.kind in ("function", "type")
        }
        expected += len(judged)
        missing_starts = {first for _, first, _ in judged - found}
        extras = {entry for entry in found - judged if entry[1] not in missing_starts}
        misses += [f"{path}:{first}-{last} {name}" for name, first, last in sorted((judged - found) | extras)]
    return Agreement(expected, misses)


def _ast_definitions(node: ast.AST, prefix: str) -> set[tuple[str, int, int | None]]:
    found = set()
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            first = min(part.lineno for part in (child, *child.decorator_list))
            found.add((prefix + child.name, first, child.end_lineno))
            found |= _ast_definitions(child, f"{prefix}{child.name}.")
        elif not isinstance(child, ast.expr):
            found |= _ast_definitions(child, prefix)
    return found


def with_ctags(paths: list[Path], language: str, ctags: str) -> Agreement:
    """A tag is found if a definition has its name and its line within range. Tags with made-up names are left out."""
    options = ["--output-format=json", "--fields=+nK", "--extras=-{anonymous}", "--sort=no", "-L", "-", "-f", "-"]
    command = [ctags, f"--language-force={language}", *options]
    listing = subprocess.run(
        command, input="\n".join(map(str, paths)), capture_output=True, errors="replace", check=True
    )
    tags = defaultdict(list)
    for tag in map(json.loads, listing.stdout.split("\n")[:-1]):
        if tag.get("kind") in CTAGS_KINDS[language]:
            tags[tag["path"]].append((tag["name"].rpartition(".")[2], tag["line"]))
    misses = []
    for path, expected in tags.items():
        spans = defaultdict(list)
        for definition in outline_of(Path(path)):
            spans[definition.name.replace(" ", "")].append(range(definition.first_line, definition.last_line + 1))
        for name, line in expected:
            if not any(line in span for span in spans[name.replace(" ", "")]):
                misses.append(f"{path}:{line} {name}")
    return Agreement(sum(map(len, tags.values())), misses)


def with_line_filter(paths: list[Path]) -> Agreement:
    """Whether the filter before `output=definitions` passes each definition's line, for every word of its name."""
    expected, misses = 0, []
    for path in paths:
        source = _utf8(path)
        language, lines = language_of(path.name.encode(), source), re.split(r"\r?\n", source.decode())
        for definition in outline(path.name.encode(), source):
            if definition.introduces_name:
                expected += 1
                line = lines[definition.line - 1]
                for word in re.findall(r"[\w$]+", definition.name):
                    if not _passes(language, word, line):
                        misses.append(f"{path}:{definition.line} {definition.kind} {definition.name}")
                        break
    return Agreement(expected, misses)


def _passes(language: Language, word: str, line: str) -> bool:
    # The word is carried in front of the line, so that one compiled shape serves for every word.
    return _shape_after_word(language).match(f"{word}\0{line}") is not None


@cache
def _shape_after_word(language: Language) -> re.Pattern[str]:
    return re.compile("([^\0]*)\0" + line_shape(language, r"\1"))
