"""Follow the calls from each entry, through the code that clang has instantiated. It runs in the worker.

Each function is first read into a summary. Here the summaries are joined, from the entries down.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from operator import or_
from typing import NamedTuple

from archpp.compiler import cursors
from archpp.compiler.call_graph import (
    Call,
    Caller,
    CallGraph,
    CallQuery,
    Function,
    Position,
    Refusal,
    TracedCall,
)
from archpp.compiler.cursors import Cursor, Kind
from archpp.compiler.flow import Failure
from archpp.compiler.summaries import Callee, Origin, Program, Step, Summary, TooLargeError, Values
from archpp.compiler.values import EVERY_CASE, Pointer

_MOST_TRACED = 100_000


def read_calls(entries: Sequence[Cursor | None], queries: Sequence[CallQuery]) -> list[CallGraph]:
    """An entry that did not compile is None.

    Queries share summaries if they differ only in their entries, or in a selector that nothing has tested.
    """
    graphs: list[CallGraph] = []
    programs: dict[CallQuery, _Described] = {}
    for query in queries:
        values = [value for _, value in query.cases]
        alike, caseless = query._replace(cases=tuple(enumerate(values))), query._replace(cases=())
        program = programs.pop(alike, None) or programs.pop(caseless, None) or _Described(caseless)
        program.evaluator.choose_cases(values)
        graphs.append(_call_graph(entries, query, program))
        if graphs[-1].is_complete:
            programs[alike if program.evaluator.has_tested_selector else caseless] = program
    return graphs


class _Described(Program):
    """A program that keeps what the answers say of it, since the answers for a batch repeat most of that."""

    def __init__(self, query: CallQuery) -> None:
        super().__init__(query)
        self._positions: dict[bytes, Position] = {}
        self.function = cache(lambda callee: _function(callee, self.position))

    def position(self, cursor: Cursor) -> Position:
        """Of a call: where its function is named."""
        if (key := bytes(cursor)) not in self._positions:
            if cursor.kind == Kind.CALL and cursors.referenced(cursor).kind != Kind.CONSTRUCTOR:
                cursor = next(iter(cursors.children(cursor)), cursor)
            file, line, column = cursors.position(cursor)
            self._positions[key] = self.file_name(file), line, column
        return self._positions[key]


def _call_graph(entries: Sequence[Cursor | None], query: CallQuery, program: _Described) -> CallGraph:
    starts: dict[Summary, int] = defaultdict(int)
    try:
        for bit, (index, _) in enumerate(query.cases):
            if (entry := entries[index]) is not None:
                callee = program.callee(entry)
                pointers = tuple(map(Pointer, range(len(callee.parameters))))
                starts[program.summary(callee, pointers)] |= 1 << bit
        return _Answer(program).from_entries(starts)
    except (RecursionError, TooLargeError):
        return CallGraph([], [], [], [], EVERY_CASE, is_complete=False)


class _Reach(NamedTuple):
    """The cases that come to a function or a step."""

    cases: int
    unbarred: int
    usual: int

    def through(self, step: Step) -> "_Reach":
        taken = 0 if step.is_barred else step.cases
        return _Reach(self.cases & step.cases, self.unbarred & taken, self.usual & taken & step.usual)


class _Answer:
    """Joins the summaries, from the entries down."""

    def __init__(self, program: _Described) -> None:
        self._program, self._position = program, program.position
        self._functions: dict[Callee, int] = {}
        self._callers: list[Caller] = []
        self._calls: list[Call] = []
        self._call_numbers: dict[tuple[Position, Callee, Values | None], int] = {}
        self._call_of_step: dict[int, int] = {}
        self._trace: list[TracedCall] = []
        self._guard_numbers: dict[int, int] = {}

    def from_entries(self, starts: dict[Summary, int]) -> CallGraph:
        uses = list(self._uses_of_library(starts))
        storing = 0
        for entry, cases in starts.items():
            storing |= entry.storing & cases
        takes_destination = cache(self._takes_destination)
        for step, _, reach in sorted(uses, key=lambda use: not takes_destination(use[0].summary.callee)):
            if reach.unbarred & ~storing and self._stores(step.summary.callee, step.values):
                storing |= reach.unbarred
        for step, caller, reach in uses:
            if cases := reach.unbarred | reach.cases & ~storing:
                self._add_call(step, caller, cases, reach.usual)
        for entry, cases in starts.items():
            self._add_trace(entry, cases, cases, ())
        functions = list(map(self._program.function, self._functions))
        return CallGraph(functions, self._callers, self._calls, self._trace, storing, is_complete=True)

    def _takes_destination(self, callee: Callee) -> bool:
        types = (cursors.spelling(cursors.type_of(each)) for each in callee.parameters[:1])
        return any(each.startswith(self._program.query.destination) for each in types)

    def _stores(self, callee: Callee, values: Values) -> bool:
        inert = self._program.query.inert
        types = (cursors.spelling(cursors.type_of(each)) for each in callee.parameters if inert)
        return not any(each.startswith(inert) for each in types) and self._program.stores(callee, values)

    def _uses_of_library(self, starts: dict[Summary, int]) -> Iterator[tuple[Step, int, _Reach]]:
        """Each step from the project into the library, with its caller and the cases that take it."""
        reached = {entry: _Reach(cases, cases, cases) for entry, cases in starts.items()}
        callers = {entry: self._add_caller(entry.callee, entry.callee.cursor, None) for entry in starts}
        for summary in filter(reached.__contains__, self._program.finished[::-1]):
            is_own, caller = summary.callee.origin is Origin.PROJECT, callers[summary]
            for step in summary.steps:
                if not (reach := reached[summary].through(step)).cases:
                    continue
                inner, callee = step.summary, step.summary.callee
                if is_own and callee.origin is Origin.LIBRARY:
                    yield step, caller, reach
                if inner in reached:
                    reached[inner] = _Reach(*map(or_, reach, reached[inner]))
                elif inner.steps:
                    reached[inner], site = reach, step.site if is_own else callee.cursor
                    is_shown = is_own or callee.origin is Origin.PROJECT
                    callers[inner] = self._add_caller(callee, site, caller) if is_shown else caller

    def _add_caller(self, callee: Callee, site: Cursor, caller: int | None) -> int:
        self._callers.append(Caller(callee.name.partition("<")[0], self._position(site), caller))
        return len(self._callers) - 1

    def _add_call(self, step: Step, caller: int, cases: int, usual: int) -> None:
        callee, failure = step.summary.callee, step.summary.failure
        is_named = callee.name.isidentifier() and callee.cursor.kind != Kind.CONSTRUCTOR
        if not (is_named or failure or callee.is_traced):
            return
        position = self._position(step.site)
        key = position, callee, failure and step.values
        if key not in self._call_numbers:
            self._call_numbers[key] = len(self._calls)
            function = self._functions.setdefault(callee, len(self._functions))
            refusal = failure and self._refusal(step, failure)
            self._calls.append(Call(function, position, caller, 0, 0, step.summary.works, refusal))
        number = self._call_of_step[id(step)] = self._call_numbers[key]
        call = self._calls[number]
        self._calls[number] = call._replace(cases=call.cases | cases, usual=call.usual | usual)

    def _refusal(self, step: Step, failure: Failure) -> Refusal:
        """Tries the other enumerators for each constant argument, to find the one that is at fault."""
        callee, values = step.summary.callee, step.values
        refusal = Refusal(self._position(failure.call), cursors.name_of(failure.function))
        for index in (each for each in callee.switches if values[each] is not None):
            enumerators = cursors.enumerators(cursors.type_of(callee.parameters[index]))
            accepted = tuple(
                name
                for value, name in enumerators.items()
                if not self._program.summary(callee, (*values[:index], value, *values[index + 1 :])).failure
            )
            if accepted and isinstance(given := values[index], int):
                return refusal._replace(value=enumerators.get(given, str(given)), accepted=accepted)
        return refusal

    def _add_trace(self, summary: Summary, cases: int, certain: int, guards: tuple[Cursor, ...]) -> None:
        for step in summary.steps:
            if step.is_barred or not (step.summary.leads_to_trace and cases & step.cases):
                continue
            here = cases & step.cases, certain & step.certain, guards + step.guards
            if not step.summary.callee.is_traced:
                self._add_trace(step.summary, *here)
            elif len(self._trace) >= _MOST_TRACED:
                raise TooLargeError
            elif (call := self._call_of_step.get(id(step))) is not None:
                numbers = [each if isinstance(each, int) else None for each in step.values]
                pointers = [each.parameter if isinstance(each, Pointer) else None for each in step.values]
                passed = [
                    self._guard_numbers.setdefault(id(each), len(self._guard_numbers)) for each in here[2]
                ]
                self._trace.append(TracedCall(call, numbers, pointers, here[0], here[1], passed))


def _function(callee: Callee, position: Callable[[Cursor], Position]) -> Function:
    cursor = callee.cursor
    pattern = cursors.template_of(cursor)
    declarations = [cursors.first_declaration(pattern if pattern.identity else cursor), cursor]
    types = cursors.template_types(cursor) or cursors.template_types(cursors.parent(cursor))
    return Function(
        cursors.qualified_name(cursor),
        list(dict.fromkeys(map(position, declarations))),
        [cursors.spelling(cursors.type_of(each)) for each in callee.parameters],
        [cursors.spelling(each) for each in types],
    )
