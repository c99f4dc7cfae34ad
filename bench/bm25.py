"""What ranking is compared with: BM25 over whole files, from the bm25s library, with English stop words and stems."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from bench.questions import QuestionSet, is_source

LARGEST_FILE = 1 << 20
"""Larger files are generated tables that answer no question, and would double the time to index."""

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")


def top_files(questions: QuestionSet, tree: Path, texts: list[str], split_identifiers: bool) -> list[list[str]]:
    """The ten best files for each text. With `split_identifiers`, words also end at `_` and at a change of case."""
    import bm25s
    import Stemmer

    paths: list[str] = []

    def documents() -> Iterator[str]:
        for folder, folders, names in os.walk(tree):
            folders[:] = sorted(set(folders) - {".git"})
            for path in (Path(folder, name) for name in sorted(names)):
                relative = path.relative_to(tree).as_posix()
                if not (path.is_symlink() or is_source(questions, relative) or path.stat().st_size > LARGEST_FILE):
                    content = path.read_bytes()
                    if b"\0" not in content[:8192]:
                        paths.append(relative)
                        yield content.decode("utf-8", "replace")

    def tokens(of: Iterator[str]) -> bm25s.tokenization.Tokenized:
        if split_identifiers:
            of = (_HUMP.sub(" ", text.replace("_", " ")) for text in of)
        return bm25s.tokenize(of, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False)

    ranker = bm25s.BM25()
    ranker.index(tokens(documents()), show_progress=False)
    best, _ = ranker.retrieve(tokens(iter(texts)), k=10, show_progress=False)
    return [[paths[document] for document in row] for row in best]
