"""A kernel on every architecture: its extractions, and the flaws in them that are proven."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from archpp.ascend.architectures import Architecture, ArchTable
from archpp.ascend.macros import CORE_MACRO, is_operand_macro
from archpp.ascend.tiling.extraction.keys import Extraction
from archpp.ascend.tiling.files import KernelFiles
from archpp.ascend.tiling.flaws import Flaw
from archpp.ascend.tiling.hidden_keys import PerKeyTest, hidden_key_flaws
from archpp.ascend.tiling.operand_needs import OperandNeeds
from archpp.ascend.tiling.search.chains import KeyChains
from archpp.ascend.tiling.search.lines import Lines
from archpp.ascend.tiling.search.markers import Markers, find_markers, joined, marked_part
from archpp.ascend.tiling.template.reading import HAS_DECLARATION, HAS_SELECTION, TemplateReading
from archpp.engine.facts import Unit, alike
from archpp.engine.masks import lowest
from archpp.engine.table import bound_on
from archpp.targets.matrix import Matrix
from archpp.targets.target import MacroFlags


@dataclass(frozen=True)
class Visibility:
    """How much of the kernel the unit shows."""

    is_source: bool
    """A header may leave macros and declarations to its includer."""
    all_includes: bool
    known_macros: Collection[str]
    chips_named: bool
    """Whether the user named the chips. An operator may declare several that share one kernel's text."""
    operands: Callable[[], OperandNeeds]
    per_key_tests: Callable[[], Iterable[PerKeyTest]]


@dataclass(frozen=True)
class Configuration:
    """An architecture with one row, at one point of the `--vary` axes. Equal ones share an extraction."""

    arch: str
    variant: tuple[str, ...]
    defines: MacroFlags
    mask: int
    extraction: Extraction

    @property
    def has_row(self) -> bool:
        """If so, an operand macro that it lacks is one that the operator lacks."""
        return any(is_operand_macro(name) for name, _ in self.defines)


class Kernel:
    def __init__(
        self, unit: Unit, matrix: Matrix, table: ArchTable, files: KernelFiles, visibility: Visibility
    ) -> None:
        """The unit's targets are those of the precompile pass."""
        self.unit = unit
        self.matrix = matrix
        self._table = table
        self._files = files
        self._visibility = visibility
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
        self._extractions: dict[tuple[tuple[Markers, ...], str], Extraction] = {}
        cores: dict[tuple[str, tuple[str, ...], MacroFlags], list[int]] = {}
        for index, target in enumerate(matrix.targets):
            if unit.mask >> index & 1:
                cores.setdefault((target.arch, target.variant, target.defines), []).append(1 << index)
        self.configurations = [
            Configuration(arch, variant, defines, sum(bits), self._extraction(arch, bits))
            for (arch, variant, defines), bits in cores.items()
        ]

    def _extraction(self, number: str, cores: list[int]) -> Extraction:
        arch = self._table.get(number, Architecture(number))
        # Reading the same output again, for the second core, changes nothing.
        outputs = dict.fromkeys(
            tuple(markers for mask, markers in self._pieces if mask & core) for core in cores
        )
        pieces = tuple(markers for output in outputs for markers in output)
        if (pieces, arch.kernel_family) not in self._extractions:
            markers = joined(pieces)
            extraction = Extraction(markers, self._reading(markers), arch, self._files.constants)
            self._extractions[pieces, arch.kernel_family] = extraction
        return self._extractions[pieces, arch.kernel_family]

    def _reading(self, markers: Markers) -> TemplateReading:
        lines = markers.declarations, markers.selection_lists
        identity = tuple(tuple(dict.fromkeys(map(id, each))) for each in lines)
        if identity not in self._readings:
            self._readings[identity] = TemplateReading(*lines, self._files.constants)
        return self._readings[identity]

    @cached_property
    def _operands(self) -> OperandNeeds:
        return self._visibility.operands()

    def needs(self, configuration: Configuration) -> list[str]:
        """The operand macros that its keys depend on, and that were not given."""
        needed = {} if configuration.has_row else self._operands.needed
        names = {name for name, mask in needed.items() if mask & configuration.mask}
        unknown = (flaw.unknown for flaw in configuration.extraction.flaws)
        return sorted(names.union(filter(is_operand_macro, unknown)))

    def undefined(self, configuration: Configuration) -> list[str]:
        """The names that its keys are written with, and that may be macros in a real build."""
        extraction = configuration.extraction
        names = dict.fromkeys((extraction.reading.stray, *(flaw.unknown for flaw in extraction.flaws)))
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
            flaws = (*configuration.extraction.flaws, *self._branching_flaws(configuration))
            proven = [flaw for flaw in flaws if self._is_proven(flaw, configuration)]
            for flaw in proven or self._unexplained_stop(configuration):
                found[flaw] = found.get(flaw, 0) | configuration.mask
        return found

    def stop_is_in_doubt(self, configuration: Configuration) -> bool:
        """Whether a wanted build seems to stop, but on grounds too weak for a finding."""
        is_reported = any(mask & configuration.mask for mask in self.flaws.values())
        return bool(configuration.extraction.stop) and self._is_wanted(configuration) and not is_reported

    def _unexplained_stop(self, configuration: Configuration) -> list[Flaw]:
        """An echo is worth reporting if it stops a wanted build, and what it follows from is excused."""
        stop = configuration.extraction.stop
        if not stop or not self._is_wanted(configuration) or self.undefined(configuration):
            return []
        is_proven = self._is_proven(replace(stop, echo=False), configuration) and not self.needs(
            configuration
        )
        return [stop] if is_proven else []

    def _branching_flaws(self, configuration: Configuration) -> Iterator[Flaw]:
        extraction = configuration.extraction
        tests = list(extraction.markers.comparisons)
        for mask, branches in self._branches:
            if mask & configuration.mask:
                yield from branches.duplicates()
                tests += branches.cases()
        tests += [
            (test.place, test.spelling) for test in self._per_key_tests if test.mask & configuration.mask
        ]
        yield from hidden_key_flaws(extraction, tests, self._files.constants)

    @cached_property
    def _per_key_tests(self) -> list[PerKeyTest]:
        return list(self._visibility.per_key_tests())

    @cached_property
    def _branches(self) -> list[tuple[int, KeyChains]]:
        """Statements are parsed only for the targets that test a key twice, or switch on it."""
        found = []
        any_tests = any(markers.keys or markers.switches for _, markers in self._pieces)
        for mask in alike(self.unit.spans, self.unit.mask) if any_tests else ():
            markers = joined(each for held, each in self._pieces if held & mask)
            keys = {test.identity(self._files.constants) for test in markers.tests}
            if markers.switches or len(keys) < len(markers.tests):
                spans = (span for span in self.unit.spans if span.mask & mask and span.directive is None)
                lines = [line for span in spans for line in self._lines.of(span, lowest(mask))]
                found.append((mask, KeyChains(lines, self._files.constants)))
        return found

    def _is_proven(self, flaw: Flaw, configuration: Configuration) -> bool:
        if flaw.echo or (flaw.unsupported and not self._must_support(flaw, configuration)):
            return False
        if flaw.unknown and not self._is_no_macro(flaw.unknown, configuration):
            return False
        if flaw.absent is not None and not self._is_absent(flaw, configuration):
            return False
        if flaw.fragile:
            # A kernel may keep looser lists for the host, which it tells from a device by `__CCE_AICORE__`.
            as_host = not bound_on(self.unit.macros.get(CORE_MACRO, ())) & configuration.mask
            return not self.needs(configuration) and (self._is_wanted(configuration) or not as_host)
        return configuration.has_row or not (
            flaw.other and self._operands.separate(flaw.place, flaw.other[0])
        )

    def _must_support(self, flaw: Flaw, configuration: Configuration) -> bool:
        """An operator's chips share its lists, which is harmless as long as the build takes them."""
        return self._is_wanted(configuration) and (flaw.stops or self._visibility.chips_named)

    def _is_wanted(self, configuration: Configuration) -> bool:
        return bool(self.matrix.wanted & configuration.mask)

    def _is_no_macro(self, name: str, configuration: Configuration) -> bool:
        if is_operand_macro(name) or name in self._visibility.known_macros:
            return False
        if self._files.constants.is_declared(name):
            return True
        if not (self._visibility.is_source and self._visibility.all_includes):
            return False
        # Unless its definition merely comes too late, it is meant for other chips or other operands.
        too_late = bound_on(self.unit.macros.get(name, ())) & configuration.mask
        if self._operands.may_define(name) and not too_late:
            return self._is_wanted(configuration) and not self.needs(configuration)
        return True

    def _is_absent(self, flaw: Flaw, configuration: Configuration) -> bool:
        visibility = self._visibility
        has_entry = self._files.summaries[0].has_entry
        of_template = flaw.absent in (HAS_DECLARATION, HAS_SELECTION)
        if not visibility.all_includes or not (visibility.is_source or (has_entry and not of_template)):
            return False
        has_it = any(each.extraction.has(flaw.absent) for each in self._peers(flaw, configuration))
        return not has_it and not self.needs(configuration)

    def _peers(self, flaw: Flaw, configuration: Configuration) -> list[Configuration]:
        """Those for whose sake a kernel may be written as it is. Nothing excuses a stop on a wanted chip."""
        if flaw.stops and self._is_wanted(configuration):
            return [configuration]
        named = self._visibility.chips_named
        return [each for each in self.configurations if each.arch == configuration.arch or not named]
