"""Imports point one way, from the front ends down to the kernel."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import filelens

pytestmark = pytest.mark.one_kernel

PACKAGE = Path(filelens.__file__).parent
LAYERS = ["errors", "kernel", "workspace", "read", "search", "change", "tools", "server", "cli", "__main__"]


def imported_names(source, package):
    """Every import, those inside functions and those for type checking included."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def violations(source, path):
    layer = Path(path.parts[0]).stem
    allowed = {*LAYERS[: LAYERS.index(layer) + 1], "__version__"}
    for name in imported_names(source, ".".join(["filelens", *path.parts[:-1]])):
        top, second = [*name.split("."), "__version__"][:2]
        if (top == "filelens" and second not in allowed) or (top.split("_")[0] == "mcp" and layer != "server"):
            yield f"{path} imports {name}"


def test_no_module_imports_from_a_layer_above_it_and_only_the_server_imports_mcp():
    paths = [path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py") if path != PACKAGE / "__init__.py"]
    assert {Path(path.parts[0]).stem for path in paths} == set(LAYERS)
    assert [found for path in paths for found in violations((PACKAGE / path).read_bytes(), path)] == []


@pytest.mark.parametrize(
    "source",
    ["from filelens import tools", "def f(): import filelens.cli.grep", "from ..search import a", "import mcp"],
)
def test_each_spelling_of_a_wrong_import_is_caught(source):
    assert len(list(violations(source, Path("read/text.py")))) == 1
