"""Everything that `archpp report` shows. It is read off the walks that `check` makes anyway."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from archpp.ascend.macros import UBUF_MARK
from archpp.ascend.marked_apis import marked_apis
from archpp.ascend.platform import Ascend
from archpp.ascend.report_keys import ReportedKeys, reported_keys
from archpp.ascend.ubuf import MarkedApi
from archpp.check.facts import FileFacts
from archpp.check.runner import CheckResult, check_and_observe
from archpp.diagnostics.finding import Finding
from archpp.engine.limits import LimitExceeded
from archpp.engine.source import read_source
from archpp.explain.coverage import Coverage, coverage_of
from archpp.project.discovery import find_sources
from archpp.project.plan import Job
from archpp.project.session import Session, matrix_for
from archpp.project.settings import Settings
from archpp.targets.matrix import Matrix
from archpp.targets.platform import Platform
from archpp.workspace.workspace import Workspace


@dataclass(frozen=True)
class ReportedFile:
    """Plain data, since it has to leave a worker process. Of a file that was not walked, just the path."""

    path: str
    coverage: Coverage = field(default_factory=lambda: Coverage((), {}, ()))
    keys: ReportedKeys = field(default_factory=ReportedKeys)
    has_ubuf_marks: bool = False

    @property
    def is_notable(self) -> bool:
        """Whether it is shown even if nothing points to it."""
        return bool(self.coverage.conditional_lines or self.keys.listings or self.has_ubuf_marks)


@dataclass(frozen=True)
class Report:
    workspace: Workspace
    platform: Platform
    root: str
    """The folder that holds every checked file, as an absolute path."""
    matrix: Matrix
    """The targets whose share of the code is shown."""
    checked: CheckResult
    checked_matrix: Matrix
    """The targets of the findings: by default the same cores, but in every mode."""
    files: Sequence[ReportedFile]
    """The files whose source is shown."""
    apis: Sequence[MarkedApi]
    ignored: Sequence[str]
    """The sources, and folders of them, that .gitignore left out."""


def gather_report(
    jobs: Sequence[Job],
    ignored: Sequence[str],
    processes: int = 1,
    on_progress: Callable[[int], None] | None = None,
) -> Report:
    """The jobs share their settings."""
    settings = jobs[0].settings
    matrix = matrix_for(settings)
    checked, files = check_and_observe(jobs, _Observer(matrix), processes, on_progress)
    marked = {file.path for file in files if file.has_ubuf_marks}.union(_marked_among(ignored, settings))
    return Report(
        settings.workspace,
        settings.platform,
        os.path.commonpath([os.path.dirname(settings.workspace.absolute(job.path)) for job in jobs]),
        matrix,
        checked,
        matrix_for(settings, settings.platform.modes),
        _shown_files(files, checked.findings),
        marked_apis(sorted(marked), Session(replace(settings, arches=()))),
        sorted(set(ignored)),
    )


def text_of(workspace: Workspace, path: str) -> str:
    """Read anew, so that files that are not shown need never be held. Empty if there is no text to read."""
    try:
        return read_source(workspace, path)
    except (OSError, LimitExceeded):
        return ""


def _marked_among(ignored: Sequence[str], settings: Settings) -> list[str]:
    """`archpp ubuf` disregards .gitignore. That may hide a huge build tree, so this only searches."""
    sources = find_sources(ignored, settings, ignored_too=True)
    return [path for path in sources if UBUF_MARK in text_of(settings.workspace, path)]


def _shown_files(files: Sequence[ReportedFile], findings: Sequence[Finding]) -> list[ReportedFile]:
    """Every finding and key has its source. A note has it only if its file was checked."""
    walked = {file.path: file for file in files}
    paths = {file.path for file in files if file.is_notable}
    paths.update(finding.path for finding in findings)
    paths.update(note.path for finding in findings for note in finding.notes if note.path in walked)
    paths.update(path for file in files for path in file.keys.paths)
    return [walked.get(path) or ReportedFile(path) for path in sorted(paths)]


@dataclass(frozen=True)
class _Observer:
    shown: Matrix

    def __call__(self, file: FileFacts) -> ReportedFile:
        if file.unit.aborted:
            return ReportedFile(file.path)
        names = self.shown.names(self.shown.all)
        shown = file.matrix.where(lambda target: target.name in names)
        coverage = coverage_of(file.unit, file.matrix, shown, file.platform)
        keys = reported_keys(file, self.shown) if isinstance(file.platform, Ascend) else ReportedKeys()
        return ReportedFile(file.path, coverage, keys, bool(file.calls({UBUF_MARK})))
