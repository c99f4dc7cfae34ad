"""What a root is built with, judged from the visible manifests in its top three levels."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from filelens.errors import FilelensError
from filelens.read.manifests import Manifest, manifests_among
from filelens.read.source import Source
from filelens.read.tree import is_bulky
from filelens.workspace.root import Root
from filelens.workspace.workspace import Workspace

_DEPTH = 2
_MOST_DIRECTORIES = 150
_MOST_MANIFEST_BYTES = 1 << 19
# Manifests in these describe something other than the project.
_ASIDES = {b"doc", b"docs", b"example", b"examples", b"fixtures", b"samples", b"test", b"testdata", b"tests"}

# For each ecosystem: a framework or a database, and the dependencies that show it.
_FRAMEWORKS = {
    "composer": {
        "Laravel": "laravel/framework",
        "Blade": "laravel/framework",
        "Livewire": "livewire/livewire livewire/volt livewire/flux",
        "Inertia": "inertiajs/inertia-laravel",
        "Symfony": "symfony/framework-bundle",
    },
    "pypi": {"Django": "django djangorestframework", "Flask": "flask", "FastAPI": "fastapi"},
    "npm": {
        "Next.js": "next",
        "Nuxt": "nuxt nuxt3",
        "NestJS": "@nestjs/core @nestjs/common",
        "Express": "express",
        "Angular": "@angular/core",
        "Svelte": "svelte @sveltejs/kit",
        "Inertia": "@inertiajs/core @inertiajs/inertia @inertiajs/react @inertiajs/svelte @inertiajs/vue3",
        "React": "react @inertiajs/react",
        "Vue": "vue @inertiajs/vue3",
        "Tailwind": "tailwindcss @tailwindcss/vite @tailwindcss/postcss",
        "Vite": "vite laravel-vite-plugin",
    },
    "gems": {"Rails": "rails railties", "Sinatra": "sinatra", "Tailwind": "tailwindcss-rails"},
    "go": {"Gin": "github.com/gin-gonic/gin", "Echo": "github.com/labstack/echo", "Fiber": "github.com/gofiber/fiber"},
    "crates": {"Axum": "axum", "Actix Web": "actix-web", "Rocket": "rocket", "Tauri": "tauri"},
    "maven": {"Spring Boot": "org.springframework.boot", "Quarkus": "io.quarkus"},
    "nuget": {"ASP.NET Core": "microsoft.net.sdk.web"},
}
_DATABASES = {
    "PostgreSQL": "pg postgres postgresql pgsql postgis psycopg psycopg2 psycopg2-binary asyncpg tokio-postgres npgsql "
    "npgsql.entityframeworkcore.postgresql ext-pdo_pgsql github.com/lib/pq github.com/jackc/pgx "
    "gorm.io/driver/postgres",
    "MySQL": "mysql mysql2 mysqlclient pymysql aiomysql mysql-connector-python mysql-connector-j mysql-connector-java "
    "mysqlconnector pomelo.entityframeworkcore.mysql ext-pdo_mysql github.com/go-sql-driver/mysql gorm.io/driver/mysql",
    "MariaDB": "mariadb mariadb-java-client",
    "SQLite": "sqlite sqlite3 better-sqlite3 aiosqlite rusqlite sqlite-jdbc microsoft.entityframeworkcore.sqlite "
    "microsoft.data.sqlite ext-pdo_sqlite github.com/mattn/go-sqlite3 modernc.org/sqlite gorm.io/driver/sqlite",
    "SQL Server": "mssql sqlsrv sqlserver pymssql mssql-jdbc microsoft.entityframeworkcore.sqlserver",
    "MongoDB": "mongo mongodb mongoose mongoid pymongo motor mongoengine mongodb.driver mongodb/laravel-mongodb "
    "mongodb/mongodb spring-boot-starter-data-mongodb go.mongodb.org/mongo-driver",
    "Redis": "redis ioredis django-redis predis/predis ext-redis jedis stackexchange.redis "
    "spring-boot-starter-data-redis github.com/redis/go-redis github.com/go-redis/redis",
}
_LANGUAGES = {"TypeScript": "typescript", "Kotlin": "org.jetbrains.kotlin org.jetbrains.kotlin.jvm"}


class Project(NamedTuple):
    """Each list is in the order found, so what the top of the root declares comes first."""

    languages: list[str]
    frameworks: list[str]
    databases: list[str]
    manifests: list[str]

    def summary(self) -> str:
        parts = (self.languages, self.frameworks, self.databases)
        return "; ".join(", ".join(part) for part in parts if part) or "unknown (no manifest found)"


def detect_project(workspace: Workspace, root: Root) -> Project:
    project = Project([], [], [], [])
    for path, manifest in _manifests(workspace, root):
        names: set[str] = set()
        # A manifest that is half written still shows the language.
        with suppress(FilelensError, OSError, ValueError, RecursionError), Source(workspace.locate(path)) as source:
            text = source.encoding.decode(source.read(0, _MOST_MANIFEST_BYTES))
            names = {name.lower() for name in manifest.dependencies(text)}
            project.manifests.append(source.display)
        project.languages.extend([manifest.language, *_shown_by(names, _LANGUAGES)])
        project.frameworks.extend([*_shown_by(names, _FRAMEWORKS.get(manifest.ecosystem, {})), manifest.tool])
        project.databases.extend(_shown_by(names, _DATABASES))
    return Project(*(list(dict.fromkeys(filter(None, found))) for found in project))


def _shown_by(names: set[str], signs: dict[str, str]) -> list[str]:
    return [label for label, dependencies in signs.items() if not names.isdisjoint(dependencies.split())]


def _manifests(workspace: Workspace, root: Root) -> Iterator[tuple[bytes, Manifest]]:
    waiting = deque([(root.path, 0)])
    for _ in range(_MOST_DIRECTORIES):
        if not waiting:
            return
        directory, depth = waiting.popleft()
        try:
            folder = workspace.children(workspace.locate(directory))
        except FilelensError, OSError:
            continue
        for name, manifest in manifests_among(folder.files):
            yield os.path.join(directory, name), manifest
        if depth < _DEPTH:
            wanted = (name for name in folder.folders if not (name[:1] == b"." or name in _ASIDES or is_bulky(name)))
            waiting.extend((os.path.join(directory, name), depth + 1) for name in sorted(wanted))
