"""Which operators may compile another's kernel files.

Only a search of the whole repository can tell, so a rule asks this last, before it reports.
"""

import os
import re

from archpp.ascend.operators.folders import KERNEL_FOLDER, contents, files_below, operator_folders
from archpp.workspace.encoding import decode
from archpp.workspace.workspace import Workspace

_INCLUDED_FOLDERS = re.compile(rb'include\s*["<]([^"<>\n]*/)')


class Sharing:
    def __init__(self, root: str, workspace: Workspace) -> None:
        self._users: dict[str, set[str]] = {}
        """For each name of a folder, the operators whose kernels spell it in an include."""
        for folder in operator_folders(root, workspace, holding=KERNEL_FOLDER):
            texts = (
                contents(path, workspace)
                for path in files_below(os.path.join(folder, KERNEL_FOLDER), workspace)
            )
            for spelling in {each for text in texts for each in _INCLUDED_FOLDERS.findall(text)}:
                for name in decode(spelling).split("/"):
                    self._users.setdefault(name, set()).add(folder)

    def users_of(self, folder: str) -> set[str]:
        """An operator's folder, and those of the operators that include its files, however indirectly."""
        found, waiting = {folder}, [folder]
        while waiting:
            users = self._users.get(os.path.basename(waiting.pop()), set()) - found
            found |= users
            waiting += users
        return found
