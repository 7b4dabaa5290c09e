"""Which macros a target fixes, as defined or as undefined."""

import re
from collections.abc import Iterable

from archpp.ascend.platform import target_macros
from archpp.ascend.targets import MODE_MACROS, Target
from archpp.engine.dialect import Dialect
from archpp.engine.macro import Macro
from archpp.engine.preprocessor import parse_definition
from archpp.generate.specialize.definitions import OPEN, Definition
from archpp.project.settings import Settings

_FAMILY = re.compile(r"__DAV_([A-Z]\d+)_")


class FixedMacros:
    def __init__(self, target: Target, settings: Settings, dialect: Dialect) -> None:
        self.target = target
        known = target_macros(settings.table)
        if not settings.modes:
            known = known.difference(*MODE_MACROS.values())
        self.flags = (*target.macros, *settings.flags.macros, *target.varied)
        """The fixed macros as the engine takes them, less those that are undefined anyway."""
        self._macros: dict[str, Macro | None] = dict.fromkeys(known)
        self._macros.update(parse_definition(*flag, dialect) for flag in self.flags)
        self._foreign_families = _families(known) - _families(name for name, _ in target.macros)

    def __getitem__(self, name: str) -> Definition:
        if name in self._macros:
            return self._macros[name]
        # The table lacks some of a chip's macros, such as __DAV_M200_VEC__. No other chip has those either.
        family = _FAMILY.match(name)
        return None if family and family[1] in self._foreign_families else OPEN

    def __contains__(self, name: str) -> bool:
        return self[name] is not OPEN

    def contradicts(self, name: str, definition: Definition) -> bool:
        fixed = self[name]
        if isinstance(fixed, Macro) and isinstance(definition, Macro):
            return not fixed.same_as(definition)
        return fixed is not OPEN and fixed is not definition


def _families(names: Iterable[str]) -> set[str]:
    return {match[1] for match in map(_FAMILY.match, names) if match}
