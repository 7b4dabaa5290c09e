"""Evaluate a condition for all targets at once, where each of its macros stands for one number.

Most conditions are of that kind. Expanding and parsing one anew for each value would make a file with
hundreds of builds, and a `#if VARIANT == K` for each, cost their square in expansions.
"""

from collections.abc import Sequence
from functools import lru_cache

from archpp.engine.dialect import CONDITION_KEYWORDS, Dialect
from archpp.engine.expression import Node, Value, apply, literal_value, parse
from archpp.engine.lexer import Fault, Token, is_name
from archpp.engine.table import MacroTable, partition

Values = dict[Value, int]
"""The targets that get each value."""

_MOST_ALIASES = 8
_FALSE, _TRUE = Value(0), Value(1)


class _NotNumeric(Exception):  # noqa: N818 - control flow, not an error
    """Only expanding the condition can tell."""


def unexpanded_nodes(tokens: Sequence[Token], dialect: Dialect) -> list[Node]:
    """The condition as it is written. Empty if that has a call, or is no expression."""
    try:
        postfix = parse(tokens, dialect)
    except Fault:
        return []
    return (
        [] if any(node.op == "call" or node.token.text in ("true", "false") for node in postfix) else postfix
    )


def holds_on(postfix: Sequence[Node], table: MacroTable, mask: int) -> int | None:
    """The targets on which it is true. None if a macro is more than a number, or something is at fault."""
    stack: list[Values] = []
    try:
        for node in postfix:
            if count := len(node.operands):
                stack[-count:] = [_applied(node, stack[-count:])]
            elif node.op == "name":
                stack.append(_values_of(node.token.text, table, mask, _MOST_ALIASES))
            elif node.op == "defined":
                defined = table.defined_on(node.token.text)
                stack.append({_TRUE: mask & defined, _FALSE: mask & ~defined})
            else:
                stack.append({node.value: mask})
    except (_NotNumeric, Fault):
        return None
    return sum(targets for value, targets in stack[0].items() if value.number)


def _applied(node: Node, operands: Sequence[Values]) -> Values:
    combinations: list[tuple[tuple[Value, ...], int]] = [((it,), held) for it, held in operands[0].items()]
    for values in operands[1:]:
        combinations = [
            ((*earlier, value), both)
            for earlier, held in combinations
            for value, targets in values.items()
            if (both := held & targets)
        ]
    results: Values = {}
    for combination, targets in combinations:
        if (result := apply(node, combination)).division_by_zero:
            raise _NotNumeric
        results[result] = results.get(result, 0) | targets
    return results


def _values_of(name: str, table: MacroTable, mask: int, aliases: int) -> Values:
    values: Values = {}
    for targets, macro in partition(table.read(name), mask):
        if macro is None:
            found = {_FALSE: targets}
        elif not (word := macro.only_word) or word in CONDITION_KEYWORDS or not aliases:
            raise _NotNumeric
        elif (number := _number(word)) is None:
            found = _values_of(word, table, targets, aliases - 1)
        else:
            found = {number: targets}
        for value, held in found.items():
            values[value] = values.get(value, 0) | held
    return values


@lru_cache(maxsize=4096)
def _number(word: str) -> Value | None:
    """None for a name. Characters and the suffix `z` are left out, since they depend on the dialect."""
    if is_name(word):
        return None
    if not word[0].isdigit() or "z" in word.lower():
        raise _NotNumeric
    return literal_value(Token(word))
