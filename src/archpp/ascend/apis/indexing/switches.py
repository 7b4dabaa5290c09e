"""Tell a body that a build's switch empties, such as a debugging aid, from one that a chip lacks."""

import re
from collections.abc import Mapping

from archpp.ascend.apis.indexing.functions import Function
from archpp.engine.facts import Unit
from archpp.engine.masks import union


class Switches:
    def __init__(self, unit: Unit, chips: Mapping[str, int]) -> None:
        self._unit = unit
        self._chips = chips

    def emptying(self, function: Function) -> int:
        """The targets that a branch of the body is written for, but that a further condition keeps out."""
        first, last = function.place_in_body(0), function.place_in_body(len(function.body or " ") - 1)
        source, switched = first.source, 0
        for branch in (each for each in source.directives if first.start < each.start < last.start):
            declined = self._unit.tested.get(branch, 0) & ~self._unit.taken.get(branch, 0)
            is_nested = branch.parent is not None and first.start < branch.parent.start
            named = re.findall(r"==\s*(\d+)", source.line_code(branch))
            is_switch = is_nested and not named
            switched |= declined & (-1 if is_switch else union(self._chips.get(arch, 0) for arch in named))
        return switched
