"""What a line that names a definition looks like, so that a search need not parse files that only use the name.

A shape may pass lines that define nothing, but never drops one that does: `python -m bench symbols` checks that on
real trees. Shapes keep to the syntax that PCRE2 and `re` share, and hold no capturing group.
"""

import re
from functools import cache

from filelens.read.outline import languages
from filelens.read.outline.languages import Language

_NAME = "\N{RUNIC LETTER FEHU FEOH FE F}"
"""A word character that stands in for the name, so that one compiled shape serves for all names."""
LONG_LINE = 400
"""A line of this many characters passes unexamined, which bounds backtracking."""

_END = r"\s*(?:$|/[*/])"
_NOT_A_STATEMENT = r"(?!\s*(?:return|else|throw|new|await|case|goto)\b)"
_MEMBER = rf"(?![^}}/]*;{_END})(?:.*[{{}}])?\s*(?:/\*.*\*/\s*)?(?:\w+\s*(?:=[^,]*)?,\s*)*NAME\s*(?:[=,}}/]|__|$)"
_C = (
    r"\s*#\s*define\s+NAME",
    rf".*\b(?:struct|union|enum)\b.*NAME(?:\s*\{{|{_END}(?!.*;))",
    r"(?:.*\btypedef\b|\s*\}|.*\benum\b.*\{|.*\}[\s*\w,]*(?=NAME)).*NAME",
    r"(?:[A-Za-z_](?:[^=]*|.*,[\s*]*))?NAME(?:(?:[\s\w)]|(?<=\w)\(\w*\))*(?:[=\[]|$)|\)\s*\()",
    r"[\s*]+NAME(?:\[.*\])?\s*=\s*(?:\{|$)",
    rf"(?=[\w*(]|/\*.*\*/|\s+\*|\s+{_NOT_A_STATEMENT}\w+[\s*]+\w)(?![^{{]*;{_END})[^=]*NAME[\s)]*(?:\(|$)",
    r"\w+\(NAME(?!.*;)",
    r"\s+NAME\s*\((?:$|void\)|(?:const |struct )*\w+[\s*]+\w+[,)])",
    _MEMBER,
)
_CPP = (
    *_C,
    r".*\b(?:class|struct|enum|namespace|concept|using)\b.*NAME\s*(?:[{:=</]|final\b|$)",
    r".*\boperator\b",
    rf"{_NOT_A_STATEMENT}(?:.*\{{|.*=\s*(?:default|delete)|(?!.*;{_END}))[^=\"]*(?<![.(!])(?<!->)NAME\s*[(<]",
    rf"{_NOT_A_STATEMENT}(?=.*\{{|.*=\s*(?:default|delete)).*(?<![.(!])(?<!->)NAME\s*[(<]",
    r".*[\w>*&:][\s*&:]+NAME\s*(?:[=\[{]|\(.*\{)",
)
_ECMASCRIPT = (
    r".*\b(?:function|class|interface|type|enum|namespace|module|const|let|var|export)\b[^=]*NAME",
    r".*NAME\s*(?:[?!]?:.*)?=(?![=>])",
    r".*NAME\??\s*:\s*(?:$|async\b|function\b|[(</]|[\w$]+\s*=>)",
    r"(?:.*[{},;/)])?(?:\s*(?:@?[\w$]+\s|[*#]))*\s*(?<![\w$])NAME\??\s*[(<]",
    r".*\[.*NAME.*\]\??\s*[(<]",
)
_JAVA = (
    r".*\b(?:class|interface|enum|record|struct|namespace|delegate|event|const|final)\b.*NAME",
    r".*\boperator\b",
    r".*(?:[\w>\]?*)]\s+|~|[>\]])(?<!\bnew )(?<!\breturn )(?:[\w.<>, ]+\.(?=NAME))?NAME\s*(?:[(<{\[/]|=>|$)",
    r"(?:.*[{,\])])?\s*NAME\s*(?:[(<{},;=/]|$)",
)
_SHAPES = {
    languages.PYTHON: (r".*\b(?:def|class|type)\s+NAME", r"(?:.*;\s*)?NAME\s*[:=]"),
    languages.JAVASCRIPT: _ECMASCRIPT,
    languages.TYPESCRIPT: _ECMASCRIPT,
    languages.TSX: _ECMASCRIPT,
    languages.GO: (
        r".*\bfunc\s*(?:\(.*\)\s*)?(?:/\*.*\*/\s*)?NAME",
        r".*\b(?:type|var|const|interface)\b.*NAME",
        r"(?:.*(?:;|\*/))?\s*(?:\w+\s*,\s*)*NAME(?![.\w]|\s*:=)",
    ),
    languages.RUST: (
        r".*\b(?:fn|struct|enum|union|trait|type|mod|const|static|macro_rules!)\s*(?:mut\s+|ref\s+)?(?:r?#|\$)?NAME",
    ),
    languages.C: _C,
    languages.CPP: _CPP,
    languages.JAVA: _JAVA,
    languages.CSHARP: _JAVA,
    languages.RUBY: (r".*\b(?:def|class|module)\b.*NAME", r".*NAME\s*=(?![=~>])"),
    languages.PHP: (r".*\b(?i:function|class|interface|trait|enum|namespace|const|case)\b.*NAME", r"\s*NAME\s*="),
}


def line_shape(language: Language, name: str) -> str:
    """A regex, to match from a line's start, that passes every line defining a name which the regex `name` matches."""
    shapes = _SHAPES.get(language, (".*NAME",))
    return f"(?:.{{{LONG_LINE}}}|{'|'.join(shapes).replace('NAME', name)})"


@cache
def _compiled(language: Language) -> re.Pattern[str]:
    return re.compile(line_shape(language, _NAME))


def has_shape(language: Language, before: bytes, after: bytes) -> bool:
    """Judges one line by the text on either side of its name."""
    line = b"%b%b%b" % (before, _NAME.encode(), after.removesuffix(b"\r"))
    return _compiled(language).match(line.decode("utf-8", "replace")) is not None
