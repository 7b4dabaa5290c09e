"""How a file's braces balance on each target, with those that its macros produce."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from archpp.engine.facts import Expansion, Span, Unit
from archpp.engine.masks import lowest, split
from archpp.engine.scanner import Directive, chain_of
from archpp.engine.source import Place
from archpp.syntax.brackets import brace_offsets, brace_surplus


@dataclass(frozen=True)
class StrayBrace:
    """The first brace with no partner on the first of some targets. It stands for them all."""

    place: Place
    opens: bool
    mask: int


class Braces:
    """Those of a unit's main file."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._spans = [span for span in unit.spans if span.directive is None]

    @property
    def are_divided(self) -> bool:
        """Whether any stretch between two directives is out of balance. If none is, no target's text is."""
        return bool(self._surpluses)

    def stray(self, mask: int, skipped: range = range(0)) -> StrayBrace | None:
        """None if they balance on all those targets. Text at the `skipped` offsets is left out."""
        spans = [span for span in self._spans if span.start not in skipped]
        totals: Counter[int] = Counter()
        for span, targets, count in self._surpluses:
            totals[targets] += count * (span.start not in skipped)
        groups = split(mask, totals) if mask and any(totals.values()) else []
        unbalanced = sum(group for group in groups if sum(totals[each] for each in totals if each & group))
        return _first_stray(spans, unbalanced) if unbalanced else None

    @cached_property
    def lopsided(self) -> list[Directive]:
        """The branches that some target comes to, and whose written braces do not balance."""
        source = self._unit.source
        return [
            branch
            for branch in self._unit.tested
            if brace_surplus(source.code, branch.end, source.text_before(branch.following)[1])
        ]

    @property
    def unprovided(self) -> int:
        """The targets that take no branch of a chain in which every branch is lopsided."""
        unit, lopsided, mask = self._unit, set(self.lopsided), 0
        for branch in lopsided:
            ends_chain = branch.previous and unit.source.directives[branch.following].kind == "endif"
            if ends_chain and lopsided.issuperset(chain_of(branch)):
                mask |= unit.tested[branch] & ~unit.taken[branch]
        return mask

    @cached_property
    def _surpluses(self) -> list[tuple[Span, int, int]]:
        """How many more braces a span opens than it closes, for some targets."""
        return [(span, mask, count) for span in self._spans for mask, count in _surpluses(span) if count]


def _surpluses(span: Span) -> Iterator[tuple[int, int]]:
    code = span.source.code
    yield span.mask, brace_surplus(code, span.start, span.end)
    for each in span.expansions:
        texts = [token.text for token in each.tokens]
        yield each.mask, texts.count("{") - texts.count("}") - brace_surplus(code, each.start, each.end)


def _first_stray(spans: Sequence[Span], mask: int) -> StrayBrace | None:
    target = lowest(mask)
    unclosed: list[Place] = []
    for brace, place in (brace for span in spans if span.mask & target for brace in _braces(span, target)):
        if brace == "{":
            unclosed.append(place)
        elif unclosed:
            unclosed.pop()
        else:
            return StrayBrace(place, False, mask)
    return StrayBrace(unclosed[-1], True, mask) if unclosed else None


def _braces(span: Span, target: int) -> Iterator[tuple[str, Place]]:
    """One that a macro produces stands at that macro's call."""
    source, position = span.source, span.start
    ending = Expansion(span.end, span.end, target, [])
    for each in (*(each for each in span.expansions if each.mask & target), ending):
        for offset in brace_offsets(source.code, position, each.start):
            yield source.code[offset], Place(source, offset, offset + 1)
        call = Place(source, each.start, each.end)
        yield from ((token.text, call) for token in each.tokens if token.text in ("{", "}"))
        position = each.end
