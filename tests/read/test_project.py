"""Project detection from manifests."""

import json

import pytest

from filelens.read.project import detect_project


def npm(*names):
    return json.dumps({"name": "react", "devDependencies": dict.fromkeys(names, "1")})


def detect(serve, files):
    workspace = serve(files).toolbox.workspace
    return detect_project(workspace, workspace.roots[0])


@pytest.mark.parametrize(
    ("files", "summary"),
    [
        (
            {
                "composer.json": '{"require": {"laravel/framework": "^11", "livewire/livewire": "^3"}}',
                "package.json": npm("@inertiajs/vue3", "tailwindcss", "vite"),
                ".env.example": "DB_CONNECTION=mysql\r\n",
            },
            "PHP, JavaScript; Laravel, Blade, Livewire, Inertia, Vue, Tailwind, Vite; MySQL",
        ),
        ({"pyproject.toml": '[project]\ndependencies=["Django>=5", "psycopg[binary]"]'}, "Python; Django; PostgreSQL"),
        ({"pyproject.toml": '[tool.poetry.dependencies]\nfastapi="*"'}, "Python; FastAPI"),
        ({"pyproject.toml": '[project]\ndescription="not django"\ndependencies=["flask-like"]'}, "Python"),
        ({"requirements-dev.txt": "# django\r\nFlask==3\r\nredis\r\n".encode("utf-16")}, "Python; Flask; Redis"),
        ({"setup.py": "setup(install_requires=['fastapi >= 1'])"}, "Python; FastAPI"),
        ({"package.json": "\ufeff" + npm("next", "react", "typescript")}, "JavaScript, TypeScript; Next.js, React"),
        ({"package.json": npm("nuxt", "vue")}, "JavaScript; Nuxt, Vue"),
        ({"package.json": npm("@nestjs/core", "express", "mongoose")}, "JavaScript; NestJS, Express; MongoDB"),
        ({"apps/a/package.json": npm("@angular/core"), "b/package.json": npm("svelte")}, "JavaScript; Svelte, Angular"),
        ({"Gemfile": "gem 'rails'\n# gem 'mysql2'\ngem \"pg\"\n"}, "Ruby; Rails; PostgreSQL"),
        (
            {"go.mod": "require (\n\tgithub.com/jackc/pgx/v5 v5.1.0\n\tgithub.com/gin-gonic/gin v1.0 // indirect\n)"},
            "Go; PostgreSQL",
        ),
        ({"Cargo.toml": '[dependencies]\naxum="1"\nsqlx={features=["sqlite"]}'}, "Rust; Axum; SQLite"),
        (
            {"pom.xml": "<groupId>org.springframework.boot</groupId><!-- <artifactId>mysql</artifactId> -->"},
            "Java; Spring Boot, Maven",
        ),
        ({"build.gradle.kts": 'runtimeOnly("org.postgresql:postgresql")'}, "Java; Gradle; PostgreSQL"),
        ({"src/Api/Api.csproj": '<Project Sdk="Microsoft.NET.Sdk.Web">'}, "C#; ASP.NET Core, .NET"),
        ({"docker-compose.yml": "  db:\n    image: docker.io/library/postgres:16\n"}, "PostgreSQL"),
    ],
)
def test_stacks(serve, files, summary):
    assert detect(serve, files).summary() == summary


@pytest.mark.parametrize("content", ["{", "[]", '{"dependencies": 3}', "[" * 100_000, b"\xff\0"], ids=range(5))
def test_a_broken_manifest_still_shows_the_language(serve, content):
    assert detect(serve, {"package.json": content}).summary() == "JavaScript"


def test_only_the_projects_own_visible_manifests_count(serve):
    others = {f"{directory}/x/package.json": npm("vue") for directory in ("node_modules", "examples", "private")}
    project = detect(serve, {**others, ".aiignore": "private/\n", ".env": "DB_CONNECTION=mysql", "go.mod": ""})
    assert project._asdict() == {"languages": ["Go"], "frameworks": [], "databases": [], "manifests": ["go.mod"]}
