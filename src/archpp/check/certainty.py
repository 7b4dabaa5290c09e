"""On which targets it is not proved that a place is compiled.

A walk takes a name that nothing defines for 0, and a guessed value for the true one. Here such names are
*open* instead, and a branch on the way to the place may then go either way.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from archpp.diagnostics.problem import EVERY_TARGET, Problem
from archpp.engine.facts import Diagnostic
from archpp.engine.logic import Atom, Formula, assign, atoms, formulas_of, impossible, join, negation
from archpp.engine.masks import split, union
from archpp.engine.source import Place, Source
from archpp.engine.table import bound_on
from archpp.syntax.expansion import ExpandedCondition

if TYPE_CHECKING:
    from archpp.check.facts import FileFacts


def resting_on_guesses(file: "FileFacts", problem: Problem) -> int:
    """The targets of a problem that come to its places, or miss them, by a macro whose value is a guess."""
    guesses = _guesses(file, problem.mask) if problem.mask != EVERY_TARGET else {}
    places = [problem.place, *(_inside(file, place) for place, _ in problem.notes)] if guesses else []
    return union(
        _undecided(file, place, mask, {name}.__contains__, _among(name, values))
        for (name, values), mask in guesses.items()
        for place in places
    )


def _guesses(file: "FileFacts", mask: int) -> dict[tuple[str, tuple[int, ...]], int]:
    """The targets of each guessed macro, with its possible values. A definition makes it certain."""
    given = dict(file.settings.flags.macros)
    guesses: dict[tuple[str, tuple[int, ...]], int] = {}
    for index, target in enumerate(file.matrix.targets):
        for name, values in file.platform.uncertain_macros(target).items() if mask >> index & 1 else ():
            is_predefined = file.unit.macros.get(name) == file.predefined.get(name)
            if is_predefined and name not in given and name not in dict(target.defines):
                guesses[name, tuple(values)] = guesses.get((name, tuple(values)), 0) | 1 << index
    return guesses


def _inside(file: "FileFacts", place: Place) -> Place:
    """A note on a condition speaks of the branch below it."""
    condition = (
        file.conditionals_of(place.source).at(place.start) if place.source in file.project_sources else None
    )
    return (
        Place(place.source, condition.directive.end + 1, condition.directive.end + 1) if condition else place
    )


def _among(name: str, values: Sequence[int]) -> Formula:
    return join("||", (Atom(name, "==", value) for value in values))


def awaiting_macros(file: "FileFacts", diagnostic: Diagnostic) -> int:
    """The targets that reach a diagnostic only because names are undefined which others may supply.

    Those are the build, the compiler and a header's includer. Complete flags leave only the compiler.
    """
    bindings = file.unit.macros

    @cache
    def is_open(name: str) -> bool:
        if name in file.platform.target_macros or name in file.predefined:
            return False
        if file.is_header:
            return not _is_defined_before(file, name, diagnostic)
        in_sight = name in bindings or any(_changes(file, source, name) for source in file.project_sources)
        return not in_sight and (file.is_implicit(name) or not file.settings.flags.complete)

    places = filter(None, (diagnostic.place, diagnostic.via))
    return union(_undecided(file, place, diagnostic.mask, is_open) for place in places)


def _changes(file: "FileFacts", source: Source, name: str) -> Sequence[int]:
    return file.conditionals_of(source).changed_at.get(name, ()) if name in source.code else ()


def _is_defined_before(file: "FileFacts", name: str, diagnostic: Diagnostic) -> bool:
    """In any branch. What a header defines only later, it expected of its includer."""
    limits = {place.source: place.start for place in (diagnostic.place, diagnostic.via) if place}
    read = {file.source.real_path}
    for include in file.unit.includes:
        if include.place.source is file.source and include.place.start > limits.get(file.source, 0):
            break
        read.add(include.real_path or "")
    for source in (each for each in file.project_sources if each.real_path in read):
        starts = (source.directives[index].start for index in _changes(file, source, name))
        if any(start < limits.get(source, len(source.code)) for start in starts):
            return True
    homes = (macro.place for _, macro in file.unit.macros.get(name, ()))
    return any(not home or home.source not in file.project_sources for home in homes)


def _undecided(
    file: "FileFacts", place: Place, mask: int, is_open: Callable[[str], bool], given: Formula = True
) -> int:
    """The targets for which open names decide whether a place is compiled. `given` limits their values."""
    source = place.source
    branch = source.branch_at(place.start)
    if not branch:
        return 0
    conditionals, expander = file.conditionals_of(source), file.expander(source, is_open, {})
    undecided = excluded = 0
    for deciding in (branch, *conditionals.nearest_premises(branch)):
        is_entered = conditionals.encloses(deciding, branch)
        for condition in expander.expand(deciding):
            for targets, formula in _formulas(file, condition, mask, is_open):
                goal = formula if is_entered else negation(formula)
                if impossible(goal, [given]):
                    excluded |= targets
                elif not impossible(negation(goal), [given]):
                    undecided |= targets
    return undecided & ~excluded


def _formulas(
    file: "FileFacts", condition: ExpandedCondition, mask: int, is_open: Callable[[str], bool]
) -> Iterator[tuple[int, Formula]]:
    """When a condition is true, in terms of its open names alone. Nothing if it has none."""
    names = {node.token.text for node in condition.nodes if node.op in ("name", "defined")}
    bound = {name: bound_on(file.unit.macros.get(name, ())) for name in names if not is_open(name)}
    if len(bound) == len(names) or not mask & condition.mask:
        return
    whole = formulas_of(condition.nodes, condition.tokens)[condition.nodes[-1]]
    for targets in split(mask & condition.mask, set(bound.values())):
        formula = whole
        for name in bound.keys() & {atom.variable for atom in atoms(whole)}:
            formula = assign(formula, name, 0 if bound[name] & targets else None)
        yield targets, negation(formula) if condition.directive.kind.endswith("ndef") else formula
