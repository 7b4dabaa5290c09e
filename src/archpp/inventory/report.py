"""Everything that `archpp report` shows. It is read off the walks that `check` makes anyway."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from archpp.ascend.platform import UBUF_MARK
from archpp.ascend.targets import HOST, MODES, Matrix
from archpp.ascend.tiling.build import Key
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
from archpp.project.session import Session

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
    """With the targets that each listing holds for."""
    has_ubuf_marks: bool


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
    """Those with architecture conditions, findings, tiling keys or marked APIs."""
    apis: Sequence[MarkedApi]


def gather_report(
    jobs: Sequence[Job], processes: int = 1, on_progress: Callable[[int], None] | None = None
) -> Report:
    """The jobs share their settings."""
    settings = jobs[0].settings
    matrix = Session(settings).matrix
    checked, files = check_and_observe(jobs, _Observer(matrix), processes, on_progress)
    faulty = {finding.path for finding in checked.findings}
    return Report(
        os.path.commonpath([os.path.dirname(os.path.abspath(job.path)) for job in jobs]),
        matrix,
        checked,
        Session(settings, MODES).matrix,
        [
            each
            for each in files
            if each.path in faulty or each.coverage.conditional_lines or each.keys or each.has_ubuf_marks
        ],
        marked_apis(
            [each.path for each in files if each.has_ubuf_marks], Session(replace(settings, arches=()))
        ),
    )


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
        sets = [] if kernel.unit.aborted else list(key_sets(kernel, None))
        if not any(each.template or any(key.place for key in each.keys) for each in sets):
            return {}
        listings: dict[KeyListing, tuple[str, ...]] = {}
        for keys in sets:
            listed = [] if keys.stop and keys.stop.unsupported else keys.keys[:MOST_LISTED_KEYS]
            rows = tuple(_key_row(key, keys) for key in listed)
            listing = KeyListing(rows, tuple(_key_remarks(keys)))
            targets = (
                each.name
                for each in self.shown.targets
                if (each.arch, each.variant) == (keys.arch, keys.variant)
            )
            listings[listing] = (*listings.get(listing, ()), *targets)
        return listings


def _key_row(key: Key, keys: KeySet) -> tuple[str, ...]:
    fields = [keys.template.spell(name, value) for name, value in key.fields or ()] if keys.template else []
    cells = (key.number, key.kernel_type, key.struct, key.group, " ".join(fields))
    return tuple("" if cell is None else str(cell) for cell in cells)


def _key_remarks(keys: KeySet) -> Iterator[str]:
    if keys.stop:
        yield keys.stop.message
    elif keys.count > MOST_LISTED_KEYS:
        yield f"there are {keys.count:,} keys, too many to show here; see archpp keys"
    if keys.needs:
        yield f"the keys depend on {', '.join(keys.needs)}, which the operator build sets"
