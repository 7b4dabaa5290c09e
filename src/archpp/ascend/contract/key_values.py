"""Evaluate an expression of host code for one declared chip and data type.

A value that is no constant is either up to the operator's caller or unknown. Each way of a condition that is
up to the caller is a *choice*, and has a bit of its own.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from archpp.ascend.operators.reading.program import (
    callee,
    child,
    name_of,
)
from archpp.engine.expression import COMPARISONS
from archpp.engine.limits import LimitExceeded
from archpp.syntax.constant import evaluate
from archpp.syntax.cpp.grammar import spelling

if TYPE_CHECKING:
    from tree_sitter import Node

MOST_CASES = 4096
FROM_CALLER = re.compile(r"Get(?:ShapeSize|Dim|DimNum|AttrPointer|Int|Bool|OptionalInput\w+)")
"""The toolkit's functions that give shapes, attributes and optional inputs."""
_SIZED_INTEGER = re.compile(r"(?:std::)?(u?)int(8|16|32|64)_t")
_WIDTHS = {"auto": 64, "size_t": 64, "int": 31, "unsigned": 32, "unsigned int": 32, "bool": 1}
_DECLARED = re.compile(r"(?:\w+::)*(?:(DT_\w+)|SocVersion::(\w+)|NpuArch::DAV_(\w+))")
WRAPPERS = ("parenthesized_expression", "argument_list", "initializer_list")


class Launch(NamedTuple):
    """A chip and a data type that the operator declares."""

    soc: str
    arch: str
    data_type: str | None
    """Of all the operands whose types the function tests. None if they never agree."""


class Open(Enum):
    """A value that is not a constant."""

    SIZE = auto()
    """A number that is up to the operator's caller, such as the length of an input."""
    FLAG = auto()
    """The same, but 0 or 1."""
    UNKNOWN = auto()


Value = int | Open
Variables = Mapping[str, Value]
Cases = list[tuple[Value, int]]
"""The values of an expression, each with a mask of the choices that give it."""


class Evaluator:
    """Evaluates expressions for one launch, and numbers the choices that it meets."""

    def __init__(self, launch: Launch, constants: Mapping[str, int]) -> None:
        self._launch = launch
        self.has_asked_launch = False
        self._constants = constants
        self.choices: dict[tuple[int, bool], int] = {}
        """A bit for each way of each condition that is up to the caller. The lowest bit is left free."""

    def choice(self, node: Node, way: bool, condition: Value) -> int:
        is_free = condition in (Open.SIZE, Open.FLAG)
        return self.choices.setdefault((node.id, way), 2 << len(self.choices)) if is_free else 0

    def cases(self, node: Node | None, values: Variables) -> Cases:
        while node and node.type in WRAPPERS and node.named_child_count == 1:
            node = node.named_children[0]
        if node is None:
            return [(Open.UNKNOWN, 0)]
        match node.type:
            case "number_literal" | "true" | "false":
                return [(_computed(spelling(node)), 0)]
            case "identifier" if spelling(node) in values:
                return [(values[spelling(node)], 0)]
            case "identifier" | "qualified_identifier":
                return [(self._constants.get(name_of(node), Open.UNKNOWN), 0)]
            case "conditional_expression":
                return self._conditional(node, values)
            case "binary_expression":
                return self.binary(
                    child(node, "operator").type, child(node, "left"), child(node, "right"), values
                )
            case "unary_expression" if child(node, "operator").type == "!":
                return [(_applied("==", it, 0), on) for it, on in self.cases(child(node, "argument"), values)]
            case "pointer_expression":
                return [(fitted(it, 0), on) for it, on in self.cases(child(node, "argument"), values)]
            case "cast_expression" | "call_expression" if width := cast_width(node):
                return [(fitted(it, width), on) for it, on in self.cases(node.named_children[-1], values)]
            case "call_expression" if FROM_CALLER.fullmatch(callee(node)):
                return [(Open.SIZE, 0)]
        return [(Open.UNKNOWN, 0)]

    def numbers(self, node: Node, values: Variables) -> Cases:
        """The same as `cases`, with each flag as a choice between 0 and 1."""
        numbers: Cases = []
        for value, on in self.cases(node, values):
            ways = (False, True) if value is Open.FLAG else ()
            numbers += [(int(way), on | self.choice(node, way, value)) for way in ways] or [(value, on)]
        return numbers

    def binary(self, operator: str, left: Node, right: Node, values: Variables) -> Cases:
        if operator in ("==", "!=") and (named := _named(left) or _named(right)):
            return [(_applied(operator, self._is_launched(named), 1), 0)]
        operand = self.cases if operator in ("&&", "||") else self.numbers
        lefts, rights = operand(left, values), operand(right, values)
        if len(lefts) * len(rights) > MOST_CASES:
            raise LimitExceeded(f"an expression has more than {MOST_CASES:,} values")
        return _merged(
            (_applied(operator, one, other), on | also) for one, on in lefts for other, also in rights
        )

    def _conditional(self, node: Node, values: Variables) -> Cases:
        arms = {
            way: self.cases(node.child_by_field_name(field), values)
            for way, field in ((True, "consequence"), (False, "alternative"))
        }
        return _merged(
            # An arm that an unknown condition guards may never be taken, so its own choices do not count.
            (value, on | self.choice(node, way, condition) | (0 if condition is Open.UNKNOWN else inner))
            for condition, on in self.cases(child(node, "condition"), values)
            for way in ([bool(condition)] if isinstance(condition, int) else arms)
            for value, inner in arms[way]
        )

    def _is_launched(self, named: re.Match[str]) -> Value:
        soc, arch, data_type = self._launch
        self.has_asked_launch = True
        if named[1]:
            return int(named[1] == data_type) if data_type else Open.UNKNOWN
        return int(named[2].lower() == soc if named[2] else named[3] == arch)


def _named(node: Node) -> re.Match[str] | None:
    """The data type, the SoC or the architecture that a node names."""
    return _DECLARED.fullmatch("".join(spelling(node).split())) if node.type.endswith("identifier") else None


def _merged(cases: Iterable[tuple[Value, int]]) -> Cases:
    merged: dict[Value, int] = {}
    for value, choices in cases:
        merged[value] = merged.get(value, 0) | choices
    return list(merged.items())


def _applied(operator: str, left: Value, right: Value) -> Value:
    if isinstance(left, int) and isinstance(right, int):
        return _computed(f"left {operator} right", left=left, right=right)
    operands = {left, right}
    if operator in ("&&", "||"):
        if any(isinstance(each, int) and bool(each) == (operator == "||") for each in operands):
            return int(operator == "||")
        return Open.UNKNOWN if Open.UNKNOWN in operands else Open.FLAG
    # Types and chips are told apart by equality. What is ordered or divided is taken to be a size.
    is_free = bool(operands & {Open.SIZE, Open.FLAG}) or operator in ("<", "<=", ">", ">=", "%")
    return Open.UNKNOWN if not is_free else Open.FLAG if operator in COMPARISONS else Open.SIZE


def _computed(expression: str, **names: int) -> Value:
    """The value of an expression. A negative one is unknown, so that signedness never matters."""
    number = evaluate(expression, names)
    return Open.UNKNOWN if number is None or number < 0 else number


def fitted(value: Value, width: int) -> Value:
    """A value as a type of some width holds it. Only an integer type has a width."""
    if isinstance(value, int):
        return value if width and not value >> width else Open.UNKNOWN
    return Open.FLAG if value is Open.SIZE and width == 1 else value


def width_of(kind: str) -> int:
    """The bits that a type has for a number that is not negative. 0 if it is no integer type."""
    sized = _SIZED_INTEGER.fullmatch(kind)
    return int(sized[2]) - (not sized[1]) if sized else _WIDTHS.get(kind, 0)


def cast_width(node: Node) -> int:
    """That of the type in `(T)x`, `T(x)` or `static_cast<T>(x)`."""
    return width_of(spelling(node.named_children[0]).removeprefix("static_cast").strip("<> "))
