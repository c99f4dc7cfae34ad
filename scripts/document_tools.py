"""Rewrites the reference half of docs/tools.md from the tools' declarations."""

import json
from collections.abc import Iterator
from pathlib import Path

from filelens.tools.declaration import JSON_TYPES, Param, Tool
from filelens.tools.registry import GROUPS, all_tools

PAGE = Path(__file__).parent.parent / "docs" / "tools.md"
MARK = "<!-- scripts/document_tools.py writes everything below. -->\n"


def current_page() -> str:
    lines = []
    for group in GROUPS:
        lines += ["", f"## Group `{group}`"]
        for tool in all_tools().values():
            if tool.group == group:
                lines += _section(tool)
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "\n".join(lines) + "\n"


def _section(tool: Tool) -> Iterator[str]:
    yield from ["", f"### `{tool.name}`", "", tool.description]
    if tool.params:
        yield from ["", "| Parameter | Type | Default | Notes |", "|---|---|---|---|", *_rows(tool.params)]


def _rows(params: tuple[Param, ...], prefix: str = "") -> Iterator[str]:
    for param in params:
        kind = ", ".join(f"`{choice}`" for choice in param.choices) or JSON_TYPES[param.kind]
        bounds = [f" {sign} {n}" for sign, n in (("≥", param.minimum), ("≤", param.maximum)) if n is not None]
        default = "" if param.default in (None, (), []) else f"`{json.dumps(param.default)}`"
        cells = [
            f"`{prefix}{param.name}`",
            ("list of " if param.many else "") + kind + ",".join(bounds),
            "required" if param.required else default,
            param.description.replace("*", r"\*"),
        ]
        yield "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
        yield from _rows(param.fields, f"{prefix}{param.name}{'[]' if param.many else ''}.")


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
