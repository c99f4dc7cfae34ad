"""Calls tools in-process and takes their replies apart."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from filelens.tools.registry import Toolbox
    from filelens.tools.reply import Media

Files = Mapping[str, str | bytes]


def put_files(top: Path, files: Files) -> Path:
    """Writes each file exactly as given; a name that ends in `/` is a directory."""
    for name, content in files.items():
        if name.endswith("/"):
            (top / name).mkdir(parents=True, exist_ok=True)
        else:
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            (top / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return top


@dataclass
class Result:
    text: str
    media: tuple[Media, ...] = ()
    is_error: bool = False

    @property
    def note(self) -> str:
        """The closing bracket line, if there is one."""
        last = self.text.split("\n")[-1]
        return last if last.endswith("]") and re.match(r"\[(?![{\]]|DIR]|FILE])", last) else ""

    @property
    def lines(self) -> list[str]:
        """The lines above it."""
        lines = self.text.split("\n") if self.text else []
        return lines[:-1] if self.note else lines

    @property
    def cursor(self) -> str | None:
        token = re.search(r"cursor=([\w-]+)[ \]]", self.note)
        return token[1] if token else None


@dataclass
class ToolClient:
    toolbox: Toolbox
    root: Path

    def call(self, tool: str, /, **arguments: Any) -> Result:
        result = Result(*self.toolbox.run(tool, arguments))
        assert not result.text.startswith("Internal error"), result.text
        return result

    def ok(self, tool: str, /, **arguments: Any) -> Result:
        result = self.call(tool, **arguments)
        assert not result.is_error, result.text
        return result

    def refused(self, tool: str, /, **arguments: Any) -> Result:
        assert tool in self.toolbox.tools
        result = self.call(tool, **arguments)
        assert result.is_error, result.text
        return result

    def pages(self, tool: str, /, **arguments: Any) -> Iterator[Result]:
        """Every page of a reply, following its cursors."""
        yield (result := self.ok(tool, **arguments))
        while result.cursor:
            yield (result := self.ok(tool, **arguments, cursor=result.cursor))
