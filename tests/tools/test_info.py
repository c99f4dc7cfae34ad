"""get_file_info."""

import os
import time
from datetime import datetime

import pytest


def info(client, path):
    return dict(line.split(": ", 1) for line in client.ok("get_file_info", path=path).text.split("\n"))


def test_metadata(serve, root):
    client = serve({"a": "one\ntwo"})
    (root / "a").chmod(0o640)
    os.utime(root / "a", (86_400, 4_000_000_000.5))
    facts = info(client, "a")
    assert abs(datetime.fromisoformat(facts.pop("created")).timestamp() - time.time()) < 600
    assert facts == {
        "size": "7",
        "modified": "2096-10-02T07:06:40.500Z",
        "accessed": "1970-01-02T00:00:00.000Z",
        "isDirectory": "false",
        "isFile": "true",
        "permissions": "640",
        "lines": "2",
        "encoding": "utf-8",
        "lineEnding": "LF",
    }


@pytest.mark.parametrize(
    ("content", "lines", "encoding", "ending"),
    [
        (b"", "0", "utf-8", "none"),
        (b"\xef\xbb\xbfa\r\nb\r\n", "2", "utf-8 with BOM", "CRLF"),
        ("a\r\n\u0a0a\n".encode("utf-16"), "2", "utf-16-le with BOM", "mixed"),
        (b"a\rb\r", "1", "utf-8", "CR"),
        (b"caf\xe9\n", "1", "unknown", "LF"),
    ],
)
def test_text(serve, content, lines, encoding, ending):
    facts = info(serve({"a": content}), "a")
    assert (facts["lines"], facts["encoding"].split(" (")[0], facts["lineEnding"]) == (lines, encoding, ending)


def test_a_large_file_is_counted_whole_and_says_what_was_sampled(serve):
    facts = info(serve({"a": "€€€€\r\n" * 400_000}), "a")
    assert (facts["lines"], facts["encoding"], facts["lineEnding"]) == ("400000", "utf-8", "CRLF")
    assert "first 4 MiB" in facts["sampled"]


def test_things_that_are_not_text(serve, root):
    os.mkfifo(root / "pipe")
    (root / "link").symlink_to("d")
    client = serve({"a.pdf": b"\0", "d/": ""})
    assert info(client, "a.pdf")["mimeType"] == "application/pdf"
    assert info(client, "pipe")["isFile"] == "false"
    assert info(client, "link").items() >= {"linksTo": "d", "isDirectory": "true"}.items()
    assert not any({"lines", "access"} & info(client, path).keys() for path in ("a.pdf", "pipe", "d"))


def test_a_root(serve, root):
    client = serve({"requirements.txt": "flask\n", "docs/": ""}, read_only=(str(root / "docs"),))
    facts = info(client, ".")
    assert (facts["access"], facts["projectType"]) == ("read-write", "Python; Flask")
    assert any(key.startswith("index") for key in facts)
    assert info(client, "docs")["access"] == "read-only"
