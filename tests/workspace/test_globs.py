import os

import pytest

from filelens.errors import InvalidArgument
from filelens.kernel import kernel
from filelens.workspace.globs import Globs
from filelens.workspace.paths import join_names, split_names

PATHS = [
    "a.py",
    "b.js",
    ".c.py",
    "src/",
    "src/a.py",
    "src/x/",
    "src/x/b.py",
    "lib/src/",
    "lib/src/c.js",
    "d.py/",
    "d.py/e",
]


def select(paths, patterns=(), excludes=()):
    names = join_names([b"top/" + os.fsencode(path) for path in paths])
    globs = Globs(patterns, excludes)
    kept = globs.select(names, 4)
    assert globs.filter(kernel.Targets(names), 4).paths() == kept
    return [os.fsdecode(name[4:]) for name in split_names(kept)]


@pytest.mark.parametrize(
    ("pattern", "wanted"),
    [
        ("*.py", "a.py .c.py src/a.py src/x/b.py d.py/"),
        ("?.js", "b.js lib/src/c.js"),
        ("src", "src/ lib/src/"),
        ("*.py/", "d.py/"),
        ("src/*", "src/a.py src/x/"),
        ("./src/*.py", "src/a.py"),
        ("/*.js", "b.js"),
        ("src/**", "src/a.py src/x/ src/x/b.py"),
        ("src/**/*.py", "src/a.py src/x/b.py"),
        ("**/src/*.{py,js}", "src/a.py lib/src/c.js"),
        ("**/src/**", "src/a.py src/x/ src/x/b.py lib/src/c.js"),
        ("{src/x,lib/{src,no}}/*", "src/x/b.py lib/src/c.js"),
        ("[!a.].*", "b.js src/x/b.py lib/src/c.js d.py/"),
        ("src[!a]a.py", ""),
        ("**", " ".join(PATHS)),
        ("**/", "src/ src/x/ lib/src/ d.py/"),
        ("*.PY", ""),
    ],
)
def test_what_a_glob_selects(pattern, wanted):
    assert select(PATHS, [pattern]) == wanted.split()


def test_excludes_take_whole_directories():
    assert select(PATHS, excludes=["src", "*.py"]) == ["b.js"]
    assert select(PATHS, ["*.py", "*.js", "!src/**", "!b.*"]) == ["a.py", ".c.py", "lib/src/c.js", "d.py/"]
    assert select(["x/", "x/a", "y/x/", "y/x/b", "y/xx"], excludes=["**/x/**"]) == ["y/xx"]
    assert not Globs([""], [])


def test_odd_names():
    names = ["caf\udce9.txt", "é.txt", "a\nb.txt", "#x", "{{n}}", "[id]", "a ", "<a>", "a.txt\n"]
    assert select(names, ["*.txt"]) == names[:3]
    assert select(names, ["?.txt"]) == select(names, ["[à-ü].txt"]) == ["é.txt"]
    assert select(names, ["#*", "{{n}}", r"\[id\]", "a ", "<?>"]) == names[3:8]
    assert select(names, [r"caf\xe9*"]) == names[:1]


def test_hostile_globs_are_answered_or_refused():
    assert select(["a" * 250, "a/" * 100 + "c"], ["*a" * 30 + "b", "**/a/" * 30 + "b"]) == []
    for pattern in ("{a,b}" * 30, "x" * 5000, "[z-a]"):
        with pytest.raises(InvalidArgument):
            Globs([pattern])
