"""Promises about meaning rather than spelling, which pycparser reads back from the preprocessed text."""

import re
from collections.abc import Sequence
from functools import lru_cache

from pycparser import c_generator, c_parser

from archpp.ascend.generate.probe import Promise, spaced
from archpp.ascend.generate.pycparser_constant import evaluate
from archpp.ascend.macros import KEY_VARIABLE


def holds_for_keys(keys: Sequence[int], fixed_key: int | None = None) -> Promise:
    """A condition that is true for these tiling keys alone. The build may have fixed the key already."""

    def truth(output: str) -> str:
        condition = " ".join(output.split())
        for key in range(max(keys) + 2) if fixed_key is None else [fixed_key]:
            value = _value(condition, key if fixed_key is None else None)
            if value is None:
                return f"gives `{condition}`, which pycparser cannot read as a condition on the key"
            if bool(value) != (key in keys):
                return f"gives `{condition}`, which is {'true' if value else 'false'} for key {key}"
        return ""

    return truth


def is_a_count(output: str) -> str:
    value = _value(output, None)
    return "" if value is not None and value >= 0 else f"gives `{output.strip()}`, which is no count"


def enumerates(enum: str, names: Sequence[str]) -> Promise:
    """A one-byte enum that numbers these names from 0."""

    def numbered(output: str) -> str:
        # C has no base types, so pycparser is given just the braces.
        match = re.search(rf"\benum {enum} : uint8_t (\{{[^}}]*\}})", spaced(output))
        values = _enumerators(match[1]) if match else None
        if values is None:
            return f"declares no `enum {enum} : uint8_t` that pycparser can read"
        for number, name in enumerate(names):
            if values.get(name) != number:
                return f"must give {name} the value {number}, but gives it {values.get(name, 'none')}"
        return ""

    return numbered


@lru_cache(maxsize=1024)
def _value(expression: str, key: int | None) -> int | None:
    return evaluate(expression, {} if key is None else {KEY_VARIABLE: key})


@lru_cache(maxsize=16)
def _enumerators(braces: str) -> dict[str, int] | None:
    try:
        [declaration] = c_parser.CParser().parse(f"enum probed {braces};").ext
    except c_parser.ParseError:
        return None
    values: dict[str, int] = {}
    value: int | None = 0
    for enumerator in declaration.type.values.enumerators:
        if enumerator.value:
            value = evaluate(c_generator.CGenerator().visit(enumerator.value), values)
        if value is None:
            return None
        values[enumerator.name] = value
        value += 1
    return values
