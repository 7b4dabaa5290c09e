"""`archpp check`, on one open document at a time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from archpp.check.runner import Runner
from archpp.diagnostics.finding import Finding
from archpp.errors import ArchppError
from archpp.lsp.analysis.base import Analysis
from archpp.project.plan import Job, new_findings
from archpp.project.session import Session
from archpp.project.settings import Settings
from archpp.workspace.workspace import Workspace


class Checked(NamedTuple):
    findings: dict[str, list[Finding]]
    """By real path, since some lie in the document's headers."""
    troubles: Sequence[str]
    """What kept the check from being the one that the project asks for."""
    unindexed: Settings | None = None
    """Settings with an SDK that has no index yet, so that the rules on names and APIs said nothing."""


class Checks(Analysis[Checked]):
    def __init__(self, given: Settings, config: str | None) -> None:
        super().__init__(given, config)
        self._runner: Runner | None = None
        self._indexed: set[str | None] = set()

    def result_for(self, path: str) -> Checked:
        setup = self.setups.of(path)
        if setup.is_excluded:
            return Checked({}, setup.troubles)
        settings = replace(setup.settings, indexes=setup.settings.sdk in self._indexed)
        try:
            session = self.setups.session(settings)
            self._runner = self._runner or Runner(session)
            entries = (self.workspace.real_path(each.path) for each in self.entries.builds(path, session))
            includers = [each for each in entries if each != path]
            result = self._runner.check(
                [Job(self.workspace.shown(it), settings) for it in (*includers, path)]
            )
        except ArchppError as error:
            return Checked({}, [*setup.troubles, str(error)])
        findings: dict[str, list[Finding]] = {}
        for finding in new_findings(result.findings, setup.baselines):
            findings.setdefault(self.workspace.real_path(finding.path), []).append(finding)
        if includers:  # They were checked only to see the header as they do.
            findings = {path: findings.get(path, [])}
        return Checked(findings, [*setup.troubles, *result.unreadable], _unindexed(session))

    def use_index(self, sdk: str | None) -> None:
        """If it could not be cached, the next check builds it again."""
        self._indexed.add(sdk)
        self.inputs.clear()


def _unindexed(session: Session) -> Settings | None:
    settings = session.settings
    if settings.indexes or not session.has_sdk or session.platform.library(session):
        return None
    return replace(settings, workspace=Workspace(session.workspace.directory), indexes=True)


def index_sdk(settings: Settings) -> None:
    """It leaves the index in the cache, for the other processes."""
    session = Session(settings)
    session.platform.library(session)
