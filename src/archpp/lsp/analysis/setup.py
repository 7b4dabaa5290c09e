"""The settings that govern a document. Whatever is wrong with them, there are some that work."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from archpp.check.registry import enabled_rules
from archpp.check.worker import Sessions
from archpp.diagnostics.baseline import Baseline
from archpp.errors import ArchppError
from archpp.project.plan import Request, make_plan
from archpp.project.session import Session
from archpp.project.settings import Settings
from archpp.targets.build import Build
from archpp.workspace.memo import Memo

_SETUPS_KEPT = 64


class Options(NamedTuple):
    """What the server's command line says."""

    given: Settings
    config: str | None = None
    build_dir: str | None = None


@dataclass(frozen=True)
class Setup:
    settings: Settings
    is_excluded: bool = False
    builds: Sequence[Build] = ()
    """Those that a compilation database gives it."""
    baselines: Sequence[Baseline] = ()
    troubles: Sequence[str] = ()


class Setups:
    def __init__(self, options: Options) -> None:
        self.options = options
        # Left in the environment, an SDK that is missing could not be done without.
        self._installed_sdk = os.environ.pop(options.given.platform.sdk_variable or "", None)
        self._sessions = Sessions()
        self._kept = Memo(options.given.workspace, _SETUPS_KEPT)
        self._last_good: dict[str, Setup] = {}

    def of(self, path: str) -> Setup:
        """While archpp.toml or the database is half written, what it last said still holds."""
        try:
            setup = self._last_good[path] = self._kept(self._configured, path, self.options.build_dir)
        except ArchppError as error:
            return replace(self._last_good.get(path) or self._makeshift(path), troubles=[str(error)])
        return setup

    def session(self, settings: Settings) -> Session:
        return self._sessions.of(settings, repr(settings))

    def _configured(self, path: str, build_dir: str | None) -> Setup:
        plan = make_plan(Request([path], build_dir), self.options.given, self.options.config)
        builds = [job.build for job in plan.jobs if job.build]
        settings = plan.configs.settings_for(path)
        return self._usable(Setup(settings, not plan.jobs, builds, plan.baselines(), plan.hints))

    def _makeshift(self, path: str) -> Setup:
        """Without the database or, if the fault is not there, with the defaults."""
        try:
            return self._configured(path, None)
        except ArchppError:
            given = self.options.given
            return self._usable(Setup(replace(given.blank(), sdk=given.sdk)))

    def _usable(self, setup: Setup) -> Setup:
        """With the built-in headers in place of an SDK that cannot be opened. Other faults are raised."""
        settings = replace(setup.settings, indexes=False)
        enabled_rules(settings.platform, settings.select, settings.ignore)
        sdk = settings.sdk or (settings.platform.sdk_variable and self._installed_sdk) or None
        try:
            self.session(replace(settings, sdk=sdk)).preprocessor()
        except ArchppError as error:
            self.session(replace(settings, sdk=None)).preprocessor()
            trouble = f"{error}; the built-in headers stand in for it"
            return replace(setup, settings=replace(settings, sdk=None), troubles=[*setup.troubles, trouble])
        return replace(setup, settings=replace(settings, sdk=sdk))
