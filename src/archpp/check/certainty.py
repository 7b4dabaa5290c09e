"""On which targets it is not proved that a place is compiled.

A walk takes a name that nothing defines for 0, and a guessed value for the true one. Here such names are
*open* instead, and a branch on the way to the place may then go either way.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

from archpp.diagnostics.problem import EVERY_TARGET, Problem
from archpp.engine.facts import Diagnostic
from archpp.engine.logic import Atom, Formula, assign, atoms, formulas_of, impossible, join, negation
from archpp.engine.masks import split
from archpp.engine.source import Place, Source
from archpp.engine.table import bound_on
from archpp.syntax.expansion import ExpandedCondition

if TYPE_CHECKING:
    from archpp.check.facts import FileFacts

Values = Mapping[str, Sequence[int]]
"""The values that some open names are limited to."""


def resting_on_guesses(file: "FileFacts", problem: Problem) -> int:
    """The targets of a problem that come to its places, or miss them, by a macro whose value is a guess."""
    guessed = 0
    places = [problem.place, *(place for place, _ in problem.notes)]
    for bit, values in _guesses(file, problem.mask) if problem.mask != EVERY_TARGET else ():
        guessed |= sum({_undecided(file, place, bit, values.__contains__, values) for place in places})
    return guessed


def _guesses(file: "FileFacts", mask: int) -> Iterator[tuple[int, Values]]:
    """A `-D` of the macro makes it certain."""
    given = dict(file.settings.flags.macros)
    for index, target in enumerate(file.matrix.targets):
        values = file.platform.uncertain_macros(target) if mask >> index & 1 else {}
        if values := {name: each for name, each in values.items() if name not in given}:
            yield 1 << index, values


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

    awaiting = 0
    for place in filter(None, (diagnostic.place, diagnostic.via)):
        awaiting |= _undecided(file, place, diagnostic.mask, is_open, {})
    return awaiting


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
    file: "FileFacts", place: Place, mask: int, is_open: Callable[[str], bool], values: Values
) -> int:
    """The targets for which open names decide whether a place is compiled."""
    source = place.source
    branch = source.branch_at(place.start)
    if not branch:
        return 0
    conditionals, expander = file.conditionals_of(source), file.expander(source, is_open, {})
    limits = [join("||", (Atom(name, "==", value) for value in each)) for name, each in values.items()]
    undecided = excluded = 0
    for deciding in (branch, *conditionals.nearest_premises(branch)):
        is_entered = conditionals.encloses(deciding, branch)
        for condition in expander.expand(deciding):
            for targets, formula in _formulas(file, condition, mask, is_open):
                goal = formula if is_entered else negation(formula)
                if impossible(goal, limits):
                    excluded |= targets
                elif not impossible(negation(goal), limits):
                    undecided |= targets
    return undecided & ~excluded if values else undecided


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
