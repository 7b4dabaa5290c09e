"""The compilation of each key, as more targets, for a kernel whose conditions test the key."""

from collections.abc import Container
from dataclasses import replace

from archpp.ascend.macros import KEY_MACRO
from archpp.ascend.operators.conditions import ConditionNames
from archpp.ascend.operators.targets import matrix_of
from archpp.ascend.tiling.precompile import kernel_of_build
from archpp.engine.facts import Reach, TextPolicy
from archpp.engine.masks import lowest, split
from archpp.project.session import Session
from archpp.targets.build import Build
from archpp.targets.target import DEVICE, HOST, Target

_MODES_WITH_A_KEY = (DEVICE, "no-ubuf")
_MOST_KEYS = 256
_EVERY_BRANCH = TextPolicy(Reach.PROJECT, complete=False, wanted=lambda source, start, end: False)


def with_keys(build: Build, tested: ConditionNames, session: Session) -> Build:
    targets = build.matrix.targets
    given = dict(
        (*build.flags.macros, *(each for target in targets for each in target.varied + target.defines))
    )
    if KEY_MACRO not in tested or KEY_MACRO in given or not any(map(_takes_key, targets)):
        return build
    keys = {
        (each.arch, each.variant, each.defines): _tried(
            [key.number for key in found if key.place], tested.names
        )
        for each in kernel_of_build(build, session).configurations
        if (found := each.extraction.keys)
    }
    keyed = matrix_of(
        (each, bool(build.matrix.wanted >> index & 1))
        for index, target in enumerate(targets)
        for each in _per_key(target, keys.get((target.arch, target.variant, target.defines), []))
    )
    if all(_is_spelt(key, tested.names) for some in keys.values() for key in some):
        return replace(build, matrix=keyed)  # As usual, each key has a branch of its own.
    return _told_apart(replace(build, matrix=keyed), session)


def _takes_key(target: Target) -> bool:
    return target.arch != HOST and target.mode in _MODES_WITH_A_KEY


def _tried(keys: list[int], words: Container[str]) -> list[int]:
    """Of very many keys, those that the conditions spell out come first."""
    return sorted(sorted(keys, key=lambda key: not _is_spelt(key, words))[:_MOST_KEYS])


def _is_spelt(key: int, words: Container[str]) -> bool:
    return any(f"{key}{suffix}" in words for suffix in ("", "U", "UL", "ULL"))


def _per_key(target: Target, keys: list[int]) -> list[Target]:
    if not keys or not _takes_key(target):
        return [target]
    return [replace(target, defines=(*target.defines, (KEY_MACRO, f"{key}UL"))) for key in keys]


def _told_apart(build: Build, session: Session) -> Build:
    """Of the keys that take the same branches, the first stands for all."""
    matrix = build.matrix
    keyless: dict[Target, int] = {}
    for index, target in enumerate(matrix.targets):
        plain = replace(target, defines=tuple(each for each in target.defines if each[0] != KEY_MACRO))
        keyless[plain] = keyless.get(plain, 0) | 1 << index
    taken = set(session.of(build).run(build.path, _EVERY_BRANCH).taken.values())
    kept = sum(lowest(alike) for mask in keyless.values() for alike in split(mask, taken))
    targets = enumerate(matrix.targets)
    return replace(
        build,
        matrix=matrix_of((each, bool(matrix.wanted >> bit & 1)) for bit, each in targets if kept >> bit & 1),
    )
