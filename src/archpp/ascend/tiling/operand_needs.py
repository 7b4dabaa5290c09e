"""Which of the operator build's `ORIG_DTYPE_*`, `DTYPE_*` and `FORMAT_*` macros a kernel's keys depend on.

It works backwards from each tiling macro: to the conditions around it, the macros that those and its
arguments name, the conditions around their definitions, and those around the includes that lead there.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from archpp.ascend.macros import is_operand_macro
from archpp.ascend.tiling import vocabulary
from archpp.ascend.tiling.files import KernelFiles, Scope
from archpp.engine.facts import Unit
from archpp.engine.scanner import BRANCHES, Directive
from archpp.engine.source import Place, Source
from archpp.engine.table import bound_on


class OperandNeeds:
    def __init__(
        self,
        unit: Unit,
        files: KernelFiles,
        includers: Mapping[Source, Sequence[Scope]],
        tested: Callable[[], Mapping[Directive, int]],
    ) -> None:
        """The files and the includes cover every branch, taken or not.

        `tested` gives `Unit.tested` for all the project's headers, which takes a walk of its own.
        """
        self._unit = unit
        self._files = files
        self._includers = includers
        conditions = (
            summary.source.operand_words(directive)
            for summary in files.summaries
            for directive in summary.source.directives
            if directive.kind in BRANCHES
        )
        words = set().union(*conditions, *(summary.users for summary in files.summaries))
        self._open = {name: mask for name in words if (mask := self._lacking(name))}
        self._unsettled = self._open.keys() | files.leading_to(self._open.keys())
        self.needed: dict[str, int] = {}
        """The operand macros that were not given, with the targets whose keys depend on each."""
        if self._open:
            self._trace(tested())

    def separate(self, one: Place, other: Place) -> bool:
        """Whether two places may be compiled together only because an operand macro was not given."""
        return self._unsettled_conditions(one) != self._unsettled_conditions(other)

    def may_define(self, name: str) -> bool:
        """Whether any branch of the project's files defines a name."""
        return name in self._files.definitions

    def _unsettled_conditions(self, place: Place) -> list[Directive]:
        source = place.source
        conditions = _conditions(source.branch_at(place.start))
        return [each for each in conditions if not self._unsettled.isdisjoint(source.operand_words(each))]

    def _lacking(self, name: str) -> int:
        if not is_operand_macro(name):
            return 0
        return self._unit.mask & ~bound_on(self._unit.macros.get(name, ()))

    def _trace(self, tested: Mapping[Directive, int]) -> None:
        scopes, values = self._starting_points()
        names = [(name, 0) for name in values]
        visited: set[Scope] = set()
        followed: dict[str, int] = {}
        while scopes or names:
            if scopes:
                if (scope := scopes.pop()) not in visited:
                    visited.add(scope)
                    names += self._deciding_names(*scope, tested)
                    scopes += self._includers.get(scope[0], ())
                continue
            name, mask = names.pop()
            if name in followed and not mask & ~followed[name]:
                continue
            followed[name] = followed.get(name, 0) | mask
            if mask & self._open.get(name, 0):
                self.needed[name] = followed[name] & self._open[name]
            for definition in self._files.definitions.get(name, ()):
                scopes.append((definition.source, definition.directive.parent))
                # The other words of a wrapper are the code that a key selects, and decide no key.
                only_wrappers = name in self._files.wrappers and not mask
                words = definition.words & self._files.wrappers if only_wrappers else definition.words
                names += [(word, mask) for word in words]

    def _starting_points(self) -> tuple[list[Scope], set[str]]:
        """Where tiling macros stand, and the names that give them their arguments."""
        wrappers = self._files.wrappers
        scopes: list[Scope] = []
        names: set[str] = set()
        for summary in self._files.summaries:
            source = summary.source
            for start, end in summary.stretches() if self._files.uses_tiling(source) else ():
                words = source.words(start, end)
                names |= words & wrappers
                if words & wrappers or words & vocabulary.NAMES:
                    scopes.append((source, source.branch_at(start + 1)))
        for call in self._unit.calls:
            source, start, end = call.place.source, call.place.start, call.place.end
            names.update(token.text for token in call.written)
            if call.chain:
                names |= source.words(start, max(source.code.find("\n", start), end))
            if source.code.find("#", start, end) >= 0:
                scopes += [
                    (source, each)
                    for each in source.directives
                    if each.kind in BRANCHES and start < each.start < end
                ]
        return scopes, names

    def _deciding_names(
        self, source: Source, branch: Directive | None, tested: Mapping[Directive, int]
    ) -> Iterator[tuple[str, int]]:
        """The names that lead to a branch, with the targets that read each, or may given the operands."""
        diverted = 0
        for condition in reversed(list(_conditions(branch))):
            words = source.operand_words(condition)
            mask = tested.get(condition, 0) | diverted
            diverted |= 0 if self._unsettled.isdisjoint(words) else mask
            yield from ((word, mask) for word in words if mask)


def _conditions(branch: Directive | None) -> Iterable[Directive]:
    """A branch, those before it in its chain and those around it, the nearest first."""
    while branch:
        yield branch
        branch = branch.previous or branch.parent
