"""Turn a kernel's build into translation units: one for each group of compilations with the same tokens.

A unit gets what the operator build would give it: the macros of its row, the compiler's names, and the
generated code for its tiling data. The SDK's large headers go into a prefix that many kernels share.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice

from archpp.ascend.compiling.derived import GUESSES, bare_enumerators, declaration
from archpp.ascend.compiling.groups import Group, Grouping, KernelCode, entry_functions
from archpp.ascend.compiling.prefixes import prefix_of
from archpp.ascend.compiling.prelude import (
    ADDRESS_SPACES,
    OF_EVERY_BUILD,
    PRELUDE,
    STATIC_SHAPES,
    NoPreludeError,
    declaration_lines,
    is_missing,
    prelude_of,
)
from archpp.ascend.compiling.query import KernelUnit, call_query
from archpp.ascend.compiling.sdk_headers import units_of_sdk_header
from archpp.ascend.compiling.structs import (
    HostTiling,
    UnreadableStructError,
    host_tiling,
    registering_neighbours,
)
from archpp.ascend.compiling.waves import Waves
from archpp.ascend.index.store import sdk_index
from archpp.ascend.macros import KEY_MACRO
from archpp.ascend.operators.folders import HOST_FOLDER, TEST_FOLDER, operator_folder
from archpp.ascend.operators.operator import EntryFacts, SocConfig
from archpp.ascend.sdk import HOME_VARIABLE, version_macros
from archpp.ascend.tiling.files import EVERY_BRANCH
from archpp.ascend.tiling.kernel import PrecompilePass
from archpp.compiler.unit import GENERATED, CompileUnit, other_branches
from archpp.diagnostics.finding import SkipReason
from archpp.engine.masks import split, union
from archpp.facts.compiled import StrictMode, TargetUnit, Units
from archpp.facts.file import FileFacts
from archpp.facts.gathering import Gathering, project_sources
from archpp.project.session import Session
from archpp.targets.build import is_unit
from archpp.wording import first_few

_DERIVED = f"{GENERATED}/derived.h"
_TILING = f"{GENERATED}/tiling_data.h"
_DEFAULT_STRUCT = """#define archpp_struct {}
#define GET_TILING_DATA(name, from) GET_TILING_DATA_WITH_STRUCT(archpp_struct, name, from)
"""
_GUESSED = (
    rf"{GUESSES}|'[\w ]*\b(?:vector_\w+|(?:hi)?float[48]\w*_t|int4x2_t)'|\(vector of \d"
    r"|^(?=.*'[\w ()]*\b(?:_Float16|half)')(?=.*'[\w ()]*\b(?:__bf16|bfloat16_t)')"
)
"""Values of the types that the prelude invents, and conversions between `half` and `bfloat16_t`, which only
clang refuses. A pointer to one, or a tensor of one, is judged like any other."""
_SPELLINGS = (
    (r"\b_Float16\b", "half"),
    (r"\b__bf16\b", "bfloat16_t"),
    (r"\bsigned char\b", "int8_t"),
    (r"\bunsigned char\b", "uint8_t"),
    (r"\bunsigned short\b", "uint16_t"),
    (r"\bunsigned int\b", "uint32_t"),
    (r"\bunsigned long\b(?! long)", "uint64_t"),
    (r"(?<!long )\blong\b(?! long| double)(?<!unsigned long)", "int64_t"),
    *(
        (rf"__attribute__\(\(address_space\({number}\)\)\)", name)
        for number, name in enumerate(ADDRESS_SPACES, 1)
    ),
)
_WITH_STATIC_SHAPES = StrictMode(STATIC_SHAPES, "with static shapes the tiling data is const")
_STATIC_FLAG = re.compile(r"\bDynamicCompileStaticFlag\s*\(\s*(\w+)")
_KERNEL_MACRO = re.compile(r"#\s*define\s+(\w+)\(.*\b__global__\b.*\{")
"""A macro that defines a whole entry function."""
_BUILT_IN = re.compile(r"__builtin_cce_\w+")
"""The vendor's own built-in functions."""
_GRAPH_FOLDER = "op_graph"
_LAUNCH_STATEMENT = r"(?<![\w:])[\w:]+(?:<[^;(){}]*?>)?\s*<<<[^;]*"
"""An operator's build leaves out the host's code, so shipped launches often name what no longer exists."""
_MOST_LISTED = 3
_SAMPLED = (
    "not checked in full: all its {total:,} pairs of a row and a key would take too long, so {done:,} were "
    f"compiled; choose a row with -DORIG_DTYPE_NAME=DT_TYPE, or a key with -D{KEY_MACRO}=KEY"
)

Choice = Callable[[Sequence[Group]], list[Group]]
"""Picks, from all the groups of one chip, those to compile."""


def _built(groups: Sequence[Group]) -> list[Group]:
    return [each for each in groups if each.is_built]


def first_build(groups: Sequence[Group]) -> list[Group]:
    return [each.with_keys(each.template_keys[:1] or each.keys.values()) for each in _built(groups)[:1]]


def unbuilt_sides(groups: Sequence[Group]) -> list[Group]:
    """Those of split cores that no key starts. They serve only to compare the kernel's calls."""
    return [each for each in groups if not each.is_built]


def gather_units(gathering: Gathering, choose: Choice = _built) -> Units:
    file, session = gathering.file, gathering.session
    devices = file.unit.mask & file.matrix.devices
    if file.is_header:
        return _units(*units_of_sdk_header(gathering), gathering)
    if not (gathering.get(EntryFacts).configs or _defines_kernel(file, session)):
        return Units()
    wanted = devices & file.matrix.wanted
    if devices and not file.matrix.wanted:
        gathering.skip(
            SkipReason.NO_CHIP, "not compiled: no definition names its chips; give --arch", devices
        )
    elif wanted and not session.has_sdk:
        message = f"kernels were not compiled: give --sdk DIR, or set {HOME_VARIABLE}"
        gathering.skip(SkipReason.NO_SDK, message, wanted)
    units: tuple[KernelUnit, ...] = ()
    if wanted and session.has_sdk:
        build = _KernelBuild(gathering, wanted)
        units = tuple(build.units(choose))
        wanted = wanted & ~build.passed_over
    gathering.builds |= wanted
    return _units(units, wanted or devices, gathering)


def _units(units: tuple[TargetUnit, ...], wanted: int, gathering: Gathering) -> Units:
    guessed, declares = frozenset((PRELUDE, _DERIVED)), partial(_is_in_sdk, gathering.session)
    return Units(units, wanted, guessed, _GUESSED, _WITH_STATIC_SHAPES, _SPELLINGS, declares)


def _is_newer_than_sdk(session: Session, arch: str) -> bool:
    return bool((index := sdk_index(session)) and arch in index.newer_chips)


def _is_in_sdk(session: Session, name: str) -> bool:
    return bool((index := sdk_index(session)) and index.declares(name))


def _defines_kernel(file: FileFacts, session: Session) -> bool:
    """Itself or in its headers. A test only declares the entry, or includes a file that is checked apart."""
    sources = [each for each in file.project_sources if each is file.source or not is_unit(each.path)]
    if not any("__global__" in each.code for each in sources):
        return False
    code = "\n".join(each.code for each in sources)
    if not ("__aicore__" in code or any(include.toolkit for include in file.unit.includes)):
        return False  # CUDA has the same keyword.
    if operator_folder(file.path, session.workspace, TEST_FOLDER):
        code = file.source.code
    return any(entry_functions(code)) or not file.source.words().isdisjoint(_KERNEL_MACRO.findall(code))


class _KernelBuild:
    def __init__(self, gathering: Gathering, wanted: int) -> None:
        self._gathering = gathering
        self._session = session = gathering.session
        self._file = file = gathering.file
        self._entry = gathering.get(EntryFacts)
        self._wanted = wanted
        self.passed_over = 0
        """The targets of the groups that were not chosen."""
        self._grouping = Grouping(gathering)
        self._compilers_names: dict[KernelCode, dict[str, str]] = {}
        supplied = (*version_macros(session.sdk.search_path, session.workspace), *OF_EVERY_BUILD)
        targets = [(*each.macros, *supplied, *self._grouping.macros_of(each)) for each in file.matrix.targets]
        self._walk = session.preprocessor(file.path).for_targets(targets).run(file.path, EVERY_BRANCH, wanted)

    def units(self, choose: Choice) -> Iterator[KernelUnit]:
        walk, matrix, skip = self._walk, self._file.matrix, self._gathering.skip
        if walk.aborted:
            skip(SkipReason.LIMIT, "not compiled: a limit cut its preprocessing short", self._wanted)
            return
        sources = list(project_sources(walk, self._session))
        differences = {*walk.taken.values(), *(each.mask for each in walk.includes)}
        for arch, bit in {each.arch: bit for bit, each in enumerate(matrix.targets)}.items():
            if not (chip := self._wanted & matrix.whole_chips(1 << bit)):
                continue
            try:
                prelude = prelude_of(self._session, arch)
                if not prelude.chip_folders and _is_newer_than_sdk(self._session, arch):
                    raise NoPreludeError(f"the SDK has no headers of its own for {arch}; use a newer one")
                codes = (KernelCode(walk, mask, sources, prelude) for mask in split(chip, differences))
                groups = [group for code in codes for group in self._grouping.groups(code)]
                chosen = choose(groups)
                self.passed_over |= chip & ~union(each.mask for each in chosen)
                yield from self._units_of_chip(chosen, chip)
            except NoPreludeError as error:
                skip(SkipReason.COMPILER, f"not compiled: {error}", chip)
            except UnreadableStructError as error:
                skip(SkipReason.DEFINITION, f"not compiled: {error}", chip)

    def _units_of_chip(self, groups: Sequence[Group], chip: int) -> list[KernelUnit]:
        """A kernel of several waves is compiled here, to see whether it would pass the limit."""
        waves, skip = Waves(groups), self._gathering.skip
        units: list[KernelUnit] = []
        while True:
            fresh = list(map(self._kernel_unit, waves.take()))
            if not (units or waves.waiting):
                return fresh
            results = self._session.compiler.compile_all([each.unit for each in fresh], waves.entry_bytes)
            units += (replace(each, compiled=result) for each, result in zip(fresh, results, strict=True))
            waves.note(sum(each.tree_bytes for each in results))
            if not waves.waiting:
                return units
            if failure := next(filter(None, (each.failure for each in results)), None):
                skip(SkipReason.COMPILER, f"not compiled: {failure}", union(it.mask for it in waves.waiting))
                break
            # A kernel that lacks a header is a skip anyway, and more of it would show only more calls.
            if waves.has_sample and all(each.lacks_headers for each in units):
                break
            if waves.has_sample and waves.is_too_costly:
                skip(SkipReason.LIMIT, _SAMPLED.format(done=waves.done, total=waves.total), chip)
                break
        return [replace(each, is_sample=True) for each in units]

    def _kernel_unit(self, group: Group) -> KernelUnit:
        code, cases = group.code, group.cases
        unresolved = dict.fromkeys(each.spelling for each in code.includes if not each.real_path)
        missing = [each for each in unresolved if is_missing(each, self._session.compiler)]
        missing += (spelling for header in code.beyond_umbrella.values() for spelling in header.missing)
        has_rows = all(binary.config.rows for binary in group.binaries)
        lacks_rows = not has_rows and any(
            word.startswith("DTYPE_") for word in code.words.difference(dict(group.macros))
        )
        if missing:
            names = first_few([each[1:-1] for each in missing], _MOST_LISTED)
            self._gathering.skip(SkipReason.INCLUDE, f"not compiled: it lacks {names}; add -I", code.mask)
        elif lacks_rows:
            message = (
                "not compiled: its definition gives no rows of operand types; `archpp operators` says why"
            )
            self._gathering.skip(SkipReason.DEFINITION, message, group.mask)
        elif not cases and any(code.entries.get(binary.config.function) for binary in group.binaries):
            message = "not checked in full: its entry is a template, and no key gives the arguments"
            self._gathering.skip(SkipReason.ENTRY, f"{message}; `archpp keys` says why", group.mask)
        entries = {expression: key for expression, _, key in cases}
        positions = {expression: index for index, expression in enumerate(entries)}
        starts = [(positions[expression], key.number) for expression, _, key in cases]
        # The SDK's own examples lie below its root, which is searched too.
        library = [
            it for it in code.prelude.sdk_folders if not self._file.source.real_path.startswith(f"{it}/")
        ]
        query = call_query(library, starts, group.target, code.names_cube_memory)
        return KernelUnit(
            replace(self._unit(group), entries=tuple(entries), query=query),
            group.mask,
            tuple(f"key {key.number}" for key in entries.values() if key.template_arguments),
            lacks_headers=bool(missing) or lacks_rows,
            rows=(group.as_users_give_it,),
            cases=tuple((function, key) for _, function, key in cases),
            binaries=tuple(group.binaries),
        )

    def _unit(self, group: Group) -> CompileUnit:
        code, prelude, session = group.code, group.code.prelude, self._session
        prefix, precompiled, macros = prefix_of(group, self._file.source.dialect, session.compiler)
        headers = {prelude.umbrella_path: prelude.umbrella, **code.beyond_umbrella}
        unread = [header for path, header in headers.items() if path not in precompiled]
        declared = {name for it in (prelude.umbrella, *precompiled.values()) for name in it.declarations}
        if code not in self._compilers_names:
            self._compilers_names[code] = self._find_compilers_names(code)
        later = {it: line for it, line in self._compilers_names[code].items() if it not in declared}
        texts = {_DERIVED: declaration_lines(later), _TILING: self._tiling_code(group)}
        forced = (each.real_path for each in code.includes if each.real_path and not each.place.end)
        flags = session.settings.flags
        mode = ((STATIC_SHAPES, "1"),) if self._has_static_builds else ()
        has_unbuilt_launch = bool(group.binaries) and "<<<" in code.text
        return replace(
            prefix,
            main=self._file.source.real_path,
            macros=(*macros, *mode),
            blanked=f"{_LAUNCH_STATEMENT}|{prefix.blanked}" if has_unbuilt_launch else prefix.blanked,
            folders=tuple(map(session.workspace.absolute, (*flags.include_dirs, *flags.system_dirs))),
            texts=tuple(texts.items()),
            includes=code.includes,
            forced=(*texts, *forced),
            prefix=prefix,
            to_rewrite=tuple(path for header in unread for path in header.to_rewrite),
            left_out=other_branches(self._walk, group.mask),
        )

    def _find_compilers_names(self, code: KernelCode) -> dict[str, str]:
        """A line for each name of the compiler's that the SDK's headers or the kernel use."""
        headers = code.prelude.umbrella, *code.beyond_umbrella.values()
        lines = {name: line for header in headers for name, line in header.declarations.items()}
        bare = bare_enumerators(lines.values(), code.text, code.words.difference(lines))
        lines |= {name: line for name, line in bare.items() if not _is_in_sdk(self._session, name)}
        known = {*self._session.settings.known_names, *_BUILT_IN.findall(code.text)}
        for name in sorted(code.words.intersection(known).difference(lines)):
            lines[name] = declaration(name, len(lines), code.text, code.text, ())
        return lines

    @cached_property
    def _has_static_builds(self) -> bool:
        """Only a graph is compiled for static shapes, and many operators are never part of one."""
        flags = {it for each in self._entry.configs for it in _STATIC_FLAG.findall(each.place.source.code)}
        folder = operator_folder(self._file.source.real_path, self._session.workspace)
        if flags or not folder:
            return "true" in flags
        return self._session.workspace.is_folder(os.path.join(folder, _GRAPH_FOLDER))

    def _tiling_code(self, group: Group) -> str:
        """What the operator build includes before the kernel. Raises `UnreadableStructError`."""
        code, prelude = group.code, group.code.prelude
        if not group.binaries and "GET_TILING_DATA" in self._walk.macros:
            return ""  # Outside an operator, the project may have its own.
        configuration = self._gathering.get(PrecompilePass).kernel.configuration_of(group.target)
        if configuration and configuration.extraction.markers.no_struct:
            return f"{prelude.tiling_macros}#define GET_TILING_DATA(name, from)\n"
        struct, classes = configuration.extraction.default_struct if configuration else None, ""
        if not struct and group.binaries:
            config = next(iter(group.binaries)).config
            host = self._host_tiling(config, code)
            numbers = [key.number for key in configuration.keys] if configuration else []
            names = (config.operator, *(f"{config.operator}_{number}" for number in numbers))
            structs = [host.struct_of(name, code.words) for name in names if name in host.registered]
            struct = structs[0] if config.operator in host.registered else None
            if not code.words.isdisjoint(("GET_TILING_DATA", *host.structs)):
                classes = host.classes(structs, prelude.tiling_structs)
        if not struct and "GET_TILING_DATA" in code.words:
            raise UnreadableStructError("no tiling struct is registered for GET_TILING_DATA")
        return prelude.tiling_macros + classes + (_DEFAULT_STRUCT.format(struct) if struct else "")

    def _host_tiling(self, config: SocConfig, code: KernelCode) -> HostTiling:
        """The host code of all operators is one library, so a neighbour may register this one's structs."""
        session = self._session
        paths = (each.real_path for each in code.includes if each.real_path and not each.toolkit)
        folders = filter(None, dict.fromkeys(operator_folder(path, session.workspace) for path in paths))
        places = (config.place.source.real_path, *(os.path.join(it, HOST_FOLDER, "") for it in folders))
        host = HostTiling.joined([session.nearby(host_tiling, each, session.sources) for each in places])
        folder = operator_folder(self._file.source.real_path, session.workspace)
        if folder and config.operator not in host.registered and "GET_TILING_DATA" in code.words:
            for path in islice(registering_neighbours(config.operator, folder, session.workspace), 1):
                return HostTiling.joined([host, session.nearby(host_tiling, path, session.sources)])
        return host
