"""The targets of an operator's entry file: its declared chips, once for each row."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace

from archpp.ascend.modes import operator_modes
from archpp.ascend.operators.operator import Operator, Row, SocConfig
from archpp.ascend.platform import table_of
from archpp.ascend.spellings import resolve_arch
from archpp.ascend.tiling.type_numbers import after_type_numbers
from archpp.ascend.type_names import type_numbers
from archpp.errors import ArchppError
from archpp.project.settings import Settings
from archpp.targets.build import Build
from archpp.targets.matrix import Matrix
from archpp.targets.platform import Platform
from archpp.targets.target import MacroFlags, Target


def arch_of(soc: str, platform: Platform) -> str | None:
    table = table_of(platform)
    try:
        arch, _ = resolve_arch(table, soc)[0]
    except ArchppError:
        return None
    return arch if arch in table else None


def known_configs(operator: Operator, platform: Platform) -> list[SocConfig]:
    return [config for config in operator.configs if arch_of(config.soc, platform)]


def declared_build(
    plain: Build, configs: Sequence[SocConfig], passed: Container[str], settings: Settings
) -> Build:
    """The plain targets on the declared chips. Each row defines those of its macros that are in `passed`."""
    rows: dict[str | None, dict[MacroFlags, None]] = {}
    for config in configs:
        chip = rows.setdefault(arch_of(config.soc, settings.platform), {})
        chip.update((defines, None) for defines, _ in row_defines(config, plain, passed))
    modes = operator_modes(settings.modes)
    matrix = Matrix.marking(
        (replace(target, defines=target.defines + defines), target.mode in modes)
        for target in plain.matrix.targets
        for defines in rows.get(target.arch, ())
    )
    return _with_matrix(plain, matrix)


def row_defines(config: SocConfig, plain: Build, passed: Container[str]) -> Iterator[tuple[MacroFlags, Row]]:
    """A `-D` of an operand's macro picks the rows that agree with it, and overrides them if none does."""
    given = dict(plain.flags.macros)
    taken = {*given, *(name for target in plain.matrix.targets for name, _ in target.varied)}
    rows = config.rows or (Row(),)
    agreeing = [
        row for row in rows if all(row.macros.get(name, body) == body for name, body in given.items())
    ]
    for row in agreeing or rows:
        macros = (*row.macros.items(), *config.options)
        yield tuple(macro for macro in macros if macro[0] in passed and macro[0] not in taken), row


def restricted(plain: Build, inclusions: Iterable[tuple[Build, int]], passed: Container[str]) -> Build:
    """A header's build: some targets of other builds, without the macros that it cannot see."""
    own = {define for target in plain.matrix.targets for define in target.defines}
    order = {target.name: index for index, target in enumerate(plain.matrix.targets)}

    def seen(target: Target) -> Target:
        return replace(
            target, defines=tuple(each for each in target.defines if each[0] in passed or each in own)
        )

    targets = [
        (seen(target), wanted) for build, mask in inclusions for target, wanted in marked(build.matrix, mask)
    ]
    return _with_matrix(plain, Matrix.marking(sorted(targets, key=lambda each: order[each[0].name])))


def marked(matrix: Matrix, mask: int) -> list[tuple[Target, bool]]:
    """Some targets, each with whether it is wanted."""
    return [
        (each, bool(matrix.wanted >> bit & 1)) for bit, each in enumerate(matrix.targets) if mask >> bit & 1
    ]


def _with_matrix(plain: Build, matrix: Matrix) -> Build:
    """A row names its types, so their numbers are given too: a header may leave them to its includer."""
    if type_numbers().keys().isdisjoint(body for target in matrix.targets for _, body in target.defines):
        return replace(plain, matrix=matrix)
    return replace(
        plain, flags=replace(plain.flags, macros=after_type_numbers(plain.flags.macros)), matrix=matrix
    )
