"""Draws the manual's chart from its table of the ten queries: python -m bench.chart"""

import math
import re
from html import escape
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"

_LEFT, _DECADE, _ROW, _TOP = 400, 110, 40, 44
_SERIES = (("ripgrep", "#8b949e"), ("filelens", "#0f9488"))


def rows_of(page: str) -> list[tuple[str, float, float]]:
    """Each query of the first table under "With the index", with ripgrep's time and ours."""
    table = page.partition("## With the index")[2].partition("| Query")[2].partition("\n\n")[0]
    cells = [re.split(r"(?<!\\)\|", line)[1:] for line in table.splitlines()[2:]]
    return [
        (query.strip().replace("`", "").replace("\\|", "|"), *(float(ms.replace(",", "")) for ms in (theirs, ours)))
        for query, _, theirs, ours, *_ in cells
    ]


def draw(rows: list[tuple[str, float, float]]) -> str:
    def x(ms: float) -> float:
        return round(_LEFT + _DECADE * (math.log10(ms) + 1), 1)

    bottom = _TOP + _ROW * len(rows)
    parts = ['<rect width="100%" height="100%" rx="8" fill="#fff"/>']
    for place, (name, colour) in enumerate(_SERIES):
        parts.append(f'<rect x="{_LEFT + 110 * place}" y="14" width="12" height="12" fill="{colour}"/>')
        parts.append(f'<text x="{_LEFT + 110 * place + 18}" y="25">{name}</text>')
    parts.append(f'<text x="{_LEFT + 220}" y="25">milliseconds, log scale</text>')
    for ms in (0.1, 1, 10, 100, 1000):
        parts.append(f'<path d="M{x(ms)} {_TOP - 4}V{bottom}" stroke="#d8dee4"/>')
        parts.append(f'<text x="{x(ms)}" y="{bottom + 16}" text-anchor="middle">{ms:,}</text>')
    for number, (query, *times) in enumerate(rows):
        y = _TOP + _ROW * number
        label = escape(query)
        parts.append(f'<text x="{_LEFT - 10}" y="{y + 19}" text-anchor="end" font-family="monospace">{label}</text>')
        for place, (ms, (_, colour)) in enumerate(zip(times, _SERIES, strict=True)):
            top = y + 15 * place
            parts.append(f'<path d="M{_LEFT} {top}H{x(ms)}v14H{_LEFT}z" fill="{colour}"/>')
            parts.append(f'<text x="{x(ms) + 5}" y="{top + 12}">{ms:,g}</text>')
    size = f'viewBox="0 0 {_LEFT + 5 * _DECADE - 20} {bottom + 28}"'
    style = 'font-family="sans-serif" font-size="13" fill="#24292f"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>', *parts, "</svg>", ""])


if __name__ == "__main__":
    (DOCS / "images/queries.svg").write_text(draw(rows_of((DOCS / "performance.md").read_text())))
