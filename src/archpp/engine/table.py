"""The macros of all targets in one table.

A name maps to a *binding*: (mask, value) entries whose masks are disjoint, not empty and sorted, and
whose values differ. A target in no entry has the name undefined, and a name that no target
has is absent. Bindings are immutable, so two states
of the table can be compared name by name, which is all that the caches do.

State that is per target but is no macro (`#pragma once`, `push_macro`, `__COUNTER__`) lives here too,
under names that start with `#`. The caches then need to know nothing about it.
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from operator import itemgetter
from typing import Any

from archpp.engine.macro import Macro

Binding = tuple[tuple[int, Any], ...]
Bindings = Mapping[str, Binding]


def bound_on(binding: Binding) -> int:
    """The targets on which a binding has a value."""
    return binding[0][0] if len(binding) == 1 else sum([mask for mask, _ in binding])


def bound_among(names: frozenset[str], bindings: Bindings) -> Set[str]:
    """Those of some names that have a binding. It goes through whichever are fewer."""
    return names.intersection(bindings) if len(bindings) < len(names) else bindings.keys() & names


def rebind(binding: Binding, mask: int, value: object) -> Binding:
    """Give some targets a new value, or with None no value."""
    entries = []
    for held, old in binding:
        if old == value:
            mask, value = mask | held, old
        elif held & ~mask:
            entries.append((held & ~mask, old))
    if value is not None:
        entries.append((mask, value))
    return tuple(sorted(entries, key=itemgetter(0)) if len(entries) > 1 else entries)


def partition(binding: Binding, mask: int) -> Iterator[tuple[int, Any]]:
    """Split targets by the value that they have, None included."""
    for held, value in binding:
        if held & mask:
            yield held & mask, value
    if unbound := mask & ~bound_on(binding):
        yield unbound, None


def joined(parts: Sequence[tuple[int, Bindings]]) -> Bindings:
    """One table, in which each set of targets has the values of its own."""
    (_, first), *rest = parts
    table = MacroTable(first)
    for mask, bindings in rest:
        for name in table.bindings.keys() | bindings.keys():
            if (binding := table.bindings.get(name, ())) != bindings.get(name, ()):
                for targets, value in partition(bindings.get(name, ()), mask):
                    binding = rebind(binding, targets, value)
                table.store(name, binding)
    return table.bindings


class MacroTable:
    def __init__(self, initial: Bindings) -> None:
        self.bindings = dict(initial)
        self.log: list[tuple[str, Binding]] = []
        """Every name that a directive read or changed, with the binding that it found."""
        self.used: list[str] = []
        """Those that had a value, and were not merely tested for having one."""

    def defined_on(self, name: str) -> int:
        binding = self.bindings.get(name, ())
        self.log.append((name, binding))
        return bound_on(binding) if binding else 0

    def read(self, name: str) -> Binding:
        binding = self.bindings.get(name, ())
        self.log.append((name, binding))
        if binding:
            self.used.append(name)
        return binding

    def write(self, name: str, mask: int, value: object) -> Binding:
        """Returns the binding from before."""
        before = self.bindings.get(name, ())
        self.log.append((name, before))
        if before and bound_on(before) & mask:
            self.used.append(name)
        self.store(name, rebind(before, mask, value))
        return before

    def store(self, name: str, binding: Binding) -> None:
        if binding:
            self.bindings[name] = binding
        else:
            self.bindings.pop(name, None)


class View(dict[str, Macro | None]):
    """The table as the lowest target of a mask sees it. Its keys are the names that were looked up.

    Each lookup narrows `agreeing` to the targets that would have got the same answers so far. So whatever
    is computed through a view holds for all of `agreeing`, and the computation need not know of masks.
    """

    __slots__ = ("_bindings", "_fallback", "_target", "agreeing")

    def __init__(self, bindings: Bindings, mask: int, fallback: Bindings | None = None) -> None:
        self._bindings = bindings
        self._fallback = fallback or {}
        self._target = mask & -mask
        self.agreeing = mask

    def __missing__(self, name: str) -> Macro | None:
        macro: Macro | None = None
        if name in self._bindings:
            macro = self.choose(self._bindings[name])
        if macro is None and name in self._fallback:
            macro = self.choose(self._fallback[name])
        self[name] = macro
        return macro

    def choose(self, binding: Binding) -> Any:
        target = self._target
        for mask, value in binding:
            if mask & target:
                self.agreeing &= mask
                return value
        self.agreeing &= ~bound_on(binding)
        return None

    def is_among(self, mask: int) -> bool:
        """Whether its target is one of some. That is an answer too, and narrows `agreeing`."""
        self.agreeing &= mask if mask & self._target else ~mask
        return bool(mask & self._target)
