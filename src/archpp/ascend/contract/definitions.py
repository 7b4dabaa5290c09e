"""Hold a checked file against its operator's definition: its SoCs, its lists and its operands' names."""

import os
import re
from collections.abc import Container, Iterable, Iterator

from archpp.ascend.contract.entries import skip_for_missing_header
from archpp.ascend.contract.facts import Misalignments, UnknownOperand, UnknownOperands
from archpp.ascend.operators.builds import untried_keys
from archpp.ascend.operators.catalog import (
    catalog_of,
    entries_near,
    entries_of,
    operators_around,
    skips_around,
)
from archpp.ascend.operators.folders import KERNEL_FOLDER, files_below, operator_folder
from archpp.ascend.operators.layout import FlatLayout
from archpp.ascend.operators.operator import EntryFacts
from archpp.ascend.tiling.files import reachable_files
from archpp.ascend.tiling.kernel import PrecompilePass
from archpp.ascend.tiling.template_fields import named_values
from archpp.engine.expression import Node
from archpp.engine.facts import Reach, TextPolicy
from archpp.engine.source import Place, Source
from archpp.facts.file import FileFacts
from archpp.facts.gathering import BuildSkips, Gathering
from archpp.project.include_graph import includers_below
from archpp.project.session import Session
from archpp.syntax.cpp.expanded import variants
from archpp.syntax.expansion import ExpandedCondition
from archpp.targets.build import DEVICE

_TESTED_PREFIXES = ("ORIG_DTYPE_", "FORMAT_")
_TESTED = re.compile(r"ORIG_\w*"), re.compile(r"FORMAT_\w*")
"""Two patterns, since each is quick only with a plain start."""
_TYPE_MACRO = re.compile(r"\b(?:ORIG_)?DTYPE_\w+")
_LOOK_AROUND = 400
_BEFORE_ARGUMENT = re.compile(r"[<(](?:[^;{}<>()]|<[^;{}<>]*>|\([^;{}()]*\))*,\s*$|[<(=]\s*$")
_AFTER_ARGUMENT = re.compile(r"\s*[>,);=]")
_AFTER_TYPE = re.compile(r"\s*[*&\w]")


def gather_entry_facts(gathering: Gathering) -> EntryFacts:
    path = gathering.file.source.real_path
    return EntryFacts(tuple(entries_near(path, gathering.session).get(path, ())), gathering.file.matrix)


def gather_build_skips(gathering: Gathering) -> BuildSkips:
    path, matrix = gathering.file.path, gathering.file.matrix
    if gathering.get(EntryFacts).configs:
        gathering.builds |= matrix.wanted & matrix.where(lambda target: target.mode == DEVICE)
    limits = untried_keys(path, matrix, lambda: gathering.get(PrecompilePass).kernel)
    return BuildSkips((*skips_around(path, gathering.session), *limits))


def gather_misalignments(gathering: Gathering) -> Misalignments:
    path = gathering.file.source.real_path
    operators = operators_around(path, gathering.session)
    return Misalignments(
        each for operator in operators if path in operator.files for each in operator.misalignments
    )


def gather_unknown_operands(gathering: Gathering) -> UnknownOperands:
    return UnknownOperands(
        (*_unknown_in_conditions(gathering.file, gathering.session), *_unknown_in_code(gathering))
    )


def _unknown(place: Place, macro: str, passed: Iterable[str], compiled_on: int = 0) -> UnknownOperand:
    prefix = next(filter(macro.startswith, (*_TESTED_PREFIXES, "DTYPE_")))
    known = sorted(each.removeprefix(prefix) for each in passed if each.startswith(prefix))
    return UnknownOperand(place, macro, macro.removeprefix(prefix), known, compiled_on)


def _unknown_in_code(gathering: Gathering) -> Iterator[UnknownOperand]:
    """The names such as `DTYPE_N` that an entry file's builds use, and that nothing can have declared."""
    file, configs = gathering.file, gathering.get(EntryFacts).configs
    if not configs or not all(config.rows for config in configs):
        return
    passed = {name for config in configs for name in config.macro_names}
    written = set().union(*(source.kept(_type_macros) for source in file.project_sources))
    unknown = written.difference(passed, file.settings.known_macros, file.settings.known_names)
    suspects = {name for name in unknown if name not in file.unit.macros}
    mask = file.matrix.wanted & file.matrix.where(lambda target: target.mode == DEVICE)
    if not (suspects and mask):
        return
    unit = gathering.session.run(file.path, TextPolicy(Reach.PROJECT), mask)
    uses: dict[tuple[Place, str], int] = {}
    for variant in variants(unit.spans, mask, lambda name: False):
        for match in _TYPE_MACRO.finditer(variant.text):
            if match[0] in suspects and _is_only_used(variant.text, match):
                key = variant.place(match.start()), match[0]
                uses[key] = uses.get(key, 0) | file.matrix.counterparts(file.matrix, variant.mask)
            else:
                suspects.discard(match[0])
    for (place, macro), on in uses.items():
        if macro in suspects and not skip_for_missing_header(gathering, unit, macro):
            yield _unknown(place, macro, passed, on)


def _type_macros(source: Source) -> set[str]:
    return set(filter(_TYPE_MACRO.fullmatch, source.words())) if "DTYPE_" in source.code else set()


def _is_only_used(text: str, name: re.Match[str]) -> bool:
    """Whether a name stands as an argument or as a type, where it can be neither declared nor a member."""
    before = text[max(name.start() - _LOOK_AROUND, 0) : name.start()]
    if _AFTER_TYPE.match(text, name.end()):
        return not before.rstrip().endswith((".", "->", "::", "class", "struct"))
    return bool(_BEFORE_ARGUMENT.search(before) and _AFTER_ARGUMENT.match(text, name.end()))


def _unknown_in_conditions(file: FileFacts, session: Session) -> Iterator[UnknownOperand]:
    folder = operator_folder(file.source.real_path, session.workspace) if session.settings.operators else None
    has_tests = folder and any(_operand_tests(file, ()))
    passed = _operand_macros([folder], session) if folder and has_tests else None
    if not (folder and passed):
        return
    given = {*passed, *file.settings.known_macros, *file.unit.macros}
    for place, macro in _operand_tests(file, given):
        if macro not in given and _is_never_defined(macro, file.source.real_path, folder, session):
            yield _unknown(place, macro, passed)


def _is_never_defined(macro: str, path: str, folder: str, session: Session) -> bool:
    defined = _names_defined_around(path, folder, session)
    if defined is None or macro in defined:
        return False
    shared = _operand_macros(session.kept(_sharers_of, folder), session)
    return shared is not None and macro not in shared


def _operand_tests(file: FileFacts, given: Container[str]) -> Iterator[tuple[Place, str]]:
    """The operands' macros in each condition that is not switched off, each at one of its uses there."""
    flags = " ".join((*(body or "" for _, body in file.settings.flags.macros), *file.settings.vary))
    written = _tested_macros(flags).union(*(source.kept(_tested_in) for source in file.project_sources))
    for condition in file.expanded_conditions(file.source, written) if written else ():
        if condition.directive not in file.conditionals.disabled:
            spared = {node.operands[1] for node in condition.nodes if _compares_operand(node)}
            spared.update(_fallbacks(condition, given))
            names = (
                node for node in condition.nodes if node.op in ("name", "defined") and node not in spared
            )
            uses = {node.token.text: node for node in names if _names_operand(node)}
            yield from ((condition.place(node), name) for name, node in uses.items())


def _tested_macros(text: str) -> set[str]:
    """The words that are such a macro, or the start from which one is pasted."""
    return {word for pattern in _TESTED for word in pattern.findall(text)}


def _tested_in(source: Source) -> set[str]:
    return _tested_macros(source.code)


def _fallbacks(condition: ExpandedCondition, given: Container[str]) -> Iterator[Node]:
    """`Y == DT_BF16 || OUT == DT_BF16` serves operators with either operand, if a missing one fails it."""
    for either in (node for node in condition.nodes if node.op == "||"):
        tests = [each.operands for each in either.operands if each.op == "=="]
        if len(tests) == len(either.operands):
            operands, values = zip(*tests, strict=True)
            is_one_value = len({condition.spelling(value) for value in values}) == 1
            is_missed = values[0].op == "number" and values[0].value.number != 0
            if is_one_value and is_missed and any(each.token.text in given for each in operands):
                yield from operands


def _names_operand(node: Node) -> bool:
    name = node.token.text
    return name.startswith(_TESTED_PREFIXES) and name not in named_values()


def _compares_operand(node: Node) -> bool:
    """In `FORMAT_X == FORMAT_NEW`, the second may be a format that archpp does not know."""
    return node.op in ("==", "!=") and all(each.token.text.startswith("FORMAT_") for each in node.operands)


def _operand_macros(folders: Iterable[str], session: Session) -> set[str] | None:
    """Those of all rows of some operators. None if a definition does not give them."""
    operators = [operator for folder in folders for operator in catalog_of(session).at(folder)]
    configs = [config for operator in operators for config in operator.configs]
    if any(operator.obstacle for operator in operators) or not all(config.rows for config in configs):
        return None
    return {name for config in configs for name in config.macro_names}


def _names_defined_around(path: str, folder: str, session: Session) -> set[str] | None:
    """The macros of the entry files that include a file, and of their headers. None if there are none."""
    reachable = (reachable_files(entry, session) for entry in entries_of(folder, session))
    including = [
        files for files in reachable if any(each.source.real_path == path for each in files.summaries)
    ]
    return {name for files in including for name in files.definitions} if including else None


def _sharers_of(session: Session, folder: str) -> set[str]:
    """An operator's folder, and those of all operators in the repository that include its files."""
    workspace, kernels = session.workspace, os.path.join(folder, KERNEL_FOLDER)
    root = session.memo(FlatLayout, workspace).root_of(kernels) or folder
    includers = includers_below(root, KERNEL_FOLDER, files_below(kernels, workspace), session)
    return {folder, *filter(None, (operator_folder(path, workspace) for path in includers))}
