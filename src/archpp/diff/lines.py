"""The lines of one file that give one target other tokens."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, groupby

from archpp.diff.alignment import Alignment, common_ends, differing
from archpp.diff.compiled import Tokens
from archpp.diff.result import LineEffect
from archpp.wording import ELLIPSIS

_CONTEXT_TOKENS = 3
_MOST_TOKENS_SHOWN = 24


def changed_rows(
    alignment: Alignment, old: Mapping[int, Tokens], new: Mapping[int, Tokens]
) -> dict[int, LineEffect]:
    """By index. A stretch that is only laid out anew, or has moved into another branch, has not changed."""
    compiled = [
        (index, old.get(row.old), new.get(row.new))
        for index, row in enumerate(alignment.rows)
        if row.old in old or row.new in new
    ]
    effects: dict[int, LineEffect] = {}
    for is_same, group in groupby(compiled, lambda each: each[1] == each[2]):
        if not is_same:
            run = list(group)
            before = {index: tokens for index, tokens, _ in run if tokens}
            after = {index: tokens for index, _, tokens in run if tokens}
            for index, effect in _unmatched(before, after):
                effects[index] = LineEffect.ALTERED if index in effects else effect
    return effects


def _unmatched(before: dict[int, Tokens], after: dict[int, Tokens]) -> Iterator[tuple[int, LineEffect]]:
    old_rows, new_rows = list(before), list(after)
    old, new = list(before.values()), list(after.values())
    for removed, added in differing(old, new) if _joined(old) != _joined(new) else ():
        if _joined([old[each] for each in removed]) != _joined([new[each] for each in added]):
            yield from ((old_rows[each], LineEffect.LOST) for each in removed)
            yield from ((new_rows[each], LineEffect.GAINED) for each in added)


def _joined(lines: Sequence[Tokens]) -> list[str]:
    return list(chain.from_iterable(lines))


def differing_parts(old: Tokens, new: Tokens) -> tuple[str, str]:
    start, old_stop, new_stop = common_ends(old, new)
    return _window(old, start, old_stop), _window(new, start, new_stop)


def _window(tokens: Tokens, start: int, stop: int) -> str:
    start = max(start - _CONTEXT_TOKENS, 0)
    stop = min(stop + _CONTEXT_TOKENS, start + _MOST_TOKENS_SHOWN)
    return " ".join((*[ELLIPSIS] * (start > 0), *tokens[start:stop], *[ELLIPSIS] * (stop < len(tokens))))
