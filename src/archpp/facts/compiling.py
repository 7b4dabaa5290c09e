"""Compile the units of one file, and gather the errors that count, once for all the targets that have them.

A platform says how its kernels are compiled. Any other source file is compiled as plain C or C++, with flags
that may be incomplete. So only a difference proves anything there: what fails on one target while another
compiles cleanly.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from archpp.compiler.unit import Compiled, CompileUnit, Macros, missing_header, other_branches
from archpp.diagnostics.finding import Severity, SkipReason
from archpp.diagnostics.problem import Problem
from archpp.engine.facts import ONLY_DIRECTIVES, Reach, TextPolicy, Unit, alike
from archpp.engine.masks import lowest, union
from archpp.engine.source import Place
from archpp.engine.table import Bindings, bound_among
from archpp.facts.compile_errors import Counted, Fault, Judge, Verdict
from archpp.facts.compiled import CompiledUnit, CompilerFacts, LackingName, StrictMode, TargetUnit, Units
from archpp.facts.gathering import Gathering
from archpp.facts.project import Project
from archpp.syntax.guards import find_guard
from archpp.wording import first_few

_MOST_NAMES_LISTED = 3


class _Judged(NamedTuple):
    source: TargetUnit
    verdict: Verdict


def gather_compiler_facts(gathering: Gathering) -> CompilerFacts:
    units = gathering.get(Units)
    if not (units.units or units.wanted):
        units = Units(tuple(_plain_units(gathering)))
    return _Compilation(gathering, units).facts() if units.units else CompilerFacts()


def _plain_units(gathering: Gathering) -> Iterator[TargetUnit]:
    """None unless every header is found, and the targets differ. The cheap tests come first."""
    file, session = gathering.file, gathering.session
    mask = file.unit.mask & file.matrix.devices
    if file.is_header or any(include.toolkit for include in file.unit.includes):
        return
    named = (name for source in file.project_sources for name in bound_among(source.words(), file.predefined))
    if all(on & mask in (0, mask) for name in named for on, _ in file.predefined[name]):
        return
    for include in file.unit.unresolved:
        if not session.compiler.may_be_standard_header(include.spelling):
            mask &= ~include.mask
    walk = session.run(file.path, TextPolicy(Reach.PROJECT), mask) if mask != lowest(mask) else None
    groups = alike(walk.spans, mask) if walk and not walk.aborted else []
    if not walk or len(groups) < 2:
        return
    flags, dialect = session.settings.flags, file.source.dialect
    folders = tuple(map(session.workspace.absolute, (*flags.include_dirs, *flags.system_dirs)))
    for group in groups:
        includes = tuple(each for each in walk.includes if each.mask & lowest(group))
        unit = CompileUnit(
            file.source.real_path,
            _macros(file.predefined, lowest(group), dialect.predefined),
            folders,
            includes=includes,
            forced=tuple(each.real_path for each in includes if each.real_path and not each.place.end),
            dialect=dialect,
            left_out=other_branches(walk, group),
        )
        yield TargetUnit(unit, group)


def _macros(predefined: Bindings, target: int, standard: Iterable[str]) -> Macros:
    macros = (macro for binding in predefined.values() for mask, macro in binding if mask & target)
    return tuple((it.signature, it.text) for it in macros if not it.is_built_in and it.name not in standard)


class _Compilation:
    def __init__(self, gathering: Gathering, units: Units) -> None:
        self._gathering = gathering
        self._file, self._session = gathering.file, gathering.session
        self._units = units
        self._is_kernel = bool(units.wanted)
        self._wanted = units.wanted or self._file.on_wanted_chips(self._file.matrix.all)
        self._project = Project(self._file, self._session, units)

    def facts(self) -> CompilerFacts:
        finished, judged = [], []
        lacking: list[LackingName] = []
        verdicts: dict[object, Verdict] = {}
        waiting = [source.unit for source in self._units.units if not source.compiled]
        results = iter(self._session.compiler.compile_all(waiting))
        for source in self._units.units:
            compiled = self._with_prefix_errors(source.unit, source.compiled or next(results))
            if compiled.failure:
                self._gathering.skip(SkipReason.COMPILER, f"not compiled: {compiled.failure}", source.mask)
                continue
            finished.append(CompiledUnit(source, compiled))
            judge = Judge(self._project, self._units, source, compiled)
            lacking += judge.lacking_names()
            if self._has_all_headers(source, compiled):
                key = self._file.matrix.whole_chips(source.mask), judge.errors_seen
                verdicts[key] = verdicts.get(key) or self._verdict(source, judge)
                judged.append(_Judged(source, verdicts[key]))
        clean = union(source.mask for source, verdict in judged if verdict.is_whole and not verdict.is_broken)
        self._list_gaps(judged, clean)
        problems: dict[Fault, list[Problem]] = defaultdict(list)
        for fault, problem in self._merged(judged):
            if mask := self._reportable(fault, problem, clean):
                is_general = fault is Fault.SYNTAX and not self._depends_on_branch(problem)
                problems[Fault.OTHER if is_general else fault].append(replace(problem, mask=mask))
        return CompilerFacts(
            tuple(problems[Fault.UNDECLARED]),
            tuple(problems[Fault.SYNTAX]),
            tuple(problems[Fault.MISSING_RETURN]),
            tuple(problems[Fault.OTHER]),
            tuple(finished),
            tuple(lacking),
        )

    def _verdict(self, source: TargetUnit, judge: Judge) -> Verdict:
        """A unit with errors is compiled again, to find similar names and to see what the errors rest on."""
        unit = replace(source.unit, query=None, suggests_names=judge.has_undeclared_names)
        verdict = (unit.suggests_names and self._again(source, unit)) or judge.verdict()
        mode = self._units.strict_mode
        if verdict.errors and mode and mode.macro in dict(unit.macros):
            unit = replace(unit, macros=(*unit.macros, (mode.macro, None)))
            if lenient := self._again(source, unit):
                lenient.errors += _as_warnings([it for it in verdict.errors if not _has(lenient, it)], mode)
                verdict = lenient
        for macro in self._other_values(source) if verdict.errors else ():
            if other := self._again(source, replace(unit, macros=(*unit.macros, macro))):
                common = [it for it in verdict.errors if it.problem.severity or _has(other, it)]
                verdict = replace(verdict if common else other, errors=common)
        return verdict

    def _again(self, source: TargetUnit, unit: CompileUnit) -> Verdict | None:
        compiled = self._with_prefix_errors(unit, self._session.compiler.compile(unit))
        if compiled.failure or any(missing_header(error.message) for error in compiled.errors):
            return None
        return Judge(self._project, self._units, source, compiled).verdict()

    def _other_values(self, source: TargetUnit) -> Iterator[tuple[str, str]]:
        """Of the macros whose value on a target is a guess. No error may rest on that."""
        file = self._file
        for target in file.matrix.members(source.mask)[:1]:
            given = dict((*file.settings.flags.macros, *target.defines))
            for name, values in target.guesses:
                if name not in given and any(name in each.words() for each in file.project_sources):
                    yield from ((name, str(value)) for value in values)

    def _with_prefix_errors(self, unit: CompileUnit, compiled: Compiled) -> Compiled:
        """They count if the file is a header, and so may be a part of the prefix."""
        if compiled.failure or not unit.prefix:
            return compiled
        earlier = self._session.compiler.precompile(unit.prefix).errors
        kept = [each for each in earlier if self._file.is_header or missing_header(each.message)]
        return replace(compiled, errors=(*kept, *compiled.errors))

    def _has_all_headers(self, source: TargetUnit, compiled: Compiled) -> bool:
        missing = next(filter(None, (missing_header(error.message) for error in compiled.errors)), None)
        if missing and not source.lacks_headers and source.mask & self._units.wanted:
            message = f"not compiled: {missing} is not found; add its folder with -I"
            self._gathering.skip(SkipReason.INCLUDE, message, source.mask)
        return not (missing or source.lacks_headers)

    # What was not checked

    def _list_gaps(self, judged: Sequence[_Judged], clean: int) -> None:
        for source, verdict in judged:
            places = verdict.unknown_names.items()
            names = [name for name, place in places if self._reportable_at(place, source.mask, clean)]
            if names:
                self._gathering.skip(SkipReason.UNKNOWN_NAME, self._unknown(names), source.mask)
            elif verdict.gap and source.mask & self._wanted and (self._is_kernel or clean):
                reason, message = verdict.gap
                self._gathering.skip(reason, f"not checked in full: {message}", source.mask)
        whole = {id(source) for source, verdict in judged if verdict.is_whole or verdict.errors}
        gaps = union(each.mask for each in self._units.units if id(each) not in whole) & self._units.wanted
        gaps |= union(each.mask for each in self._units.units if each.is_sample)
        covered = union(each.mask for each in self._units.units) & self._gathering.builds
        self._gathering.compiled |= covered & ~self._file.matrix.whole_chips(gaps)

    def _unknown(self, names: Sequence[str]) -> str:
        is_macro = any(map(self._project.is_build_macro, names))
        advice = "give a macro of the build with -D" if is_macro else "add the compiler's own to known-names"
        return f"not checked in full: nothing declares {first_few(names, _MOST_NAMES_LISTED)}; {advice}"

    # Which errors are reported

    def _merged(self, judged: Sequence[_Judged]) -> Iterator[tuple[Fault, Problem]]:
        """One problem for all the units that have it. It names their rows, and a key, where those matter."""
        alike_errors: dict[tuple[Place, str], list[tuple[TargetUnit, Counted]]] = defaultdict(list)
        for source, verdict in judged:
            for error in verdict.errors:
                alike_errors[error.problem.place, error.problem.message].append((source, error))
        for group in alike_errors.values():
            sources, (fault, problem, key) = [source for source, _ in group], group[0][1]
            mask, having = union(each.mask for each in sources), {each.rows for each in sources}
            is_in_all = all(each.rows in having for each in self._units.units if each.mask & mask)
            rows = () if is_in_all else tuple(dict.fromkeys(row for each in sources for row in each.rows))
            message = f"in {key}: {problem.message}" if key else problem.message
            yield fault, replace(problem, message=message, mask=mask, builds=rows)

    def _reportable(self, fault: Fault, problem: Problem, clean: int) -> int:
        if fault is not Fault.SYNTAX or self._file.is_header:
            return self._reportable_at(problem.place, problem.mask, clean)
        unbalanced = self._file.braces.stray(problem.mask)  # Another rule shows the brace.
        has_witness = self._is_kernel or clean & ~problem.mask
        return problem.mask & ~(unbalanced.mask if unbalanced else 0) if has_witness else 0

    def _reportable_at(self, place: Place, mask: int, clean: int) -> int:
        """Shared code need not build for a target that is not wanted. Code for that target alone must."""
        clean &= ~mask
        if not (self._is_kernel or clean):
            return 0
        return mask & self._wanted if mask & ~self._wanted and self._compiling(place) & clean else mask

    def _compiling(self, place: Place) -> int:
        """The targets that compile a place."""
        walk, source = self._branches, place.source
        entering = union(each.mask for each in walk.includes if each.real_path == source.real_path)
        return walk.reaching(source.branch_at(place.start)) & (entering or walk.mask)

    @cached_property
    def _branches(self) -> Unit:
        return self._session.run(self._file.path, ONLY_DIRECTIVES)

    def _depends_on_branch(self, problem: Problem) -> bool:
        source = problem.place.source
        branch, guard = source.branch_at(problem.place.start), find_guard(source)
        is_conditional = branch is not None and (guard is None or branch is not guard.branch)
        return is_conditional or any(not each.mask & problem.mask for each in self._units.units)


def _has(verdict: Verdict, error: Counted) -> bool:
    return any(each.problem.place == error.problem.place for each in verdict.errors)


def _as_warnings(errors: Sequence[Counted], mode: StrictMode) -> Iterator[Counted]:
    """One for each declaration that they cite, since one edit there fixes them all. They name no key."""
    by_cause = {(each.problem.notes or [(each.problem.place, "")])[0][0]: each for each in reversed(errors)}
    for fault, problem, _ in by_cause.values():
        message = f"{mode.wording}: {problem.message}"
        yield Counted(fault, replace(problem, message=message, severity=Severity.WARNING), "")
