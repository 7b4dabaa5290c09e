"""The entry files through which a document is read: those that `why` and `expand --at` would choose."""

from collections.abc import Container, Sequence
from dataclasses import replace

from archpp.engine.facts import Reach, TextPolicy
from archpp.errors import ArchppError
from archpp.explain.viewpoint import routes_to
from archpp.lsp.analysis.setup import Setups
from archpp.project.builds import build_of, compiling_builds, plain_build
from archpp.project.config import Configs
from archpp.project.session import Session
from archpp.project.settings import Settings
from archpp.targets.build import Build, is_unit
from archpp.workspace.workspace import Workspace

_MOST_ENTRIES = 4
"""Each costs a walk at every edit."""


class EntryFiles:
    def __init__(self, setups: Setups) -> None:
        self._setups = setups
        self._includers: dict[str, list[str]] = {}
        """Finding them reads the whole project, so it is done once each time that a header is opened."""

    def builds(self, path: str, session: Session) -> Sequence[Build]:
        workspace, builds = session.workspace, self._setups.of(path).builds or compiling_builds(path, session)
        if not is_unit(path) and all(workspace.real_path(build.path) == path for build in builds):
            includers = filter(workspace.is_file, self._includers_of(path, session.settings))
            builds = [build for each in includers for build in self._own_builds(each, session)] or builds
        return builds[:_MOST_ENTRIES]

    def keep_only(self, paths: Container[str]) -> None:
        self._includers = {path: each for path, each in self._includers.items() if path in paths}

    def _own_builds(self, entry: str, session: Session) -> Sequence[Build]:
        listed = self._setups.of(session.workspace.real_path(entry)).builds
        return listed or [build_of(entry, session) or plain_build(entry, session)]

    def _includers_of(self, path: str, settings: Settings) -> list[str]:
        if path not in self._includers:
            # Through another workspace, or the document would come to rest on every file of the project.
            apart = Workspace(settings.workspace.directory, settings.workspace.buffers)
            options = self._setups.options
            configs = Configs(replace(options.given, workspace=apart), options.config)
            session = Session(replace(settings, workspace=apart))
            try:
                route = next(routes_to(path, session, configs))
            except ArchppError:  # Some archpp.toml is broken, and the next edit tries again.
                return []
            reaching = [build for build in route.builds if _reaches(build, path, session)]
            self._includers[path] = [build.path for build in reaching or route.builds[:1]]
        return self._includers[path]


def _reaches(build: Build, path: str, session: Session) -> bool:
    unit = session.of(build).run(build.path, TextPolicy(Reach.NONE))
    return any(include.real_path == path for include in unit.includes)
