"""Cut one line out of a walk, widened so that no macro call is cut in two."""

from collections.abc import Iterator
from dataclasses import replace

from archpp.engine.facts import Expansion, Span, Unit
from archpp.explain.location import whole_lines


def excerpt_at(unit: Unit, target: int, line: range) -> Span:
    """A span of the main file for one target, which `printer` can print like any other."""
    source = unit.source
    uses = list(_whole_uses(unit, target))
    while True:
        inside = [use for use in uses if use.start < line.stop and line.start < use.end]
        if not inside or (line.start <= inside[0].start and inside[-1].end <= line.stop):
            return Span(source, line.start, line.stop, target, source.path, (), inside)
        line = whole_lines(source, min(line.start, inside[0].start), max(line.stop, inside[-1].end))


def _whole_uses(unit: Unit, target: int) -> Iterator[Expansion]:
    """A call with directives among its arguments is recorded in pieces, of which the last has the result."""
    opened: int | None = None
    for span in unit.spans:
        if span.source is unit.source and span.mask & target:
            for piece in (each for each in span.expansions if each.mask & target):
                start = piece.start if opened is None else opened
                goes_on = piece.end == span.end < len(span.source.code) and not piece.tokens
                opened = start if goes_on else None
                if not goes_on:
                    yield replace(piece, start=start)
