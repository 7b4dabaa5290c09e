"""Settings made ready to preprocess with: the targets, the search path and the caches of one run."""

import os
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from archpp.ascend.architectures import ARCH_MACRO, Architecture
from archpp.ascend.platform import KEY_MACRO
from archpp.ascend.sdk import STAND_IN_HEADERS, Sdk, open_sdk, stand_in, stand_in_directory
from archpp.ascend.targets import HOST, Matrix, build_matrix, resolve_arches
from archpp.ascend.tiling.type_numbers import with_type_numbers
from archpp.engine.dialect import Dialect, choose_dialect
from archpp.engine.facts import Reach, TextPolicy, Unit
from archpp.engine.includes import SearchDir
from archpp.engine.preprocessor import Preprocessor
from archpp.engine.source import Source, SourceCache
from archpp.engine.table import Bindings
from archpp.project.settings import Flags, Settings

T = TypeVar("T")
_DEVICE = ("device",)


class Session:
    def __init__(
        self,
        settings: Settings,
        default_modes: Sequence[str] = _DEVICE,
        *,
        sources: SourceCache | None = None,
        plain: bool = False,
        cache: bool = True,
    ) -> None:
        """`plain` uses no SDK unless the settings name one."""
        self.settings = settings
        self.matrix = matrix_for(settings, default_modes)
        self._stand_in = stand_in(settings.table)
        sdk_directory = settings.sdk or (None if plain else os.environ.get("ASCEND_HOME_PATH"))
        self.has_sdk = bool(sdk_directory)
        self._sdk = open_sdk(sdk_directory) if sdk_directory else Sdk() if plain else self._stand_in
        self.sources = sources or SourceCache()
        self.sources.overlay |= self._stand_in.overlay
        self._cache = cache
        self._memo: dict[Hashable, Any] = {}
        self._preprocessors: dict[Dialect, Preprocessor] = {}

    def run(self, path: str, policy: TextPolicy, mask: int | None = None) -> Unit:
        return self.preprocessor(path).run(path, policy, mask)

    def preprocessor(self, path: str = "") -> Preprocessor:
        """The preprocessor for a file's language."""
        flags = self.settings.flags
        dialect = choose_dialect(path, flags.language, flags.standard)
        if dialect not in self._preprocessors:
            self._preprocessors[dialect] = self._preprocessor(
                dialect, self._search_path(), flags.forced_includes
            )
        return self._preprocessors[dialect]

    @cached_property
    def precompile(self) -> "Session":
        """The same architectures in the pass that finds tiling keys. It has no host target."""
        cores = resolve_arches(self.settings.table, self.settings.arches)
        arches = tuple(arch for arch, _ in cores if arch != HOST)  # The build always joins both cores.
        macros = with_type_numbers(self.settings.flags.macros, self.settings.vary)
        flags = replace(self.settings.flags, macros=macros)
        settings = replace(self.settings, arches=arches, modes=("precompile",), flags=flags)
        session = Session(settings, sources=self.sources, cache=self._cache)
        # The build fixes a key only after this pass, so a `-D` meant for one key's compilation is undone.
        targets = session.matrix.targets
        if KEY_MACRO in dict(macros + targets[0].varied):
            undone = (replace(each, varied=(*each.varied, (KEY_MACRO, None))) for each in targets)
            session.matrix = replace(session.matrix, targets=tuple(undone))
        return session

    @cached_property
    def ascend_macros(self) -> Bindings:
        """The stand-in's macros: a `TextPolicy.fallback` for headers that leave them to their includer."""
        preprocessor = self._preprocessor(Dialect(), self._stand_in.search_path, ())
        unit = preprocessor.run_text("", TextPolicy(Reach.NONE), [f"<{name}>" for name in STAND_IN_HEADERS])
        return {name: unit.macros[name] for name in unit.macros.keys() - preprocessor.predefined.keys()}

    def memo(self, function: Callable[..., T], *arguments: Hashable) -> T:
        """A result that many files of the run need, computed once."""
        key = (function, *arguments)
        if key not in self._memo:
            self._memo[key] = function(*arguments)
        result: T = self._memo[key]
        return result

    def is_stand_in(self, source: Source) -> bool:
        return source.real_path.startswith(os.path.join(stand_in_directory(), ""))

    def _preprocessor(
        self, dialect: Dialect, search_path: Sequence[SearchDir], forced: Sequence[str]
    ) -> Preprocessor:
        # A `-D__NPU_ARCH__` has chosen the targets, which define it themselves.
        given = [flag for flag in self.settings.flags.macros if flag[0] != ARCH_MACRO or flag[1] is None]
        targets = [(*target.macros, *given, *target.varied) for target in self.matrix.targets]
        return Preprocessor(dialect, targets, search_path, self.sources, forced, self._cache)

    def _search_path(self) -> list[SearchDir]:
        flags = self.settings.flags
        return [
            *(SearchDir(path, prefix) for prefix, path in self.settings.include_aliases.items()),
            *(SearchDir(path, quoted_only=True) for path in flags.quote_dirs),
            *(SearchDir(path) for path in _angle_dirs(flags)),
            *self._sdk.search_path,
        ]


def _angle_dirs(flags: Flags) -> list[str]:
    """As in compilers, a folder counts once however it is spelt, and `-I` does not move a system one."""
    system = {os.path.realpath(path) for path in flags.system_dirs}
    own = [path for path in flags.include_dirs if os.path.realpath(path) not in system]
    first_spellings: dict[str, str] = {}
    for path in (*own, *flags.system_dirs):
        first_spellings.setdefault(os.path.realpath(path), path)
    return list(first_spellings.values())


def matrix_for(settings: Settings, default_modes: Sequence[str] = _DEVICE) -> Matrix:
    """`-D__NPU_ARCH__=N` selects that architecture, or makes a one-off one that has only its number."""
    table, arches = settings.table, settings.arches
    number = dict(settings.flags.macros).get(ARCH_MACRO)
    if number is not None:
        sides = [side for arch, side in resolve_arches(table, arches) if arch == number]
        arches = tuple(f"{number}-{side}" if side else number for side in sides or [None])
        table = {number: table.get(number, Architecture(number))}
    return build_matrix(table, arches, settings.modes or default_modes, settings.vary)
