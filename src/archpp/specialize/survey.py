"""What the files of a run, and all that they include, may do to macros on one target."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from archpp.engine.includes import Header, IncludeFinder, parse_include
from archpp.engine.scanner import Directive
from archpp.specialize.definitions import OPEN, Definition
from archpp.specialize.fixed import FixedMacros
from archpp.specialize.outline import Outline
from archpp.specialize.partial import Condition
from archpp.specialize.trace import Trace

_MOST_ROUNDS = 16


@dataclass(slots=True, eq=False)
class _File:
    outline: Outline | None
    """None if it cannot be read."""
    changes: dict[str, list[Directive]] = field(default_factory=dict)
    includes: dict[Directive, Header] = field(default_factory=dict)
    lost: set[Directive] = field(default_factory=set)
    """The includes that may bring in anything."""


class _Unread:
    """Stands for a file's includes while the survey has not read them yet."""

    def changes(self, includes: Iterable[Directive], name: str) -> Iterable[Definition]:
        return ()

    def hide_anything(self, includes: Iterable[Directive]) -> bool:
        return any(includes)


class Survey:
    def __init__(
        self,
        fixed: FixedMacros,
        finder: IncludeFinder,
        outlines: Callable[[str], Outline | None],
        conditions: Callable[[str], Condition],
        forced_includes: Sequence[str],
    ) -> None:
        """`outlines` takes a real path."""
        self.fixed = fixed
        self._finder = finder
        self._outlines = outlines
        self._conditions = conditions
        self._files: dict[Header, _File] = {}
        self._changers: dict[str, list[_File]] = {}
        self._closures: dict[Header, set[_File]] = {}
        found = (finder.find(f'"{path}"', Header("", finder.workspace.directory)) for path in forced_includes)
        self.forced = [header for header in found if header]
        for header in self.forced:
            self.add(header)

    def add(self, header: Header) -> None:
        """Take in a file and all that it may include."""
        pending = [header]
        while pending:
            header = pending.pop()
            if header not in self._files:
                file = self._files[header] = self._read(header)
                for name in file.changes:
                    self._changers.setdefault(name, []).append(file)
                pending += file.includes.values()

    def trace(self, header: Header, outline: Outline, supplied: Callable[[str], bool]) -> Trace:
        """Trace a file that has been added, taking as undefined the names that nothing here can define.

        Those are the names that it introduces only in branches which this target skips. One of them may in
        turn decide the branch that defines another, hence the loop.
        """
        includes = _IncludesOf(self, self._files[header])
        tested = set[str]().union(*outline.reads.values())
        candidates = {
            name
            for name in tested.intersection(outline.introduced)
            if name not in self.fixed
            and not supplied(name)
            and all(file.outline is outline for file in self._changers.get(name, ()))
        }
        trace = Trace(outline, self.fixed, self._conditions, includes)
        for _ in range(_MOST_ROUNDS):
            live = {outline.changes[change] for change in trace.changes if change.kind == "define"}
            if candidates - live == set(trace.absent):
                break
            trace = Trace(outline, self.fixed, self._conditions, includes, candidates - live)
        return trace

    def changes(self, headers: Iterable[Header], name: str) -> Iterator[Definition]:
        """The definitions that including some headers may leave a name with."""
        if changers := self._changers.get(name):
            closures = [self._closure(header) for header in headers]
            for file in changers:
                if file.outline and any(file in closure for closure in closures):
                    yield from map(file.outline.definition, file.changes[name])
                    if name in file.outline.restored:
                        yield OPEN

    def hides_anything(self, header: Header) -> bool:
        return any(file.lost or not file.outline for file in self._closure(header))

    def _read(self, header: Header) -> _File:
        outline = self._outlines(header.real_path)
        file = _File(outline)
        if outline is None:
            return file
        trace = Trace(outline, self.fixed, self._conditions, _Unread())
        file.changes = {name: [] for name in outline.restored}
        for change in trace.changes:
            file.changes.setdefault(outline.changes[change], []).append(change)
        for include in trace.includes:
            _, spelling = outline.source.parse(include, parse_include)
            if found := spelling and self._finder.find(spelling, header, include.kind == "include_next"):
                file.includes[include] = found
            elif not (spelling.startswith("<") or header.toolkit):
                file.lost.add(include)  # What the system or the SDK lacks knows nothing of a project.
        return file

    def _closure(self, header: Header) -> set[_File]:
        if header not in self._closures:
            closure = self._closures[header] = set()
            pending = [header]
            while pending:
                file = self._files[pending.pop()]
                if file not in closure:
                    closure.add(file)
                    pending += file.includes.values()
        return self._closures[header]


@dataclass(frozen=True)
class _IncludesOf:
    survey: Survey
    file: _File

    def changes(self, includes: Iterable[Directive], name: str) -> Iterable[Definition]:
        return self.survey.changes(chain(self.survey.forced, self._headers(includes)), name)

    def hide_anything(self, includes: Iterable[Directive]) -> bool:
        includes = list(includes)
        if not self.file.lost.isdisjoint(includes):
            return True
        return any(map(self.survey.hides_anything, self._headers(includes)))

    def _headers(self, includes: Iterable[Directive]) -> Iterator[Header]:
        return (self.file.includes[include] for include in includes if include in self.file.includes)
