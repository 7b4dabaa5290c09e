"""Where the project that a file belongs to begins."""

import os
from collections.abc import Iterable
from pathlib import Path

from archpp.project.config import CONFIG_NAME
from archpp.workspace.workspace import Workspace

_ROOT_SIGNS = (".git", CONFIG_NAME)


def project_root(path: str, workspace: Workspace) -> str:
    """The project that the command runs in or, for a file outside any such, the file's own."""
    file, here = Path(workspace.absolute(path)), Path(workspace.directory)

    def marked_above(folder: Path) -> Path | None:
        signs = (each / sign for each in (folder, *folder.parents) for sign in _ROOT_SIGNS)
        return next((sign.parent for sign in signs if workspace.exists(sign)), None)

    # A home folder holds far more than one project.
    unmarked = None if Path(os.path.expanduser("~")).is_relative_to(here) else here
    roots = (marked_above(here), marked_above(file.parent), unmarked)
    return str(next((root for root in roots if root and file.is_relative_to(root)), file.parent))


def project_roots(paths: Iterable[str], workspace: Workspace) -> set[str]:
    one_a_folder = {os.path.dirname(path): path for path in paths}.values()
    return {project_root(path, workspace) for path in one_a_folder}


def nearness(one: str, other: str) -> int:
    """How many folders two absolute paths share."""
    return len(Path(os.path.commonpath((one, other))).parts)
