"""Find the operators of a file or a folder. Each definition is read once, and only when it is asked for."""

import os
import re

from archpp.ascend.operators.entries import Entries
from archpp.ascend.operators.folders import (
    HOST_FOLDER,
    contents,
    files_below,
    operator_folder,
    operator_folders,
)
from archpp.ascend.operators.operator import Operator
from archpp.ascend.operators.reading.definitions import operators_in
from archpp.engine.dialect import Dialect
from archpp.engine.facts import TextPolicy
from archpp.engine.preprocessor import Preprocessor
from archpp.engine.source import SourceCache
from archpp.workspace.memo import Memo
from archpp.workspace.workspace import Workspace

DEFINITION_SUFFIX = "_def.cpp"
_SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx")
_DEFINES_OPERATOR = re.compile(rb"OP_ADD\s*\(|public\s+(?:ops::)?OpDef\b")


class Catalog:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._preprocessor = Preprocessor(Dialect(), [()], SourceCache(workspace))
        self._memo = Memo(workspace)

    def at(self, folder: str) -> list[Operator]:
        """The operators of one folder, by its real path. A project of custom operators has several."""
        return self._memo(self._read, folder)

    def below(self, path: str) -> list[Operator]:
        """The operators in a folder and under it, or the one that a path lies in."""
        workspace = self._workspace
        around = operator_folder(path, workspace) or operator_folder(path, workspace, HOST_FOLDER)
        folders = [around] if around else operator_folders(workspace.real_path(path), workspace)
        return [operator for folder in folders for operator in self.at(folder)]

    def _read(self, folder: str) -> list[Operator]:
        entries = Entries(folder, self._workspace)
        units = (self._preprocessor.run(path, TextPolicy()) for path in self._definitions(folder))
        return [operator for unit in units for operator in operators_in(unit, entries)]

    def host_sources(self, folder: str) -> list[str]:
        files = files_below(os.path.join(folder, HOST_FOLDER), self._workspace)
        return sorted(path for path in files if path.endswith(_SOURCE_SUFFIXES))

    def _definitions(self, folder: str) -> list[str]:
        """Where they have files of their own, the tiling code need not be searched."""
        sources = self.host_sources(folder)
        if own := [path for path in sources if path.endswith(DEFINITION_SUFFIX)]:
            return [path for path in own if contents(path, self._workspace)]
        return [path for path in sources if _DEFINES_OPERATOR.search(contents(path, self._workspace))]
