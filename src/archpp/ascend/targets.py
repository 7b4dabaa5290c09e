"""Targets, each one set of predefined macros, and the matrix that numbers them as the bits of a mask."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from archpp.ascend.architectures import (
    ARCH_MACRO,
    Architecture,
    ArchTable,
    retired_numbers,
    with_reserved_ubuf,
)
from archpp.engine.masks import lowest
from archpp.errors import ArchppError, did_you_mean

HOST = "host"
SIDE_MACROS = {"cube": "__DAV_CUBE__", "vec": "__DAV_VEC__"}
MODE_MACROS = {
    "device": (),
    "cpu": ("ASCENDC_CPU_DEBUG",),
    "precompile": ("__CHECK_FEATURE_AT_PRECOMPILE", "ASCENDC_TPL_PRE", "ASCENDC_TPL_KERNEL"),
    "no-ubuf": ("__ASC_DISABLE_RESERVED_UBUF__",),
}
MODES = tuple(MODE_MACROS)
MAX_TARGETS = 1024
_MOST_NAMES_SPELT_OUT = 2
"""`2201-vec, 3510-vec` is plainer than `*-vec`."""

MacroFlags = tuple[tuple[str, str | None], ...]
"""Definitions in order, as (name, body). No body means undefined."""

Core = tuple[str, str | None]
"""An architecture's number or `HOST`, and the side if its cores are split."""


@dataclass(frozen=True)
class Target:
    arch: str
    """The `__NPU_ARCH__` number, or `HOST`."""
    side: str | None = None
    mode: str = "device"
    macros: MacroFlags = ()
    """What the chip, side and mode predefine."""
    varied: MacroFlags = ()
    """This target's point on the `--vary` axes. It overrides `-D`."""
    variant: tuple[str, ...] = ()
    """That point as it is spelt in the name."""

    @property
    def core(self) -> str:
        return f"{self.arch}-{self.side}" if self.side else self.arch

    @property
    def suffixes(self) -> tuple[str, ...]:
        return self.variant if self.mode == "device" else (self.mode, *self.variant)

    @cached_property
    def name(self) -> str:
        return "+".join((self.core, *self.suffixes))


@dataclass(frozen=True)
class Matrix:
    """Target `i` is bit `i` of a mask."""

    targets: tuple[Target, ...]
    chosen: bool = False
    """Whether the user named the architectures, and so expects each of them to build."""

    @property
    def all(self) -> int:
        return (1 << len(self.targets)) - 1

    def where(self, wanted: Callable[[Target], object]) -> int:
        return sum(1 << index for index, target in enumerate(self.targets) if wanted(target))

    def members(self, mask: int) -> list[Target]:
        return [target for index, target in enumerate(self.targets) if mask >> index & 1]

    def names(self, mask: int) -> tuple[str, ...]:
        return tuple(target.name for target in self.members(mask))

    def mask_of(self, names: Iterable[str]) -> int:
        return sum(map(self._bits.__getitem__, set(names)))

    def counterparts(self, other: "Matrix", mask: int) -> int:
        """The targets here, in any mode, that have the cores and `--vary` values of some targets there."""
        wanted = {(target.core, target.variant) for target in other.members(mask)}
        return self.where(lambda target: (target.core, target.variant) in wanted)

    def fold(self, mask: int) -> str:
        """A short name for a set of targets: `all`, `2201`, `all but host`."""
        if not mask:
            return "none"
        if mask == self.all and len(self.targets) > 1:
            return "all"
        present, absent = self._cover(mask), self._cover(self.all & ~mask)
        if 0 < len(absent) < len(present) - 1 or (present, absent) == (["*+device"], [HOST]):
            return "all but " + ", ".join(absent)
        return ", ".join(present)

    def _cover(self, mask: int) -> list[str]:
        """Few group names whose union is exactly the mask, in the matrix's order."""
        by_chip = self._greedy_cover(mask, [group for group in self._groups if "*" not in group[0]])
        if len(by_chip) <= _MOST_NAMES_SPELT_OUT:
            return by_chip
        return min(by_chip, self._greedy_cover(mask, self._groups), key=len)

    @staticmethod
    def _greedy_cover(mask: int, groups: list[tuple[str, int]]) -> list[str]:
        cover, rest = [], mask
        for name, group in groups:
            if group & rest and not group & ~mask:
                cover.append((lowest(group), name))
                rest &= ~group
        return [name for _, name in sorted(cover)]

    @cached_property
    def _bits(self) -> dict[str, int]:
        return {target.name: 1 << index for index, target in enumerate(self.targets)}

    @cached_property
    def _groups(self) -> list[tuple[str, int]]:
        """Every nameable set of targets, the largest first."""
        groups: dict[str, int] = {}
        for index, target in enumerate(self.targets):
            for name in dict.fromkeys(_group_names(target)):
                groups[name] = groups.get(name, 0) | 1 << index
        # Among equal sets, `+device` says nothing; a name without `*` and then a longer one says more.
        return sorted(
            groups.items(),
            key=lambda item: (-item[1].bit_count(), "+device" in item[0], "*" in item[0], -len(item[0])),
        )


def _group_names(target: Target) -> Iterator[str]:
    """A bare core stands for all modes and variants, so the plain ones are spelt `+device` and `+!NAME`."""
    variant = (*target.variant, *(f"!{name}" for name, body in target.varied if body is None))
    spelt = (target.mode, *variant) if target.arch != HOST else variant
    for core in (target.arch, target.core, f"*-{target.side}" if target.side else "*", "*"):
        for suffixes in ((), *((suffix,) for suffix in spelt), spelt):
            if core != "*" or suffixes:
                yield "+".join((core, *suffixes))


def build_matrix(
    table: ArchTable, arches: Sequence[str], modes: Sequence[str], vary: Sequence[str] = ()
) -> Matrix:
    """The targets for users' spellings of architectures (none means all), modes and axes."""
    wanted_modes = {mode.lower() for mode in modes}
    for mode in sorted(wanted_modes - set(MODES)):
        hint = did_you_mean(mode, MODES) or "."
        raise ArchppError(f"unknown mode {mode}{hint} The modes are {', '.join(MODES)}")
    cores = set(resolve_arches(table, arches))
    targets = [
        _target(arch, side, mode)
        for mode in MODES
        for arch in table.values()
        for side in _sides(arch)
        if mode in wanted_modes
        and (not cores or (arch.number, side) in cores)
        and (mode != "no-ubuf" or arch.reserved_ubuf)
    ]
    if (HOST, None) in cores or (not cores and "device" in wanted_modes):
        targets.append(Target(HOST))
    if not targets:
        having = ", ".join(with_reserved_ubuf(table))
        raise ArchppError(f"mode no-ubuf applies only to the architectures with reserved UBUF: {having}")
    return Matrix(_along_axes(targets, vary), chosen=bool(cores))


def _sides(arch: Architecture) -> tuple[str | None, ...]:
    return tuple(SIDE_MACROS) if arch.split_cores else (None,)


def _target(arch: Architecture, side: str | None, mode: str) -> Target:
    macros = {ARCH_MACRO: arch.number, **arch.defines}
    if side:
        macros |= {SIDE_MACROS[side]: "1", **(arch.cube_defines if side == "cube" else arch.vec_defines)}
    macros |= dict.fromkeys(MODE_MACROS[mode], "1")
    return Target(arch.number, side, mode, tuple(macros.items()))


def _along_axes(targets: list[Target], vary: Sequence[str]) -> tuple[Target, ...]:
    axes = dict(map(_axis, vary))
    count = len(targets) * math.prod(map(len, axes.values()))
    if count > MAX_TARGETS:
        raise ArchppError(f"{count} targets are past the limit of {MAX_TARGETS}; vary less or choose --arch")
    return tuple(
        replace(
            target,
            varied=tuple((name, body) for name, (_, body) in zip(axes, point, strict=True)),
            variant=tuple(label for label, _ in point if label),
        )
        for point in product(*axes.values())
        for target in targets
    )


def _axis(spec: str) -> tuple[str, list[tuple[str, str | None]]]:
    """A macro's name, and the label and body of each point on its axis."""
    name, has_values, values = spec.partition("=")
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or not values.isprintable():
        raise ArchppError(f"cannot vary {spec!r}: write NAME or NAME=A,B")
    if name == ARCH_MACRO:
        raise ArchppError(f"cannot vary {ARCH_MACRO}: choose architectures with --arch")
    if not has_values:
        return name, [("", None), (name, "1")]
    return name, [(f"{name}={value}", value) for value in dict.fromkeys(values.split(","))]


def arch_spellings(table: ArchTable) -> dict[str, list[Core]]:
    """Every way to name cores, with the cores that each names."""
    spellings: dict[str, list[Core]] = {HOST: [(HOST, None)]}
    for arch in table.values():
        for name in (arch.number, f"dav-{arch.number}", *arch.aicore_archs, *arch.socs):
            spellings[name] = [(arch.number, side) for side in _sides(arch)]
            if arch.split_cores and name not in arch.socs:
                spellings.update({f"{name}-{side}": [(arch.number, side)] for side in SIDE_MACROS})
    return spellings


def resolve_arches(table: ArchTable, spellings: Iterable[str]) -> list[Core]:
    return [core for spelling in spellings for core in resolve_arch(table, spelling)]


def resolve_arch(table: ArchTable, spelling: str) -> list[Core]:
    known = {name.lower(): cores for name, cores in arch_spellings(table).items()}
    wanted = spelling.strip().lower()
    if wanted in known:
        return known[wanted]
    soc = _suffixed_soc(table, wanted)
    if soc is None:
        raise _unknown_arch(table, spelling)
    base, _, side = wanted.rpartition("-")
    names_a_side = base and side in SIDE_MACROS
    return [core for core in known[soc] if not names_a_side or core[1] in (side, None)]


def _suffixed_soc(table: ArchTable, wanted: str) -> str | None:
    """SoC names take suffixes (Ascend910B3). The longest name wins, and a number is never cut in two."""
    socs = [soc.lower() for arch in table.values() for soc in arch.socs]
    for soc in sorted(socs, key=len, reverse=True):
        suffix = wanted.removeprefix(soc)
        if suffix != wanted and (not suffix[0].isdigit() or not soc[-1].isdigit() or "_" in soc):
            return soc
    return None


def _unknown_arch(table: ArchTable, spelling: str) -> ArchppError:
    wanted = spelling.strip().lower()
    number = wanted.removeprefix("dav-")
    if number in retired_numbers():
        hint = f"; it is the retired number of {retired_numbers()[number]}."
    else:
        nearest = did_you_mean(wanted, arch_spellings(table))
        hint = nearest or f"; the known ones are {', '.join(table)} and {HOST}."
    example = number if number.isdecimal() else "NUMBER"
    cure = f"To declare a new one, add [arch.{example}] to archpp.toml"
    return ArchppError(f"unknown architecture {spelling}{hint} {cure}")
