"""The values of the expressions that definitions are written with."""

from __future__ import annotations

import operator
import re
from collections import ChainMap
from collections.abc import Callable
from typing import TYPE_CHECKING

from archpp.ascend.operators.reading.opdef import OWN_METHODS, AiCoreConfig, OpDef, Recorder
from archpp.ascend.operators.reading.program import HostProgram, inward, name_of, part_of
from archpp.ascend.operators.reading.values import (
    FUNCTIONS,
    METHODS,
    NotUnderstoodError,
    Position,
    Value,
    bounded,
    copied,
)
from archpp.syntax.cpp.grammar import spelling
from archpp.wording import clipped

if TYPE_CHECKING:
    from tree_sitter import Node

Scope = ChainMap[str, Value]

_VENDOR_NAME = re.compile(r"(?:DT|FORMAT)_\w+|REQUIRED|OPTIONAL|DYNAMIC|VIRTUAL|ALL|DTYPE|FORMAT|SHAPE")
_ENUMERATORS = re.compile(r"\{(?:\s*ge::(?:DT|FORMAT)_\w+\s*,?)*\s*\}")
_QUALIFIED = re.compile(r"ge::(\w+)")
_LONGEST_QUOTE = 40
_MOST_STEPS = 300_000
_WORD_SIZE = 2**64
_UNARY: dict[str, Callable[[Value], Value]] = {"!": operator.not_, "-": operator.neg}
_BINARY: dict[str, Callable[[Value, Value], Value]] = {
    "+": operator.add,
    "-": operator.sub,
    "/": operator.floordiv,
    "%": operator.mod,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "&": operator.and_,
    "|": operator.or_,
    "*": lambda left, right: int(left) * int(right) % _WORD_SIZE,
}
_MISUSES = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)
"""Python's answers to an operation on values that are not what it is modelled for."""


class Expressions:
    """Each method `_KIND` gives the value of a node of that kind. A subclass supplies names and functions."""

    def __init__(self, program: HostProgram) -> None:
        self.program = program
        self.this = OpDef()
        self._steps = 0

    def value(self, node: Node, scope: Scope) -> Value:
        self._steps += 1
        try:
            if self._steps > _MOST_STEPS:
                raise NotUnderstoodError(f"it takes more than {_MOST_STEPS:,} steps")
            return getattr(self, f"_{node.type}")(node, scope)
        except NotUnderstoodError as error:
            error.node = error.node or node
            raise
        except _MISUSES:
            quote = clipped(" ".join(spelling(node).split()), _LONGEST_QUOTE)
            raise NotUnderstoodError(f"`{quote}` is not understood", node) from None

    def field(self, node: Node, name: str, scope: Scope) -> Value:
        return self.value(node.children_by_field_name(name)[0], scope)

    def items(self, node: Node, scope: Scope) -> list[Value]:
        if node.has_error:
            raise ValueError
        return [self.value(item, scope) for item in node.named_children]

    def outer(self, name: str) -> Value:
        """A variable or a function of the file. None if it declares no such name."""
        raise NotImplementedError

    def _identifier(self, node: Node, scope: Scope) -> Value:
        name = name_of(node)
        if name in scope:
            if isinstance(scope[name], NotUnderstoodError):
                raise scope[name]
            return scope[name]
        if not spelling(node).startswith(("ge::", "std::")) and (value := self.outer(name)) is not None:
            return value
        if _VENDOR_NAME.fullmatch(name) or name in self.program.enumerators:
            return name
        if name in self.program.aliases:
            return self.value(self.program.type_of(self.program.aliases[name]), scope)
        if name == "OpAICoreConfig":
            return lambda *soc: AiCoreConfig()
        if name in FUNCTIONS:
            return FUNCTIONS[name]
        raise NotUnderstoodError(f"{name} is declared in no file that was found")

    _qualified_identifier = _type_identifier = _template_function = _template_type = _identifier

    def _this(self, node: Node, scope: Scope) -> Value:
        return self.this

    def _true(self, node: Node, scope: Scope) -> Value:
        return node.type == "true"

    _false = _null = _true

    def _number_literal(self, node: Node, scope: Scope) -> Value:
        return int(spelling(node).rstrip("uUlL"), 0)

    def _string_literal(self, node: Node, scope: Scope) -> Value:
        return spelling(node)[1:-1]

    def _concatenated_string(self, node: Node, scope: Scope) -> Value:
        return "".join(self.items(node, scope))

    def _initializer_list(self, node: Node, scope: Scope) -> Value:
        text = spelling(node)
        # Nearly all of a definition is such lists, and a search is far quicker than a visit to each item.
        return _QUALIFIED.findall(text) if _ENUMERATORS.fullmatch(text) else self.items(node, scope)

    def _compound_literal_expression(self, node: Node, scope: Scope) -> Value:
        is_config = name_of(self.program.type_of(node)) == "OpAICoreConfig"
        return AiCoreConfig() if is_config else self.field(node, "value", scope)

    def _parenthesized_expression(self, node: Node, scope: Scope) -> Value:
        return self.items(node, scope)[-1]

    _comma_expression = _condition_clause = _pointer_expression = _parenthesized_expression
    _subscript_argument_list = _parameter_declaration = _parenthesized_expression

    def _cast_expression(self, node: Node, scope: Scope) -> Value:
        return self.field(node, "value", scope)

    def _conditional_expression(self, node: Node, scope: Scope) -> Value:
        chosen = "consequence" if self.field(node, "condition", scope) else "alternative"
        return self.field(node, chosen, scope)

    def _unary_expression(self, node: Node, scope: Scope) -> Value:
        return _UNARY[_sign(node)](self.field(node, "argument", scope))

    def _binary_expression(self, node: Node, scope: Scope) -> Value:
        sign, left = _sign(node), self.field(node, "left", scope)
        if sign in ("&&", "||"):
            return bool(self.field(node, "right", scope) if bool(left) == (sign == "&&") else left)
        return _combined(sign, left, self.field(node, "right", scope))

    def _sizeof_expression(self, node: Node, scope: Scope) -> Value:
        """In items, which is enough for `sizeof(a) / sizeof(a[0])`."""
        measured = self.items(node, scope)[0]
        return len(measured) if isinstance(measured, list) and "[" not in spelling(node) else 1

    def _subscript_expression(self, node: Node, scope: Scope) -> Value:
        return self.field(node, "argument", scope)[self.field(node, "indices", scope)]

    def _field_expression(self, node: Node, scope: Scope) -> Value:
        owner, name = self.field(node, "argument", scope), name_of(node.children_by_field_name("field")[0])
        if owner is self.this:
            return self.outer(name)
        [position] = self.program.members[name]
        return owner[position]

    def _assignment_expression(self, node: Node, scope: Scope) -> Value:
        value = copied(self.field(node, "right", scope))
        if sign := _sign(node)[:-1]:
            value = _combined(sign, self.field(node, "left", scope), value)
        self._store(node.children_by_field_name("left")[0], value, scope)
        return value

    def _update_expression(self, node: Node, scope: Scope) -> Value:
        [target] = node.named_children
        before = self.value(target, scope)
        after = _combined(_sign(node)[0], before, 1)
        self._store(target, after, scope)
        return before if target.start_byte == node.start_byte else after

    def _store(self, target: Node, value: Value, scope: Scope) -> None:
        if target.type == "subscript_expression":
            self.field(target, "argument", scope)[self.field(target, "indices", scope)] = value
        elif isinstance(held := self.value(target, scope), list):
            held[:] = value  # A reference may share it.
        else:
            name = spelling(target)
            innermost, *_ = (each for each in scope.maps if name in each)
            innermost[name] = value

    def _call_expression(self, node: Node, scope: Scope) -> Value:
        callee, written = node.named_children

        def arguments() -> list[Value]:
            return self.items(written, scope)

        if callee.type == "field_expression":
            owner, method = callee.named_children
            return self._method(self.value(owner, scope), name_of(method), arguments, method)
        if callee.type == "identifier" and spelling(callee) in OWN_METHODS:
            return self._method(self.this, spelling(callee), arguments, callee)
        if name_of(callee) == "get" and part_of(callee, "template_function"):
            return arguments()[0][self.template_argument(callee, 0, scope)]
        return self.value(callee, scope)(*arguments())

    def template_argument(self, node: Node, index: int, scope: Scope) -> Value:
        """A name among them is parsed as a type."""
        written = [each for part in inward(node) for each in part.children_by_field_name("arguments")]
        argument = written[0].named_children[index]
        return self.value(argument.child_by_field_name("type") or argument, scope)

    def _method(self, owner: Value, name: str, arguments: Callable[[], list[Value]], node: Node) -> Value:
        if owner is self.this and name in self.program.functions:
            return self.outer(name)(*arguments())
        if isinstance(owner, Recorder):
            return owner.call(name, arguments, node)
        return METHODS[name](owner, *arguments())


def _sign(node: Node) -> str:
    return spelling(node.children_by_field_name("operator")[0])


def _combined(sign: str, left: Value, right: Value) -> Value:
    if isinstance(left, list) and sign == "+":
        left = Position(left, 0)  # An array is a pointer to its first item.
    if isinstance(left, Position) and isinstance(right, int):
        return Position(left.items, _BINARY[sign](left.offset, right))
    result = _BINARY[sign](left, right)
    if isinstance(result, str | list):
        bounded(len(result))
    return result
