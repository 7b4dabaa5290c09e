"""How one declaration, with its body, uses names. It is parsed only when a name in it is asked about."""

import re
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from archpp.syntax.cpp import words
from archpp.syntax.cpp.declarators import UNKNOWN, Path, last_name, path_of
from archpp.syntax.cpp.grammar import ancestry, parse
from archpp.syntax.cpp.locals import Local, local_at
from archpp.syntax.cpp.words import MacroCall

if TYPE_CHECKING:
    from tree_sitter import Node

THIS = ("this",)
_CLASS_OPENER = "struct _{"
_DIRECTIVE = re.compile(r"using\s+namespace\s+(?:::)?([\w:\s]+);")
_CALLED = re.compile(r"\s*(?:\(|<(?![<=])(?<! <))")
_NAME_KINDS = frozenset({"identifier", "field_identifier", "type_identifier", "namespace_identifier"})
_PARTS_OF_NAMES = frozenset({"qualified_identifier", "template_type", "template_function", "template_method"})
_NO_USES = frozenset({"field_designator", "using_declaration", "gnu_asm_expression", "offsetof_expression"})
_UNEVALUATED = frozenset(
    {"decltype", "sizeof_expression", "requires_expression", "static_assert_declaration"}
)
_SAME_OBJECT = frozenset({"subscript_expression", "pointer_expression", "parenthesized_expression"})


class Role(Enum):
    VALUE = "value"
    CALL = "call"
    TYPE = "type"
    """Or a namespace. The grammar takes a name in template arguments for one, even if it is a value."""


@dataclass(frozen=True, slots=True)
class Receiver:
    """The `a.b` of `a.b.c`. Its root is empty where that is no name."""

    root: Path
    offset: int
    members: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Use:
    path: Path
    """Up to the name that was asked about."""
    offset: int
    role: Role
    arguments: int | None
    """None if it is no call, or they cannot be counted."""
    receiver: Receiver | None
    is_certain: bool
    """False under `if constexpr`, and in an operand that is not evaluated."""


class Fragment:
    """Offsets are into `text`, which wraps a member in a class: the declaration starts at `shift`."""

    def __init__(self, text: str, is_member: bool) -> None:
        self.shift = len(_CLASS_OPENER) * is_member
        self.text = f"{_CLASS_OPENER}{text}}};" if is_member else text
        self._own_text = text
        self._read: dict[str, tuple[list[Local], list[Use]]] = {}
        self._free: dict[str, list[Use]] = {}

    @cached_property
    def words(self) -> set[str]:
        return words.words(self._own_text)

    @cached_property
    def declared_words(self) -> set[str]:
        return words.declared_words(self._own_text)

    @cached_property
    def unqualified_words(self) -> set[str]:
        return words.unqualified_words(self._own_text)

    @cached_property
    def value_words(self) -> set[str]:
        return words.value_words(self._own_text)

    @cached_property
    def macro_calls(self) -> list[MacroCall]:
        return words.macro_calls(self._own_text)

    @cached_property
    def macro_arguments(self) -> set[str]:
        return set().union(*(each.arguments for each in self.macro_calls))

    @cached_property
    def accesses(self) -> set[tuple[str, str]]:
        """Each member, with its owner's type where a local seems to tell that, or else the owner's name."""
        found = words.accesses(self._own_text)
        owners = {owner for owner, _ in found} & self.declared_words
        types = {owner: words.seeming_type(owner, self._own_text) for owner in owners}
        return {(types.get(owner, owner), name) for owner, name in found}

    @cached_property
    def directives(self) -> tuple[Path, ...]:
        """Its own `using namespace`s, taken to hold for all of it."""
        return tuple(tuple(re.findall(r"\w+", name)) for name in _DIRECTIVE.findall(self.text))

    @cached_property
    def is_sound(self) -> bool:
        return not _tree(self.text).has_error

    def uses(self, name: str) -> list[Use]:
        return self._about(name)[1]

    def free_uses(self, name: str) -> list[Use]:
        """Those that no parameter or local answers."""
        if name not in self._free:
            uses = self.uses(name)
            self._free[name] = [
                each for each in uses if each.receiver or not self.local(each.path[0], each.offset)
            ]
        return self._free[name]

    def locals(self, name: str) -> list[Local]:
        return self._about(name)[0]

    def local(self, name: str, offset: int) -> Local | None:
        """The parameter or local that a name means at an offset."""
        return next((each for each in reversed(self.locals(name)) if offset in each.scope), None)

    def _about(self, name: str) -> tuple[list[Local], list[Use]]:
        if name not in self._read:
            declared, used = self._read[name] = [], []
            for offset in words.occurrences(name, self.text):
                nodes = ancestry(_tree(self.text), offset)
                if nodes[-1].type not in _NAME_KINDS:
                    continue
                if local := local_at(nodes):
                    declared.append(local)
                elif use := self._use(nodes):
                    used.append(use)
        return self._read[name]

    def _use(self, nodes: "list[Node]") -> Use | None:
        """Nothing is known inside a local class, whose bases may declare anything."""
        leaf, kinds = nodes[-1], [node.type for node in nodes]
        in_local_class = kinds.count("field_declaration_list") > bool(self.shift)
        if in_local_class or "ERROR" in kinds or not _NO_USES.isdisjoint(kinds):
            return None
        top = len(nodes) - 1
        while kinds[top - 1] in _PARTS_OF_NAMES:
            top -= 1
        whole, receiver = nodes[top], None
        qualifiers = [each for each in nodes[top:-1] if each.type == "qualified_identifier"]
        path = _path_to(leaf, qualifiers)
        if kinds[top - 1] == "field_expression" and nodes[top - 1].start_byte < whole.start_byte:
            top -= 1
            receiver = _receiver(nodes[top].children[0])
        role, arguments = Role.VALUE, None
        if leaf.type in ("type_identifier", "namespace_identifier"):
            role = Role.TYPE
        elif _CALLED.match(self.text, leaf.end_byte):
            role = Role.CALL
        if kinds[top - 1] == "call_expression" and last_name(whole) == leaf:
            role, arguments = Role.CALL, _count(nodes[top - 1].children[-1])
        is_certain = _UNEVALUATED.isdisjoint(kinds) and not (
            "if_statement" in kinds and any(map(_is_constexpr_if, nodes))
        )
        return Use(path, leaf.start_byte, role, arguments, receiver, is_certain)


@lru_cache(maxsize=4096)
def fragment(text: str, is_member: bool) -> Fragment:
    return Fragment(text, is_member)


@lru_cache(maxsize=256)
def _tree(text: str) -> "Node":
    """Trees are large, so few are kept."""
    return parse(text)


def _path_to(leaf: "Node", qualifiers: "list[Node]") -> Path:
    scopes = [each.child_by_field_name("scope") for each in qualifiers]
    before = [scope for scope in scopes if scope and scope.end_byte <= leaf.start_byte]
    return (*((path_of(scope) or (UNKNOWN,))[0] for scope in before), *path_of(leaf))


def _receiver(node: "Node") -> Receiver:
    members: list[str] = []
    while node.type in _SAME_OBJECT or node.type == "field_expression":
        if node.type == "field_expression":
            members.append((path_of(node.children[-1]) or (UNKNOWN,))[-1])
        if not node.named_child_count:
            break
        node = node.named_children[0]
    return Receiver(THIS if node.type == "this" else path_of(node), node.start_byte, tuple(members[::-1]))


def _count(arguments: "Node") -> int | None:
    nodes = arguments.named_children
    return None if any(each.type == "parameter_pack_expansion" for each in nodes) else len(nodes)


def _is_constexpr_if(node: "Node") -> bool:
    return node.type == "if_statement" and node.children[1].type == "constexpr"
