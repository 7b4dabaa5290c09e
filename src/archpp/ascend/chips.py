"""What is certain of each chip's macros, and so which chips can meet some conditions."""

from collections.abc import Iterator, Mapping, Sequence

from archpp.ascend.architectures import ARCH_MACRO, Architecture, ArchTable
from archpp.ascend.macros import ARCH_MACROS, CORE_MACRO
from archpp.engine.logic import Formula, atoms, impossible
from archpp.syntax.conditionals import Variable, assuming

Chip = Mapping[str, int | None]
"""Its macros, with None for one that it surely lacks. One that is not listed may have any value."""

_HOST: Chip = {ARCH_MACRO: None}


def known_values(table: ArchTable) -> dict[str, set[int]]:
    """Those of `ARCH_MACROS`."""
    cores = (arch.defines.get(CORE_MACRO, "") for arch in table.values())
    return {ARCH_MACRO: set(map(int, table)), CORE_MACRO: {int(text) for text in cores if text.isdecimal()}}


def tests_chip(formula: Formula, table: ArchTable) -> bool:
    names = {atom.variable.name for atom in atoms(formula) if isinstance(atom.variable, Variable)}
    return any(name in ARCH_MACROS or _owners(name, table) for name in names)


def chips_meeting(formulas: Sequence[Formula], table: ArchTable) -> Iterator[Chip]:
    """The host counts as a chip, and so does each number that the formulas name but the table lacks."""
    names = {
        each.variable.name
        for formula in formulas
        for each in atoms(formula)
        if isinstance(each.variable, Variable)
    }
    owners = {name: owning for name in names if (owning := _owners(name, table))}
    chips = [*(_chip(arch, owners) for arch in table.values()), _HOST, *_unlisted(formulas, table)]
    return (chip for chip in chips if _meets(chip, formulas))


def _meets(chip: Chip, formulas: Sequence[Formula]) -> bool:
    left = [assuming(formula, chip) for formula in formulas]
    return False not in left and not impossible(left[0], left[1:])


def _owners(name: str, table: ArchTable) -> set[str]:
    """The chips that a family macro, such as `__DAV_C220_VEC__`, belongs to."""
    arches = table.values() if name.startswith("__DAV_") else ()
    return {arch.number for arch in arches if name in (*arch.defines, *arch.cube_defines, *arch.vec_defines)}


def _chip(arch: Architecture, owners: Mapping[str, set[str]]) -> Chip:
    """Nothing but its number is certain of a chip whose macros are a guess, or were not found."""
    chip: dict[str, int | None] = {ARCH_MACRO: int(arch.number)}
    core = arch.defines.get(CORE_MACRO, "")
    if core.isdecimal() and CORE_MACRO not in arch.uncertain:
        chip[CORE_MACRO] = int(core)
        chip |= {name: None for name, owning in owners.items() if arch.number not in owning}
    return chip


def _unlisted(formulas: Sequence[Formula], table: ArchTable) -> Iterator[Chip]:
    known = known_values(table)
    for atom in {atom for formula in formulas for atom in atoms(formula) if atom.op != "defined"}:
        name = atom.variable.name if isinstance(atom.variable, Variable) else ""
        if name in known and atom.number not in known[name]:
            yield {name: atom.number}
