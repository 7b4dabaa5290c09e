"""What including a header does, in a form that serves any numbering of targets.

Targets never influence one another. So a target of a new walk may take over the result of any earlier target
that came to the header with the same macros, as far as the header looked at them. An operator's rows and keys
differ only in macros that the SDK does not read, so hundreds of them map to the few chips that were walked.
"""

from dataclasses import dataclass, replace

from archpp.engine.facts import Diagnostic, Include, Unit
from archpp.engine.site import Context
from archpp.engine.table import Binding, Bindings, bound_on, partition, rebind
from archpp.workspace.inputs import Inputs

Pairing = list[tuple[int, int]]
"""Sets of an effect's own targets, each with the walk's targets that would fare as its lowest did."""


@dataclass(slots=True)
class Effect:
    """Its masks are in the numbering of the walk that made it."""

    mask: int
    unbound: set[str]
    """The names that it looked at, and that no target had."""
    tested: dict[int, list[str]]
    """Those of which it mattered only whether they were defined, by the targets that had them."""
    used: dict[str, Binding]
    """Those whose values mattered."""
    changes: dict[str, Binding]
    """New values, for just the targets that got one. None stands for `#undef`."""
    diagnostics: list[Diagnostic]
    includes: list[Include]
    files: int
    sought: frozenset[str]
    """The includes that it looked for along the search path."""
    shadowed_by: str
    """What `IncludeFinder.shadowing` said of those."""
    inputs: Inputs

    def pairing(self, mask: int, bindings: Bindings) -> Pairing:
        for name in self.unbound.intersection(bindings):
            mask &= ~bound_on(bindings[name])
        pairs = [(self.mask, mask)] if mask else []
        for held, names in self.tested.items():
            for now in {bound_on(bindings.get(name, ())) for name in names} if pairs else ():
                pairs = _narrowed(pairs, [(held, now), (~held, ~now)])
        for name, before in self.used.items() if pairs else ():
            now_held = list(partition(bindings.get(name, ()), mask))
            alike = [
                (old, new) for old, was in partition(before, self.mask) for new, it in now_held if was == it
            ]
            pairs = _narrowed(pairs, alike)
        return pairs

    def replay(self, pairs: Pairing, context: Context, unit: Unit) -> None:
        table, lifted = context.table, _Lifted(pairs)
        bindings = table.bindings
        looked_at = [*self.unbound, *self.used, *(name for names in self.tested.values() for name in names)]
        table.log += [(name, bindings.get(name, ())) for name in looked_at]
        table.used += self.used
        for name, change in self.changes.items():
            if len(change) == 1 and name in self.unbound and name not in bindings:
                if targets := lifted[change[0][0]]:
                    bindings[name] = ((targets, change[0][1]),)
                continue
            for held, value in change:
                if lifted[held]:
                    table.store(name, rebind(bindings.get(name, ()), lifted[held], value))
        context.steps += len(self.changes)
        context.budget.tokens += len(looked_at)
        context.sought += self.sought
        context.report(*[replace(it, mask=lifted[it.mask]) for it in self.diagnostics if lifted[it.mask]])
        unit.includes += [replace(it, mask=lifted[it.mask]) for it in self.includes if lifted[it.mask]]


def _narrowed(pairs: Pairing, alike: Pairing) -> Pairing:
    return [(old & was, new & now) for old, new in pairs for was, now in alike if old & was and new & now]


class _Lifted(dict[int, int]):
    """From an effect's masks to the walk's."""

    def __init__(self, pairs: Pairing) -> None:
        self._pairs = [(old & -old, new) for old, new in pairs]

    def __missing__(self, mask: int) -> int:
        self[mask] = lifted = sum(new for old, new in self._pairs if old & mask)
        return lifted


def difference(before: Binding, after: Binding, mask: int) -> Binding:
    """The entries that turn one binding into the other."""
    change = []
    for targets, value in partition(after, mask):
        if changed := targets & ~sum(held for held, was in partition(before, mask) if was == value):
            change.append((changed, value))
    return tuple(change)
