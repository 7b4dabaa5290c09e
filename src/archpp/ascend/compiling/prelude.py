"""What a chip's kernels are compiled with: the prelude, the derived names and the SDK's generated header.

All of it is made once for each SDK and chip, and kept in the cache. Names are derived for `kernel_operator.h`
first. Another header of the SDK gets its own when a kernel first includes it, so that no kernel sees the
names of a part of the SDK that it does not use.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from archpp.ascend.architectures import Architecture, arch_of, is_ascend, table_of
from archpp.ascend.compiling import derived
from archpp.ascend.compiling.query import KEPT_ASSERTIONS
from archpp.ascend.compiling.structs import sdk_structs
from archpp.ascend.generate.render import Templates
from archpp.ascend.index.store import Progress
from archpp.ascend.macros import ASCEND_C
from archpp.ascend.operators.folders import (
    DEFINITION_SUFFIX,
    HOST_FOLDER,
    contents,
    files_below,
    files_in,
    operator_folder,
)
from archpp.ascend.sdk import UMBRELLA, version_macros
from archpp.ascend.targets import build_matrix
from archpp.check.registry import enabled_rules
from archpp.compiler.clang import Compiler
from archpp.compiler.unit import GENERATED, CompileUnit
from archpp.engine.dialect import Dialect
from archpp.engine.effects import SharedEffects
from archpp.engine.facts import Reach, TextPolicy, Unit
from archpp.engine.includes import SearchDir
from archpp.engine.limits import LimitExceeded
from archpp.engine.preprocessor import Preprocessor
from archpp.engine.source import SourceCache
from archpp.project.plan import Job
from archpp.project.session import Session
from archpp.targets.build import MacroFlags, Target, is_unit
from archpp.targets.platform import Platform
from archpp.workspace.cache import Cache
from archpp.workspace.memo import Memo
from archpp.workspace.workspace import decode

PRELUDE = f"{GENERATED}/prelude.h"
TILING_HEADER = "kernel_tiling/kernel_tiling.h"
NOT_CPP = rf"{ASCEND_C.marks}|<<<[^;]*?>>>"
"""The marks and kernel launches, which cannot be made macros."""
OF_EVERY_BUILD = (("ASCENDC_TPL_KERNEL", "1"),)
"""Without it, the header of template keys holds the host's code."""
ADDRESS_SPACES = (
    "__ubuf__",
    "__cbuf__",
    "__ca__",
    "__cb__",
    "__cc__",
    "__fbuf__",
    "__biasbuf__",
    "__ssbuf__",
)
STATIC_SHAPES = "ARCHPP_STATIC_SHAPES"
"""A macro that makes the tiling data a constant."""

CHIP_FOLDER = "dav_"
"""How the names of the SDK's folders for one chip begin."""
_INCLUDE_FOLDER = f"{GENERATED}/include"
_PREFIX = f"{GENERATED}/prefix.h"
_PROBES = f"{GENERATED}/probes.h"
_TEMPLATES = ("prelude", "kernel_tiling", "tiling_macros")
_DECLARED_SOC = re.compile(rb'(?m)^[^/\n]*AddConfig\(\s*"(\w+)"')
_STEPS = 100
_MOST_PASSES = 5
"""An undeclared name can hide another in the same statement, so clang is asked until it finds no more."""

Advance = Callable[[int], None]


class NoPreludeError(Exception):
    """clang gave no result for the SDK. The message says why."""


@dataclass(frozen=True)
class SdkHeader:
    """What including one of the SDK's headers brings on a chip, beyond what `kernel_operator.h` does."""

    declarations: Mapping[str, str]
    """For each of the compiler's names that it uses, a line that declares it."""
    sizes: Mapping[str, int]
    """For each file that it reaches, by real path: the characters of that file and of all it includes."""
    words: frozenset[str]
    """A macro with one of these names could change what it declares."""
    macros: frozenset[str]
    """Those that it defines."""
    missing: Sequence[str]
    """The spellings of the headers that it includes, and that are neither the SDK's nor standard."""
    to_rewrite: Sequence[str]
    """The files that clang cannot take as they are."""


class _Sdk(NamedTuple):
    """The SDK in use, with the means to read it. Unlike a session, it is the same for all builds of a run."""

    search_path: tuple[SearchDir, ...]
    sources: SourceCache
    cache: Cache
    compiler: Compiler

    @classmethod
    def of(cls, session: Session) -> "_Sdk":
        return cls(session.sdk.search_path, session.sources, session.cache, session.compiler)


class Prelude:
    """Of one chip. Whatever derives names raises `NoPreludeError` if clang fails."""

    def __init__(self, sdk: _Sdk, platform: Platform, number: str, advance: Advance | None = None) -> None:
        """`advance` is told of the hundredths of the work that are done."""
        self._advance = advance or (lambda steps: None)
        self._sdk, self._workspace = sdk, sdk.sources.workspace
        self._arch = table_of(platform).get(number, Architecture(number))
        self._memo = Memo(self._workspace)
        self.targets = build_matrix({number: self._arch}, [number], []).targets
        self.sdk_folders = [self._workspace.real_path(it.path) for it in sdk.search_path if not it.prefix]
        candidates = (os.path.join(folder, UMBRELLA) for folder in self.sdk_folders)
        self.umbrella_path = self._workspace.real_path(next(filter(self._workspace.is_file, candidates)))
        self._macros = (*version_macros(sdk.search_path, self._workspace), *OF_EVERY_BUILD)
        self._key = repr((self.sdk_folders, self._arch, self._macros))
        rendered = sdk.cache.remember(f"prelude {self._key}", self._render)
        self._written: str = rendered[0]
        self.tiling_header: str = rendered[1]
        self.tiling_macros: str = rendered[2]
        self.tiling_structs = frozenset(rendered[3])
        self.umbrella = self._header(self.umbrella_path)

    def text(self, declarations: Mapping[str, str]) -> str:
        return self._written + declaration_lines(declarations)

    def covers(self, path: str) -> bool:
        """Whether a header is `kernel_operator.h`, or one that it includes."""
        return path in self.umbrella.sizes

    @property
    def chip_folders(self) -> set[str]:
        """The folders of the SDK that hold this chip's own implementation."""
        folders = set(map(os.path.dirname, self.umbrella.sizes))
        return {each for each in folders if os.path.basename(each).startswith(CHIP_FOLDER)}

    def beyond_umbrella(self, path: str) -> SdkHeader:
        return self._memo(self._header, path)

    def prefix(
        self, target: Target, headers: Mapping[str, SdkHeader], macros: MacroFlags = ()
    ) -> CompileUnit:
        """The prelude and some headers of the SDK, to precompile. `macros` come before them all."""
        declarations = dict(self.umbrella.declarations)
        for header in headers.values():
            declarations |= header.declarations
        to_rewrite = [path for header in headers.values() for path in header.to_rewrite]
        return self._prefix(target, list(headers), declarations, to_rewrite, macros)

    def after_umbrella(
        self, target: Target, text: str, to_rewrite: Sequence[str], macros: MacroFlags = ()
    ) -> CompileUnit:
        """A unit of some text that follows the precompiled `kernel_operator.h`."""
        prefix = self.prefix(target, {self.umbrella_path: self.umbrella}, macros)
        unit = replace(prefix, main=_PROBES, macros=(), texts=((_PROBES, text),), prefix=prefix)
        return replace(unit, to_rewrite=tuple(to_rewrite))

    def _prefix(
        self,
        target: Target,
        headers: Sequence[str],
        declarations: Mapping[str, str],
        to_rewrite: Sequence[str],
        macros: MacroFlags = (),
    ) -> CompileUnit:
        texts = (
            (PRELUDE, self.text(declarations)),
            (f"{_INCLUDE_FOLDER}/{TILING_HEADER}", self.tiling_header),
            (_PREFIX, "".join(f'#include "{path}"\n' for path in (PRELUDE, *headers))),
        )
        return CompileUnit(
            _PREFIX,
            (*target.macros, *macros),
            (*self.sdk_folders, _INCLUDE_FOLDER),
            texts,
            blanked=NOT_CPP,
            rewritten=(KEPT_ASSERTIONS,),
            to_rewrite=tuple(to_rewrite),
        )

    def _render(self) -> list[Any]:
        templates = Templates(None)
        structs = sdk_structs(os.path.dirname(self.umbrella_path), self._sdk.sources)
        context = {"arch": self._arch, "macros": self._macros, "structs": structs}
        context |= {
            "guesses": derived.GUESSES,
            "static_shapes": STATIC_SHAPES,
            "address_spaces": ADDRESS_SPACES,
        }
        return [*(templates.render(f"compiling/{name}.j2", context) for name in _TEMPLATES), list(structs)]

    # Deriving

    def _header(self, path: str) -> SdkHeader:
        cache, key = self._sdk.cache, f"derived names {path} {self._key}"
        with cache.locked(key):
            declarations, sizes, words, macros, *lists = cache.remember(key, lambda: self._read(path))
        return SdkHeader(declarations, sizes, frozenset(words.split()), frozenset(macros), *lists)

    def _read(self, path: str) -> list[Any]:
        """The fields of an `SdkHeader`, as JSON holds them."""
        sdk, is_umbrella = self._sdk, path == self.umbrella_path
        before = [] if is_umbrella else [self.umbrella_path]
        targets = [(*target.macros, *self._macros) for target in self.targets]
        policy = TextPolicy(Reach.ALL, complete=False, skipped=frozenset(before))
        walk = (
            self._memo(self._preprocessor)
            .for_targets(targets)
            .run_text("", policy, [f'"{it}"' for it in (*before, path)])
        )
        reached = {each.real_path for each in walk.includes if each.real_path}
        try:
            sources = {
                sdk.sources.load(it, Dialect()) for it in reached if is_umbrella or not self.covers(it)
            }
        except (OSError, LimitExceeded) as error:
            raise NoPreludeError(f"a header of the SDK cannot be read: {error}") from None
        unresolved = dict.fromkeys(each.spelling for each in walk.unresolved if each.place.source in sources)
        missing = [each for each in unresolved if is_missing(each, sdk.compiler)]
        patterns = NOT_CPP, KEPT_ASSERTIONS[0]
        to_rewrite = sorted(
            it.real_path for it in sources if any(re.search(each, it.code) for each in patterns)
        )
        text = derived.compiled_text(span for span in walk.spans if span.source in sources)
        return [
            self._derive(path, text, walk, to_rewrite) if is_umbrella or not missing else {},
            _sizes(walk, {source.real_path: len(source.code) for source in sources}),
            " ".join(sorted(set().union(*(source.words() for source in sources)))),
            sorted({it.name for _, it in walk.definitions() if it.place and it.place.source in sources}),
            missing,
            to_rewrite,
        ]

    def _preprocessor(self) -> Preprocessor:
        """Without the project's flags, so that the result serves every project."""
        sdk = self._sdk
        return Preprocessor(Dialect(), (), sdk.sources, sdk.search_path, shared=SharedEffects(sdk.cache))

    def _derive(self, path: str, text: str, walk: Unit, to_rewrite: Sequence[str]) -> dict[str, str]:
        reached = [each.real_path for each in walk.includes if each.real_path]
        known = () if path == self.umbrella_path else self.umbrella.sizes
        whole_sdk, functions = self._code_below(_top_folders((*reached, *known)))
        calls = derived.undeclared_calls(text, functions) - walk.macros.keys()
        self._advance(_STEPS // (len(self.targets) + 2))
        declarations: dict[str, str] = {}
        for target in self.targets:
            for _ in range(_MOST_PASSES):
                messages = self._errors(target, path, declarations, derived.probes(calls), to_rewrite)
                self._advance(_STEPS // (len(self.targets) + 2))
                calls, names = set(), derived.undeclared_names(messages, text) - declarations.keys()
                for name in sorted(names):
                    declarations[name] = derived.declaration(
                        name, len(declarations), text, whole_sdk, walk.macros
                    )
                if not names:
                    break
        return declarations

    def _errors(
        self,
        target: Target,
        path: str,
        declarations: Mapping[str, str],
        probes: str,
        to_rewrite: Sequence[str],
    ) -> list[str]:
        """The last pass over `kernel_operator.h` makes the precompiled header that kernels will use."""
        compiler = self._sdk.compiler
        if path != self.umbrella_path:
            text = f'{declaration_lines(declarations)}#include "{path}"\n{probes}'
            compiled = compiler.compile(replace(self.after_umbrella(target, text, to_rewrite), is_probe=True))
        elif probes:
            unit = self._prefix(target, [path], declarations, to_rewrite)
            probed = (*unit.texts, (_PROBES, f'#include "{unit.main}"\n{probes}'))
            compiled = compiler.compile(replace(unit, main=_PROBES, texts=probed, is_probe=True))
        else:
            compiled = compiler.precompile(self._prefix(target, [path], declarations, to_rewrite))
        if compiled.failure:
            raise NoPreludeError(compiled.failure)
        return [error.message for error in compiled.errors]

    def _code_below(self, folders: frozenset[str]) -> tuple[str, list[str]]:
        """With its functions. The headers of other chips lie beside and below those that a walk reaches.

        It is too large to keep in memory for each chip and header.
        """
        code, names = self._sdk.cache.remember(
            f"code below {sorted(folders)}", lambda: self._read_code(folders)
        )
        return code, names

    def _read_code(self, folders: frozenset[str]) -> tuple[str, list[str]]:
        workspace, texts = self._workspace, []
        for path in (path for top in folders for path in files_below(top, workspace) if path.endswith(".h")):
            with suppress(OSError):  # The folders are real, so each later run need not resolve these paths.
                texts.append(workspace.read_real(path) if workspace.is_file(path) else b"")
        code = derived.distinct_lines(texts)
        return code, sorted(derived.defined_functions(code))


def prelude_of(session: Session, arch: str) -> Prelude:
    """The one that all builds of a run share. Raises `NoPreludeError`."""
    return session.memo(Prelude, _Sdk.of(session), session.platform, arch)


def prepare_preludes(jobs: Sequence[Job], progress: Progress) -> None:
    """A chip that this overlooks gets its prelude when a kernel first needs it."""
    units: dict[int, list[Job]] = defaultdict(list)
    for job in jobs:
        if is_unit(job.path) and job.settings.sdk_directory and is_ascend(job.settings.platform):
            units[id(job.settings)].append(job)
    for alike in units.values():
        settings = alike[0].settings
        rules = enabled_rules(settings.platform, settings.select, settings.ignore)
        if all(rule.is_quick for rule in rules):
            continue
        session = Session(settings)
        marks = {chip: f"prepared {chip} {session.sdk.search_path}" for chip in _likely_chips(alike, session)}
        chips = [
            chip for chip, mark in marks.items() if session.cache.enabled and not session.cache.get(mark)
        ]
        for chip in chips:
            with progress(f"Preparing clang for {chip}, once", _STEPS) as advance, suppress(NoPreludeError):
                Prelude(_Sdk.of(session), session.platform, chip, advance)
                session.cache.put(marks[chip], True)


def _likely_chips(jobs: Sequence[Job], session: Session) -> list[str]:
    """From the text of the operators' definitions, since running them all would take long."""
    workspace, table = session.workspace, table_of(session.platform)
    folders = {operator_folder(workspace.real_path(job.path), workspace) for job in jobs}
    hosts = (os.path.join(folder, HOST_FOLDER) for folder in folders if folder)
    paths = (path for host in hosts for path in files_in(host, workspace) if path.endswith(DEFINITION_SUFFIX))
    socs = {soc for path in paths for soc in _DECLARED_SOC.findall(contents(path, workspace))}
    declared = {arch_of(table, decode(soc)) for soc in socs}
    return [chip for chip in session.matrix.arches(session.matrix.all) if chip in declared]


def declaration_lines(declarations: Mapping[str, str]) -> str:
    return "".join(f"{line}\n" for line in declarations.values())


def is_missing(spelling: str, compiler: Compiler) -> bool:
    """Whether a header that a walk did not find is neither generated nor standard."""
    return not (spelling[1:-1] == TILING_HEADER or compiler.may_be_standard_header(spelling))


def _top_folders(paths: Iterable[str]) -> frozenset[str]:
    folders = set(map(os.path.dirname, paths))
    return frozenset(each for each in folders if not any(each.startswith(it + os.sep) for it in folders))


def _sizes(walk: Unit, own: Mapping[str, int]) -> dict[str, int]:
    included: dict[str, set[str]] = {path: set() for path in own}
    for each in walk.includes:
        if each.real_path and each.real_path in own and each.place.source.real_path in own:
            included[each.place.source.real_path].add(each.real_path)
    sizes = {}
    for path in own:
        reached: set[str] = set()
        found = {path}
        while found:
            reached |= found
            found = set().union(*(included[each] for each in found)) - reached
        sizes[path] = sum(own[each] for each in reached)
    return sizes
