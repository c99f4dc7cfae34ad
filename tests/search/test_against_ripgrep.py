"""Option combinations against ripgrep, and paging against the whole answer, on random trees."""

import gzip
import re
import shutil
import subprocess
import zipfile
from random import Random

import pytest
import randomtext
from randomtext import ROUNDS, SEED

from filelens.read import text as decoding

NAMES = ["a.py", "a-b.js", "a/x.py", "a/b/y.txt", "b.txt", "z/z/z/deep.js"]
CHOICES = [
    ({"case": "insensitive"}, ["-i"]),
    ({"boundary": "word"}, []),
    ({"invert": True}, ["-v"]),
    ({"glob": ["*.py", "!x.*"]}, ["-g*.py", "-g!x.*"]),
    ({"type_not": "js"}, ["-Tjs"]),
    ({"max_depth": 2}, ["--max-depth=2"]),
    ({"before": 1}, ["-B1"]),
    ({"after": 2}, ["-A2"]),
]
OUTPUTS = [({}, []), ({}, []), ({"output": "files"}, ["-l"]), ({"output": "count"}, ["-c"])]


def body(text):
    return [] if text.startswith("No matches found") else re.sub(r"\n\[.*\]$", "", text).split("\n")


def random_arguments(random):
    chosen = [*random.sample(CHOICES, random.randrange(4)), random.choice(OUTPUTS)]
    return {name: value for arguments, _ in chosen for name, value in arguments.items()}, [
        flag for _, flags in chosen for flag in flags
    ]


@pytest.mark.skipif(not shutil.which("rg"), reason="needs ripgrep")
def test_option_combinations(serve, root):
    random = Random(SEED)
    client = serve({name: randomtext.text(random, 25, endings=["\n"]) for name in NAMES}, max_chars=10**6)
    for _ in range(200 * ROUNDS):
        arguments, flags = random_arguments(random)
        # A last character keeps out empty matches, on which ripgrep's versions disagree with each other.
        pattern = randomtext.regex(random, perl=False) + random.choice("abs0")
        if "boundary" in arguments:
            pattern = random.choice(["ab", "k", r"\w+", "[a-c]+"])
        # For these patterns the same as -w, under which ripgrep 13 can drop a match's first character.
        theirs = rf"\b{pattern}\b" if "boundary" in arguments else pattern
        if not {"before", "after", "invert", "output"} & set(arguments) and random.random() < 0.4:
            arguments["only_matching"], flags = True, [*flags, "-o"]
        command = ["rg", "--no-config", "-n", "--no-heading", *flags, "-e", theirs]
        wanted = subprocess.run(command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True).stdout.decode()
        found = client.ok("read_files_grep", search_string=pattern, regex=True, **arguments).text
        assert sorted(body(found)) == sorted(wanted.split("\n")[:-1]), (pattern, arguments)


def test_pages_add_up_to_the_whole_answer(serve, root):
    random = Random(SEED + 1)
    files = {name: randomtext.text(random, 25) for name in NAMES}
    files |= {"a/wide.txt": files["a.py"].decode().encode("utf-16"), "c.gz": gzip.compress(files["b.txt"])}
    with zipfile.ZipFile(root / "a.zip", "w") as archive:
        for name in NAMES[:3]:
            archive.writestr(name, files[name])
    whole, paged = serve(files, max_chars=10**6), serve(max_chars=600)
    extras = [
        {"search_zip": True},
        {"multiline": True},
        {"sort_by": "modified"},
        {"max_results": 30},
        {"only_matching": True},
    ]
    cut = 0
    for _ in range(60 * ROUNDS):
        arguments = random_arguments(random)[0] | {"search_string": random.choice("abks ")}
        for extra in random.sample(extras, random.randrange(3)):
            arguments |= extra
        pages = [reply.text for reply in paged.pages("read_files_grep", **arguments)]
        assert max(map(len, pages)) <= 600
        assert [line for page in pages for line in body(page)] == body(whole.ok("read_files_grep", **arguments).text), (
            arguments
        )
        cut += len(pages) > 2
    assert cut > 15


def test_decoded_streams_answer_as_plain_files_do(serve, root, monkeypatch):
    random = Random(SEED + 2)
    client = serve(max_chars=10**6)
    for _ in range(150 * ROUNDS):
        monkeypatch.setattr(decoding, "CHUNK_BYTES", random.choice([16, 64, 400]))
        data = randomtext.text(random, 30)
        (root / "plain").write_bytes(data)
        (root / "wide").write_bytes(data.decode().encode("utf-16"))
        arguments = random_arguments(random)[0] | {"search_string": randomtext.literal(random), "filename": False}
        plain, wide = (body(client.ok("read_files_grep", path=name, **arguments).text) for name in ("plain", "wide"))
        assert [line.replace("wide", "plain") for line in wide] == plain, (arguments, data)
