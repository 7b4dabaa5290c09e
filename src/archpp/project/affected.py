"""What a commit hook must check besides the files that changed, to agree with a run on the whole tree."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from archpp.project.config import Configs
from archpp.project.discovery import is_checked
from archpp.project.includers import IncludeGraph, project_roots
from archpp.targets.build import is_unit


class Affected(NamedTuple):
    """Spelt as findings show them."""

    files: set[str]
    """Those whose findings the change can alter."""
    headers: set[str]
    """What all these include. A run on the whole tree reports faults there, not at the `#include`."""


def affected_by(paths: Sequence[str], configs: Configs, thorough: bool) -> Affected:
    """Unless `thorough`, an operator's source is sought in that operator only, to spare listing the tree."""
    workspace, graph = configs.given.workspace, IncludeGraph(configs)
    operators = {path: None if thorough else _operator_of(path, configs) for path in paths}
    files = set(graph.reaching(paths, set(filter(None, operators.values()))))
    if shared := [path for path in paths if not operators[path]]:
        files.update(graph.reaching(shared, project_roots(shared, configs)))
    for path in {*paths, *files}:
        session = graph.session_for(path)
        files |= _checked(session.platform.dependants(workspace.real_path(path), session), configs)
    headers = graph.reached_from({*paths, *files}, project_roots(paths, configs))
    return Affected(files, _checked(headers, configs))


def _operator_of(path: str, configs: Configs) -> str | None:
    settings = configs.settings_for(path)
    return settings.platform.operator_of(path, settings.workspace) if is_unit(path) else None


def _checked(paths: Iterable[str], configs: Configs) -> set[str]:
    return {configs.given.workspace.shown(path) for path in paths if is_checked(path, configs)}
