"""Find the macros that replace a name where it is being declared."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from archpp.engine.lexer import as_written
from archpp.engine.source import Place
from archpp.syntax.cpp import standard, words
from archpp.syntax.cpp.program import Program

_CONTEXT = 200
_VALUE = re.compile(r"""[(\s+~-]*(?:\.?\d|["']|(?:true|false|nullptr|sizeof|\w+_cast)\b)""")
_LAST_WORDS = re.compile(r"([\s*&]*)(\w+)(?:\s+(\w+))?")
_BUILT_IN_TYPE = re.compile(r"bool|char|short|int|long|float|double|auto|void|unsigned|\w+_t").fullmatch
_BEFORE_TYPES = ("const", "constexpr", "static", "typedef")
_AFTER_DECLARATOR = re.compile(r"\s*(?:=(?!=)|[;,\[{():}>])")
_ENUM_HEAD = re.compile(r"\benum\b[\w\s:]*\Z")


@dataclass(frozen=True, slots=True)
class Capture:
    name: str
    place: Place
    mask: int
    result: str


def captures(program: Program) -> Iterator[Capture]:
    for variant, outline in program.outlines:
        text = outline.text
        for start, span, expansion in variant.expansions(0, len(text)):
            end = variant.end_of_result(start)
            if _is_no_name(text[start:end]) and _is_declarator(text, start, end):
                name = next(span.source.tokens(expansion.start, span.end))
                yield Capture(name.text, span.source.place(name), variant.mask, as_written(expansion.tokens))


def _is_no_name(result: str) -> bool:
    """A value, or an expression in parentheses, as `max(int a, int b)` gives."""
    return bool(_VALUE.match(result)) or result.lstrip().startswith("( (")


def _is_declarator(text: str, start: int, end: int) -> bool:
    if not _AFTER_DECLARATOR.match(text, end):
        return False
    before = text[max(start - _CONTEXT, 0) : start].rstrip()
    if before.endswith(("{", ",")) or not before:
        return _is_enumerator(text, start)
    match = _LAST_WORDS.match(before[::-1])
    if not match:
        return False
    is_indirect, last, previous = bool(match[1].strip()), match[2][::-1], (match[3] or "")[::-1]
    if last in words.BEFORE_VALUES or last[0].isdigit():
        return False
    if (_BUILT_IN_TYPE(last) and last in words.KEYWORDS) or previous in _BEFORE_TYPES:
        return True
    is_value = bool(_VALUE.match(text, start, end)) and text[start:end].lstrip()[0] not in "(+-\"'"
    return not is_indirect and (bool(_BUILT_IN_TYPE(last)) or (is_value and not standard.is_upper_case(last)))


def _is_enumerator(text: str, start: int) -> bool:
    opener = text.rfind("{", 0, start)
    inside = text[opener + 1 : start]
    is_list = opener >= 0 and inside.rstrip()[-1:] in ("", ",") and not re.search("[;}]", inside)
    is_outermost = inside.count("(") == inside.count(")") and inside.count("<") - 2 * inside.count("<<") <= 0
    return is_list and is_outermost and bool(_ENUM_HEAD.search(text, max(opener - _CONTEXT, 0), opener))
