"""A kernel on every architecture: its builds, and the flaws in them that are proven."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from archpp.ascend.architectures import Architecture, ArchTable
from archpp.ascend.macros import CORE_MACRO, is_operand_macro
from archpp.ascend.tiling.branches import Branches
from archpp.ascend.tiling.build import Build
from archpp.ascend.tiling.flaws import Flaw
from archpp.ascend.tiling.hidden_keys import PerKeyTest, expand_key, hidden_key_flaws, per_key_tests
from archpp.ascend.tiling.lines import Lines
from archpp.ascend.tiling.markers import Markers, find_markers, joined, marked_part
from archpp.ascend.tiling.operands import Operands
from archpp.ascend.tiling.survey import Survey
from archpp.ascend.tiling.template_flaws import HAS_DECLARATION, HAS_SELECTION, TemplateReading
from archpp.engine.facts import Unit, alike
from archpp.engine.masks import lowest
from archpp.engine.table import bound_on
from archpp.targets.matrix import Matrix


@dataclass(frozen=True)
class Sight:
    """How much of the kernel the unit shows."""

    is_source: bool
    """A header may leave macros and declarations to its includer."""
    all_includes: bool
    known_macros: Collection[str]
    operands: Callable[[], Operands]


@dataclass(frozen=True)
class Configuration:
    """An architecture at one point of the `--vary` axes. Those that agree share their build."""

    arch: str
    variant: tuple[str, ...]
    mask: int
    build: Build


class Kernel:
    def __init__(self, unit: Unit, matrix: Matrix, table: ArchTable, survey: Survey, sight: Sight) -> None:
        """The unit's targets are those of the precompile pass."""
        self.unit = unit
        self.matrix = matrix
        self._table = table
        self._survey = survey
        self._sight = sight
        self._lines = Lines(unit)
        self._pieces = [
            (mask, markers)
            for span in unit.spans
            if span.mask & unit.mask and (part := marked_part(span, unit.mask))
            for mask in alike([part], span.mask & unit.mask)
            if (markers := find_markers(self._lines.of(part, lowest(mask))))
        ]
        """The markers of each span, with the targets that see them."""
        self._readings: dict[tuple[tuple[int, ...], ...], TemplateReading] = {}
        self._builds: dict[tuple[tuple[Markers, ...], str], Build] = {}
        cores: dict[tuple[str, tuple[str, ...]], list[int]] = {}
        for index, target in enumerate(matrix.targets):
            if unit.mask >> index & 1:
                cores.setdefault((target.arch, target.variant), []).append(1 << index)
        self.configurations = [
            Configuration(arch, variant, sum(bits), self._build(arch, bits))
            for (arch, variant), bits in cores.items()
        ]

    def _build(self, number: str, cores: list[int]) -> Build:
        arch = self._table.get(number, Architecture(number))
        # Reading the same output again, for the second core, changes nothing.
        outputs = dict.fromkeys(
            tuple(markers for mask, markers in self._pieces if mask & core) for core in cores
        )
        pieces = tuple(markers for output in outputs for markers in output)
        if (pieces, arch.kernel_family) not in self._builds:
            markers = joined(pieces)
            build = Build(markers, self._reading(markers), arch, self._survey.constants)
            self._builds[pieces, arch.kernel_family] = build
        return self._builds[pieces, arch.kernel_family]

    def _reading(self, markers: Markers) -> TemplateReading:
        lines = markers.declarations, markers.selection_lists
        identity = tuple(tuple(dict.fromkeys(map(id, each))) for each in lines)
        if identity not in self._readings:
            self._readings[identity] = TemplateReading(*lines, self._survey.constants)
        return self._readings[identity]

    @cached_property
    def _operands(self) -> Operands:
        return self._sight.operands()

    def needs(self, configuration: Configuration) -> list[str]:
        """The operand macros that its keys depend on, and that were not given."""
        names = {name for name, mask in self._operands.needed.items() if mask & configuration.mask}
        unknown = (flaw.unknown for flaw in configuration.build.flaws)
        return sorted(names.union(filter(is_operand_macro, unknown)))

    def undefined(self, configuration: Configuration) -> list[str]:
        """The names that its keys are written with, and that may be macros in a real build."""
        build = configuration.build
        names = dict.fromkeys((build.reading.stray, *(flaw.unknown for flaw in build.flaws)))
        return [
            name
            for name in names
            if name and not is_operand_macro(name) and not self._is_no_macro(name, configuration)
        ]

    @cached_property
    def flaws(self) -> dict[Flaw, int]:
        """The flaws to report, with their targets."""
        found: dict[Flaw, int] = {}
        for configuration in self.configurations:
            for flaw in (*configuration.build.flaws, *self._branching_flaws(configuration)):
                if self._is_proven(flaw, configuration):
                    found[flaw] = found.get(flaw, 0) | configuration.mask
        return found

    def _branching_flaws(self, configuration: Configuration) -> Iterator[Flaw]:
        build, target = configuration.build, lowest(configuration.mask)
        tests = list(build.markers.comparisons)
        for mask, branches in self._branches:
            if mask & configuration.mask:
                yield from branches.duplicates()
                tests += branches.cases()
        tests += [
            (test.place, expand_key(test.spelling, self.unit.macros, target))
            for test in self._per_key_tests
            if test.mask & configuration.mask
        ]
        yield from hidden_key_flaws(build, tests, self._survey.constants)

    @cached_property
    def _per_key_tests(self) -> list[PerKeyTest]:
        return list(per_key_tests(self.unit, self._survey.outlines))

    @cached_property
    def _branches(self) -> list[tuple[int, Branches]]:
        """Statements are parsed only for the targets that test a key twice, or switch on it."""
        found = []
        any_tests = any(markers.keys or markers.switches for _, markers in self._pieces)
        for mask in alike(self.unit.spans, self.unit.mask) if any_tests else ():
            markers = joined(each for held, each in self._pieces if held & mask)
            keys = {test.identity(self._survey.constants) for test in markers.tests}
            if markers.switches or len(keys) < len(markers.tests):
                spans = (span for span in self.unit.spans if span.mask & mask and span.directive is None)
                lines = [line for span in spans for line in self._lines.of(span, lowest(mask))]
                found.append((mask, Branches(lines, self._survey.constants)))
        return found

    def _is_proven(self, flaw: Flaw, configuration: Configuration) -> bool:
        if flaw.echo or (flaw.unsupported and not self.matrix.wanted):
            return False
        if flaw.unknown and not self._is_no_macro(flaw.unknown, configuration):
            return False
        if flaw.absent is not None and not self._is_absent(flaw, configuration):
            return False
        if flaw.fragile:
            # A kernel may keep looser lists for the host, which it tells from a device by `__CCE_AICORE__`.
            as_host = not bound_on(self.unit.macros.get(CORE_MACRO, ())) & configuration.mask
            return not self.needs(configuration) and bool(self.matrix.wanted or not as_host)
        return not (flaw.other and self._operands.separate(flaw.place, flaw.other[0]))

    def _is_no_macro(self, name: str, configuration: Configuration) -> bool:
        if is_operand_macro(name) or name in self._sight.known_macros:
            return False
        if name in self._survey.constants.declared:
            return True
        if not (self._sight.is_source and self._sight.all_includes):
            return False
        # Unless its definition merely comes too late, it is meant for other chips or other operands.
        too_late = bound_on(self.unit.macros.get(name, ())) & configuration.mask
        if self._operands.may_define(name) and not too_late:
            return bool(self.matrix.wanted) and not self.needs(configuration)
        return True

    def _is_absent(self, flaw: Flaw, configuration: Configuration) -> bool:
        sight = self._sight
        has_entry = self._survey.outlines[0].has_entry
        of_template = flaw.absent in (HAS_DECLARATION, HAS_SELECTION)
        if not sight.all_includes or not (sight.is_source or (has_entry and not of_template)):
            return False
        # A kernel need not support a chip that the user did not name.
        peers = (
            each for each in self.configurations if each.arch == configuration.arch or not self.matrix.wanted
        )
        return not any(each.build.has(flaw.absent) for each in peers) and not self.needs(configuration)
