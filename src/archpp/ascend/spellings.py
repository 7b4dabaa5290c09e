"""How users spell chips and their sides: by number, by the compiler's name or by product."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from archpp.ascend.architectures import (
    SIDE_MACROS,
    ArchTable,
    part_number_suffix,
    retired_numbers,
    soc_aliases,
)
from archpp.errors import did_you_mean
from archpp.targets.platform import UnknownTargetError
from archpp.targets.target import HOST

Core = tuple[str, str | None]
"""An architecture's number or `HOST`, and the side if its cores are split."""


def arch_spellings(table: ArchTable) -> dict[str, list[Core]]:
    """Every way to name cores, with the cores that each names."""
    spellings: dict[str, list[Core]] = {HOST: [(HOST, None)]}
    for arch in table.values():
        spellings |= _spellings(arch.number, arch.aicore_archs, arch.socs, arch.sides)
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
