"""What an expression is worth in one call of a function, as far as that is certain.

clang folds what is constant by the rules of C++. This adds what a call knows besides: the arguments that it
was given, local variables that never change, and what other calls return.
"""

import operator
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from typing import NamedTuple

from archpp.compiler import cursors
from archpp.compiler.cursors import Cursor, Kind, Type, TypeKind

EVERY_CASE = -1


class Pointer(NamedTuple):
    """An address in the memory that a parameter of the entry points to."""

    parameter: int


class Truth(NamedTuple):
    """The cases in which a condition surely holds, and those in which it surely fails."""

    holds: int
    fails: int


class Selector(Enum):
    VALUE = "the value of the variable that tells the cases apart"


Value = int | Pointer | Truth | Selector | None
"""None is unknown."""

_UNKNOWN = Truth(0, 0)
_DEEPEST = 48
_ARITHMETIC: dict[str, Callable[[int, int], int | None]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    # Python rounds negative quotients the other way.
    "/": lambda left, right: left // right if left >= 0 < right else None,
    "%": lambda left, right: left % right if left >= 0 < right else None,
    "<<": lambda left, right: left << right if 0 <= right < 64 else None,
    ">>": lambda left, right: left >> right if 0 <= right < 64 else None,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


class Evaluator:
    def __init__(self, selector: str, result_of: Callable[[Cursor, "Arguments"], Value]) -> None:
        """`result_of` evaluates a call."""
        self._selector = selector
        self._cases: dict[int, int] = {}
        """The mask of the cases for each value of the selector."""
        self.has_tested_selector = False
        """Until then, all that it has worked out holds for any cases."""
        self._result_of = result_of
        self._changeable: dict[int, set[int]] = {}
        self._depth = 0

    def choose_cases(self, values: Iterable[int]) -> None:
        """Give the value of the selector in each case."""
        self._cases = {}
        for bit, value in enumerate(values):
            self._cases[value] = self._cases.get(value, 0) | 1 << bit

    def value(self, expression: Cursor, arguments: "Arguments", may_fold: bool = True) -> Value:
        if expression.kind not in Kind.EXPRESSIONS or self._depth > _DEEPEST:
            return None
        if may_fold and (folded := cursors.constant(expression)) is not None:
            return folded
        self._depth += 1
        found = self._unfolded(expression, arguments)
        self._depth -= 1
        return _converted(found, cursors.type_of(expression)) if isinstance(found, int) else found

    def truth(self, condition: Cursor, arguments: "Arguments") -> Truth:
        return _truth(self.value(condition, arguments))

    def equality(self, left: Value, right: Value) -> Truth:
        if isinstance(left, int) and isinstance(right, int):
            return _truth(left == right)
        number = right if left is Selector.VALUE else left if right is Selector.VALUE else None
        if not isinstance(number, int):
            return _UNKNOWN
        self.has_tested_selector = True
        return Truth(self._cases.get(number, 0), ~self._cases.get(number, 0))

    def _unfolded(self, expression: Cursor, arguments: "Arguments") -> Value:
        kind = expression.kind
        if kind == Kind.NAME:
            return self._variable(cursors.referenced(expression), arguments)
        if kind == Kind.CALL:
            return self._result_of(expression, arguments)
        if kind in Kind.CONVERSIONS:
            operands = cursors.children(expression)
            is_plain = len(operands) == 1 or (operands and kind != Kind.IMPLICIT)
            # If the operand were a constant, its conversion would have been one too.
            return self.value(operands[-1], arguments, may_fold=False) if is_plain else None
        if kind == Kind.BINARY:
            return self._binary(expression, arguments)
        if kind == Kind.UNARY:
            return self._unary(expression, arguments)
        if kind == Kind.CHOICE:
            condition, first, second = cursors.children(expression)
            holds, fails = self.truth(condition, arguments)
            if EVERY_CASE in (holds, fails):
                return self.value(first if holds else second, arguments)
        return None

    def _variable(self, variable: Cursor, arguments: "Arguments") -> Value:
        if variable.kind == Kind.PARAMETER:
            found = arguments.get(variable.identity)
        elif variable.kind != Kind.VARIABLE:
            return None
        elif cursors.is_global(variable):
            return Selector.VALUE if cursors.name_of(variable) == self._selector else None
        else:
            found = self.value(cursors.initializer(variable), arguments)
        return None if found is None or self._may_change(variable) else found

    def _may_change(self, variable: Cursor) -> bool:
        if cursors.is_const(cursors.type_of(variable)):
            return False
        function = cursors.parent(variable)
        if function.identity not in self._changeable:
            self._changeable[function.identity] = cursors.changeable_variables(function)
        return variable.identity in self._changeable[function.identity]

    def _unary(self, expression: Cursor, arguments: "Arguments") -> Value:
        sign = cursors.sign(expression)
        if sign not in ("!", "-"):
            return None
        operand = self.value(cursors.children(expression)[0], arguments)
        if sign == "-":
            return -operand if isinstance(operand, int) else None
        holds, fails = _truth(operand)
        return _value(Truth(fails, holds))

    def _binary(self, expression: Cursor, arguments: "Arguments") -> Value:
        sign = cursors.sign(expression)
        operands = cursors.children(expression)
        if sign in ("&&", "||"):
            first, second = (self.truth(each, arguments) for each in operands)
            if sign == "&&":
                return _value(Truth(first.holds & second.holds, first.fails | second.fails))
            return _value(Truth(first.holds | second.holds, first.fails & second.fails))
        if sign not in _ARITHMETIC or (left := self.value(operands[0], arguments)) is None:
            return None
        if isinstance(left, Pointer):
            return left if sign == "+" else None
        right = self.value(operands[1], arguments)
        if isinstance(left, int) and isinstance(right, int):
            return _ARITHMETIC[sign](left, right)
        holds, fails = self.equality(left, right)
        return _value(
            Truth(holds, fails) if sign == "==" else Truth(fails, holds) if sign == "!=" else _UNKNOWN
        )


Arguments = Mapping[int, Value]
"""By the identity of the parameter."""


def _truth(value: Value) -> Truth:
    if isinstance(value, int):
        return Truth(EVERY_CASE, 0) if value else Truth(0, EVERY_CASE)
    return value if isinstance(value, Truth) else _UNKNOWN


def _value(truth: Truth) -> Value:
    if EVERY_CASE in truth:
        return int(truth.holds == EVERY_CASE)
    return None if truth == _UNKNOWN else truth


def _converted(number: int, target: Type) -> int | None:
    if target.kind == TypeKind.BOOL:
        return int(bool(number))
    if target.kind == TypeKind.ENUM:
        return number
    if target.kind not in TypeKind.UNSIGNED and target.kind not in TypeKind.SIGNED:
        return None
    count: int = 2 ** (8 * cursors.size_of(target))
    lowest = -count // 2 if target.kind in TypeKind.SIGNED else 0
    return (number - lowest) % count + lowest
