"""Read each function that an entry leads to into a `Summary`, which holds for every caller and case.

A function is read once for each list of constants that it is given. The library has far more code than any
project, so little of it is read. A few levels of its statements show an assertion that fails, or a call back
into the project. It is searched for a store only until one is found.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from functools import cache
from typing import NamedTuple

from archpp.compiler import cursors
from archpp.compiler.call_graph import COPY_SUFFIX, CallQuery
from archpp.compiler.cursors import Cursor, Kind, Type, TypeKind
from archpp.compiler.flow import Failure, Flow, Paths, only_returns
from archpp.compiler.values import EVERY_CASE, Arguments, Evaluator, Truth, Value

_MOST_SUMMARIES = 200_000
_DEEPEST = 200
_MOST_VARIANTS = 64
"""Lists of constants for one function. After that it is given only its switches."""
_SWITCHES = (TypeKind.BOOL, TypeKind.ENUM)
"""The types of the arguments that are followed into the library, where most numbers only pass through."""
_LIBRARY_LEVELS = 6
"""How many calls deep the library is read, from a call that the project makes."""

Values = tuple[Value, ...]


class Origin(Enum):
    PROJECT = 1
    LIBRARY = 2
    OTHER = 3
    """The standard library, and text that exists only in memory."""


@dataclass(eq=False)
class Callee:
    cursor: Cursor
    """Its definition, if it has one."""
    name: str
    origin: Origin
    is_defined: bool
    is_traced: bool
    parameters: list[Cursor]
    followed: list[int]
    """The indexes of its parameters that are a number or a pointer."""
    switches: list[int]
    """The indexes of its parameters that are a `bool` or an enumeration."""
    summaries: dict[tuple[Values, int], "Summary"] = field(default_factory=dict)
    """By the constants that it is given, and the levels of the library that are left to read."""
    stores: dict[Values, bool] = field(default_factory=dict)
    takes_functions: bool = False
    is_running: bool = False


class Step(NamedTuple):
    """A call that the answer lists, or that leads to one."""

    site: Cursor
    values: Values
    summary: "Summary"
    cases: int
    usual: int
    certain: int
    guards: tuple[Cursor, ...]
    is_barred: bool


@dataclass(eq=False)
class Summary:
    callee: Callee
    steps: list[Step] = field(default_factory=list)
    storing: int = 0
    """The cases in which the project's own statements may store."""
    failure: Failure | None = None
    works: bool = False
    result: Value = None
    leads_to_trace: bool = False


class TooLargeError(Exception):
    """The program passes a limit."""


class Program:
    """The functions that have been met, and their summaries."""

    def __init__(self, query: CallQuery) -> None:
        self.query = query
        self.finished: list[Summary] = []
        """Each comes after all that it calls."""
        self.file_name = cache(lambda file: cursors.file_name(file).partition(COPY_SUFFIX)[0])
        self._depth = 0
        self._levels = _LIBRARY_LEVELS
        self._callees: dict[int, Callee] = {}
        self._special: dict[tuple[int, int], list[Cursor]] = {}
        self._traced_names = {name.rpartition("::")[2] for name in query.traced}
        self._origins: dict[int | None, Origin] = {}
        self.evaluator = Evaluator(query.selector, self._result_of)

    def origin(self, declaration: Cursor) -> Origin:
        if (file := cursors.file_of(declaration)) not in self._origins:
            self._origins[file] = self._origin_in(self.file_name(file), declaration)
        return self._origins[file]

    def _origin_in(self, path: str, declaration: Cursor) -> Origin:
        if path.startswith(self.query.library):
            return Origin.LIBRARY
        is_other = (
            not path or path.startswith(self.query.generated) or cursors.is_in_system_header(declaration)
        )
        return Origin.OTHER if is_other else Origin.PROJECT

    def callee(self, declaration: Cursor) -> Callee:
        if known := self._callees.get(declaration.identity):
            return known
        definition = cursors.definition(declaration)
        is_defined = definition.kind == declaration.kind
        cursor = definition if is_defined else declaration
        if not (known := self._callees.get(cursor.identity)):
            name = cursors.name_of(cursor)
            is_traced = name in self._traced_names and cursors.qualified_name(cursor) in self.query.traced
            count = cursors.argument_count(cursor) if is_defined else 0
            parameters = [cursors.argument(cursor, index) for index in range(count)]
            types = list(map(cursors.type_of, parameters))
            switches = [index for index, each in enumerate(types) if each.kind in _SWITCHES]
            followed = [index for index, each in enumerate(types) if each.kind in TypeKind.FOLLOWED]
            # clang declares a built-in function where it is first used.
            origin = Origin.OTHER if name.startswith("__builtin_") else self.origin(cursor)
            known = Callee(cursor, name, origin, is_defined, is_traced, parameters, followed, switches)
            known.takes_functions = not is_defined or any(map(_is_function, types))
        self._callees[declaration.identity] = self._callees[cursor.identity] = known
        return known

    def target(self, call: Cursor) -> Callee | None:
        """None if only the run decides what is called."""
        declaration = cursors.referenced(call)
        is_known = declaration.kind in Kind.FUNCTIONS and not cursors.is_virtual_call(call)
        return self.callee(declaration) if is_known else None

    def values(self, call: Cursor, callee: Callee, arguments: Arguments) -> Values:
        """What a call passes, of the arguments that are worth following."""
        count = len(callee.parameters)
        wants_all = callee.is_traced or (
            callee.origin is Origin.PROJECT and len(callee.summaries) < _MOST_VARIANTS
        )
        values: list[Value] = [None] * count
        if wanted := callee.followed if wants_all else callee.switches:
            # The call of an operator that is a member lists its object first.
            first = cursors.argument_count(call) - count if callee.name.startswith("operator") else 0
            for index in wanted:
                values[index] = self.evaluator.value(cursors.argument(call, first + index), arguments)
        return tuple(values)

    def summary(self, callee: Callee, values: Values) -> Summary:
        is_own, outer = callee.origin is Origin.PROJECT, self._levels
        levels = _LIBRARY_LEVELS if is_own else outer - 1
        if known := callee.summaries.get((values, levels)):
            return known
        if callee.is_running or levels < 0:
            return Summary(callee, storing=EVERY_CASE * is_own)
        if len(self.finished) >= _MOST_SUMMARIES or self._depth >= _DEEPEST:
            raise TooLargeError
        summary = Summary(callee, leads_to_trace=callee.is_traced)
        if callee.is_defined:
            callee.is_running, self._depth, self._levels = True, self._depth + 1, levels
            (_ProjectBody if is_own else _LibraryBody)(self, summary, values).read()
            callee.is_running, self._depth, self._levels = False, self._depth - 1, outer
        callee.summaries[values, levels] = summary
        self.finished.append(summary)
        return summary

    def stores(self, callee: Callee, values: Values) -> bool:
        """Whether the body of a function of the library may store, however deep."""
        if callee.origin is Origin.OTHER or not callee.is_defined:
            return False
        if values not in callee.stores:
            callee.stores[values] = True  # For a call of itself.
            with suppress(_StoreFoundError):
                _StoreSearch(self, callee, values).read()
                callee.stores[values] = False
        return callee.stores[values]

    def special_members(self, record: Type, kind: int) -> list[Cursor]:
        """The default constructors or the destructors that run for an object, where no call shows them."""
        while record.kind == TypeKind.ARRAY:
            record = cursors.element_type(record)
        if record.kind != TypeKind.RECORD:
            return []
        if (key := (record.identity, kind)) not in self._special:
            declaration = cursors.declaration_of(record)
            is_own = self.origin(declaration) is Origin.PROJECT
            members = _members(declaration) if is_own or kind == Kind.CONSTRUCTOR else []
            own = [
                each
                for each in members
                if each.kind == kind and (kind == Kind.DESTRUCTOR or cursors.is_default_constructor(each))
            ]
            if is_own and (kind == Kind.DESTRUCTOR or not own):
                own += self.members_of_parts(record, kind)
            self._special[key] = own if is_own else [each for each in own if self.callee(each).is_traced]
        return self._special[key]

    def members_of_parts(self, record: Type, kind: int, written: Sequence[int] = ()) -> Iterator[Cursor]:
        """Those of its bases and fields, but for the declarations that are `written` in a constructor."""
        bases = [each for each in _members(cursors.declaration_of(record)) if each.kind == Kind.BASE]
        for part in (*bases, *cursors.fields(record)):
            if (cursors.referenced(part) if part.kind == Kind.BASE else part).identity not in written:
                yield from self.special_members(cursors.type_of(part), kind)

    def _result_of(self, call: Cursor, arguments: Arguments) -> Value:
        callee = self.target(call)
        if callee is None or not callee.is_defined:
            return None
        return self.summary(callee, self.values(call, callee, arguments)).result


def _members(record: Cursor) -> list[Cursor]:
    """libclang does not list those of an instance of a template, so the template's own stand in."""
    return cursors.children(record) or cursors.children(cursors.definition(cursors.template_of(record)))


class _Body(Flow):
    """One reading of a function, with one list of constants."""

    def __init__(self, program: Program, callee: Callee, values: Values) -> None:
        self._program, self._callee = program, callee
        parameters = (each.identity for each in callee.parameters)
        super().__init__(program.evaluator, dict(zip(parameters, values, strict=True)))

    def read(self) -> None:
        for part in cursors.children(self._callee.cursor)[-1:]:
            if part.kind == Kind.BLOCK:
                self._read_block(part)

    def _read_block(self, block: Cursor) -> None:
        self.run(block)

    def call(self, call: Cursor) -> None:
        callee = self._program.target(call)
        if callee and callee.name == "operator=" and cursors.is_defaulted(callee.cursor):
            self.assign(cursors.argument(call, 0))
        else:
            self._call(call, callee)

    def _values(self, call: Cursor, callee: Callee) -> Values:
        return self._program.values(call, callee, self.arguments)

    @abstractmethod
    def _call(self, call: Cursor, callee: Callee | None) -> None: ...


class _StoreFoundError(Exception):
    pass


class _StoreSearch(_Body):
    """Reads all of a function of the library, but ends at its first store."""

    def _call(self, call: Cursor, callee: Callee | None) -> None:
        if callee is None or callee.origin is Origin.PROJECT or _stores_unseen(call, callee):
            raise _StoreFoundError
        if self._program.stores(callee, self._values(call, callee)):
            raise _StoreFoundError

    def assign(self, target: Cursor) -> None:
        if _is_behind_pointer(target, with_members=False):
            raise _StoreFoundError


class _SummaryBody(_Body):
    """Reads a function into its summary."""

    def __init__(self, program: Program, summary: Summary, values: Values) -> None:
        super().__init__(program, summary.callee, values)
        self._summary, self._is_barred = summary, False

    def read(self) -> None:
        super().read()
        if len(self.results) == 1:
            (self._summary.result,) = self.results

    def _work(self) -> None:
        if not (self.paths.works or self.paths.failure):
            self.paths = Paths(self.paths.cases, works=True)

    def _follow_addresses(self, call: Cursor, with_callee: bool) -> None:
        """A function that is given as an argument, or as a template's, may be called through its address."""
        for part in cursors.children(call)[not with_callee :]:
            for name in () if part.kind == Kind.CALL else (part, *cursors.names(part)):
                if name.kind == Kind.NAME and (function := cursors.referenced(name)).kind in Kind.FUNCTIONS:
                    self._enter_unseen(name, function, is_certain=False)

    def _enter_unseen(self, site: Cursor, function: Cursor, is_certain: bool) -> None:
        callee = self._program.callee(function)
        if callee.is_defined:
            self._enter(site, callee, (None,) * len(callee.parameters), is_certain)

    def _enter(self, site: Cursor, callee: Callee, values: Values, is_certain: bool = True) -> None:
        own, cases = self._summary, self.paths.cases
        if not cases:
            return
        summary = self._program.summary(callee, values)
        own.storing |= summary.storing & cases
        if summary.failure and is_certain and not self.paths.failure:
            self.paths = Paths(cases, summary.failure)
        elif summary.works:
            self._work()
        if summary.steps or (own.callee.origin is Origin.PROJECT and callee.origin is Origin.LIBRARY):
            certain = self.certain * is_certain
            step = Step(site, values, summary, cases, self.usual, certain, self.guards, self._is_barred)
            own.steps.append(step)
            own.leads_to_trace |= summary.leads_to_trace


class _LibraryBody(_SummaryBody):
    """Reads only the calls that are whole statements or results. The others fetch operands."""

    def read(self) -> None:
        super().read()
        _, self._summary.failure, self._summary.works = self.ending()

    def expression(self, expression: Cursor) -> None:
        if (inner := cursors.unwrapped(expression)).kind == Kind.CALL:
            self.call(inner)
        elif not self.paths.works and _is_work(inner):
            self._work()

    def _call(self, call: Cursor, callee: Callee | None) -> None:
        if callee is None:
            self._follow_addresses(call, with_callee=True)
        elif callee.name == self._program.query.assertion:
            if not self.paths.failure and _fails(call) and not self._is_passed(call):
                self.paths = Paths(self.paths.cases, Failure(call, self._callee.cursor))
        elif callee.cursor.kind == Kind.CONSTRUCTOR:
            self._work()  # It makes a result.
        elif callee.origin is Origin.OTHER and not callee.is_defined:
            # A function that refuses a type, and then casts its operands to another, still serves old code.
            if self.paths.failure and self.paths.failure.function is self._callee.cursor and _recasts(call):
                self.paths = Paths(self.paths.cases)
            self._work()
        elif callee.is_defined:
            self._enter(call, callee, self._values(call, callee))

    def _is_passed(self, assertion: Cursor) -> bool:
        """The device goes on past a plain `false`. One that the body's calls follow is for another build."""
        if cursors.unwrapped(cursors.argument(assertion, 0)).kind not in Kind.LITERALS:
            return False
        statements = map(cursors.unwrapped, cursors.children(cursors.children(self._callee.cursor)[-1]))
        calls = [each for each in statements if each.kind == Kind.CALL]
        is_last = calls and cursors.name_of(calls[-1]) == self._program.query.assertion
        return not is_last and cursors.position(assertion) in map(cursors.position, calls)

    def assign(self, target: Cursor) -> None:
        """`_StoreSearch` sees to those."""

    def declare(self, variable: Cursor) -> None:
        """An initializer fetches an operand too."""

    def control(self, part: Cursor) -> None:
        """So does a condition."""


class _ProjectBody(_SummaryBody):
    """Reads all that a function does, with the constructors and destructors that no call shows."""

    def read(self) -> None:
        function = self._callee.cursor
        if function.kind == Kind.CONSTRUCTOR:
            parts = cursors.children(function)
            written = [cursors.referenced(each).identity for each in parts if each.kind in Kind.REFERENCES]
            record = cursors.type_of(cursors.parent(function))
            for constructor in self._program.members_of_parts(record, Kind.CONSTRUCTOR, written):
                self._enter_unseen(function, constructor, is_certain=True)
            for part in parts:
                self.expression(part)
        super().read()

    def _read_block(self, block: Cursor) -> None:
        statements = iter(cursors.children(block))
        for statement in statements:
            before = self.paths
            self.run(statement)
            if before.cases and not self.paths.cases and self._is_suspect_guard(statement):
                storing, self.paths, self._is_barred = self._summary.storing, before, True
                for barred in statements:
                    self.run(barred)
                self._summary.storing = storing

    def _is_suspect_guard(self, statement: Cursor) -> bool:
        parts = cursors.children(statement) if statement.kind == Kind.IF else ()
        return (
            len(parts) == 2
            and only_returns(parts[1])
            and self._program.query.suspect in map(cursors.name_of, cursors.names(parts[0]))
        )

    def truth(self, condition: Cursor) -> Truth:
        """Where a template stands in for its instance, an undecided condition may be a constant one."""
        truth = super().truth(condition)
        if truth == Truth(0, 0) and cursors.parent(self._callee.cursor).kind in Kind.CLASS_TEMPLATES:
            self._summary.storing |= self.paths.cases
            return Truth(EVERY_CASE, EVERY_CASE)
        return truth

    def _call(self, call: Cursor, callee: Callee | None) -> None:
        if callee is None or callee.takes_functions:
            self._follow_addresses(call, with_callee=callee is None or not callee.is_defined)
        if _stores_unseen(call, callee):
            self._summary.storing |= self.paths.cases
        if callee is not None:
            self._enter(call, callee, self._values(call, callee))

    def assign(self, target: Cursor) -> None:
        if self.paths.cases & ~self._summary.storing and _is_behind_pointer(target, with_members=True):
            self._summary.storing |= self.paths.cases

    def declare(self, variable: Cursor) -> None:
        super().declare(variable)
        for destructor in self._program.special_members(cursors.declared_type(variable), Kind.DESTRUCTOR):
            self._enter_unseen(variable, destructor, is_certain=False)


def _fails(assertion: Cursor) -> bool:
    return cursors.constant(cursors.argument(assertion, 0)) == 0


def _stores_unseen(call: Cursor, callee: Callee | None) -> bool:
    """Whether a call of code that cannot be read may store."""
    if callee and (callee.is_defined or cursors.is_defaulted(callee.cursor)):
        return False
    return not callee or callee.origin is Origin.PROJECT or _has_destination(call)


def _is_work(expression: Cursor) -> bool:
    """For a statement or a result that is no call. To set a variable is no work, and nor is a result of 0."""
    if cursors.type_of(expression).kind == TypeKind.VOID:
        return False
    if expression.kind in Kind.CONVERSIONS:
        return any(map(_is_work, cursors.children(expression)[-1:]))
    is_assignment = expression.kind == Kind.COMPOUND_ASSIGNMENT or cursors.sign(expression) == "="
    if is_assignment:
        return bool(cursors.children(expression)[0].kind != Kind.NAME)
    return expression.kind != Kind.NULL_POINTER and cursors.constant(expression) != 0


def _recasts(call: Cursor) -> bool:
    """Whether a call is given pointers, and casts each of them to point to another type."""
    given = (cursors.argument(call, index) for index in range(cursors.argument_count(call)))
    pointers = [cursors.unwrapped(each) for each in given if cursors.type_of(each).kind == TypeKind.POINTER]
    return bool(pointers) and all(
        each.kind in Kind.CONVERSIONS
        and cursors.type_of(each).identity != cursors.type_of(cursors.children(each)[-1]).identity
        for each in pointers
    )


def _is_function(given: Type) -> bool:
    is_pointer = given.kind in (TypeKind.POINTER, TypeKind.MEMBER_POINTER)
    return bool((cursors.pointee(given) if is_pointer else given).kind == TypeKind.FUNCTION)


def _has_destination(call: Cursor) -> bool:
    """Whether the first pointer that a function is given, by custom its destination, allows a store."""
    for index in range(cursors.argument_count(call)):
        given = cursors.type_of(cursors.argument(call, index))
        if given.kind == TypeKind.POINTER:
            return not cursors.is_const(cursors.pointee(given)) and not cursors.address_space(
                cursors.pointee(given)
            )
    return False


def _is_behind_pointer(target: Cursor, with_members: bool) -> bool:
    """Whether an assignment may store through a pointer. The library keeps its own books in members."""
    if target.kind == Kind.NAME or cursors.address_space(cursors.type_of(target)):
        return False
    operands = [each for each in cursors.children(target) if each.kind in Kind.EXPRESSIONS]
    if target.kind == Kind.MEMBER:
        if not with_members or not operands or cursors.unwrapped(operands[0]).kind == Kind.THIS:
            return False
        return cursors.type_of(operands[0]).kind == TypeKind.POINTER or _is_behind_pointer(operands[0], True)
    if (
        target.kind == Kind.SUBSCRIPT
        and cursors.type_of(array := cursors.unwrapped(operands[0])).kind == TypeKind.ARRAY
    ):
        return _is_behind_pointer(array, with_members)
    if target.kind in (Kind.IMPLICIT, Kind.PARENTHESES) and operands:
        return _is_behind_pointer(operands[0], with_members)
    return target.kind != Kind.UNARY or cursors.sign(target) == "*"
