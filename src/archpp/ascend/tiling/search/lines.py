"""The preprocessed lines that the build searches, each with the macro calls that it came from."""

from bisect import bisect_left
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace

from archpp.engine.facts import Call, Span, Unit
from archpp.engine.printer import output_lines
from archpp.engine.source import Place, Source


@dataclass(frozen=True)
class SearchedLine:
    text: str
    """Spaced as a compiler prints it."""
    place: Place
    calls: Sequence[Call]

    def calls_of(self, names: Container[str]) -> list[Call]:
        """One spelling of a macro wraps the other, and only the outer call counts."""
        return [
            call
            for call in self.calls
            if call.macro.name in names and not any(macro.name in names for macro in call.chain)
        ]

    def places(self, names: Container[str], count: int) -> list[Place]:
        return self.matched([call.place for call in self.calls_of(names)], count)

    def matched(self, places: Sequence[Place], count: int) -> list[Place]:
        """A place for each of `count` markers: its call's or, if they do not pair off, the line's."""
        return list(places) if len(places) == count else [self.place] * count


class Lines:
    def __init__(self, unit: Unit) -> None:
        self._calls: dict[Source, list[Call]] = {}
        for call in sorted(unit.calls, key=_start):
            self._calls.setdefault(call.place.source, []).append(call)

    def of(self, span: Span, target: int) -> Iterator[SearchedLine]:
        source, calls = span.source, self._calls.get(span.source, [])
        lines = list(output_lines([span], target))
        ends = [*(line.offset for line in lines[1:]), span.end]
        for line, end in zip(lines, ends, strict=False):
            if line.text.startswith("#"):
                continue
            start = line.offset
            if start == span.start:  # The end of a call whose arguments hold directives.
                around = [call.place.start for call in calls if call.place.start < start < call.place.end]
                start = min(around, default=start)
            first, last = (bisect_left(calls, offset, key=_start) for offset in (start, end))
            place = Place(source, start, start + len(source.code[start:end].rstrip()))
            inside = [call for call in calls[first:last] if call.mask & target]
            yield SearchedLine(" ".join(line.text.split()), place, inside)


def _start(call: Call) -> int:
    return call.place.start


def lines_between(span: Span, first: int, last: int) -> Span:
    """The output lines of a span from one offset to another. A call joins the lines that it covers."""
    code = span.source.code

    def line_start(offset: int) -> int:
        return max(code.rfind("\n", span.start, offset), span.start)

    def line_end(offset: int) -> int:
        return found if (found := code.find("\n", offset, span.end)) >= 0 else span.end

    start, end = line_start(first), line_end(last + 1)
    for use in reversed(span.expansions):
        start = line_start(use.start) if use.start < start < use.end else start
    for use in span.expansions:
        end = line_end(use.end) if use.start <= end < use.end else end
    inside = [use for use in span.expansions if start <= use.start < end]
    return replace(span, start=start, end=end, expansions=inside)
