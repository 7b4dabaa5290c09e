"""Follow constants through a function of host code, to the tiling keys that it can set.

The function is run on all its paths at once, for one declared chip and data type at a time. A condition
whose value is open goes both ways. If the value is up to the operator's caller, each way can really happen
and is called a *choice*. Otherwise the condition may test for an undeclared type or chip, and what it guards
proves nothing.

Two choices may exclude each other, so one path proves nothing either. The result is therefore the set of
keys that can follow from each choice: one of them is really set.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable, Mapping
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from archpp.ascend.contract.key_values import (
    FROM_CALLER,
    MOST_CASES,
    WRAPPERS,
    Cases,
    Evaluator,
    Launch,
    Open,
    Value,
    Variables,
    cast_width,
    fitted,
    width_of,
)
from archpp.ascend.operators.reading.program import (
    callee,
    child,
    declarators,
    descendants,
    has_specifier,
    is_method_call,
    is_reference,
    name_of,
    parameters_of,
)
from archpp.engine.lexer import WORD
from archpp.engine.limits import LimitExceeded
from archpp.syntax.cpp.grammar import spelling

if TYPE_CHECKING:
    from tree_sitter import Node

SETTER = "SetTilingKey"
EXIT = "_EXIT"
"""Stands for a `return` among the arguments of a macro that was not found, such as `OP_CHECK_IF`."""
LOG_OR_CHECK = re.compile(r"OPS?_(?:LOG|CHECK|TILING_CHECK|REPORT)\w*|\w+_INNER_ERR_REPORT\w*|printf")
"""The toolkit's macros for logs and checks. They neither change nor keep an argument."""

_FAILURE = re.compile(r"return\s*(?:false|(?:ge::)?GRAPH_(?:FAILED|PARAM_INVALID))\s*;")
_ONCE = re.compile(r"while\s*\(\s*(?:0|false)\s*\)\s*;$")
_MAY_SKIP = ("conditional_expression", "lambda_expression", "&&", "||")
_FUNCTION_START = 1
"""The choice that every path has made."""


class KeyChoice(NamedTuple):
    """A call that really sets one of some keys."""

    offset: int
    keys: frozenset[int]


class _Path(NamedTuple):
    values: Variables
    choices: int = _FUNCTION_START
    key: tuple[int, Value] | None = None
    """The offset of the last call that set it, and its value."""
    guard: int | None = None
    """The id of the outermost statement that let the path through on an unknown condition."""

    def after(self, choices: int, **changes: Any) -> _Path:
        """The path with some more choices. Those behind a guard may never come up, so they do not count."""
        return self._replace(choices=self.choices | (0 if self.guard else choices), **changes)


class Function:
    """A function of host code, with what can be told of it without running it."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.name = name_of(node)
        self.body = child(node, "body")
        # The function is run once for each chip and type.
        self.calls_in = cache(lambda part: list(descendants(part, "call_expression")))
        self.changed_in = cache(_changed_in)

    @cached_property
    def key_variables(self) -> list[str]:
        """The names that the key may be computed from. Paths are kept apart only if they differ in these."""
        found = list(set().union(*map(_words, self._keys)))
        for name in found:
            found += set().union(*map(_words, self._assignments.get(name, ()))).difference(found)
        return found

    @property
    def may_set_number(self) -> bool:
        """False if each key is a member or the result of a call, as most are. Then no run can tell it."""
        return any(self._may_be_number(each, ()) for each in self._keys)

    def _may_be_number(self, node: Node, through: tuple[str, ...]) -> bool:
        while node.named_child_count == 1 and node.type in WRAPPERS:
            node = node.named_children[0]
        if node.type == "call_expression" and not FROM_CALLER.fullmatch(callee(node)):
            return bool(cast_width(node)) and self._may_be_number(node.named_children[-1], through)
        if (name := spelling(node)) in self._assignments and name not in through:
            values = (each.named_children[-1] for each in self._assignments[name])
            return any(self._may_be_number(each, (*through, name)) for each in values)
        return node.type != "field_expression"

    @cached_property
    def _keys(self) -> list[Node]:
        """The arguments of the calls that set one."""
        return [
            child(it, "arguments") for it in self._parts if it.type == "call_expression" and _is_setter(it)
        ]

    @cached_property
    def _assignments(self) -> dict[str, list[Node]]:
        found: dict[str, list[Node]] = {}
        for each in (it for it in self._parts if it.type in ("init_declarator", "assignment_expression")):
            found.setdefault(name_of(each.named_children[0]), []).append(each)
        return found

    @cached_property
    def _parts(self) -> list[Node]:
        kinds = "init_declarator", "assignment_expression", "pointer_expression", "lambda_expression"
        return list(descendants(self.body, "call_expression", *kinds))

    @cached_property
    def aliased(self) -> set[str]:
        """The names that a pointer, a reference or a lambda may change at any time."""
        names: set[str] = set()
        for each in self._parts:
            if each.type == "lambda_expression":
                names |= _changed_in(each)
            elif each.children[0].type == "&" or (each.type == "init_declarator" and is_reference(each)):
                names |= _words(each)
        return names


class KeyFlow:
    """One run of a function. Raises `LimitExceeded` if it has too many paths."""

    def __init__(
        self, function: Function, launch: Launch, constants: Mapping[str, int], setting: Container[str]
    ) -> None:
        """`setting` has the names of the other functions that set a key."""
        self._function, self._setting = function, setting
        self._evaluator = Evaluator(launch, constants)
        self._read_only: set[str] = set()
        self._widths: dict[str, int] = {}
        """For each local variable, the bits of a number that it can hold."""
        self._ends: list[_Path] = []
        self._breaks: list[_Path] = []
        self.calls: set[str] = set()
        """The functions that it can really call."""
        if not re.search(r"\bgoto\b", spelling(function.body)):
            start = _Path(dict.fromkeys(map(name_of, parameters_of(function.node)), Open.UNKNOWN))
            self._ends += self._run(function.body, [start])

    @property
    def depends_on_launch(self) -> bool:
        return self._evaluator.has_asked_launch

    def key_choices(self) -> set[KeyChoice]:
        """For each choice after which the key is always known, the keys that follow."""
        found = set()
        for choice in (_FUNCTION_START, *self._evaluator.choices.values()):
            ends = [path.key for path in self._ends if path.key and path.choices & choice]
            keys = [key for _, key in ends if isinstance(key, int)]
            if ends and len(keys) == len(ends):
                found.add(KeyChoice(min(offset for offset, _ in ends), frozenset(keys)))
        return found

    def _run(self, node: Node, paths: list[_Path]) -> list[_Path]:
        """The paths that come to the end of a statement."""
        match node.type:
            case "compound_statement":
                paths = self._run_all(node.named_children, paths)
                own = (each for each in node.named_children if each.type == "declaration")
                return self._forget({name_of(it) for each in own for it in declarators(each)}, paths)
            case "if_statement" if _condition(node):
                return self._after(node, self._run_if(node, paths))
            case "switch_statement" if subject := _condition(node):
                return self._after(node, self._run_switch(node, subject, paths))
            case "do_statement" if _ONCE.search(spelling(node)) and "break" not in _words(node):
                return self._run(child(node, "body"), paths)
            case "break_statement":
                self._breaks += paths
                return []
            case "throw_statement":
                return []
            case "return_statement":
                self._ends += () if _FAILURE.fullmatch(spelling(node)) else self._call(node, paths)
                return []
            case "declaration" if not node.has_error:
                return self._declare(node, self._call(node, paths))
            case "expression_statement" if not node.has_error:
                return self._assign(node, paths)
        return self._pass_over(node, paths)

    def _run_all(self, statements: Iterable[Node], paths: list[_Path]) -> list[_Path]:
        for statement in statements:
            paths = self._run(statement, paths) if paths else paths
        return paths

    def _run_if(self, first: Node, paths: list[_Path]) -> list[_Path]:
        """A whole `else if` chain. It is a loop, since a chain may have hundreds of arms."""
        done: list[_Path] = []
        arm: Node | None = first
        while arm and arm.type == "if_statement" and (condition := _condition(arm)):
            otherwise, paths = arm.child_by_field_name("alternative"), self._call(condition, paths)
            tests = [(path, self._evaluator.cases(condition, path.values)) for path in paths]
            # A chain with no final `else` may well cover all cases, so running past it is no choice.
            taken, paths = self._branch(first, arm, tests, may_fail=bool(otherwise) or arm == first)
            done += self._run_all([child(arm, "consequence")], taken)
            arm = otherwise and otherwise.named_children[-1]
        return done + (self._run_all([arm], paths) if arm else paths)

    def _run_switch(self, node: Node, subject: Node, paths: list[_Path]) -> list[_Path]:
        paths, entering = self._call(subject, paths), {}
        labels = {case: case.child_by_field_name("value") for case in child(node, "body").named_children}
        for case, label in labels.items():
            if label:
                tests = [(path, self._evaluator.binary("==", subject, label, path.values)) for path in paths]
                entering[case], paths = self._branch(node, case, tests, may_fail=not all(labels.values()))
        outer_breaks, self._breaks = self._breaks, []
        falling: list[_Path] = []
        for case, label in labels.items():
            statements = case.named_children[bool(label) :]
            falling = self._run_all(statements, falling + entering.get(case, paths))
        done, self._breaks = falling + self._breaks, outer_breaks
        return done + (paths if all(labels.values()) else [])

    def _branch(
        self, statement: Node, arm: Node, tests: Iterable[tuple[_Path, Cases]], may_fail: bool
    ) -> tuple[list[_Path], list[_Path]]:
        """The paths on which a test holds, and those on which it fails."""
        sides: dict[bool, list[_Path]] = {True: [], False: []}
        for path, cases in tests:
            for value, choices in cases:
                for side in [bool(value)] if isinstance(value, int) else sides:
                    choice = self._evaluator.choice(arm, side, value) if side or may_fail else 0
                    guard = path.guard or (statement.id if value is Open.UNKNOWN else None)
                    sides[side].append(path.after(choices | choice, guard=guard))
        return sides[True], sides[False]

    def _after(self, statement: Node, paths: list[_Path]) -> list[_Path]:
        """What follows a statement does not depend on its conditions, unless it returns without failing."""
        jumps = ["break_statement"] if statement.type == "if_statement" else []
        if any(path.guard == statement.id for path in paths) and not _may_leave(statement, *jumps):
            paths = [path._replace(guard=None) if path.guard == statement.id else path for path in paths]
        return self._merged(paths)

    def _pass_over(self, node: Node, paths: list[_Path]) -> list[_Path]:
        """A loop, or anything else that is not followed. What it may change becomes unknown."""
        words = _words(node)
        changed = words if node.has_error else self._function.changed_in(node)
        paths = self._forget(changed - self._read_only, paths)
        if any(word == SETTER or word in self._setting for word in words):
            paths = [path._replace(key=(node.start_byte, Open.UNKNOWN)) for path in paths]
        if node.has_error or _may_leave(node):
            paths = [path._replace(guard=path.guard or node.id) for path in paths]
        return paths

    def _declare(self, node: Node, paths: list[_Path]) -> list[_Path]:
        is_const = has_specifier(node, "const", "constexpr")
        is_plain = is_const or not has_specifier(node, "static")
        for each in declarators(node):
            name, value = name_of(each), each.child_by_field_name("value")
            self._widths[name] = width_of(spelling(child(node, "type"))) if is_plain else 0
            (self._read_only.add if is_const else self._read_only.discard)(name)
            paths = self._store(name, partial(self._evaluator.cases, value), paths)
        return paths

    def _assign(self, statement: Node, paths: list[_Path]) -> list[_Path]:
        node = next(iter(statement.named_children), statement)
        if node.type != "assignment_expression" or (target := child(node, "left")).type != "identifier":
            return self._call(node, paths)
        operator, value = spelling(child(node, "operator"))[:-1], child(node, "right")
        paths = self._call(value, paths)
        if spelling(target) not in self._widths:
            return paths
        if operator:
            return self._store(
                spelling(target), partial(self._evaluator.binary, operator, target, value), paths
            )
        return self._store(spelling(target), partial(self._evaluator.cases, value), paths)

    def _store(self, name: str, cases: Callable[[Variables], Cases], paths: list[_Path]) -> list[_Path]:
        def stored(value: Value) -> Value:
            return Open.UNKNOWN if name in self._function.aliased else fitted(value, self._widths[name])

        return self._merged(
            path.after(choices, values={**path.values, name: stored(value)})
            for path in paths
            for value, choices in cases(path.values)
        )

    def _call(self, node: Node, paths: list[_Path]) -> list[_Path]:
        """Make the calls in an expression."""
        for call in self._function.calls_in(node):
            name = callee(call)
            if any(not path.guard for path in paths):
                self.calls.add(name)
            if _is_setter(call):
                offset, is_made = child(call, "function").end_byte - len(SETTER), _is_always_made(call, node)
                paths = [
                    path.after(choices, key=(offset, key if is_made and not path.guard else Open.UNKNOWN))
                    for path in paths
                    for key, choices in self._evaluator.numbers(child(call, "arguments"), path.values)
                ]
            elif name in self._setting:
                paths = [path._replace(key=(call.start_byte, Open.UNKNOWN)) for path in paths]
        return self._forget(self._function.changed_in(node) - self._read_only, paths)

    def _forget(self, names: set[str], paths: list[_Path]) -> list[_Path]:
        if not (unknown := dict.fromkeys(names & self._widths.keys(), Open.UNKNOWN)):
            return paths
        return self._merged(path._replace(values={**path.values, **unknown}) for path in paths)

    def _merged(self, paths: Iterable[_Path]) -> list[_Path]:
        """Join the paths that agree on all that the key is computed from."""
        merged: dict[object, _Path] = {}
        for path in paths:
            identity = path.key, path.guard, *map(path.values.get, self._function.key_variables)
            if (other := merged.setdefault(identity, path)) is not path:
                values = {
                    name: value if other.values.get(name) == value else Open.UNKNOWN
                    for name, value in path.values.items()
                }
                merged[identity] = path._replace(values=values, choices=path.choices | other.choices)
        if len(merged) > MOST_CASES:
            raise LimitExceeded(f"{self._function.name} has more than {MOST_CASES:,} ways to compute the key")
        return list(merged.values())


def _condition(statement: Node) -> Node | None:
    """That of an `if` or a `switch`, unless it has a declaration or does not parse."""
    clause = child(statement, "condition")
    is_plain = clause.named_child_count == 1 and clause.named_children[0].type != "declaration"
    return clause.named_children[0] if is_plain and not clause.has_error else None


def _is_setter(call: Node) -> bool:
    """The tiling context is a pointer. A class of the project may have a method of the same name."""
    if not (is_method_call(call) and callee(call) == SETTER):
        return False
    owner, operator, *_ = child(call, "function").children
    return operator.type == "->" and owner.type != "this"


def _is_always_made(call: Node, within: Node) -> bool:
    while call != within and call.parent:
        call = call.parent
        if (call.child_by_field_name("operator") or call).type in _MAY_SKIP:
            return False
    return True


def _changed_in(node: Node) -> set[str]:
    """The names that some code may assign, or may test before it returns from inside a macro."""
    names: set[str] = set()
    for each in descendants(node, "assignment_expression", "update_expression", "argument_list"):
        if each.type != "argument_list":
            names |= _words(each.named_children[0])
        elif EXIT in spelling(each):
            names |= _words(each)
        elif not (each.parent and each.parent.type == "call_expression" and _only_reads(each.parent)):
            names.update(spelling(it) for it in each.named_children if it.type == "identifier")
    return names


def _only_reads(call: Node) -> bool:
    """Tiling data has a method `set_NAME` for each field."""
    sets_field = is_method_call(call) and callee(call).startswith("set_")
    return bool(_is_setter(call) or sets_field or LOG_OR_CHECK.fullmatch(callee(call)) or cast_width(call))


def _may_leave(statement: Node, *kinds: str) -> bool:
    """Whether a statement may return without failing, or has a jump of some other kinds."""
    condition = statement.child_by_field_name("condition")
    # `if (status != GRAPH_SUCCESS) return status;` passes a failure on.
    statuses = {f"return{word};" for word in _words(condition)} if condition else set()
    jumps = ("".join(spelling(each).split()) for each in descendants(statement, "return_statement", *kinds))
    return any(jump not in statuses and not _FAILURE.fullmatch(jump) for jump in jumps)


def _words(node: Node) -> set[str]:
    return set(WORD.findall(spelling(node)))
