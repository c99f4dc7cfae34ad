"""`grounding_search`: the passages that best answer a question, fitted into the reply."""

from typing import TYPE_CHECKING

from filelens.search.listing import with_prefix
from filelens.search.query import CLIP_CHARS
from filelens.search.remarks import no_matches, unreadable
from filelens.tools.call import Call
from filelens.tools.declaration import Param, tool
from filelens.tools.reply import closed, closing_line
from filelens.workspace.globs import Globs

if TYPE_CHECKING:
    from filelens.search.ranking.passages import Passage

MOST_FILES = 100
_SMALLEST_BLOCK = 400
_CUT_REMARK_CHARS = 90


@tool(
    "lens",
    "Ask in plain words where something is done, when you know no exact name. Gives the best passages, ranked. "
    "Local word matching: use words that the code or docs would use.",
    Param("query", required=True),
    Param("path", default="."),
    Param("glob", many=True),
    Param("limit", int, "Most files (default 10)", default=10, minimum=1, maximum=MOST_FILES),
)
def grounding_search(call: Call, *, query: str, path: str, glob: list[str] | None, limit: int) -> str:
    # Imported here, so that a server that is never asked a question does not load numpy.
    from filelens.search.ranking.corpus import LARGEST_FILE
    from filelens.search.ranking.ranker import rank

    location = call.workspace.locate(path)
    ranking = rank(call.workspace, location, query, Globs(glob or ()), limit, call.stop)
    show_paths = with_prefix(call.workspace.display_prefix(location.root))
    remarks = unreadable(ranking.tally, ranking.skipped, show_paths)
    if ranking.too_large:
        remarks.append(
            f"{ranking.too_large} over {LARGEST_FILE >> 20} MB not ranked: read_files_grep searches any size"
        )
    if ranking.timed_out:
        remarks.append("timed out before every word was looked up: narrow the path")
    if not ranking.answers:
        sentences = no_matches(ranking.tally, ranking.skipped)
        return closed(" ".join([*sentences, "Try other words, or directory_tree for an overview."]), *remarks)
    if any(answer.undecodable for answer in ranking.answers):
        remarks.append("some bytes did not decode and show as U+FFFD: read_file takes an `encoding`")

    room = call.budget - len(closing_line(*remarks)) - _CUT_REMARK_CHARS
    blocks: list[str] = []
    for shown, answer in zip(show_paths([answer.path for answer in ranking.answers]), ranking.answers, strict=True):
        share = min(room, max(_SMALLEST_BLOCK, room // (len(ranking.answers) - len(blocks))))
        block = _block(shown, answer.passage, share)
        if len(block) > room and blocks:
            remarks.append(
                f"{len(ranking.answers) - len(blocks)} more did not fit: narrow the path or the glob to see them"
            )
            break
        blocks.append(block)
        room -= len(block) + 2
    return closed("\n\n".join(blocks), *remarks)


def _block(path: str, passage: Passage, room: int) -> str:
    """Shrinks the passage round its best line until it fits, or is that line alone."""
    width = max(80, min(CLIP_CHARS, room - len(path) - 40))
    while True:
        rows = [f"{number}:{line}" for number, line in enumerate(passage.clipped(width), passage.first)]
        block = "\n".join([f"{path}:{passage.first}-{passage.last}", *rows])
        if len(block) <= room or len(rows) == 1:
            return block
        passage = passage.shrunk()


TOOLS = (grounding_search,)
