"""Follow calls and constructions from kernel entries, to spare the code that a target never reaches."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass

from archpp.engine.source import Place
from archpp.syntax.cpp.declarations import Kind
from archpp.syntax.cpp.declarators import Path
from archpp.syntax.cpp.program import Program
from archpp.syntax.cpp.scopes import Meaning, Scopes
from archpp.syntax.cpp.symbols import Symbol
from archpp.syntax.cpp.uses import Role, Use

_FOLLOWED = (Kind.FUNCTION, Kind.CLASS, Kind.ALIAS)


@dataclass(frozen=True, slots=True)
class Arrival:
    """How a declaration was first reached. An entry has no caller."""

    symbol: Symbol
    is_certain: bool
    caller: "Arrival | None" = None
    offset: int = 0
    """Of the use, in the caller's fragment."""

    def way(self) -> list[tuple[Place, str]]:
        """Notes that lead here from the entry."""
        notes, step = [], self
        while caller := step.caller:
            verb = "calls" if step.symbol.kind is Kind.FUNCTION else "needs"
            notes.append(
                (caller.symbol.place_of(step.offset), f"{caller.symbol.name} {verb} {step.symbol.name}")
            )
            step = caller
        return [(step.symbol.place, f"the kernel starts at {step.symbol.name}"), *reversed(notes)]


@dataclass(frozen=True, slots=True)
class Reached:
    """A use of a name that the project does not declare."""

    name: str
    paths: tuple[Path, ...]
    """What it may mean, innermost first."""
    is_member: bool
    arguments: int | None
    place: Place
    mask: int
    certain: bool
    """False under `if constexpr`, or if the way leads through one of several overloads."""
    step: Arrival

    @property
    def way(self) -> list[tuple[Place, str]]:
        return self.step.way()


def outside_uses(program: Program, sought: Callable[[str], int], doubtful: bool = True) -> Iterator[Reached]:
    """`sought` gives the targets on which a name matters. A use comes once for each group of targets."""
    masks = {word: mask for word in program.words if (mask := sought(word))}
    for scopes in program.groups if masks else ():
        names = {name for name, mask in masks.items() if mask & scopes.mask}
        for symbol, step in reached(program.entries, scopes, doubtful, names).items() if names else ():
            for name in sorted(names & symbol.fragment.words):
                for use in symbol.fragment.uses(name):
                    if paths := _outside(scopes, use, symbol):
                        place, mask = symbol.place_of(use.offset), masks[name] & scopes.mask
                        certain = step.is_certain and use.is_certain
                        yield Reached(
                            name, paths, bool(use.receiver), use.arguments, place, mask, certain, step
                        )


def _outside(scopes: Scopes, use: Use, user: Symbol) -> tuple[Path, ...]:
    meaning = scopes.meaning(use, user)
    if meaning.symbols and all(each.kind is Kind.USING for each in meaning.symbols):
        meaning = scopes.followed(meaning)
    return () if meaning.symbols else meaning.outside


def reached(
    roots: Sequence[Symbol], scopes: Scopes, doubtful: bool = True, goals: Set[str] | None = None
) -> dict[Symbol, Arrival]:
    """The functions, classes and data members that some functions need on a group of targets.

    Most of a large kernel lies behind `if constexpr`, and so is `doubtful`. Where that is not followed, what
    cannot lead to a word of `goals` is left out too, which spares its parse.
    """
    names = {each.name for each in scopes.symbols if each.kind in _FOLLOWED}
    if goals is not None and not doubtful:
        names &= _leading_to(goals, names, scopes.symbols)
    return _Search(scopes, names, doubtful).run([each for each in roots if each.mask & scopes.mask])


def _leading_to(goals: Set[str], names: set[str], symbols: Sequence[Symbol]) -> set[str]:
    """The names of the declarations that hold a goal, or the name of one that leads to a goal."""
    users: dict[str, set[str]] = defaultdict(set)
    watched = names | goals
    for symbol in symbols:
        # Whoever constructs a class needs its data members and its destructor.
        own = symbol.declaration.scope[-1:] if symbol.kind is Kind.VARIABLE else (symbol.name.lstrip("~"),)
        for word in watched & symbol.fragment.words:
            users[word].update(own)
    found: set[str] = set()
    while goals:
        goals = set().union(*(users[word] for word in goals)) - found
        found |= goals
    return found


class _Search:
    """Breadth first, so that ways are short. What is certain is exhausted before the rest is begun."""

    def __init__(self, scopes: Scopes, names: set[str], doubtful: bool) -> None:
        self._follows_doubts = doubtful
        self._scopes = scopes
        self._names = names
        self._steps: dict[Symbol, Arrival] = {}
        self._certain: deque[Arrival] = deque()
        self._doubtful: deque[Arrival] = deque()

    def run(self, entries: Sequence[Symbol]) -> dict[Symbol, Arrival]:
        self._certain += (Arrival(entry, True) for entry in entries)
        while queue := self._certain or self._doubtful:
            step = queue.popleft()
            if step.symbol not in self._steps:
                self._steps[step.symbol] = step
                self._visit(step)
        return self._steps

    def _visit(self, step: Arrival) -> None:
        symbol = step.symbol
        if symbol.kind is Kind.CLASS:
            self._construct(step)
        for name in sorted(self._names & symbol.fragment.words):
            for use in symbol.fragment.uses(name):
                if not (use.is_certain or self._follows_doubts):
                    continue
                meaning = self._scopes.followed(self._scopes.meaning(use, symbol))
                choices, is_resolved = self._choices(use, meaning)
                self._push(choices, step, use.offset, use.is_certain and is_resolved and len(choices) == 1)

    def _choices(self, use: Use, meaning: Meaning) -> tuple[list[Symbol], bool]:
        """A method of an object whose type is a template's parameter may be that of any class in use."""
        found, is_resolved = meaning.symbols, bool(meaning.symbols)
        if use.receiver and use.role is Role.CALL and meaning == Meaning():
            in_use = {each.declaration.path: None for each in self._steps if each.kind is Kind.CLASS}
            found = [each for path in in_use for each in self._scopes.names_in(path).get(use.path[-1], ())]
        classes = [each for each in found if each.kind is Kind.CLASS and each.declaration.is_definition]
        return classes or self._overloads(found, use.arguments), is_resolved

    def _overloads(self, found: Sequence[Symbol], arguments: int | None) -> list[Symbol]:
        """Its count of parameters matches a definition to the declaration that holds the defaults."""
        viable = {
            each.declaration.most
            for each in found
            if arguments is None or each.declaration.accepts(arguments)
        }
        return [each for each in self._scopes.definitions(found) if each.declaration.most in viable]

    def _construct(self, step: Arrival) -> None:
        declaration = step.symbol.declaration
        members = self._scopes.names_in(declaration.path)
        offset = declaration.offset - declaration.start + step.symbol.fragment.shift
        for name in (declaration.name, f"~{declaration.name}"):
            special = self._scopes.definitions(members.get(name, ()))
            self._push(special, step, offset, len(special) == 1)
        own = (each for named in members.values() for each in named if each.variant is step.symbol.variant)
        inside = (each for each in own if declaration.start < each.declaration.start < declaration.end)
        self._push([each for each in inside if each.kind is Kind.VARIABLE], step, offset, True)

    def _push(self, symbols: Sequence[Symbol], caller: Arrival, offset: int, is_certain: bool) -> None:
        is_certain &= caller.is_certain
        if is_certain or self._follows_doubts:
            queue = self._certain if is_certain else self._doubtful
            queue += (
                Arrival(each, is_certain, caller, offset) for each in symbols if each not in self._steps
            )
