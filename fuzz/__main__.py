"""Runs one target under atheris: python -m fuzz TARGET [CORPUS_DIRECTORY | INPUT_FILE] [LIBFUZZER_FLAG...]"""

import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import atheris

from fuzz import TARGETS


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
    name, *arguments = sys.argv[1:]
    # The kernel target is guided by the compiler's counters, and Python's would only slow it down.
    with atheris.instrument_imports(include=["fuzz" if name == "kernel" else "filelens"], enable_loader_override=False):
        module = import_module(f"fuzz.{name}")

    # libFuzzer ends the process without unwinding it, so scripts/fuzz gives it a TMPDIR and clears that.
    scratch = Path(tempfile.mkdtemp()).resolve()
    os.environ.update(HOME=str(scratch), XDG_CONFIG_HOME=str(scratch), GIT_CONFIG_NOSYSTEM="1")
    for directory in ("seeds", "target"):
        (scratch / directory).mkdir()
    for number, seed in enumerate(module.SEEDS):
        (scratch / "seeds" / str(number)).write_bytes(seed)
    escaped = ("".join(f"\\x{byte:02x}" for byte in word) for word in module.WORDS)
    (scratch / "words").write_text("".join(f'"{word}"\n' for word in escaped))

    flags = [f"-dict={scratch / 'words'}", "-max_len=1024", "-timeout=20", "-print_final_stats=1"]
    seeds = [] if any(map(os.path.isfile, arguments)) else [str(scratch / "seeds")]
    with module.target(scratch / "target") as check:
        atheris.Setup([sys.argv[0], *flags, *arguments, *seeds], lambda data: check(data) and None)
        atheris.Fuzz()


main()
