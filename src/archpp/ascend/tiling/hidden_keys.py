"""Keys that a kernel tests in ways that the build does not look for."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from archpp.ascend.macros import is_build_macro
from archpp.ascend.tiling import vocabulary
from archpp.ascend.tiling.extraction.keys import Extraction
from archpp.ascend.tiling.files import KernelFiles
from archpp.ascend.tiling.flaws import Flaw, Topic
from archpp.ascend.tiling.numerals import meaning
from archpp.engine.facts import Reach, TextPolicy, Unit
from archpp.engine.lexer import as_written
from archpp.engine.macro import split_arguments
from archpp.engine.scanner import BRANCHES, Directive
from archpp.engine.source import Place, Source
from archpp.project.session import Session
from archpp.syntax.conditionals import Conditionals
from archpp.syntax.expansion import ConditionExpander, ExpandedCondition

_TESTS = vocabulary.TESTS | vocabulary.LISTS


class PerKeyTest(NamedTuple):
    """A test that comes into play only once the build has fixed the key."""

    place: Place
    spelling: str
    """After expansion."""
    mask: int


def per_key_tests(unit: Unit, files: KernelFiles, session: Session) -> Iterator[PerKeyTest]:
    """The tests in an `#if` on the key, and in the text that it hides from the build's search."""
    signs = vocabulary.KEY_NAMES | _TESTS | files.wrappers
    for summary in files.summaries:
        if not summary.condition_words.isdisjoint(signs):
            conditions = list(_key_conditions(unit, summary.source, session))
            reached = _key_branches(unit, summary.source, {each.directive for each in conditions})
            for condition in conditions:
                yield from _in_condition(condition, reached[condition.directive] & condition.mask)
            yield from _in_hidden_text(replace(unit, source=summary.source), reached, session)


def _key_conditions(unit: Unit, source: Source, session: Session) -> Iterator[ExpandedCondition]:
    finder, fallback = session.preprocessor(unit.source.real_path).finder, session.stand_in_macros
    conditionals = Conditionals(source, session.platform)
    for condition in ConditionExpander(conditionals, unit, finder, fallback, is_build_macro).all():
        if any(token.text in vocabulary.KEY_NAMES for token in condition.tokens):
            yield condition


def _key_branches(unit: Unit, source: Source, on_key: set[Directive]) -> dict[Directive, int]:
    """The branches that the key decides, with the targets that come to them for some key."""
    reached: dict[Directive, int] = {}
    for branch in source.directives:
        if branch.kind not in BRANCHES:
            continue
        words = source.operand_words(branch)
        before = branch.previous or branch.parent
        inherited = reached.get(before, 0) if before else 0
        if branch in on_key:
            reached[branch] = unit.tested.get(branch, 0) | inherited
        elif inherited and words != {"0"} and not any(map(is_build_macro, words)):
            # No walk decided this one, so it counts only for those that did not come to it.
            reached[branch] = inherited & ~unit.tested.get(branch, 0)
    return reached


def _in_condition(condition: ExpandedCondition, mask: int) -> Iterator[PerKeyTest]:
    for node in condition.nodes:
        for variable, key in (node.operands, node.operands[::-1]) if node.op == "==" else ():
            if variable.op == "name" and variable.token.text in vocabulary.KEY_NAMES:
                yield PerKeyTest(condition.place(node), condition.spelling(key), mask)


def _in_hidden_text(unit: Unit, reached: Mapping[Directive, int], session: Session) -> Iterator[PerKeyTest]:
    hidden = {branch: mask for branch, bits in reached.items() if (mask := bits & ~unit.taken.get(branch, 0))}
    policy = TextPolicy(Reach.MAIN, complete=False, watched=_TESTS, fallback=session.stand_in_macros)
    preprocessor = session.preprocessor(unit.source.real_path)
    for call in preprocessor.walk_untaken(unit, set(hidden), policy, unit.mask).calls if hidden else ():
        holder = unit.source.branch_at(call.place.start)
        if holder in hidden:
            for key in split_arguments(call.expanded):
                yield PerKeyTest(call.place, as_written(key), call.mask & hidden[holder])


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
