"""Find where a name that some targets lack is declared for others."""

import re
from dataclasses import dataclass
from functools import cache, cached_property, partial

from archpp.engine.masks import union
from archpp.engine.source import Place
from archpp.syntax.cpp import standard
from archpp.syntax.cpp.declarations import Kind
from archpp.syntax.cpp.declarators import Path
from archpp.syntax.cpp.program import Program
from archpp.syntax.cpp.scopes import Meaning
from archpp.syntax.cpp.surroundings import Surroundings
from archpp.syntax.cpp.symbols import Symbol
from archpp.syntax.cpp.untaken import is_declarator, untaken_names
from archpp.syntax.cpp.uses import Fragment, Use


@dataclass(frozen=True, slots=True)
class Elsewhere:
    place: Place | None
    """None if only the SDK's index knows of it."""
    mask: int
    """0 for a branch that none of the run's targets takes."""
    is_private: bool
    """Whether it is a local or a member, so that no other header could stand in for it."""
    is_function: bool = False
    symbol: Symbol | None = None
    """If it stands in a namespace or a class, and was parsed."""

    @property
    def is_plain_struct(self) -> bool:
        """Whether it holds only data, as those do that a build generates."""
        if symbol := self.symbol:
            return symbol.kind is Kind.CLASS and not symbol.is_templated and "(" not in symbol.body
        before = self.place.source.code[: self.place.start] if self.place else ""
        return before.rstrip().endswith(("struct", "class"))


class OtherTargets:
    def __init__(self, program: Program, surroundings: Surroundings) -> None:
        self._surroundings = surroundings
        self._program = program
        self._symbol = cache(partial(_symbol_among, program))

    def may_declare(self, name: str, user: Symbol) -> bool:
        if name in self.uneven or name in self._untaken or name in self._program.unit.macros:
            return True
        return bool(self._in_sdk(name)) or any(
            name in each.fragment.declared_words for each in self._program.versions(user)
        )

    def declaration(self, use: Use, user: Symbol, lack: Meaning) -> Elsewhere | None:
        name = use.path[-1]
        is_plain = len(use.path) == 1 and not use.receiver
        found = self._local(name, user) if is_plain else None
        found = found or (self._symbol(name, lack.searched) if name in self._declared else None)
        return found or self._macro(name) or self._in_sdk(name) or self._unparsed(use, user, lack)

    def is_the_only_source(self, elsewhere: Elsewhere, name: str, lack: Meaning, mask: int) -> bool:
        """Projects fill the gaps of a compiler, an SDK or a build, on just the targets that have them."""
        surroundings, symbol = self._surroundings, elsewhere.symbol
        if elsewhere.is_private:
            return True
        is_like_a_builtin = elsewhere.is_function and standard.is_lower_case(name)
        if is_like_a_builtin and surroundings.has_lower_case_names_in(lack.searched):
            return False
        if surroundings.is_vendor_code and elsewhere.is_plain_struct:
            return False
        if surroundings.sees_all(mask) or not elsewhere.place:
            return True
        if not symbol or symbol.kind in (Kind.NAMESPACE, Kind.USING):
            return False
        if surroundings.unread(mask) - surroundings.unread(symbol.mask):
            return False
        return not surroundings.lacks_sdk(mask) or self._is_unlike_the_sdk(symbol, lack)

    def _is_unlike_the_sdk(self, symbol: Symbol, lack: Meaning) -> bool:
        """An unread SDK could supply it only where its namespaces are in use."""
        is_sdk = re.compile(self._program.language.sdk_namespaces).fullmatch
        is_in_use = any(is_sdk(name) for scope in lack.searched for name in scope)
        if self._surroundings.is_whole_unit and not is_in_use and not self._surroundings.unread(symbol.mask):
            return True
        outermost = "".join(symbol.declaration.enclosing[:1])
        if symbol.kind is Kind.FUNCTION or is_sdk(outermost):
            return False
        return bool(outermost) or symbol.kind is Kind.CLASS

    def _in_sdk(self, name: str) -> Elsewhere | None:
        library = self._program.library if self._surroundings.is_within_sdk else None
        if not library or not library.knows(name) or library.presumed_on(name) & library.covered:
            return None
        mask = library.declared_on(name) & library.covered
        return Elsewhere(None, mask, is_private=False, is_function=True)

    def _local(self, name: str, user: Symbol) -> Elsewhere | None:
        """Only a version in which every use finds the local shows that targets differ."""
        versions = self._program.versions(user)
        having = [each for each in versions if _has_local(each.fragment, name)]
        if not having:
            return None
        place = having[0].place_of(having[0].fragment.locals(name)[0].offset)
        return Elsewhere(place, union(map(versions.__getitem__, having)), is_private=True)

    def _macro(self, name: str) -> Elsewhere | None:
        """A macro that the targets have, too, was used before its definition or without arguments."""
        binding = [(mask, macro) for mask, macro in self._program.unit.macros.get(name, ()) if macro.place]
        if not binding:
            return None
        macro = binding[0][1]
        return Elsewhere(macro.place, sum(mask for mask, _ in binding), False, macro.parameters is not None)

    def _unparsed(self, use: Use, user: Symbol, lack: Meaning) -> Elsewhere | None:
        """Text that no target takes is not parsed. It counts if it stands in the function or in its class."""
        for place in self._untaken.get(use.path[-1], ()):
            if not is_declarator(place, self._program.language):
                continue
            if _is_inside(place, user) and len(use.path) == 1 and not use.receiver:
                return Elsewhere(place, 0, is_private=True)
            if not any(_is_inside(place, each) for each in self._program.functions):
                is_member = any(
                    _is_class_among(each, lack) and _is_inside(place, each) for each in self._program.symbols
                )
                is_function = place.source.code[place.end :].lstrip().startswith("(")
                return Elsewhere(place, 0, is_member, is_function)
        return None

    @cached_property
    def uneven(self) -> set[str]:
        """The names that some scope has on some targets only."""
        return {path[-1] for path in self._program.uneven}

    @cached_property
    def _declared(self) -> set[str]:
        return {each.name for each in self._program.symbols}

    @cached_property
    def _untaken(self) -> dict[str, list[Place]]:
        return untaken_names(self._program.unit)


def _symbol_among(program: Program, name: str, scopes: tuple[Path, ...]) -> Elsewhere | None:
    groups = program.groups
    found = [each for group in groups for scope in scopes for each in group.names_in(scope).get(name, ())]
    if not found:
        return None
    first, mask = found[0], union(each.mask for each in found)
    return Elsewhere(first.place, mask, first.declaration.is_member, first.kind is Kind.FUNCTION, first)


def _has_local(fragment: Fragment, name: str) -> bool:
    return bool(fragment.locals(name)) and all(
        use.receiver or len(use.path) > 1 for use in fragment.free_uses(name)
    )


def _is_class_among(symbol: Symbol, lack: Meaning) -> bool:
    return symbol.kind is Kind.CLASS and symbol.declaration.path in lack.searched


def _is_inside(place: Place, symbol: Symbol) -> bool:
    first, last = map(symbol.variant.place, (symbol.declaration.start, symbol.declaration.end - 1))
    return first.source is place.source and first.start <= place.start < last.end
