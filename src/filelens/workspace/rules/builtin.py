"""The names and rules that need no configuration."""

from filelens.workspace.rules.ruleset import Kind, RuleSet

GIT = b".git"
GITIGNORE = b".gitignore"
TEMPORARY_PREFIX = b".filelens-tmp-"
"""Starts the name of whatever a change in progress sets beside the user's files."""
DENY_FILES = (
    b".filelensignore",
    b".cursorignore",
    b".claudeignore",
    b".cascadeignore",
    b".codeiumignore",
    b".geminiignore",
    b".aiignore",
)

_TEMPLATES = b"example examples sample template tmpl tpl dist defaults schema"
_SOURCE = b"ts mts cts tsx js mjs cjs jsx py rb php go rs md"
_SSH_KEYS = b"id_rsa id_dsa id_ecdsa id_ed25519 id_xmss"

SECRETS = RuleSet(
    Kind.SECRET,
    b"the built-in secret list",
    [
        b".env",
        b".env.*",
        *(b"!.env.%s%s" % (inner, end) for end in (_TEMPLATES + b" " + _SOURCE).split() for inner in (b"", b"*.")),
        *(key + suffix for key in _SSH_KEYS.split() for suffix in (b"", b"[_-]*")),
        b"!id_*.*",
        b"!id_*[_-]*/",
        b"ssh_host_*_key",
        b".ssh",
        b".aws",
        b".netrc",
        b"_netrc",
    ],
)
ALWAYS_DENIED = RuleSet(Kind.DENY, b"the built-in rules", [GIT, TEMPORARY_PREFIX + b"*"])

NOTABLE_NAMES = (b".*", b"id_*", b"ssh_host_*", b"_netrc")
"""Cover every name above, so that one quick pass over a directory stands in for all of them."""
