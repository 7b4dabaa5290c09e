"""Sets of targets. Each is an `int` with one bit for each target."""

from collections.abc import Iterable
from functools import reduce
from operator import or_


def lowest(mask: int) -> int:
    """The first target alone, which stands for the others wherever they agree."""
    return mask & -mask


def union(masks: Iterable[int]) -> int:
    return reduce(or_, masks, 0)


def split(mask: int, dividers: Iterable[int]) -> list[int]:
    """The sets of targets that no divider tells apart, in the order of their first targets."""
    groups = [mask] if mask else []
    for divider in set(dividers):
        groups = [part for group in groups for part in (group & divider, group & ~divider) if part]
    return sorted(groups, key=lowest)
