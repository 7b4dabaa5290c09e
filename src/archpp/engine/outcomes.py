"""What including a header did, kept so that it need not be walked again.

An outcome holds every name that the walk read or changed, with the binding that it had on entry. Targets
never influence one another, so the outcome is good for each target that sees those names bound as they
were. Usually that is all of them, and replaying is two set operations and one update of the table.

A name that was only tested, as by `#ifdef`, may have any value. That matters to the SDK, each of whose
headers defines the same flag for the headers below it.
"""

from dataclasses import dataclass, replace
from itertools import filterfalse

from archpp.engine.facts import Diagnostic, Include, Unit
from archpp.engine.includes import Header
from archpp.engine.site import Context
from archpp.engine.table import Binding, Bindings, bound_on, partition, rebind
from archpp.workspace.inputs import Inputs

_KEPT_PER_HEADER = 24
_MOST_NAMES_KEPT = 2_000_000
"""About 300 MB. Past that the cache starts afresh."""
_FEWEST_STEPS = 24
_NAMES_PER_STEP = 16
"""Replaying this many names costs about as much as walking one directive."""
_NAMES_PER_TOKEN = 4
_FEWEST_NAMES_TO_SPLIT = 300
"""A smaller header is walked sooner than its outcome is sorted out by target."""


@dataclass(slots=True)
class Mark:
    """How far a walk had come when it entered a header."""

    log: int
    used: int
    diagnostics: int
    includes: int
    files: int
    steps: int
    uncacheable: int

    @classmethod
    def of(cls, context: Context, unit: Unit) -> "Mark":
        lengths = len(context.table.log), len(context.table.used), len(unit.diagnostics), len(unit.includes)
        return cls(*lengths, context.budget.includes, context.steps, context.uncacheable)


@dataclass(slots=True)
class _Outcome:
    mask: int
    touched: list[tuple[str, Binding]]
    bound: dict[str, Binding]
    unbound: set[str]
    """These two are `touched` again, in the forms that are quickest to compare with a table."""
    used: set[str]
    """The bound names whose values mattered."""
    changes: dict[str, Binding]
    removals: list[str]
    diagnostics: list[Diagnostic]
    includes: list[Include]
    files: int
    inputs: Inputs


class Outcomes:
    def __init__(self) -> None:
        self._kept: dict[Header, list[_Outcome]] = {}
        self._names_kept = 0

    def replay(self, header: Header, mask: int, context: Context, unit: Unit) -> int:
        """Replay for as many targets as possible, and return those that must still walk."""
        outcomes = self._kept.get(header, [])
        outcomes[:] = [each for each in outcomes if context.finder.workspace.holds(each.inputs)]
        bindings = context.table.bindings
        for outcome in outcomes:
            if outcome.mask == mask and (rebound := _harmless_differences(outcome, bindings)) is not None:
                context.table.log += rebound  # First, since the earliest entry for a name counts.
                _replay_whole(outcome, context, unit)
                return 0
        files = 0
        for outcome in outcomes:
            if len(outcome.touched) >= _FEWEST_NAMES_TO_SPLIT and (
                agreeing := _agreeing(outcome, mask, context)
            ):
                _replay_for(outcome, agreeing, context, unit)
                mask &= ~agreeing
                files = max(files, outcome.files)
        # One walk would have opened each file once for all these targets. A sum would grow with the cache.
        context.budget.includes += 0 if mask else files
        return mask

    def keep(
        self, header: Header, mask: int, entry: Mark, inputs: Inputs, context: Context, unit: Unit
    ) -> None:
        """Keep the outcome of the walk since `entry`, if replaying it would be quicker."""
        log, bindings = context.table.log, context.table.bindings
        steps = context.steps - entry.steps
        if steps < max(_FEWEST_STEPS, (len(log) - entry.log) // _NAMES_PER_STEP):
            return
        if context.uncacheable != entry.uncacheable:
            return
        earliest = dict(reversed(log[entry.log :]))
        # Roughly the earliest names first, so that a guard is compared early.
        touched = log[entry.log :] = list(reversed(earliest.items()))
        bound = {name: binding for name, binding in touched if binding}
        used = context.table.used[entry.used :] = bound.keys() & context.table.used[entry.used :]
        self._names_kept += len(touched)
        if self._names_kept > _MOST_NAMES_KEPT:
            self._kept, self._names_kept = {}, 0
        outcomes = self._kept.setdefault(header, [])
        del outcomes[_KEPT_PER_HEADER - 1 : _KEPT_PER_HEADER]
        outcomes.append(
            _Outcome(
                mask,
                touched,
                bound,
                earliest.keys() - bound.keys(),
                used,
                {name: bindings[name] for name, binding in touched if bindings.get(name, binding) != binding},
                [name for name in bound if name not in bindings],
                unit.diagnostics[entry.diagnostics :],
                unit.includes[entry.includes :],
                context.budget.includes - entry.files,
                inputs,
            )
        )


def _harmless_differences(outcome: _Outcome, bindings: Bindings) -> list[tuple[str, Binding]] | None:
    """The tested names that have other values now. None if the outcome does not hold."""
    if not bindings.keys().isdisjoint(outcome.unbound):
        return None
    rebound = []
    for name, before in filterfalse(bindings.items().__contains__, outcome.bound.items()):
        now = bindings.get(name)
        if not now or name in outcome.used or bound_on(now) != bound_on(before):
            return None
        rebound.append((name, now))
    return rebound


def _replay_whole(outcome: _Outcome, context: Context, unit: Unit) -> None:
    table = context.table
    context.finder.workspace.reuse(outcome.inputs)
    table.log += outcome.touched
    table.used += outcome.used
    table.bindings.update(outcome.changes)
    for name in outcome.removals:
        del table.bindings[name]
    context.budget.includes += outcome.files
    context.budget.tokens += len(outcome.touched) // _NAMES_PER_TOKEN
    context.report(*outcome.diagnostics)
    unit.includes += outcome.includes


def _agreeing(outcome: _Outcome, mask: int, context: Context) -> int:
    mask &= outcome.mask
    bindings = context.table.bindings
    for name, before in outcome.touched if mask else ():
        now = bindings.get(name, ())
        if now == before:
            continue
        any_value = name not in outcome.used
        same = sum(old & new for old, was in before for new, value in now if any_value or was == value)
        mask &= same | ~(bound_on(before) | bound_on(now))
        if not mask:
            break
    return mask


def _replay_for(outcome: _Outcome, mask: int, context: Context, unit: Unit) -> None:
    table = context.table
    context.finder.workspace.reuse(outcome.inputs)
    table.log += [(name, table.bindings.get(name, ())) for name, _ in outcome.touched]
    table.used += *outcome.used, *outcome.changes  # A change carries the other targets' values along.
    for name, after in (*outcome.changes.items(), *((name, ()) for name in outcome.removals)):
        binding = table.bindings.get(name, ())
        for targets, value in partition(after, mask):
            binding = rebind(binding, targets, value)
        table.store(name, binding)
    context.steps += len(outcome.changes)
    context.budget.tokens += len(outcome.touched)
    context.report(
        *[replace(fact, mask=fact.mask & mask) for fact in outcome.diagnostics if fact.mask & mask]
    )
    unit.includes += [replace(fact, mask=fact.mask & mask) for fact in outcome.includes if fact.mask & mask]
