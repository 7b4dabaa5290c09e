"""Read the `if` chains and `switch` statements on the key in one target's output."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from archpp.ascend.macros import KEY_VARIABLE
from archpp.ascend.tiling.flaws import Flaw, Topic
from archpp.ascend.tiling.search.lines import SearchedLine
from archpp.ascend.tiling.search.markers import KEY_TEST, KeyTest, key_line
from archpp.engine.dialect import Dialect
from archpp.engine.lexer import lex
from archpp.engine.source import Place
from archpp.syntax.brackets import Brackets

_LONGEST_LABEL = 32
_Chain = dict[Hashable, KeyTest]
"""The keys that some earlier branch takes whatever else holds."""


class _Switch(NamedTuple):
    end: int
    on_key: bool


class KeyChains:
    """Only brackets and keywords are read, which is enough to tell the chains apart."""

    def __init__(self, lines: Sequence[SearchedLine], constants: Mapping[str, int]) -> None:
        self._constants = constants
        self._words: list[str] = []
        self._places: list[Place] = []
        self._tests: dict[int, KeyTest] = {}
        """Each test, by the index of the word that is its key variable."""
        for line in lines:
            starts = (match.start() for match in KEY_TEST.finditer(line.text))
            tests = dict(zip(starts, key_line(line).tests, strict=True)) if KEY_VARIABLE in line.text else {}
            for token in lex(line.text, Dialect()):
                if token.offset in tests:
                    self._tests[len(self._words)] = tests[token.offset]
                if token.text != '"TILING_KEY_LIST"':
                    self._words.append(token.text)
                    self._places.append(line.place)
        self._brackets = Brackets(self._words)
        self._closing = self._brackets.closing

    def duplicates(self) -> Iterator[Flaw]:
        words = self._words
        # For each open block, the chains that an `else` may yet continue. It continues the latest.
        blocks: list[list[_Chain]] = [[]]
        continued: _Chain = {}
        for index, word in enumerate(words):
            if word == "{":
                blocks.append([])
            elif word == "}" and len(blocks) > 1:
                blocks.pop()
            elif word == "else":
                continued = blocks[-1].pop() if blocks[-1] else {}
            elif word == "if":
                chain = continued if index and words[index - 1] == "else" else {}
                blocks[-1].append(chain)
                opening = index + 1 + (words[index + 1 : index + 2] == ["constexpr"])
                yield from self._repeats(chain, opening)

    def _repeats(self, chain: _Chain, opening: int) -> Iterator[Flaw]:
        for test, decides in self._terms(opening):
            key = test.identity(self._constants)
            if key in chain:
                message = f"key {key} never reaches this test, because an earlier one of the chain takes it"
                other = chain[key].place, "it is taken here"
                cure = "test another key, or remove this one"
                yield Flaw(Topic.DUPLICATE, test.place, message, cure, other)
            elif decides:
                chain[key] = test

    def _terms(self, opening: int) -> Iterator[tuple[KeyTest, bool]]:
        """The tests that `||` and `&&` join in a condition, and whether each alone makes it true."""
        waiting = [(range(opening, self._closing[opening] + 1), True)] if opening in self._closing else []
        while waiting:
            stretch, decides = waiting.pop()
            bare = self._brackets.bare(stretch.start, stretch.stop)
            if len(self._split(bare, "?", ",", ";")) > 1:
                continue
            if len(parts := self._split(bare, "||", "or")) > 1:
                waiting += [(part, decides) for part in reversed(parts)]
            elif len(parts := self._split(bare, "&&", "and")) > 1:
                waiting += [(part, False) for part in reversed(parts)]
            elif bare.start in self._tests and self._closing.get(bare.start + 2) == bare.stop - 1:
                yield self._tests[bare.start], decides

    def _split(self, stretch: range, *separators: str) -> list[range]:
        return self._brackets.split(separators, stretch.start, stretch.stop)

    def cases(self) -> Iterator[tuple[Place, str]]:
        """The labels of each `switch` on the key."""
        words = self._words
        switches: list[_Switch] = []
        for index, word in enumerate(words):
            while switches and switches[-1].end < index:
                switches.pop()
            if word == "switch" and (body := self._closing.get(index + 1, index) + 1) in self._closing:
                switches.append(_Switch(self._closing[body], words[index + 2 : body - 1] == [KEY_VARIABLE]))
            elif word == "case" and switches and switches[-1].on_key:
                label = words[index + 1 : index + _LONGEST_LABEL]
                if ":" in label:
                    yield self._places[index], " ".join(label[: label.index(":")])
