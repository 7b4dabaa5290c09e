"""The rule on printf formats."""

from collections.abc import Iterator, Mapping, Sequence

from archpp.check.facts import FileFacts
from archpp.check.printf import (
    PRINTF_FAMILY,
    attribute_macros,
    conversions,
    declared_formats,
    format_positions,
    is_function,
    watching,
)
from archpp.check.registry import rule
from archpp.diagnostics.finding import Severity
from archpp.diagnostics.problem import Problem, chain_notes
from archpp.engine.facts import Call
from archpp.engine.lexer import Token, is_name
from archpp.engine.macro import split_arguments


@rule("format-arguments", Severity.ERROR)
def format_arguments(file: FileFacts) -> Iterator[Problem]:
    """A printf format has too few arguments (an error) or too many (a warning), after expansion.

    With too few arguments the call reads whatever lies on the stack, typically on an error path that no test
    takes. Compilers miss it when the log macro's header is absent or the call is compiled out.

    ```c
    HCCL_ERROR("size %u is past layer %u", layer);
    ```

    A callee is printf-like if it is of the printf family, carries a `format(printf, ...)` attribute, or is
    one of the `HCCL_*`, `OP_LOG*`, `OPS_LOG_*` and `KERNEL_LOG` macros. Add your own under `[log-macros]` in
    `archpp.toml`.
    """
    positions = format_positions(file.settings)
    if declared := _declared_and_used(file, positions):
        # Such names are known only after a walk, so the few files that use one are walked again.
        positions |= declared
        file = FileFacts(file.path, file.session, watching(file.policy, declared, file.matrix.all))
    calls = file.calls(positions)
    # A log macro whose definition is in sight is judged by the call that it makes.
    forwarding = {(call.place.start, macro) for call in calls for macro in call.chain}
    reported = set()
    for call in calls:
        if (call.place.start, call.macro) not in forwarding and not _is_unrelated_member(file, call):
            for problem in _mismatch(file, call, positions[call.macro.name]):
                # One use of a log macro may print in several ways; the first says it all.
                if (call.place.start, call.mask) not in reported:
                    reported.add((call.place.start, call.mask))
                    yield problem


def _declared_and_used(file: FileFacts, known: Mapping[str, int]) -> dict[str, int]:
    own, *included = file.project_sources
    # The file itself is not remembered, so that it can be freed after its check.
    macros = attribute_macros(own).union(*(file.session.memo(attribute_macros, each) for each in included))
    declared = declared_formats(own, macros)
    for source in included:
        declared |= file.session.memo(declared_formats, source, macros)
    if not declared:
        return {}
    produced = {token.text for span in file.unit.spans for each in span.expansions for token in each.tokens}
    return {name: declared[name] for name in (declared.keys() - known) & (file.words | produced)}


def _is_unrelated_member(file: FileFacts, call: Call) -> bool:
    before = call.preceding or file.source.code[max(call.place.start - 2, 0) : call.place.start]
    return call.macro.name in PRINTF_FAMILY and before.endswith((".", "->"))


def _mismatch(file: FileFacts, call: Call, position: int) -> Iterator[Problem]:
    arguments = split_arguments(call.expanded)
    wanted = conversions(arguments[position - 1]) if len(arguments) >= position else None
    if wanted is None or (not is_function(call.macro) and any(map(conversions, arguments[: position - 1]))):
        return  # No literal format, or a project's own macro of that name that takes it earlier.
    values = [argument for argument in arguments[position:] if argument]
    most, fewest = len(values), len(values) - _nested_commas(values)
    if fewest <= wanted <= most or any(_may_be_several(file, value) for value in values):
        return
    given = fewest if fewest > wanted else most
    name = call.chain[0].name if call.chain else call.macro.name
    yield Problem(
        call.place,
        f"the format of {name} needs {wanted} argument{'s' * (wanted != 1)} but is given {given}",
        call.mask,
        chain_notes(call.chain),
        "add the missing values, or remove their conversions"
        if given < wanted
        else "the extra values are lost",
        Severity.ERROR if given < wanted else Severity.WARNING,
    )


def _nested_commas(values: Sequence[Sequence[Token]]) -> int:
    """How many commas may be those of `Pair<A, B>` or `{1, 2}`, which only the preprocessor splits at."""
    changes = {"<": 1, "{": 1, "[": 1, ">": -1, "}": -1, "]": -1, ">>": -2}
    nested = pending = depth = 0
    for value in values:
        pending += depth > 0
        for token in value:
            depth = max(depth + changes.get(token.text, 0), 0)
            if not depth:
                nested, pending = nested + pending, 0
    return nested


def _may_be_several(file: FileFacts, value: Sequence[Token]) -> bool:
    """A parameter pack, or what looks like the call of a macro from a header that was not found."""
    if value[-1].text in ("...", "__VA_ARGS__"):
        return True
    name = value[0].text
    called = len(value) > 2 and value[1].text == "(" and value[-1].text == ")"
    return called and bool(is_name(name)) and name.isupper() and "ARG" in name and file.lacks_headers
