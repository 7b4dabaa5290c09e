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
from archpp.syntax.cpp.untaken import branch_text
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
        if not (scopes.mask & wanted and (elsewhere := _defined_elsewhere(program, scopes))):
            continue
        for user in reached(program.entries, scopes, doubtful=False, goals=elsewhere.keys()):
            for name in sorted(user.fragment.words.intersection(elsewhere)):
                if use := _call_without_body(name, user, scopes):
                    defined_on = union(each.mask for each in elsewhere[name])
                    yield Undefined(name, elsewhere[name][0].place, defined_on, scopes.mask & wanted, use)


def undefined_in_sdk(program: Program, library: Library) -> Iterator[Undefined]:
    """The bodies in a header's branches that leave out a chip for which the SDK picks their declarations."""
    source = program.unit.source
    for branch, taken in program.unit.taken.items():
        text, left_out = branch_text(source, branch), program.unit.tested[branch] & ~taken
        if not (left_out and any(map(library.undefined_on, declared_words(text)))):
            continue
        for each in outline(text, program.language).declarations:
            if (
                each.kind is Kind.FUNCTION
                and each.body
                and (mask := library.undefined_on(each.name) & left_out)
            ):
                start = branch.end + each.offset
                yield Undefined(each.name, Place(source, start, start + len(each.name)), taken, mask)


def _call_without_body(name: str, user: Symbol, scopes: Scopes) -> Place | None:
    for use in user.fragment.free_uses(name):
        found = scopes.meaning(use, user).symbols
        if use.is_certain and found and all(map(_needs_definition, found)) and not scopes.definitions(found):
            return user.place_of(use.offset)
    return None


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
    is_declared_only = function.kind is Kind.FUNCTION and not function.declaration.is_definition
    return is_declared_only and bool(_NEEDS_DEFINITION.search(function.head))
