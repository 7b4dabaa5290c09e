"""One build for both sides, and how the builds that each side declares differ."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from archpp.diff.result import BuildChange, KeyChange
from archpp.project.inventory import Keys, Rows
from archpp.targets.build import Build
from archpp.targets.matrix import Matrix
from archpp.targets.target import Target

_WHEREABOUTS = ("__LINE__", "__FILE__", "__FILE_NAME__", "__BASE_FILE__", "__INCLUDE_LEVEL__")
_CLOCK = ("__DATE__", "__TIME__", "__TIMESTAMP__")
_FROZEN = tuple((name, name) for name in (*_WHEREABOUTS, *_CLOCK))
"""These stand for themselves, so that moving a line or a file changes no token."""


class DeclaredBuild(NamedTuple):
    """How one side builds an entry file."""

    matrix: Matrix
    rows: Rows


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


def build_changes(path: str, old: DeclaredBuild, new: DeclaredBuild) -> Iterator[BuildChange]:
    for own, other in ((old, new), (new, old)):
        for targets, rows in _only_in(own, other):
            yield BuildChange(path, own.matrix.names(targets), own is new, rows)


def _only_in(own: DeclaredBuild, other: DeclaredBuild) -> Iterator[tuple[int, tuple[str, ...]]]:
    """The targets that the other side lacks, and then the rows that it lacks on the rest."""
    matrix, others = own.matrix, other.matrix.names(other.matrix.all)
    if lacking := matrix.where(lambda target: target.name not in others):
        yield lacking, ()
    by_rows: dict[tuple[str, ...], int] = {}
    for bit, target in enumerate(matrix.targets):
        known = set(other.rows.get(target.arch, ()))
        rows = tuple(dict.fromkeys(row for row in own.rows.get(target.arch, ()) if row not in known))
        if rows and target.name in others:
            by_rows[rows] = by_rows.get(rows, 0) | 1 << bit
    yield from ((targets, rows) for rows, targets in by_rows.items())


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
