"""Draws questions, each with the file that answers it, from text that the trees' own authors wrote.

Two rules keep a question from matching itself. One that shares five words in a row with its answer (or all its
words, if it has fewer) is dropped, and the files that the questions come from are left out of every ranking.
"""

import ast
import email
import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

PER_SET = 150
COPIED_RUN = 5


class Question(NamedTuple):
    text: str
    answer: str
    """A path below the set's tree."""

    @property
    def half(self) -> str:
        # By answer, so that no file is the answer to questions in both halves.
        return "held-out" if _digest(self.answer)[0] & 1 else "tuning"


class QuestionSet(NamedTuple):
    name: str
    tree: str
    """A folder below the corpora."""
    source_prefixes: tuple[str, ...]
    """A file or folder whose name starts like this holds questions, and is not ranked."""
    candidates: Callable[[Path, Path], Iterator[Question]]


def _kconfig_prompts(tree: Path, corpora: Path) -> Iterator[Question]:
    """An option's one-line prompt, and the one C file that the option builds."""
    built = defaultdict(list)
    for makefile in tree.rglob("Makefile"):
        for option, objects in re.findall(r"^[\w-]+-\$\(CONFIG_(\w+)\)\s*[+:]=(.*)", _text(makefile), re.M):
            built[option] += [makefile.parent / name for name in objects.split()]
    for kconfig in tree.rglob("Kconfig*"):
        prompts = re.findall(r'^config (\w+)\n\s+(?:bool|tristate) "(.+?)"', _text(kconfig), re.M)
        for option, prompt in prompts:
            if len(built[option]) == 1 and built[option][0].suffix == ".o":
                yield Question(prompt, built[option][0].with_suffix(".c").relative_to(tree).as_posix())


def _patch_subjects(tree: Path, corpora: Path) -> Iterator[Question]:
    """The subject of a commit that Debian carries as a patch, and the one file that it changes."""
    for patch in (corpora / "linux-6.1-debian").rglob("*.patch"):
        text = _text(patch)
        changed = re.findall(r"^\+\+\+ [^/]+/(\S+)", text, re.M)
        subject = email.message_from_string(text)["Subject"]
        if subject and len(changed) == 1:
            yield Question(" ".join(re.sub(r"\[.*?\]", "", subject).split()), changed[0])


def _python_manual(tree: Path, corpora: Path) -> Iterator[Question]:
    """The first sentence of the manual on a function or class, and the module that defines it."""
    for page in (corpora / "python3.11-doc-sources/library").glob("*.rst.txt"):
        sections = re.split(r"^\.\. (?:current)?module:: ([\w.]+)\n", _text(page), flags=re.M)
        for module, section in zip(sections[1::2], sections[2::2], strict=True):
            stem = module.replace(".", "/")
            answer = next((path for path in (f"{stem}.py", f"{stem}/__init__.py") if (tree / path).is_file()), None)
            if answer is None:
                continue
            defined = {getattr(node, "name", None) for node in ast.parse((tree / answer).read_bytes()).body}
            for name, paragraph in re.findall(r"^\.\. (?:function|class):: (\w+).*\n\n((?: +\S.*\n)+)", section, re.M):
                if name in defined:
                    yield Question(_first_sentence(re.sub(r":\w+:|[`*~]", "", paragraph)), answer)


def _rust_errors(tree: Path, corpora: Path) -> Iterator[Question]:
    """The first sentence on a compiler error, and the one source file that names the error's code."""
    naming = defaultdict(list)
    for source in tree.rglob("*.rs"):
        if "rustc_error_codes" not in source.parts:
            for code in set(re.findall(r"\bE0\d{3}\b", _text(source))):
                naming[code].append(source.relative_to(tree).as_posix())
    for page in (tree / "rustc_error_codes/src/error_codes").glob("E*.md"):
        paragraph = _text(page).split("\n\n")[0]
        if len(naming[page.stem]) == 1 and not paragraph.startswith("#"):
            yield Question(_first_sentence(paragraph.replace("`", "")), naming[page.stem][0])


SETS = (
    QuestionSet("linux-options", "linux-source-6.1", ("Kconfig",), _kconfig_prompts),
    QuestionSet("linux-commits", "linux-source-6.1", ("Kconfig",), _patch_subjects),
    QuestionSet("python-manual", "python3.11-lib", (), _python_manual),
    QuestionSet("rust-errors", "rustc-1.63.0/compiler", ("rustc_error_codes",), _rust_errors),
)


def draw(questions: QuestionSet, corpora: Path) -> list[Question]:
    """Up to PER_SET usable questions, taken in the order of their hashes."""
    tree = corpora / questions.tree
    drawn: dict[str, Question] = {}
    for question in sorted(questions.candidates(tree, corpora), key=lambda question: _digest(repr(question))):
        answer = tree / question.answer
        usable = (
            4 <= len(question.text.split()) <= 25 and answer.is_file() and not is_source(questions, question.answer)
        )
        if usable and not _is_copied(question.text, _text(answer)):
            drawn.setdefault(question.text, question)
        if len(drawn) == PER_SET:
            break
    return list(drawn.values())


def is_source(questions: QuestionSet, path: str) -> bool:
    return any(name.startswith(questions.source_prefixes) for name in path.split("/"))


def _is_copied(question: str, answer: str) -> bool:
    words = re.findall(r"[a-z0-9]+", question.lower())
    flat = " ".join(re.findall(r"[a-z0-9]+", answer.lower()))
    return any(" ".join(words[at : at + COPIED_RUN]) in flat for at in range(max(1, len(words) - COPIED_RUN + 1)))


def _first_sentence(paragraph: str) -> str:
    return re.split(r"(?<=[.:])\s+(?=[A-Z])", " ".join(paragraph.split()))[0]


def _text(path: Path) -> str:
    return path.read_text("utf-8", "replace")


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
