"""Find the uses of names that nothing declares, where that can be proved."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from archpp.engine.source import Place
from archpp.syntax.cpp.declarations import Kind
from archpp.syntax.cpp.declarators import Path
from archpp.syntax.cpp.elsewhere import Elsewhere, OtherTargets
from archpp.syntax.cpp.instantiation import Instantiation
from archpp.syntax.cpp.nowhere import Nowhere
from archpp.syntax.cpp.program import Program
from archpp.syntax.cpp.scopes import Meaning, Scopes
from archpp.syntax.cpp.surroundings import Surroundings
from archpp.syntax.cpp.suspects import Candidate, Suspects, candidates
from archpp.syntax.cpp.symbols import Symbol
from archpp.syntax.cpp.uses import Fragment, Use

_LINKING = (Kind.DIRECTIVE, Kind.CLASS, Kind.ALIAS)
_Text = tuple[Path, Fragment]


@dataclass(frozen=True, slots=True)
class Undeclared:
    name: str
    place: Place
    mask: int
    owner: str
    """The class or namespace that the use names. Empty if it names none."""
    elsewhere: Elsewhere | None = None
    meant: str | None = None


def undeclared_names(program: Program, surroundings: Surroundings, wanted: int) -> Iterator[Undeclared]:
    """The first use of each in a declaration. What other targets have is sought on `wanted` ones only."""
    others = OtherTargets(program, surroundings)
    cleared: dict[object, set[_Text]] = defaultdict(set)
    sifted = list(candidates(program, surroundings))
    for scopes in program.groups:
        if program.is_balanced(scopes.mask):
            judge = _Judge(program, scopes, surroundings, others, wanted)
            among = [each for each in sifted if each.user.mask & scopes.mask]
            yield from judge.faults(among, cleared[surroundings.sees_all(scopes.mask), _links(scopes)])


def _links(scopes: Scopes) -> frozenset[object]:
    """What leads a lookup from one scope into another."""
    linking = (each.declaration for each in scopes.symbols if each.declaration.kind in _LINKING)
    return frozenset((each.path, each.type, each.bases) for each in linking)


class _Judge:
    def __init__(
        self, program: Program, scopes: Scopes, surroundings: Surroundings, others: OtherTargets, wanted: int
    ) -> None:
        self._scopes = scopes
        self._surroundings = surroundings
        self._others = others
        self._wanted = wanted
        self._suspects = Suspects(program, scopes)
        self._nowhere = Nowhere(program, scopes, surroundings, self._suspects)
        self._instantiation = Instantiation(program, scopes)

    def faults(self, among: Iterable[Candidate], cleared: set[_Text]) -> Iterator[Undeclared]:
        """Groups share `cleared`: the texts that lack nothing, and use no name that only some have."""
        for candidate in among:
            user = candidate.user
            text = user.declaration.path, user.fragment
            if text in cleared or self._scopes.home(user) is None:
                continue
            lacks = self._lacks(candidate)
            if not lacks and self._others.uneven.isdisjoint(user.fragment.words):
                cleared.add(text)
            for uses in lacks:
                faults = (self._fault(use, user, lack) for use, lack in uses)
                if (fault := next(filter(None, faults), None)) and user.fragment.is_sound:
                    yield fault

    def _lacks(self, candidate: Candidate) -> list[list[tuple[Use, Meaning]]]:
        """For each name that a declaration may lack, the uses that find nothing."""
        user, names = candidate.user, self._suspects.unqualified(candidate)
        if not (names or candidate.accesses):
            return []
        free = (name for name in names if self._is_worth_a_parse(name, user))
        lacks = []
        for name in sorted(self._suspects.accessed(candidate).union(free)):
            meanings = (
                (use, self._scopes.meaning(use, user)) for use in _distinct(user.fragment.free_uses(name))
            )
            lacks.append([(use, meaning) for use, meaning in meanings if meaning.searched])
        return list(filter(None, lacks))

    def _is_worth_a_parse(self, name: str, user: Symbol) -> bool:
        if self._surroundings.supplies(name):
            return False
        is_provable = self._nowhere.may_prove(name, user) or self._others.may_declare(name, user)
        return is_provable and not self._suspects.is_macro_argument(name, user)

    def _fault(self, use: Use, user: Symbol, lack: Meaning) -> Undeclared | None:
        name = use.path[-1]
        if self._suspects.is_macro_argument(name, user):
            return None
        scope = lack.searched[0] if use.receiver or len(use.path) > 1 else ()
        is_member = self._scopes.is_class(scope)
        if name in scope[-1:] or (not is_member and self._surroundings.supplies(name)):
            return None
        place, owner = user.place_of(use.offset), "::".join(scope)
        is_deferred = self._instantiation.defers(use, user, is_member)
        if elsewhere := self._others.declaration(use, user, lack):
            mask = self._lacking(use, user, lack, elsewhere)
            if mask and (not is_deferred or self._instantiation.is_certain(use, user)):
                return Undeclared(name, place, mask, owner, elsewhere)
            return None
        if is_member and not self._nowhere.is_whole(scope, use, user):
            return None
        meant = self._nowhere.meant(use, user, lack)
        is_proved = is_member or self._nowhere.is_proved(use, user, meant)
        if not is_proved or (is_deferred and not self._may_be_compiled(use, user, meant)):
            return None
        return Undeclared(name, place, self._scopes.mask, owner, meant=meant)

    def _may_be_compiled(self, use: Use, user: Symbol, meant: str | None) -> bool:
        """A branch of `if constexpr` may be dead on purpose, but a slip in it is not."""
        if not (use.is_certain or meant):
            return False
        return not self._surroundings.is_whole_unit or self._instantiation.is_possible(user)

    def _lacking(self, use: Use, user: Symbol, lack: Meaning, elsewhere: Elsewhere) -> int:
        """A use that is right on no target is a fault whichever is wanted."""
        offset = user.offset_in_variant(use.offset)
        users = user.variant.spans(offset, offset + 1)[0].mask
        is_always_wrong = elsewhere.mask and not elsewhere.mask & users
        mask = self._scopes.mask & ~elsewhere.mask & (-1 if is_always_wrong else self._wanted)
        return mask if mask and self._others.is_the_only_source(elsewhere, use.path[-1], lack, mask) else 0


def _distinct(uses: list[Use]) -> Iterable[Use]:
    """Of those that must mean the same, the first."""
    firsts: dict[object, Use] = {}
    for use in uses:
        receiver = use.receiver and (use.receiver.root, use.receiver.members)
        firsts.setdefault((use.path, use.role, use.is_certain, receiver), use)
    return firsts.values()
