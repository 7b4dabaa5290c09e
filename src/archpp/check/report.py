"""Everything that `archpp report` shows."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace

from archpp.ascend.targets import HOST, MODES, Matrix
from archpp.ascend.tiling.survey import Outline
from archpp.ascend.ubuf import MarkedApi
from archpp.check.checked_file import UNIT_SUFFIXES
from archpp.check.kernel_keys import KernelKeys, KeyFinder
from archpp.check.reserved_ubuf import marked_apis
from archpp.check.runner import CheckResult, Job, check_files
from archpp.engine.facts import Kind
from archpp.engine.limits import LimitExceeded
from archpp.engine.source import Source
from archpp.explain.coverage import Coverage, file_coverage, has_conditions
from archpp.project.session import Session

Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None] | None]]
"""Given a stage's name and size, yields the function to tell of its progress, if any."""


@dataclass(frozen=True)
class Report:
    root: str
    """The folder that holds every file, as an absolute path."""
    matrix: Matrix
    """The targets whose share of the code is shown."""
    checked: CheckResult
    checked_matrix: Matrix
    """The targets of the findings: by default the same cores, but in every mode."""
    files: Sequence[Coverage]
    """Those with architecture conditions, findings, tiling keys or marked APIs."""
    kernels: Sequence[KernelKeys]
    apis: Sequence[MarkedApi]


def gather_report(jobs: Sequence[Job], processes: int, progress: Progress) -> Report:
    """The jobs share their settings."""
    paths, settings = [job.path for job in jobs], jobs[0].settings
    with progress("Checking", len(jobs)) as advance:
        checked = check_files(jobs, processes, advance)

    session = Session(settings)
    # A file that cannot be read, or is past a limit, has been reported as such and can add no more.
    past_limit = {finding.path for finding in checked.findings if finding.rule == Kind.LIMIT}
    sources = dict(_readable(session, [path for path in paths if path not in past_limit]))
    apis = marked_apis(list(sources), Session(replace(settings, arches=()), sources=session.sources))
    kernels = list(_kernels(session, sources, progress))

    wanted = {finding.path for finding in checked.findings}
    wanted |= {api.path for api in apis} | {kernel.path for kernel in kernels}
    candidates = [
        path for path in paths if path in wanted or (path in sources and has_conditions(sources[path]))
    ]
    coverages = (
        file_coverage(session, path) for path in _tracked(candidates, "Reading conditions", progress)
    )
    return Report(
        os.path.commonpath([os.path.dirname(os.path.abspath(path)) for path in paths]),
        session.matrix,
        checked,
        Session(settings, MODES).matrix,
        [each for each in coverages if each.conditional_lines or each.path in wanted],
        kernels,
        apis,
    )


def _readable(session: Session, paths: Sequence[str]) -> Iterator[tuple[str, Source]]:
    for path in paths:
        with suppress(OSError, LimitExceeded):
            yield path, session.sources.load(os.path.realpath(path), session.preprocessor(path).dialect)


def _kernels(session: Session, sources: Mapping[str, Source], progress: Progress) -> Iterator[KernelKeys]:
    """Those that have keys of their own, and not just the key 0 that the build falls back on."""
    if all(target.arch == HOST for target in session.matrix.targets):
        return
    finder = KeyFinder(session.settings)
    entries = [
        path for path, source in sources.items() if path.endswith(UNIT_SUFFIXES) and Outline(source).has_entry
    ]
    for kernel in map(finder.find, _tracked(entries, "Finding tiling keys", progress)):
        if any(each.template or any(key.place for key in each.keys) for each in kernel.sets):
            yield kernel


def _tracked(paths: Sequence[str], stage: str, progress: Progress) -> Iterator[str]:
    with progress(stage, len(paths)) as advance:
        for path in paths:
            yield path
            if advance:
                advance(1)
