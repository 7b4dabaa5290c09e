"""Tell whether one name is plainly a slip for another."""

import re
from collections.abc import Collection
from functools import lru_cache

_SHORTEST = 4
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def meant(name: str, known: Collection[str], loosely: bool = False) -> str | None:
    """The nearest of the known names. `loosely` allows a word more or less, as in `pool` for `poolMem`."""
    lengths, is_capital = {len(name) - 1, len(name), len(name) + 1}, name[0].isupper()
    as_long = [each for each in known if len(each) in lengths]
    near = [each for each in as_long if each[:1].isupper() == is_capital and _is_typo(name, each)]
    if loosely and not near:
        near = [each for each in known if each[:1].isupper() == is_capital and _differs_by_a_word(name, each)]
    return min(near, key=lambda each: (abs(len(each) - len(name)), each), default=None)


@lru_cache(maxsize=65536)
def _is_typo(one: str, other: str) -> bool:
    """A letter is added, changed or swapped with the next. Names that differ in a digit are of one family."""
    if one == other or max(len(one), len(other)) < _SHORTEST:
        return False
    if one.lower() == other.lower():
        return True
    start = _shared(one, other)
    end = _shared(one[start:][::-1], other[start:][::-1])
    left, right = one[start : len(one) - end], other[start : len(other) - end]
    is_swap = len(left) == 2 and left == right[::-1]
    return (is_swap or max(len(left), len(right)) == 1) and not any(map(str.isdigit, left + right))


def _shared(one: str, other: str) -> int:
    """The length of their common start."""
    differences = (index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differences, min(len(one), len(other)))


def _differs_by_a_word(name: str, known: str) -> bool:
    """A word in front of a known name makes another, as `blockSize` is no slip for `size`."""
    written, full = _parts(name), _parts(known)
    is_near = written in (full, full[:-1], full[1:]) or written[:-1] == full
    return name != known and is_near and min(len("".join(written)), len("".join(full))) > 2


@lru_cache(maxsize=65536)
def _parts(name: str) -> list[str]:
    return [part.lower() for part in _PART.findall(name)]
