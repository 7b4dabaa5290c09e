"""Find the constructs that lack punctuation, or have too much, on some targets only."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from archpp.engine.source import Place
from archpp.syntax.cpp.declarations import without_bodies
from archpp.syntax.cpp.expanded import Variant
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
    masks: dict[tuple[Place, str], int] = defaultdict(int)
    found: dict[tuple[Place, str], tuple[Repair, bool]] = {}
    for variant, offset, needed in _repairs(program):
        origin = variant.origin(offset - needed.is_missing)
        masks[origin.place, needed.mark] |= variant.mask
        found[origin.place, needed.mark] = needed, origin.call is not None
    for key, mask in masks.items():
        if mask != program.unit.mask:
            yield Mispunctuation(key[0], mask, *found[key])


def _repairs(program: Program) -> Iterator[tuple[Variant, int, Repair]]:
    def is_judged(variant: Variant) -> bool:
        return variant.mask != program.unit.mask and program.is_balanced(variant.mask)

    for variant, outline in program.outlines:
        if is_judged(variant) and not outline.is_sound and (needed := repair(without_bodies(outline.text))):
            yield variant, needed.offset, needed
    for function in program.functions:
        is_suspect = (
            is_judged(function.variant) and function.declaration.is_sound and _is_suspect(function, program)
        )
        if is_suspect and not function.fragment.is_sound and (needed := repair(function.fragment.text)):
            yield function.variant, function.offset_in_variant(needed.offset), needed


def _is_suspect(function: Symbol, program: Program) -> bool:
    """A body that is the same on all its targets can mostly be seen to be sound without a parse."""
    body = function.body
    if len(function.spans) > 1 or any(twin.body != body for twin in program.twins(function)):
        return True
    if body.count("(") != body.count(")") or body.count("[") != body.count("]"):
        return True
    return bool(
        _SURPLUS_COMMA.search(body) or _OPEN_LINE.search("\n".join(map(str.rstrip, body.split("\n"))))
    )
