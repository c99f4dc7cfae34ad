"""Runs benchmark topics. A topic is a module of this package with a function `run(bench)`."""

import argparse
import compileall
import pkgutil
import shutil
import tempfile
from importlib import import_module
from pathlib import Path

import filelens
from bench.harness import Bench, describe_machine


def main() -> int:
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name[0] != "_"]
    parser = argparse.ArgumentParser("python -m bench", description="Exits with 1 if a target is missed.")
    parser.add_argument("topics", metavar="TOPIC", nargs="*", help="modules of bench/; all topics by default")
    parser.add_argument("--tree", type=Path, help="a large source tree, which is only read")
    parser.add_argument("--rg", default=shutil.which("rg"), help="the ripgrep to compare with")
    parser.add_argument("--quick", action="store_true", help="smaller inputs and fewer rounds")
    parser.add_argument("--set", metavar="KEY=VALUE", action="append", default=[], help="a topic's own setting")
    options = parser.parse_intermixed_args()
    if unknown := set(options.topics) - set(names):
        parser.error(f"no topic is called {', '.join(unknown)}; the modules are {', '.join(names)}")
    modules = [import_module(f"bench.{name}") for name in options.topics or names]
    settings = dict(pair.partition("=")[::2] for pair in options.set)

    # An installed wheel has bytecode. A checkout under PYTHONDONTWRITEBYTECODE would be compiled on every start.
    compileall.compile_dir(Path(filelens.__file__).parent, quiet=2)
    print(describe_machine())
    missed: list[str] = []
    for module in modules:
        if options.topics or hasattr(module, "run"):
            print(f"\n## {module.__name__.removeprefix('bench.')}\n", flush=True)
            with tempfile.TemporaryDirectory(prefix="filelens-bench-") as scratch:
                module.run(Bench(options.tree, options.rg, Path(scratch).resolve(), options.quick, settings, missed))
    print("\nMissed: " + "; ".join(missed) if missed else "\nNo target was missed.")
    return 1 if missed else 0


if __name__ == "__main__":
    raise SystemExit(main())
