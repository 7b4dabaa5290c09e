"""Two kinds of macro call in the SDK that expand to nothing, and that the index must not lose."""

import re
from collections import defaultdict
from collections.abc import Mapping

from archpp.ascend.apis.indexing.steps import NEVER_HOLDS, REFUSAL
from archpp.ascend.ubuf.marks import read_mark
from archpp.engine.facts import Expansion, Unit
from archpp.engine.lexer import Token
from archpp.engine.source import Place, Source

_FAILING_CALL = re.compile(rf"\w+\s*\({NEVER_HOLDS}")
_SEMICOLON = re.compile(r"\s*;")


def keep_refusals(unit: Unit) -> None:
    """On the device an assertion expands to nothing, and the one sign of a stub would be lost with it."""
    for span in unit.spans:
        code = span.source.code
        for expansion in span.expansions:
            if _FAILING_CALL.match(code, expansion.start, expansion.end) and _may_assert(expansion):
                ending = [] if _SEMICOLON.match(code, expansion.end) else [Token(";")]
                expansion.tokens = [Token(REFUSAL), *ending]


def _may_assert(expansion: Expansion) -> bool:
    return not expansion.tokens or expansion.tokens[0].text in ("do", "if")


class Marks:
    """The reserved-UBUF marks, by the start of the statement that each stands in."""

    def __init__(self, unit: Unit, chips: Mapping[str, int]) -> None:
        self._banned: dict[Source, dict[int, int]] = defaultdict(lambda: defaultdict(int))
        for call in unit.calls:
            named = sum(chips.get(arch, 0) for arch in set(read_mark(call.expanded).arches))
            self._banned[call.place.source][_statement_start(call.place)] |= named & call.mask

    def banning(self, name: Place) -> int:
        marks = self._banned.get(name.source)
        return marks.get(_statement_start(name), 0) if marks else 0


def _statement_start(place: Place) -> int:
    return max(place.source.code.rfind(end, 0, place.start) for end in ";{}") + 1
