"""Which macros a target fixes, as defined or as undefined."""

from archpp.engine.dialect import Dialect
from archpp.engine.lexer import WORD
from archpp.engine.macro import Macro
from archpp.engine.preprocessor import parse_definition
from archpp.project.settings import Settings
from archpp.specialize.definitions import OPEN, Definition
from archpp.targets.target import MacroFlags, Target


class FixedMacros:
    def __init__(self, target: Target, settings: Settings, dialect: Dialect) -> None:
        self.target = target
        self._platform = platform = settings.platform
        known = platform.target_macros if settings.modes else platform.target_macros - platform.mode_macros
        given = (*settings.flags.macros, *target.varied)
        # A flag that gives a type by its name means that type's number, and so do the tests of it.
        numbers = platform.named_numbers()
        names_a_number = any(word in numbers for _, body in given for word in WORD.findall(body or ""))
        self.flags: MacroFlags = (*target.macros, *(numbers.items() if names_a_number else ()), *given)
        """The fixed macros as the engine takes them, less those that are undefined anyway."""
        self._macros: dict[str, Macro | None] = dict.fromkeys(known)
        self._macros.update(parse_definition(*flag, dialect) for flag in self.flags)

    def __getitem__(self, name: str) -> Definition:
        if name in self._macros:
            return self._macros[name]
        return None if self._platform.is_foreign_macro(name, self.target) else OPEN

    def __contains__(self, name: str) -> bool:
        return self[name] is not OPEN

    def contradicts(self, name: str, definition: Definition) -> bool:
        fixed = self[name]
        if isinstance(fixed, Macro) and isinstance(definition, Macro):
            return not fixed.same_as(definition)
        return fixed is not OPEN and fixed is not definition
