import errno
import json
import threading

import pytest
from jsonschema import Draft202012Validator

from filelens.errors import InvalidArgument
from filelens.tools.call import ToolOptions
from filelens.tools.declaration import Tool
from filelens.tools.registry import all_tools, select_tools
from filelens.tools.schemas import declarations


def schemas_within(schema):
    yield schema
    for child in [*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])]:
        yield from schemas_within(child)


def test_tools_are_chosen_by_group_or_name():
    def groups(**options):
        return {tool.group for tool in select_tools(ToolOptions(**options)).values()}

    assert groups() == {"lens", "write"}
    assert groups(require_review=True) == {"lens", "write", "review"}
    assert groups(tools=("all",)) == {"lens", "write", "review", "sessions", "classic"}
    assert list(select_tools(ToolOptions(tools=("read_file",)))) == ["read_file"]
    with pytest.raises(InvalidArgument, match="no group or tool is called lense"):
        select_tools(ToolOptions(tools=("lense",)))


def test_an_unlisted_tool_names_the_flag(serve, root):
    client = serve(tools=("lens", "write"), writable=(), read_only=(str(root),))
    assert not any(tool.writes for tool in client.toolbox.listed())
    for name in ("start_search", "no_such_tool", "write_file"):
        reply = client.call(name)
        assert reply.is_error and "--tools" in reply.text


def test_without_roots_a_call_says_how_to_add_one(serve):
    assert "filelens DIR" in serve(writable=()).refused("list_dir").text


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (OSError(errno.ENOSPC, "No space left on device", b"caf\xe9"), "No space left on device"),
        (KeyError("x"), "Internal error (KeyError"),
        (MemoryError(), "out of memory"),
        (InvalidArgument("\udce9" * 9000), "cut to fit"),
    ],
)
def test_any_failure_is_a_bounded_error_reply(serve, error, words):
    def fail(call):
        raise error

    toolbox = serve(max_chars=500).toolbox
    toolbox.tools["fail"] = Tool("fail", "lens", "", (), fail)
    reply = toolbox.run("fail", {})
    assert reply.is_error and words in reply.text
    assert len(reply.text) <= 500 and reply.text.encode()


def test_a_service_is_made_once_and_closed(serve):
    class Service(threading.Event):
        close = threading.Event.set

    toolbox = serve().toolbox
    service = toolbox.services.get(Service)
    assert toolbox.new_call().services.get(Service) is service
    toolbox.close()
    assert service.is_set()


def test_schemas_are_plain_and_the_default_list_is_small():
    for declared in declarations(all_tools().values()):
        assert "readOnlyHint" in declared["annotations"]
        for schema in schemas_within(declared["inputSchema"]):
            assert schema.keys() <= {"type", "description", "properties", "required", "items", "enum"}
            assert isinstance(schema["type"], str)
    listing = {"tools": declarations(select_tools(ToolOptions()).values())}
    assert len(json.dumps(listing, separators=(",", ":"))) <= 12_500


def test_gemini_accepts_its_declarations():
    from google.genai import types

    declared = declarations(all_tools().values(), "gemini")
    parsed = types.Tool.model_validate({"function_declarations": declared}).function_declarations
    assert [function.name for function in parsed] == list(all_tools())
    assert all(
        schema["properties"]
        for item in declared
        for schema in schemas_within(item.get("parameters", {}))
        if schema.get("type") == "object"
    )


def test_openai_accepts_its_declarations_as_strict():
    from openai.types.chat import ChatCompletionFunctionTool

    for declared in declarations(all_tools().values(), "openai"):
        function = ChatCompletionFunctionTool.model_validate(declared).function
        assert function.strict and not function.model_extra
        Draft202012Validator.check_schema(function.parameters)
        for schema in schemas_within(function.parameters):
            if "properties" in schema:
                assert schema["additionalProperties"] is False
                assert schema["required"] == list(schema["properties"])


def test_a_strict_openai_call_with_nulls_works(serve):
    (declared,) = declarations([all_tools()["read_files_grep"]], "openai")
    schema = declared["function"]["parameters"]
    arguments = dict.fromkeys(schema["properties"]) | {"search_string": "x"}
    Draft202012Validator(schema).validate(arguments)
    assert serve({"a": "x\n"}).ok("read_files_grep", **arguments).lines == ["a:1:x"]
