"""Find the operators of a file or a folder. Each definition is read once, and only when it is asked for."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from archpp.ascend.operators.entries import Entries
from archpp.ascend.operators.folders import HOST_FOLDER, KERNEL_FOLDER, is_operator, operator_folder
from archpp.ascend.operators.operator import Operator
from archpp.ascend.operators.reading.definitions import operators_in
from archpp.engine.dialect import Dialect
from archpp.engine.facts import TextPolicy
from archpp.engine.preprocessor import Preprocessor
from archpp.engine.source import SourceCache
from archpp.workspace.workspace import Entry, Workspace

_SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx")
_DEFINES_OPERATOR = re.compile(rb"\bOP_ADD\s*\(|\bpublic\s+(?:ops::)?OpDef\b")


class Catalog:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._preprocessor = Preprocessor(Dialect(), [()], SourceCache(workspace))
        self._operators: dict[str, list[Operator]] = {}

    def at(self, folder: str) -> list[Operator]:
        """The operators of one folder, by its real path. A project of custom operators has several."""
        if folder not in self._operators:
            entries = Entries(folder, self._workspace)
            units = (self._preprocessor.run(path, TextPolicy()) for path in self._definitions(folder))
            self._operators[folder] = [each for unit in units for each in operators_in(unit, entries)]
        return self._operators[folder]

    def below(self, path: str) -> list[Operator]:
        """The operators in a folder and under it, or the one that a path lies in."""
        workspace = self._workspace
        around = operator_folder(path, workspace) or operator_folder(path, workspace, HOST_FOLDER)
        below = (each for each in self._folders(workspace.real_path(path)) if is_operator(each, workspace))
        folders = [around] if around else below
        return [operator for folder in folders for operator in self.at(folder)]

    def host_sources(self, folder: str) -> list[str]:
        folders = self._folders(os.path.join(folder, HOST_FOLDER))
        return [
            each.path
            for below in folders
            for each in self._entries(below)
            if each.name.endswith(_SOURCE_SUFFIXES)
        ]

    def _definitions(self, folder: str) -> list[str]:
        """Where they have files of their own, the tiling code need not be searched."""
        entries = self._entries(os.path.join(folder, HOST_FOLDER))
        own = [each.path for each in entries if each.name.endswith("_def.cpp")]
        return [path for path in own or self.host_sources(folder) if self._may_define(path, bool(own))]

    def _may_define(self, path: str, is_named_so: bool) -> bool:
        with suppress(OSError):  # A check of the file says that it cannot be read.
            return bool(_DEFINES_OPERATOR.search(self._workspace.read(path))) or is_named_so
        return False

    def _entries(self, folder: str) -> list[Entry]:
        with suppress(OSError):
            return self._workspace.entries(folder)
        return []

    def _folders(self, top: str) -> Iterator[str]:
        """Links are not followed, and hidden folders and those of kernels are not entered."""
        waiting = [top]
        while waiting:
            yield (folder := waiting.pop())
            entries = (each for each in reversed(self._entries(folder)) if each.is_folder)
            waiting += [each.path for each in entries if each.name[0] != "." and each.name != KERNEL_FOLDER]
