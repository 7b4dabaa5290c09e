"""Pick the few words of a declaration that may be undeclared, without parsing it."""

from functools import cached_property

from archpp.syntax.cpp.declarations import Kind
from archpp.syntax.cpp.declarators import Path
from archpp.syntax.cpp.program import Program
from archpp.syntax.cpp.scopes import Scopes
from archpp.syntax.cpp.symbols import Symbol
from archpp.syntax.cpp.words import MacroCall

_OWNERS = (Kind.NAMESPACE, Kind.CLASS, Kind.ENUM, Kind.ALIAS)


class Suspects:
    def __init__(self, program: Program, scopes: Scopes) -> None:
        self._program = program
        self._scopes = scopes
        self._visible: dict[tuple[Path, tuple[Path, ...]], set[str]] = {}

    def visible(self, user: Symbol) -> set[str]:
        """The names of the classes and namespaces around a declaration."""
        key = self._scopes.home(user) or (), user.fragment.directives
        if key not in self._visible:
            self._visible[key] = set().union(*map(self._scopes.words_in, self._scopes.visible_scopes(*key)))
        return self._visible[key]

    def unqualified(self, user: Symbol) -> set[str]:
        """Where a conditional divides the text, a local may be declared in the wrong block or too late."""
        fragment, declaration = user.fragment, user.declaration
        names = fragment.unqualified_words - self.visible(user)
        names -= fragment.declared_words - self._program.conditional_words(user)
        return names.difference(declaration.template_parameters or ())

    def accessed(self, user: Symbol) -> set[str]:
        """The members that may be missing from one of the project's own classes or namespaces."""
        accesses = user.fragment.accesses
        return {
            name
            for owner, name in accesses
            if name in self._lacking or (owner in self._own and name not in self._declared)
        }

    def unknown_macros(self, user: Symbol) -> list[MacroCall]:
        """An unseen one may declare its arguments or drop them."""
        visible, own = self.visible(user), user.fragment.declared_words
        return [
            each for each in user.fragment.macro_calls if each.name not in visible and each.name not in own
        ]

    def is_macro_argument(self, name: str, user: Symbol) -> bool:
        return any(name in each.arguments for each in self.unknown_macros(user))

    @cached_property
    def _lacking(self) -> set[str]:
        """The names that a scope has only on other targets."""
        scopes = self._scopes
        absent = (path for path, mask in self._program.uneven.items() if not mask & scopes.mask)
        return {path[-1] for path in absent if scopes.names_in(path[:-1])}

    @cached_property
    def _declared(self) -> set[str]:
        return {each.name for each in self._scopes.symbols if not each.declaration.qualifier}

    @cached_property
    def _own(self) -> set[str]:
        """The project's types and namespaces, and its variables of those types."""
        symbols = self._scopes.symbols
        owners = {each.name for each in symbols if each.kind in _OWNERS}
        objects = (each for each in symbols if each.kind is Kind.VARIABLE and each.declaration.type)
        return {"this", *owners, *(each.name for each in objects if each.declaration.type[-1] in owners)}
