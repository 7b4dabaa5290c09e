"""Gather a kernel's uses of the SDK that a chip cannot run.

clang says which overload is called, with which types and constants, and whether an assertion then fails. The
SDK's index says what that overload is on each chip, which also covers a body that `#if` has emptied.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from archpp.ascend.execution.facts import Advice, BannedCalls, Cause, Obstacle, Obstacles, without_ubuf
from archpp.ascend.execution.runs import HostChoices, Run, Runs, Start, bits, in_rows, may_withhold_keys
from archpp.ascend.index.apis import Api, Availability, Overload, SdkLine, Status
from archpp.ascend.index.steps import asserted_types
from archpp.ascend.index.store import SdkIndex, sdk_index
from archpp.ascend.macros import header_constants
from archpp.ascend.operators.kernels import gathering_on
from archpp.ascend.operators.operator import Row
from archpp.compiler.call_graph import Call, Function, Refusal
from archpp.diagnostics.problem import Problem, Remark
from archpp.engine.lexer import is_string, unquote
from archpp.engine.source import Place
from archpp.facts.compiled import CompilerFacts, LackingName, Units
from archpp.facts.gathering import Gathering
from archpp.syntax.brackets import Brackets, closing_offset
from archpp.targets.build import DEVICE, Matrix
from archpp.wording import clipped, counted, listed

_QUALIFIED = re.compile(r"\w+(?:\s*::\s*\w+)*")
_CALL = re.compile(r"\s*(?:<[^<>();]*>\s*)?\(")
_INNERMOST_BRACKETS = re.compile(r"\([^()]*\)|\{[^{}]*\}|<[^<>]*>")
_POINTED_TO = re.compile(r"(\w+) ?\*")
_MOST_OVERLOADS = 4
_LONGEST_REASON = 240

_Definition = tuple[str, str, int]
"""A function's name, file and line, whatever its template arguments are."""


@dataclass
class _Site:
    """A place and what is wrong there, for all the runs of one chip."""

    place: Place
    advice: Advice
    way: list[Remark]
    mask: int = 0
    starts: set[Start] = field(default_factory=set)
    """Those that come to it whatever their settings are."""
    rows: dict[Row, None] = field(default_factory=dict)


def gather_obstacles(gathering: Gathering) -> Obstacles:
    """Where clang has seen every call do something, the SDK is not indexed at all."""
    chips, matrix, wanted = gathering.get(Runs).by_chip(), gathering.file.matrix, gathering.get(Units).wanted
    lacking = [each for each in gathering.get(CompilerFacts).lacking if each.problem.mask & wanted]
    doubted = {arch: _doubted_functions(chip) for arch, chip in chips.items()}
    if not (lacking or any(doubted.values())) or not (index := sdk_index(gathering.session)):
        return Obstacles()
    found: list[Obstacle] = []
    for arch, chip in chips.items():
        sites = _sites(chip, partial(_unsupported, index, doubted[arch]), gathering)
        proved = _unavoidable_places(chip, sites, gathering)
        for site in sites:
            is_proved = not site.starts.isdisjoint(proved.get(site.place, ()))
            found.append(_obstacle(site, arch, gathering, is_proved))
    for name in lacking:
        for arch in matrix.arches(name.problem.mask & wanted):
            if advice := _undeclared(name, arch, index):
                site = _Site(name.problem.place, advice, [], name.problem.mask & matrix.on_chip(arch))
                found.append(_obstacle(site, arch, gathering))
    return Obstacles(found)


def foreseen_obstacles(gathering: Gathering, arch: str) -> Iterator[Obstacle]:
    """What a chip would lack, if it ran the code that the other chips run."""
    if index := sdk_index(gathering.session):
        others = [run for run in gathering.get(Runs) if run.arch != arch]
        mask = gathering.file.matrix.on_chip(arch)
        for site in _sites(others, partial(_lacked_on, arch, index), gathering):
            yield replace(_obstacle(replace(site, mask=mask), arch, gathering), is_certain=False)


def gather_banned_calls(gathering: Gathering) -> BannedCalls:
    """Only device targets are compiled, so those of the mode `no-ubuf` are handed over as such."""
    matrix, mask = gathering.file.matrix, without_ubuf(gathering.file)
    if not mask:
        return BannedCalls()
    compiling = gathering
    if not mask & matrix.where(lambda target: target.mode == DEVICE):
        targets = tuple(replace(each, mode=DEVICE) for each in matrix.members(mask))
        compiling = gathering_on(gathering, Matrix.of(targets, wanted=True))
    runs = compiling.get(Runs)
    if compiling is not gathering:
        for skip in compiling.skips_of([Runs]):
            gathering.skip(skip.reason, skip.message, mask, skip.path)
    if not runs or not (index := sdk_index(gathering.session)):
        return BannedCalls()
    own_bits, found = list(bits(mask)), []
    for arch, chip in runs.by_chip().items():
        for site in _sites(chip, partial(_banned, index), compiling):
            if compiling is not gathering:
                site.mask = sum(1 << own_bits[bit] for bit in bits(site.mask))
            found.append(_obstacle(site, arch, gathering))
    return BannedCalls(found)


def _sites(
    chip: Sequence[Run], judge: Callable[[Run, Call], Advice | None], gathering: Gathering
) -> list[_Site]:
    sites: dict[tuple[Place, Advice], _Site] = {}
    for run in chip:
        started = run.started
        for call in run.graph.calls:
            advice = judge(run, call) if call.cases & started else None
            place = advice and run.place(call.position)
            if not (advice and place) or _is_in_sdk_macro(place, advice.api, gathering):
                continue
            place = _arguments_after(place) if advice.depends_on_operands else place
            site = sites.setdefault((place, advice), _Site(place, advice, run.way(call)))
            site.mask |= run.unit.mask
            usual = 0 if "int" in run.function(call).types and _lacks_a_type(run) else call.usual
            for row, cases in run.cases.items():
                if call.cases & cases:
                    site.rows[row] = None
                    site.starts.update(run.starts(row, usual & cases))
    return list(sites.values())


def _lacks_a_type(run: Run) -> bool:
    """clang goes on with `int` in its place."""
    return any(
        each.message.startswith(("unknown type name", "no type named")) for each in run.compiled.errors
    )


def _arguments_after(name: Place) -> Place:
    """A refusal stands at these. So it is a finding of its own where another chip has a stub at the name."""
    call = _CALL.match(name.source.code, name.end)
    end = closing_offset(name.source.code, call.end() - 1) if call else -1
    return Place(name.source, name.end, end) if end > 0 else name


def _unavoidable_places(
    chip: Sequence[Run], sites: Sequence[_Site], gathering: Gathering
) -> dict[Place, set[Start]]:
    """For each place with a refusal, the starts that prove it a fault."""
    failing: dict[Place, set[Start]] = defaultdict(set)
    for site in (each for each in sites if each.advice.depends_on_operands):
        failing[site.place] |= site.starts
    if not failing:
        return {}
    choices = HostChoices(chip, set().union(*failing.values()))
    uses_every_key = not may_withhold_keys(chip[0].arch, gathering)
    return {place: choices.unavoidable(starts, uses_every_key) for place, starts in failing.items()}


def _is_in_sdk_macro(place: Place, api: str, gathering: Gathering) -> bool:
    """The SDK's macros call what does nothing on some chips on purpose."""
    name = api.rpartition("::")[2]
    if place.source.code[place.start : place.end] == name:
        return False
    return not any(name in source.words() for source in gathering.file.project_sources)


# What is wrong with a call


def _doubted_functions(chip: Sequence[Run]) -> set[_Definition]:
    """Those that some call is refused by, and those that no side of the chip was seen to do anything in."""
    called, working, refusing = set[_Definition](), set[_Definition](), set[_Definition]()
    for run in chip:
        started, is_reliable = run.started, not run.has_errors_in_sdk
        for call in run.graph.calls:
            definition = _definition(run.function(call))
            if call.works and is_reliable:
                working.add(definition)
            elif call.cases & started:
                (refusing if call.refusal else called).add(definition)
    return refusing | (called - working)


def _definition(function: Function) -> _Definition:
    return function.name, *function.declarations[-1][:2]


def _called(index: SdkIndex, run: Run, function: Function) -> tuple[Api, Overload] | None:
    return next(filter(None, (index.overload_at(*each) for each in _declarations(run, function))), None)


def _declarations(run: Run, function: Function) -> Iterator[tuple[str, SdkLine, str]]:
    """The unqualified name, each line that declares it, and the chip."""
    name = function.name.rpartition("::")[2]
    return ((name, SdkLine(run.real_path(path), line), run.arch) for path, line, _ in function.declarations)


def _unsupported(index: SdkIndex, doubted: set[_Definition], run: Run, call: Call) -> Advice | None:
    function = run.function(call)
    if _definition(function) not in doubted:
        return None
    is_usable = all(index.is_usable(*each) for each in _declarations(run, function))
    if not is_usable and (called := _called(index, run, function)) and not called[1].on(run.arch).is_usable:
        api, overload = called
        alike = (each for each in api.overloads if each.accepts(len(function.parameters)))
        having = overload.having or {arch for each in alike for arch in each.having} - {run.arch}
        return _lacked(api, overload.on(run.arch), having, run.arch) if having else None
    return call.refusal and _refused(index, run, function, call.refusal)


def _lacked_on(arch: str, index: SdkIndex, run: Run, call: Call) -> Advice | None:
    called = _called(index, run, run.function(call))
    if not called or called[1].on(arch).is_usable or not called[1].having:
        return None
    return _lacked(called[0], called[1].on(arch), called[1].having, arch)


def _banned(index: SdkIndex, run: Run, call: Call) -> Advice | None:
    api, overload = _called(index, run, run.function(call)) or (None, None)
    if not (api and overload and run.arch in overload.banned):
        return None
    instead = _signatures((each for each in api.overloads if run.arch not in each.banned), run.arch)
    reason = "it is marked as using reserved UBUF"
    return Advice(api.name, Cause.RESERVED_UBUF, overload.lines[0], reason, instead=instead)


def _lacked(api: Api, availability: Availability, having: Iterable[str], arch: str) -> Advice:
    cause = Cause.STUB if availability.status is Status.STUB else Cause.MISSING
    instead = _signatures(api.overloads, arch)
    return Advice(api.name, cause, availability.line, availability.reason, "", instead, tuple(sorted(having)))


def _signatures(overloads: Iterable[Overload], arch: str) -> tuple[str, ...]:
    return tuple(each.signature for each in overloads if each.is_public and each.on(arch).is_usable)


def _refused(index: SdkIndex, run: Run, function: Function, refusal: Refusal) -> Advice | None:
    if not (place := run.place(refusal.position)):
        return None
    source, line = place.source, SdkLine(place.source.real_path, place.line)
    opening = source.code.find("(", place.start)
    tokens = list(source.tokens(opening + 1, max(opening + 1, closing_offset(source.code, opening) - 1)))
    words = "".join(unquote(each.text) for each in tokens if is_string(each.text)).replace("\\n", " ").strip()
    reason = f'{refusal.function} asserts: "{clipped(words, _LONGEST_REASON)}"' if words else ""
    advice = Advice(function.name, Cause.STUB, line, reason or f"an assertion in {refusal.function} fails")
    types = ", ".join(map(run.spelt, function.types))
    if not (types or function.parameters):
        return advice
    texts = [each.text for each in tokens]
    condition = "".join(texts[: Brackets(texts).split(",")[0].stop])
    tests_types = "<" in condition or "sizeof" in condition
    taken = asserted_types(condition) if tests_types else _overloaded_types(index, refusal.function, run.arch)
    if (tests_types or taken) and not refusal.accepted:
        return replace(advice, cause=Cause.TYPE, refused=types, instead=taken)
    refused = " for ".join(filter(None, (refusal.value, types and f"<{types}>"))) or "these arguments"
    return replace(advice, cause=Cause.ARGUMENT, refused=refused, instead=tuple(refusal.accepted))


def _overloaded_types(index: SdkIndex, name: str, arch: str) -> tuple[str, ...]:
    """Where the SDK has one overload for each type or pair of types: those of the overloads that work."""
    known = set(header_constants()["cpp_types"].values())
    working = (each for api in index.named(name) for each in api.overloads if each.on(arch).is_usable)
    pointed = (_POINTED_TO.findall(each.signature) for each in working)
    taken = sorted({tuple(types) for types in pointed if types and known.issuperset(types)})
    are_pairs = any(len(set(types)) > 1 for types in taken)
    return tuple(f"({', '.join(types)})" if are_pairs else types[0] for types in taken)


# Names that clang did not find


def _undeclared(lacking: LackingName, arch: str, index: SdkIndex) -> Advice | None:
    """If the SDK has the name, as it is used, for other chips only."""
    place = lacking.problem.place
    written = _QUALIFIED.match(place.source.code, place.start)
    scope, _, word = re.sub(r"<.*>", "", lacking.name).rpartition("::")
    if not written or (parts := re.findall(r"\w+", written[0]))[0] != word:
        return None  # The name is in the SDK's own code, and the call that leads there is judged.
    name = "::".join(filter(None, (scope, *parts)))
    if apis := index.named(name):
        return _missing_overload(apis, _argument_count(place.source.code, written.end()), arch)
    declared = index.declaration("::".join(filter(None, (scope, word))))
    if not declared or arch in declared.arches:
        return None
    reason = Availability.undeclared(declared.line).reason
    return Advice(declared.name, Cause.MISSING, declared.line, reason, having=declared.arches)


def _missing_overload(apis: Sequence[Api], count: int | None, arch: str) -> Advice | None:
    viable = [(api, each) for api in apis for each in api.overloads if count is None or each.accepts(count)]
    having = {chip for _, each in viable for chip in each.having}
    if not having or arch in having:
        return None
    api, overload = next((api, each) for api, each in viable if each.having)
    availability = overload.on(arch)
    if arch not in overload.by_arch and any(arch in each.by_arch for each in api.overloads):
        reason = f"the overload with {counted(count or 0, 'argument')} is declared for other chips only"
        availability = availability._replace(reason=reason)
    return _lacked(api, availability._replace(status=Status.MISSING), having, arch)


def _argument_count(code: str, position: int) -> int | None:
    """None if what follows the position is not plainly a call."""
    call = _CALL.match(code, position)
    if not call or (end := closing_offset(code, call.end() - 1)) < 0:
        return None
    arguments, replaced = code[call.end() : end - 1], 1
    while replaced:
        arguments, replaced = _INNERMOST_BRACKETS.subn("_", arguments)
    return None if "..." in arguments else arguments.count(",") + bool(arguments.strip())


# Wording


def _obstacle(site: _Site, arch: str, gathering: Gathering, is_unavoidable: bool = True) -> Obstacle:
    """A stub is a fault wherever it is reached. A refused type or constant depends on the host's choices."""
    advice = site.advice
    source = gathering.session.sources.load(advice.line.real_path, gathering.file.source.dialect)
    start = source.offset_of_line(advice.line.number)
    notes = [*site.way, (Place(source, start, start), f"on {arch}, {advice.reason}")]
    problem = Problem(site.place, _message(advice, site.rows), site.mask, notes, _help(advice, arch))
    return Obstacle(problem, advice, is_unavoidable or not advice.depends_on_operands)


def _message(advice: Advice, rows: Iterable[Row]) -> str:
    if advice.cause is Cause.RESERVED_UBUF:
        return f"{advice.api} needs the reserved UBUF, which --cce-disable-asc-reserved-ubuf takes away"
    if advice.cause is Cause.TYPE:
        return f"{advice.api} does not support <{advice.refused}>{in_rows(rows)}"
    if advice.cause is Cause.ARGUMENT:
        return f"{advice.api} does nothing with {advice.refused}{in_rows(rows)}"
    effect = "is missing" if advice.cause is Cause.MISSING else "is a stub that does nothing"
    elsewhere = f" works on {listed(advice.having)}, but" if advice.having else ""
    return f"{advice.api}{elsewhere} {effect}"


def _help(advice: Advice, arch: str) -> str:
    if not advice.instead:
        return ""
    if advice.depends_on_operands:
        return f"on {arch} it takes {listed(advice.instead)}"
    more = len(advice.instead) - _MOST_OVERLOADS
    shown = "; ".join(advice.instead[:_MOST_OVERLOADS]) + (f"; and {more} more" if more > 0 else "")
    return f"on {arch} these overloads work: {shown}"
