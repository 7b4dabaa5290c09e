"""Which targets compile which lines of a file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from archpp.ascend.platform import ARCH_MACROS, is_build_macro
from archpp.engine.facts import Reach, TextPolicy, Unit
from archpp.engine.scanner import BRANCHES, Directive
from archpp.engine.source import Source
from archpp.explain.macros import MacroVariants, macros_from
from archpp.project.session import Session

_POLICY = TextPolicy(Reach.MAIN, complete=False)


@dataclass(frozen=True)
class Coverage:
    path: str
    text: str
    runs: Sequence[tuple[int, int]]
    """Each (line, mask) holds up to the next. There are none if a limit cut the walk short."""
    conditional_lines: dict[int, int]
    """By the targets that compile them, the number of lines of code under architecture conditions."""
    differing: Sequence[MacroVariants]
    """The macros that the file defines and that are not the same on every target."""


def has_conditions(source: Source) -> bool:
    """Most files have none but their include guard, and so need no walk."""
    return sum(each.kind in BRANCHES for each in source.directives) > len(_guard_names(source))


def file_coverage(session: Session, path: str) -> Coverage:
    unit = session.run(path, _POLICY)
    source = unit.source
    if unit.aborted:
        return Coverage(path, source.original, (), {}, ())
    own = macros_from(unit, session.matrix, lambda origin: origin.real_path == source.real_path)
    guards = _guard_names(source)
    differing = [macro for macro in own if macro.differs and macro.name not in guards]
    return Coverage(path, source.original, list(_runs(unit)), _conditional_lines(unit), differing)


def _boundaries(source: Source) -> list[Directive]:
    """The directives that open or close a branch, stray ones aside."""
    return [each for each in source.directives if each.following or each.previous]


def _runs(unit: Unit) -> Iterator[tuple[int, int]]:
    """A conditional's own lines belong to the code around it."""
    source = unit.source
    starts = {1: unit.mask}
    for directive in _boundaries(source):
        starts[source.line_of(directive.start)] = unit.reaching(directive.parent)
        if directive.kind in BRANCHES:
            starts[source.line_of(directive.end) + 1] = unit.reaching(directive)
    previous = None
    for line, mask in starts.items():
        if mask != previous and line <= source.line_count:
            yield line, mask
        previous = mask


def _conditional_lines(unit: Unit) -> dict[int, int]:
    source = unit.source
    counts: dict[int, int] = {}
    conditional: set[Directive] = set()
    boundaries = _boundaries(source)
    for directive, closing in zip_longest(boundaries, boundaries[1:]):
        opens = directive.kind in BRANCHES
        if opens and ({directive.parent, directive.previous} & conditional or _tests_target(unit, directive)):
            conditional.add(directive)
        branch = directive if opens else directive.parent
        if branch in conditional:
            code = source.code[directive.end : closing.start if closing else None]
            mask = unit.reaching(branch)
            counts[mask] = counts.get(mask, 0) + sum(1 for line in code.split("\n") if line.strip())
    return counts


def _tests_target(unit: Unit, branch: Directive) -> bool:
    """It tells the targets apart, or asks about a chip that none of them is."""
    return unit.taken.get(branch, 0) not in (0, unit.tested.get(branch)) or any(
        name in ARCH_MACROS or name.startswith("__DAV_") for name in unit.consulted.get(branch, ())
    )


def _guard_names(source: Source) -> set[str]:
    """Those of include guards: an `#ifndef` whose first directive defines its name as nothing."""
    names = set()
    for test, define in pairwise(source.directives):
        if (test.kind, define.kind) == ("ifndef", "define"):
            tested, defined = (source.code[each.body : each.end].split() for each in (test, define))
            if tested == defined and not any(map(is_build_macro, tested)):
                names.update(tested)
    return names
