"""Which operators may compile another's kernel files.

Only a search of the whole repository can tell, so a rule asks this last, before it reports.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from archpp.ascend.operators.layout import Repository
from archpp.workspace.encoding import decode
from archpp.workspace.workspace import Workspace

_OUTWARD_INCLUDE = re.compile(rb'include\s*["<]([^"<>\n]*/)')


class Sharing:
    def __init__(self, repository: Repository, workspace: Workspace) -> None:
        self._workspace = workspace
        self._users: dict[str, set[str]] = {}
        """For each name of a folder, the operators whose kernels spell it in an include."""
        for kernels in repository.all_kernel_folders():
            for spelling in {
                each for text in self._texts(kernels) for each in _OUTWARD_INCLUDE.findall(text)
            }:
                for name in decode(spelling).split("/"):
                    self._users.setdefault(name, set()).add(os.path.dirname(kernels))

    def users_of(self, folder: str) -> set[str]:
        """An operator's folder, and those of the operators that include its files, however indirectly."""
        found, waiting = {folder}, [folder]
        while waiting:
            users = self._users.get(os.path.basename(waiting.pop()), set()) - found
            found |= users
            waiting += users
        return found

    def _texts(self, top: str) -> Iterator[bytes]:
        waiting = [top]
        while waiting:
            with suppress(OSError):
                entries = self._workspace.entries(waiting.pop())
                waiting += (each.path for each in entries if each.is_folder)
                yield from (self._workspace.read(each.path) for each in entries if each.is_file)
