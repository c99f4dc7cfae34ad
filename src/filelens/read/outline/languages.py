"""Which grammar and queries serve which file, and loading them on first use."""

import importlib
import os
import re
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from filelens.errors import FilelensError

if TYPE_CHECKING:
    import tree_sitter


class NoOutline(FilelensError):
    """A file cannot be parsed: its language is unknown, its grammar is missing, or it is too large."""


class Language(NamedTuple):
    title: str
    grammar: str
    """The grammar's module, after `tree_sitter_`."""
    extensions: tuple[str, ...]
    queries: tuple[str, ...]
    """Files in `queries/`. A pattern captures a definition under its kind, with `@name` and perhaps `@owner`.

    One for a `@binding` takes a single line.
    """
    entry_point: str = "language"


class Grammar(NamedTuple):
    syntax: tree_sitter.Language
    query: tree_sitter.Query


PYTHON = Language("Python", "python", ("py", "pyi", "pyw"), ("python",))
JAVASCRIPT = Language("JavaScript", "javascript", ("js", "jsx", "mjs", "cjs"), ("ecmascript", "javascript"))
TYPESCRIPT = Language(
    "TypeScript", "typescript", ("ts", "mts", "cts"), ("ecmascript", "typescript"), "language_typescript"
)
TSX = Language("TSX", "typescript", ("tsx",), TYPESCRIPT.queries, "language_tsx")
GO = Language("Go", "go", ("go",), ("go",))
RUST = Language("Rust", "rust", ("rs",), ("rust",))
C = Language("C", "c", ("c", "h"), ("c",))
_CPP_EXTENSIONS = ("cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "h++", "inl", "ipp", "tcc", "cu", "cuh", "ino")
CPP = Language("C++", "cpp", _CPP_EXTENSIONS, ("c", "cpp"))
JAVA = Language("Java", "java", ("java",), ("java",))
CSHARP = Language("C#", "c_sharp", ("cs",), ("c_sharp",))
RUBY = Language("Ruby", "ruby", ("rb", "rake", "gemspec"), ("ruby",))
PHP = Language("PHP", "php", ("php", "phtml"), ("php",), "language_php")
MARKDOWN = Language("Markdown", "markdown", ("md", "markdown", "mdx", "mdc"), ("markdown",))
LANGUAGES = (PYTHON, JAVASCRIPT, TYPESCRIPT, TSX, GO, RUST, C, CPP, JAVA, CSHARP, RUBY, PHP, MARKDOWN)

_BY_EXTENSION = {f".{extension}".encode(): language for language in LANGUAGES for extension in language.extensions}
_BY_INTERPRETER = {b"python": PYTHON, b"node": JAVASCRIPT, b"ruby": RUBY, b"php": PHP}
_SHEBANG = re.compile(rb"#![^\n]{0,200}?\b(%b)" % b"|".join(_BY_INTERPRETER))
_ONLY_IN_CPP = re.compile(
    rb"\n[ \t]*(?:namespace(?: [\w:]+)?\s*\{|template ?<|class (?:\w+ )?\w+(?: final)?\s*[:{;]|(?:public|private):)"
)


def language_of(name: bytes, source: bytes = b"") -> Language | None:
    """By extension. The text settles whether a `.h` is C++, and what a script with no extension is."""
    extension = os.path.splitext(name)[1].lower()
    if extension == b".h" and _ONLY_IN_CPP.search(b"\n" + source):
        return CPP
    if not extension and (shebang := _SHEBANG.match(source)):
        return _BY_INTERPRETER[shebang[1]]
    return RUBY if os.path.basename(name) == b"Rakefile" else _BY_EXTENSION.get(extension)


def known_languages() -> str:
    return ", ".join(language.title for language in LANGUAGES)


@cache
def load_grammar(language: Language, bindings: bool = False) -> Grammar:
    from importlib.resources import files

    try:
        import tree_sitter

        module = importlib.import_module(f"tree_sitter_{language.grammar}")
    except ImportError:
        packages = f"tree-sitter tree-sitter-{language.grammar.replace('_', '-')}"
        raise NoOutline(
            f"The {language.title} grammar is not installed (`pip install {packages}` adds it, with a C compiler "
            "where there is no wheel)."
        ) from None
    syntax = tree_sitter.Language(getattr(module, language.entry_point)())
    patterns = [files(__package__).joinpath(f"queries/{name}.scm").read_text("utf-8") for name in language.queries]
    lines = [line for line in "".join(patterns).split("\n") if bindings or "@binding" not in line]
    return Grammar(syntax, tree_sitter.Query(syntax, "\n".join(lines)))
