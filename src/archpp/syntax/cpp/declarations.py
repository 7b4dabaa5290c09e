"""What a piece of text declares in namespaces and classes.

Function bodies are blanked first. That makes the parse several times quicker, and keeps an error in one body
from hiding the declarations after it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from archpp.syntax.brackets import brace_surplus
from archpp.syntax.cpp.declarators import (
    Declarator,
    Path,
    arity,
    bases,
    function_body,
    last_name,
    path_of,
    read_declarator,
    template_parameters,
)
from archpp.syntax.cpp.grammar import mend, parse, spelling, without_bodies
from archpp.targets.language import Language

if TYPE_CHECKING:
    from tree_sitter import Node

_DEEPEST_SCOPE = 32
_CLASSES = frozenset({"class_specifier", "struct_specifier", "union_specifier"})
_WITH_DECLARATORS = frozenset({"declaration", "field_declaration", "function_definition", "type_definition"})
_TRANSPARENT = frozenset({"declaration_list", "field_declaration_list", "linkage_specification"})


class Kind(Enum):
    NAMESPACE = "namespace"
    CLASS = "class"
    ENUM = "enum"
    ENUMERATOR = "enumerator"
    FUNCTION = "function"
    VARIABLE = "variable"
    ALIAS = "alias"
    """A `typedef`, a `using A = B` or a `namespace A = B`."""
    USING = "using"
    """`using a::b`."""
    DIRECTIVE = "directive"
    """`using namespace a`. It has no name. An inline namespace implies one."""


@dataclass(eq=False)
class Declaration:
    """Shared between all who read the same text, and never changed. Offsets are into that text."""

    kind: Kind
    name: str
    enclosing: Path
    """The namespaces and classes that it is written in."""
    offset: int
    """Of its name."""
    start: int
    """Of its first word, which may be `template`."""
    end: int
    qualifier: Path = ()
    """The `A::B` of `void A::B::f() {}`."""
    template_parameters: tuple[str, ...] | None = None
    """Its own and those of the classes around it. None outside templates."""
    type: Path = ()
    """A variable's, a function's result, or what an alias, `using` or directive refers to."""
    is_definition: bool = True
    body: int | None = None
    """The offset of the `{` of a function, class, enum or namespace."""
    least: int = 0
    most: int | None = 0
    """These two count a function's arguments; None is any number. A definition may omit the defaults."""
    bases: tuple[Path, ...] = ()
    is_indirect: bool = False
    """Whether it is, or returns, a pointer or a reference."""
    is_member: bool = False
    """Whether it is written inside a class."""
    is_sound: bool = True
    """Whether it parsed, a function's body aside."""

    @property
    def scope(self) -> Path:
        """A qualifier is taken as written, which is right unless it relies on a `using`."""
        repeated = self.qualifier[:1] and self.qualifier[0] in self.enclosing
        outer = self.enclosing[: self.enclosing.index(self.qualifier[0])] if repeated else self.enclosing
        return outer + self.qualifier

    @cached_property
    def path(self) -> Path:
        return (*self.scope, self.name)

    def accepts(self, arguments: int) -> bool:
        return self.least <= arguments and (self.most is None or arguments <= self.most)


@dataclass(eq=False)
class Outline:
    text: str
    """Mended."""
    is_sound: bool
    """Whether it parsed, bodies aside."""
    declarations: list[Declaration]
    unparsed: list[tuple[Path, int, int]]
    """The scope, start and end of what did not parse, bodies aside. It may declare anything."""


@lru_cache(maxsize=512)
def outline(text: str, language: Language) -> Outline:
    mended = mend(text, language)
    root = parse(without_bodies(mended))
    result = Outline(mended, not root.has_error, [], [])
    _Reader(result).read(root)
    return result


@dataclass(frozen=True, slots=True)
class _Context:
    enclosing: Path = ()
    template_parameters: tuple[str, ...] | None = None
    is_member: bool = False
    template_start: int | None = None


class _Reader:
    """Visits declarations, and nothing inside them. It keeps a stack, since users may nest without limit."""

    def __init__(self, result: Outline) -> None:
        self._result = result
        self._is_astray = False
        """Whether an error has swallowed a brace, so that later declarations may be in the wrong scope."""
        self._pending: list[tuple[Iterator[Node], _Context]] = []

    def read(self, root: "Node") -> None:
        self._enter([root] if root.is_error else root.named_children, _Context())
        while self._pending:
            nodes, context = self._pending[-1]
            if node := next(nodes, None):
                self._visit(node, context)
            else:
                self._pending.pop()

    def _enter(self, nodes: "list[Node]", context: _Context) -> None:
        self._pending.append((iter(nodes), context))

    def _visit(self, node: "Node", context: _Context) -> None:
        kind = node.type
        if len(context.enclosing) > _DEEPEST_SCOPE:
            self._skip(node, context)
        elif kind in _WITH_DECLARATORS:
            self._declarators(node, context)
        elif kind == "template_declaration":
            own = template_parameters(node.child_by_field_name("parameters"))
            parameters = (*(context.template_parameters or ()), *own)
            start = node.start_byte if context.template_start is None else context.template_start
            self._enter(
                node.named_children[1:], _Context(context.enclosing, parameters, context.is_member, start)
            )
        elif kind in _CLASSES or kind == "enum_specifier":
            self._type(node, context)
        elif kind == "namespace_definition":
            self._namespace(node, context)
        elif kind in ("alias_declaration", "namespace_alias_definition", "concept_definition"):
            name, *_, target = node.named_children * 2
            self._add(Kind.ALIAS, name, node, context).type = path_of(target)
        elif kind == "using_declaration":
            self._using(node, context)
        elif kind in _TRANSPARENT:
            self._enter([each for each in node.named_children if each.type != "string_literal"], context)
        elif kind == "friend_declaration":
            self._enter(node.named_children, replace(context, enclosing=context.enclosing[:-1]))
        elif node.has_error or (kind == "expression_statement" and node.named_child_count):
            self._skip(node, context)

    def _skip(self, node: "Node", context: _Context) -> None:
        self._result.unparsed.append((context.enclosing, node.start_byte, node.end_byte))
        self._is_astray |= brace_surplus(self._result.text, node.start_byte, node.end_byte) != 0

    def _add(self, kind: Kind, name: "Node", node: "Node", context: _Context) -> Declaration:
        path = path_of(name) or ("",)
        start = node.start_byte if context.template_start is None else context.template_start
        declaration = Declaration(
            kind, path[-1], context.enclosing, last_name(name).start_byte, start, node.end_byte, path[:-1]
        )
        declaration.template_parameters = context.template_parameters
        declaration.is_member = context.is_member
        declaration.is_sound = not (node.has_error or self._is_astray)
        self._result.declarations.append(declaration)
        return declaration

    def _declarators(self, node: "Node", context: _Context) -> None:
        type_node, body = node.child_by_field_name("type"), function_body(node)
        declarators = [read_declarator(each) for each in node.children_by_field_name("declarator")]
        is_macro_call = not type_node and _is_macro_call(declarators, context)
        if node.has_error or is_macro_call:
            self._skip(node, context)
        if is_macro_call:
            return
        if type_node and (type_node.type in _CLASSES or type_node.type == "enum_specifier"):
            self._type(type_node, context)
        for declarator in filter(None, declarators):
            kind = Kind.FUNCTION if declarator.parameters else Kind.VARIABLE
            declaration = self._add(
                Kind.ALIAS if node.type == "type_definition" else kind, declarator.name, node, context
            )
            declaration.type, declaration.is_indirect = path_of(type_node), declarator.is_indirect
            if declarator.parameters:
                declaration.least, declaration.most = arity(declarator.parameters)
                declaration.is_definition = bool(body) or node.type == "function_definition"
                if body:
                    declaration.body, declaration.end = body.start_byte, body.end_byte

    def _type(self, node: "Node", context: _Context) -> None:
        """The members of a type without a name, and the values of a plain enum, go to the scope around it."""
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        is_enum, inner = node.type == "enum_specifier", context.enclosing
        if name:
            declaration = self._add(Kind.ENUM if is_enum else Kind.CLASS, name, node, context)
            declaration.is_definition, declaration.body = body is not None, body.start_byte if body else None
            declaration.bases, inner = bases(node), declaration.path
        if body and is_enum:
            is_scoped = node.children[1].type in ("class", "struct")
            for scope in dict.fromkeys([inner, inner if is_scoped else context.enclosing]):
                self._enumerators(body, _Context(scope, context.template_parameters))
        elif body:
            self._enter(body.named_children, _Context(inner, context.template_parameters, is_member=True))

    def _enumerators(self, body: "Node", context: _Context) -> None:
        for node in body.named_children:
            if name := node.child_by_field_name("name"):
                self._add(Kind.ENUMERATOR, name, node, context)
            else:
                self._skip(node, context)

    def _namespace(self, node: "Node", context: _Context) -> None:
        name, body = node.child_by_field_name("name"), node.children[-1]
        inner = context.enclosing
        for part in re.findall(r"\w+", spelling(name)) if name else ():
            declaration = self._add(Kind.NAMESPACE, name or node, node, _Context(inner))
            declaration.name, declaration.qualifier, declaration.body = part, (), body.start_byte
            inner = (*inner, part)
        if node.children[0].type == "inline":
            self._add(Kind.DIRECTIVE, node, node, context).type = inner
        self._enter(body.named_children, _Context(inner))

    def _using(self, node: "Node", context: _Context) -> None:
        target = node.named_children[-1] if node.named_child_count else node
        if node.children[1].type in ("namespace", "enum"):
            declaration = self._add(Kind.DIRECTIVE, node, node, context)
        else:
            declaration = self._add(Kind.USING, last_name(target), node, context)
        declaration.type = path_of(target)


def _is_macro_call(declarators: list[Declarator | None], context: _Context) -> bool:
    """What has no type, and is no constructor, destructor or conversion, can only be an unknown macro."""
    names = (each.name for each in declarators if each and each.name.type.endswith("identifier"))
    return any(len(path := path_of(name)) == 1 and path != context.enclosing[-1:] for name in names)
