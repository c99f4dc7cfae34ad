"""`filelens call`: runs one tool and prints its reply."""

import sys

from filelens.cli import options as shared
from filelens.errors import InvalidArgument

EXAMPLES = """examples:
  filelens call read_file path=README.md head=20
  filelens call read_files_grep search_string=TODO glob='*.py' glob='!tests/**' --root ~/project
  filelens call edit_file path=a.txt edits='[{"oldText": "one", "newText": "two"}]'
"""


def main(argv: list[str]) -> int:
    parser = shared.new_parser(
        "call", "Run one tool and print its reply. The root is the current directory unless one is named.", EXAMPLES
    )
    parser.add_argument("tool", metavar="TOOL")
    parser.add_argument("pairs", metavar="key=value", nargs="*", default=[], help="repeat a key to make a list")
    shared.add_workspace_options(parser)
    shared.add_tool_options(parser)
    shared.add_log_options(parser)
    options = parser.parse_intermixed_args(argv)
    arguments = _read_pairs(options.pairs)
    with shared.open_toolbox(options, options.tool) as toolbox:
        reply = toolbox.run(options.tool, arguments)
    shared.print_text(reply.text, failure=reply.is_error)
    for media in reply.media:
        if reply.text or sys.stdout.isatty():
            shared.print_text(f"[{media.mime_type}, {len(media.data)} bytes]")
        else:
            sys.stdout.buffer.write(media.data)
    return int(reply.is_error)


def _read_pairs(pairs: list[str]) -> dict[str, str | list[str]]:
    values: dict[str, list[str]] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise InvalidArgument(f"{pair!r} is not of the form key=value, as in path=README.md.")
        values.setdefault(key, []).append(value)
    return {key: given if len(given) > 1 else given[0] for key, given in values.items()}
