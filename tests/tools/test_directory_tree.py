"""directory_tree."""

import json
import random

import pytest


def shape(nodes):
    """A directory as its children or, when folded, its count; a file as None."""
    return {node["name"]: shape(node["children"]) if "children" in node else node.get("files") for node in nodes}


def tree_of(client, **arguments):
    return shape(json.loads(client.ok("directory_tree", **arguments).text))


def test_format(serve):
    assert serve({'d/é".py': "", "a": "", "e/": "", ".env": ""}).ok("directory_tree").text == (
        '[{"name":"a","type":"file"},'
        '{"name":"d","type":"directory","children":[{"name":"é\\".py","type":"file"}]},'
        '{"name":"e","type":"directory","children":[]}]'
    )


def test_depth_exclusions_and_empty_directories(serve):
    client = serve({"a/b/c/1.py": "", "a/b/2.log": "", "a/logs/3.log": "", "e/f/": ""})
    assert tree_of(client, max_depth=1) == {"a": 3, "e": 0}
    assert tree_of(client, path="a", max_depth=2, exclude_patterns=["logs"]) == {"b": {"2.log": None, "c": 1}}
    assert tree_of(client, path="a", exclude_patterns=["b/c", "*.log"]) == {"b": {}, "logs": {}}
    assert tree_of(client, exclude_patterns="*.log", omit_empty_dirs=True) == {"a": {"b": {"c": {"1.py": None}}}}
    assert tree_of(client, path="e/f") == {}


def test_compact_folds_dependencies_and_groups_assets(serve):
    icons = {f"ui/{number}.svg": "" for number in range(15)}
    code = {f"ui/{number}.py": "" for number in range(15)}
    client = serve({**icons, **code, "node_modules/x/1.js": "", "node_modules/2.js": ""})
    sources = {name[3:]: None for name in code}
    assert tree_of(client) == {"node_modules": 2, "ui": {**sources, "*.svg (15 files)": None}}
    assert tree_of(client, path="node_modules") == {"2.js": None, "x": {"1.js": None}}
    full = tree_of(client, compact=False)
    assert len(full["ui"]) == 30 and full["node_modules"]["x"] == {"1.js": None}


@pytest.mark.parametrize("parent", ["", "wide/"])
def test_a_level_that_is_too_wide_counts_the_rest(serve, parent):
    client = serve({**{f"{parent}f{number}": "" for number in range(200)}, f"{parent}z/1": ""}, max_chars=1000)
    level = tree_of(client)["wide"] if parent else tree_of(client)
    assert list(level)[-2:] == ["z", f"... {201 - (len(level) - 1)} more"] and len(level) > 20


@pytest.mark.parametrize("seed", range(4))
def test_any_budget_is_kept_and_filled_breadth_first(serve, seed):
    rng = random.Random(seed)
    files = {"/".join([*rng.choices("abé\n", k=rng.randrange(5)), f"f{number}"]): "" for number in range(150)}
    whole = serve(files, max_chars=10**6).ok("directory_tree").text

    def depths(nodes, depth=1):
        """(depth, is it incomplete) for each entry."""
        for node in nodes:
            yield depth, "files" in node
            if node["name"].startswith("... "):
                yield depth - 1, True
            yield from depths(node.get("children", []), depth + 1)

    for budget in [len(whole) - 1, *rng.sample(range(500, len(whole)), 12)]:
        text = serve(max_chars=budget).ok("directory_tree").text
        found = list(depths(json.loads(text)))
        assert len(text) <= budget
        assert max(depth for depth, _ in found) <= min(depth for depth, incomplete in found if incomplete) + 1
    assert serve(max_chars=len(whole)).ok("directory_tree").text == whole
