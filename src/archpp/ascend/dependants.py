"""The two sides of an operator are judged by each other, although neither includes the other."""

import os
from collections.abc import Iterator
from contextlib import suppress

from archpp.ascend.operators.folders import HOST_FOLDER, operator_folder
from archpp.ascend.operators.host_keys import SETTER
from archpp.project.discovery import find_sources
from archpp.project.session import Session
from archpp.targets.build import is_unit


def dependants_of(path: str, session: Session) -> Iterator[str]:
    """A definition says how its kernels are built, and those say which keys the host may set."""
    declared = list(session.platform.inventory(session).entries_declared_in(path))
    yield from declared
    kernel = next(iter(declared), path)
    if (
        session.settings.operators
        and is_unit(kernel)
        and (folder := operator_folder(kernel, session.workspace))
    ):
        for source in find_sources([os.path.join(folder, HOST_FOLDER)], session.settings):
            with suppress(OSError):  # A check of the file says that it cannot be read.
                if SETTER.encode() in session.workspace.read(source):
                    yield session.workspace.real_path(source)
