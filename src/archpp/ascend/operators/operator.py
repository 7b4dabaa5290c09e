"""What a definition declares: for each SoC, an entry file and the rows of operands that it is built for."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from archpp.ascend.constants import header_constants
from archpp.engine.source import Place

_UNKNOWN_TYPE = "unknown"
"""What the build passes for a data type that has no C++ type."""


class Operand(NamedTuple):
    """An input or an output, as one row has it."""

    name: str
    """As its macros spell it: `X`, or `X_REF` for an output that has an input's name."""
    is_output: bool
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
        alike = [operand for operand in self.operands if operand.is_output == is_output]
        return alike[index] if index < len(alike) else None


@dataclass(frozen=True)
class SocConfig:
    soc: str
    """As the definition spells it."""
    place: Place
    entry: str | None
    """The real path of the file that is compiled. None if there is no such file."""
    function: str
    rows: tuple[Row, ...]
    """Distinct. There are none if the operands' lists cannot be read or do not line up."""
    options: tuple[tuple[str, str], ...] = ()
    """The macros that the operator's CMake file adds."""


@dataclass(frozen=True)
class Misalignment:
    """Two of the lists whose n-th items make a row differ in length."""

    place: Place
    message: str
    other: tuple[Place, str]


@dataclass(frozen=True)
class Operator:
    name: str
    folder: str
    place: Place
    """Its class."""
    configs: tuple[SocConfig, ...] = ()
    misalignments: tuple[Misalignment, ...] = ()
    obstacle: tuple[Place, str] | None = None
    """What could not be followed, if the rows or the whole definition could not be read."""

    @property
    def definition(self) -> str:
        return self.place.source.real_path
