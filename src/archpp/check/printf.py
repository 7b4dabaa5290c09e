"""Which callees take a printf format, and how many arguments a format asks for."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from archpp.engine.dialect import Dialect
from archpp.engine.facts import TextPolicy
from archpp.engine.lexer import Token, is_string, unquote
from archpp.engine.macro import Macro
from archpp.engine.preprocessor import parse_definition
from archpp.engine.source import Source
from archpp.project.settings import Settings

PRINTF_FAMILY = {
    **dict.fromkeys(("printf", "printf_s"), 1),
    **dict.fromkeys(("fprintf", "fprintf_s", "sprintf", "asprintf", "dprintf"), 2),
    **dict.fromkeys(("snprintf", "sprintf_s"), 3),
    "snprintf_s": 4,
}

_CONVERSION = re.compile(
    r"%(?:[%m]|[-+ #0']*(\*|\d*)(?:\.(\*|\d*))?(?:hh?|ll?|[jztLq])?([diouxXeEfFgGaAcspn]))|(%)"
)
_ATTRIBUTE = re.compile(r"format_*\s*\(\s*_*(?:gnu_)?printf_*\s*,(?:\s*(\d{1,3})\s*,\s*(\d{1,3})\s*\))?")
_POSITIONS = r"(?:\s*\(\s*(\d{1,3})\s*,\s*(\d{1,3})\s*\))?"
_DEFINE = re.compile(r"\s*#\s*define\s+(\w+)(?:\([^()]*\))?\s*(?:__attribute__|\[\[)")
_VARIADIC_DECLARATION = re.compile(r"([A-Za-z_]\w*)\s*\)?\s*\(((?:[^()]|\([^()]*\))*?),\s*\.\.\.\s*\)")
_DECLARATION_REACH = 1000


def format_positions(settings: Settings) -> dict[str, int]:
    """Callees known by name, with the position of the format among their arguments, counted from 1."""
    return {**PRINTF_FAMILY, **settings.platform.log_macros, **settings.log_macros}


def watching(policy: TextPolicy, names: Iterable[str], targets: int) -> TextPolicy:
    """Record the calls of these names. One that is no macro becomes a macro that gives itself back."""
    identities = {name: ((targets, _identity(name)),) for name in names}
    return replace(
        policy, watched=policy.watched | identities.keys(), fallback={**identities, **policy.fallback}
    )


@cache
def _identity(name: str) -> Macro | None:
    return parse_definition(f"{name}(...)", f"{name}(__VA_ARGS__)", Dialect())[1]


def is_function(macro: Macro) -> bool:
    return macro is _identity(macro.name)


def attribute_macros(source: Source) -> frozenset[str]:
    """Macros that stand for a `format(printf, ...)` attribute, such as `PRINTF_LIKE(1, 2)`."""
    code = source.code
    lines = (code[code.rfind("\n", 0, each.start()) + 1 : each.start()] for each in _ATTRIBUTE.finditer(code))
    return frozenset(define[1] for define in map(_DEFINE.match, lines) if define)


def declared_formats(source: Source, macros: frozenset[str]) -> dict[str, int]:
    """The functions and function pointers with a `format(printf, ...)` attribute, or one of `macros`."""
    code, declared = source.code, {}
    patterns = [_ATTRIBUTE, *(re.compile(rf"\b{name}\b{_POSITIONS}") for name in macros if name in code)]
    for attribute in (each for pattern in patterns for each in pattern.finditer(code)):
        before = code[max(attribute.start() - _DECLARATION_REACH, 0) : attribute.start()]
        after = code[attribute.end() : attribute.end() + _DECLARATION_REACH]
        if before.rpartition("\n")[2].lstrip().startswith("#") or not _values_follow_format(attribute):
            continue
        statement = re.split("[;{}]", before)[-1] + " " + re.split("[;{}]", after)[0]
        # Counting back from the `...` also serves members, whose attribute counts `this`.
        if declaration := _VARIADIC_DECLARATION.search(re.sub(r"(?m)^\s*#.*", "", statement)):
            declared[declaration[1]] = re.sub(r"<[^<>]*>|\([^()]*\)", "", declaration[2]).count(",") + 1
    return declared


def _values_follow_format(attribute: re.Match[str]) -> bool:
    """Positions that are not written as numbers are taken to be the usual ones."""
    return not attribute[1] or int(attribute[2]) == int(attribute[1]) + 1


def conversions(argument: Sequence[Token]) -> int | None:
    """How many arguments a format consumes. None unless it is a literal, and all of it is understood."""
    pieces = []
    for token in argument:
        if is_string(token.text):
            pieces.append(unquote(token.text))
        elif re.fullmatch(r"PRI[diouxX]\w+", token.text):
            pieces.append("d")
        else:
            return None
    found = _CONVERSION.findall("".join(pieces))
    if not pieces or any(stray for *_, stray in found):
        return None
    return sum((width == "*") + (precision == "*") + bool(letter) for width, precision, letter, _ in found)
