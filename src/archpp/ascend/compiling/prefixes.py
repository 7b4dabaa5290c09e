"""Choose what to precompile for a kernel: its largest headers of the SDK, as far as that changes nothing.

clang reads a precompiled header before the kernel's first line. So a header can be precompiled only if it and
the project's earlier lines leave each other alone. A *switch*, such as `#define K_MAX_SHAPE_DIM 0` above all
includes, is no obstacle: the precompiled header gets it too.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from archpp.ascend.compiling.groups import Group, KernelCode, is_read_by
from archpp.ascend.compiling.prelude import SdkHeader
from archpp.ascend.macros import type_numbers
from archpp.compiler.clang import MAIN_OF_PREFIX, Compiler
from archpp.compiler.unit import CompileError, CompileUnit
from archpp.engine.dialect import Dialect
from archpp.targets.build import MacroFlags

_SMALLEST_PRECOMPILED = 200_000
"""In characters. A smaller header beyond the umbrella is read again by each unit, which saves cache space."""


class Prefix(NamedTuple):
    unit: CompileUnit
    headers: Mapping[str, SdkHeader]
    later_macros: MacroFlags
    """What to set after it, so that the kernel starts with the macros of its build."""


def prefix_of(group: Group, dialect: Dialect, compiler: Compiler) -> Prefix:
    """A switch that breaks the SDK stays where it is written, so that the error leads to that line."""
    prefix = _prefix(group, dialect, group.code.sdk_switches)
    has_switches = not group.code.sdk_switches.keys().isdisjoint(dict(prefix.unit.macros))
    if has_switches and any(map(_comes_from_a_given_macro, compiler.precompile(prefix.unit).errors)):
        return _prefix(group, dialect, {})
    return prefix


def _comes_from_a_given_macro(error: CompileError) -> bool:
    return any(note.location and note.location.path == MAIN_OF_PREFIX for note in error.notes)


def _prefix(group: Group, dialect: Dialect, switches: Mapping[str, str]) -> Prefix:
    prelude, headers = group.code.prelude, dict(_headers(group.code, switches))
    read = [prelude.umbrella, *headers.values()] if headers else []
    early = [each for each in group.macros if is_read_by(read, each[0])]
    moved = [each for each in switches.items() if is_read_by(read, each[0])]
    undone = [(name, dict(group.macros).get(name)) for name, _ in moved]
    return Prefix(
        replace(prelude.prefix(group.target, headers, (*early, *moved)), dialect=dialect),
        headers,
        (*undone, *(each for each in group.macros if each not in early)),
    )


def _headers(code: KernelCode, switches: Mapping[str, str]) -> Iterator[tuple[str, SdkHeader]]:
    """At most one that `kernel_operator.h` covers, and one beyond it."""

    def can_come_first(path: str, read: Sequence[SdkHeader]) -> bool:
        changed, tested = (names.difference(switches) for names in code.macros_before(path))
        tested.difference_update(type_numbers())
        return not any(is_read_by(read, name) for name in changed) and all(
            tested.isdisjoint(each.macros) for each in read
        )

    umbrella, beyond = code.prelude.umbrella, code.beyond_umbrella
    covered = sorted(filter(code.prelude.covers, code.sdk_headers), key=lambda path: -umbrella.sizes[path])
    first = next((path for path in covered if can_come_first(path, [umbrella])), None)
    if first:
        yield first, umbrella
    largest = max(beyond, key=lambda path: beyond[path].sizes.get(path, 0), default=None)
    if largest and beyond[largest].sizes.get(largest, 0) > _SMALLEST_PRECOMPILED:
        unread = [] if first in covered[:1] else [umbrella]
        if can_come_first(largest, [beyond[largest], *unread]):
            yield largest, beyond[largest]
