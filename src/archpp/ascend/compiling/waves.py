"""Compile a large kernel a little at a time. The first waves show how costly the rest is.

Entries that clang reads together share most of their instantiations, so a wave is as large as is safe. While
the whole kernel seems too costly, waves stay small and are taken from all over, since they may be its sample.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from archpp.ascend.compiling.groups import Group
from archpp.ascend.tiling.extraction import Key
from archpp.compiler.unit import UNIT_TREE_BYTES

_FIRST_WAVE, _SMALL_WAVE, _LARGEST_WAVE = 12, 48, 192
"""In entries. A kernel with no more than a small wave is compiled at once."""
_MOST_TREE_BYTES = 1000 * 2**20
"""Of syntax trees, for the rest of one kernel on one chip. They take about half a minute to make and read."""
_SAMPLE_TREE_BYTES = 100 * 2**20
"""So much is compiled of a kernel that passes that limit."""
_GOLDEN_RATIO = 0.6180339887
"""It orders a list so that every start has items from all over, whatever periods the list has."""


class _Share(NamedTuple):
    """Some template keys of a group, or a whole group that has none."""

    number: int
    group: Group
    keys: Sequence[Key]

    @property
    def size(self) -> int:
        return len(self.keys) or 1


class Waves:
    """Of the groups of one chip. Sizes count how often the entry function is compiled."""

    def __init__(self, groups: Sequence[Group]) -> None:
        starts = ((group, at) for group in groups for at in range(0, group.size, _SMALL_WAVE))
        self._waiting = [
            _Share(number, group, group.template_keys[start : start + _SMALL_WAVE])
            for number, (group, start) in enumerate(starts)
        ]
        self.total = sum(group.size for group in groups)
        self.done = 0
        self.entry_bytes = 0
        """The size of the syntax tree for each entry of the last wave."""
        self._tree_bytes = self._last_size = 0
        self._room = _FIRST_WAVE if self.total > _SMALL_WAVE else _SMALL_WAVE

    @property
    def waiting(self) -> list[Group]:
        return [share.group for share in self._waiting]

    @property
    def is_too_costly(self) -> bool:
        return self._tree_bytes * (self.total - self.done) > _MOST_TREE_BYTES * self.done

    @property
    def has_sample(self) -> bool:
        return self._tree_bytes >= _SAMPLE_TREE_BYTES

    def take(self) -> list[Group]:
        """The next wave, in which the shares of one group are joined."""
        may_be_sample = self.is_too_costly or (not self.done and self.total > _SMALL_WAVE)
        self._waiting.sort(key=_place_in_sample if may_be_sample else lambda share: share.number)
        wave: dict[Group, list[Sequence[Key]]] = {}
        size = 0
        while self._waiting and (not wave or size + self._waiting[0].size <= self._room):
            share = self._waiting.pop(0)
            wave.setdefault(share.group, []).append(share.keys)
            size += share.size
        self.done, self._last_size = self.done + size, size
        return [group.with_keys(chain(*keys)) if any(keys) else group for group, keys in wave.items()]

    def note(self, tree_bytes: int) -> None:
        """Take note of what the last wave has cost."""
        self._tree_bytes += tree_bytes
        self.entry_bytes = tree_bytes // self._last_size + 1
        if self.is_too_costly:
            self._room = min(2 * self._room, _SMALL_WAVE)
        else:
            self._room = min(4 * self._last_size, _LARGEST_WAVE, UNIT_TREE_BYTES // self.entry_bytes)


def _place_in_sample(share: _Share) -> float:
    """Rows without template keys stay beside their neighbours, with which they can share a compile."""
    return share.number * _GOLDEN_RATIO % 1 if share.keys else share.number
