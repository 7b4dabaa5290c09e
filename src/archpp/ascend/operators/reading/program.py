"""A preprocessed file, with its classes, functions and variables by name."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from archpp.engine.facts import Span, Unit
from archpp.engine.lexer import spell
from archpp.engine.source import Place
from archpp.syntax.cpp.grammar import parse, spelling

if TYPE_CHECKING:
    from tree_sitter import Node

_CLASSES = ("class_specifier", "struct_specifier")
_CONTAINERS = (
    *("translation_unit", "namespace_definition", "linkage_specification", "template_declaration"),
    *("declaration_list", "field_declaration_list", "ERROR"),
)
_MASKED = re.compile("\0+")
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_NAMES = ("identifier", "field_identifier", "type_identifier")


class _Piece(NamedTuple):
    text: str
    place: Place
    is_expansion: bool


class HostProgram:
    """Namespaces are ignored: a name stands for its last part."""

    def __init__(self, unit: Unit) -> None:
        self._pieces = [piece for span in unit.spans if span.directive is None for piece in _pieces(span)]
        self._starts = [0, *accumulate(len(piece.text) for piece in self._pieces)]
        self.text = _NOT_ASCII.sub(_in_ascii, "".join(piece.text for piece in self._pieces))
        self.classes: dict[str, Node] = {}
        self.functions: dict[str, list[Node]] = {}
        self.variables: dict[str, list[tuple[Node, Node]]] = {}
        """The declarations of each, and its declarator in them."""
        self.members: dict[str, set[int]] = {"first": {0}, "second": {1}}
        """The positions that each name has among the members of a struct."""
        self.enumerators: set[str] = set()
        self.aliases: dict[str, Node] = {}
        self.root = parse(self.text)
        self._index(self.root)

    def place(self, node: Node) -> Place:
        """Where a node starts or, if a macro produced it, that macro's call."""
        index = bisect_right(self._starts, node.start_byte, hi=len(self._pieces)) - 1
        _, place, is_expansion = self._pieces[index]
        if is_expansion:
            return place
        start = place.start + node.start_byte - self._starts[index]
        return Place(place.source, start, start + len(spelling(node).partition("\n")[0]))

    def type_of(self, declaration: Node) -> Node:
        """The type that a declaration has, or that an alias stands for."""
        written = declaration
        for _ in range(len(self.aliases) + 1):
            while inner := written.child_by_field_name("type"):
                written = inner
            if name_of(written) not in self.aliases:
                break
            written = self.aliases[name_of(written)]
        return written

    def bases(self, name: str) -> list[str]:
        clauses = (each for each in self.classes[name].children if each.type == "base_class_clause")
        return [name_of(base) for clause in clauses for base in clause.named_children]

    def _index(self, root: Node) -> None:
        waiting = [root]
        while waiting:
            node = waiting.pop()
            if node.type in _CONTAINERS:
                waiting += node.named_children
            elif node.type in _CLASSES and (body := node.child_by_field_name("body")):
                self.classes[name_of(node)] = node
                self._index_members(body)
                waiting.append(body)
            elif node.type in ("alias_declaration", "type_definition"):
                self.aliases[name_of(node)] = node
            elif node.type == "function_definition":
                self.functions.setdefault(name_of(node), []).append(node)
            elif node.type == "enum_specifier" and (body := node.child_by_field_name("body")):
                self.enumerators.update(map(name_of, body.named_children))
            elif node.type in ("declaration", "field_declaration"):
                waiting += node.children_by_field_name("type")
                for declarator in declarators(node):
                    self.variables.setdefault(name_of(declarator), []).append((node, declarator))

    def _index_members(self, body: Node) -> None:
        fields = (each for each in body.named_children if each.type == "field_declaration")
        members = (each for field in fields for each in declarators(field))
        for position, member in enumerate(each for each in members if each.type != "function_declarator"):
            self.members.setdefault(name_of(member), set()).add(position)


def _in_ascii(character: re.Match[str]) -> str:
    """The parser counts bytes, and places count characters."""
    return " " if character[0].isspace() else "_"


def _pieces(span: Span) -> Iterator[_Piece]:
    """The text of a span after expansion, with its comments blank and its strings whole."""
    source = span.source

    def written(start: int, end: int) -> _Piece:
        text = _MASKED.sub(
            lambda run: source.text[start + run.start() : start + run.end()], source.code[start:end]
        )
        return _Piece(text, Place(source, start, end), False)

    position = span.start
    for use in span.expansions:
        yield written(position, use.start)
        yield _Piece(f" {spell(use.tokens, source.dialect)} ", Place(source, use.start, use.end), True)
        position = use.end
    yield written(position, span.end)


def declarators(declaration: Node) -> list[Node]:
    return declaration.children_by_field_name("declarator")


def inward(node: Node) -> Iterator[Node]:
    """A declaration or a qualified name, and its parts down to the plain name."""
    part: Node | None = node
    while part:
        yield part
        if part.type == "reference_declarator":
            part = part.named_children[0]
        else:
            part = part.child_by_field_name("declarator") or part.child_by_field_name("name")


def name_of(node: Node) -> str:
    if node.type not in _NAMES:
        *_, node = inward(node)
    return spelling(node)


def part_of(node: Node, kind: str) -> Node | None:
    return next((part for part in inward(node) if part.type == kind), None)
