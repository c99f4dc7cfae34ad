import pytest

from filelens.errors import InvalidArgument
from filelens.tools.arguments import read_arguments
from filelens.tools.declaration import Param

EDIT = (Param("oldText", required=True), Param("replaceAll", bool, default=False))
PARAMS = (
    Param("text"),
    Param("line_count", int, default=7, minimum=0, maximum=100),
    Param("dry_run", bool, default=False),
    Param("glob", many=True),
    Param("case", choices=("sensitive", "smart"), default="sensitive"),
    Param("edits", dict, many=True, fields=EDIT),
)
ONE_EDIT = [{"oldText": "a", "replaceAll": False}]


@pytest.mark.parametrize(
    ("given", "name", "value"),
    [
        ({"line_count": None, "whatever": None}, "line_count", 7),
        ({"line_count": ""}, "line_count", 7),
        ({"line_count": "null"}, "line_count", 7),
        ({"lineCount": " 3 "}, "line_count", 3),
        ({"line_count": 3.0}, "line_count", 3),
        ({"line_count": 0}, "line_count", 0),
        ({"line_count": 3, "lineCount": "3"}, "line_count", 3),
        ({"dryRun": "True"}, "dry_run", True),
        ({"dry_run": "false"}, "dry_run", False),
        ({"text": ""}, "text", ""),
        ({"text": 404}, "text", "404"),
        ({"text": '["a"]'}, "text", '["a"]'),
        ({"text": "null"}, "text", "null"),
        ({"glob": "*.py"}, "glob", ["*.py"]),
        ({"glob": '["a", "b"]'}, "glob", ["a", "b"]),
        ({"glob": '["a", null, 404]'}, "glob", ["a", "404"]),
        ({"glob": "[ab].py"}, "glob", ["[ab].py"]),
        ({"glob": "[0]"}, "glob", ["[0]"]),
        ({"glob": "[" * 100_000}, "glob", ["[" * 100_000]),
        ({"case": "Smart"}, "case", "smart"),
        ({"edits": {"old_text": "a"}}, "edits", ONE_EDIT),
        ({"edits": '{"oldText": "a"}'}, "edits", ONE_EDIT),
        ({"edits": '[{"oldText": "a", "replaceAll": null}]'}, "edits", ONE_EDIT),
    ],
    ids=lambda value: str(value)[:30],
)
def test_loose_values_are_read_by_the_declared_type(given, name, value):
    assert read_arguments(PARAMS, given)[name] == value


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"lines": 1}, "Unknown argument 'lines'. Valid arguments: text, line_count, dry_run"),
        ({"line_count": "three"}, "`line_count` must be a whole number"),
        ({"line_count": 1.5}, "whole number"),
        ({"line_count": True}, "whole number"),
        ({"line_count": float("inf")}, "whole number"),
        ({"line_count": "9" * 5000}, "whole number"),
        ({"line_count": -1}, "at least 0"),
        ({"line_count": 101}, "at most 100"),
        ({"dry_run": "maybe"}, "true or false"),
        ({"dry_run": True, "dryRun": False}, "given twice"),
        ({"text": {"a": 1}}, "a string"),
        ({"text": "\ud800"}, "valid Unicode"),
        ({"case": "upper"}, "one of sensitive, smart"),
        ({"edits": [{}]}, "`edits[0].oldText` is required"),
        ({"edits": [{"oldText": "a", "old": "b"}]}, "Valid arguments: oldText, replaceAll"),
        ({"edits": "[{broken"}, "an object with the keys oldText"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_wrong_argument_is_named(given, words):
    with pytest.raises(InvalidArgument) as raised:
        read_arguments(PARAMS, given)
    assert words in str(raised.value)
    assert len(str(raised.value)) < 200
