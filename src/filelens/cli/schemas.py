"""`filelens schemas`: prints the tools' declarations."""

import json

from filelens.cli import options as shared
from filelens.tools.registry import select_tools
from filelens.tools.schemas import FORMATS, declarations


def main(argv: list[str]) -> int:
    parser = shared.new_parser("schemas", "Print the tools' declarations as a JSON array.")
    parser.add_argument("--format", choices=FORMATS, default="mcp")
    shared.add_tool_options(parser)
    options = parser.parse_args(argv)
    tools = select_tools(shared.read_tool_options(options))
    print(json.dumps(declarations(tools.values(), options.format), indent=2))
    return 0
