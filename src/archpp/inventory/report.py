"""Everything that `archpp report` shows. It is read off the walks that `check` makes anyway."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from archpp.ascend.platform import UBUF_MARK
from archpp.ascend.targets import HOST, MODES, Matrix
from archpp.ascend.tiling.survey import Outline
from archpp.ascend.ubuf import MarkedApi
from archpp.check.checked_file import CheckedFile
from archpp.check.runner import CheckResult, Job, check_and_observe
from archpp.check.tiling import kernel_of
from archpp.engine.limits import LimitExceeded
from archpp.engine.source import read_source
from archpp.explain.coverage import Coverage, coverage_of
from archpp.inventory.keys import KeySet, key_sets
from archpp.inventory.ubuf import marked_apis
from archpp.project.session import Session, matrix_for

MOST_LISTED_KEYS = 1000


@dataclass(frozen=True)
class KeyListing:
    """A kernel's keys on some targets, in words."""

    rows: tuple[tuple[str, ...], ...]
    """Key, kernel type, struct, group and fields."""
    remarks: tuple[str, ...]


@dataclass(frozen=True)
class FileFacts:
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
    root: str
    """The folder that holds every file, as an absolute path."""
    matrix: Matrix
    """The targets whose share of the code is shown."""
    checked: CheckResult
    checked_matrix: Matrix
    """The targets of the findings: by default the same cores, but in every mode."""
    files: Sequence[FileFacts]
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
    root = os.path.commonpath([os.path.dirname(os.path.abspath(job.path)) for job in jobs])
    shown = [file for file in files if file.path in faulty or file.is_notable]
    marked = [file.path for file in files if file.has_ubuf_marks]
    apis = marked_apis(marked, Session(replace(settings, arches=())))
    return Report(root, matrix, checked, matrix_for(settings, MODES), shown, apis)


def text_of(file: FileFacts) -> str:
    """Read anew, so that the files that are not shown need never be held. A finding tells of a binary one."""
    try:
        return read_source(file.path)
    except LimitExceeded:
        return ""


@dataclass(frozen=True)
class _Observer:
    shown: Matrix

    def __call__(self, file: CheckedFile) -> FileFacts:
        if file.unit.aborted:
            return FileFacts(file.path, Coverage((), {}, ()), {}, has_ubuf_marks=False)
        shown = file.matrix.mask_of(self.shown.names(self.shown.all))
        coverage = coverage_of(file.unit, file.matrix, shown)
        return FileFacts(file.path, coverage, self._keys(file), bool(file.calls({UBUF_MARK})))

    def _keys(self, file: CheckedFile) -> dict[KeyListing, tuple[str, ...]]:
        """Nothing for a kernel that has only the key 0, on which the build falls back."""
        on_device = any(target.arch != HOST for target in self.shown.targets)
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
