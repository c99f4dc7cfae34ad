"""Finds definitions by the name that a person would give: `total`, `Cart.total`, `Cart::total` or a heading."""

import difflib
import re
from collections.abc import Sequence

from filelens.read.outline.engine import NOT_OWNERS, Definition

_SEPARATOR = re.compile(r"\.|::|->|\\|(?<=\w)#")
_KEYWORDS = re.compile(r"^(?:(?:async|class|def|enum|fn|func|function|interface|struct|trait|type) )+")
_TYPE_ARGUMENTS = re.compile(r"(?<=\w)<[^<>]*>(?=::|\.)")


def name_parts(symbol: str) -> list[str]:
    parts = [part.strip(" (*)") or part for part in _SEPARATOR.split(_TYPE_ARGUMENTS.sub("", symbol)) if part]
    return [part for part in parts[:-1] if part not in NOT_OWNERS] + parts[-1:]


def find(definitions: Sequence[Definition], symbol: str) -> list[Definition]:
    """Every definition of that name. Prototypes, `impl` blocks and bindings serve only where there is nothing else."""
    symbol = " ".join(symbol.split())
    found = [one for one in definitions if symbol in (one.name, one.qualified_name, one.signature)]
    if parts := name_parts(_KEYWORDS.sub("", symbol).removesuffix("()")):
        exact = set(found)
        found = [one for one in definitions if one in exact or (one.name == parts[-1] and belongs_to(one, parts[:-1]))]
    return [one for one in found if one.introduces_name] or found


def belongs_to(definition: Definition, qualifiers: Sequence[str]) -> bool:
    """Whether the qualifiers are among its owners, in order. Levels may be left out."""
    owners = iter(name_parts(".".join(definition.owners)))
    return all(qualifier in owners for qualifier in qualifiers)


def nearest(definitions: Sequence[Definition], symbol: str, count: int = 5) -> list[str]:
    """Qualified names like `symbol`: those that hold it, then those spelt nearly the same."""
    by_name: dict[str, list[str]] = {}
    for definition in definitions:
        by_name.setdefault(definition.name.lower(), []).append(definition.qualified_name)
    wanted = (name_parts(symbol) or [symbol])[-1].lower()[:200]
    holding = sorted((name for name in by_name if wanted in name), key=len)
    names = holding + difflib.get_close_matches(wanted, by_name, count, cutoff=0.5)
    return list(dict.fromkeys(qualified for name in names for qualified in by_name[name]))[:count]
