"""The targets of Ascend: chips, their sides and the build modes, and how users spell them."""

import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from functools import cache

from archpp.ascend.architectures import (
    ARCH_MACRO,
    Architecture,
    ArchTable,
    part_number_suffix,
    retired_numbers,
    soc_aliases,
)
from archpp.errors import ArchppError, did_you_mean
from archpp.targets.axes import along_axes
from archpp.targets.matrix import Matrix
from archpp.targets.platform import UnknownTargetError
from archpp.targets.target import DEVICE, HOST, MacroFlags, Target

SIDE_MACROS = {"cube": "__DAV_CUBE__", "vec": "__DAV_VEC__"}
MODE_MACROS = {
    "device": (),
    "cpu": ("ASCENDC_CPU_DEBUG",),
    "precompile": ("__CHECK_FEATURE_AT_PRECOMPILE", "ASCENDC_TPL_PRE", "ASCENDC_TPL_KERNEL"),
    "no-ubuf": ("__ASC_DISABLE_RESERVED_UBUF__",),
    "simt": ("__NPU_COMPILER_INTERNAL_PURE_SIMT__",),
}
MODES = tuple(MODE_MACROS)
CHECKED_MODES = tuple(mode for mode in MODES if mode != "simt")
"""Much of the SDK refuses a pure SIMT build on purpose, so that mode is read only when it is named."""
_OPT_IN_MODES = ("no-ubuf", "simt")
"""Sound code may fail in these, so choosing a chip does not make them wanted."""

Core = tuple[str, str | None]
"""An architecture's number or `HOST`, and the side if its cores are split."""


def build_matrix(
    table: ArchTable,
    arches: Sequence[str],
    modes: Sequence[str],
    vary: Sequence[str] = (),
    default_modes: Sequence[str] = (DEVICE,),
) -> Matrix:
    """The targets for users' spellings of architectures (none means all), modes and axes."""
    present = _known_modes(modes or default_modes)
    cores = set(resolve_arches(table, arches))
    targets = [
        _target(arch, side, mode)
        for mode in present
        for arch in table.values()
        for side in _sides(arch)
        if _has_mode(arch, mode) and (not cores or (arch.number, side) in cores)
    ]
    if (HOST, None) in cores or (not cores and DEVICE in present):
        targets.append(Target(HOST))
    if not targets:
        having = ", ".join(arch.number for arch in table.values() if _has_mode(arch, present[0]))
        feature = "pure SIMT builds" if present[0] == "simt" else "reserved UBUF"
        raise ArchppError(f"mode {present[0]} applies only to the architectures with {feature}: {having}")
    if any(spec.partition("=")[0] == ARCH_MACRO for spec in vary):
        raise ArchppError(f"cannot vary {ARCH_MACRO}: choose architectures with --arch")
    matrix = Matrix(along_axes(targets, vary))
    wanted = matrix.where(lambda target: modes or target.mode not in _OPT_IN_MODES)
    return replace(matrix, wanted=wanted if cores else 0)


def operator_modes(named: Sequence[str]) -> Sequence[str]:
    """The modes that are wanted of an operator: those that the user names, or the two passes of its build."""
    return _known_modes(named) or (DEVICE, "precompile")


def _known_modes(spellings: Sequence[str]) -> list[str]:
    modes = {mode.lower() for mode in spellings}
    for mode in sorted(modes - set(MODES)):
        hint = did_you_mean(mode, MODES) or "."
        raise ArchppError(f"unknown mode {mode}{hint} The modes are {', '.join(MODES)}")
    return [mode for mode in MODES if mode in modes]


def _has_mode(arch: Architecture, mode: str) -> bool:
    return {"no-ubuf": arch.reserved_ubuf, "simt": arch.pure_simt}.get(mode, True)


def _sides(arch: Architecture) -> tuple[str | None, ...]:
    return tuple(SIDE_MACROS) if arch.split_cores else (None,)


def _target(arch: Architecture, side: str | None, mode: str) -> Target:
    macros = {ARCH_MACRO: arch.number, **arch.defines}
    if side:
        macros |= _side_macros(arch, side)
    macros |= dict.fromkeys(MODE_MACROS[mode], "1")
    return Target(arch.number, side, mode, tuple(macros.items()))


def _side_macros(arch: Architecture, side: str) -> dict[str, str]:
    return {SIDE_MACROS[side]: "1", **(arch.cube_defines if side == "cube" else arch.vec_defines)}


def chosen_by_flags(
    table: ArchTable, arches: Sequence[str], macros: MacroFlags
) -> tuple[ArchTable, list[str]]:
    """`-D__NPU_ARCH__=N` selects a chip, or makes a one-off one. `-D__DAV_VEC__` selects a side."""
    defined = {name: body for name, body in dict(macros).items() if body is not None}
    cores = resolve_arches(table, arches)
    if (number := defined.get(ARCH_MACRO)) is not None:
        arch = table.get(number, Architecture(number))
        table = {number: arch}
        cores = [core for core in cores if core[0] == number] or [(number, side) for side in _sides(arch)]
    named = [
        (number, side) for number, side in cores if side and _names_side(table[number], side, defined.keys())
    ]
    kept = (core for core in cores if core in named or core[0] not in dict(named))
    return table, [f"{number}-{side}" if side else number for number, side in kept]


def _names_side(arch: Architecture, side: str, defined: Set[str]) -> bool:
    shared = arch.cube_defines.keys() & arch.vec_defines.keys()
    return not defined.isdisjoint(_side_macros(arch, side).keys() - shared)


def arch_spellings(table: ArchTable) -> dict[str, list[Core]]:
    """Every way to name cores, with the cores that each names."""
    spellings: dict[str, list[Core]] = {HOST: [(HOST, None)]}
    for arch in table.values():
        spellings |= _spellings(arch.number, arch.aicore_archs, arch.socs, _sides(arch))
    return spellings


@cache  # Each SoC of each operator is looked up.
def _spellings(
    number: str, aicore_archs: tuple[str, ...], socs: tuple[str, ...], sides: tuple[str | None, ...]
) -> dict[str, list[Core]]:
    spellings: dict[str, list[Core]] = {}
    for name in (number, f"dav-{number}", *aicore_archs):
        spellings[name] = [(number, side) for side in sides]
        spellings |= {f"{name}-{side}": [(number, side)] for side in sides if side}
    return spellings | dict.fromkeys(_soc_names(number, socs), spellings[number])


def resolve_arches(table: ArchTable, spellings: Iterable[str]) -> list[Core]:
    return [core for spelling in spellings for core in resolve_arch(table, spelling)]


def resolve_arch(table: ArchTable, spelling: str) -> list[Core]:
    known = {name.lower(): cores for name, cores in arch_spellings(table).items()}
    wanted = spelling.strip().lower()
    if wanted in known:
        return list(known[wanted])
    base, _, side = wanted.rpartition("-")
    names_a_side = base and side in SIDE_MACROS
    soc = _numbered_soc(table, base if names_a_side else wanted)
    if soc is None:
        raise _unknown_arch(table, spelling)
    return [core for core in known[soc] if not names_a_side or core[1] in (side, None)]


def _numbered_soc(table: ArchTable, wanted: str) -> str | None:
    """The SoC that a part number, such as Ascend910B3, belongs to. The longest name wins."""
    socs = [soc for arch in table.values() for soc in _soc_names(arch.number, arch.socs)]
    for soc in sorted(socs, key=len, reverse=True):
        if re.fullmatch(f"{re.escape(soc)}(?:{part_number_suffix(soc)})?", wanted, re.IGNORECASE):
            return soc.lower()
    return None


def _soc_names(number: str, socs: Sequence[str]) -> tuple[str, ...]:
    return (*socs, *(name for name, aliased in soc_aliases().items() if aliased == number))


def _unknown_arch(table: ArchTable, spelling: str) -> UnknownTargetError:
    wanted = spelling.strip().lower()
    number = wanted.removeprefix("dav-")
    if number in retired_numbers():
        hint = f"; it is the retired number of {retired_numbers()[number]}."
    else:
        nearest = did_you_mean(wanted, arch_spellings(table))
        hint = nearest or f"; the known ones are {', '.join(table)} and {HOST}."
    example = number if number.isdecimal() else "NUMBER"
    cure = f"To declare a new one, add [arch.{example}] to archpp.toml"
    return UnknownTargetError(f"unknown architecture {spelling}{hint} {cure}")
