"""Find the uses of names that nothing declares, where that can be proved."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from archpp.engine.source import Place
from archpp.syntax.cpp import slips, standard
from archpp.syntax.cpp.declarations import Kind
from archpp.syntax.cpp.elsewhere import Elsewhere, OtherTargets
from archpp.syntax.cpp.program import Program
from archpp.syntax.cpp.reach import Step, reached
from archpp.syntax.cpp.scopes import Meaning, Scopes
from archpp.syntax.cpp.sight import Sight
from archpp.syntax.cpp.suspects import Suspects
from archpp.syntax.cpp.symbols import Symbol
from archpp.syntax.cpp.uses import Role, Use
from archpp.syntax.cpp.words import MacroCall


@dataclass(frozen=True, slots=True)
class Undeclared:
    name: str
    place: Place
    mask: int
    owner: str
    """The class or namespace that the use names. Empty if it names none."""
    elsewhere: Elsewhere | None
    meant: str | None


def undeclared_names(program: Program, sight: Sight, wanted: int) -> Iterator[Undeclared]:
    """The first use of each in a declaration. What other targets have is sought on `wanted` ones only."""
    others = OtherTargets(program)
    for scopes in program.groups:
        if program.is_balanced(scopes.mask):
            yield from _Judge(program, scopes, sight, others, wanted & scopes.mask).faults()


class _Judge:
    def __init__(
        self, program: Program, scopes: Scopes, sight: Sight, others: OtherTargets, wanted: int
    ) -> None:
        self._program = program
        self._scopes = scopes
        self._sight = sight
        self._others = others
        self._wanted = wanted
        self._suspects = Suspects(program, scopes)
        self._sees_all = sight.sees_all(scopes.mask)
        self._is_declaring = re.compile(program.language.declaring_macros).fullmatch

    def faults(self) -> Iterator[Undeclared]:
        for user in self._scopes.symbols:
            if not user.declaration.is_sound or self._scopes.home(user) is None:
                continue
            free = (name for name in self._suspects.unqualified(user) if self._is_worth_a_parse(name, user))
            for name in sorted(self._suspects.accessed(user).union(free)):
                faults = (self._fault(use, user) for use in user.fragment.free_uses(name))
                if (fault := next(filter(None, faults), None)) and user.fragment.is_sound:
                    yield fault

    def _is_worth_a_parse(self, name: str, user: Symbol) -> bool:
        if self._sight.supplies(name) or self._is_macro_argument(name, user):
            return False
        if self._sees_all or self._others.may_declare(name, user):
            return True
        return name[0].islower() and name in user.fragment.value_words

    def _fault(self, use: Use, user: Symbol) -> Undeclared | None:
        name, lack = use.path[-1], self._scopes.meaning(use, user)
        if not lack.searched or self._is_macro_argument(name, user):
            return None
        owner = lack.searched[0] if use.receiver or len(use.path) > 1 else ()
        is_member = self._scopes.is_class(owner)
        if (not is_member and self._sight.supplies(name)) or name == "".join(owner[-1:]):
            return None
        place, elsewhere = user.place_of(use.offset), self._others.declaration(use, user, lack)
        if elsewhere and not elsewhere.mask & self._scopes.mask:
            is_lacking = self._wanted and self._is_the_only_source(elsewhere, name)
            if is_lacking and self._is_compiled(use, user, is_member, surely=True):
                return Undeclared(name, place, self._wanted, "::".join(owner), elsewhere, None)
            return None
        if elsewhere or not self._is_compiled(use, user, is_member, surely=False):
            return None
        near = self._member_meant(name, lack) if owner else self._name_meant(use, user)
        if is_member or self._is_declared_nowhere(use, user, near):
            return Undeclared(name, place, self._scopes.mask, "::".join(owner), None, near)
        return None

    def _is_the_only_source(self, elsewhere: Elsewhere, name: str) -> bool:
        """Projects fill the gaps of a compiler, an SDK or a build, on just the targets that have them."""
        sight, mask, symbol = self._sight, self._scopes.mask, elsewhere.symbol
        if elsewhere.is_private:
            return True
        if elsewhere.is_function and standard.is_lower_case(name) and sight.has_lower_case_names:
            return False
        if sight.has_generated_types and elsewhere.is_plain_struct:
            return False
        if self._sees_all:
            return True
        if (
            not symbol
            or symbol.kind in (Kind.NAMESPACE, Kind.USING)
            or sight.unread(mask) - sight.unread(symbol.mask)
        ):
            return False
        if not sight.lacks_sdk(mask):
            return True
        outermost = "".join(symbol.declaration.enclosing[:1])
        if re.fullmatch(self._program.language.sdk_namespaces, outermost) or elsewhere.is_function:
            return False
        return bool(outermost) or symbol.kind is Kind.CLASS

    def _is_declared_nowhere(self, use: Use, user: Symbol, near: str | None) -> bool:
        name, sight = use.path[-1], self._sight
        if any(
            each.is_statement and not self._is_declaring(each.name) for each in self._unknown_macros(user)
        ):
            return False
        if not self._sees_all:
            is_variable = use.role is Role.VALUE and len(use.path) == 1 and name[0].islower()
            return is_variable and (near is not None or self._is_local_nearby(name, user))
        if standard.is_upper_case(name):
            return near is not None
        if use.role is Role.TYPE and sight.has_generated_types:
            return False
        may_be_built_in = standard.is_lower_case(name) and sight.has_lower_case_names
        if may_be_built_in and use.role is not Role.VALUE:
            return near is not None and len(name) > 6
        return True

    def _is_local_nearby(self, name: str, user: Symbol) -> bool:
        """Code that was copied from another function of the file keeps that one's names."""
        neighbours = (each for each in self._program.functions if each.variant is user.variant)
        return any(name in each.fragment.declared_words and each.fragment.locals(name) for each in neighbours)

    def _member_meant(self, name: str, lack: Meaning) -> str | None:
        members = (each for scope in lack.searched for each in self._scopes.names_in(scope))
        return slips.meant(name, members, loosely=True)

    def _name_meant(self, use: Use, user: Symbol) -> str | None:
        name, home = use.path[-1], self._scopes.home(user) or ()
        own = user.fragment.declared_words.union(
            self._scopes.names_in(home) if self._scopes.is_class(home) else ()
        )
        return slips.meant(name, own, loosely=True) or slips.meant(name, self._suspects.visible(user))

    def _is_compiled(self, use: Use, user: Symbol, is_member: bool, surely: bool) -> bool:
        """A template's calls and members are looked up only when it is instantiated."""
        is_unqualified_call = use.role is Role.CALL and len(use.path) == 1 and use.arguments != 0
        is_generic = user.is_templated or "auto" in user.fragment.words
        if not (is_generic and (is_member or is_unqualified_call)):
            return True
        if not (surely or self._sight.is_whole_unit):
            return True
        step = self._instantiated.get(user)
        return step is not None and ((step.is_certain and use.is_certain) or not surely)

    @cached_property
    def _instantiated(self) -> dict[Symbol, Step]:
        """A compiler instantiates what any ordinary function needs, whether or not that is ever called."""
        program = self._program
        return reached(
            [*program.entries, *(each for each in program.functions if not each.is_templated)], self._scopes
        )

    def _is_macro_argument(self, name: str, user: Symbol) -> bool:
        return any(name in each.arguments for each in self._unknown_macros(user))

    def _unknown_macros(self, user: Symbol) -> list[MacroCall]:
        """An unseen one may declare its arguments or drop them. As a statement, it may do anything."""
        visible, own = self._suspects.visible(user), user.fragment.declared_words
        return [
            each for each in user.fragment.macro_calls if each.name not in visible and each.name not in own
        ]
