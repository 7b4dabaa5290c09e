"""Find the macros that replace a name where it is being declared.

The text as written gives the candidates, and most files have none. Only then is it worth expanding the
headers' text, to see on which targets the macro is really in force there.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from archpp.engine.facts import Expansion, Span, Unit
from archpp.engine.lexer import as_written
from archpp.engine.source import Place, Source
from archpp.engine.table import Bindings, bound_among
from archpp.syntax.cpp.words import BEFORE_VALUES, occurrences

_CONTEXT = 200
_LONGEST_CHAIN = 8
"""Of macros that each stand for the next."""
_VALUE = re.compile(r"""[(\s+~-]*(?:\.?\d|["']|(?:true|false|nullptr|sizeof|\w+_cast)\b)|\( ?\(""")
"""Or an expression in parentheses, as `max(int a, int b)` gives."""
_CALL = re.compile(r"[\w:]+(?:<[^;{}]*>)? ?\(.*\)\Z")
_AFTER_DECLARATOR = re.compile(r"\s*(?:=(?!=)|[;,\[{():}>])")
_AFTER_VARIABLE = re.compile(r"\s*(?:=(?!=|\s*(?:default|delete)\b)|[,\[)}])")
"""What cannot follow the declarator of a function, or is never meant to."""
_LAST_WORDS = re.compile(r"([\s*&]*)(\w+)(?:\s+(\w+))?")
_BUILT_IN_TYPE = re.compile(r"bool|char|short|int|long|float|double|auto|void|unsigned").fullmatch
_STANDARD_TYPE = re.compile(r"(?:u?int(?:\d+|ptr|max)|size|ptrdiff)_t").fullmatch
_BEFORE_TYPES = ("const", "constexpr", "static", "typedef")
_TYPE_NAME = re.compile(r"\b(?:struct|class|union|enum|using)\s+(?=(\w+))")
_ENUM_HEAD = re.compile(r"\benum\b[\w\s:]*\Z")


@dataclass(frozen=True, slots=True)
class Capture:
    name: str
    place: Place
    mask: int
    result: str
    definitions: Sequence[Place] = ()


class Captures(list[Capture]):
    """Those in a file and in its project's headers."""


def candidates(source: Source, macros: Bindings) -> list[int]:
    """The offsets at which a macro that may give no name stands as if it were being declared."""
    names = [name for name in bound_among(source.words(), macros) if _may_give_no_name(name, macros)]
    return [offset for name in sorted(names) for offset in source.kept(_declared_at, name)]


def captures_at(unit: Unit, source: Source, offsets: Sequence[int]) -> Iterator[Capture]:
    """`unit` has the text around the offsets expanded."""
    wanted = set(offsets)
    for span in (each for each in unit.spans if each.source is source):
        for use in span.expansions:
            if use.start in wanted and _is_capture(span, use):
                name = next(source.tokens(use.start, span.end))
                yield Capture(name.text, source.place(name), use.mask, as_written(use.tokens))


def _may_give_no_name(name: str, macros: Bindings, depth: int = 0) -> bool:
    bodies = (macro.text for _, macro in macros.get(name, ())) if depth < _LONGEST_CHAIN else ()
    return any(
        _VALUE.match(body) or _CALL.match(body) or _may_give_no_name(body.strip("()"), macros, depth + 1)
        for body in bodies
    )


def _declared_at(source: Source, name: str) -> list[int]:
    code = source.code
    return [
        offset
        for offset in occurrences(name, code)
        if _AFTER_DECLARATOR.match(code, offset + len(name))
        and (_type_before(source, offset) is not None or _is_enumerator(code, offset))
        and not source.in_directive(offset)
    ]


def _is_capture(span: Span, use: Expansion) -> bool:
    source, result = span.source, as_written(use.tokens)
    if not _AFTER_DECLARATOR.match(source.code, use.end):
        return False
    type_start = _type_before(source, use.start)
    expanded = {each.start for each in span.expansions}
    if type_start is not None and (type_start < span.start or type_start in expanded):
        return False  # What seemed a type belongs to a directive, or is itself a macro.
    if _VALUE.match(result):
        return True
    is_object_like = source.code[use.end - 1] != ")"
    statement = re.split("[;{}]", source.code[max(use.start - _CONTEXT, 0) : use.start])[-1]
    is_variable = _AFTER_VARIABLE.match(source.code, use.end) and "virtual" not in statement.split()
    return bool(is_object_like and is_variable and _CALL.match(result))


def _type_before(source: Source, offset: int) -> int | None:
    """The offset of the word before a name, if that is surely a type."""
    match = _LAST_WORDS.match(source.code[max(offset - _CONTEXT, 0) : offset][::-1])
    if not match:
        return None
    is_indirect, last, previous = bool(match[1].strip()), match[2][::-1], (match[3] or "")[::-1]
    if last in BEFORE_VALUES or last[0].isdigit():
        return None
    is_type = _BUILT_IN_TYPE(last) or _STANDARD_TYPE(last) or previous in _BEFORE_TYPES
    if is_type or (not is_indirect and last in source.kept(_type_names)):
        return offset - match.end(2)
    return None


def _type_names(source: Source) -> set[str]:
    return set(_TYPE_NAME.findall(source.code))


def _is_enumerator(code: str, start: int) -> bool:
    if not code[max(start - _CONTEXT, 0) : start].rstrip().endswith(("{", ",")):
        return False
    opener = code.rfind("{", 0, start)
    if not _ENUM_HEAD.search(code, max(opener - _CONTEXT, 0), max(opener, 0)):
        return False
    inside = code[opener + 1 : start]
    is_outermost = inside.count("(") == inside.count(")") and inside.count("<") - 2 * inside.count("<<") <= 0
    return is_outermost and not re.search("[;}]", inside)
