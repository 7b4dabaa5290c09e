"""Includes, as they resolve in the flattened copy that a repository of operators is built from.

In that copy each `<group>/<operator>/op_kernel/` is `<operator>/`. A few shared folders are copied beside
them, and `common/` is on the search path. Nothing here lists more than the folders that hold operators.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import PurePath

from archpp.ascend.operators.folders import KERNEL_FOLDER, operator_folder
from archpp.workspace.encoding import decode
from archpp.workspace.workspace import Workspace

_SEARCHED = "common"
_COPY_SCRIPT = "cmake/gen_ops_info.cmake"
_ROOT_SIGNS = (_COPY_SCRIPT, ".git")
_COPY = re.compile(
    r"(?:cp -rf?|copy_directory)\s+\$\{(?:PROJECT|CMAKE)_SOURCE_DIR\}/([\w/]+?)(?:/\*?)?"
    r"\s+\S*/ascendc/([\w/]*\w)"
)
_USUAL_COPIES = (("common/inc/op_kernel", "inc"),)
_GROUP_DEPTH = 2
"""The deepest group is `experimental/<group>/`."""


class Repository:
    def __init__(self, root: str, workspace: Workspace) -> None:
        self.root = root
        self._workspace = workspace
        self._kernel_folders: dict[str, list[str]] = {}

    def flattened(self, directory: str) -> Iterator[str]:
        """Where the copy has a folder of the tree."""
        for source, destination in self._copies:
            if PurePath(directory).is_relative_to(source):
                yield destination + directory.removeprefix(source)
        operator, found, below = f"{directory}/".rpartition(f"/{KERNEL_FOLDER}/")
        if found:
            yield f"{os.path.basename(operator)}/{below}"

    def originals(self, flat_path: str) -> Iterator[str]:
        """The paths in the tree that a path in the copy may come from."""
        for source, destination in self._copies:
            if flat_path.startswith(f"{destination}/"):
                yield source + flat_path.removeprefix(destination)
        operator, _, below = flat_path.partition("/")
        yield from (os.path.join(folder, below) for folder in self.kernel_folders(operator))

    def is_shared(self, path: str) -> bool:
        return any(PurePath(path).is_relative_to(source) for source, _ in self._copies)

    def kernel_folders(self, operator: str) -> list[str]:
        if operator not in self._kernel_folders:
            folders = (os.path.join(group, operator, KERNEL_FOLDER) for group in self._groups)
            self._kernel_folders[operator] = list(filter(self._workspace.is_folder, folders))
        return self._kernel_folders[operator]

    def all_kernel_folders(self) -> Iterator[str]:
        for group in self._groups:
            folders = (os.path.join(folder, KERNEL_FOLDER) for folder in self._folders_in(group))
            yield from filter(self._workspace.is_folder, folders)

    @cached_property
    def _copies(self) -> list[tuple[str, str]]:
        script = os.path.join(self.root, _COPY_SCRIPT)
        written = (
            _COPY.findall(decode(self._workspace.read(script))) if self._workspace.is_file(script) else []
        )
        copies = dict.fromkeys((*written, *_USUAL_COPIES))
        return [(os.path.join(self.root, source), destination) for source, destination in copies]

    @cached_property
    def _groups(self) -> list[str]:
        """The folders that may hold operators, the shallowest first."""
        groups = level = [self.root]
        for _ in range(_GROUP_DEPTH):
            level = [below for folder in level for below in self._subgroups(folder)]
            groups = groups + level
        return groups

    def _subgroups(self, group: str) -> list[str]:
        folders = self._folders_in(group)
        return [each for each in folders if not self._workspace.is_folder(os.path.join(each, KERNEL_FOLDER))]

    def _folders_in(self, group: str) -> list[str]:
        with suppress(OSError):
            return [
                each.path for each in self._workspace.entries(group) if each.is_folder and each.name[0] != "."
            ]
        return []


class FlatLayout:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._by_root: dict[str, Repository] = {}
        self._by_directory: dict[str, Repository | None] = {}

    def locate(self, directory: str, name: str) -> str | None:
        """The file that an include names, for an includer in `directory` that the build copies."""
        found = list(filter(self._workspace.is_file, self._candidates(directory, name)))
        # An experimental operator may have the name of another. The nearer one is meant.
        return max(found, key=lambda path: len(os.path.commonpath((path, directory))), default=None)

    def is_lost(self, directory: str, name: str) -> bool:
        """Whether an include that is not found points into kernels of this tree, where nothing can add it.

        A bare name may be generated, and an operator or a shared folder may come from another repository.
        """
        first, is_below, _ = name.partition("/")
        repository = self.repository_of(directory)
        if not (is_below and repository and operator_folder(directory, self._workspace)):
            return False
        if first != "..":
            return self._workspace.is_folder(os.path.join(directory, first))
        paths = os.path.normpath(os.path.join(directory, name)), *self._candidates(directory, name)
        split = (path.rpartition(f"/{KERNEL_FOLDER}/") for path in paths if not repository.is_shared(path))
        return any(found and self._workspace.is_folder(operator + found) for operator, found, _ in split)

    def _candidates(self, directory: str, name: str) -> Iterator[str]:
        repository = self.repository_of(directory)
        if repository and (starts := list(repository.flattened(directory))):
            for start in (*starts, _SEARCHED):
                if not (flat_path := os.path.normpath(os.path.join(start, name))).startswith((".", "/")):
                    yield from repository.originals(flat_path)

    def repository_of(self, directory: str) -> Repository | None:
        if directory not in self._by_directory:
            root = self._root_of(directory)
            if root and root not in self._by_root:
                self._by_root[root] = Repository(root, self._workspace)
            self._by_directory[directory] = self._by_root[root] if root else None
        return self._by_directory[directory]

    def _root_of(self, directory: str) -> str | None:
        """With no sign of a root, an operator is taken to lie in a group that lies in the root."""
        for folder in PurePath(directory).parents:
            if any(self._workspace.exists(str(folder / sign)) for sign in _ROOT_SIGNS):
                return str(folder)
        operator, found, _ = f"{directory}/".rpartition(f"/{KERNEL_FOLDER}/")
        return os.path.dirname(os.path.dirname(operator)) if found else None
