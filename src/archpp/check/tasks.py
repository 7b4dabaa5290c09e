"""Single checks, and the choice of the includers through which a header is read."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from archpp.check.results import FileResult
from archpp.targets.build import Build


class Task(NamedTuple):
    path: str
    real_path: str
    configuration: int
    """The number of its settings among those of the run."""
    build: Build | None = None
    """If none is given, the platform is asked."""
    first: bool = False
    """True for one of the files that share their settings and flags."""
    includer: str | None = None
    """The file through which it is read. The build is then that file's."""


Checked = tuple[Task, FileResult]


def as_included(headers: Sequence[Task], includers: Iterable[Checked]) -> Mapping[Task, Sequence[Task]]:
    """For each header that is included: a task for each includer that brings it to further targets."""
    wanted: dict[str, list[Task]] = {}
    for header in headers:
        wanted.setdefault(header.real_path, []).append(header)
    covered: dict[str, set[str]] = {}
    tasks: dict[Task, list[Task]] = {}
    for includer, result in sorted(includers, key=lambda checked: checked[0].real_path):
        names = cache(result.names)
        for real_path in wanted.keys() & result.included.keys() - {includer.real_path}:
            if further := names(result.included[real_path]) - covered.setdefault(real_path, set()):
                covered[real_path] |= further
                for header in wanted[real_path]:
                    task = header._replace(includer=includer.path, build=includer.build)
                    tasks.setdefault(header, []).append(task)
    return tasks


def outermost(headers: Sequence[Checked]) -> list[Checked]:
    """Those that no other includes."""
    included = {path for task, result in headers for path in result.included if path != task.real_path}
    return [checked for checked in headers if checked[0].real_path not in included]
