"""The C++ constants that keys are written with."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial

from archpp.ascend.language import ASCEND_C
from archpp.ascend.tiling.numerals import meaning
from archpp.engine.source import Source
from archpp.syntax.cpp.constants import DeclaredValue, declarations_of


class Constants(Mapping[str, int]):
    """The names whose declarations all give one plain value. Nothing is parsed until one is asked for."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources
        self._value = cache(partial(_agreed_value, sources))

    def is_declared(self, name: str) -> bool:
        """Whether it is a constant somewhere, whatever its value."""
        return any(each.is_constant for each in _declarations(self._sources, name))

    def __getitem__(self, name: str) -> int:
        if (value := self._value(name)) is None:
            raise KeyError(name)
        return value

    def __iter__(self) -> Iterator[str]:
        words = set().union(*(source.words(0, len(source.code)) for source in self._sources))
        return filter(self.__contains__, words)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _agreed_value(sources: Sequence[Source], name: str) -> int | None:
    values = (meaning(each.initialiser, {}) for each in _declarations(sources, name))
    first = next(values, None)
    return first if first is not None and all(value == first for value in values) else None


def _declarations(sources: Sequence[Source], name: str) -> Iterator[DeclaredValue]:
    return (each for source in sources for each in declarations_of(name, source, ASCEND_C))
