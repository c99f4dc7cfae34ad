"""The tools' declarations in the dialects of MCP and of the model vendors' function calling."""

from collections.abc import Callable, Iterable
from typing import Any

from filelens.tools.declaration import Tool, object_schema

type Schema = dict[str, Any]


def _for_gemini(tool: Tool) -> Schema:
    declaration: Schema = {"name": tool.name, "description": tool.description}
    if tool.params:  # Gemini refuses an object without properties
        declaration["parameters"] = object_schema(tool.params)
    return declaration


def _for_openai(tool: Tool) -> Schema:
    parameters = _strict(object_schema(tool.params))
    return {
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": parameters, "strict": True},
    }


def _strict(schema: Schema, optional: bool = False) -> Schema:
    """Strict mode requires every property, so an optional one takes null, which a tool reads as absent."""
    schema = dict(schema)
    if "items" in schema:
        schema["items"] = _strict(schema["items"])
    if "properties" in schema:
        required = schema.get("required", ())
        properties = {name: _strict(child, name not in required) for name, child in schema["properties"].items()}
        schema |= {"properties": properties, "required": list(properties), "additionalProperties": False}
    if optional:
        schema["type"] = [schema["type"], "null"]
        if "enum" in schema:
            schema["enum"] = [*schema["enum"], None]
    return schema


FORMATS: dict[str, Callable[[Tool], Schema]] = {"mcp": Tool.declaration, "gemini": _for_gemini, "openai": _for_openai}


def declarations(tools: Iterable[Tool], format: str = "mcp") -> list[Schema]:
    return [FORMATS[format](tool) for tool in tools]
