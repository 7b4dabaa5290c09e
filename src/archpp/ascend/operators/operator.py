"""What a definition declares: for each SoC, an entry file and the rows of operands that it is built for."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from archpp.ascend.macros import header_constants
from archpp.diagnostics.problem import Problem
from archpp.engine.source import Place
from archpp.targets.build import Matrix, Target

_UNKNOWN_TYPE = "unknown"
"""What the build passes for a data type that has no C++ type."""
_API_VERSION = "20250330"
_MODE_MACROS = {"high_performance": {"HIGH_PERFORMANCE": "1"}, "high_precision": {"HIGH_PRECISION": "1"}}
DEFAULT_FORMAT = "FORMAT_ND"
DEFAULT_IMPL_MODES = ("high_performance",)
_DEFINITION = re.compile(r"(?:^|\s)-D\s*([A-Za-z_]\w*)(=\S*)?(?=\s|$)")
_WORD_START = re.compile(r"(?<=[^A-Z_])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def snake_case(name: str) -> str:
    return _WORD_START.sub("_", name).lower()


class Slot(NamedTuple):
    """An input or an output of a definition."""

    is_output: bool
    name: str


class Operand(NamedTuple):
    """An input or an output, as one row has it."""

    name: str
    """As its macros spell it: `X`, or `X_REF` for an output that has an input's name."""
    is_output: bool
    position: int
    """Among the definition's inputs, or among its outputs."""
    data_type: str
    format: str

    @property
    def macros(self) -> dict[str, str]:
        return {
            f"ORIG_DTYPE_{self.name}": self.data_type,
            f"DTYPE_{self.name}": header_constants()["cpp_types"].get(self.data_type, _UNKNOWN_TYPE),
            f"FORMAT_{self.name}": self.format,
        }


@dataclass(frozen=True)
class Row:
    """One type and one format for every operand. The build compiles the kernel once for each row."""

    operands: tuple[Operand, ...] = ()

    @cached_property
    def macros(self) -> dict[str, str]:
        return {name: body for operand in self.operands for name, body in operand.macros.items()}

    def operand(self, is_output: bool, index: int) -> Operand | None:
        return next(
            (each for each in self.operands if (each.is_output, each.position) == (is_output, index)), None
        )


def row_of(slots: Sequence[Slot], cells: Sequence[tuple[str, str] | None]) -> Row:
    """Each cell has an operand's data type and format, or is None if it is absent. Inputs come first."""
    inputs = sum(not slot.is_output for slot in slots)
    operands: dict[str, Operand] = {}
    for index, (slot, cell) in enumerate(zip(slots, cells, strict=True)):
        if cell:
            name = slot.name.upper() + "_REF" * (slot.is_output and slot.name.upper() in operands)
            operands[name] = Operand(name, slot.is_output, index - inputs * slot.is_output, *cell)
    return Row(tuple(operands.values()))


@dataclass(frozen=True)
class SocConfig:
    """How an operator is built for one SoC."""

    operator: str
    """The operator's name."""
    soc: str
    """As the definition spells it."""
    arch: str | None
    """None if the SoC is not known."""
    place: Place
    is_replacing: bool
    """Whether its definition lies in the subfolder that replaces the files above it."""
    file_stem: str | None
    """What `opFile.value` gives."""
    function: str
    """The entry function, which the build calls."""
    slots: tuple[Slot, ...]
    computes_shapes: bool
    rows: tuple[Row, ...]
    """Distinct. There are none if the operands' lists cannot be read or do not line up."""
    checks_support: bool = False
    """Whether a function of the host may turn a row down."""

    # The rest comes from the build files.
    entry: str | None = None
    """The real path of the file that is compiled. None if there is no such file."""
    expected_entry: str = ""
    """Where the build looks for it first."""
    flags: tuple[str, ...] = ()
    """All the options for the compiler."""
    binary_rows: tuple[Row, ...] = ()
    """The rows that only its `*_binary.json` has. They leave out the optional operands that are absent."""
    unbuilt_rows: tuple[Row, ...] = ()
    """The rows that its `*_binary.json` lacks, if the host may turn them down. They need not compile."""
    impl_modes: tuple[str, ...] = DEFAULT_IMPL_MODES

    @property
    def parameters(self) -> tuple[str, ...]:
        """What the build passes to the entry function, in order."""
        return *(slot.name for slot in self.slots), *["shapes"] * self.computes_shapes, "workspace", "tiling"

    @cached_property
    def options(self) -> tuple[tuple[str, str], ...]:
        """The macros that its flags define."""
        found = _DEFINITION.findall(" ".join(self.flags))
        return tuple({name: body[1:] if body else "1" for name, body in found}.items())

    @cached_property
    def binaries(self) -> tuple["Binary", ...]:
        """Every way in which the entry file is compiled, before its keys are known."""
        rows = (*(it for it in self.rows if it not in self.unbuilt_rows), *self.binary_rows) or (Row(),)
        settings = dict.fromkeys(
            (
                ("DETERMINISTIC_MODE", switch),
                ("ASCENDC_API_VERSION", _API_VERSION),
                *_MODE_MACROS.get(mode, {}).items(),
            )
            for mode in self.impl_modes
            for switch in "01"
        )
        return tuple(Binary(self, row, own) for row in rows for own in settings)

    @cached_property
    def macro_names(self) -> frozenset[str]:
        """The macros that some binary is given."""
        return frozenset().union(*(binary.macros for binary in self.binaries))


@dataclass(frozen=True, eq=False)
class Binary:
    """One compilation of an entry file: a SoC, a row, and one setting of the build's own macros."""

    config: SocConfig
    row: Row
    build_macros: tuple[tuple[str, str], ...]

    @cached_property
    def macros(self) -> dict[str, str]:
        """All that the build defines, but for the tiling key. An option overrides the others."""
        return {**self.row.macros, **dict(self.build_macros), **dict(self.config.options)}

    def defines(self, names: Container[str]) -> tuple[tuple[str, str], ...]:
        return tuple(macro for macro in self.macros.items() if macro[0] in names)


@dataclass(frozen=True)
class EntryFacts:
    """What the operators' definitions say of a checked file. It is empty unless that is an entry file."""

    configs: tuple[SocConfig, ...]
    """The known SoCs for which the file is compiled."""
    matrix: Matrix
    """The targets of the file's build."""

    def binaries(self, target: Target) -> list[Binary]:
        """Those that a target stands for. A target has only the macros that some condition can read."""
        own = frozenset(macro for macro in target.defines if macro[0] in self._told_apart)
        return self._by_target.get((target.arch, own), [])

    @cached_property
    def _told_apart(self) -> set[str]:
        defined = {name for target in self.matrix.targets for name, _ in target.defines}
        return {name for config in self.configs for name in config.macro_names & defined}

    @cached_property
    def _by_target(self) -> dict[object, list[Binary]]:
        found: dict[object, list[Binary]] = {}
        for binary in (each for config in self.configs for each in config.binaries):
            found.setdefault((binary.config.arch, frozenset(binary.defines(self._told_apart))), []).append(
                binary
            )
        return found


@dataclass(frozen=True)
class Misalignment:
    """Two of the lists whose n-th items make a row differ in length."""

    place: Place
    message: str
    other: tuple[Place, str]

    def as_problem(self) -> Problem:
        advice = "the n-th items of all lists make one row; DataTypeList and FormatList go with every row"
        return Problem(self.place, self.message, notes=[self.other], help=advice)


class Obstacle(NamedTuple):
    """What kept a definition, or a part of it, from being read."""

    place: Place
    reason: str
    advice: str = (
        "to have its own chips and types checked, add any missing header with -I, or simplify that line"
    )


@dataclass(frozen=True)
class Operator:
    name: str
    folder: str
    place: Place
    """Its class."""
    configs: tuple[SocConfig, ...] = ()
    misalignments: tuple[Misalignment, ...] = ()
    obstacle: Obstacle | None = None
    files: tuple[str, ...] = ()
    """The real paths of all its definitions, and of the headers that they include."""

    @property
    def known_configs(self) -> list[SocConfig]:
        return [config for config in self.configs if config.arch]

    @property
    def definition(self) -> str:
        return self.place.source.real_path
