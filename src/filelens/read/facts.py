"""What kind of text a file holds: its encoding and its line endings."""

import codecs
from typing import NamedTuple

from filelens.read.source import Source

SAMPLE_BYTES = 4 << 20


class TextFacts(NamedTuple):
    encoding: str
    line_ending: str
    """LF, CRLF, mixed, CR (which ends no line here) or none."""
    sampled: bool
    """The file is longer than what was looked at."""


def text_facts(source: Source) -> TextFacts:
    sample, sampled = source.read_exactly(0, SAMPLE_BYTES), source.size > SAMPLE_BYTES
    encoding = source.encoding.describe()
    try:
        text = codecs.getincrementaldecoder(source.encoding.codec)().decode(sample, not sampled)
    except UnicodeDecodeError:
        text = source.encoding.decode(sample)
        encoding = f"unknown (not valid {source.encoding.codec.upper()}; name its codec when reading)"
    if "\r" not in text:
        return TextFacts(encoding, "LF" if "\n" in text else "none", sampled)
    every, pairs = text.count("\n"), text.count("\r\n")
    return TextFacts(
        encoding, "CR" if not every else "LF" if not pairs else "CRLF" if pairs == every else "mixed", sampled
    )
