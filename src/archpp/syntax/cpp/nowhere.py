"""Tell when a name that no target declares cannot come from anything unseen either."""

import re
from functools import cached_property

from archpp.syntax.cpp import slips, standard
from archpp.syntax.cpp.declarators import Path
from archpp.syntax.cpp.program import Program
from archpp.syntax.cpp.scopes import Meaning, Scopes
from archpp.syntax.cpp.surroundings import Surroundings
from archpp.syntax.cpp.suspects import Suspects
from archpp.syntax.cpp.symbols import Symbol
from archpp.syntax.cpp.uses import THIS, Role, Use
from archpp.syntax.cpp.words import MacroCall

_MEMBER_ACCESS = re.compile(r"\s*(?:\.\w|->)")
_SHORTEST_LONG_NAME = 12
_LONGEST_TERSE_NAME = 6
"""Short names of intrinsics and of the C library are often one letter from a project's own."""


class Nowhere:
    def __init__(
        self, program: Program, scopes: Scopes, surroundings: Surroundings, suspects: Suspects
    ) -> None:
        self._program = program
        self._scopes = scopes
        self._surroundings = surroundings
        self._suspects = suspects
        self._sees_all = surroundings.sees_all(scopes.mask)

    def may_prove(self, name: str, user: Symbol) -> bool:
        if self._sees_all or self._surroundings.is_within_sdk or self._is_miscapitalised(name, user):
            return True
        return name[0].islower() and name in user.fragment.value_words

    def is_whole(self, owner: Path, use: Use, user: Symbol) -> bool:
        """Whether a class has no other members than those seen.

        A test may declare its own stand-in for it. An unread header may specialise a template, or hold a
        nearer class of the same name.
        """
        classes, main = self._scopes.names_in(owner[:-1]).get(owner[-1], ()), self._program.unit.source
        if user.place.source is not main and any(each.place.source is main for each in classes):
            return False
        is_this = use.receiver is not None and (use.receiver.root, use.receiver.members) == (THIS, ())
        is_all_read = self._surroundings.is_whole_unit and not self._surroundings.unread(self._scopes.mask)
        is_nearest = (self._scopes.home(user) or ())[: len(owner) - 1] == owner[:-1]
        return is_all_read or is_this or (is_nearest and not any(each.is_templated for each in classes))

    def is_proved(self, use: Use, user: Symbol, meant: str | None) -> bool:
        name, surroundings = use.path[-1], self._surroundings
        if any(_may_declare(each, name) for each in self._suspects.unknown_macros(user)):
            return False
        if meant and _folded(meant) == _folded(name) and self._is_miscapitalised(name, user):
            return True
        if surroundings.is_within_sdk and use.role is Role.CALL:
            return name[0].isupper() and not name.isupper()
        if not self._sees_all:
            return self._is_like_a_local(use, user, meant) and not self._may_be_a_member(name, user, meant)
        if standard.is_upper_case(name):
            return meant is not None
        # The build generates structs and enumerators, and a kernel's class is often named after its struct.
        if surroundings.is_vendor_code and use.role is Role.VALUE and name[0].isupper():
            return slips.meant(name, [meant] if meant else []) is not None
        if surroundings.is_vendor_code and use.role is Role.TYPE:
            return slips.meant(name, self._own_names(user)) is not None
        if not (standard.is_lower_case(name) and surroundings.has_lower_case_names):
            return True
        if use.role is Role.VALUE:
            scopes = self._scopes.visible_scopes(self._scopes.home(user) or (), user.fragment.directives)
            may_be_built_in = surroundings.is_vendor_code or ("std",) in scopes
            return not may_be_built_in or self._is_like_a_local(use, user, meant)
        return meant is not None and len(name) > _LONGEST_TERSE_NAME

    def meant(self, use: Use, user: Symbol, lack: Meaning) -> str | None:
        name, scopes = use.path[-1], self._scopes
        if use.receiver or len(use.path) > 1:
            members = {each for scope in lack.searched for each in scopes.names_in(scope)}
            return slips.meant(name, members, loosely=True)
        own = self._own_names(user)
        return slips.meant(name, own, loosely=True) or slips.meant(name, self._suspects.visible(user))

    def _own_names(self, user: Symbol) -> set[str]:
        """Its locals and parameters, and the members of its class."""
        scopes = self._scopes
        classes = filter(scopes.is_class, scopes.visible_scopes(scopes.home(user) or ()))
        parameters = user.declaration.template_parameters or ()
        return user.fragment.declared_words.union(parameters, *map(scopes.words_in, classes))

    def _is_like_a_local(self, use: Use, user: Symbol, meant: str | None) -> bool:
        """Headers seldom declare a variable in the style of a local, so a slip of that style needs none."""
        name = use.path[-1]
        if use.role is not Role.VALUE or len(use.path) > 1 or not name[0].islower():
            return False
        may_be_global = self._surroundings.is_whole_unit and self._surroundings.unread(self._scopes.mask)
        is_object = not may_be_global and _MEMBER_ACCESS.match(user.fragment.text, use.offset + len(name))
        return bool(meant or is_object or self._is_local_nearby(name, user))

    def _may_be_a_member(self, name: str, user: Symbol, meant: str | None) -> bool:
        """A header may be included inside a class, and the SDK's index lacks members that a switch adds."""
        home = self._scopes.home(user) or ()
        if self._surroundings.is_whole_unit or (self._scopes.is_class(home) and self._scopes.names_in(home)):
            return False
        return name.endswith("_") or not (meant or home or self._surroundings.is_within_sdk)

    def _is_local_nearby(self, name: str, user: Symbol) -> bool:
        """Code that was copied from another function of the file keeps that one's names."""
        neighbours = (each for each in self._program.functions if each.variant is user.variant)
        return any(name in each.fragment.declared_words and each.fragment.locals(name) for each in neighbours)

    def _is_miscapitalised(self, name: str, user: Symbol) -> bool:
        """Long names that differ only in an inner capital are a slip, or a function and its wrapper."""
        is_mixed = len(name) >= _SHORTEST_LONG_NAME and not name.isupper()
        return is_mixed and self._spellings.get(_folded(name), name) not in (name, user.name)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {_folded(each.name): each.name for each in self._scopes.symbols}


def _may_declare(macro: MacroCall, name: str) -> bool:
    """One with arguments makes its names out of them, by pasting if need be."""
    is_pasted = any(
        len(word) > 1 and (name.startswith(word) or name.endswith(word)) for word in macro.arguments
    )
    return macro.is_statement and (is_pasted or not macro.arguments)


def _folded(name: str) -> str:
    return name[:1] + name[1:].lower()
