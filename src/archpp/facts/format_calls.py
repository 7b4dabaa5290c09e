"""Gather the calls of `printf` and of the functions and macros that take a format as it does."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache

from archpp.engine.dialect import Dialect
from archpp.engine.facts import Call, TextPolicy
from archpp.engine.macro import Macro, split_arguments
from archpp.engine.preprocessor import parse_definition
from archpp.facts.file import FileFacts
from archpp.facts.gathering import Gathering, walk_file
from archpp.project.settings import Settings
from archpp.syntax.formats import (
    FormatCall,
    FormatCalls,
    attribute_macros,
    conversions,
    declared_formats,
    has_format_attribute,
)
from archpp.syntax.neighbours import is_member_call

PRINTF_FAMILY = {
    **dict.fromkeys(("printf", "printf_s"), 1),
    **dict.fromkeys(("fprintf", "fprintf_s", "sprintf", "asprintf", "dprintf"), 2),
    **dict.fromkeys(("snprintf", "sprintf_s"), 3),
    "snprintf_s": 4,
}


def format_positions(settings: Settings) -> dict[str, int]:
    """Callees known by name, with the position of the format among their arguments, counted from 1."""
    return {**PRINTF_FAMILY, **settings.platform.macros.logs, **settings.log_macros}


def watching(policy: TextPolicy, names: Iterable[str], targets: int) -> TextPolicy:
    """Record the calls of these names. One that is no macro becomes a macro that gives itself back."""
    identities = {name: ((targets, _identity(name)),) for name in names}
    return replace(
        policy, watched=policy.watched | identities.keys(), fallback={**identities, **policy.fallback}
    )


def format_calls(gathering: Gathering) -> FormatCalls:
    """A log macro whose definition is visible is judged by the call that it makes."""
    file, session, found = gathering.file, gathering.session, FormatCalls()
    positions = format_positions(session.settings)
    if declared := _declared_and_used(file, positions):
        # Such names are known only after a walk, so the few files that use one are walked again.
        positions |= declared
        file = walk_file(file.path, session, watching(file.policy, declared, file.matrix.all))
    calls = file.calls(positions)
    forwarding = {(call.place.start, macro) for call in calls for macro in call.chain}
    for call in calls:
        is_unrelated = call.macro.name in PRINTF_FAMILY and is_member_call(call)
        if (call.place.start, call.macro) not in forwarding and not is_unrelated:
            found += _read(call, positions[call.macro.name])
    return found


def _read(call: Call, position: int) -> Iterator[FormatCall]:
    arguments = split_arguments(call.expanded)
    needed = conversions(arguments[position - 1]) if len(arguments) >= position else None
    # A project's own macro of that name may take the format earlier.
    is_own = call.macro is not _identity(call.macro.name)
    if needed is not None and not (is_own and any(map(conversions, arguments[: position - 1]))):
        yield FormatCall(call, needed, [argument for argument in arguments[position:] if argument])


@cache
def _identity(name: str) -> Macro | None:
    return parse_definition(f"{name}(...)", f"{name}(__VA_ARGS__)", Dialect())[1]


def _declared_and_used(file: FileFacts, known: Mapping[str, int]) -> dict[str, int]:
    holders = [source for source in file.project_sources if source.kept(has_format_attribute)]
    macros = frozenset[str]().union(*(source.kept(attribute_macros) for source in holders))
    declared: dict[str, int] = {}
    for source in file.project_sources if macros else holders:
        declared |= source.kept(declared_formats, macros, file.platform.language)
    if not declared:
        return {}
    produced = {token.text for span in file.unit.spans for each in span.expansions for token in each.tokens}
    return {name: declared[name] for name in (declared.keys() - known) & (file.source.words() | produced)}
