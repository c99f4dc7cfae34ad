"""The Tools page: the declarations that an agent is given, and calls made on an agent's terms."""

import base64
import time

from filelens.server.ui.api import Json
from filelens.tools.call import Call
from filelens.tools.registry import Toolbox
from filelens.tools.reply import Media


def list_tools(toolbox: Toolbox, _: Call) -> Json:
    return {"tools": [tool.declaration() | {"group": tool.group} for tool in toolbox.listed()]}


def run_tool(toolbox: Toolbox, call: Call, *, name: str, body: Json) -> Json:
    started = time.perf_counter()
    reply = toolbox.run(name, body, call)
    return {
        "milliseconds": (time.perf_counter() - started) * 1000,
        "text": reply.text,
        "media": [_described(media) for media in reply.media],
        "is_error": reply.is_error,
    }


def _described(media: Media) -> Json:
    image = base64.b64encode(media.data).decode() if media.mime_type.startswith("image/") else None
    return {"mime_type": media.mime_type, "size": len(media.data), "image": image}
