"""Read names and types out of the grammar's nodes."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from archpp.syntax.cpp.grammar import spelling

if TYPE_CHECKING:
    from tree_sitter import Node

Path = tuple[str, ...]
"""A name with its qualifiers and without template arguments: `a::B<int>::c` is ("a", "B", "c")."""

UNKNOWN = "?"
"""In a path, a qualifier that is no name, such as a `decltype`."""

_NAMES = frozenset(
    {"identifier", "field_identifier", "type_identifier", "namespace_identifier", "primitive_type"}
    | {"operator_name", "destructor_name"}
)
_TEMPLATES = frozenset({"template_type", "template_function", "template_method"})
_QUALIFIED = frozenset({"qualified_identifier", "nested_namespace_specifier"})
_TAGGED = frozenset({"class_specifier", "struct_specifier", "union_specifier", "enum_specifier"})
_WRAPPERS = frozenset(
    {"reference_declarator", "parenthesized_declarator", "variadic_declarator", "attributed_declarator"}
)


@dataclass(slots=True)
class Declarator:
    name: "Node"
    parameters: "Node | None"
    """The list, if it declares a function."""
    is_indirect: bool
    """Whether it has a `*` or a `&`."""


def path_of(node: "Node | None") -> Path:
    """Empty for what is not a name."""
    parts: list[str] = []
    while node:
        kind = node.type
        if kind in _NAMES:
            return (*parts, spelling(node).replace(" ", ""))
        if kind == "sized_type_specifier":
            return ("int",)
        if kind == "nested_namespace_specifier":
            return (*parts, *re.findall(r"\w+", spelling(node)))
        if kind == "qualified_identifier":
            if scope := node.child_by_field_name("scope"):
                parts.append((path_of(scope) or (UNKNOWN,))[0])
            node = node.children[-1]
        elif kind in _TEMPLATES or kind in _TAGGED:
            node = node.child_by_field_name("name")
        elif kind == "type_descriptor":
            node = node.child_by_field_name("type")
        elif kind in ("dependent_type", "dependent_name"):
            node = node.named_child(0)
        elif kind == "operator_cast":
            return (*parts, "operator")
        else:
            break
    return ()


def last_name(node: "Node") -> "Node":
    """The `c` of `a::B::c<int>`."""
    while node.type in _QUALIFIED or node.type in _TEMPLATES:
        node = node.child_by_field_name("name") or node.children[-1]
    return node


def read_declarator(node: "Node | None") -> Declarator | None:
    """None if it has no name."""
    parameters, is_indirect = None, False
    while node:
        kind = node.type
        if kind in _NAMES or kind in _QUALIFIED or kind in _TEMPLATES or kind == "operator_cast":
            return Declarator(node, parameters, is_indirect)
        if kind == "function_declarator":
            parameters = node.child_by_field_name("parameters")
        elif kind in ("pointer_declarator", "reference_declarator"):
            parameters, is_indirect = None, True
        if kind in _WRAPPERS:
            node = node.named_children[-1] if node.named_child_count else None
        else:
            node = node.child_by_field_name("declarator")
    return None


def arity(parameters: "Node") -> tuple[int, int | None]:
    """The least and the most arguments that a list of parameters takes. None is any number."""
    if spelling(parameters)[1:-1].strip() == "void":
        return 0, 0
    kinds = [child.type for child in parameters.children]
    least = kinds.count("parameter_declaration")
    if "..." in kinds or "variadic_parameter_declaration" in kinds:
        return least, None
    return least, least + kinds.count("optional_parameter_declaration")


def template_parameters(parameters: "Node | None") -> list[str]:
    names = []
    for node in parameters.named_children if parameters else ():
        if node.type == "template_template_parameter_declaration":
            node = node.named_children[-1]
        if "type_parameter" in node.type:
            names += [spelling(each) for each in node.named_children[:1] if each.type == "type_identifier"]
        elif declarator := read_declarator(node.child_by_field_name("declarator")):
            names.append(spelling(declarator.name))
    return names


def function_body(node: "Node") -> "Node | None":
    """The grammar takes the braces of `void f() {};` for an initialiser."""
    last = node.named_children[-1] if node.named_child_count else node
    if last.type == "init_declarator":
        last = last.children[-1]
    return last if last.type in ("compound_statement", "initializer_list", "try_statement") else None


def bases(node: "Node") -> tuple[Path, ...]:
    """A base that is no name is an empty path."""
    clauses = (child for child in node.named_children if child.type == "base_class_clause")
    named = (each for clause in clauses for each in clause.named_children)
    return tuple(path_of(each) for each in named if each.type != "access_specifier")
