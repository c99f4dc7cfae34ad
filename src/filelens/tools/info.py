"""`get_file_info`: a path's metadata, what kind of text it holds, and for a root how it is served."""

import stat as modes
from contextlib import suppress

from filelens.errors import AccessDenied, FilelensError
from filelens.read.facts import SAMPLE_BYTES, text_facts
from filelens.read.media import mime_type
from filelens.read.metadata import created_ns, iso_time
from filelens.read.project import detect_project
from filelens.read.source import Source
from filelens.search.index import describe_index
from filelens.tools.call import Call
from filelens.tools.declaration import Param, tool
from filelens.tools.reading import line_index
from filelens.workspace.location import Location

type Facts = dict[str, object]


@tool(
    "lens",
    "Size, times, permissions, line count, encoding and line ending. For a root: access, project type, index state.",
    Param("path", required=True),
)
def get_file_info(call: Call, *, path: str) -> str:
    location = call.workspace.locate(path)
    status = location.stat
    assert status is not None
    facts: Facts = {
        "size": status.st_size,
        "created": iso_time(created_ns(location.parent, location.name)),
        "modified": iso_time(status.st_mtime_ns),
        "accessed": iso_time(status.st_atime_ns),
        "isDirectory": location.is_directory,
        "isFile": modes.S_ISREG(status.st_mode),
        "permissions": f"{modes.S_IMODE(status.st_mode):03o}",
    }
    with suppress(FilelensError):
        if call.workspace.locate(path, follow=False).absolute != location.absolute:
            facts["linksTo"] = location.display
    if facts["isFile"]:
        facts |= _content_facts(call, location)
    if not location.relative:
        facts["access"] = "read-write" if location.root.writable else "read-only"
        facts["projectType"] = detect_project(call.workspace, location.root).summary()
        # A single command keeps no catalog, so its counts would all be zero.
        facts |= describe_index(location.root) if call.workspace.settings.resident else {"index": "off"}
    return "\n".join(
        f"{key}: {str(value).lower() if isinstance(value, bool) else value}" for key, value in facts.items()
    )


def _content_facts(call: Call, location: Location) -> Facts:
    try:
        source = Source(location)
    except AccessDenied:
        return {"readable": False}
    with source:
        if source.is_binary():
            return {"binary": True, "mimeType": mime_type(source.name, source.head)}
        text = text_facts(source)
        lines = line_index(call, source).line_count()
    facts: Facts = {"lines": lines, "encoding": text.encoding, "lineEnding": text.line_ending}
    if text.sampled:
        facts["sampled"] = f"encoding and lineEnding are those of the first {SAMPLE_BYTES >> 20} MiB"
    return facts


TOOLS = (get_file_info,)
