"""Follow a constructor through its statements, and through the functions that it calls."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from archpp.ascend.operators.reading.expressions import Expressions, Scope
from archpp.ascend.operators.reading.opdef import OWN_METHODS, AiCoreConfig, Recorder
from archpp.ascend.operators.reading.program import HostProgram, declarators, name_of, part_of
from archpp.ascend.operators.reading.values import (
    NotUnderstoodError,
    Value,
    braced,
    copied,
    iterated,
    sequence,
)
from archpp.engine.lexer import WORD
from archpp.syntax.cpp.grammar import spelling

if TYPE_CHECKING:
    from tree_sitter import Node

_INDIRECT = ("reference_declarator", "pointer_declarator")
_ENUMERATOR_LIST = re.compile(r"[\w:]*(?:vector|array)<[\w:]*(?:DataType|Format)\b[^<>]*>")


class _Jump(NamedTuple):
    """How a statement ended, if not by running to its end."""

    keyword: str
    value: Value = None


class Interpreter(Expressions):
    """The value of a statement is its `_Jump`, or None."""

    def __init__(self, program: HostProgram) -> None:
        super().__init__(program)
        self._variables: dict[str, Value] = {}

    def construct(self, constructor: Node) -> None:
        self.value(constructor, ChainMap())

    def _function_definition(self, node: Node, scope: Scope) -> None:
        """As `OP_ADD` does, it passes the operator's constructor its own name."""
        self._call(node, scope, name_of(node))

    def outer(self, name: str) -> Value:
        if name in self.program.functions:
            return partial(self._call_overload, name)
        if name not in self._variables and (declared := self.program.variables.get(name)):
            if len({spelling(declarator) for _, declarator in declared}) > 1:
                raise NotUnderstoodError(f"{name} is declared in several ways")
            self._variables[name] = self._initial_value(*declared[0], ChainMap())
        return self._variables.get(name)

    def _call_overload(self, name: str, *arguments: Value) -> Value:
        overloads = self.program.functions[name]
        fitting = [each for each in overloads if len(_parameters(each)) == len(arguments)]
        [function] = fitting or overloads
        return self._call(function, ChainMap(), *arguments)

    def _call(self, function: Node, outer: Scope, *arguments: Value) -> Value:
        scope = outer.new_child()
        for index, parameter in enumerate(_parameters(function)):
            given = (
                arguments[index] if index < len(arguments) else self.field(parameter, "default_value", scope)
            )
            self._bind(parameter, given, scope)
        lists = (each for each in function.children if each.type == "field_initializer_list")
        for base, written in (each.named_children for found in lists for each in found.named_children):
            if name_of(base) in self.program.functions:
                self._call_overload(name_of(base), *self.items(written, scope))
            elif name_of(base) in self.program.variables:
                [self._variables[name_of(base)]] = self.items(written, scope)
            elif name_of(base) != "OpDef":
                raise NotUnderstoodError(f"{name_of(base)} is declared in no file that was found", base)
        jump = self.field(function, "body", scope)
        return jump.value if jump else None

    def _lambda_expression(self, node: Node, scope: Scope) -> Value:
        return partial(self._call, node, scope)

    def _bind(self, declarator: Node, value: Value, scope: Scope) -> None:
        if binding := part_of(declarator, "structured_binding_declarator"):
            scope.update(zip(map(spelling, binding.named_children), value, strict=True))
        else:
            is_shared = any(part_of(declarator, kind) for kind in _INDIRECT)
            scope[name_of(declarator)] = value if is_shared else copied(value)

    def _initial_value(self, declaration: Node, declarator: Node, scope: Scope) -> Value:
        declared = self.program.type_of(declaration)
        type_name = name_of(declared)
        written = (
            declarator.child_by_field_name("value")
            or declaration.child_by_field_name("default_value")
            or declarator.child_by_field_name("parameters")  # `T x(a, b);` parses as a function.
        )
        is_call = written is not None and written.type in ("argument_list", "parameter_list")
        if written is None or is_call:
            arguments = self.items(written, scope) if written else []
            if type_name == "OpAICoreConfig":
                return next((each for each in arguments if isinstance(each, AiCoreConfig)), AiCoreConfig())
            if type_name in self.program.classes and arguments:
                raise NotUnderstoodError(f"objects of the class {type_name} are not followed", declarator)
            value = sequence(*arguments) if type_name == "vector" or not arguments else arguments[0]
        else:
            value = self.value(written, scope)
        if type_name == "array" and not value:
            return sequence(self.template_argument(declared, 1, scope))
        is_array = part_of(declarator, "array_declarator")
        if type_name == "OpAICoreConfig" and isinstance(value, list) and not is_array:
            return AiCoreConfig()
        if _ENUMERATOR_LIST.fullmatch(spelling(declared)):
            return braced(value)
        return dict(value) if type_name.endswith("map") else value

    def _declaration(self, node: Node, scope: Scope) -> None:
        for declarator in declarators(node):
            try:
                self._bind(declarator, self._initial_value(node, declarator, scope), scope)
            except NotUnderstoodError as error:
                self._postpone(error, declarator, scope)

    def _postpone(self, error: NotUnderstoodError, declarator: Node, scope: Scope) -> None:
        """A variable matters only where it is used, unless working it out may have declared something."""
        words = set(WORD.findall(spelling(declarator)))
        named = {word: scope[word] for word in words if word in scope}
        helpers = [function for word in words for function in self.program.functions.get(word, ())]
        words.update(word for function in helpers for word in WORD.findall(spelling(function)))
        if words & {"this", *OWN_METHODS} or any(isinstance(each, Recorder) for each in named.values()):
            raise error
        for variables in scope.maps:  # It may also have changed the lists that it was given.
            variables.update(
                {word: error for word in named.keys() & variables if isinstance(named[word], list)}
            )
        scope[name_of(declarator)] = error

    def _expression_statement(self, node: Node, scope: Scope) -> None:
        self.items(node, scope)

    def _using_declaration(self, node: Node, scope: Scope) -> None:
        pass

    _static_assert_declaration = _using_declaration

    def _alias_declaration(self, node: Node, scope: Scope) -> None:
        self.program.aliases[name_of(node)] = node

    _type_definition = _alias_declaration

    def _compound_statement(self, node: Node, scope: Scope) -> _Jump | None:
        return self._run(node.named_children, scope.new_child())

    _else_clause = _compound_statement

    def _run(self, statements: Iterable[Node], scope: Scope) -> _Jump | None:
        return next(filter(None, (self.value(statement, scope) for statement in statements)), None)

    def _return_statement(self, node: Node, scope: Scope) -> _Jump:
        return _Jump(spelling(node.children[0]), *self.items(node, scope))

    _break_statement = _continue_statement = _return_statement

    def _if_statement(self, node: Node, scope: Scope) -> _Jump | None:
        chosen = "consequence" if self.field(node, "condition", scope) else "alternative"
        return self._run(node.children_by_field_name(chosen), scope)

    def _switch_statement(self, node: Node, scope: Scope) -> _Jump | None:
        subject = self.field(node, "condition", scope)
        cases = node.children_by_field_name("body")[0].named_children
        labels = [case.child_by_field_name("value") for case in cases]
        values = [label and self.value(label, scope) for label in labels]
        first = next((values.index(each) for each in (subject, None) if each in values), len(cases))
        statements = (
            statement
            for case, label in zip(cases[first:], labels[first:], strict=True)
            for statement in case.named_children[bool(label) :]
        )
        jump = self._run(statements, scope.new_child())
        return None if jump and jump.keyword == "break" else jump

    def _for_range_loop(self, node: Node, scope: Scope) -> _Jump | None:
        scope = scope.new_child()

        def rounds() -> Iterable[None]:
            for item in iterated(self.field(node, "right", scope)):
                self._bind(node, item, scope)
                yield

        return self._loop(node, rounds(), scope)

    def _for_statement(self, node: Node, scope: Scope) -> _Jump | None:
        scope = scope.new_child()

        def rounds() -> Iterable[None]:
            while self.field(node, "condition", scope):
                yield
                for update in node.children_by_field_name("update"):
                    self.value(update, scope)

        for initializer in node.children_by_field_name("initializer"):
            self.value(initializer, scope)
        return self._loop(node, rounds(), scope)

    _while_statement = _for_statement

    def _do_statement(self, node: Node, scope: Scope) -> _Jump | None:
        def rounds() -> Iterable[None]:
            yield
            while self.field(node, "condition", scope):
                yield

        return self._loop(node, rounds(), scope)

    def _loop(self, node: Node, rounds: Iterable[None], scope: Scope) -> _Jump | None:
        for _ in rounds:
            jump: _Jump | None = self.field(node, "body", scope)
            if jump and jump.keyword != "continue":
                return jump if jump.keyword == "return" else None
        return None


def _parameters(function: Node) -> list[Node]:
    declarator = part_of(function, "function_declarator") or part_of(function, "abstract_function_declarator")
    written = declarator.children_by_field_name("parameters")[0].named_children if declarator else []
    return [parameter for parameter in written if spelling(parameter) != "void"]
