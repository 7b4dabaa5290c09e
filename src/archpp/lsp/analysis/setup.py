"""The settings that govern a document. Whatever is wrong with them, there are some that work."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from archpp.check.registry import enabled_rules
from archpp.check.worker import Sessions
from archpp.diagnostics.baseline import Baseline
from archpp.errors import ArchppError
from archpp.project.plan import Request, make_plan
from archpp.project.session import Session
from archpp.project.settings import Settings


@dataclass(frozen=True)
class Setup:
    settings: Settings
    is_excluded: bool = False
    baselines: Sequence[Baseline] = ()
    troubles: Sequence[str] = ()


class Setups:
    def __init__(self, given: Settings, config: str | None) -> None:
        self.given = given
        self._config = config
        # Left in the environment, an SDK that is missing could not be done without.
        self._installed_sdk = os.environ.pop(given.platform.sdk_variable or "", None)
        self._sessions = Sessions()
        self._last_good: dict[str, Setup] = {}

    def of(self, path: str) -> Setup:
        """While archpp.toml is half written, what it last said still holds."""
        try:
            setup = self._last_good[path] = self._configured(path)
        except ArchppError as error:
            setup = self._last_good.get(path) or self._usable(
                Setup(replace(self.given.blank(), sdk=self.given.sdk))
            )
            return replace(setup, troubles=[str(error)])
        return setup

    def session(self, settings: Settings) -> Session:
        return self._sessions.of(settings, repr(settings))

    def _configured(self, path: str) -> Setup:
        plan = make_plan(Request([path]), self.given, self._config)
        return self._usable(
            Setup(plan.configs.settings_for(path), not plan.jobs, plan.baselines(), plan.hints)
        )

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
