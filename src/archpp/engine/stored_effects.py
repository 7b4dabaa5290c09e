"""Effects as plain data for the cache on disk, and back."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from archpp.engine.dialect import Dialect
from archpp.engine.effects import Effect
from archpp.engine.facts import Diagnostic, Kind
from archpp.engine.lexer import Token
from archpp.engine.limits import LimitExceeded
from archpp.engine.macro import Macro, Part, parse_define
from archpp.engine.site import BUILT_IN
from archpp.engine.source import Place, Source, SourceCache
from archpp.engine.table import Binding
from archpp.workspace.inputs import Inputs

Origin = tuple[str, int, str]
"""A macro's real path, the offset of its name, and its definition."""

_BUILT_IN = {macro.name: macro for macro in BUILT_IN}


class Unstorable(Exception):  # noqa: N818 - control flow, not an error
    """The effect holds something that has no plain form, such as a stack of pushed macros."""


class StoredMacro(Macro):
    """It is parsed when it is first used, and its file is read only to show where it stands.

    It equals the macro that reading the file gives.
    """

    is_built_in = False

    def __init__(self, name: str, origin: Origin, sources: SourceCache, dialect: Dialect) -> None:
        self.name, self.origin, self._sources, self._dialect = name, origin, sources, dialect

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Macro) and other.name == self.name and _origin(other) == self.origin

    __hash__ = Macro.__hash__

    @property
    def definition(self) -> str:
        return self.origin[2]

    @cached_property
    def parameters(self) -> tuple[str, ...] | None:  # type: ignore[override]
        return self._parsed.parameters

    @cached_property
    def variadic(self) -> bool:  # type: ignore[override]
        return self._parsed.variadic

    @cached_property
    def body(self) -> Sequence[Token]:  # type: ignore[override]
        return self._parsed.body

    @cached_property
    def parts(self) -> Sequence[Part]:  # type: ignore[override]
        return self._parsed.parts

    @cached_property
    def place(self) -> Place | None:  # type: ignore[override]
        path, start, _ = self.origin
        try:
            return Place(self._sources.load(path, self._dialect), start, start + len(self.name))
        except (OSError, LimitExceeded):  # The file has gone since the run began.
            return self._parsed.place

    @cached_property
    def _parsed(self) -> Macro:
        source = Source(self.origin[0], f"#define {self.definition}", self._dialect)
        return parse_define(source, source.directives[0])


def _origin(macro: Macro) -> Origin | None:
    if isinstance(macro, StoredMacro):
        return macro.origin
    place = macro.place
    return (place.source.real_path, place.start, macro.definition) if place else None


class Encoder:
    """A macro is stored as a list, and the table's other values as they are."""

    def __init__(self) -> None:
        self._paths: dict[str, int] = {}

    def effect(self, effect: Effect) -> list[Any]:
        """Raises `Unstorable`."""
        if effect.includes:
            raise Unstorable
        return [
            effect.mask,
            " ".join(name for name in effect.unbound if " " not in name),
            [name for name in effect.unbound if " " in name],
            list(effect.tested.items()),
            {name: self._binding(binding) for name, binding in effect.used.items()},
            {name: self._binding(change) for name, change in effect.changes.items()},
            [self._diagnostic(each) for each in effect.diagnostics],
            effect.files,
            sorted(effect.sought),
            effect.shadowed_by,
            list(self._paths),
        ]

    def _binding(self, binding: Binding) -> list[Any]:
        return [(mask, self._value(value)) for mask, value in binding]

    def _value(self, value: object) -> Any:
        if isinstance(value, Macro):
            if origin := _origin(value):
                return self._paths.setdefault(origin[0], len(self._paths)), *origin[1:]
            return []
        if value is None or isinstance(value, int):
            return value
        raise Unstorable

    def _diagnostic(self, it: Diagnostic) -> list[Any]:
        macros = [*it.chain, it.earlier] if it.earlier else it.chain
        if any(each.place and each.place.source.real_path.startswith("<") for each in macros):
            raise Unstorable  # It is in no file.
        place = it.place.source.real_path, it.place.start, it.place.end
        named = [(each.name, self._value(each)) for each in macros]
        return [it.kind, place, it.message, it.mask, named, len(it.chain), it.undefined_call]


class Decoder:
    def __init__(self, sources: SourceCache, dialect: Dialect) -> None:
        self._sources = sources
        self._dialect = dialect
        self._paths: list[str] = []

    def effect(self, plain: list[Any], inputs: Inputs) -> Effect:
        mask, words, phrases, tested, used, changes, diagnostics, files, sought, shadowed_by, self._paths = (
            plain
        )
        return Effect(
            mask,
            {*filter(None, words.split(" ")), *phrases},
            dict(tested),
            self._bindings(used),
            self._bindings(changes),
            [self._diagnostic(each) for each in diagnostics],
            [],
            files,
            frozenset(sought),
            shadowed_by,
            inputs,
        )

    def _bindings(self, plain: dict[str, Any]) -> dict[str, Binding]:
        return {
            name: tuple([(mask, self._value(name, value)) for mask, value in entries])
            for name, entries in plain.items()
        }

    def _value(self, name: str, plain: Any) -> Any:
        if not isinstance(plain, list):
            return plain
        if not plain:
            return _BUILT_IN[name]
        return StoredMacro(name, (self._paths[plain[0]], plain[1], plain[2]), self._sources, self._dialect)

    def _diagnostic(self, plain: list[Any]) -> Diagnostic:
        kind, (path, start, end), message, mask, named, chain_length, undefined_call = plain
        macros = [self._value(*each) for each in named]
        place = Place(self._sources.load(path, self._dialect), start, end)
        earlier = macros.pop() if len(macros) > chain_length else None
        return Diagnostic(Kind(kind), place, message, mask, tuple(macros), earlier, undefined_call)
