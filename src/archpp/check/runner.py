"""Check many files, in one process or several, and merge what they find.

Units come first, since their walks tell which headers they include and on which targets. Those headers are
then read from where the units include them, and the others alone.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256
from typing import TYPE_CHECKING

from archpp.check.results import FileResult
from archpp.diagnostics.baseline import Baseline
from archpp.diagnostics.finding import Finding, Skip, SkipReason, merge_skips
from archpp.diagnostics.pipeline import UNUSED_SUPPRESSION, consolidate
from archpp.engine.limits import FILE_BYTES
from archpp.project.plan import Job, Plan, new_findings
from archpp.project.session import Session, Sessions
from archpp.project.settings import Settings
from archpp.targets.build import Matrix, Target, is_unit
from archpp.workspace.workspace import encode

if TYPE_CHECKING:
    from archpp.check.checker import Checker
    from archpp.check.processes import Pool

Order = list[tuple[int, int | None]]
"""Jobs with the same settings, and their includers. A process has every job, so it is sent only numbers."""


class Worker:
    def __init__(self, jobs: Sequence[Job], also_asked: Iterable[str], sessions: Sessions) -> None:
        self.jobs = list(dict.fromkeys(jobs))
        self._sessions = sessions
        self._numbers = {job: number for number, job in enumerate(self.jobs)}
        self._asked = {jobs[0].settings.workspace.absolute(path): path for path in also_asked} if jobs else {}
        """The user's spelling of the real path of every file under check."""
        self._asked |= {job.real_path: job.path for job in reversed(jobs)}
        flags = {(it.settings, it.build and (it.build.flags, it.build.matrix)): it for it in reversed(jobs)}
        self._firsts = set(flags.values())
        """Of the files that share their settings and flags, one gets the findings about the flags."""
        self._reported: set[str] = set()

    def session(self, settings: Settings) -> Session:
        return self._sessions.of(settings, settings.platform.modes)

    def checker(self, settings: Settings) -> "Checker":
        return self.session(settings).kept(_checker)

    def recall(self, job: Job) -> FileResult | None:
        """The result of an earlier run, if nothing that it rests on has changed."""
        session = self.session(job.settings)
        if not (kept := session.cache.enabled and session.cache.load(self._key(job, session))):
            return None
        plain, inputs = kept
        if any(self._asked.get(path) != spelling for path, spelling in plain["asked"].items()):
            return None
        return FileResult.from_plain(plain) if session.workspace.reuse(inputs) else None

    def order_for(self, batch: Sequence[Job]) -> Order:
        numbers = self._numbers
        return [(numbers[_alone(job)], numbers[job.includer] if job.includer else None) for job in batch]

    def __call__(self, order: Order) -> tuple[list[FileResult], set[str]]:
        """The results, and the real paths of the files that this process has read since its last answer."""
        results = self.do(order)
        files_read = self.jobs[order[0][0]].settings.workspace.files_read - self._reported
        self._reported |= files_read
        return results, files_read

    def do(self, order: Order) -> list[FileResult]:
        jobs = self.jobs
        return [
            self._do(jobs[it] if by is None else replace(jobs[it], includer=jobs[by])) for it, by in order
        ]

    def _do(self, job: Job) -> FileResult:
        session, checker = self.session(job.settings), self.checker(job.settings)
        with session.workspace.recording() as inputs:
            result = checker.check(job, self._asked, _alone(job) in self._firsts)
        # That clang failed may be the fault of the machine, and not of the files.
        has_failed = result.unreadable or any(it.reason is SkipReason.COMPILER for it in result.skipped)
        if session.cache.enabled and job.settings.indexes and not (has_failed or session.workspace.buffers):
            session.cache.save(self._key(job, session), result.plain(), inputs)
        return result

    def _key(self, job: Job, session: Session) -> str:
        """All that a result rests on, but for the files."""
        includer = job.includer and (job.includer.path, job.includer.build)
        own = job.path, job.real_path, job.build, includer, _alone(job) in self._firsts
        return f"check {own} {session.kept(_surroundings)}"


def _alone(job: Job) -> Job:
    return replace(job, includer=None) if job.includer else job


def _checker(session: Session) -> "Checker":
    from archpp.check.checker import Checker  # A run that is answered from the cache needs no rule.

    return Checker(session)


def _surroundings(session: Session) -> str:
    settings = session.settings
    text = repr((settings, settings.workspace.directory, session.sdk_directory, session.sdk.search_path))
    return sha256(encode(text)).hexdigest()


Checked = tuple[Job, FileResult]
Advance = Callable[[int], None]
OnStart = Callable[[Sequence[Job], int], AbstractContextManager[Advance | None]]
"""Is entered once, before the first jobs that the cache does not answer. It gets those jobs, and an estimate
of the work that is left in the run. The function that it yields is told of the work as it is done."""

_BATCH = 48
"""Neighbouring files share headers, so they go to one process together."""
_KERNEL_COST, _KERNEL_HEADER_COST = 100, 5
"""How many plain files take as long as compiling a kernel, and as each file beside or below the kernel."""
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
    unresolved: tuple[tuple[str, str], ...] = ()
    """For each include that was not found: its includer's real path, and its spelling."""
    unbuilt: tuple[str, ...] = ()
    """The files that only chips which were not chosen compile. Only their faults of every build count."""
    skipped: tuple[Skip, ...] = ()
    """What the selected rules could not check."""
    builds: int = 0
    """How many pairs of a kernel and a wanted chip there are."""
    compiled: int = 0
    """How many of those clang judged."""
    rules_not_run: tuple[str, ...] = ()
    """The selected rules that need clang, if it could compile nothing."""
    baselined: int = 0
    """How many more findings there are, which a baseline accepts."""


def check_files(
    jobs: Sequence[Job],
    processes: int = 1,
    on_start: OnStart | None = None,
    also_asked: Iterable[str] = (),
    sessions: Sessions | None = None,
) -> CheckResult:
    """The result is the same for any number of processes.

    The files `also_asked` are not checked, but what is found in them stays there, as if they were. Pass the
    same `sessions` again after an edit, and only the work that the edit bears on is repeated.
    """
    with ExitStack() as stack:
        run = _Run(Worker(jobs, also_asked, sessions or Sessions()), processes, on_start, stack)
        matrix = run.matrix()
        return _merged(run.check_all(), matrix)


class _Run:
    def __init__(self, worker: Worker, processes: int, on_start: OnStart | None, stack: ExitStack) -> None:
        self._worker = worker
        self._processes = processes
        self._on_start = on_start
        self._stack = stack
        self._advance: Advance | None = None
        self._work = {_counted_as(job): 1 for job in worker.jobs}
        """The estimated cost of each job that is not finished."""
        self._pool: Pool | None = None

    def matrix(self) -> Matrix:
        """Each target of the run, once."""
        targets: dict[str, Target] = {}
        for settings, own in {(job.settings, job.build and job.build.matrix): 0 for job in self._worker.jobs}:
            for target in (own or self._worker.session(settings).matrix).targets:
                targets.setdefault(target.name, target)
        return Matrix(tuple(targets.values()))

    def check_all(self) -> list[Checked]:
        jobs = self._worker.jobs
        units = self._check([job for job in jobs if job.build or is_unit(job.path)], len(jobs))
        headers = [job for job in jobs if not (job.build or is_unit(job.path))]
        through_units = _as_included(headers, units)
        included = [job for each in through_units.values() for job in each]
        included.sort(key=lambda job: (job.includer and job.includer.path, job.path))
        checked = self._check(included + [job for job in headers if job not in through_units])
        alone = checked[len(included) :]
        # A header may be at fault only because it was read alone, and not through its umbrella.
        through_headers = _as_included([job for job, result in alone if result.findings], _outermost(alone))
        again = self._check([job for each in through_headers.values() for job in each])
        kept = [each for each in alone if each[0] not in through_headers]
        return [*units, *checked[: len(included)], *kept, *again]

    def _check(self, jobs: Sequence[Job], expected: int = 0) -> list[Checked]:
        """`expected` counts the jobs of the whole run, where more will follow."""
        results = {job: result for job in jobs if (result := self._worker.recall(job))}
        self._count(results)
        costs = {job: _cost(job) for job in jobs if job not in results}
        if costs and self._on_start:
            self._work.update((_counted_as(job), cost) for job, cost in costs.items() if cost > 1)
            starting, self._on_start = self._on_start(list(costs), sum(self._work.values())), None
            self._advance = self._stack.enter_context(starting)
        batches = _batches(costs)
        # A few kernels do not repay a process, since each would load the SDK and start clang.
        files = sum(min(cost, _BATCH) for cost in costs.values())
        self._start_pool(batches, max(files, 0 if results else expected))
        if self._pool:
            batches.sort(key=lambda batch: -costs[batch[-1]])  # The longest first, to keep all cores busy.
        orders = map(self._worker.order_for, batches)
        answers = self._pool.map(orders) if self._pool else ((self._worker.do(it), set()) for it in orders)
        for batch, (done, files_read) in zip(batches, answers, strict=True):
            batch[0].settings.workspace.files_read |= files_read
            results.update(zip(batch, done, strict=True))
            self._count(batch)
        return [(job, results[job]) for job in jobs]

    def _start_pool(self, batches: Sequence[Sequence[Job]], files: int) -> None:
        processes = min(self._processes, files // _FILES_PER_PROCESS)
        if batches and processes > 1 and not self._pool:
            from archpp.check.processes import Pool

            self._worker.checker(batches[0][0].settings)  # Each process would load the rules.
            self._pool = Pool(self._worker, processes)
            self._stack.callback(self._pool.close)

    def _count(self, finished: Iterable[Job]) -> None:
        done = sum(self._work.pop(_counted_as(job), 0) for job in finished)
        if self._advance:
            self._advance(done)


def _counted_as(job: Job) -> str | Job:
    """A header counts once, however often it is read."""
    return job if job.build else job.path


def _cost(job: Job) -> int:
    """An estimate, in plain files. Compiling a kernel costs more, and grows with the headers beside it."""
    settings, workspace = job.settings, job.settings.workspace
    if not (settings.sdk_directory and is_unit(job.path)):
        return 1
    with suppress(OSError):
        if re.search(settings.platform.language.entry_marker.encode(), workspace.read(job.path, FILE_BYTES)):
            beside = workspace.entries(os.path.dirname(job.real_path))
            below = sum(len(workspace.entries(each.path)) for each in beside if each.is_folder)
            return _KERNEL_COST + _KERNEL_HEADER_COST * (len(beside) + below)
    return 1


def _batches(costs: Mapping[Job, int]) -> list[list[Job]]:
    """Runs of neighbours that end at each kernel."""
    batches: list[list[Job]] = []
    latest: dict[Settings, list[Job]] = {}
    for job in costs:
        batch = latest.get(job.settings)
        if batch is None or len(batch) == _BATCH or costs[batch[-1]] > 1:
            batch = latest[job.settings] = []
            batches.append(batch)
        batch.append(job)
    return batches


def _as_included(headers: Sequence[Job], includers: Iterable[Checked]) -> Mapping[Job, Sequence[Job]]:
    """For each header that is included: a job for each includer that brings it to further targets."""
    wanted: dict[str, list[Job]] = {}
    for header in headers:
        wanted.setdefault(header.real_path, []).append(header)
    covered: dict[str, set[str]] = {}
    jobs: dict[Job, list[Job]] = {}
    for includer, result in sorted(includers, key=lambda checked: checked[0].real_path):
        names = cache(result.names)
        for real_path in wanted.keys() & result.included.keys() - {includer.real_path}:
            if further := names(result.included[real_path]) - covered.setdefault(real_path, set()):
                covered[real_path] |= further
                for header in wanted[real_path]:
                    jobs.setdefault(header, []).append(replace(header, includer=includer))
    return jobs


def _outermost(headers: Sequence[Checked]) -> list[Checked]:
    """Those that no other includes."""
    included = {path for job, result in headers for path in result.included if path != job.real_path}
    return [checked for checked in headers if checked[0].real_path not in included]


def _merged(checked: Sequence[Checked], matrix: Matrix) -> CheckResult:
    results = [result for _, result in checked]
    used = {place for result in results for place in result.used_suppressions}
    findings = {
        finding
        for result in results
        for finding in result.findings
        if finding.rule != UNUSED_SUPPRESSION or (finding.path, finding.line, finding.column) not in used
    }
    unresolved = {
        each[:2]: each[2] for each in sorted({it for result in results for it in result.unresolved})
    }
    unbuilt = {job.path for job, _ in checked} - {job.path for job, result in checked if not result.unbuilt}
    builds = {(job.real_path, chip) for job, result in checked for chip in result.builds}
    compiled = {(job.real_path, chip) for job, result in checked for chip in result.compiled}
    return CheckResult(
        tuple(consolidate(findings, matrix)),
        len({job.real_path for job, result in checked if not result.unreadable}),
        matrix.names(matrix.mask_of(name for result in results for name in result.targets) or matrix.all),
        len(unresolved),
        tuple(sorted({result.unreadable for result in results if result.unreadable})),
        tuple((includer, spelling) for (includer, _), spelling in unresolved.items()),
        tuple(sorted(unbuilt)),
        merge_skips(skip for result in results for skip in result.skipped),
        len(builds),
        len(builds & compiled),
        () if compiled else tuple(sorted({rule for result in results for rule in result.blocked_rules})),
    )


def check_plan(
    plan: Plan, check: Callable[[Sequence[Job]], CheckResult], baselines: Sequence[Baseline] = ()
) -> CheckResult:
    """Check a plan. The findings that the baselines accept are left out, and counted.

    An unchanged header may have findings only because its readers in a whole run were left out. Readers are
    costly to find, so they are added for a second check, and only for headers with findings.
    """
    result = check(plan.jobs)
    if plan.add_readers(new_findings(result.findings, baselines)):
        result = check(plan.jobs)
    found = tuple(each for each in result.findings if each.path not in plan.readers)
    new = new_findings(found, baselines)
    return replace(
        result,
        findings=new,
        baselined=len(found) - len(new),
        skipped=merge_skips(
            (*plan.skipped, *(each for each in result.skipped if each.path not in plan.readers))
        ),
    )
