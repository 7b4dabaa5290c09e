"""Includes, as they resolve in the flattened copy that a repository of operators is built from.

In that copy each `<group>/<operator>/op_kernel/` is `<operator>/`. A few shared folders are copied beside
them. The search path has `common/`, and the folders that the operator's CMake files name.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import PurePath
from typing import NamedTuple

from archpp.ascend.operators.cmake import CMake
from archpp.ascend.operators.folders import (
    CMAKE_FILE,
    KERNEL_FOLDER,
    contents,
    files_in,
    innermost_part,
    is_operator,
    operator_folder,
    split_at,
    subfolders,
)
from archpp.errors import ArchppError
from archpp.workspace.memo import Memo
from archpp.workspace.workspace import Workspace, decode

SCRIPT_FOLDER = "cmake"

_PATH = r"\$\{(\w+)\}([\w/]*)"
_COPY = re.compile(
    rf"(?:cp -rf?|copy_directory|install ?\(\s*DIRECTORY)\s+{_PATH}\*?"
    r"\s+(?:DESTINATION\s+)?\S*/ascendc/([\w/]*\w)/?(?=[\s)])"
)
_VARIABLE = re.compile(rf'\b(?:set|get_filename_component) ?\(\s*(\w+)\s+"?{_PATH}["\s)]')
_ROOT_VARIABLES = ("PROJECT_SOURCE_DIR", "CMAKE_SOURCE_DIR", "CMAKE_CURRENT_SOURCE_DIR")
_USUAL_COPIES = (("common/inc/op_kernel", "inc"),)
_COPIES_ALL = b"/op_kernel/*.h"
_SEARCHED = "common"
_ROOT_SIGNS = (f"{SCRIPT_FOLDER}/gen_ops_info.cmake", ".git")


class SharedFolder(NamedTuple):
    source: str
    destination: str
    """Where the flattened copy has it."""

    @property
    def is_flattened_operator(self) -> bool:
        """Whether a script only does for one operator what the build does for all."""
        is_usual = any(self.destination == each for _, each in _USUAL_COPIES)
        return not is_usual and self.source.endswith(f"/{self.destination}/{KERNEL_FOLDER}")


class FlatLayout:
    """Each `directory` is the real one of a file that has an include."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._cmake, self._memo = CMake(workspace), Memo(workspace)

    def locate(self, directory: str, name: str) -> str | None:
        def searched() -> Iterator[str]:
            folder, part = innermost_part(directory)
            folders = self._memo(self.search_path, folder) if part == KERNEL_FOLDER else ()
            yield from (os.path.join(each, name) for each in folders)

        return next(
            filter(self._workspace.is_file, chain(self._candidates(directory, name), searched())), None
        )

    def search_path(self, folder: str) -> list[str]:
        """Its `-I` options, and its neighbours' kernels if the build copies all kernels into one folder."""
        group, workspace = os.path.dirname(folder), self._workspace
        options: list[str] = []
        with suppress(ArchppError):  # The operator's skip says what is wrong with the file.
            options += (
                it for call in self._cmake.calls(folder, None) for it in call.arguments.get("OPTIONS", ())
            )
        folders = [word.removeprefix("-I") for word in options if word.startswith("-I/")]
        if _COPIES_ALL in contents(os.path.join(group, CMAKE_FILE), workspace):
            folders += (os.path.join(each, KERNEL_FOLDER) for each in subfolders(group, workspace))
        return list(filter(workspace.is_folder, folders))

    def is_lost(self, directory: str, name: str) -> bool:
        """Whether an include that is not found points into kernels of this tree, where nothing can add it.

        A bare name may be generated, and an operator or a shared folder may come from another repository.
        """
        first, is_below, _ = name.partition("/")
        folder = operator_folder(directory, self._workspace) if is_below else None
        # An operator's tests have the same two folders, and a search path of their own.
        if not folder or self._memo(self._is_in_operator, folder):
            return False
        if first != "..":
            return self._workspace.is_folder(os.path.join(directory, first))
        shared = tuple(f"{it.source}/" for it in self._copies(directory) if not it.is_flattened_operator)
        paths = os.path.normpath(os.path.join(directory, name)), *self._candidates(directory, name)
        parts = filter(None, (split_at(path, KERNEL_FOLDER) for path in paths if not path.startswith(shared)))
        owners = (folder for folder, _ in parts if os.path.basename(folder) != _SEARCHED)
        return any(self._workspace.is_folder(os.path.join(folder, KERNEL_FOLDER)) for folder in owners)

    def _is_in_operator(self, folder: str) -> bool:
        return any(is_operator(str(each), self._workspace) for each in PurePath(folder).parents)

    def root_of(self, directory: str) -> str | None:
        """With no sign of one, the folder above the operator's group, unless the run starts in the group."""
        if marked := self._marked_above(directory):
            return marked
        if not (parts := split_at(directory, KERNEL_FOLDER)):
            return None
        group = os.path.dirname(parts[0])
        return group if group == self._workspace.real_path(".") else os.path.dirname(group)

    def _marked_above(self, folder: str) -> str | None:
        if (above := os.path.dirname(folder)) == folder:
            return None
        is_marked = any(self._workspace.exists(os.path.join(above, sign)) for sign in _ROOT_SIGNS)
        return above if is_marked else self._memo(self._marked_above, above)

    def _candidates(self, directory: str, name: str) -> Iterator[str]:
        """The paths in the tree that the build may have copied to where an include points."""
        if starts := self._memo(self._flattened, directory):
            flat_paths = (os.path.normpath(os.path.join(start, name)) for start in (*starts, _SEARCHED))
            for flat_path in dict.fromkeys(flat_paths):
                if not flat_path.startswith((".", "/")):
                    yield from self._originals(flat_path, directory)

    def _flattened(self, directory: str) -> list[str]:
        starts = [
            destination + directory.removeprefix(source)
            for source, destination in self._copies(directory)
            if f"{directory}/".startswith(f"{source}/")
        ]
        if parts := split_at(directory, KERNEL_FOLDER):
            starts.append(os.path.join(os.path.basename(parts[0]), parts[1]))
        return starts

    def _originals(self, flat_path: str, directory: str) -> Iterator[str]:
        for source, destination in self._copies(directory):
            if flat_path.startswith(f"{destination}/"):
                yield source + flat_path.removeprefix(destination)
        operator, _, below = flat_path.partition("/")
        for kernels in self._memo(self._kernel_folders, operator, self._memo(self._groups, directory)):
            yield os.path.join(kernels, below)
        if below and (parts := split_at(directory, KERNEL_FOLDER)):
            # A neighbour that is no operator is copied whole, if the operator depends on it.
            neighbour = os.path.join(os.path.dirname(parts[0]), operator)
            if not self._workspace.is_folder(os.path.join(neighbour, KERNEL_FOLDER)):
                yield os.path.join(neighbour, below)

    def _kernel_folders(self, operator: str, groups: Iterable[str]) -> list[str]:
        folders = (f"{group}/{operator}/{KERNEL_FOLDER}" for group in groups)
        return list(filter(self._workspace.is_folder, folders))

    def _groups(self, directory: str) -> tuple[str, ...]:
        """The folders that may hold operators, the nearest first: an experimental one may reuse a name."""
        parts, root = split_at(directory, KERNEL_FOLDER), self._memo(self.root_of, directory)
        own = os.path.dirname(parts[0]) if parts else None
        holders = [os.path.dirname(own)] if own and own != root else []
        others = (self._memo(subfolders, it, self._workspace) for it in (*holders, root) if it)
        return tuple(dict.fromkeys(filter(None, (own, *chain.from_iterable(others), root))))

    def _copies(self, directory: str) -> list[SharedFolder]:
        root = self._memo(self.root_of, directory)
        return self._memo(shared_folders, root, self._workspace) if root else []


def shared_folders(root: str, workspace: Workspace) -> list[SharedFolder]:
    scripts = (
        path for path in files_in(os.path.join(root, SCRIPT_FOLDER), workspace) if path.endswith(".cmake")
    )
    text = "\n".join(decode(contents(path, workspace)) for path in scripts)
    variables = {name: (start, rest) for name, start, rest in reversed(_VARIABLE.findall(text))}
    copies = [
        (source.strip("/"), destination)
        for start, rest, destination in _COPY.findall(text)
        if (source := _below_root(start, rest, variables))
    ]
    return [
        SharedFolder(os.path.join(root, source), destination)
        for source, destination in dict.fromkeys((*copies, *_USUAL_COPIES))
    ]


def _below_root(start: str, rest: str, variables: Mapping[str, tuple[str, str]]) -> str | None:
    """The path `${start}rest`, if its variables lead back to the repository's root."""
    unused = dict(variables)
    while start not in _ROOT_VARIABLES:
        if start not in unused:
            return None
        start, middle = unused.pop(start)
        rest = middle + rest
    return rest
