"""Builds the native kernel, with PCRE2 linked in from the `pcre2` wheel. The rest is in pyproject.toml.

FILELENS_SANITIZE=address,undefined (or thread) makes a checked build for testing.
"""

import os
import sys
from importlib import metadata
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup


def pcre2_file(name: str) -> Path:
    return next(Path(file.locate()) for file in metadata.files("pcre2") or () if file.name == name)


def native_kernel() -> list[Extension]:
    sanitizers = os.environ.get("FILELENS_SANITIZE")
    checks = [f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all", "-g"] if sanitizers else []
    # Keeps the linked-in PCRE2 from meeting another copy in the same process.
    private = ["-Wl,--exclude-libs,ALL"] if sys.platform == "linux" else []
    extension = Extension(
        "filelens._fastscan",
        ["src/_fastscan.pyx"],
        include_dirs=["src/fastscan/c", str(pcre2_file("pcre2.h").parent)],
        define_macros=[("PCRE2_CODE_UNIT_WIDTH", "8"), ("PCRE2_STATIC", None), ("_GNU_SOURCE", "1")],
        extra_objects=[str(pcre2_file("libpcre2-8.a"))],
        extra_compile_args=["-O1" if sanitizers else "-O3", "-g0", *checks],
        extra_link_args=[*private, *checks],
        depends=sorted(map(str, Path("src/fastscan/c").glob("*.h"))),
    )
    (extension,) = cythonize([extension], build_dir="build", include_path=["src"])
    extension.optional = True  # Set here because cythonize drops it.
    return [extension]


setup(ext_modules=native_kernel())
