"""A kernel's compiled units, with the rows and keys that each can really be started with.

The build compiles every key for every row and both sides, but many of those never run. What happens only
in them is no fault.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from archpp.ascend.architectures import arch_of, table_of
from archpp.ascend.compiling.query import BINDING, KernelUnit, runs_on_side
from archpp.ascend.operators.builds import fits_row
from archpp.ascend.operators.folders import contents, host_files, operator_folder
from archpp.ascend.operators.operator import EntryFacts, Row, SocConfig
from archpp.compiler.call_graph import Call, CallGraph, Function, Position, TracedCall
from archpp.compiler.unit import Compiled, Location
from archpp.diagnostics.finding import SkipReason
from archpp.diagnostics.problem import Remark
from archpp.engine.lexer import WORD
from archpp.engine.masks import union
from archpp.engine.source import Place
from archpp.facts.compiled import CompilerFacts, Units
from archpp.facts.gathering import Gathering
from archpp.wording import counted
from archpp.workspace.workspace import decode

_ALIASES = {
    "signed char": "int8_t",
    "unsigned char": "uint8_t",
    "short": "int16_t",
    "unsigned short": "uint16_t",
    "int": "int32_t",
    "unsigned int": "uint32_t",
    "long": "int64_t",
    "unsigned long": "uint64_t",
    "integer_sub_type<4>": "int4b_t",
    "IntegerSubType<4>": "int4b_t",
    "Complex<half>": "complex32",
    "Complex<float>": "complex64",
    "float8_e4m3_t": "fp8_e4m3fn_t",
    "float8_e5m2_t": "fp8_e5m2_t",
    "float8_e8m0_t": "fp8_e8m0_t",
    "float4_e1m2x2_t": "fp4x2_e1m2_t",
    "float4_e2m1x2_t": "fp4x2_e2m1_t",
}
"""clang names a type by what its aliases stand for. Rows and kernels use these names."""
_MOST_OPERANDS_SHOWN = 4
_TILING_CODE = "TilingContext"
"""Other host code, such as that of the API, also asks for the chip, but chooses no key."""
_HOST_QUESTION = re.compile(
    r"SocVersion::(?P<soc>\w+)|NpuArch::DAV_(?P<arch>\d+)|(?P<format>GetStorageFormat)"
)

_Declared = Mapping[int, Collection[str]]
"""For each parameter of the entry, the types that its operand has in any row of any chip."""


class Start(NamedTuple):
    """One way for the host to start a kernel."""

    row: Row
    key: tuple[str, int]
    """The entry function, and the number of the key."""


@dataclass(eq=False)
class Run:
    """One compiled unit. A *case* is one of its entry functions with one of its keys."""

    arch: str
    side: str | None
    """None if it stands for the whole core."""
    unit: KernelUnit
    compiled: Compiled
    graph: CallGraph
    spellings: Sequence[tuple[str, str]]
    real_path: Callable[[str], str]
    cases: dict[Row, int] = field(default_factory=dict)
    """For each of its rows, the cases that can be started. Outside an operator there is one empty row."""

    @property
    def started(self) -> int:
        return union(self.cases.values())

    @cached_property
    def on_side(self) -> int:
        """The cases whose kernel type starts its side of the core, whatever the rows are."""
        return union(1 << bit for bit, (_, key) in enumerate(self.unit.cases) if runs_on_side(key, self.side))

    @property
    def has_errors(self) -> bool:
        """If so, clang has left out the code that it could not compile."""
        return any(not error.flag for error in self.compiled.errors)

    @property
    def has_errors_in_sdk(self) -> bool:
        """If so, a call of what the chip lacks may have passed for work."""
        library = self.unit.unit.query.library if self.unit.unit.query else ()
        return any(it.location and it.location.path.startswith(library) for it in self.compiled.errors)

    def cases_of(self, entry: str) -> int:
        return sum(1 << bit for bit, (name, _) in enumerate(self.unit.cases) if name == entry)

    def starts(self, row: Row, cases: int) -> Iterator[Start]:
        entries = (self.unit.cases[bit] for bit in bits(cases))
        return (Start(row, (name, key.number)) for name, key in entries)

    def bindings(self) -> Iterator[tuple[str, TracedCall]]:
        """Each call that points a global tensor at an address, with the tensor's type."""
        for each in self.graph.trace:
            function = self.function(self.graph.calls[each.call])
            if function.name == BINDING and function.types:
                yield self.spelt(function.types[0]), each

    def function(self, call: Call) -> Function:
        return self.graph.functions[call.function]

    def place(self, position: Position) -> Place | None:
        """Of the word there."""
        place = self.compiled.place(Location(*position))
        word = place and WORD.match(place.source.code, place.start)
        return Place(place.source, *word.span()) if place and word else place

    def way(self, call: Call) -> list[Remark]:
        """Notes that lead from the entry to the function that makes a call."""
        notes, callers = [], self.graph.callers
        index: int | None = call.caller
        while index is not None:
            name, position, index = callers[index]
            text = f"the kernel starts at {name}" if index is None else f"{callers[index].name} calls {name}"
            if place := self.place(position):
                notes.append((place, text))
        return notes[::-1]

    def spelt(self, type_name: str) -> str:
        """A type as kernels write it."""
        for pattern, word in self.spellings:
            type_name = re.sub(pattern, word, type_name)
        type_name = type_name.replace("AscendC::", "")
        return _ALIASES.get(type_name, type_name)


class Runs(tuple[Run, ...]):
    """Those of the wanted chips."""

    def by_chip(self) -> dict[str, list[Run]]:
        chips: dict[str, list[Run]] = defaultdict(list)
        for run in self:
            chips[run.arch].append(run)
        return chips


class HostChoices:
    """Whether the host can avoid the starts of one chip that fail.

    A kernel often has one key for floats and one for halves, and both are compiled for every row. The host
    never crosses them. But it must choose some key for each row, and each key is there for some row.
    """

    def __init__(self, chip: Sequence[Run], failing: Set[Start]) -> None:
        useful = (
            run.starts(row, cases & run.graph.storing) for run in chip for row, cases in run.cases.items()
        )
        self._starts = set(failing).union(*useful)
        self.working_rows = {start.row for start in self._starts - failing}
        self._is_unsure = bool(self.working_rows) and any(run.unit.is_sample for run in chip)
        """A pair that was not compiled may work."""

    def unavoidable(self, alike: Set[Start], uses_every_key: bool = True) -> set[Start]:
        """Of some starts that have one fault: those whose row cannot work, or whose key always has it."""
        keys_with_fault = {start.key for start in alike}
        keys_without = {start.key for start in self._starts - alike}
        failing = keys_with_fault - keys_without if uses_every_key else set()
        proved = (start for start in alike if start.row not in self.working_rows or start.key in failing)
        return set() if self._is_unsure else set(proved)


def may_withhold_keys(arch: str, gathering: Gathering) -> bool:
    """Whether the tiling code asks for this chip or for a format, and so may keep keys for other builds."""
    workspace, table = gathering.session.workspace, table_of(gathering.file.platform)
    folder = operator_folder(gathering.file.source.real_path, workspace)
    texts = (decode(contents(path, workspace)) for path in (host_files(folder, workspace) if folder else ()))
    questions = (match for text in texts if _TILING_CODE in text for match in _HOST_QUESTION.finditer(text))
    return any(
        each["format"] or arch in (each["arch"], arch_of(table, each["soc"] or "")) for each in questions
    )


def gather_runs(gathering: Gathering) -> Runs:
    units, compiled = gathering.get(Units), gathering.get(CompilerFacts).units
    if not compiled:
        return Runs()
    runs, real_path = [], cache(gathering.session.workspace.real_path)
    for each in compiled:
        unit, graph = each.source, each.compiled.calls
        if not (graph and isinstance(unit, KernelUnit)):
            continue
        if not graph.is_complete:
            message = "its calls are too many or too deep to follow, so APIs and buffers were not checked"
            gathering.skip(SkipReason.LIMIT, message, unit.mask)
            continue
        targets = gathering.file.matrix.members(unit.mask)
        sides = {target.side for target in targets}
        side = sides.pop() if len(sides) == 1 else None
        runs.append(Run(targets[0].arch, side, unit, each.compiled, graph, units.spellings, real_path))
    gathered, declared = Runs(runs), defaultdict(set)
    for config in gathering.get(EntryFacts).configs if runs else ():
        for parameter, name in {each for row in config.rows for each in _operand_types(config, row)}:
            declared[parameter].add(name)
    for chip in gathered.by_chip().values():
        _choose_cases(chip, declared)
    return gathered


def bits(mask: int) -> Iterator[int]:
    """The index of each case of a mask."""
    while mask:
        yield (lowest := mask & -mask).bit_length() - 1
        mask ^= lowest


def _choose_cases(chip: Sequence[Run], declared: _Declared) -> None:
    """A key that takes an operand for another type is ruled out for a row, if some key takes the row's."""
    bound = {run: _bound_types(run, declared) for run in chip}
    served = {(parameter, name) for run in chip for parameter, types in bound[run].items() for name in types}
    for run in chip:
        rows = {binary.row: binary.config for binary in run.unit.binaries}
        if not rows:
            run.cases[Row()] = run.on_side
        for row, config in rows.items():
            run.cases[row] = union(
                1 << bit for bit in bits(run.on_side) if fits_row(run.unit.cases[bit][1], row)
            )
            for parameter, name in _operand_types(config, row):
                if (parameter, name) in served and (types := bound[run].get(parameter)):
                    run.cases[row] &= types.get(name, 0) | ~union(types.values())


def _bound_types(run: Run, declared: _Declared) -> dict[int, dict[str, int]]:
    """For each parameter of the entry: the types of the tensors that it is bound to, with their cases."""
    bound: dict[int | None, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for name, call in run.bindings():
        parameter = call.pointers[0]
        own = declared.get(parameter or 0, ())
        # Integers, such as indexes, are often just moved, as any type of their size.
        if name in own or not (parameter is None or all("int" in each for each in own)):
            bound[parameter][name] |= call.cases
    # The address of a list's tensor is read from memory. Floats may as well be a workspace's or a factor's.
    if listed := bound.pop(None, None):
        others = union(cases for name, cases in listed.items() if name != "float")
        bound.setdefault(
            0, {name: cases & ~others if name == "float" else cases for name, cases in listed.items()}
        )
    return {parameter: types for parameter, types in bound.items() if parameter is not None}


def _operand_types(config: SocConfig, row: Row) -> Iterator[tuple[int, str]]:
    """The index of each parameter of the entry that points to an operand, with the operand's C++ type."""
    for index, name in enumerate(config.parameters):
        if written := row.macros.get(f"DTYPE_{name.upper()}"):
            yield index, written


def spell_row(row: Row) -> str:
    """Such as `x, y: DT_FLOAT; axis: DT_INT32`."""
    names: dict[str, list[str]] = defaultdict(list)
    for operand in row.operands:
        names[operand.data_type].append(operand.name.lower())
    return "; ".join(
        f"{', '.join(each[:_MOST_OPERANDS_SHOWN])}{', ...' * (len(each) > _MOST_OPERANDS_SHOWN)}: {data_type}"
        for data_type, each in names.items()
    )


def in_rows(rows: Iterable[Row]) -> str:
    """`, in the row (x: DT_INT32) and 2 other rows`. Nothing outside an operator."""
    spelt: Collection[str] = dict.fromkeys(filter(None, map(spell_row, rows)))
    if not spelt:
        return ""
    others = f" and {counted(len(spelt) - 1, 'other row')}" if len(spelt) > 1 else ""
    return f", in the row ({next(iter(spelt))}){others}"
