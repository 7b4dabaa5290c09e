"""Find the constructs that lack punctuation, or have too much, on some targets only."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from archpp.engine.facts import Kind
from archpp.engine.masks import union
from archpp.engine.source import Place, Source
from archpp.syntax.cpp.expanded import Variant
from archpp.syntax.cpp.grammar import without_bodies
from archpp.syntax.cpp.program import Program
from archpp.syntax.cpp.repairs import Repair, repair
from archpp.syntax.cpp.symbols import Symbol

_SURPLUS_COMMA = re.compile(r",\s*[,);]")
_OPEN_LINE = re.compile(r"\n(?<=[\w)\]]\n)(?<!else\n)\s*[\w}]")


@dataclass(frozen=True, slots=True)
class Mispunctuation:
    place: Place
    """The token before a missing mark, or the surplus mark."""
    mask: int
    repair: Repair
    is_in_macro: bool


def mispunctuations(program: Program) -> Iterator[Mispunctuation]:
    """A line that fails on every target is not a matter of branches. A failed macro call has its own rule."""
    miscalled = union(each.mask for each in program.unit.diagnostics if each.kind is Kind.CALL)
    faults = [each for each in _faults(program) if not each.mask & miscalled]
    failing: dict[tuple[Source, int], int] = defaultdict(lambda: miscalled)
    for fault in faults:
        failing[fault.place.source, fault.place.line] |= fault.mask
    return (each for each in faults if failing[each.place.source, each.place.line] != program.unit.mask)


def _faults(program: Program) -> Iterator[Mispunctuation]:
    judged = {
        each for each in program.variants if each.mask != program.unit.mask and program.is_balanced(each.mask)
    }
    for variant, outline in program.outlines:
        if variant in judged and not outline.is_sound and (needed := repair(without_bodies(outline.text))):
            yield _located(variant, needed.offset, needed)
    for function in program.functions:
        is_suspect = (
            function.variant in judged and function.declaration.is_sound and _is_suspect(function, program)
        )
        if is_suspect and not function.fragment.is_sound and (needed := repair(function.fragment.text)):
            yield _located(function.variant, function.offset_in_variant(needed.offset), needed)


def _located(variant: Variant, offset: int, needed: Repair) -> Mispunctuation:
    origin = variant.origin(offset - needed.is_missing)
    return Mispunctuation(origin.place, variant.mask, needed, origin.call is not None)


def _is_suspect(function: Symbol, program: Program) -> bool:
    """A body that is the same on all its targets can mostly be seen to be sound without a parse."""
    body = function.body
    if len(function.spans) > 1 or len(program.versions(function)) > 1:
        return True
    if body.count("(") != body.count(")") or body.count("[") != body.count("]"):
        return True
    return bool(
        _SURPLUS_COMMA.search(body) or _OPEN_LINE.search("\n".join(map(str.rstrip, body.split("\n"))))
    )
