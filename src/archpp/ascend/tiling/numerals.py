"""What a number means to the compiler, as opposed to the digits that the build sees in it."""

import re
from collections.abc import Mapping

from archpp.syntax.constant import evaluate

KEY_BITS = 64

_DECIMAL = re.compile(r"(0|[1-9][0-9]*)[uUlL]{0,3}")
_NAME = re.compile(r"(?<![\w'])[A-Za-z_]\w*\b(?!\s*::)")
_MOST_DIGITS = 100
_KEYWORDS = frozenset(("true", "false", "and", "or", "not", "xor", "bitand", "bitor", "compl", "not_eq"))


def read_digits(digits: str) -> int:
    """Python refuses to convert thousands of digits. The first hundred are just as far out of range."""
    return int(digits[:_MOST_DIGITS])


def plain_decimal(spelling: str) -> int | None:
    match = _DECIMAL.fullmatch(spelling)
    return read_digits(match[1]) if match else None


def meaning(spelling: str, constants: Mapping[str, int]) -> int | None:
    plain = plain_decimal(spelling)
    return evaluate(spelling, constants) if plain is None else plain


def names_in(spelling: str) -> list[str]:
    """The names in an expression, without their qualifiers."""
    return [name for name in _NAME.findall(spelling) if name not in _KEYWORDS]


def first_name(spelling: str) -> str:
    return next(iter(names_in(spelling)), "")
