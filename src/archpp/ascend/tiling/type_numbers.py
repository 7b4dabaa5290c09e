"""The `DT_*` and `FORMAT_*` numbers, for the flags that give operands their types by name."""

from collections.abc import Sequence

from archpp.ascend.type_names import type_numbers
from archpp.engine.lexer import WORD
from archpp.targets.target import MacroFlags


def with_type_numbers(flags: MacroFlags, vary: Sequence[str]) -> MacroFlags:
    """`-DORIG_DTYPE_X=DT_INT8` means a number even in a header that leaves `DT_INT8` to its includer."""
    numbers = type_numbers()
    given = (word for text in (*(body or "" for _, body in flags), *vary) for word in WORD.findall(text))
    if numbers.items() <= dict(flags).items() or numbers.keys().isdisjoint(given):
        return flags
    return (*numbers.items(), *flags)
