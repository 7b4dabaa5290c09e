"""The findings that came and went. One is known again as in a baseline: by file, rule and line's text."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from archpp.check.runner import Runner
from archpp.diagnostics.baseline import Identity, identity
from archpp.diagnostics.finding import Finding
from archpp.diff.sides import Pair, Side, Sides
from archpp.project.plan import Job
from archpp.targets.matrix import Matrix

_Known = list[tuple[Identity, Finding]]


def finding_changes(
    sides: Sides, files: Collection[Pair], matrix: Matrix, processes: int
) -> tuple[list[Finding], list[Finding]]:
    """Those that came, and those that went."""
    new = _findings(sides.new, [pair.new for pair in files], processes, sides.pair)
    old = _findings(sides.old, [pair.old for pair in files], processes, sides.pair_of_old)
    came = [_narrowed(*each, "new", matrix) for each in _missing_from(old, new)]
    went = [_narrowed(*each, "gone", matrix) for each in _missing_from(new, old)]
    return came, went


def _findings(side: Side, paths: Sequence[str], processes: int, pair_of: Callable[[str], Pair]) -> _Known:
    workspace = side.workspace
    jobs = [
        Job(workspace.shown(path), side.settings_for(path))
        for path in sorted({*paths, *_dependants(side, paths)})
        if workspace.is_file(path)
    ]
    findings = Runner(side.session(paths[0])).check(jobs, processes).findings if jobs else ()
    return [
        (identity(pair_of(workspace.real_path(each.path)).new, each.rule, each.excerpt), each)
        for each in findings
    ]


def _dependants(side: Side, paths: Sequence[str]) -> Iterator[str]:
    for path in filter(side.workspace.is_file, paths):
        session = side.session(path)
        yield from session.platform.dependants(path, session)


def _missing_from(others: _Known, known: _Known) -> Iterator[tuple[Finding, tuple[str, ...]]]:
    """Each with the targets on which it is missing: a finding that spreads to another is new on that one."""
    left = Counter((key, target) for key, finding in others for target in finding.targets or [""])
    for key, finding in known:
        targets = finding.targets or ("",)
        left.subtract((key, target) for target in targets)
        if missing := [target for target in targets if left[key, target] < 0]:
            yield finding, tuple(filter(None, missing))


def _narrowed(finding: Finding, targets: tuple[str, ...], state: str, matrix: Matrix) -> Finding:
    """The message names all of the finding's targets, so it must say which of them changed."""
    if targets == finding.targets:
        return finding
    names = matrix.fold(matrix.where(lambda target: target.name in targets))
    return replace(finding, targets=targets, message=f"{finding.message}; {state} on {names} only")
