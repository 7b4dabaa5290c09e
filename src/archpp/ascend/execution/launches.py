"""Kernels that a condition on the chip leaves with nothing to do, or never launched."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from archpp.ascend.compiling.query import GLOBAL_TENSOR
from archpp.ascend.compiling.units import gather_units, unbuilt_sides
from archpp.ascend.execution.facts import EmptyKernels, HiddenLaunches, IdleKernels
from archpp.ascend.execution.runs import Run, Runs
from archpp.ascend.macros import ASCEND_C
from archpp.ascend.operators.kernels import ported_configs, ported_gathering
from archpp.ascend.tiling.vocabulary import ENTRY
from archpp.diagnostics.problem import Problem, Remark
from archpp.engine.facts import ONLY_DIRECTIVES, Unit
from archpp.engine.masks import lowest, union
from archpp.engine.scanner import Directive
from archpp.engine.source import Place, Source
from archpp.facts.compiled import Units
from archpp.facts.file import FileFacts
from archpp.facts.gathering import Gatherers, Gathering
from archpp.syntax.brackets import closing_offset
from archpp.syntax.cpp.expanded import Variant, variants
from archpp.syntax.cpp.grammar import is_kept
from archpp.targets.build import DEVICE, HOST, Build
from archpp.wording import listed

_NO_CODE = re.compile(r"(?:[\s{};]|return\s*;|\(\s*void\s*\)\s*\w+\s*;|GET_TILING_DATA\w*\s*\([^;]*;)*")
"""Reading the tiling data does nothing by itself."""
_ENTRY_HEAD = re.compile(rf"{ENTRY}\b[^;{{}}]*\{{")
_FUNCTION_NAME = re.compile(rf"\b(?!(?:__attribute__|{ASCEND_C.annotations})\b)(\w+)\s*\(")
_DEVICE_FUNCTION = re.compile(r"__(?:global|aicore|sim[dt]_\w+)__|\baicore\s*\]")
_LAUNCH = re.compile(r"<<<[^;]*?>>>")
_DELIMITER = re.compile(r"[;{}]")
_OF_UNBUILT_SIDES: Gatherers = {Units: partial(gather_units, choose=unbuilt_sides)}


# Entry functions with no code


class _Entry(NamedTuple):
    """An entry function, as some targets get it."""

    name: str
    place: Place
    end: int
    mask: int
    is_empty: bool


def gather_empty_kernels(gathering: Gathering) -> EmptyKernels:
    file, matrix = gathering.file, gathering.file.matrix
    if ENTRY not in file.source.code:
        return EmptyKernels()
    chips = [mask for arch in matrix.arches(matrix.wanted) if (mask := matrix.devices & matrix.on_chip(arch))]
    # One target for each chip clears nearly every kernel, however many rows and keys it has.
    if not any(each.is_empty for each in _entries(file, sum(map(lowest, chips)))):
        return EmptyKernels()
    entries, problems = list(_entries(file, matrix.devices)), []
    for entry in (each for each in entries if each.is_empty):
        with_code = union(each.mask for each in entries if each.name == entry.name and not each.is_empty)
        idle = matrix.whole_chips(union(chip for chip in chips if chip & entry.mask and not chip & with_code))
        branches = {
            branch for branch in file.conditionals.live if entry.place.start < branch.start < entry.end
        }
        if idle and (with_code or _hold_code(file.source, branches)) and _only_chips_decide(file, branches):
            problems.append(Problem(entry.place, f"the kernel {entry.name} has no code", idle))
    return EmptyKernels(problems)


def _texts(unit: Unit, mask: int) -> Iterator[Variant]:
    return variants(() if unit.aborted else unit.spans, mask, is_kept(ASCEND_C))


def _entries(file: FileFacts, mask: int) -> Iterator[_Entry]:
    for variant in _texts(file.unit, mask):
        text = variant.text
        for head in _ENTRY_HEAD.finditer(text):
            name, end = _FUNCTION_NAME.search(text, *head.span()), closing_offset(text, head.end() - 1)
            if name and end > 0:
                place, last = variant.place(name.start()), variant.place(end - 1)
                is_empty = _NO_CODE.fullmatch(text, head.end(), end) is not None
                yield _Entry(name[1], place, last.start, variant.mask, is_empty)


def _hold_code(source: Source, branches: set[Directive]) -> bool:
    stretches = map(source.text_before, range(len(source.directives)))
    inside = (each for each in stretches if source.branch_at(each[0] + 1) in branches)
    return not all(_NO_CODE.fullmatch(source.code, *stretch) for stretch in inside)


def _only_chips_decide(file: FileFacts, branches: set[Directive]) -> bool:
    """Whether some conditions read nothing that a real build might define otherwise."""
    platform = file.platform
    passed = {name for target in file.matrix.targets for name, _ in target.defines + target.varied}
    passed.update(name for name, _ in file.settings.flags.macros)
    conditions = (each for each in file.expanded_conditions(file.source) if each.directive in branches)
    names = (node.token.text for each in conditions for node in each.nodes if node.op in ("name", "defined"))
    return all(
        name in passed
        or name in platform.macros.predefined
        or (file.defines(name) and name not in platform.macros.of_build)
        for name in names
    )


# Kernels that write no global memory


def gather_idle_kernels(gathering: Gathering) -> IdleKernels:
    runs, matrix, problems = gathering.get(Runs), gathering.file.matrix, []
    units = gathering.get(Units).units
    for arch, chip in runs.by_chip().items():
        mask = matrix.devices & matrix.on_chip(arch)
        is_whole = len(chip) == sum(bool(unit.mask & mask) for unit in units)
        if not is_whole or any(it.unit.lacks_headers or it.unit.is_sample or it.has_errors for it in chip):
            continue
        for entry in dict.fromkeys(name for run in chip for name, _ in run.unit.cases):
            is_started = any(run.on_side & run.cases_of(entry) for run in chip)
            if is_started and not any(_may_write(run, run.on_side & run.cases_of(entry)) for run in chip):
                problems.append(_idle_problem(entry, chip, runs, gathering))
    return IdleKernels(filter(None, problems))


def _may_write(run: Run, cases: int) -> bool:
    """A call that is refused has a finding of its own."""
    return bool(run.graph.storing & cases) or any(
        call.refusal and call.usual & cases for call in run.graph.calls
    )


def _idle_problem(entry: str, chip: Sequence[Run], runs: Runs, gathering: Gathering) -> Problem | None:
    first = chip[0]
    start = next((each for each in first.graph.callers if (each.name, each.caller) == (entry, None)), None)
    if not (place := start and first.place(start.position)):
        return None
    everywhere = set.intersection(*({place for place, _ in _writing_calls(run, entry)} for run in chip))
    working: dict[str, list[Remark]] = {}
    for others in _witnesses(first.arch, runs, gathering):
        for run in (each for each in others if not each.has_errors):
            notes = [each for each in _writing_calls(run, entry) if each[0] not in everywhere]
            if notes or run.graph.storing & run.cases_of(entry):
                working.setdefault(f"{run.arch}-{run.side}" if run.arch == first.arch else run.arch, notes)
        if working:
            break
    message = f"the kernel {entry} has its work on {listed(sorted(working))}, but writes no global memory"
    mask = gathering.file.matrix.whole_chips(first.unit.mask)
    notes = next(filter(None, working.values()), [])[:1]
    return Problem(place, message, mask, notes) if working else None


def _writing_calls(run: Run, entry: str) -> Iterator[Remark]:
    """Those whose destination is a global tensor. On the wrong side of a split core they do nothing."""
    cases = run.cases_of(entry)
    for call in run.graph.calls:
        function = run.function(call)
        is_writing = call.cases & cases and "".join(function.parameters[:1]).startswith(GLOBAL_TENSOR)
        if is_writing and function.name.count("::") == 1 and (place := run.place(call.position)):
            yield place, f"on {'-'.join(filter(None, (run.arch, run.side)))} it reaches this call"


def _witnesses(arch: str, runs: Runs, gathering: Gathering) -> Iterator[Runs]:
    """The runs at hand, those of the sides that are not built, and those of a chip for each other way.

    A way is a set of the project's `#if` branches, and of the sides of a split core.
    """
    yield runs
    yield gathering.with_other(_OF_UNBUILT_SIDES).get(Runs)
    file, settings = gathering.file, gathering.session.settings.on_every_chip((DEVICE,))
    everywhere = gathering.session.pool.of(settings)
    walk = everywhere.run(file.path, ONLY_DIRECTIVES)

    def way(chip: str) -> frozenset[Directive | str]:
        mask = everywhere.matrix.devices & everywhere.matrix.on_chip(chip)
        sides = (target.side for target in everywhere.matrix.members(mask) if target.side)
        return frozenset((*sides, *(branch for branch, taking in walk.taken.items() if taking & mask)))

    tried = set(map(way, runs.by_chip()))
    for other in everywhere.matrix.arches(everywhere.matrix.devices):
        if (taken := way(other)) not in tried and taken - way(arch):
            tried.add(taken)
            session = gathering.session.pool.of(replace(settings, arches=(other,)))
            configs = ported_configs(file.path, session)
            ported = ported_gathering(file.path, configs, session, file.policy)
            yield ported.get(Runs)
            yield ported.with_other(_OF_UNBUILT_SIDES).get(Runs)


# Launches that the host never makes


def gather_hidden_launches(gathering: Gathering) -> HiddenLaunches:
    file = gathering.file
    if not file.conditionals.conditions or "<<<" not in file.source.code:
        return HiddenLaunches()
    host = file.platform.matrix((HOST,), (DEVICE,), file.settings.vary, ())
    on_host = gathering.session.of(Build(file.path, file.settings.flags, host)).run(file.path, file.policy)
    seen = _launches(on_host, on_host.mask)
    message = "this launch never happens: only device passes compile it"
    return HiddenLaunches(
        Problem(place, message, mask, help="the host pass makes the launch, and defines no macro of a chip")
        for place, mask in _launches(file.unit, file.matrix.devices).items()
        if place not in seen and _only_chips_decide(file, _branches_around(place))
    )


def _launches(unit: Unit, mask: int) -> dict[Place, int]:
    """Each `<<<...>>>` in a function of the host, with the targets that compile it."""
    masks: dict[Place, int] = {}
    for variant in _texts(unit, mask):
        if "<<<" in variant.text:
            for place in map(variant.place, _launches_in_host_functions(variant.text)):
                masks[place] = masks.get(place, 0) | variant.mask
    return masks


def _launches_in_host_functions(text: str) -> Iterator[int]:
    heads: list[str] = []
    """What stands before each brace that is open."""
    start = 0
    for delimiter in _DELIMITER.finditer(text):
        if any(")" in head for head in heads) and not any(map(_DEVICE_FUNCTION.search, heads)):
            yield from (launch.start() for launch in _LAUNCH.finditer(text, start, delimiter.start()))
        if delimiter[0] == "{":
            heads.append(text[start : delimiter.start()])
        elif delimiter[0] == "}":
            del heads[-1:]
        start = delimiter.end()


def _branches_around(place: Place) -> set[Directive]:
    branches, branch = set(), place.source.branch_at(place.start)
    while branch:
        branches.add(branch)
        branch = branch.previous or branch.parent
    return branches
