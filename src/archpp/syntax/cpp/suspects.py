"""Pick the few words of a declaration that may be undeclared, without parsing it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from archpp.syntax.cpp.declarations import Kind
from archpp.syntax.cpp.declarators import Path
from archpp.syntax.cpp.program import Program
from archpp.syntax.cpp.scopes import Scopes
from archpp.syntax.cpp.surroundings import Surroundings
from archpp.syntax.cpp.symbols import Symbol
from archpp.syntax.cpp.words import MacroCall, declared_words

_OWNERS = (Kind.NAMESPACE, Kind.CLASS, Kind.ENUM, Kind.ALIAS)


class Candidate(NamedTuple):
    """A declaration, with the words that some group of targets may lack."""

    user: Symbol
    free: set[str]
    """The unqualified ones that it does not declare itself."""
    accesses: list[tuple[str, str]]


def candidates(program: Program, surroundings: Surroundings) -> Iterator[Candidate]:
    """The sifting that is the same for all groups, of which a kernel may have hundreds."""
    uneven = {path[-1] for path in program.uneven}
    declared, owners = _declared_names(program.symbols), _owners(program.symbols)
    namespaces = owners - _owners([each for each in program.symbols if each.kind is not Kind.NAMESPACE])
    for user in (each for each in program.symbols if each.declaration.is_sound):
        fragment, free = user.fragment, _free_words(user, program)
        free -= {name for name in free - declared if surroundings.supplies(name)}
        may_lack = not (uneven.isdisjoint(fragment.words) and owners.isdisjoint(fragment.words))
        accesses = [
            (owner, name)
            for owner, name in (fragment.accesses if may_lack else ())
            if (name in uneven or (owner in owners and name not in declared))
            and not (owner in namespaces and surroundings.supplies(name))
        ]
        if free or accesses:
            yield Candidate(user, free, accesses)


def _free_words(user: Symbol, program: Program) -> set[str]:
    """Where a conditional divides the text, a local may be declared in the wrong block or too late."""
    names = user.fragment.unqualified_words.difference(user.declaration.template_parameters or ())
    if not names:
        return names
    doubtful = program.conditional_words(user)
    if doubtful and user.kind is Kind.FUNCTION:
        doubtful = doubtful - declared_words(user.signature)
    return names - (user.fragment.declared_words - doubtful)


class Suspects:
    """Narrows candidates to what one group may lack."""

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

    def unqualified(self, candidate: Candidate) -> set[str]:
        return candidate.free - self.visible(candidate.user) if candidate.free else candidate.free

    def accessed(self, candidate: Candidate) -> set[str]:
        """The members that may be missing from one of the project's own classes or namespaces."""
        return {
            name
            for owner, name in candidate.accesses
            if name in self._lacking or (owner in self._own and name not in self._declared)
        }

    def unknown_macros(self, user: Symbol) -> list[MacroCall]:
        """An unseen one may declare its arguments or drop them."""
        visible, own = self.visible(user), user.fragment.declared_words
        return [
            each for each in user.fragment.macro_calls if each.name not in visible and each.name not in own
        ]

    def is_macro_argument(self, name: str, user: Symbol) -> bool:
        return name in user.fragment.macro_arguments and any(
            name in each.arguments for each in self.unknown_macros(user)
        )

    @cached_property
    def _lacking(self) -> set[str]:
        """The names that a scope has only on other targets."""
        scopes = self._scopes
        absent = (path for path, mask in self._program.uneven.items() if not mask & scopes.mask)
        return {path[-1] for path in absent if scopes.names_in(path[:-1])}

    @cached_property
    def _declared(self) -> set[str]:
        return _declared_names(self._scopes.symbols)

    @cached_property
    def _own(self) -> set[str]:
        return _owners(self._scopes.symbols)


def _owners(symbols: Sequence[Symbol]) -> set[str]:
    """The project's types and namespaces, and its variables of those types."""
    owners = {each.name for each in symbols if each.kind in _OWNERS}
    objects = (each for each in symbols if each.kind is Kind.VARIABLE and each.declaration.type)
    return {"this", *owners, *(each.name for each in objects if each.declaration.type[-1] in owners)}


def _declared_names(symbols: Sequence[Symbol]) -> set[str]:
    return {each.name for each in symbols if not each.declaration.qualifier}
