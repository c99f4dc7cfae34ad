"""Builds the native kernel, with PCRE2 linked in from the `pcre2` wheel. The rest is in pyproject.toml.

Where that cannot be done the package installs without it, and uses its pure kernel. Three variables change the build:

    FILELENS_NO_EXTENSION=1              leaves it out, for the pure wheel
    FILELENS_ABI3=1                      makes a release wheel, which serves every CPython from this one on
    FILELENS_SANITIZE=address,undefined  (or thread) makes a checked build for testing
"""

import os
import platform
import shlex
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

from setuptools import Extension, setup

ABI3 = os.environ.get("FILELENS_ABI3") == "1"
SANITIZERS = os.environ.get("FILELENS_SANITIZE")
REQUIRED = ABI3 or bool(SANITIZERS)


def has_compiler(variable: str, usual: str) -> bool:
    command = shlex.split(os.environ.get(variable) or sysconfig.get_config_var(variable) or usual)
    try:
        return subprocess.run([*command, "--version"], capture_output=True).returncode == 0
    except OSError:
        return False


def can_compile() -> bool:
    """Decided beforehand, because a build requirement that fails to compile fails the whole install."""
    has_port = (
        sys.implementation.name == "cpython"
        and sys.platform in ("linux", "darwin")
        and platform.machine() in ("x86_64", "aarch64", "arm64")
    )
    if not (has_port and has_compiler("CC", "cc") and Path(sysconfig.get_path("include"), "Python.h").exists()):
        return False
    # pcre2 has no wheel from Python 3.15 on, and its own build takes more tools.
    return sys.version_info < (3, 15) or (has_compiler("CXX", "c++") and shutil.which("make") is not None)


def pcre2_file(name: str) -> Path:
    return next(Path(file.locate()) for file in metadata.files("pcre2") or () if file.name == name)


def native_kernel() -> list[Extension]:
    if not any(metadata.distributions(name="pcre2")):
        return []  # This run only tells the installer what `setup_requires` holds.

    from Cython.Build import cythonize

    limited = [("Py_LIMITED_API", hex(sys.hexversion & 0xFFFF0000))] if ABI3 else []
    checks = [f"-fsanitize={SANITIZERS}", "-fno-sanitize-recover=all", "-g"] if SANITIZERS else []
    # Keeps the linked-in PCRE2 from meeting another copy in the same process.
    private = ["-Wl,--exclude-libs,ALL"] if sys.platform == "linux" else []
    extension = Extension(
        "filelens._fastscan",
        ["src/_fastscan.pyx"],
        include_dirs=["src/fastscan/c", str(pcre2_file("pcre2.h").parent)],
        define_macros=[("PCRE2_CODE_UNIT_WIDTH", "8"), ("PCRE2_STATIC", None), ("_GNU_SOURCE", "1"), *limited],
        extra_objects=[str(pcre2_file("libpcre2-8.a"))],
        extra_compile_args=["-O1" if SANITIZERS else "-O3", "-g0", *checks],
        extra_link_args=[*private, *checks],
        depends=sorted(map(str, Path("src/fastscan/c").glob("*.h"))),
        py_limited_api=ABI3,
    )
    (extension,) = cythonize([extension], build_dir="build", include_path=["src"])
    extension.optional = not REQUIRED  # Set here because cythonize drops it.
    return [extension]


if os.environ.get("FILELENS_NO_EXTENSION") != "1" and (REQUIRED or can_compile()):
    setup(
        setup_requires=["pcre2==0.7.1"],
        ext_modules=native_kernel(),
        options={"bdist_wheel": {"py_limited_api": f"cp3{sys.version_info.minor}"}} if ABI3 else {},
    )
else:
    print("filelens: building without the native kernel", file=sys.stderr)
    setup()
