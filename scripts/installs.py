"""The routes by which users get filelens. Each is tried in an environment of its own, outside the checkout."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from bench.clients import CallFailed, StdioClient

CHECKOUT = Path(__file__).resolve().parent.parent
NATIVE_WHEEL, PURE_WHEEL, SDIST = "*linux*.whl", "*-none-any.whl", "*.tar.gz"


class Route(NamedTuple):
    artifact: str | None
    """A glob in dist/; None for the checkout's last commit, by its git URL."""
    kernel: str
    compiler: bool = True
    uvx: bool = False


ROUTES = {
    "wheel": Route(NATIVE_WHEEL, "native", compiler=False),
    "pure-wheel": Route(PURE_WHEEL, "pure", compiler=False),
    "sdist": Route(SDIST, "native"),
    "git": Route(None, "native"),
    "sdist-no-compiler": Route(SDIST, "pure", compiler=False),
    "git-no-compiler": Route(None, "pure", compiler=False),
    "uvx": Route(NATIVE_WHEEL, "native", uvx=True),
}


def install(route: Route, python: str, scratch: Path, environment: dict[str, str]) -> list[str]:
    """Gives the command that starts what was installed."""
    if route.artifact is None:
        source = f"git+{CHECKOUT.as_uri()}"
    elif (source := str(next((CHECKOUT / "dist").glob(route.artifact), ""))) == "":
        raise SystemExit(f"There is no dist/{route.artifact}. Run scripts/build first.")
    if route.uvx:
        uvx = str(Path(sys.executable).with_name("uvx"))
        return [uvx, "--quiet", "--cache-dir", str(scratch / "uv"), "--python", python, "--from", source, "filelens"]
    subprocess.run([python, "-m", "venv", scratch / "venv"], check=True)
    # With its cache, pip could hand one route the wheel that it built for another.
    pip = [scratch / "venv/bin/pip", "install", "--quiet", "--no-cache-dir", "--no-compile", source]
    subprocess.run(pip, env=environment, check=True)
    return [str(scratch / "venv/bin/filelens")]


def check(route: Route, python: str, scratch: Path) -> str:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("FILELENS_", "PYTHON"))}
    environment |= {"FILELENS_STATE_DIR": str(scratch / "state")} | ({} if route.compiler else {"CC": "false"})
    command = install(route, python, scratch, environment)
    version = subprocess.check_output([*command, "--version"], env=environment, text=True).strip()
    (scratch / "root").mkdir()
    (scratch / "root/a.py").write_text("import os\n\ndef needle(): ...\n")
    with StdioClient([*command, str(scratch / "root")], environment) as client:
        found = client.call("read_files_grep", search_string=r"ne+dle\(", regex=True)
        # This needs the grammars and the package's own data files.
        symbol = client.call("read_file", path="a.py", symbol="needle", lineno=False)
    if (found, symbol) != ("a.py:3:def needle(): ...", "def needle(): ...") or route.kernel not in version:
        raise CallFailed(f"expected the {route.kernel} kernel and one line twice, got {(version, found, symbol)}")
    return version


def main() -> int:
    parser = argparse.ArgumentParser("scripts/check-installs", description=__doc__)
    parser.add_argument("routes", metavar="ROUTE", nargs="*", help=f"any of {', '.join(ROUTES)}; all by default")
    parser.add_argument("--python", default=sys.executable, help="the interpreter to install for")
    options = parser.parse_args()
    if unknown := set(options.routes) - set(ROUTES):
        parser.error(f"no route is called {', '.join(unknown)}")
    failures = 0
    for name in options.routes or ROUTES:
        with tempfile.TemporaryDirectory(prefix="filelens-install-") as scratch:
            try:
                print(f"ok     {name}: {check(ROUTES[name], options.python, Path(scratch))}", flush=True)
            except (CallFailed, subprocess.CalledProcessError) as error:
                print(f"FAILED {name}: {error}", flush=True)
                failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    raise SystemExit(main())
