"""Settings made ready to preprocess with: the targets, the search path and the caches of one run."""

import os
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from archpp.engine.dialect import Dialect, choose_dialect
from archpp.engine.facts import Reach, TextPolicy, Unit
from archpp.engine.includes import SearchDir
from archpp.engine.preprocessor import Preprocessor
from archpp.engine.source import Source, SourceCache
from archpp.engine.table import Bindings
from archpp.project.settings import Settings
from archpp.targets.build import Build
from archpp.targets.flags import Flags
from archpp.targets.matrix import Matrix
from archpp.targets.platform import Sdk
from archpp.targets.target import DEVICE
from archpp.workspace.workspace import Workspace

T = TypeVar("T")
_DEVICE = (DEVICE,)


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
        self.workspace, self.platform = settings.workspace, settings.platform
        self._stand_in = self.platform.stand_in()
        variable = None if plain else self.platform.sdk_variable
        self.sdk_directory = settings.sdk or (variable and os.environ.get(variable)) or None
        self.has_sdk = self.sdk_directory is not None
        if self.sdk_directory:
            self.sdk = self.platform.open_sdk(self.sdk_directory, self.workspace)
        else:
            self.sdk = Sdk() if plain else self._stand_in
        self.sources = sources or SourceCache(self.workspace)
        self.sources.overlay |= self._stand_in.overlay
        self._layout: Sequence[SearchDir] = ()
        self._cache = cache
        self._memo: dict[Hashable, Any] = {}
        self._preprocessors: dict[Dialect, Preprocessor] = {}

    def of(self, build: Build) -> "Session":
        """The session of one build. It shares the files that this one has read."""
        session = Session(replace(self.settings, flags=build.flags), sources=self.sources, cache=self._cache)
        session.matrix, session._layout = build.matrix, build.search_path
        return session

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
    def stand_in_macros(self) -> Bindings:
        """The stand-in's macros: a `TextPolicy.fallback` for headers that leave them to their includer."""
        preprocessor = self._preprocessor(Dialect(), self._stand_in.search_path, ())
        unit = preprocessor.run_text("", TextPolicy(Reach.NONE), self._stand_in.headers)
        return {name: unit.macros[name] for name in unit.macros.keys() - preprocessor.predefined.keys()}

    def memo(self, function: Callable[..., T], *arguments: Hashable) -> T:
        """A result that many files of the run need, computed once."""
        key = (function, *arguments)
        if key not in self._memo:
            self._memo[key] = function(*arguments)
        result: T = self._memo[key]
        return result

    def is_stand_in(self, source: Source) -> bool:
        return source.real_path.startswith(
            tuple(os.path.join(each.path, "") for each in self._stand_in.search_path)
        )

    def _preprocessor(
        self, dialect: Dialect, search_path: Sequence[SearchDir], forced: Sequence[str]
    ) -> Preprocessor:
        given = self.platform.given_macros(self.settings.flags.macros)
        targets = [(*each.macros, *each.defines, *given, *each.varied) for each in self.matrix.targets]
        return Preprocessor(dialect, targets, self.sources, search_path, forced, self._cache)

    def _search_path(self) -> list[SearchDir]:
        flags = self.settings.flags
        return [
            *(SearchDir(path, prefix) for prefix, path in self.settings.include_aliases.items()),
            *(SearchDir(path, quoted_only=True) for path in flags.quote_dirs),
            *(SearchDir(path) for path in _angle_dirs(flags, self.workspace)),
            *self._layout,
            *self.sdk.search_path,
        ]


def _angle_dirs(flags: Flags, workspace: Workspace) -> list[str]:
    """As in compilers, a folder counts once however it is spelt, and `-I` does not move a system one."""
    system = {workspace.real_path(path) for path in flags.system_dirs}
    own = [path for path in flags.include_dirs if workspace.real_path(path) not in system]
    first_spellings: dict[str, str] = {}
    for path in (*own, *flags.system_dirs):
        first_spellings.setdefault(workspace.real_path(path), path)
    return list(first_spellings.values())


def matrix_for(settings: Settings, default_modes: Sequence[str] = _DEVICE) -> Matrix:
    modes = settings.modes or default_modes
    return settings.platform.matrix(settings.arches, modes, settings.vary, settings.flags.macros)
