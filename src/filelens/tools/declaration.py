"""How a tool is declared. Its schema, its argument reading and its table in the docs all derive from this.

A module of tools ends with `TOOLS = (...)` and is named in `registry.MODULES`:

    @tool("lens", "Count a file's lines.", Param("path", str, required=True), Param("blank", bool, default=True))
    def count_lines(call: Call, *, path: str, blank: bool) -> str: ...
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from filelens.tools.call import Call
    from filelens.tools.reply import Reply

type Handler = Callable[..., Reply | str]
"""A blocking function of the `Call` and, by keyword, every declared parameter."""

JSON_TYPES: dict[type, str] = {str: "string", int: "integer", bool: "boolean", dict: "object"}


@dataclass(frozen=True)
class Param:
    name: str
    kind: type = str
    """`str`, `int`, `bool`, or `dict` with `fields`."""
    description: str = ""
    required: bool = False
    default: Any = None
    """What the handler gets when the argument is absent."""
    many: bool = False
    """A list of `kind`."""
    choices: tuple[str, ...] = ()
    fields: tuple[Param, ...] = ()
    """A `dict` reaches the handler with exactly these keys."""
    minimum: int | None = None
    maximum: int | None = None
    """Of a number, or of a string's length."""
    hidden: bool = False
    """Accepted, but left out of the schema."""

    def schema(self) -> dict[str, Any]:
        schema: dict[str, Any] = object_schema(self.fields) if self.kind is dict else {"type": JSON_TYPES[self.kind]}
        if self.choices:
            schema["enum"] = list(self.choices)
        if self.many:
            schema = {"type": "array", "items": schema}
        if self.description:
            schema["description"] = self.description
        return schema


CURSOR = Param("cursor")


@dataclass(frozen=True)
class Tool:
    name: str
    group: str
    description: str
    params: tuple[Param, ...]
    handler: Handler
    writes: bool = False
    """It changes files, so it is listed only beside a writable root."""
    destructive: bool = False
    idempotent: bool = False

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return {param.name: param.default for param in self.params}

    def __call__(self, call: Call, /, **arguments: Any) -> Reply | str:
        """Runs the handler on values that are already typed, as an adapter does."""
        return self.handler(call, **(self.defaults | arguments))

    def declaration(self) -> dict[str, Any]:
        """The entry in `tools/list`. MCP gives the other two hints no meaning on a read-only tool."""
        hints = {"readOnlyHint": not self.writes}
        if self.writes:
            hints |= {"destructiveHint": self.destructive, "idempotentHint": self.idempotent}
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": object_schema(self.params),
            "annotations": hints,
        }


def tool(
    group: str,
    description: str,
    *params: Param,
    writes: bool = False,
    destructive: bool = False,
    idempotent: bool = False,
) -> Callable[[Handler], Tool]:
    """Declares the decorated function as the tool of the same name."""
    return lambda handler: Tool(handler.__name__, group, description, params, handler, writes, destructive, idempotent)


def object_schema(params: tuple[Param, ...]) -> dict[str, Any]:
    schema: dict[str, Any] = {
        "type": "object",
        "properties": {param.name: param.schema() for param in params if not param.hidden},
    }
    if required := [param.name for param in params if param.required]:
        schema["required"] = required
    return schema
