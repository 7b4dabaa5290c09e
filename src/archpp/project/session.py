"""Settings made ready to preprocess with: the targets, the search path and the caches of one run."""

import os
from collections.abc import Callable, Hashable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from archpp.engine.dialect import Dialect, choose_dialect
from archpp.engine.effects import SharedEffects
from archpp.engine.facts import Reach, TextPolicy, Unit
from archpp.engine.includes import IncludeFallback, SearchDir
from archpp.engine.preprocessor import Definitions, Preprocessor
from archpp.engine.source import SourceCache
from archpp.engine.table import Bindings
from archpp.project.settings import Settings
from archpp.targets.build import DEVICE, Build, Flags, Matrix
from archpp.targets.platform import Sdk
from archpp.workspace.cache import Cache
from archpp.workspace.memo import Memo
from archpp.workspace.workspace import Workspace

if TYPE_CHECKING:
    from archpp.compiler.clang import Compiler

T = TypeVar("T")
_DEVICE = (DEVICE,)
_MOST_RECENT = 24
_MOST_SESSIONS = 64


class Sessions:
    """The one pool of sessions. They share the files that they read and their work on the SDK.

    That holds even across workspaces, such as two revisions of a tree, wherever the files are the same.
    """

    def __init__(self) -> None:
        self._shared: dict[Workspace, _Shared] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Sessions, ()  # Another process reads the files sooner than it could be sent them.

    def of(self, settings: Settings, default_modes: Sequence[str] = _DEVICE) -> "Session":
        start = partial(Session, settings, default_modes, pool=self)
        return self.shared_in(settings.workspace).sessions.under((settings, *default_modes), start)

    def shared_in(self, workspace: Workspace) -> "_Shared":
        if workspace not in self._shared:
            near = (each for other, each in self._shared.items() if other.directory == workspace.directory)
            self._shared[workspace] = _Shared(workspace, next(near, None))
        return self._shared[workspace]


class _Shared:
    """What the sessions of one workspace have in common. `near` is that of another state of its files."""

    def __init__(self, workspace: Workspace, near: "_Shared | None") -> None:
        self.sources: SourceCache = near.sources.seen_from(workspace, {}) if near else SourceCache(workspace)
        self.effects: SharedEffects = near.effects if near else SharedEffects()
        self.results = Memo(workspace)
        self.sessions = Memo(workspace, _MOST_SESSIONS)
        self.recent = Memo(workspace, _MOST_RECENT)
        """The builds, search paths and includers in recent use. They are large."""
        self.nearby = Memo(workspace, _MOST_RECENT)


class Session:
    """It may outlive edits: what it keeps is worked out anew once the workspace is told of a change."""

    def __init__(
        self,
        settings: Settings,
        default_modes: Sequence[str] = _DEVICE,
        *,
        pool: Sessions | None = None,
        plain: bool = False,
        cache: bool = True,
    ) -> None:
        """`plain` uses no SDK unless the settings name one. Without a `pool`, it starts one."""
        self.pool = pool or Sessions()
        shared = self.pool.shared_in(settings.workspace)
        self.settings = settings
        self.matrix = settings.matrix(default_modes)
        self.workspace, self.platform = workspace, platform = settings.workspace, settings.platform
        self._stand_in = platform.stand_in()
        self.sdk_directory = settings.sdk if plain else settings.sdk_directory
        self.has_sdk = self.sdk_directory is not None
        if self.sdk_directory:
            self.sdk = platform.open_sdk(self.sdk_directory, workspace)
        else:
            self.sdk = Sdk() if plain else self._stand_in
        self.sources = shared.sources.seen_from(workspace, self._stand_in.overlay)
        self.cache = Cache(workspace, settings.cache)
        self._effects = SharedEffects(self.cache, shared.effects)
        self._replays = cache
        self.includer: str | None = None
        """The file through which it reads headers."""
        self._family = object()
        """Marks the sessions that differ from this one only in their flags and targets."""
        self.memo = shared.results
        """For results that hold in all sessions of a run. Pass no session or source: it would stay too."""
        self.nearby = shared.nearby
        """The same for large results that only neighbouring files need. It keeps the last few."""
        self._recent = shared.recent
        self._own_memo = Memo(workspace)

    def of(self, build: Build) -> "Session":
        """The session of one build. It costs little, since it shares this one's files and work on the SDK."""
        if (build.flags, build.matrix) == (self.settings.flags, self.matrix):
            return self
        key = self._family, build.flags, build.matrix
        return self._recent.under(key, self._with, build.flags, build.matrix)

    def within(self, includer: str) -> "Session":
        """A session that reads headers as a file includes them, with its language and the macros there."""
        session = copy(self)
        session.includer = includer
        return session

    def run(self, path: str, policy: TextPolicy, mask: int | None = None) -> Unit:
        preprocessor = self.preprocessor(path)
        if self.includer is None:
            return preprocessor.run(path, policy, mask)
        includer = self._recent(preprocessor.includer, self.includer)
        return preprocessor.run_as_included(path, includer, policy, mask)

    def preprocessor(self, path: str = "") -> Preprocessor:
        """The preprocessor for a file's language."""
        flags = self.settings.flags
        dialect = choose_dialect(self.includer or path, flags.language, flags.standard)
        return self._own_memo.under(dialect, self._preprocessor, dialect)

    @property
    def compiler(self) -> "Compiler":
        from archpp.compiler.clang import Compiler

        return self.memo(Compiler, self.sources, self.cache)

    @property
    def stand_in_macros(self) -> Bindings:
        """The stand-in's macros: a `TextPolicy.fallback` for headers that leave them to their includer."""
        return self._own_memo.under("stand-in", self._stand_in_macros)

    def keep_sdk_on_disk(self) -> None:
        """Walk the SDK for all these targets, once ever. Builds for fewer then replay it."""
        preprocessor = self.preprocessor()
        key = f"walked {preprocessor.dialect} {preprocessor.finder.toolkit_layout} {self.matrix.targets}"
        if self.has_sdk and self.cache.enabled and not self.cache.get(key):
            # Builds pass the numbers that their rows name, and the SDK then defines them again.
            numbers = tuple(self.platform.macros.numbers.items())
            targets = [(*given, *each.macros) for given in ((), numbers) for each in self.matrix.targets]
            preprocessor.for_targets(targets).run_text("", TextPolicy(Reach.NONE), self.sdk.headers)
            self.cache.put(key, True)

    def kept(self, function: Callable[..., T], *arguments: Hashable) -> T:
        """`function(self, *arguments)`, worked out once while this session lasts and no file changes."""
        return self._own_memo.under((function, *arguments), function, self, *arguments)

    @property
    def stand_in_folders(self) -> tuple[str, ...]:
        return tuple(os.path.join(each.path, "") for each in self._stand_in.search_path)

    def _with(self, flags: Flags, matrix: Matrix) -> "Session":
        session = copy(self)
        session.settings, session.matrix, session.includer = (
            replace(self.settings, flags=flags),
            matrix,
            None,
        )
        session._own_memo = Memo(self.workspace)
        return session

    def _preprocessor(self, dialect: Dialect) -> Preprocessor:
        layout = self._family, dialect, replace(self.settings.flags, macros=())
        given = self.platform.given_macros(self.settings.flags.macros)
        targets = [(*each.macros, *each.defines, *given, *each.varied) for each in self.matrix.targets]
        return self._recent.under(layout, self._without_targets, dialect).for_targets(targets)

    def _without_targets(self, dialect: Dialect) -> Preprocessor:
        flags = self.settings.flags
        return Preprocessor(
            dialect,
            (),
            self.sources,
            self._search_path(),
            flags.forced_includes,
            self._replays,
            macro_includes=flags.macro_includes,
            fallback=self._fallback(),
            work_limit=self.settings.work_limit,
            shared=self._effects,
        )

    def _stand_in_macros(self) -> Bindings:
        """They do not depend on a build's own `defines`, so builds for the same chips share them."""
        given = self.platform.given_macros(self.settings.flags.macros)
        targets = tuple((*each.macros, *given, *each.varied) for each in self.matrix.targets)
        return self.memo.under((self.platform, targets), self._read_stand_in, targets)

    def _read_stand_in(self, targets: Sequence[Definitions]) -> Bindings:
        layout = self.memo.under((self.platform, "stand-in"), self._stand_in_preprocessor)
        preprocessor = layout.for_targets(targets)
        unit = preprocessor.run_text("", TextPolicy(Reach.NONE), self._stand_in.headers)
        return {name: unit.macros[name] for name in unit.macros.keys() - preprocessor.predefined.keys()}

    def _stand_in_preprocessor(self) -> Preprocessor:
        return Preprocessor(Dialect(), (), self.sources, self._stand_in.search_path, shared=self._effects)

    def _fallback(self) -> IncludeFallback | None:
        if not self.settings.operators:
            return None
        return self.memo.under(self.platform.name, self.platform.include_fallback, self.workspace)

    def _search_path(self) -> list[SearchDir]:
        flags = self.settings.flags
        return [
            *(SearchDir(path, prefix) for prefix, path in self.settings.include_aliases.items()),
            *(SearchDir(path, quoted_only=True) for path in flags.quote_dirs),
            *(SearchDir(path) for path in _angle_dirs(flags, self.workspace)),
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
