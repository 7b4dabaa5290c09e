"""Compare an entry file with the call that the build makes, and with the struct that the host registers."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple

from archpp.ascend.compiling.structs import host_tiling
from archpp.ascend.contract.facts import (
    EntryMismatch,
    EntryMismatches,
    MisregisteredStruct,
    MisregisteredStructs,
)
from archpp.ascend.macros import CPU_BUILD_MACROS
from archpp.ascend.operators.folders import contents, files_below
from archpp.ascend.operators.operator import EntryFacts, SocConfig
from archpp.ascend.tiling.kernel import keyless, missing_includes
from archpp.ascend.tiling.vocabulary import ENTRY, NO_STRUCT, STRUCTS
from archpp.check.certainty import awaiting_macros
from archpp.diagnostics.finding import SkipReason
from archpp.engine.facts import Diagnostic, Kind, Reach, TextPolicy, Unit
from archpp.engine.lexer import WORD
from archpp.engine.masks import lowest, union
from archpp.engine.scanner import BRANCHES, INCLUDES
from archpp.engine.source import Place
from archpp.facts.gathering import Gathering
from archpp.project.discovery import project_root
from archpp.syntax.brackets import closing_offset
from archpp.syntax.cpp.expanded import Variant, variants
from archpp.syntax.cpp.words import occurrences
from archpp.targets.build import DEVICE
from archpp.workspace.workspace import Workspace, decode

_ANY_ENTRY = re.compile(r"\b__global__\b[^;{}]*?\bvoid\s+(\w+)\s*\(")
_PARAMETER = re.compile(r"\s*(?:GM_ADDR|[\w\s:*&]*[*&]|[\w:]+[\s*&][\w\s:*&]*\w)\s*(=.*)?", re.DOTALL)
"""One that is plainly one parameter. A lone name may be a macro that stands for several."""
_OPENING = re.compile(r"\s*\(")
_AFTER_VOID = re.compile(r"\bvoid\s+\Z")
_ATTRIBUTE = re.compile(r"\[\[[^\]]*\]\]")
_GET_TILING_DATA = re.compile(r"\bGET_TILING_DATA(?:\s*\(|_\w+\s*\(\s*(\w+))")
"""The group has the struct, in the forms that name one."""
_HOST_SUFFIXES = (".h", ".hpp", ".inc", ".cpp", ".cc")
_TEST_MACROS = {*CPU_BUILD_MACROS, "__CCE_UT_TEST__"}
"""Only tests on the CPU define these. The operator build does not."""
_REGISTER = "REGISTER_TILING_DATA_CLASS"
_WRAPPER = re.compile(rf"#\s*define\s+(\w+)(?:.*\\\r?\n)*.*{_REGISTER}")
_REGISTERED_BY_KERNEL = re.compile("|".join(STRUCTS | NO_STRUCT))


class _Signature(NamedTuple):
    """A mention of `NAME(` in the text that some targets compile."""

    variant: Variant
    start: int
    end: int
    counts: range | None
    """How many arguments it takes. None unless it plainly declares a function."""


def _signature(variant: Variant, start: int, after_opening: int) -> _Signature:
    text = variant.text
    end = max(closing_offset(text, after_opening - 1), after_opening)
    written = _ATTRIBUTE.sub("", text[after_opening : end - 1]).strip()
    parameters = [] if written in ("", "void") else list(map(_PARAMETER.fullmatch, written.split(",")))
    required = sum(not each[1] for each in parameters if each)
    is_plain = _AFTER_VOID.search(text, text.rfind(";", 0, start) + 1, start) and all(parameters)
    return _Signature(variant, start, end, range(required, len(parameters) + 1) if is_plain else None)


class _EntryText:
    """The device code of an entry file for one SoC. One key stands for all, as each gets the same call."""

    def __init__(self, config: SocConfig, gathering: Gathering) -> None:
        self._config, self._gathering, self._file = config, gathering, gathering.file
        all_keys: dict[object, int] = {}
        for bit, target in enumerate(self._file.matrix.targets):
            if target.arch == config.arch and target.mode == DEVICE:
                compilation = target.name, keyless(target.defines)
                all_keys[compilation] = all_keys.get(compilation, 0) | 1 << bit
        self._all_keys = list(all_keys.values())
        self._mask = sum(map(lowest, self._all_keys)) & self._file.unit.mask

    def mismatches(self) -> Iterator[EntryMismatch]:
        config, passed = self._config, len(self._config.parameters)
        # The check's own walk has expanded the main file, which clears nearly every entry.
        walked = self._signatures(self._variants(self._file.unit))
        if self._mask == union(each.variant.mask for each in walked if passed in (each.counts or ())):
            return
        found = list(self._signatures(self._text))
        fitting = union(each.variant.mask for each in found if not each.counts or passed in each.counts)
        for variant, start, end, counts in found:
            place = variant.place(start)
            places = place, *_branches_between(place, variant.place(end - 1))
            if counts and (wrong := self._proved(places, variant.mask & ~fitting)):
                yield EntryMismatch(config, place, self._with_all_keys(wrong), counts[-1])
        # The build looks for the name in the output of both cores together.
        if not found and not self._unit.aborted:
            yield from self._absence()
        elif not any(each.counts for each in found):
            skip_for_missing_header(self._gathering, self._unit, f"the parameters of {config.function}")

    def _absence(self) -> Iterator[EntryMismatch]:
        """A missing header may define the function, unless the entry file has an unused one in its place."""
        config, file = self._config, self._file
        called = {each.function for each in self._gathering.get(EntryFacts).configs}
        kernels = ((each, it) for each in self._text for it in _ANY_ENTRY.finditer(each.text))
        others = {it[1]: variant.place(it.start(1)) for variant, it in kernels if it[1] not in called}
        if any(self._mentions()) or not any(place.source is file.source for place in others.values()):
            if skip_for_missing_header(self._gathering, self._unit, f"the function {config.function}"):
                return
            if self._proved((*self._mentions(), *self._includes()), self._mask) != self._mask:
                return
        place = next(filter(file.is_asked, others.values()), file.source.place(None))
        yield EntryMismatch(config, place, self._with_all_keys(self._mask), None, list(others))

    def misregistered_structs(self) -> Iterator[MisregisteredStruct]:
        operator, session, file = self._config.operator, self._gathering.session, self._file
        host = session.nearby(host_tiling, self._config.place.source.real_path, session.sources)
        nested = {field.type for struct in host.structs.values() for field in struct.fields}
        names = [name for name, each in host.registered.items() if each.struct not in nested]
        if operator in host.registered or not names:
            return
        # With no struct for the operator's own name, the build generates none of the host's structs.
        calls = ((each, it) for each in self._text for it in _GET_TILING_DATA.finditer(each.text))
        uses = {variant: it.start() for variant, it in calls if it[1] is None or it[1] in host.structs}
        if not uses or _may_be_registered(self._config, session.workspace):
            return
        if not skip_for_missing_header(self._gathering, self._unit, f"the tiling struct of {operator}"):
            [name] = get_close_matches(operator, names, n=1, cutoff=0)
            places = (variant.place(offset) for variant, offset in uses.items())
            place = next(filter(file.is_asked, places), file.source.place(None))
            mask = self._with_all_keys(union(variant.mask for variant in uses))
            yield MisregisteredStruct(place, mask, operator, name, *host.registered[name])

    @cached_property
    def _unit(self) -> Unit:
        unit = self._gathering.session.run(self._file.path, TextPolicy(Reach.PROJECT), self._mask)
        for limit in (each for each in unit.diagnostics if each.kind is Kind.LIMIT):
            self._gathering.skip(SkipReason.LIMIT, f"its entry was not checked: {limit.message}", self._mask)
        return unit

    @cached_property
    def _text(self) -> list[Variant]:
        return [] if self._unit.aborted else list(self._variants(self._unit))

    def _variants(self, unit: Unit) -> Iterator[Variant]:
        return variants(unit.spans, self._mask, lambda macro: macro in ("GM_ADDR", ENTRY))

    def _signatures(self, text: Iterable[Variant]) -> Iterator[_Signature]:
        name = self._config.function
        for variant in text:
            for start in occurrences(name, variant.text):
                if opening := _OPENING.match(variant.text, start + len(name)):
                    yield _signature(variant, start, opening.end())

    def _mentions(self) -> Iterator[Place]:
        """The function's name in the kernel's files, in any branch. A launch or a path does not count."""
        name = re.compile(rf"\b{re.escape(self._config.function)}\b(?![./]|\s*<<<)")
        return (
            Place(it, *each.span()) for it in self._file.project_sources for each in name.finditer(it.code)
        )

    def _includes(self) -> Iterator[Place]:
        sources = self._file.project_sources
        return (it.place(None, each) for it in sources for each in it.directives if each.kind in INCLUDES)

    def _proved(self, places: Iterable[Place], mask: int) -> int:
        """Some targets, less those on which a macro that a real build may define decides on the places."""
        deciding = {it: {node.token.text for node in self._file.deciding_nodes(it)} for it in places if mask}
        unsettled = (it for it, names in deciding.items() if not (names and names <= _TEST_MACROS))
        doubts = (awaiting_macros(self._file, Diagnostic(Kind.ERROR, it, "", mask)) for it in unsettled)
        if left_open := union(doubts):
            message = (
                f"the build's call of {self._config.function} fits only if a macro that archpp was not given "
                "chooses other code; give that macro with -D"
            )
            self._gathering.skip(SkipReason.ENTRY, message, left_open)
        return mask & ~left_open

    def _with_all_keys(self, mask: int) -> int:
        return sum(each for each in self._all_keys if each & mask)


def gather_entry_mismatches(gathering: Gathering) -> EntryMismatches:
    configs = gathering.get(EntryFacts).configs
    return EntryMismatches(each for config in configs for each in _EntryText(config, gathering).mismatches())


def gather_misregistered_structs(gathering: Gathering) -> MisregisteredStructs:
    configs = gathering.get(EntryFacts).configs
    sources = gathering.file.project_sources if configs else []
    codes = [source.code for source in sources if "_TILING" in source.code]
    if not any(map(_GET_TILING_DATA.search, codes)) or any(map(_REGISTERED_BY_KERNEL.search, codes)):
        return MisregisteredStructs()
    texts = (_EntryText(config, gathering) for config in configs)
    return MisregisteredStructs(each for text in texts for each in text.misregistered_structs())


def skip_for_missing_header(gathering: Gathering, unit: Unit, subject: str) -> bool:
    """List a skip if a walk lacks a header that may settle something, and say whether it does."""
    if missing := missing_includes(unit):
        message = f"{subject} could not be checked without {missing[0]}; add its folder with -I"
        gathering.skip(SkipReason.INCLUDE, message, unit.mask)
    return bool(missing)


def _branches_between(first: Place, last: Place) -> Iterator[Place]:
    """A place inside each branch that starts between two places."""
    source = first.source
    for each in source.directives:
        if each.kind in BRANCHES and first.start < each.start < last.start:
            yield Place(source, each.end + 1, each.end + 1)


def _may_be_registered(config: SocConfig, workspace: Workspace) -> bool:
    """Whether any code of the project registers a struct for an operator, directly or through a macro.

    All host code is linked into one library, so an operator may leave that to another. A macro may paste
    the name together from parts.
    """
    paths = files_below(project_root(config.place.source.real_path, workspace), workspace)
    texts = [contents(path, workspace) for path in paths if path.endswith(_HOST_SUFFIXES)]
    registering = [decode(text) for text in texts if _REGISTER.encode() in text]
    if any(re.search(rf"{_REGISTER}\s*\(\s*{config.operator}\s*,", text) for text in registering):
        return True
    wrappers = "|".join(name for text in registering for name in _WRAPPER.findall(text))
    calls = re.compile(rf"\b(?:{wrappers})\s*\(([^()]*)".encode())
    arguments = (decode(each) for text in texts if wrappers for each in calls.findall(text))
    return any(
        word[0].isupper() and word in config.operator for each in arguments for word in WORD.findall(each)
    )
