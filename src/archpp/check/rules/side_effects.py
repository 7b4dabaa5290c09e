"""The rule on arguments that only some targets evaluate."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from archpp.check.facts import FileFacts
from archpp.check.registry import rule
from archpp.diagnostics.finding import Severity
from archpp.diagnostics.problem import Problem
from archpp.engine.facts import Expansion
from archpp.engine.lexer import NOWHERE, Token, is_name

_SIDE_EFFECTS = frozenset(("++", "--", "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="))
_UNEVALUATED = ("sizeof", "decltype", "alignof", "typeof", "__typeof__")
_CONDITIONAL_NAME = re.compile(r"DEBUG|DBG|DFX|PROF|CODE|(^|_)(ONLY|IF|ON|WHEN|RUN|EXEC)(_|$)")
"""Of a macro that is plainly there to run a statement in some builds only."""
_LONGEST_FUNCTION = 5000


@rule("dropped-side-effect", Severity.WARNING)
def dropped_side_effect(file: FileFacts) -> Iterator[Problem]:
    """An argument with `++`, `--` or an assignment is evaluated on some targets and discarded on others.

    ```c
    DCHECK(offset++ < size);    // with NDEBUG, offset never moves
    ```

    Move the side effect out of the call. Switches such as `NDEBUG` are no part of the default targets: add
    them with `--vary NDEBUG`. A statement that is passed to a macro named like `DEBUG_CODE` or
    `CPU_ONLY` is taken as meant.
    """
    for span in file.unit.spans:
        for _, group in groupby(span.expansions, lambda expansion: expansion.start):
            if len(expansions := list(group)) > 1:
                yield from _dropped_in(file, expansions)


def _dropped_in(file: FileFacts, expansions: Sequence[Expansion]) -> Iterator[Problem]:
    start, end = expansions[0].start, min(expansion.end for expansion in expansions)
    if not any(sign in file.source.code[start:end] for sign in ("=", "++", "--")):
        return
    written = list(file.source.tokens(start, end))
    evaluated = [_evaluated(expansion.tokens) for expansion in expansions]
    for effect in _side_effects(written):
        keeping = [
            each for each, offsets in zip(expansions, evaluated, strict=True) if effect.offset in offsets
        ]
        kept = sum(each.mask for each in keeping)
        dropped = sum(each.mask for each in expansions) & ~kept
        if (
            kept
            and dropped
            and not (_CONDITIONAL_NAME.search(written[0].text) and _is_statement(keeping[0]))
            and not _is_loop_bound(file.source.code, effect, end)
        ):
            message = (
                f"{written[0].text} evaluates this {effect.text} on {file.matrix.fold(kept)} but drops it"
            )
            yield Problem(
                file.source.place(effect), message, dropped, help="move the side effect out of the call"
            )
            return


def _is_statement(expansion: Expansion) -> bool:
    """Whether the macro only passes its argument on, as `DEBUG_CODE(count++)` does."""
    for before, token in pairwise((Token(";"), *expansion.tokens)):
        if token.offset != NOWHERE:
            return before.text in (";", "{")
    return False


def _is_loop_bound(code: str, effect: Token, call_end: int) -> bool:
    """Whether it counts a loop's rounds for an assertion, in a variable that nothing else reads."""
    counter = re.compile(r"\+\+\s*(\w+)\s*<").match(code, effect.offset)
    if not counter:
        return False
    name = rf"\b{counter[1]}\b"
    *_, since_declared = re.split(name, code[max(effect.offset - _LONGEST_FUNCTION, 0) : effect.offset])
    if not re.match(r"(?s)\s*=\s*0\s*[;)].*\b(do|while|for)\b", since_declared):
        return False
    depth = since_declared.count("{") - since_declared.count("}")
    for later in re.compile(rf"[{{}}]|{name}").finditer(code, call_end):
        depth += (later[0] == "{") - (later[0] == "}")
        if depth < 0 or later[0] not in "{}":
            break
    return depth < 0


def _side_effects(call: Sequence[Token]) -> Iterator[Token]:
    """Those of expressions. A block, a declaration or a lambda's `[=]` has none that outlives it."""
    if any(token.text == ";" for token in call) and not any(token.text == "{" for token in call):
        return
    braces = 0
    for index, token in enumerate(call):
        braces += (token.text == "{") - (token.text == "}")
        if token.text in _SIDE_EFFECTS and not braces:
            recent = call[max(index - 3, 0) : index]
            before = [each.text for each in recent if each.text not in ("*", "&")][-2:]
            declares = len(before) == 2 and (is_name(before[0]) or before[0] == ">") and is_name(before[1])
            if token.text != "=" or not (declares or before[-1:] in (["["], ["operator"])):
                yield token


def _evaluated(tokens: Sequence[Token]) -> set[int]:
    offsets = set()
    skipping = 0
    for previous, token in pairwise((Token(""), *tokens)):
        if skipping or (token.text == "(" and previous.text in _UNEVALUATED):
            skipping += (token.text == "(") - (token.text == ")")
        else:
            offsets.add(token.offset)
    return offsets
