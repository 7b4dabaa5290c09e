"""The effects of large headers, kept for all the builds of a run. The toolkit's are kept on disk too."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from random import randrange

from archpp.engine.dialect import Dialect
from archpp.engine.effects import Effect
from archpp.engine.includes import Header, IncludeFinder
from archpp.engine.stored_effects import Decoder, Encoder, Unstorable
from archpp.workspace.cache import Cache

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
