"""Keys that a kernel tests in ways that the build does not look for."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from archpp.ascend.macros import is_build_macro
from archpp.ascend.tiling import vocabulary
from archpp.ascend.tiling.extraction.keys import Extraction
from archpp.ascend.tiling.files import FileSummary
from archpp.ascend.tiling.flaws import Flaw, Topic
from archpp.ascend.tiling.numerals import meaning
from archpp.engine.expression import parse
from archpp.engine.facts import Unit
from archpp.engine.lexer import WORD, Fault, Token, as_written
from archpp.engine.macro import split_arguments
from archpp.engine.scanner import BRANCHES, Directive
from archpp.engine.source import Place, Source
from archpp.engine.table import Bindings, View

_TESTS = vocabulary.TESTS | vocabulary.LISTS
_CALL = re.compile(rf"\b(?:{'|'.join(sorted(_TESTS))})\s*\(((?:[^()]|\([^()]*\))*)\)")
_MOST_ROUNDS = 16
_LONGEST_KEY = 1000


class PerKeyTest(NamedTuple):
    """A test that comes into play only once the build has fixed the key."""

    place: Place
    spelling: str
    mask: int


def per_key_tests(unit: Unit, summaries: Iterable[FileSummary]) -> Iterator[PerKeyTest]:
    """The tests in an `#if` on the key, and in the text that it hides from the build's search."""
    for summary in summaries:
        source = summary.source
        if not summary.mentions_tiling:
            continue
        reached = _key_branches(unit, source)
        for branch, mask in reached.items():
            yield from (PerKeyTest(*test, mask) for test in _in_condition(source, branch))
        for call in _CALL.finditer(source.code) if reached else ():
            holder = source.branch_at(call.start())
            if holder in reached and not source.in_directive(call.start()):
                mask = reached[holder] & ~unit.taken.get(holder, 0)
                for key in split_arguments(list(source.tokens(*call.span(1)))):
                    yield PerKeyTest(Place(source, *call.span()), as_written(key), mask)


def _key_branches(unit: Unit, source: Source) -> dict[Directive, int]:
    """The branches that the key decides, with the targets that come to them for some key."""
    reached: dict[Directive, int] = {}
    for branch in source.directives:
        if branch.kind not in BRANCHES:
            continue
        words = source.operand_words(branch)
        before = branch.previous or branch.parent
        inherited = reached.get(before, 0) if before else 0
        if not words.isdisjoint(vocabulary.KEY_NAMES | _TESTS):
            reached[branch] = unit.tested.get(branch, 0) | inherited
        elif inherited and words != {"0"} and not any(map(is_build_macro, words)):
            # No walk decided this one, so it counts only for those that did not come to it.
            reached[branch] = inherited & ~unit.tested.get(branch, 0)
    return reached


def _in_condition(source: Source, branch: Directive) -> Iterator[tuple[Place, str]]:
    tokens = source.operands(branch)
    try:
        nodes = parse(tokens, source.dialect) if tokens else []
    except Fault:
        return  # It is reported as a fault of syntax.
    for node in nodes:
        keys: list[list[Token]] = []
        if node.op == "==":
            for variable, key in (node.operands, node.operands[::-1]):
                if variable.op == "name" and variable.token.text in vocabulary.KEY_NAMES:
                    keys.append(tokens[key.first : key.last + 1])
        elif node.op == "call" and node.token.text in vocabulary.TESTS:
            # The node's parentheses, and any around the call, change nothing of the value.
            keys.append([token for token in tokens[node.first : node.last + 1] if token is not node.token])
        last = tokens[node.last]
        place = Place(source, tokens[node.first].offset, last.offset + len(last.text))
        yield from ((place, as_written(key)) for key in keys)


def expand_key(spelling: str, macros: Bindings, target: int) -> str:
    """Replace the object-like macros in a key's spelling, which the walk never expanded."""
    view = View(macros, target)

    def body(word: re.Match[str]) -> str:
        macro = view[word[0]]
        return macro.text if macro and macro.place and macro.parameters is None else word[0]

    for _ in range(_MOST_ROUNDS):
        before, spelling = spelling, WORD.sub(body, spelling[:_LONGEST_KEY])
        if spelling == before:
            break
    return spelling


def hidden_key_flaws(
    extraction: Extraction, tests: Iterable[tuple[Place, str]], constants: Mapping[str, int]
) -> Iterator[Flaw]:
    """One flaw for each key, at its first test."""
    if extraction.reading.applies:
        tests = [*((test.place, test.spelling) for test in extraction.markers.tests), *tests]
        seen = set()
    else:
        seen = {meaning(test.spelling, constants) for test in extraction.markers.tests}
    for place, spelling in tests:
        key = meaning(spelling, constants)
        if key is None or key in seen or extraction.has_key(key):
            continue
        seen.add(key)
        if extraction.reading.applies:
            message = f"key {key} is never built: the keys come from ASCENDC_TPL_SEL, which does not give it"
            cure = "select its fields there, or remove the test"
            other = extraction.reading.declaration[0], "the fields are declared here"
        else:
            message = (
                f"the build never finds key {key}: it looks only for TILING_KEY_IS, before any key is set"
            )
            cure, other = f"add `TILING_KEY_IS({key});` outside any #if on TILING_KEY_VAR", None
        yield Flaw(
            Topic.HIDDEN, place, message, cure, other, echo=extraction.misses_keys, absent=("key", key)
        )
