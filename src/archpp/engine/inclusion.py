"""What stands between finding an included file and walking it."""

from archpp.engine import limits, pragmas
from archpp.engine.facts import Entrance, Unit
from archpp.engine.includes import Header
from archpp.engine.lexer import Fault
from archpp.engine.limits import LimitExceeded
from archpp.engine.site import Context, Frame
from archpp.engine.table import MacroTable

_OPENING_COST = 4
_COPYING_COST = 2
"""Per name, so that the work limit bounds the memory of a walk's entrances."""


def open_frame(context: Context, includer: Frame, header: Header, spelling: str, expands_text: bool) -> Frame:
    finder, budget = context.finder, context.budget
    budget.includes += 1
    budget.spend(_OPENING_COST)
    if includer.depth >= limits.INCLUDE_DEPTH:
        raise LimitExceeded(f"#include nests past the limit of {limits.INCLUDE_DEPTH} levels")
    if budget.includes > limits.INCLUDES:
        raise LimitExceeded(f"this file and its includes pass the limit of {limits.INCLUDES:,} includes")
    try:
        source = finder.sources.load(header.real_path, includer.source.dialect)
    except OSError as error:
        raise Fault(f"cannot read {spelling}: {error.strerror}") from None
    except LimitExceeded as limit:
        raise LimitExceeded(f"cannot include {spelling}: {limit}") from None
    path = finder.spelt_path(spelling, header, includer.spelt_path)
    return Frame(source, header, path, includer, includer.depth + 1, expands_text)


def not_yet_read(table: MacroTable, frame: Frame, mask: int, imported: bool) -> int:
    """The targets that `#pragma once` and `#import` let into a file."""
    flag = pragmas.once_flag(frame.header.real_path)
    mask &= ~table.defined_on(flag)
    if imported and mask:
        table.write(flag, mask, True)
    return 0 if imported and frame.includer and frame.includer.source is frame.source else mask


def note_entrance(context: Context, unit: Unit, frame: Frame, mask: int) -> None:
    entrances, bindings = unit.entrances.setdefault(frame.header.real_path, []), context.table.bindings
    if new := mask & ~sum(each.mask for each in entrances):
        entrances.append(Entrance(new, dict(bindings), len(unit.includes) - 1, frame.open_files()))
        context.budget.spend(len(bindings) * _COPYING_COST)
