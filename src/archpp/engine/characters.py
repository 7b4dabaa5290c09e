"""What the characters and escape sequences inside a literal stand for."""

import re

from archpp.engine.dialect import Dialect
from archpp.engine.lexer import Fault, Token, is_universal_character
from archpp.workspace.encoding import decode, encode

_CHARACTER = re.compile(
    r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]+)|(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|(.))|(.)", re.DOTALL
)
_SIMPLE_ESCAPES = dict(zip("abefnrtvE", "\a\b\x1b\f\n\r\t\v\x1b", strict=True))


def code_units(literal: Token, inside: str, wide: bool, dialect: Dialect) -> list[int]:
    """The bytes or, for a wide literal, the code points of the text between its quotes."""
    units: list[int] = []
    for match in _CHARACTER.finditer(inside):
        octal, hexadecimal, universal, escaped, plain = match.groups()
        if octal or hexadecimal:
            units.append(int(octal, 8) if octal else int(hexadecimal, 16))
            continue
        if escaped in ("x", "u", "U"):
            raise Fault(f"\\{escaped} lacks its hexadecimal digits", literal)
        if universal and not is_universal_character(int(universal[1:], 16), basic=dialect.cpp):
            raise Fault(f"\\{universal} is not a valid universal character", literal)
        character = (
            chr(int(universal[1:], 16)) if universal else plain or _SIMPLE_ESCAPES.get(escaped, escaped)
        )
        if wide and "\udc80" <= character <= "\udcff":
            raise Fault("a wide literal must be written in UTF-8", literal)
        units += [ord(character)] if wide else encode(character)
    return units


def string_value(literal: Token, dialect: Dialect) -> str:
    """The text of a string literal that has no prefix."""
    return decode(bytes(unit & 0xFF for unit in code_units(literal, literal.text[1:-1], False, dialect)))
