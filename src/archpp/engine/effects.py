"""What including a header does, in a form that serves any numbering of targets.

Targets never influence one another. So a target of a new walk may take over the result of any earlier target
that came to the header with the same macros, as far as the header looked at them. The builds of one kernel
differ only in macros that the SDK does not read, so hundreds of them map to the few chips that were walked.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import repeat
from random import randrange
from typing import Any

from archpp.engine.dialect import Dialect
from archpp.engine.facts import Diagnostic, Include, Kind, Unit
from archpp.engine.includes import Header, IncludeFinder
from archpp.engine.lexer import Token
from archpp.engine.limits import LimitExceeded
from archpp.engine.macro import Macro, Part, parse_define
from archpp.engine.site import BUILT_IN, Context
from archpp.engine.source import Place, Source, SourceCache
from archpp.engine.table import Binding, Bindings, bound_on, partition, rebind
from archpp.workspace.cache import Cache
from archpp.workspace.inputs import Inputs

Pairing = list[tuple[int, int]]
"""Sets of an effect's own targets, each with the walk's targets that would fare as its lowest did."""


@dataclass(slots=True)
class Effect:
    """Its masks are in the numbering of the walk that made it."""

    mask: int
    unbound: set[str]
    """The names that it looked at, and that no target had."""
    tested: dict[int, list[str]]
    """Those of which it mattered only whether they were defined, by the targets that had them."""
    used: dict[str, Binding]
    """Those whose values mattered."""
    changes: dict[str, Binding]
    """New values, for just the targets that got one. None stands for `#undef`."""
    diagnostics: list[Diagnostic]
    includes: list[Include]
    files: int
    sought: frozenset[str]
    """The includes that it looked for along the search path."""
    shadowed_by: str
    """What `IncludeFinder.shadowing` said of those."""
    inputs: Inputs

    def pairing(self, mask: int, bindings: Bindings) -> Pairing:
        for name in bindings.keys() & self.unbound:
            if not (mask := mask & ~bound_on(bindings[name])):
                return []
        pairs = [(self.mask, mask)]
        for held, names in self.tested.items():
            for now in _distinct_masks(names, bindings) if pairs else ():
                pairs = _narrowed(pairs, [(held, now), (~held, ~now)])
        for name, before in self.used.items() if pairs else ():
            now_held = list(partition(bindings.get(name, ()), mask))
            alike = [
                (old, new) for old, was in partition(before, self.mask) for new, it in now_held if was == it
            ]
            pairs = _narrowed(pairs, alike)
        return pairs

    def replay(self, pairs: Pairing, context: Context, unit: Unit) -> None:
        table, lifted = context.table, _Lifted(pairs)
        bindings = table.bindings
        looked_at = [*self.unbound, *self.used, *(name for names in self.tested.values() for name in names)]
        table.log += [(name, bindings.get(name, ())) for name in looked_at]
        table.used += self.used
        for name, change in self.changes.items():
            if len(change) == 1 and name in self.unbound and name not in bindings:
                if targets := lifted[change[0][0]]:
                    bindings[name] = ((targets, change[0][1]),)
                continue
            for held, value in change:
                if lifted[held]:
                    table.store(name, rebind(bindings.get(name, ()), lifted[held], value))
        context.steps += len(self.changes)
        context.budget.tokens += len(looked_at)
        context.sought += self.sought
        context.report(*[replace(it, mask=lifted[it.mask]) for it in self.diagnostics if lifted[it.mask]])
        unit.includes += [replace(it, mask=lifted[it.mask]) for it in self.includes if lifted[it.mask]]


def _distinct_masks(names: Sequence[str], bindings: Bindings) -> set[int]:
    """The sets of targets on which some names are bound. There are hundreds, nearly all with one entry."""
    found = map(bindings.get, names, repeat(()))
    return {each[0][0] if len(each) == 1 else bound_on(each) for each in found}


def _narrowed(pairs: Pairing, alike: Pairing) -> Pairing:
    return [(old & was, new & now) for old, new in pairs for was, now in alike if old & was and new & now]


class _Lifted(dict[int, int]):
    """From an effect's masks to the walk's."""

    def __init__(self, pairs: Pairing) -> None:
        self._pairs = [(old & -old, new) for old, new in pairs]

    def __missing__(self, mask: int) -> int:
        self[mask] = lifted = sum(new for old, new in self._pairs if old & mask)
        return lifted


def difference(before: Binding, after: Binding, mask: int) -> Binding:
    """The entries that turn one binding into the other."""
    change, earlier = [], dict(partition(before, mask))
    for targets, value in partition(after, mask):
        if targets in earlier and earlier[targets] == value:
            continue
        if changed := targets & ~sum(held for held, was in earlier.items() if was == value):
            change.append((changed, value))
    return tuple(change)


# Effects as plain data for the cache on disk, and back.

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
    """A macro is stored as a list, and the table's other values as they are.

    Paths and masks are stored once, and referred to by index. Masks are in hexadecimal, because Python
    refuses to write a decimal of more than 4,300 digits.
    """

    def __init__(self) -> None:
        self._paths: dict[str, int] = {}
        self._masks: dict[int, int] = {}

    def effect(self, effect: Effect) -> list[Any]:
        """Raises `Unstorable`."""
        if effect.includes:
            raise Unstorable
        return [
            self._mask(effect.mask),
            " ".join(name for name in effect.unbound if " " not in name),
            [name for name in effect.unbound if " " in name],
            [(self._mask(mask), names) for mask, names in effect.tested.items()],
            {name: self._binding(binding) for name, binding in effect.used.items()},
            {name: self._binding(change) for name, change in effect.changes.items()},
            [self._diagnostic(each) for each in effect.diagnostics],
            effect.files,
            sorted(effect.sought),
            effect.shadowed_by,
            (list(self._paths), list(map(hex, self._masks))),
        ]

    def _mask(self, mask: int) -> int:
        return self._masks.setdefault(mask, len(self._masks))

    def _binding(self, binding: Binding) -> list[Any]:
        return [(self._mask(mask), self._value(value)) for mask, value in binding]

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
        return [it.kind, place, it.message, self._mask(it.mask), named, len(it.chain), it.undefined_call]


class Decoder:
    def __init__(self, sources: SourceCache, dialect: Dialect) -> None:
        self._sources = sources
        self._dialect = dialect
        self._paths: list[str] = []
        self._masks: list[int] = []

    def effect(self, plain: list[Any], inputs: Inputs) -> Effect:
        mask, words, phrases, tested, used, changes, diagnostics, files, sought, shadowed_by, tables = plain
        self._paths, self._masks = tables[0], [int(each, 16) for each in tables[1]]
        return Effect(
            self._masks[mask],
            {*filter(None, words.split(" ")), *phrases},
            {self._masks[held]: names for held, names in tested},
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
            name: tuple([(self._masks[mask], self._value(name, value)) for mask, value in entries])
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
        return Diagnostic(
            Kind(kind), place, message, self._masks[mask], tuple(macros), earlier, undefined_call
        )


# The effects of large headers, kept for all the builds of a run. The toolkit's are kept on disk too.

_SLOTS = 24
"""A header has an effect for each way in which it was entered, up to so many."""
_MOST_NAMES_KEPT = 1_000_000
"""About 150 MB. Past that the memory starts afresh."""


@dataclass
class _Shelf:
    """The effects of one header."""

    key: str
    effects: dict[int, Effect] = field(default_factory=dict)
    loaded: int = 0
    """How many slots have been looked for on disk."""


@dataclass
class _Memory:
    shelves: dict[tuple[Header, Dialect, str], _Shelf] = field(default_factory=dict)
    names: int = 0


class SharedEffects:
    def __init__(self, cache: Cache | None = None, sibling: "SharedEffects | None" = None) -> None:
        self._cache = cache if cache and cache.enabled else None
        self._memory: _Memory = sibling._memory if sibling else _Memory()

    def of(self, header: Header, dialect: Dialect, finder: IncludeFinder) -> Iterator[Effect]:
        """Those that the files still bear out. The disk is read only as far as the caller goes."""
        shelf = self._shelf(header, dialect, finder)
        for slot, effect in list(shelf.effects.items()):
            if finder.workspace.holds(effect.inputs):
                yield effect
            else:
                self._put(shelf, slot, None)
        while self._cache and header.toolkit and shelf.loaded < _SLOTS:
            if not (kept := self._cache.load(f"{shelf.key} {shelf.loaded}")):
                shelf.loaded = _SLOTS
                return
            shelf.loaded += 1
            if shelf.loaded - 1 not in shelf.effects and finder.workspace.holds(kept[1]):
                self._put(shelf, shelf.loaded - 1, effect := Decoder(finder.sources, dialect).effect(*kept))
                yield effect

    def add(self, header: Header, dialect: Dialect, finder: IncludeFinder, effect: Effect) -> None:
        if self._memory.names > _MOST_NAMES_KEPT:
            self._memory.shelves, self._memory.names = {}, 0
        shelf = self._shelf(header, dialect, finder)
        slot = next((slot for slot in range(_SLOTS) if slot not in shelf.effects), randrange(_SLOTS))
        if self._cache and header.toolkit:
            try:
                plain = Encoder().effect(effect)
            except Unstorable:
                slot = -randrange(1, _SLOTS)  # The slots on disk must leave no gap.
            else:
                self._cache.share(effect.inputs)
                self._cache.save(f"{shelf.key} {slot}", plain, effect.inputs)
        self._put(shelf, slot, effect)

    def _shelf(self, header: Header, dialect: Dialect, finder: IncludeFinder) -> _Shelf:
        key = header, dialect, finder.toolkit_layout if header.toolkit else finder.layout
        if key not in self._memory.shelves:
            self._memory.shelves[key] = _Shelf(f"effect {key}" if header.toolkit else "")
        return self._memory.shelves[key]

    def _put(self, shelf: _Shelf, slot: int, effect: Effect | None) -> None:
        if earlier := shelf.effects.pop(slot, None):
            self._memory.names -= len(earlier.unbound)
        if effect:
            shelf.effects[slot] = effect
            self._memory.names += len(effect.unbound)
