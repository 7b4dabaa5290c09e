"""The two sides of an operator are judged by each other, although neither includes the other."""

import os
from collections.abc import Iterator

from archpp.ascend.operators.folders import HOST_FOLDER, KERNEL_FOLDER, contents, operator_folder
from archpp.ascend.operators.host_keys import SETTER
from archpp.project.discovery import find_sources
from archpp.project.session import Session
from archpp.targets.build import is_unit


def dependants_of(path: str, session: Session) -> Iterator[str]:
    """A definition says how the kernels' files are built, and those say which keys the host may set."""
    workspace = session.workspace
    entry = next(iter(session.platform.inventory(session).entries_declared_in(path)), None)
    kernel = entry or path
    folder = operator_folder(kernel, workspace) if session.settings.operators and is_unit(kernel) else None
    if folder and entry:
        yield from _sources(folder, KERNEL_FOLDER, session)
    if folder:
        hosts = _sources(folder, HOST_FOLDER, session)
        yield from (each for each in hosts if SETTER.encode() in contents(each, workspace))


def _sources(operator: str, part: str, session: Session) -> Iterator[str]:
    return map(session.workspace.real_path, find_sources([os.path.join(operator, part)], session.settings))
