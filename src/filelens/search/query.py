"""What a search asks for. Every tool that searches content, and the command line, builds one of these."""

from collections.abc import Sequence
from typing import NamedTuple

MAX_PATTERN_CHARS = 20_000
MAX_CONTEXT_LINES = 10_000
DEFAULT_TIMEOUT_MS = 30_000
MAX_TIMEOUT_MS = 3_600_000
CLIP_CHARS = 500


class Query(NamedTuple):
    pattern: str
    regex: bool = False
    case: str = "sensitive"
    """`sensitive`, `insensitive` or `smart`."""
    boundary: str | None = None
    """`word` or `line`."""
    invert: bool = False
    multiline: bool = False
    only_matching: bool = False
    before: int = 0
    after: int = 0
    glob: Sequence[str] = ()
    type: Sequence[str] = ()
    type_not: Sequence[str] = ()
    max_depth: int | None = None
    """1 keeps to the files directly in the directory."""
    output: str = "content"
    """`content`, `files`, `count` or `definitions`."""
    sort_by: str = "path"
    """`path`, or newest first by `modified`, `accessed` or `created`."""
    binary: str = "skip"
    """`skip` or `text`."""
    search_zip: bool = False
    encoding: str | None = None
    max_results: int | None = None
    timeout_ms: int | None = DEFAULT_TIMEOUT_MS
    include_ignored: bool = False
    clip: int = CLIP_CHARS
    """Longer lines are cut to a window round the match; 0 keeps them whole."""

    @property
    def has_context(self) -> bool:
        return self.output == "content" and not self.only_matching and bool(self.before or self.after)
