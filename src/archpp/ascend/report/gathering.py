"""Everything that `archpp report` shows. Most is read off the walks that `check` makes anyway."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from archpp.ascend.apis.support import Api
from archpp.ascend.macros import UBUF_MARK
from archpp.ascend.platform import Ascend
from archpp.ascend.report.chips import ReportedOperator, reported_apis, reported_operator
from archpp.ascend.report.keys import ReportedKeys, merged_keys, reported_keys
from archpp.ascend.ubuf.listing import marked_apis
from archpp.ascend.ubuf.marks import MarkedApi
from archpp.check.facts import FileFacts
from archpp.check.runner import CheckResult, check_and_observe
from archpp.diagnostics.baseline import Baseline
from archpp.diagnostics.finding import Finding
from archpp.diff.files import text_of
from archpp.explain.coverage import Coverage, coverage_of, merged
from archpp.project.discovery import find_sources
from archpp.project.plan import Plan, new_findings
from archpp.project.session import Session
from archpp.project.settings import Settings
from archpp.targets.matrix import Matrix
from archpp.targets.platform import Platform
from archpp.targets.target import DEVICE, HOST
from archpp.workspace.workspace import Workspace


@dataclass(frozen=True)
class ReportedFile:
    """Plain data, since it has to leave a worker process. Of a file that was not walked, just the path."""

    path: str
    coverage: Coverage = field(default_factory=lambda: Coverage((), {}, ()))
    keys: ReportedKeys = field(default_factory=ReportedKeys)
    has_ubuf_marks: bool = False
    operator: ReportedOperator | None = None

    @property
    def is_notable(self) -> bool:
        """Whether it is shown even if nothing points to it."""
        return bool(self.coverage.conditional or self.keys.listings or self.has_ubuf_marks or self.operator)


@dataclass(frozen=True)
class Report:
    workspace: Workspace
    platform: Platform
    root: str
    """The folder that holds every checked file, as an absolute path."""
    matrix: Matrix
    """The targets whose share of the code is shown."""
    checked: CheckResult
    """Without the findings of the baseline."""
    baselined: int
    checked_matrix: Matrix
    """The targets of the findings: by default the same cores, but in every mode."""
    files: Sequence[ReportedFile]
    """The files whose source is shown."""
    marks: Sequence[MarkedApi]
    apis: Sequence[Api]
    sdk: str
    """The real path of the SDK that they are from."""
    ignored: Sequence[str]
    """The sources, and folders of them, that .gitignore left out."""


def gather_report(
    plan: Plan,
    baselines: Iterable[Baseline],
    processes: int = 1,
    on_progress: Callable[[int], None] | None = None,
) -> Report:
    """The first of the plan's settings decide on the SDK whose functions are listed."""
    settings = next(iter(plan.settings), None) or plan.configs.settings_for()
    workspace, matrix = settings.workspace, _matrix(plan.settings or [settings], plan, (DEVICE,))
    everything, walks = check_and_observe(
        plan.jobs, _Observer(matrix), processes, on_progress, plan.also_asked
    )
    checked = replace(everything, findings=new_findings(everything.findings, baselines))
    marked = {file.path for file in walks if file.has_ubuf_marks}.union(_marked_among(plan.ignored, settings))
    folders = [os.path.dirname(workspace.absolute(job.path)) for job in plan.jobs]
    return Report(
        workspace,
        settings.platform,
        os.path.commonpath(folders or [workspace.directory]),
        matrix,
        checked,
        len(everything.findings) - len(checked.findings),
        _matrix(plan.settings, plan, settings.platform.modes),
        _shown_files(walks, checked.findings, matrix),
        marked_apis(sorted(marked), Session(replace(settings, arches=()))),
        reported_apis(Session(settings), chips_of(matrix)) if isinstance(settings.platform, Ascend) else [],
        workspace.real_path(settings.sdk_directory or ""),
        sorted(set(plan.ignored)),
    )


def chips_of(matrix: Matrix) -> list[str]:
    return list(dict.fromkeys(target.arch for target in matrix.targets if target.arch != HOST))


def _matrix(settings: Iterable[Settings], plan: Plan, modes: Sequence[str]) -> Matrix:
    """Each name once. A compilation database that builds every file says which targets there are."""
    matrices = [job.build.matrix for job in plan.jobs if job.build]
    if not matrices or not all(job.build for job in plan.jobs):
        matrices[:0] = (each.matrix(modes) for each in settings)
    return Matrix(tuple({target.name: target for matrix in matrices for target in matrix.targets}.values()))


def _marked_among(ignored: Sequence[str], settings: Settings) -> list[str]:
    """`archpp ubuf` disregards .gitignore. That may hide a huge build tree, so this only searches."""
    sources = find_sources(ignored, settings, ignored_too=True)
    return [path for path in sources if UBUF_MARK in text_of(settings.workspace, path)]


def _shown_files(
    walks: Sequence[ReportedFile], findings: Sequence[Finding], matrix: Matrix
) -> list[ReportedFile]:
    """Every finding and key has its source. A note or an obstacle has it only if its file was checked."""
    builds: dict[str, list[ReportedFile]] = {}
    for file in walks:
        builds.setdefault(file.path, []).append(file)
    paths = {file.path for file in walks if file.is_notable}
    paths.update(finding.path for finding in findings)
    paths.update(path for file in walks for path in file.keys.paths)
    paths |= builds.keys() & {note.path for finding in findings for note in finding.notes}
    paths |= builds.keys() & {path for file in walks if file.operator for path in file.operator.paths}
    return [_merged(path, builds.get(path, []), matrix) for path in sorted(paths)]


def _merged(path: str, builds: Sequence[ReportedFile], matrix: Matrix) -> ReportedFile:
    return ReportedFile(
        path,
        merged([each.coverage for each in builds], matrix),
        merged_keys([each.keys for each in builds]),
        any(each.has_ubuf_marks for each in builds),
        next((each.operator for each in builds if each.operator), None),
    )


@dataclass(frozen=True)
class _Observer:
    shown: Matrix

    def __call__(self, file: FileFacts) -> ReportedFile:
        if file.unit.aborted:
            return ReportedFile(file.path)
        names = self.shown.names(self.shown.all)
        shown = file.unit.mask & file.matrix.where(lambda target: target.name in names)
        coverage = coverage_of(file.unit, file.matrix, shown, file.platform)
        if not isinstance(file.platform, Ascend):
            return ReportedFile(file.path, coverage)
        operator = reported_operator(file.path, file.session, chips_of(self.shown))
        return ReportedFile(
            file.path, coverage, reported_keys(file, self.shown), bool(file.calls({UBUF_MARK})), operator
        )
