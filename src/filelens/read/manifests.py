"""The files in which a project declares itself, and the names of what each one depends on."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple


class Manifest(NamedTuple):
    pattern: str
    ecosystem: str
    """Whose names its dependencies are."""
    dependencies: Callable[[str], list[str]]
    """May raise ValueError or RecursionError on text that is not such a manifest."""
    language: str = ""
    tool: str = ""


def _entries(document: Any, path: str) -> Iterator[str]:
    """The keys or items at a dotted path, where `*` is any key. Anything of another shape is passed over."""
    key, _, rest = path.partition(".")
    if not path:
        yield from (item for item in document if isinstance(item, str)) if isinstance(document, dict | list) else ()
    elif isinstance(document, dict):
        for value in document.values() if key == "*" else [document.get(key)]:
            yield from _entries(value, rest)


def _tables(parse: Callable[[str], Any], *paths: str) -> Callable[[str], list[str]]:
    def dependencies(text: str) -> list[str]:
        document = parse(text)
        return [entry for path in paths for entry in _entries(document, path)]

    return dependencies


def _matches(pattern: str) -> Callable[[str], list[str]]:
    return partial(re.findall, pattern, flags=re.MULTILINE)


def _python(requirements: Callable[[str], list[str]]) -> Callable[[str], list[str]]:
    return lambda text: [re.split(r"[^\w.-]", line, maxsplit=1)[0].replace("_", "-") for line in requirements(text)]


def _xml(pattern: str) -> Callable[[str], list[str]]:
    return lambda text: re.findall(pattern, re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", text))


_PYPROJECT = _tables(
    tomllib.loads,
    "project.dependencies",
    "project.optional-dependencies.*",
    "dependency-groups.*",
    "tool.poetry.dependencies",
    "tool.poetry.group.*.dependencies",
)
_CARGO = _tables(tomllib.loads, "dependencies", "workspace.dependencies", "dependencies.*.features")
_REQUIREMENTS = _python(_matches(r"^[ \t]*(\w.*)"))
_GRADLE = _matches(r"""(?:^[ \t]*\w+[ (]+["']|(?<=\w):)([\w.-]+)(?=[:"'])""")
_NUGET = _xml(r'(?:Reference\s+Include|Sdk)="([\w.]+)"')
_IMAGES = _matches(r"""^[ \t]*image:[ \t]*["']?(?:[\w.-]+/)*([\w.-]+)""")

MANIFESTS = (
    Manifest("composer.json", "composer", _tables(json.loads, "require", "require-dev"), "PHP"),
    Manifest("pyproject.toml", "pypi", _python(_PYPROJECT), "Python"),
    Manifest("Pipfile", "pypi", _python(_tables(tomllib.loads, "packages", "dev-packages")), "Python"),
    Manifest("requirements*.txt", "pypi", _REQUIREMENTS, "Python"),
    Manifest("setup.py", "pypi", _python(_matches(r"""["'](\w[\w.-]*)(?:["'\[]|[ ]?[<>=~!])""")), "Python"),
    Manifest("setup.cfg", "pypi", _python(_matches(r"^[ \t]+(\w.*)")), "Python"),
    Manifest("Gemfile", "gems", _matches(r"""^[ \t]*gem[ (]+["']([\w-]+)"""), "Ruby"),
    Manifest("go.mod", "go", _matches(r"^[ \t]*(?:require[ \t]+)?(\S+?)(?:/v\d+)? v\S+[ \t\r]*$"), "Go"),
    Manifest("Cargo.toml", "crates", _CARGO, "Rust"),
    Manifest("pom.xml", "maven", _xml(r"<(?:groupId|artifactId)>\s*([\w.-]+)"), "Java", "Maven"),
    Manifest("build.gradle", "maven", _GRADLE, "Java", "Gradle"),
    Manifest("build.gradle.kts", "maven", _GRADLE, "Java", "Gradle"),
    Manifest("*.csproj", "nuget", _NUGET, "C#", ".NET"),
    Manifest("*.fsproj", "nuget", _NUGET, "F#", ".NET"),
    Manifest("*.vbproj", "nuget", _NUGET, "Visual Basic", ".NET"),
    Manifest("*.sln", "nuget", lambda _: [], tool=".NET"),
    Manifest("package.json", "npm", _tables(json.loads, "dependencies", "devDependencies"), "JavaScript"),
    Manifest("tsconfig.json", "npm", lambda _: [], "TypeScript"),
    Manifest("docker-compose*.y*ml", "services", _IMAGES),
    Manifest("compose.y*ml", "services", _IMAGES),
    Manifest(".env.example", "services", _matches(r"""^(?:DB_CONNECTION|DATABASE_URL)=["']?([a-z]+)""")),
    Manifest("schema.prisma", "services", _matches(r'^[ \t]*provider[ \t]*=[ \t]*"(\w+)"')),
)


_NAMES = re.compile(
    b"\0(?:%s)(?=\0)"
    % "|".join(f"({re.escape(manifest.pattern)})".replace(r"\*", r"[^\0]*") for manifest in MANIFESTS).encode()
)


def manifests_among(names: bytes) -> list[tuple[bytes, Manifest]]:
    """The manifests in a name list, in the order of MANIFESTS: a back end's before its front end's."""
    found = sorted((match.lastindex or 0, match[0][1:]) for match in _NAMES.finditer(b"\0" + names))
    return [(name, MANIFESTS[number - 1]) for number, name in found]
