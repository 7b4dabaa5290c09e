"""The targets of Ascend: chips, their sides and the build modes, and how users spell them."""

from collections.abc import Iterable, Sequence

from archpp.ascend.architectures import (
    ARCH_MACRO,
    Architecture,
    ArchTable,
    retired_numbers,
    with_reserved_ubuf,
)
from archpp.errors import ArchppError, did_you_mean
from archpp.targets.axes import along_axes
from archpp.targets.matrix import Matrix
from archpp.targets.target import HOST, Target

SIDE_MACROS = {"cube": "__DAV_CUBE__", "vec": "__DAV_VEC__"}
MODE_MACROS = {
    "device": (),
    "cpu": ("ASCENDC_CPU_DEBUG",),
    "precompile": ("__CHECK_FEATURE_AT_PRECOMPILE", "ASCENDC_TPL_PRE", "ASCENDC_TPL_KERNEL"),
    "no-ubuf": ("__ASC_DISABLE_RESERVED_UBUF__",),
}
MODES = tuple(MODE_MACROS)

Core = tuple[str, str | None]
"""An architecture's number or `HOST`, and the side if its cores are split."""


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
    if any(spec.partition("=")[0] == ARCH_MACRO for spec in vary):
        raise ArchppError(f"cannot vary {ARCH_MACRO}: choose architectures with --arch")
    return Matrix.of(along_axes(targets, vary), wanted=bool(cores))


def _sides(arch: Architecture) -> tuple[str | None, ...]:
    return tuple(SIDE_MACROS) if arch.split_cores else (None,)


def _target(arch: Architecture, side: str | None, mode: str) -> Target:
    macros = {ARCH_MACRO: arch.number, **arch.defines}
    if side:
        macros |= {SIDE_MACROS[side]: "1", **(arch.cube_defines if side == "cube" else arch.vec_defines)}
    macros |= dict.fromkeys(MODE_MACROS[mode], "1")
    return Target(arch.number, side, mode, tuple(macros.items()))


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
