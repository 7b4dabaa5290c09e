"""The definitions that a name may have at one place in a file."""

from collections.abc import Sequence
from enum import Enum
from itertools import accumulate

from archpp.engine.macro import Macro


class Open(Enum):
    OPEN = "open"


OPEN = Open.OPEN
"""Undefined, or defined as any one operand."""

Definition = Macro | Open | None
"""None is undefined."""

Possibilities = tuple[Definition, ...]
"""Empty if there are too many to follow."""


def distinct(definitions: Sequence[Definition]) -> Possibilities:
    """Drop repeats and, if `OPEN` is among the definitions, those that it stands for."""
    kept: dict[object, Definition] = {OPEN: OPEN} if OPEN in definitions else {}
    for each in definitions:
        if not (OPEN in kept and _is_one_operand(each)):
            kept.setdefault((each.signature, each.text) if isinstance(each, Macro) else each, each)
    return tuple(kept.values())


def blurred(possibilities: Possibilities) -> Possibilities:
    """Fewer possibilities that cover these. Only one that could regroup a condition is still told apart."""
    return distinct((OPEN, *possibilities)) if len(possibilities) > 1 else possibilities


def _is_one_operand(definition: Definition) -> bool:
    if not isinstance(definition, Macro):
        return True
    texts = [token.text for token in definition.body]
    if definition.parameters is not None or not texts:
        return False
    if len(texts) == 1:
        return texts[0][0].isdigit() or texts[0] in ("true", "false")
    *inside, last = accumulate((text == "(") - (text == ")") for text in texts)
    return min(inside) > 0 and last == 0
