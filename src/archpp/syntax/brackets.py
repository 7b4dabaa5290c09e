"""Brackets, in words or in blanked code. Nothing here recurses, and unbalanced input is no error."""

import re
from collections.abc import Container, Iterator, Sequence

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_PAIRS = {opener: re.compile(f"[{re.escape(opener + closer)}]") for opener, closer in _CLOSERS.items()}
_ANGLES = {"<": 1, ">": -1, ">>": -2}


class Brackets:
    """The `()`, `[]` and `{}` of some words. Positions are indices, and an `end` is one past the last."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        self.closing: dict[int, int] = {}
        """For each opening bracket that has a partner, the partner."""
        opened: list[int] = []
        for index, word in enumerate(words):
            if word in _CLOSERS:
                opened.append(index)
            elif opened and word == _CLOSERS[words[opened[-1]]]:
                self.closing[opened.pop()] = index

    def outermost(self, start: int = 0, end: int | None = None) -> Iterator[int]:
        """The words that no pair encloses. A pair is represented by its opening bracket."""
        end = len(self.words) if end is None else end
        while start < end:
            yield start
            start = self.closing.get(start, start) + 1

    def split(self, separators: Container[str], start: int = 0, end: int | None = None) -> list[range]:
        """The stretches between the separators that no pair encloses."""
        end = len(self.words) if end is None else end
        cuts = [index for index in self.outermost(start, end) if self.words[index] in separators]
        return [range(before + 1, cut) for before, cut in zip([start - 1, *cuts], [*cuts, end], strict=True)]

    def bare(self, start: int, end: int) -> range:
        """A stretch without the parentheses around the whole of it."""
        while start < end and self.words[start] == "(" and self.closing.get(start) == end - 1:
            start, end = start + 1, end - 1
        return range(start, end)

    def commas_between_angles(self) -> int:
        """How many outermost commas may be those of `Pair<A, B>`. Only types could tell for sure."""
        enclosed = pending = depth = 0
        for word in map(self.words.__getitem__, self.outermost()):
            depth = max(depth + _ANGLES.get(word, 0), 0)
            if depth:
                pending += word == ","
            else:
                enclosed, pending = enclosed + pending, 0
        return enclosed


def closing_offset(code: str, opener: int) -> int:
    """The offset after the bracket that closes the one at `opener`, or -1."""
    depth, bracket = 0, code[opener]
    for match in _PAIRS[bracket].finditer(code, opener):
        depth += 1 if match[0] == bracket else -1
        if not depth:
            return match.end()
    return -1


def brace_offsets(code: str, start: int, end: int) -> Iterator[int]:
    return (match.start() for match in _PAIRS["{"].finditer(code, start, end))


def brace_surplus(code: str, start: int, end: int) -> int:
    """How many more braces a stretch opens than it closes."""
    return code.count("{", start, end) - code.count("}", start, end)
