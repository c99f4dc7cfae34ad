"""list_dir and search_files."""

import os
import random

import pytest

PROJECT = {
    "README.md": "12345",
    "app/Models.py": "1",
    "app/models/user.py": "123",
    "app-old/x.js": "12",
    "ci/a.yml": "",
    "p/ci/b.yml": "",
    "logo.png": b"\x89PNG\0",
    "empty/": "",
}


def names(reply):
    return [line[11:] for line in reply.lines]


def random_tree(seed):
    """Names chosen to sort on both sides of `/`."""
    rng = random.Random(seed)
    files = {}
    for number in range(150):
        parents = rng.choices(["a", "a-", "a.b", "a0", "é", "B"], k=rng.randrange(4))
        name = rng.choice(["a.", "a-x", "a1", "z"]) + str(number)
        files["/".join([*parents, name])] = rng.choice([b"\0", b"x" * rng.randrange(5)])
    return files


def with_directories(files):
    directories = {path[: at + 1] for path in files for at, character in enumerate(path) if character == "/"}
    return sorted({*files, *directories}, key=str.encode)


def test_list_dir_format(serve):
    reply = serve(PROJECT).ok("list_dir")
    assert reply.lines == [
        "         5 README.md",
        *(f"{'':11}{name}/" for name in ("app-old", "app", "ci", "empty", "p")),
    ]
    assert reply.note == "[1 binary file left out: use include_binary]"


def test_list_dir_depth_and_binary_files(serve):
    client = serve(PROJECT)
    assert names(client.ok("list_dir", path="app", recursive=True)) == ["Models.py", "models/", "models/user.py"]
    assert [name for name in names(client.ok("list_dir", depth=2)) if name[0] == "p"] == ["p/", "p/ci/"]
    assert names(client.ok("list_dir", path="app", recursive=True, depth=1)) == ["Models.py", "models/"]
    reply = client.ok("list_dir", include_binary=True)
    assert "         5 logo.png" in reply.lines and not reply.note
    assert client.ok("list_dir", path="empty").text == "[the directory is empty]"
    assert "read_file" in client.refused("list_dir", path="README.md").text


def test_sorting_by_size_and_time(serve, root):
    client = serve({"a": "12", "b": "123", "c": "1", "d/": ""})
    for name, accessed, modified in [("a", 3, 1), ("b", 1, 2), ("c", 2, 4), ("d", 0, 3)]:
        os.utime(root / name, (accessed, modified))
    assert client.ok("search_files", pattern="?", type="file", sort_by="accessed").lines == ["a", "c", "b"]
    assert client.ok("search_files", pattern="*", sort_by="modified").lines == ["c", "d/", "b", "a"]
    assert names(client.ok("list_dir", sort_by="size")) == ["b", "a", "c", "d/"]
    assert names(client.ok("list_dir", sort_by="modified")) == ["c", "d/", "b", "a"]
    assert sorted(client.ok("search_files", pattern="*", sort_by="created").lines) == ["a", "b", "c", "d/"]


@pytest.mark.parametrize("sort_by", ["name", "size"])
@pytest.mark.parametrize("seed", range(3))
def test_list_dir_pages_lose_and_repeat_nothing(serve, seed, sort_by):
    files = random_tree(seed)
    pages = list(serve(files, max_chars=500).pages("list_dir", recursive=True, sort_by=sort_by))
    expected = [path for path in with_directories(files) if files.get(path) != b"\0"]
    if sort_by == "size":
        expected.sort(key=lambda path: -len(files.get(path, b"")))
    assert [name for page in pages for name in names(page)] == expected
    left_out = sum(int(page.note[1:].split()[0]) for page in pages if "binary" in page.note)
    assert left_out == list(files.values()).count(b"\0")


@pytest.mark.parametrize("resident", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_search_files_pages_lose_and_repeat_nothing(serve, seed, resident):
    files = random_tree(seed)
    client = serve(files, max_chars=500, resident=resident)
    assert [line for page in client.pages("search_files", pattern="*") for line in page.lines] == with_directories(
        files
    )
    by_size = [line for page in client.pages("search_files", pattern="*", sort_by="size") for line in page.lines]
    assert by_size == sorted(with_directories(files), key=lambda path: -len(files.get(path, b"")))


def test_a_page_goes_on_after_its_last_entry_is_deleted(serve, root):
    client = serve({f"file{number:03}": "" for number in range(100)}, max_chars=500)
    first = client.ok("list_dir")
    (root / names(first)[-1]).unlink()
    assert names(client.ok("list_dir", cursor=first.cursor))[0] == f"file{len(first.lines):03}"


def test_links_and_special_files_are_listed_but_not_entered(serve, root, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/secret").touch()
    (root / "out").symlink_to("../outside")
    (root / "self").symlink_to(".")
    os.mkfifo(root / "pipe")
    client = serve({"a": ""})
    assert names(client.ok("list_dir", recursive=True)) == ["a", "out", "pipe", "self"]
    assert client.ok("search_files", pattern="*").lines == ["a", "out", "pipe", "self"]


def test_blocked_entries_never_show(serve):
    files = {"d/.gitignore": "*.log\n", "d/a.log": "", "d/.env": "", "d/.git/x": "", "d/e/b.log": "", "d/e/c": ""}
    visible = ["d/", "d/.gitignore", "d/e/", "d/e/c"]
    client = serve(files)
    for extra in ({}, {"include_ignored": True}):
        assert names(client.ok("list_dir", recursive=True, **extra)) == visible
        assert client.ok("search_files", pattern="*", **extra).lines == visible
    nothing = client.ok("search_files", pattern="a.log").text
    assert nothing.startswith("No matches found") and "2 ignored" in nothing and "2 denied" in nothing
    hiding = serve(gitignore="hide")
    everything = sorted([*visible, "d/a.log", "d/e/b.log"])
    assert names(hiding.ok("list_dir", recursive=True, include_ignored=True)) == everything
    assert hiding.ok("search_files", pattern="*", include_ignored=True).lines == everything


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"pattern": "MODELS"}, ["app/Models.py", "app/models/"]),
        ({"pattern": "models", "type": "file"}, ["app/Models.py"]),
        ({"pattern": "models", "type": "directory"}, ["app/models/"]),
        ({"pattern": "s", "type": "python"}, ["app/Models.py", "app/models/user.py"]),
        ({"pattern": "*", "type": "js,md"}, ["README.md", "app-old/x.js"]),
        ({"pattern": "models/us"}, ["app/models/user.py"]),
        ({"pattern": "app/", "path": "app"}, None),
        ({"pattern": "*.{png,yml}"}, ["ci/a.yml", "logo.png", "p/ci/b.yml"]),
        ({"pattern": "ci/*.yml"}, ["ci/a.yml"]),
        ({"pattern": "./ci/*.yml"}, ["ci/a.yml"]),
        ({"pattern": "ci/*.yml", "path": "p"}, ["p/ci/b.yml"]),
        ({"pattern": "**/ci/*.yml"}, ["ci/a.yml", "p/ci/b.yml"]),
        ({"pattern": "**/models"}, ["app/models/"]),
        ({"pattern": "**/*.yml", "path": "p"}, ["p/ci/b.yml"]),
        ({"pattern": "app*"}, ["app-old/", "app/"]),
        ({"pattern": "app/*"}, ["app/Models.py", "app/models/"]),
        ({"pattern": "*.py", "exclude_patterns": ["models"]}, ["app/Models.py"]),
        ({"pattern": "i", "exclude_patterns": ["p/ci"]}, ["ci/"]),
        ({"pattern": "*.yml", "exclude_patterns": ["**/p/**", "*.md"]}, ["ci/a.yml"]),
        ({"pattern": "user", "path": "app", "exclude_patterns": ["app"]}, ["app/models/user.py"]),
    ],
)
def test_search_files_patterns(serve, arguments, expected):
    reply = serve(PROJECT).ok("search_files", **arguments)
    assert reply.text == "\n".join(expected) if expected else reply.text.startswith("No matches found")


def test_search_files_advice(serve):
    client = serve({**PROJECT, "pages/[id].tsx": ""})
    assert "**/models/*.py" in client.ok("search_files", pattern="models/*.py").text
    assert "**/" not in client.ok("search_files", pattern="*.zzz").text
    assert "rust" in client.refused("search_files", pattern="x", type="klingon").text
    assert client.ok("search_files", pattern="[id].tsx").lines == ["pages/[id].tsx"]


def test_odd_names_are_found_and_work_as_input(serve):
    odd = ["E\u0301cole.txt", "new\nline.txt", os.fsdecode(b"caf\xe9.txt"), "~/x.txt"]
    client = serve(dict.fromkeys(odd, "x"))
    assert client.ok("search_files", pattern="éCOLE").lines == [odd[0]]
    listed = [name for name in names(client.ok("list_dir", recursive=True)) if name[-1] != "/"]
    assert client.ok("search_files", pattern=".txt").lines == listed and len(listed) == 4
    for name in listed:
        assert client.ok("read_file", path=name, lineno=False).text == "x"
        assert client.ok("search_files", pattern=name).lines == [name]


def test_paths_under_another_root_are_absolute(serve, tmp_path):
    (tmp_path / "other/d").mkdir(parents=True)
    client = serve(read_only=(str(tmp_path / "other"),))
    assert client.ok("search_files", pattern="d", path=str(tmp_path / "other")).text == f"{tmp_path}/other/d/"


def test_search_files_sees_the_latest_change(serve, root):
    client = serve({"a/one": ""})
    assert client.ok("search_files", pattern="one").lines == ["a/one"]
    (root / "a").rename(root / "b")
    assert client.ok("search_files", pattern="one").lines == ["b/one"]


def test_a_regex_given_for_a_name_gets_a_hint(serve):
    client = serve({"a.py": ""})
    assert "never a regex" in client.ok("search_files", pattern=r".*\.py").text
    assert client.ok("search_files", pattern="b.*").text == "No matches found."
