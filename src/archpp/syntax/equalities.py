"""Where a file tests a name for being equal, or unequal, to a number."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from archpp.engine.expression import literal_value
from archpp.engine.lexer import Fault, Token
from archpp.engine.logic import name_comparison
from archpp.engine.source import Place
from archpp.syntax.conditionals import Conditionals
from archpp.syntax.expansion import ExpandedCondition

_NO_OPERATOR_AFTER = r"(?![\w']|[\s)]*[-+*/%<>])"
_OPERATOR_BEFORE = re.compile(r"(?:[\w.]|[-+*/%<>~][\s(]*)\Z")
_LOOK_BACK = 40


@dataclass(frozen=True)
class Equality:
    name: str
    number: int
    place: Place
    """The number as it is written or, if a macro supplies it, the test."""
    is_written: bool = True
    origin: Place | None = None
    """The number in that macro's body."""


def equalities_in(condition: ExpandedCondition, names: Collection[str]) -> Iterator[Equality]:
    """One that a macro's body spells in full belongs to that macro, and is left out."""
    for node in condition.nodes:
        comparison = name_comparison(node) if node.op in ("==", "!=") else None
        if comparison and comparison[0].token.text in names:
            name, number, value = comparison[0].token, comparison[2].token, comparison[2].value.number
            origin = condition.origin(number)
            if origin and condition.is_written(number):
                yield Equality(name.text, value, origin)
            elif not _in_one_directive(condition.origin(name), origin):
                yield Equality(name.text, value, condition.place(node), False, origin)


def _in_one_directive(one: Place | None, other: Place | None) -> bool:
    if not (one and other and one.source is other.source):
        return False
    return one.source.code.find("\n", *sorted((one.start, other.start))) < 0


def equalities_outside_conditions(conditionals: Conditionals, names: tuple[str, ...]) -> Iterator[Equality]:
    """In macros' bodies and in C++."""
    source = conditionals.source
    for test in _written_tests(source.code, names):
        is_operand = _OPERATOR_BEFORE.search(source.code, max(test.start() - _LOOK_BACK, 0), test.start())
        if not is_operand and not conditionals.at(test.start()):
            with suppress(Fault):
                number = literal_value(Token(test["number"])).number
                yield Equality(test["name"], number, Place(source, *test.span("number")))


def _written_tests(code: str, names: tuple[str, ...]) -> Iterator[re.Match[str]]:
    if any(name in code for name in names):
        name_first, name_last, number_first = _patterns(names)
        yield from name_first.finditer(code)
        if name_last.search(code):  # It is rare, and trying every number is slow.
            yield from number_first.finditer(code)


@cache
def _patterns(names: tuple[str, ...]) -> list[re.Pattern[str]]:
    name, number, equals = f"(?P<name>{'|'.join(names)})", r"(?P<number>\d[\w']*)", r"[\s)]*[=!]=[\s(]*"
    tests = (name + equals + number, rf"=[\s(]*{name}", rf"(?<![\w.]){number}{equals}{name}")
    return [re.compile(test + _NO_OPERATOR_AFTER) for test in tests]
