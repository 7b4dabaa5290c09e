"""Stand-ins for the vendor's `OpDef` interface, and the rows that follow from what they were told.

A method that is not listed here stops the reading, since it might change what is built.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from archpp.ascend.operators.operator import DEFAULT_FORMAT, Misalignment, Row, Slot, row_of
from archpp.ascend.operators.reading.values import (
    MISUSES,
    Cell,
    Enumerator,
    Library,
    NotUnderstoodError,
    Recorder,
    Type,
    Value,
)
from archpp.engine.source import Place
from archpp.wording import counted

if TYPE_CHECKING:
    from tree_sitter import Node

_MOST_ROWS = 2_000
_MOST_OPERANDS = 256
_MOST_SOCS = 64
_NOUNS = {"DataType": "data type", "Format": "format"}
_FOLLOWED = {"ALL": ("DataType", "Format"), "DTYPE": ("DataType",), "FORMAT": ("Format",), "SHAPE": ()}

# The methods that do not bear on a build.
_OTHER_PARTS = ("Attr", "AICPU", "HostCPU", "MC2")
_OF_DEFINITION = (
    *("SetInferShape", "SetInferShapeRange", "SetInferDataType", "SetWorkspaceFlag"),
    *("Comment", "FormatMatchMode", "EnableFallBack"),
)
_OF_PARAMETER = (
    *("ParamType", "UnknownShapeFormat", "DataTypeForBinQuery", "FormatForBinQuery", "IgnoreContiguous"),
    *("AutoContiguous", "Version", "InitValue", "Comment", "NeedCompile", "ReshapeType"),
)
_OF_CONFIG = (
    *("DynamicCompileStaticFlag", "DynamicFormatFlag", "DynamicRankSupportFlag", "DynamicShapeSupportFlag"),
    *("NeedCheckSupportFlag", "PrecisionReduceFlag", "AsyncFlag", "HeavyOpFlag"),
)
_OF_AI_CORE = (
    *("SetTiling", "SetCheckSupport", "SetOpSelectFormat", "SetOpSupportInfo", "SetOpSpecInfo"),
    *("SetParamGeneralize", "LaunchWithZeroEleOutputTensors"),
)
BUILD_METHODS = ("Input", "Output", "AICore", *_OF_DEFINITION)
"""The methods of a definition through which code can change what is built."""
OWN_METHODS = (*BUILD_METHODS, *_OTHER_PARTS)
"""What a constructor may call without `this->`."""
OTHER_ENUMERATORS = ("REQUIRED", "OPTIONAL", "DYNAMIC", "VIRTUAL", "IGNORE", *_FOLLOWED)


class Choices(NamedTuple):
    """The data types or the formats of an operand."""

    names: tuple[str, ...]
    crossed: bool
    """Whether each goes with every row, and not the n-th with the n-th."""
    node: Node


@dataclass
class Parameter(Recorder):
    """An input or an output."""

    lists: dict[str, Choices | NotUnderstoodError] = field(default_factory=dict)
    """Under `DataType` and `Format`."""
    follows: dict[str, str] = field(default_factory=dict)
    """Under the same keys, the input whose list it takes."""
    is_scalar: bool = False
    scalar_type: Enumerator | str | None = None
    """What `To` gave: a data type, or the input whose type it takes."""
    depends_on_value: bool = False
    computes_shape: bool = False

    def call(self, method: str, arguments: Sequence[Cell], node: Node, library: Library) -> Value:
        if (aspect := method.removesuffix("List")) in _NOUNS:
            self._set_list(aspect, aspect != method, *arguments, node=node, library=library)
        elif method == "Follow":
            followed, *how = (each.value for each in arguments)
            if not self.scalar_type:
                self.follows = dict.fromkeys(_FOLLOWED[how[0].name if how else "ALL"], _text(followed))
        elif method in ("Scalar", "ScalarList"):
            self.is_scalar = True
        elif method == "To":
            [wanted] = (each.value for each in arguments)
            if self.is_scalar and not self.follows:
                self.scalar_type = wanted if isinstance(wanted, Enumerator) else _text(wanted)
        elif method == "ValueDepend":
            self.depends_on_value = arguments[0].value.name in ("REQUIRED", "OPTIONAL")
        elif method == "OutputShapeDependOnCompute":
            self.computes_shape = True
        else:
            _require_known(method, _OF_PARAMETER)
        return self

    def _set_list(self, aspect: str, crossed: bool, given: Cell, *, node: Node, library: Library) -> None:
        """The vendor ignores an empty list, and one of the other kind than the operand already has."""
        earlier = self.lists.get(aspect)
        try:
            cells = library.new(Type("vector", (Type(aspect),)), given.value).value.cells
            choices = Choices(tuple(cell.value.name for cell in cells), crossed, node)
        except NotUnderstoodError as error:
            error.node = error.node or node
            self.lists[aspect] = error  # The SoCs and their entry files are still worth having.
        except MISUSES:
            self.lists[aspect] = NotUnderstoodError(f"this list of {_NOUNS[aspect]}s is not understood", node)
        else:
            if choices.names and (
                not earlier or (isinstance(earlier, Choices) and earlier.crossed == crossed)
            ):
                self.lists[aspect] = choices

    def copy(self, library: Library) -> Parameter:
        return replace(self, lists=dict(self.lists))


@dataclass
class AiCoreConfig(Recorder):
    """An `OpAICoreConfig`."""

    parameters: dict[Slot, Parameter] = field(default_factory=dict)
    extended: dict[str, str] = field(default_factory=dict)

    def call(self, method: str, arguments: Sequence[Cell], node: Node, library: Library) -> Value:
        if method in ("Input", "Output"):
            [name] = arguments
            _require_at_most(len(self.parameters) + 1, _MOST_OPERANDS, "operands")
            return self.parameters.setdefault(Slot(method == "Output", _text(name.value)), Parameter())
        if method == "ExtendCfgInfo":
            key, value = arguments
            if _text(key.value) in ("opFile.value", "opInterface.value"):
                self.extended[key.value] = _text(value.value)
        else:
            _require_known(method, _OF_CONFIG)
        return self

    def copy(self, library: Library) -> AiCoreConfig:
        library.spend(len(self.parameters))
        parameters = {slot: each.copy(library) for slot, each in self.parameters.items()}
        return AiCoreConfig(parameters, dict(self.extended))


@dataclass
class AiCore(Recorder):
    configs: dict[str, tuple[AiCoreConfig, Node]] = field(default_factory=dict)
    """By SoC, each with the call that added it."""
    checks_support: bool = False

    def call(self, method: str, arguments: Sequence[Cell], node: Node, library: Library) -> Value:
        if method == "AddConfig":
            _require_at_most(len(self.configs) + 1, _MOST_SOCS, "SoCs")
            soc, config, *_ = *(each.value for each in arguments), AiCoreConfig()
            self.configs[_text(soc)] = library.new(Type("OpAICoreConfig"), config).value, node
        else:
            _require_known(method, _OF_AI_CORE)
            self.checks_support |= method == "SetCheckSupport"
        return self

    def copy(self, library: Library) -> AiCore:
        library.spend(len(self.configs))
        return AiCore(dict(self.configs), self.checks_support)


@dataclass
class OpDef(Recorder):
    common: AiCoreConfig = field(default_factory=AiCoreConfig)
    ai_core: AiCore = field(default_factory=AiCore)

    def call(self, method: str, arguments: Sequence[Cell], node: Node, library: Library) -> Value:
        _require_known(method, OWN_METHODS)
        if method in ("Input", "Output"):
            return self.common.call(method, arguments, node, library)
        if method == "AICore":
            return self.ai_core
        return Recorder() if method in _OTHER_PARTS else self

    def copy(self, library: Library) -> OpDef:
        raise NotUnderstoodError("a copy of the definition is not followed")


def _require_known(method: str, known: Sequence[str]) -> None:
    if method not in known:
        raise NotUnderstoodError(f"the method {method} is not known")


def _require_at_most(count: int, most: int, things: str) -> None:
    if count > most:
        raise NotUnderstoodError(f"it has more than the limit of {most:,} {things}")


def _text(value: Value) -> str:
    if not isinstance(value, str):
        raise NotUnderstoodError("a name was expected here")
    return str.__str__(value)


_Column = tuple[Slot, str]
"""An operand, and `DataType` or `Format`."""


class Table:
    """The operands of one SoC, resolved in the vendor's order.

    First, an operand that follows another takes its common list. Then the SoC's own operands replace those
    of the same name. So a follower does not see the SoC's list of what it follows, unless that is a crossed
    one, and a `Follow` in a SoC's config does nothing. Last, `To`, `Scalar` and `ValueDepend` override lists.
    """

    def __init__(self, common: AiCoreConfig, own: AiCoreConfig) -> None:
        self._lists: dict[_Column, Choices | NotUnderstoodError] = {}
        self._same_as: dict[_Column, Slot] = {}
        self._fixed: dict[_Column, str] = {}
        for slot, parameter in common.parameters.items():
            self._lists |= {(slot, aspect): each for aspect, each in parameter.lists.items()}
        for slot, parameter in common.parameters.items():
            for aspect in parameter.follows:
                self._follow(slot, aspect, common)
        for slot, parameter in own.parameters.items():
            self._lists |= {(slot, aspect): each for aspect, each in parameter.lists.items()}
        merged = common.parameters | own.parameters
        for slot, parameter in merged.items():
            depends = parameter.depends_on_value or common.parameters.get(slot, parameter).depends_on_value
            if parameter.is_scalar or depends:
                self._fixed[slot, "Format"] = DEFAULT_FORMAT
            if isinstance(parameter.scalar_type, Enumerator):
                self._fixed[slot, "DataType"] = parameter.scalar_type.name
            elif parameter.scalar_type:
                self._same_as[slot, "DataType"] = Slot(False, parameter.scalar_type)
        for column in (*self._fixed, *self._same_as):
            self._lists.pop(column, None)
        self.slots = sorted(merged, key=lambda slot: slot.is_output)
        self.computes_shapes = any(merged[slot].computes_shape for slot in merged if slot.is_output)
        known = {column: each for column, each in self._lists.items() if isinstance(each, Choices)}
        self._aligned = {column: each for column, each in known.items() if not each.crossed}
        self._crossed = {column: each for column, each in known.items() if each.crossed}

    def _follow(self, slot: Slot, aspect: str, common: AiCoreConfig) -> None:
        followed = slot
        for _ in common.parameters:
            if followed in common.parameters and aspect in common.parameters[followed].follows:
                followed = Slot(False, common.parameters[followed].follows[aspect])
        choices = self._lists.get((followed, aspect))
        if isinstance(choices, Choices) and choices.crossed and followed != slot:
            self._same_as[slot, aspect] = followed
        elif choices:
            self._lists[slot, aspect] = choices

    def misalignments(self, place: Callable[[Node], Place]) -> Iterator[Misalignment]:
        """The length that most lists have is taken for the one that was meant."""
        lengths = [len(each.names) for each in self._aligned.values()]
        usual = max(dict.fromkeys(lengths), key=lengths.count, default=0)
        model = next((column for column, each in self._aligned.items() if len(each.names) == usual), None)
        for column, each in self._aligned.items():
            if model and len(each.names) != usual:
                other = self._described(model)
                but = other.removeprefix(f"{column[0].name} has ") if model[0] == column[0] else other
                note = place(self._aligned[model].node), other
                yield Misalignment(place(each.node), f"{self._described(column)}, but {but}", note)

    def _described(self, column: _Column) -> str:
        slot, aspect = column
        return f"{slot.name} has {counted(len(self._aligned[column].names), _NOUNS[aspect])}"

    def rows(self) -> tuple[Row, ...]:
        """The lists must line up."""
        for error in (each for each in self._lists.values() if isinstance(each, NotUnderstoodError)):
            raise error
        crossed = [each.names for each in self._crossed.values()]
        aligned = list(zip(*(each.names for each in self._aligned.values()), strict=True)) or [()]
        _require_at_most(len(aligned) * math.prod(map(len, crossed)), _MOST_ROWS, "rows")
        positions = {column: at for at, column in enumerate((*self._aligned, *self._crossed, *self._fixed))}
        rest = (*self._fixed.values(), DEFAULT_FORMAT)

        def position(slot: Slot, aspect: str) -> int:
            column = self._same_as.get((slot, aspect), slot), aspect
            if aspect == "DataType" and column not in positions:
                raise NotUnderstoodError(f"the operand {slot.name} has no data type")
            return positions.get(column, -1)

        columns = [(position(slot, "DataType"), position(slot, "Format")) for slot in self.slots]
        cells = dict.fromkeys((*some, *others, *rest) for some in aligned for others in product(*crossed))
        return tuple(
            row_of(self.slots, [(row[typed], row[laid]) for typed, laid in columns]) for row in cells
        )
