"""One conversation, written for @modelcontextprotocol/server-filesystem, held with filelens and with that server.

The second runs when `mcp-server-filesystem` is on PATH. It shows that what is expected here is what that server does.
"""

import base64
import json
import shutil
import sys

import pytest

from bench.clients import CallFailed, StdioClient

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


@pytest.fixture(params=["filelens", "reference"])
def client(request, root):
    if request.param == "filelens":
        command = [sys.executable, "-m", "filelens", "--tools", "all"]
    elif reference := shutil.which("mcp-server-filesystem"):
        command = [reference]
    else:
        pytest.skip("mcp-server-filesystem is not on PATH")
    with StdioClient([*command, str(root)]) as client:
        yield client


def test_conversation(client, root):
    (root / "logo.png").write_bytes(PNG + bytes(2032))
    call, notes, code = client.call, f"{root}/notes.txt", f"{root}/src/lib/a.js"

    assert call("list_allowed_directories") == f"Allowed directories:\n{root}"
    for _ in range(2):
        call("create_directory", path=f"{root}/src/lib")
    call("write_file", path=notes, content="one\ntwo\nthree")
    call("write_file", path=code, content="function f() {\n  return 1;\n}\n")

    assert call("read_text_file", path=code) == "function f() {\n  return 1;\n}\n"
    assert call("read_text_file", path=notes, head=2) == "one\ntwo"
    assert call("read_text_file", path=notes, tail=2) == "two\nthree"
    assert "three" in call("read_file", path=notes)
    several = call("read_multiple_files", paths=[notes, f"{root}/gone"])
    assert several.startswith(f"{notes}:\none\ntwo\nthree\n\n---\n{root}/gone: Error - ")
    media = client.request("tools/call", {"name": "read_media_file", "arguments": {"path": f"{root}/logo.png"}})[1]
    encoded = base64.b64encode((root / "logo.png").read_bytes()).decode()
    assert media["content"] == [{"type": "image", "data": encoded, "mimeType": "image/png"}]

    edits = [{"oldText": "return 1;", "newText": "return 2;"}]
    assert "-  return 1;\n+  return 2;" in call("edit_file", path=code, edits=edits, dryRun=True)
    assert "return 1" in call("read_text_file", path=code)
    call("edit_file", path=code, edits=edits)
    assert "return 2" in call("read_text_file", path=code)

    assert call("list_directory", path=str(root)) == "[FILE] logo.png\n[FILE] notes.txt\n[DIR] src"
    with_sizes = call("list_directory_with_sizes", path=str(root), sortBy="name").split("\n")
    assert with_sizes == [
        "[FILE] logo.png                          2.00 KB",
        "[FILE] notes.txt                            13 B",
        "[DIR] src                            ",
        "",
        "Total: 2 files, 1 directories",
        "Combined size: 2.01 KB",
    ]
    assert json.loads(call("directory_tree", path=str(root), excludePatterns=["*.png", "lib"])) == [
        {"name": "notes.txt", "type": "file"},
        {"name": "src", "type": "directory", "children": []},
    ]
    assert call("search_files", path=str(root), pattern="**/*.js").removeprefix(f"{root}/") == "src/lib/a.js"
    nothing = call("search_files", path=str(root), pattern="**/*.js", excludePatterns=["**/lib/**"])
    assert nothing.startswith("No matches found")
    facts = dict(line.split(": ", 1) for line in call("get_file_info", path=notes).split("\n"))
    assert facts.keys() >= {"created", "modified", "accessed", "permissions"}
    assert (facts["size"], facts["isFile"], facts["isDirectory"]) == ("13", "true", "false")

    call("move_file", source=notes, destination=f"{root}/src/notes.txt")
    assert call("list_directory", path=f"{root}/src") == "[DIR] lib\n[FILE] notes.txt"

    for tool, arguments, reason in [
        ("read_text_file", {"path": f"{root}/../outside"}, "Access denied"),
        ("read_text_file", {"path": code, "head": 1, "tail": 1}, "both"),
        ("edit_file", {"path": code, "edits": [{"oldText": "absent", "newText": ""}]}, "edit_file"),
    ]:
        with pytest.raises(CallFailed, match=reason):
            call(tool, **arguments)
