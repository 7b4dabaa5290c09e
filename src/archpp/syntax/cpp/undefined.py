"""Find the functions that some targets declare, and only others define."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from archpp.engine.masks import union
from archpp.engine.source import Place
from archpp.syntax.cpp.declarations import Kind, outline
from archpp.syntax.cpp.program import Program
from archpp.syntax.cpp.reach import reached
from archpp.syntax.cpp.scopes import Scopes
from archpp.syntax.cpp.symbols import Symbol
from archpp.syntax.cpp.words import declared_words
from archpp.targets.language import Library

_NEEDS_DEFINITION = re.compile(r"\b(?:inline|constexpr)\b")
"""No other unit can supply the body of such a function."""


@dataclass(frozen=True, slots=True)
class Undefined:
    name: str
    definition: Place
    defined_on: int
    mask: int
    use: Place | None = None


def undefined_calls(program: Program, wanted: int) -> Iterator[Undefined]:
    """Those that a kernel's entry is sure to reach."""
    for scopes in program.groups:
        lacking = _defined_elsewhere(program, scopes) if scopes.mask & wanted else {}
        for user, step in reached(program.entries, scopes).items() if lacking else ():
            for name in sorted(user.fragment.words.intersection(lacking)) if step.is_certain else ():
                for use in user.fragment.free_uses(name):
                    found = scopes.meaning(use, user).symbols if use.is_certain else ()
                    if found and all(map(_needs_definition, found)) and not scopes.definitions(found):
                        mask, place = scopes.mask & wanted, user.place_of(use.offset)
                        defined_on = union(each.mask for each in lacking[name])
                        yield Undefined(name, lacking[name][0].place, defined_on, mask, place)
                        break


def undefined_in_sdk(program: Program, library: Library) -> Iterator[Undefined]:
    """The bodies in a header's branches that leave out a chip for which the SDK picks their declarations."""
    unit, source = program.unit, program.unit.source
    for branch, tested in unit.tested.items():
        if left_out := tested & ~unit.taken[branch]:
            text = source.code[branch.end : source.text_before(branch.following)[1]].replace("\0", " ")
            masks = {name: library.undefined_on(name) & left_out for name in declared_words(text)}
            for each in outline(text, program.language).declarations if any(masks.values()) else ():
                if each.kind is Kind.FUNCTION and each.body and (mask := masks.get(each.name)):
                    start = branch.end + each.offset
                    yield Undefined(
                        each.name, Place(source, start, start + len(each.name)), unit.taken[branch], mask
                    )


def _defined_elsewhere(program: Program, scopes: Scopes) -> dict[str, list[Symbol]]:
    """The bodies that other targets have for the functions which these only declare."""
    defined = {each.name for each in program.functions if each.mask & scopes.mask}
    declared = {each.name for each in scopes.symbols if each.kind is Kind.FUNCTION} - defined
    found: dict[str, list[Symbol]] = {}
    for function in program.functions:
        if function.name in declared:
            found.setdefault(function.name, []).append(function)
    return found


def _needs_definition(function: Symbol) -> bool:
    declaration = function.declaration
    head = function.outline.text[declaration.start : declaration.offset]
    is_declared_only = function.kind is Kind.FUNCTION and not declaration.is_definition
    return is_declared_only and bool(_NEEDS_DEFINITION.search(head))
