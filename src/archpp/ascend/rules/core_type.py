"""The rule on `ASCEND_IS_AIV` and its kin."""

from collections.abc import Iterator

from archpp.ascend.macros import CORE_TYPE_TESTS, CPU_BUILD_MACROS
from archpp.check.facts import FileFacts
from archpp.check.registry import rule
from archpp.diagnostics.finding import Severity
from archpp.diagnostics.problem import EVERY_TARGET, Problem, chain_notes
from archpp.engine.facts import Call, Expansion, Span, Unit
from archpp.engine.lexer import Token
from archpp.engine.source import Source

_LOOK_BACK = 200


@rule("core-type-use", Severity.ERROR, watches=CORE_TYPE_TESTS)
def core_type_use(file: FileFacts) -> Iterator[Problem]:
    """`ASCEND_IS_AIV` or one of its kin stands anywhere but directly after `if`.

    On a device it expands to `constexpr(...)`, and in CPU debug to `(...)`. So this builds in CPU debug and
    fails on the device:

    ```c
    if (ASCEND_IS_AIV) {    // write: if ASCEND_IS_AIV {
    ```

    To combine it with another test, nest the two, or compare `g_coreType` yourself. The use is judged after
    expansion, so an alias is fine.
    """
    for condition in file.conditionals.conditions.values():
        for node in condition.nodes:
            if node.op == "name" and node.token.text in CORE_TYPE_TESTS:
                message = f"{node.token.text} is C++, which #if cannot evaluate"
                line = file.source.place(None, condition.directive)
                yield Problem(
                    file.source.place(node.token), message, help="test __DAV_VEC__ or __DAV_CUBE__", call=line
                )
    for call in _misplaced(file, file.unit):
        yield _problem(call, call.mask)
    for call in _misplaced(file, file.untaken):
        if not _may_be_cpu_only(file, call):
            yield _problem(call, EVERY_TARGET)


def _problem(call: Call, mask: int) -> Problem:
    name = call.macro.name
    message = f"{name} expands to constexpr(...) on a device, so it is valid only directly after if"
    cure = f"write `if {name} {{ ... }}` with no parentheses, and nest any other test inside"
    return Problem(call.place, message, mask, chain_notes(call.chain), cure, call=call.place)


def _misplaced(file: FileFacts, unit: Unit) -> Iterator[Call]:
    pending = [call for call in unit.calls if call.macro.name in CORE_TYPE_TESTS][::-1]
    pending = [
        call for call in pending if call.macro.text.startswith("constexpr") and len(call.macro.body) > 1
    ]
    # Calls and expansions were recorded in the same order.
    for span in unit.spans if pending else ():
        for index, expansion in enumerate(span.expansions):
            while pending and pending[-1].mask == expansion.mask and pending[-1].place.start < expansion.end:
                call = pending.pop()
                # A body's tokens are shared, so its second one marks where the macro ended up.
                uses = [at - 1 for at, token in enumerate(expansion.tokens) if token is call.macro.body[1]]
                before = (expansion.tokens[at - 1] if at else _before(span, index, expansion) for at in uses)
                if any(token and not _is_if(file, token.text) for token in before):
                    yield call


def _before(span: Span, index: int, expansion: Expansion) -> Token | None:
    """The token of the output before an expansion. None if a directive hides it."""
    end = expansion.start
    for position in reversed(range(index)):
        earlier = span.expansions[position]
        if earlier.mask & expansion.mask:
            if token := _last_token(span.source, earlier.end, end) or next(reversed(earlier.tokens), None):
                return token
            end = earlier.start
    return _last_token(span.source, span.start, end)


def _last_token(source: Source, start: int, end: int) -> Token | None:
    end = start + len(source.code[start:end].rstrip())
    tokens = list(source.tokens(max(start, end - _LOOK_BACK), end))
    return tokens[-1] if tokens else None


def _is_if(file: FileFacts, text: str) -> bool:
    """A check leaves simple macros such as `#define ELSE_IF else if` unexpanded."""
    aliases = file.unit.macros.get(text, ())
    return text == "if" or any(macro.body and macro.body[-1].text == "if" for _, macro in aliases)


def _may_be_cpu_only(file: FileFacts, call: Call) -> bool:
    return any(node.token.text in CPU_BUILD_MACROS for node in file.deciding_nodes(call.place))
