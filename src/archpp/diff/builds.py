"""One build for both sides, and how the builds that each side declares differ."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from archpp.diff.result import BuildChange, KeyChange
from archpp.project.inventory import Keys, Rows
from archpp.targets.build import Build
from archpp.targets.matrix import Matrix
from archpp.targets.target import Target

_WHEREABOUTS = ("__LINE__", "__FILE__", "__FILE_NAME__", "__BASE_FILE__", "__INCLUDE_LEVEL__")
_CLOCK = ("__DATE__", "__TIME__", "__TIMESTAMP__")
_FROZEN = tuple((name, name) for name in (*_WHEREABOUTS, *_CLOCK))
"""These stand for themselves, so that moving a line or a file changes no token."""


def joint_builds(old: Build, new: Build) -> tuple[Build, Build]:
    """Both with the targets of either, in the same order.

    A build passes only the macros that its conditions test, and an edit may test one more. That must not
    look like a change to what the macro expands to, so each target gets the macros of its counterparts.
    """
    matrix = Matrix(tuple(dict.fromkeys(_joined(old.matrix.targets, new.matrix.targets))))
    own = old.flags.macros
    macros = (*_FROZEN, *own, *(() if new.flags.macros == own else new.flags.macros))
    before, after = (
        replace(each, matrix=matrix, flags=replace(each.flags, macros=macros)) for each in (old, new)
    )
    return before, after


def _joined(old: Sequence[Target], new: Sequence[Target]) -> Iterator[Target]:
    shared = set(old) & set(new)
    for targets, others in ((new, old), (old, new)):
        for target in targets:
            own = dict(target.defines)
            counterparts = [
                replace(target, defines=tuple(sorted((dict(other.defines) | own).items())))
                for other in ([target] if target in shared else others)
                if other.name == target.name
                and all(own.get(name, body) == body for name, body in other.defines)
            ]
            yield from counterparts or [target]


def build_changes(
    path: str, old: Matrix, new: Matrix, old_rows: Rows, new_rows: Rows
) -> Iterator[BuildChange]:
    for is_added, matrix, rows, other, other_rows in (
        (False, old, old_rows, new, new_rows),
        (True, new, new_rows, old, old_rows),
    ):
        others = set(other.names(other.all))
        kept = matrix.mask_of(others.intersection(matrix.names(matrix.all)))
        if matrix.all & ~kept:
            yield BuildChange(path, matrix.names(matrix.all & ~kept), is_added)
        chips: dict[tuple[str, ...], set[str]] = {}
        for arch in rows.keys() & other_rows.keys():
            known = set(other_rows[arch])
            chips.setdefault(tuple(dict.fromkeys(row for row in rows[arch] if row not in known)), set()).add(
                arch
            )
        for own_rows, arches in sorted(chips.items()):
            names = [target.name for target in matrix.members(kept) if target.arch in arches]
            if own_rows and names:
                yield BuildChange(path, tuple(dict.fromkeys(names)), is_added, own_rows)


def key_changes(path: str, old: Keys, new: Keys) -> Iterator[KeyChange]:
    for arch in sorted({*old, *new}):
        before, after = old.get(arch, {}), new.get(arch, {})
        if before is not None and after is not None and before != after:
            kept = sorted(before.keys() & after.keys())
            yield KeyChange(
                path,
                arch,
                tuple(sorted(after.keys() - before.keys())),
                tuple(sorted(before.keys() - after.keys())),
                tuple((key, before[key], after[key]) for key in kept if before[key] != after[key]),
            )
