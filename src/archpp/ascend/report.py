"""Everything that `archpp report` shows. It is read off the walks that `check` makes anyway."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from archpp.ascend.macros import UBUF_MARK
from archpp.ascend.marked_apis import marked_apis
from archpp.ascend.platform import Ascend
from archpp.ascend.tiling.listing import KeySet, key_sets
from archpp.ascend.tiling.precompile import kernel_of
from archpp.ascend.tiling.survey import Outline
from archpp.ascend.ubuf import MarkedApi
from archpp.check.facts import FileFacts
from archpp.check.runner import CheckResult, check_and_observe
from archpp.engine.limits import LimitExceeded
from archpp.engine.source import read_source
from archpp.explain.coverage import Coverage, coverage_of
from archpp.project.plan import Job
from archpp.project.session import Session, matrix_for
from archpp.targets.matrix import Matrix
from archpp.targets.platform import Platform
from archpp.targets.target import HOST
from archpp.workspace.workspace import Workspace

MOST_LISTED_KEYS = 1000


@dataclass(frozen=True)
class KeyListing:
    """A kernel's keys on some targets, in words."""

    rows: tuple[tuple[str, ...], ...]
    """Key, kernel type, struct, group and fields."""
    remarks: tuple[str, ...]


@dataclass(frozen=True)
class ReportedFile:
    """Plain data, since it has to leave a worker process."""

    path: str
    coverage: Coverage
    keys: dict[KeyListing, tuple[str, ...]]
    """Each listing, with the targets that it holds for."""
    has_ubuf_marks: bool

    @property
    def is_notable(self) -> bool:
        """Whether it is shown even with no finding."""
        return bool(self.coverage.conditional_lines or self.keys or self.has_ubuf_marks)


@dataclass(frozen=True)
class Report:
    platform: Platform
    workspace: Workspace
    root: str
    """The folder that holds every file, as an absolute path."""
    matrix: Matrix
    """The targets whose share of the code is shown."""
    checked: CheckResult
    checked_matrix: Matrix
    """The targets of the findings: by default the same cores, but in every mode."""
    files: Sequence[ReportedFile]
    """The files with architecture conditions, findings, tiling keys or marked APIs."""
    apis: Sequence[MarkedApi]


def gather_report(
    jobs: Sequence[Job], processes: int = 1, on_progress: Callable[[int], None] | None = None
) -> Report:
    """The jobs share their settings."""
    settings = jobs[0].settings
    matrix = matrix_for(settings)
    checked, files = check_and_observe(jobs, _Observer(matrix), processes, on_progress)
    faulty = {finding.path for finding in checked.findings}
    root = os.path.commonpath([os.path.dirname(settings.workspace.absolute(job.path)) for job in jobs])
    shown = [file for file in files if file.path in faulty or file.is_notable]
    marked = [file.path for file in files if file.has_ubuf_marks]
    apis = marked_apis(marked, Session(replace(settings, arches=())))
    return Report(
        settings.platform,
        settings.workspace,
        root,
        matrix,
        checked,
        matrix_for(settings, settings.platform.modes),
        shown,
        apis,
    )


def text_of(workspace: Workspace, file: ReportedFile) -> str:
    """Read anew, so that the files that are not shown need never be held. A finding tells of a binary one."""
    try:
        return read_source(workspace, file.path)
    except LimitExceeded:
        return ""


@dataclass(frozen=True)
class _Observer:
    shown: Matrix

    def __call__(self, file: FileFacts) -> ReportedFile:
        if file.unit.aborted:
            return ReportedFile(file.path, Coverage((), {}, ()), {}, has_ubuf_marks=False)
        shown = file.matrix.mask_of(self.shown.names(self.shown.all))
        coverage = coverage_of(file.unit, file.matrix, shown, file.platform)
        return ReportedFile(file.path, coverage, self._keys(file), bool(file.calls({UBUF_MARK})))

    def _keys(self, file: FileFacts) -> dict[KeyListing, tuple[str, ...]]:
        """Nothing for a kernel that has only the key 0, on which the build falls back."""
        on_device = isinstance(file.platform, Ascend) and any(
            target.arch != HOST for target in self.shown.targets
        )
        if file.is_header or not on_device or not Outline(file.source).has_entry:
            return {}
        kernel = file.derived(kernel_of)
        sets = list(key_sets(kernel, None))
        if not any(each.template or any(key.place for key in each.keys) for each in sets):
            return {}
        listings: dict[KeyListing, tuple[str, ...]] = {}
        for keys in sets:
            rows = tuple(map(keys.cells, keys.shown_keys[:MOST_LISTED_KEYS]))
            listing = KeyListing(rows, tuple(_key_remarks(keys)))
            targets = (
                each.name
                for each in self.shown.targets
                if (each.arch, each.variant) == (keys.arch, keys.variant)
            )
            listings[listing] = (*listings.get(listing, ()), *targets)
        return listings


def _key_remarks(keys: KeySet) -> Iterator[str]:
    if keys.stop:
        yield keys.stop.message
    elif keys.count > MOST_LISTED_KEYS:
        yield f"there are {keys.count:,} keys, too many to show here; see archpp keys"
    if keys.needs:
        yield f"the keys depend on {', '.join(keys.needs)}, which the operator build sets"
