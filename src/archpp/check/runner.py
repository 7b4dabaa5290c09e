"""Check many files, in one process or several, and merge what they find."""

import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from archpp.check.checker import Checker, Tally
from archpp.check.facts import FileFacts
from archpp.diagnostics.finding import Finding
from archpp.diagnostics.pipeline import UNUSED_SUPPRESSION, consolidate
from archpp.engine.source import SourceCache
from archpp.errors import ArchppError
from archpp.project.plan import Job
from archpp.project.settings import Settings
from archpp.targets.matrix import Matrix
from archpp.workspace.workspace import Workspace

T = TypeVar("T")
Observer = Callable[[FileFacts], T]
_Outcome = tuple[Tally, list[Any]]

_BATCH = 48
"""Neighbouring files share headers, so they go to one process together."""
_FILES_PER_PROCESS = 150
"""Each process reads the shared headers for itself, which fewer files than this do not repay."""


@dataclass(frozen=True)
class CheckResult:
    findings: tuple[Finding, ...]
    files: int
    targets: tuple[str, ...]
    unresolved_includes: int
    unreadable: tuple[str, ...] = ()
    """One message for each file that could not be read."""


@dataclass(frozen=True)
class _Batch:
    configuration: int
    paths: list[str]
    opens_configuration: bool


class _Worker:
    """Checks batches. It keeps every file that it has scanned, but the caches of one configuration only."""

    def __init__(
        self, configurations: Sequence[Settings], asked: Mapping[str, str], observe: Observer[Any]
    ) -> None:
        self._observe = observe
        self._configurations = configurations
        self._asked = asked
        self._sources: dict[Workspace, SourceCache] = {}
        self._checkers: dict[int, Checker] = {}

    def checker(self, configuration: int) -> Checker:
        if configuration not in self._checkers:
            settings = self._configurations[configuration]
            sources = self._sources.setdefault(settings.workspace, SourceCache(settings.workspace))
            self._checkers = {configuration: Checker(settings, self._asked, sources)}
        return self._checkers[configuration]

    def check(self, batch: _Batch) -> _Outcome:
        checker, tally = self.checker(batch.configuration), Tally()
        observations = []
        for index, path in enumerate(batch.paths):
            if file := checker.check(path, tally, first=batch.opens_configuration and not index):
                observations.append(self._observe(file))
        tally.files_read = checker.session.workspace.files_read
        return tally, observations


def check_files(
    jobs: Sequence[Job], processes: int = 1, on_progress: Callable[[int], None] | None = None
) -> CheckResult:
    """The result is the same for any number of processes. `on_progress` is told of files just finished."""
    return check_and_observe(jobs, _ignore, processes, on_progress)[0]


def check_and_observe(
    jobs: Sequence[Job], observe: Observer[T], processes: int, on_progress: Callable[[int], None] | None
) -> tuple[CheckResult, list[T]]:
    """Also return what `observe` makes of each readable file. It and its results must pickle."""
    configurations, batches = _plan(jobs)
    asked = {job.settings.workspace.real_path(job.path): job.path for job in reversed(jobs)}
    worker = _Worker(configurations, asked, observe)
    # This also rejects bad settings before any work starts.
    matrices = [worker.checker(index).session.matrix for index in reversed(range(len(configurations)))]
    matrix = Matrix(tuple({each.name: each for matrix in matrices[::-1] for each in matrix.targets}.values()))

    processes = min(processes, len(jobs) // _FILES_PER_PROCESS)
    outcomes = _in_processes(worker, batches, processes) if processes > 1 else map(worker.check, batches)
    total = Tally()
    observations: list[T] = []
    for (tally, observed), batch in zip(outcomes, batches, strict=True):
        total.add(tally)
        configurations[batch.configuration].workspace.files_read |= tally.files_read
        observations += observed
        if on_progress:
            on_progress(len(batch.paths))

    findings = (
        finding
        for finding in total.findings
        if finding.rule != UNUSED_SUPPRESSION
        or (finding.path, finding.line, finding.column) not in total.used_suppressions
    )
    result = CheckResult(
        tuple(consolidate(findings, matrix)),
        len(asked) - len(total.unreadable),
        matrix.names(matrix.all),
        len(total.unresolved),
        tuple(sorted(total.unreadable)),
    )
    return result, observations


def _ignore(file: FileFacts) -> None:
    pass


def _plan(jobs: Sequence[Job]) -> tuple[list[Settings], list[_Batch]]:
    """The distinct settings, and the files of each in batches."""
    groups: dict[str, tuple[Settings, list[str]]] = {}
    keys: dict[int, str] = {}
    for job in jobs:
        if id(job.settings) not in keys:
            keys[id(job.settings)] = repr(job.settings)  # Settings hold mappings, and so have no hash.
        groups.setdefault(keys[id(job.settings)], (job.settings, []))[1].append(job.path)
    batches = [
        _Batch(index, paths[start : start + _BATCH], not start)
        for index, (_, paths) in enumerate(groups.values())
        for start in range(0, len(paths), _BATCH)
    ]
    return [settings for settings, _ in groups.values()], batches


def _in_processes(worker: _Worker, batches: Sequence[_Batch], processes: int) -> Iterator[_Outcome]:
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(processes, initializer=_start_process, initargs=(worker,)) as pool:
        try:
            yield from pool.map(_check_in_process, batches)
        except BrokenProcessPool:
            raise ArchppError("a worker process died, perhaps for lack of memory; try -j 1") from None
        finally:
            # Nothing more is wanted of them, and after Ctrl-C the pool would wait for their batches.
            for child in set(multiprocessing.active_children()) - others:
                child.kill()


_process_worker: list[_Worker] = []


def _start_process(worker: _Worker) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent alone answers Ctrl-C.
    _process_worker.append(worker)


def _check_in_process(batch: _Batch) -> _Outcome:
    return _process_worker[0].check(batch)
