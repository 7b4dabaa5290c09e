"""The values that a definition computes with.

Numbers, strings, sequences and maps are Python's own. An enumerator such as `ge::DT_FLOAT` is its name, and
a pair or a struct is the list of its members.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

Value = Any
MOST_ITEMS = 20_000


class NotUnderstoodError(Exception):
    def __init__(self, reason: str, node: Node | None = None) -> None:
        super().__init__(reason)
        self.node = node
        """Where the reading stopped. The innermost expression that the error passes through fills it in."""


class Position(NamedTuple):
    """An iterator into a sequence."""

    items: list[Value]
    offset: int

    def up_to(self, end: Position) -> list[Value]:
        return self.items[self.offset : end.offset]


def copied(value: Value) -> Value:
    if isinstance(value, list):
        _counted(value)
        return [copied(item) for item in value]
    return value if isinstance(value, int | str | Position) or callable(value) else deepcopy(value)


def _counted(items: list[Value]) -> int:
    """A list that is appended to itself doubles each time."""
    return bounded(sum(1 + _counted(item) if isinstance(item, list) else 1 for item in items))


def bounded(size: int) -> int:
    if size > MOST_ITEMS:
        raise NotUnderstoodError(f"a list is past the limit of {MOST_ITEMS:,} items")
    return size


def sequence(*arguments: Value) -> list[Value]:
    """What the constructors of `std::vector` give, as do `assign` and `insert`."""
    match arguments:
        case ():
            return []
        case (Position() as first, Position() as last):
            return first.up_to(last)
        case (list(items), Position() as last):
            return items[: last.offset]
        case (list(items),):
            return list(items)
        case (int(count),):
            return [0] * bounded(count)
        case (int(count), item):
            return [item] * bounded(count)
    raise NotUnderstoodError("this way to fill a list is not known")


def braced(items: list[Value]) -> list[Value]:
    """Braces call a constructor if what they hold cannot be a list of enumerators."""
    match items:
        case [list()] | [int(), str()] | [Position(), Position()]:
            return sequence(*items)
    return items


def _insert(items: list[Value], at: Position, *what: Value) -> None:
    is_single = len(what) == 1 and not isinstance(what[0], list)
    items[at.offset : at.offset] = what if is_single else sequence(*what)
    bounded(len(items))


def _assign(items: list[Value], *what: Value) -> None:
    items[:] = sequence(*what)


def _resize(items: list[Value], size: int, item: Value = 0) -> None:
    items[:] = items[:size] + [item] * (bounded(size) - len(items))


def _append(items: list[Value], item: Value) -> None:
    items.append(copied(item))


def _transform(first: Position, last: Position, to: Position, function: Callable[[Value], Value]) -> None:
    results = [function(item) for item in first.up_to(last)]
    to.items[to.offset : to.offset + len(results)] = results


def _begin(items: list[Value]) -> Position:
    return Position(items, 0)


def _end(items: list[Value] | dict[Value, Value]) -> Position | None:
    """A map's `find` gives a pair, or this None."""
    return None if isinstance(items, dict) else Position(items, len(items))


def _compare(one: str, other: str) -> int:
    return (one > other) - (one < other)


METHODS: dict[str, Callable[..., Value]] = {
    "assign": _assign,
    "at": lambda items, index: items[index],
    "back": lambda items: items[-1],
    "begin": _begin,
    "c_str": str,
    "cbegin": _begin,
    "cend": _end,
    "clear": lambda items: items.clear(),
    "compare": _compare,
    "count": lambda items, key: int(key in items),
    "emplace_back": _append,
    "empty": lambda items: not items,
    "end": _end,
    "fill": lambda items, item: _assign(items, len(items), item),
    "find": lambda pairs, key: [key, pairs[key]] if key in pairs.keys() else None,  # noqa: SIM118
    "front": lambda items: items[0],
    "insert": _insert,
    "push_back": _append,
    "reserve": lambda items, size: None,
    "resize": _resize,
    "size": len,
}
"""Of the standard containers and strings."""

FUNCTIONS: dict[str, Callable[..., Value]] = {
    "back_inserter": _end,
    "begin": _begin,
    "end": _end,
    "for_each": lambda first, last, function: [function(item) for item in first.up_to(last)],
    "make_pair": lambda *members: list(members),
    "make_tuple": lambda *members: list(members),
    "move": lambda value: value,
    "size": len,
    "static_cast": lambda value: value,
    "strcmp": _compare,
    "string": str,
    "to_string": str,
    "transform": _transform,
    "vector": sequence,
}
"""Of the standard library."""


def iterated(value: Value) -> Sequence[Value]:
    return [list(pair) for pair in sorted(value.items())] if isinstance(value, dict) else list(value)
