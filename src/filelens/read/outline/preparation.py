"""Rewrites that make a source quicker or surer to parse. Each leaves every line where it was."""

import re

from filelens.read.outline.languages import CPP, PYTHON, TYPESCRIPT, C, Language

# A function's body, in the usual layout: only labels, directives and comments start at the margin inside it.
_BODY = re.compile(
    rb"(\)(?: const)?(?:[ \t]*|\r?\n)\{[ \t]*\r?\n)((?:[ \t#/\r][^\n]*+\n|\w++:(?!:)[^\n]*+\n|\n)*+)(\})?"
)
_LOCAL_DEFINITION = re.compile(rb"(?:struct|union|enum|class)[ \w:]*+\s*+\{|define\b|typedef\b")
_PAIRS = ((b"/*", b"*/"), (b"#if", b"#endif"))
# Macros that stand for attributes. The grammar takes them for names, and then loses the definition.
_ATTRIBUTE = re.compile(
    rb"(?:__(?<!\w__)(?:(?:(?:mem|net_|cpu|dev)?(?:init|exit)(?:data|const)?|user|iomem|rcu|percpu|force|bitwise|packed|cold"
    rb"|weak|(?:maybe|always)_unused|must_check|read_mostly|ro_after_init|sched|noreturn|pure|visible|kprobes)\b"
    rb"|(?:printf|scanf|aligned|acquires|releases|must_hold|section|alloc_size|diag_\w+)\([^()\n]*\))"
    rb"|noinline(?<!\wnoinline)(?:_for_stack)?\b|notrace(?<!\wnotrace)\b|asmlinkage\b)"
)
_EXPORTED_CLASS = re.compile(rb"((?:class|struct) +)([A-Z][A-Z0-9_]+)(?= +(?!final\b)\w+(?: final)?\s*[:{])")
_TRAILING_MACRO = re.compile(rb"(\)(?: const)?\s+)([A-Z][A-Z_]{3,}(?:\([^()\n]*\))?)(?=\s*[{;])")
_QT = re.compile(rb"\b(?:Q_(?:OBJECT|GADGET|INVOKABLE|SLOTS)\b|slots(?<=[cde] slots)(?=:))")
_MACRO_HEADER = re.compile(rb"^([A-Z][A-Z0-9_]+)\((\w+)(,[^(){};]{0,500})?\)(?=\s*\{)", re.M)
# A piece of C may hold one half of a conditional, or of an `extern "C"` block. Both branches are kept.
_CONDITIONAL = re.compile(rb'^(?:[ \t]*#[ \t]*(?:if|el|endif)(?:[^\n\\/]++|\\\r?\n|/(?!\*)|\\)*+|extern "C" \{)', re.M)
# Python's scanner looks past all following comments at each one, which is quadratic.
_COMMENT_RUN = re.compile(rb"""(?:\n[ \t]*+#(?![^\n]*?(?:'''|\"\"\"))[^\n]*+){8,}""")
# With no semicolon before it, a generic call signature is read as type arguments for the line above.
_GENERIC_SIGNATURE = re.compile(rb"(\n[ \t]*)[ \t]<(?=[A-Za-z\r\n])")
_VARIANCE = re.compile(rb"([<,]\s*)(in out|in|out)(?= [A-Z]\w*(?:[,>]| extends| =|\r?\n))")
_ENDS_A_TYPE = re.compile(rb"(?:(?!//).)*(?:[\w\])}\"]|(?<!=)>)(?<!\breturn)")
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def prepare(language: Language, source: bytes) -> tuple[bytes, bytes]:
    """The text to quote from, and one with the same offsets to parse."""
    if language is PYTHON:
        return source, _COMMENT_RUN.sub(_blank, source)
    if language is TYPESCRIPT:
        return source, _GENERIC_SIGNATURE.sub(_end_previous_member, _VARIANCE.sub(_blank_second, source))
    if language not in (C, CPP):
        return source, source
    source = _BODY.sub(_empty_body, source)
    masked = _ATTRIBUTE.sub(_blank_unless_defined, source)
    if language is CPP:
        masked = _QT.sub(_blank, masked) if b"Q_OBJECT" in masked or b"Q_GADGET" in masked else masked
        return source, _EXPORTED_CLASS.sub(_blank_second, _TRAILING_MACRO.sub(_blank_second, masked))
    return source, _MACRO_HEADER.sub(_as_function, _CONDITIONAL.sub(_blank, masked))


def _blank(found: re.Match[bytes]) -> bytes:
    return found[0].translate(_BLANKS)


def _blank_second(found: re.Match[bytes]) -> bytes:
    return found[1] + found[2].translate(_BLANKS)


def _end_previous_member(found: re.Match[bytes]) -> bytes:
    before = found.string[max(0, found.start() - 4000) : found.start()].rstrip()
    while before.endswith(b"*/"):
        before = before.rpartition(b"/*")[0].rstrip()
    return found[1] + b";<" if _ENDS_A_TYPE.fullmatch(before.rpartition(b"\n")[2]) else found[0]


def _blank_unless_defined(found: re.Match[bytes]) -> bytes:
    before = found.string[max(0, found.start() - 16) : found.start()]
    is_called = found.string.startswith(b"(", found.end())
    return found[0] if is_called or before.rstrip().endswith(b"define") else _blank(found)


def _empty_body(found: re.Match[bytes]) -> bytes:
    """Bodies are most of a C file and most of its parse errors, and few hold a definition."""
    opening, body, closing = found.groups()
    if not closing or _LOCAL_DEFINITION.search(body) or any(body.count(a) != body.count(b) for a, b in _PAIRS):
        return found[0]
    # After `) {`, the brace at the margin may instead close the class that the function is in.
    if b"\n{" not in opening and body.count(b"{") != body.count(b"}"):
        return found[0]
    return opening + b"\n" * body.count(b"\n") + closing


def _as_function(found: re.Match[bytes]) -> bytes:
    """`SYSCALL_DEFINE1(close, int, fd) {` and `TEST(close) {` define something called `close`."""
    macro, name, rest = found.groups(b"")
    return b"%b %b(%b)" % (macro, name, rest[1:].translate(_BLANKS)) if rest else found[0]
