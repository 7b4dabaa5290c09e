"""The values of a template field: an ordered list that may be far too long to write out."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from archpp.wording import first_few

_MOST_SHOWN = 8


class _Run(NamedTuple):
    start: int
    stop: int
    position: int
    """Where `start` stands in the list."""


class Values:
    def __init__(self, ranges: Iterable[range] = ()) -> None:
        self.ranges = [each for each in ranges if each]
        *self._positions, self.count = [0, *accumulate(each.stop - each.start for each in self.ranges)]
        self._ascending = sorted(
            _Run(each.start, each.stop, position)
            for each, position in zip(self.ranges, self._positions, strict=True)
        )

    @classmethod
    def listing(cls, numbers: Iterable[int]) -> "Values":
        return cls(range(number, number + 1) for number in numbers)

    def at(self, position: int) -> int:
        index = bisect_right(self._positions, position) - 1
        return self.ranges[index].start + position - self._positions[index]

    def position_of(self, value: int) -> int | None:
        holder = self._holder(value)
        return holder.position + value - holder.start if holder else None

    def __contains__(self, value: int) -> bool:
        return self._holder(value) is not None

    def first_repeat(self) -> int | None:
        neighbours = pairwise(self._ascending)
        return next((later.start for earlier, later in neighbours if later.start < earlier.stop), None)

    def first_outside(self, other: "Values") -> int | None:
        for each in self.ranges:
            value = each.start
            while value < each.stop:
                holder = other._holder(value)
                if not holder:
                    return value
                value = holder.stop
        return None

    def __str__(self) -> str:
        shown = [
            str(each.start) if each.stop == each.start + 1 else f"{each.start} to {each.stop - 1}"
            for each in self.ranges
        ]
        return first_few(shown, _MOST_SHOWN)

    def _holder(self, value: int) -> _Run | None:
        index = bisect_right(self._ascending, value, key=lambda run: run.start) - 1
        return self._ascending[index] if index >= 0 and value < self._ascending[index].stop else None


def sharing(lists: Sequence[Values]) -> list[int]:
    """For each list, a mask of the lists that have a value in common with it."""
    cuts = sorted({edge for values in lists for each in values.ranges for edge in (each.start, each.stop)})
    segments = [
        [
            segment
            for each in values.ranges
            for segment in range(bisect_left(cuts, each.start), bisect_left(cuts, each.stop))
        ]
        for values in lists
    ]
    holders = [0] * len(cuts)
    for index, covered in enumerate(segments):
        for segment in covered:
            holders[segment] |= 1 << index
    masks = [0] * len(lists)
    for index, covered in enumerate(segments):
        for segment in covered:
            masks[index] |= holders[segment]
    return masks
