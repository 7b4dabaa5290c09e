"""How a walk came to each of the project's headers, so that one can be walked again from just there."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from archpp.engine.facts import Entrance, Include, Unit


class Includer:
    """Of a unit that recorded its entrances."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit

    def entrances(self, real_path: str, mask: int) -> list[Entrance]:
        return [each for each in self._unit.entrances.get(real_path, ()) if each.mask & mask]

    def background(self, own: Sequence[Include], entrance: Entrance) -> list[Include]:
        """The includes that bear on a header, but that its walk does not meet since they came earlier.

        They lead to it, lie behind its own, were not found, or are the toolkit's.
        """
        outside = [each for index, each in self._outside.values() if index < entrance.includes]
        leading = [self._between[pair] for pair in pairwise(entrance.open_files) if pair in self._between]
        return [*leading, *outside, *self._behind(own, entrance)]

    def _behind(self, own: Sequence[Include], entrance: Entrance) -> Iterator[Include]:
        seen = {None, *entrance.open_files, *(each.place.source.real_path for each in own)}
        waiting = [each.real_path for each in own]
        while waiting:
            if (path := waiting.pop()) not in seen:
                seen.add(path)
                yield from (includes := self._written_in.get(path, ()))
                waiting += (each.real_path for each in includes)

    @cached_property
    def _written_in(self) -> dict[str | None, list[Include]]:
        written: dict[str | None, list[Include]] = {}
        for include in self._unit.includes:
            written.setdefault(include.place.source.real_path, []).append(include)
        return written

    @cached_property
    def _between(self) -> dict[tuple[str | None, str], Include]:
        """By the real paths of the included file and of its includer."""
        return {(each.real_path, each.place.source.real_path): each for each in reversed(self._unit.includes)}

    @cached_property
    def _outside(self) -> dict[str, tuple[int, Include]]:
        """The first with each spelling."""
        first: dict[str, tuple[int, Include]] = {}
        for index, include in enumerate(self._unit.includes):
            if include.toolkit or not include.real_path:
                first.setdefault(include.spelling, (index, include))
        return first
