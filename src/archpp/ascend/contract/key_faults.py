"""Gather the faults in a kernel's tiling keys."""

from collections.abc import Sequence

from archpp.ascend.operators.folders import (
    TEST_FOLDER,
    operator_folder,
)
from archpp.ascend.tiling.faults import Fault, TilingFacts, Topic
from archpp.ascend.tiling.files import KernelFiles
from archpp.ascend.tiling.kernel import (
    PrecompilePass,
    counterparts,
)
from archpp.ascend.tiling.vocabulary import ENTRY, names_in
from archpp.diagnostics.finding import Severity, SkipReason
from archpp.diagnostics.problem import Problem, Replacement
from archpp.engine.facts import Kind, Reach, Unit
from archpp.engine.lexer import Token
from archpp.engine.macro import split_arguments
from archpp.engine.source import Place, Source
from archpp.facts.file import FileFacts
from archpp.facts.gathering import Gathering
from archpp.project.settings import Settings
from archpp.targets.build import HOST
from archpp.workspace.workspace import Workspace


def gather_precompile_pass(gathering: Gathering) -> PrecompilePass:
    return PrecompilePass(gathering.file.path, gathering.session, gathering.file.unit)


def gather_tiling_facts(gathering: Gathering) -> TilingFacts:
    file, workspace = gathering.file, gathering.session.workspace
    precompile = gathering.get(PrecompilePass)
    if not _has_keys_to_judge(file, precompile.files, gathering.session.settings):
        return TilingFacts({})
    if file.policy.reach is not Reach.NONE and precompile.is_sound_as_walked():
        return TilingFacts({})
    kernel = precompile.kernel
    for limit in (each for each in kernel.unit.diagnostics if each.kind is Kind.LIMIT):
        gathering.skip(SkipReason.LIMIT, f"its tiling keys were not checked: {limit.message}")
    problems: dict[Topic, list[Problem]] = {}
    for fault, mask in kernel.faults.items():
        if not _is_in_other_operator(fault, file, workspace):
            problem = Problem(
                fault.place,
                fault.message,
                counterparts(file.matrix, kernel.matrix, mask),
                [fault.other] if fault.other else [],
                fault.help,
                Severity.WARNING if fault.is_warning else None,
                call=fault.place,
                fix=_key_fix(fault, kernel.unit, precompile.files),
            )
            problems.setdefault(fault.topic, []).append(problem)
    return TilingFacts(problems)


def _has_keys_to_judge(file: FileFacts, files: KernelFiles, settings: Settings) -> bool:
    """False for a file that only includes tiling macros, as host code does. Their header is checked."""
    includers = {include.place.source for include in file.unit.includes} - {file.source}
    if file.is_included and any(ENTRY in source.code for source in includers):
        return False  # The kernel that includes it judges its lines.
    if not any(summary.mentions_tiling for summary in files.summaries):
        return False
    if all(target.arch == HOST for target in file.matrix.targets):
        return False
    if files.uses_tiling(file.source):
        return True
    workspace = settings.workspace
    # The build looks for keys in an operator's own kernels, and never in a test that includes one.
    tested = operator_folder(file.path, workspace, TEST_FOLDER) if settings.operators else None
    entries = (summary.source.real_path for summary in files.summaries if summary.has_entry)
    return not file.is_header and any(
        not tested or tested != operator_folder(each, workspace) for each in entries
    )


def _is_in_other_operator(fault: Fault, file: FileFacts, workspace: Workspace) -> bool:
    """Whether an ignored list came with another operator's kernels. Then ignoring it is what was meant."""
    if not (fault.is_second_list and fault.other):
        return False
    sources = file.source, fault.other[0].source, fault.place.source
    own, first, second = (operator_folder(each.real_path, workspace) for each in sources)
    return None not in (own, first, second) and second not in (own, first)


def _key_fix(fault: Fault, unit: Unit, files: KernelFiles) -> list[Replacement]:
    """Write a misread key as a decimal, where that changes nothing for the compiler."""
    if not fault.misread:
        return []
    spelling, meant = fault.misread
    for call in unit.calls:
        if call.place == fault.place and not call.chain:
            for written in split_arguments(call.written):
                if place := _place_of(spelling, call.place.source, written, files):
                    return [Replacement(place, str(meant))]
    return []


def _place_of(spelling: str, source: Source, written: Sequence[Token], files: KernelFiles) -> Place | None:
    """Where a key is spelt: the argument itself, or the body of the macro that it names."""
    definitions = files.definitions.get(written[0].text, []) if len(written) == 1 else []
    if len(definitions) == 1:
        source, directive, _ = definitions[0]
        written = source.operands(directive)[1:]
        # Elsewhere `KEY * 2` may take `100 + 1` apart.
        if len(written) > 1 and not _is_bracketed([token.text for token in written]):
            return None
    texts = [token.text for token in written]
    if "".join(texts) != "".join(spelling.split()) or names_in(spelling) or any(map(_is_octal, texts)):
        return None
    return Place(source, written[0].offset, written[-1].offset + len(texts[-1]))


def _is_bracketed(texts: list[str]) -> bool:
    return texts[0] == "(" and ")" not in texts[:-1] and texts[-1] == ")"


def _is_octal(text: str) -> bool:
    """Whoever wrote `010` may have meant 8 or 10."""
    return text[0] == "0" and text[1:2].isdigit()
