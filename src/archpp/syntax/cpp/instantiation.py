"""A template's dependent names are looked up only when it is instantiated. Tell whether that happens."""

from functools import cached_property

from archpp.syntax.brackets import closing_offset
from archpp.syntax.cpp import standard, words
from archpp.syntax.cpp.declarations import Kind
from archpp.syntax.cpp.program import Program
from archpp.syntax.cpp.reach import Arrival, reached
from archpp.syntax.cpp.scopes import Scopes
from archpp.syntax.cpp.symbols import Symbol
from archpp.syntax.cpp.uses import Role, Use

_ROOTS = (Kind.FUNCTION, Kind.VARIABLE)


class Instantiation:
    def __init__(self, program: Program, scopes: Scopes) -> None:
        self._program = program
        self._scopes = scopes

    def defers(self, use: Use, user: Symbol, is_member: bool) -> bool:
        if not (user.is_templated or "auto" in user.fragment.words):
            return False
        is_unqualified_call = use.role is Role.CALL and len(use.path) == 1
        return is_member or (is_unqualified_call and self._has_dependent_arguments(use, user))

    def is_possible(self, user: Symbol) -> bool:
        return user in self._certain or user in self._possible

    def is_certain(self, use: Use, user: Symbol) -> bool:
        return use.is_certain and user in self._certain

    def _has_dependent_arguments(self, use: Use, user: Symbol) -> bool:
        """Any might be, but for literals, locals of built-in types and the names of namespaces."""
        text, scopes = user.fragment.text, self._scopes
        opener = text.find("(", use.offset)
        if use.arguments is None or "<" in text[use.offset : opener]:
            return True
        home = scopes.home(user) or ()
        for word in words.words(text[opener : closing_offset(text, opener)]):
            if local := user.fragment.local(word, opener):
                if not standard.is_built_in_type("".join(local.type)):
                    return True
            elif scopes.is_class(home) and not word[0].isdigit():
                return True
        return False

    @cached_property
    def _certain(self) -> dict[Symbol, Arrival]:
        return reached(self._roots(), self._scopes, doubtful=False)

    @cached_property
    def _possible(self) -> dict[Symbol, Arrival]:
        return reached(self._roots(), self._scopes)

    def _roots(self) -> list[Symbol]:
        """A compiler instantiates what any ordinary function or variable needs, even an unused one."""
        ordinary = (each for each in self._scopes.symbols if each.kind in _ROOTS and not each.is_templated)
        return [*self._program.entries, *ordinary]
