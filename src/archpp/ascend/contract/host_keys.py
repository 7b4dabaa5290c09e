"""Gather the tiling keys that host code sets and that no kernel is built for."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from archpp.ascend.contract.facts import UnbuiltKey, UnbuiltKeys
from archpp.ascend.contract.key_flow import EXIT, LOG_OR_CHECK, SETTER, Function, KeyChoice, KeyFlow
from archpp.ascend.contract.key_values import Launch
from archpp.ascend.macros import ASCEND_C
from archpp.ascend.operators.builds import ConditionNames, declared_build
from archpp.ascend.operators.catalog import operators_around
from archpp.ascend.operators.folders import (
    REPLACING_FOLDER,
    host_files,
    innermost_part,
)
from archpp.ascend.operators.operator import Operator, SocConfig
from archpp.ascend.operators.reading.program import (
    callee,
    descendants,
    is_method_call,
    name_of,
    parameters_of,
)
from archpp.ascend.tiling.extraction import Extraction
from archpp.ascend.tiling.files import reachable_files
from archpp.ascend.tiling.kernel import (
    Kernel,
    find_keys,
    missing_includes_remark,
)
from archpp.ascend.tiling.vocabulary import Constants
from archpp.diagnostics.finding import SkipReason
from archpp.engine.facts import Reach, TextPolicy
from archpp.engine.limits import LimitExceeded
from archpp.facts.file import FileFacts
from archpp.facts.gathering import Gathering
from archpp.project.include_scan import spellings_in
from archpp.project.session import Session
from archpp.syntax.cpp.expanded import variants
from archpp.syntax.cpp.grammar import parsable, parse, spelling
from archpp.targets.build import DEVICE, Build

if TYPE_CHECKING:
    from tree_sitter import Node


_NO_KEY = {2**32 - 1, 2**64 - 1}
"""What a host sets on purpose where no kernel fits."""
_REPLACED_ARCH = "3510"
_SERVED = re.compile(r"IMPL_OP_OPTILING(?<!\wIMPL_OP_OPTILING)\s*\(\s*(\w+)")
_TILING_FUNCTION = re.compile(r"\.\s*(?:Set)?Tiling\s*\(\s*(?:\w+\s*::\s*)*(\w+)\s*[,)]")
_RETURN_ARGUMENT = re.compile(r"(?<=,)(\s*)return\b(?=\s*(\))?)")
_DATA_TYPE = re.compile(r"\bDT_\w+")

_Doubt = tuple[SkipReason, str]


def gather_unbuilt_keys(gathering: Gathering) -> UnbuiltKeys:
    file, session = gathering.file, gathering.session
    path, code = file.source.real_path, file.source.code
    if not (SETTER in code or _TILING_FUNCTION.search(code)):
        return UnbuiltKeys()
    configs = _on_own_chips(
        path, [it for each in _served(path, code, session) for it in each.configs], session
    )
    # For a SoC that lacks its entry file or its rows, the definition has a skip or a finding.
    if not configs or not all(each.arch and each.entry and each.rows for each in configs):
        return UnbuiltKeys()
    unit = session.run(file.path, TextPolicy(Reach.MAIN))
    constants = Constants(file.project_sources)
    chosen = tuple(each for each in configs if file.matrix.on_chip(each.arch or ""))
    found: list[UnbuiltKey] = []
    for variant in variants(unit.spans, unit.mask, lambda name: False):
        if not (SETTER in variant.text or _TILING_FUNCTION.search(variant.text)):
            continue
        try:
            choices = list(_HostCode(variant.text, configs, constants).key_choices())
        except (LimitExceeded, RecursionError) as error:
            why = "its code nests too deeply" if isinstance(error, RecursionError) else error
            gathering.skip(SkipReason.LIMIT, f"the keys that it sets were not checked: {why}", variant.mask)
            continue
        # The chosen chips nearly always have every key, and the others would cost a walk of their SDK.
        if not (choices and any(_unbuilt(choices, session.kept(_built_keys, chosen)[0]))):
            continue
        built, doubt = session.kept(_built_keys, configs)
        unbuilt = list(_unbuilt(choices, built))
        # A fault in the kernel's keys is reported there, and explains what the host lacks.
        if (
            not unbuilt
            or any(each.misses_keys or each.stop for each in built)
            or _is_left_over(file, session)
        ):
            continue
        if doubt:
            gathering.skip(doubt[0], f"the keys that it sets were not checked: {doubt[1]}", variant.mask)
        else:
            numbers = sorted({key.number for extraction in built for key in extraction.keys})
            found += (UnbuiltKey(variant.place(offset), sorted(keys), numbers) for offset, keys in unbuilt)
    return UnbuiltKeys(found)


def _is_left_over(file: FileFacts, session: Session) -> bool:
    """Whether a file is a header that none of its operator's host code includes. No build has it."""
    if not file.is_header:
        return False
    path, workspace = file.source.real_path, session.workspace
    others = (each for each in host_files(innermost_part(path)[0], workspace) if each != path)
    names = (os.path.basename(it[1:-1]) for each in others for it in spellings_in(each, workspace))
    return os.path.basename(path) not in names


def _served(path: str, code: str, session: Session) -> list[Operator]:
    """The operators that a file has tiling code for. None if it also serves one from another folder."""
    operators = operators_around(path, session)
    names = set(_SERVED.findall(code)) or {each.name for each in operators if each.definition == path}
    if not names.issubset(each.name for each in operators):
        return []
    return [each for each in operators if each.name in names or not names]


def _on_own_chips(path: str, configs: Sequence[SocConfig], session: Session) -> tuple[SocConfig, ...]:
    """The SoCs that a file of host code may serve. Files in `REPLACING_FOLDER` can replace those above it."""
    folder, name = os.path.split(path)
    if f"/{REPLACING_FOLDER}/" in path:
        has_chip = any(each.arch == _REPLACED_ARCH for each in configs)
        return tuple([each for each in configs if each.is_replacing] or configs) if has_chip else ()
    is_replaced = session.workspace.is_file(os.path.join(folder, REPLACING_FOLDER, name))
    return tuple(each for each in configs if not (is_replaced and each.is_replacing))


def _unbuilt(choices: Sequence[KeyChoice], built: Sequence[Extraction]) -> Iterator[KeyChoice]:
    """The choices that lead to no key that is built. One is left out if a more exact one covers it."""
    reported: set[tuple[int, int]] = set()
    for offset, keys in sorted(
        set(choices), key=lambda each: (len(each.keys), each.offset, sorted(each.keys))
    ):
        launched = {(offset, key) for key in keys or [0]}
        is_built = any(key in _NO_KEY or each.has_key(key) for _, key in launched for each in built)
        if not is_built and reported.isdisjoint(launched):
            reported |= launched
            yield KeyChoice(offset, keys)


class _HostCode:
    """The functions in some preprocessed text."""

    def __init__(self, text: str, configs: Sequence[SocConfig], constants: Mapping[str, int]) -> None:
        self._text = _RETURN_ARGUMENT.sub(
            lambda it: it[1] + EXIT + (" " if it[2] else ","), parsable(text, ASCEND_C)
        )
        self._configs, self._constants = configs, constants
        definitions = _function_definitions(parse(self._text))
        self._functions = [Function(each) for each in definitions if each.child_by_field_name("body")]
        self._setting = {each.name for each in self._functions if SETTER in spelling(each.body)}

    def key_choices(self) -> Iterator[KeyChoice]:
        """A choice with no keys stands for a tiling function that sets none."""
        for function in self._functions:
            flows = (
                self._flows(function) if function.name in self._setting and function.may_set_number else ()
            )
            choices = {choice for flow in flows for choice in flow.key_choices()}
            if choices and self._is_reached(function.name, set()):
                yield from choices
        for registration in _TILING_FUNCTION.finditer(self._text):
            if self._sets_no_key(registration[1], set()):
                yield KeyChoice(registration.start(1), frozenset())

    def _flows(self, function: Function) -> Iterator[KeyFlow]:
        tested = set(_DATA_TYPE.findall(spelling(function.body)))
        launches = dict.fromkeys(each for config in self._configs for each in _launches(config, tested))
        for launch in launches:
            yield (flow := KeyFlow(function, launch, self._constants, self._setting))
            if not flow.depends_on_launch:
                return

    def _is_reached(self, name: str, seen: set[str]) -> bool:
        """False if this text calls a function, but only where an undeclared type or chip may lead."""
        seen.add(name)
        call = re.compile(rf"(?<![\w>.]){re.escape(name)}\s*\(|(?<=[>.])(?!{SETTER}\b){re.escape(name)}\s*\(")
        callers = [each for each in self._functions if each.name != name and call.search(spelling(each.body))]
        return not callers or any(
            any(name in flow.calls for flow in self._flows(each)) and self._is_reached(each.name, seen)
            for each in callers
            if each.name not in seen
        )

    def _sets_no_key(self, name: str, seen: set[str]) -> bool:
        """Whether a function is all here, and neither sets a key nor hands its context to code that may."""
        seen.add(name)
        functions = [each for each in self._functions if each.name == name]
        for function in functions:
            contexts = {name_of(it) for it in parameters_of(function.node) if "TilingContext" in spelling(it)}
            is_constructor = not function.node.child_by_field_name("type")  # It keeps the context.
            if name in self._setting or function.node.has_error or is_constructor or not contexts:
                return False
            # The parser takes the argument in `Planner planner(context);` for a type.
            names = descendants(function.body, "identifier", "type_identifier")
            if not all(self._is_harmless(each, seen) for each in names if spelling(each) in contexts):
                return False
        return bool(functions)

    def _is_harmless(self, context: Node, seen: set[str]) -> bool:
        user = context.parent or context
        if user.type == "argument_list" and user.parent and user.parent.type == "call_expression":
            name = callee(user.parent)
            if is_method_call(user.parent):
                return False  # Its class is not known.
            return bool(name in seen or LOG_OR_CHECK.fullmatch(name) or self._sets_no_key(name, seen))
        return user.type in ("field_expression", "binary_expression", "unary_expression")


def _function_definitions(root: Node) -> Iterator[Node]:
    """Nearly all nodes lie in bodies, and only a body with a class of its own can hold a definition."""
    waiting = [root]
    while waiting:
        if (node := waiting.pop()).type == "function_definition":
            yield node
            if not (node.has_error or re.search("struct|class|union", spelling(node))):
                continue
        waiting += reversed(node.named_children)


def _launches(config: SocConfig, tested: set[str]) -> list[Launch]:
    """A SoC with each type that a row gives to all operands that can have one of some tested types."""
    meant = {each.name for row in config.rows for each in row.operands if each.data_type in tested}
    types = ({each.data_type for each in row.operands if each.name in meant} for row in config.rows)
    agreed = sorted({each.pop() for each in types if len(each) == 1})
    # If no operand has any of them, every test fails, as it does for a type that has no name.
    fallback = None if meant else "other"
    soc, arch = config.soc.lower(), config.arch or ""
    return [Launch(soc, arch, each) for each in agreed] or [Launch(soc, arch, fallback)]


def _built_keys(session: Session, configs: Sequence[SocConfig]) -> tuple[list[Extraction], _Doubt | None]:
    """What some SoCs build, whatever chips were chosen, and why they may build more keys than those."""
    matrix = session.platform.matrix((), (DEVICE,), (), ())
    kernels = []
    for entry in dict.fromkeys(config.entry for config in configs if config.entry):
        plain, own = Build(entry, session.settings.flags, matrix), [it for it in configs if it.entry == entry]
        tested = ConditionNames(reachable_files(entry, session))
        kernels.append(find_keys(declared_build(plain, own, tested, session.settings), session))
    extractions = dict.fromkeys(each.extraction for kernel in kernels for each in kernel.configurations)
    return list(extractions), next((doubt for kernel in kernels for doubt in _doubts(kernel)), None)


def _doubts(kernel: Kernel) -> Iterator[_Doubt]:
    name = os.path.basename(kernel.unit.source.path)
    if kernel.unit.aborted:
        yield SkipReason.LIMIT, f"{name} passes a limit"
    # The first list of selections decides alone, so a header that was not found can add no key to it.
    if kernel.missing_includes and not all(each.template for each in kernel.configurations):
        yield SkipReason.INCLUDE, f"{name} {missing_includes_remark(kernel.missing_includes)}"
    for macro in (macro for each in kernel.configurations for macro in (*each.needs, *each.undefined)):
        yield SkipReason.INCLUDE, f"the keys of {name} depend on the macro {macro}; add -I or -D"
