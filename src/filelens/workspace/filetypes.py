"""Names for kinds of file, as globs over file names. The names follow ripgrep's where it has one."""

from __future__ import annotations

from collections.abc import Iterable

from filelens.errors import InvalidArgument

TYPES = {
    "asm": "*.asm *.s *.S",
    "astro": "*.astro",
    "bazel": "*.bazel *.bzl BUILD WORKSPACE",
    "blade": "*.blade.php",
    "c": "*.c *.h *.C *.H *.c.in *.h.in",
    "clojure": "*.clj *.cljc *.cljs *.edn",
    "cmake": "*.cmake CMakeLists.txt",
    "config": "*.cfg *.conf *.config *.ini",
    "cpp": "*.cpp *.cc *.cxx *.hpp *.hh *.hxx *.h *.inl *.C *.H *.h.in *.hpp.in *.cpp.in",
    "csharp": "*.cs",
    "css": "*.css *.scss",
    "csv": "*.csv",
    "cuda": "*.cu *.cuh",
    "cython": "*.pyx *.pxd *.pxi",
    "dart": "*.dart",
    "devicetree": "*.dts *.dtsi *.dtso",
    "diff": "*.diff *.patch",
    "docker": "*Dockerfile* *.dockerfile Containerfile",
    "elixir": "*.ex *.exs *.eex *.heex",
    "elm": "*.elm",
    "erlang": "*.erl *.hrl",
    "fish": "*.fish",
    "fortran": "*.f *.F *.f77 *.f90 *.F90 *.f95",
    "fsharp": "*.fs *.fsi *.fsx",
    "go": "*.go",
    "gradle": "*.gradle *.gradle.kts gradle.properties",
    "graphql": "*.graphql *.graphqls *.gql",
    "groovy": "*.groovy *.gradle",
    "h": "*.h *.hh *.hpp",
    "haskell": "*.hs *.lhs *.hsc",
    "html": "*.html *.htm *.ejs",
    "java": "*.java *.jsp *.jspx *.properties",
    "jinja": "*.j2 *.jinja *.jinja2",
    "js": "*.js *.jsx *.mjs *.cjs *.vue",
    "json": "*.json *.sarif composer.lock",
    "jsonl": "*.jsonl *.ndjson",
    "jsx": "*.jsx",
    "julia": "*.jl",
    "jupyter": "*.ipynb",
    "kconfig": "Kconfig Kconfig.*",
    "kotlin": "*.kt *.kts",
    "less": "*.less",
    "lisp": "*.lisp *.lsp *.el *.scm",
    "lock": "*.lock package-lock.json",
    "log": "*.log",
    "lua": "*.lua",
    "make": "Makefile makefile GNUmakefile Makefile.* *.mk *.mak",
    "markdown": "*.md *.markdown *.mdx *.mdown *.mkd",
    "meson": "meson.build meson.options meson_options.txt",
    "nim": "*.nim *.nims *.nimble",
    "nix": "*.nix",
    "objc": "*.m *.h",
    "ocaml": "*.ml *.mli *.mll *.mly",
    "perl": "*.pl *.pm *.PL *.perl *.t",
    "php": "*.php *.phtml",
    "powershell": "*.ps1 *.psd1 *.psm1",
    "protobuf": "*.proto",
    "py": "*.py *.pyi",
    "r": "*.r *.R *.Rmd *.Rnw",
    "rst": "*.rst",
    "ruby": "*.rb *.rake *.gemspec Gemfile Rakefile config.ru",
    "rust": "*.rs",
    "sass": "*.sass *.scss",
    "scala": "*.scala *.sbt",
    "sh": "*.sh *.bash *.zsh *.ksh *.csh .bashrc .bash_profile .profile .zshrc",
    "solidity": "*.sol",
    "sql": "*.sql *.psql",
    "svelte": "*.svelte",
    "svg": "*.svg",
    "swift": "*.swift",
    "tex": "*.tex *.ltx *.cls *.sty *.bib",
    "tf": "*.tf *.tfvars *.tf.json",
    "toml": "*.toml Cargo.lock",
    "ts": "*.ts *.tsx *.mts *.cts",
    "tsx": "*.tsx",
    "txt": "*.txt",
    "verilog": "*.v *.vh *.sv *.svh",
    "vim": "*.vim .vimrc",
    "vue": "*.vue",
    "xml": "*.xml *.xsd *.xsl *.xslt *.dtd",
    "yaml": "*.yaml *.yml",
    "zig": "*.zig",
}

ALIASES = {
    "bash": "sh",
    "c#": "csharp",
    "c++": "cpp",
    "cs": "csharp",
    "dockerfile": "docker",
    "dts": "devicetree",
    "golang": "go",
    "hs": "haskell",
    "ini": "config",
    "ipynb": "jupyter",
    "javascript": "js",
    "kt": "kotlin",
    "latex": "tex",
    "makefile": "make",
    "md": "markdown",
    "proto": "protobuf",
    "ps": "powershell",
    "python": "py",
    "rb": "ruby",
    "rs": "rust",
    "scss": "sass",
    "shell": "sh",
    "terraform": "tf",
    "text": "txt",
    "typescript": "ts",
    "yml": "yaml",
    "zsh": "sh",
}


def globs_for(names: Iterable[str]) -> list[str]:
    """The globs of these types. A name may be an alias, in any case, or several names with commas between."""
    wanted = [name.strip().lower().lstrip(".") for given in names for name in given.split(",")]
    return list(dict.fromkeys(glob for name in wanted if name for glob in _globs_of(name)))


def _globs_of(name: str) -> list[str]:
    if globs := TYPES.get(ALIASES.get(name, name)):
        return globs.split()
    raise InvalidArgument(
        f"Unknown file type {name[:40]!r}. Use a glob such as '*.ext' instead, or one of: {', '.join(TYPES)}."
    )
