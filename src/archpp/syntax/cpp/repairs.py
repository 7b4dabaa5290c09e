"""Prove that text lacks punctuation, or has too much, by finding the one mark that makes it parse.

The grammar rejects some valid C++, but hardly any that one mark would turn into what it accepts.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from archpp.syntax.cpp import standard
from archpp.syntax.cpp.grammar import first_error, parse

if TYPE_CHECKING:
    from tree_sitter import Node

_MOST_TRIES = 16
_LONGEST_STATEMENT = 400

_LINE_END = re.compile(
    r"(?<=[\w)\]}\"'+>-])(?=[ \t]*\n|\s*\}|\s+(?:return|if|for|while|else)\b|(?<=\))\s+\w)"
)
_SEPARATOR = re.compile(r"(?<=[\w)\]])(?=\s*[;{])")
_SURPLUS = re.compile(r",(?=\s*[,);>{])|(?<=[(,:<{])\s*,|;(?=\s*(?:[,)]|else\b))")
_LAST_CALL = re.compile(r"\b(\w+)\s*(?:\((?:[^()]|\([^()]*\))*\))?\Z")


@dataclass(frozen=True, slots=True)
class Repair:
    offset: int
    mark: str
    is_missing: bool
    """If so, it belongs before the offset. If not, it stands there."""

    def applied(self, text: str) -> str:
        rest = self.mark + text[self.offset :] if self.is_missing else text[self.offset + 1 :]
        return text[: self.offset] + rest


@lru_cache(maxsize=256)
def repair(text: str) -> Repair | None:
    """None if mended text parses already, or no single mark helps."""
    error = first_error(parse(text))
    if error is None:
        return None
    near = sorted(_candidates(text), key=lambda each: _distance(each, error))
    tried = (each for each in near[:_MOST_TRIES] if not _follows_macro(each, text))
    return next((each for each in tried if not parse(each.applied(text)).has_error), None)


def _distance(candidate: Repair, error: "Node") -> int:
    """The cause of an error lies in it or before it."""
    return max(error.start_byte - candidate.offset, 4 * (candidate.offset - error.end_byte), 0)


def _candidates(text: str) -> Iterator[Repair]:
    for opener, closer in ("()", "[]"):
        if surplus := text.count(opener) - text.count(closer):
            mark = opener if surplus > 0 else closer
            if surplus > 0:
                yield from (Repair(match.start(), closer, True) for match in _SEPARATOR.finditer(text))
            yield from (Repair(match.start(), mark, False) for match in re.finditer(re.escape(mark), text))
            return
    yield from (Repair(match.end() - 1, match[0][-1], False) for match in _SURPLUS.finditer(text))
    yield from (Repair(match.start(), mark, True) for match in _LINE_END.finditer(text) for mark in ";,")


def _follows_macro(candidate: Repair, text: str) -> bool:
    """A statement that is only a macro which was not seen may bring its own punctuation."""
    text = text[max(candidate.offset - _LONGEST_STATEMENT, 0) : candidate.offset]
    call = _LAST_CALL.search(text) if candidate.is_missing else None
    if not call or not (standard.is_upper_case(call[1]) or call[1].startswith("__")):
        return False
    return text[: call.start()].rstrip()[-1:] in ";{}):>"
