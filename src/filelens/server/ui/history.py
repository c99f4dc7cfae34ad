"""The History page: the journal's latest changes, and a person's undo."""

from filelens.server.ui.api import Json
from filelens.tools.call import Call
from filelens.tools.declaration import Param
from filelens.tools.writing import changes_of

MOST_LISTED = 200

UNDO_PARAMS = (Param("id", required=True),)


def list_changes(call: Call) -> Json:
    fields = ("id", "time", "tool", "summary", "undone")
    entries = changes_of(call.services).history(MOST_LISTED)
    return {"changes": [{name: getattr(entry, name) for name in fields} for entry in entries]}


def undo_change(call: Call, *, id: str) -> Json:
    """Never held for review: the one who would be asked is the one asking."""
    return {"id": changes_of(call.services).undo(id, call.stop).id}
