"""The folders that a repository's CMake files copy beside its operators' kernels."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from archpp.ascend.operators.folders import contents, files_in
from archpp.workspace.encoding import decode
from archpp.workspace.workspace import Workspace

SCRIPT_FOLDER = "cmake"

_PATH = r"\$\{(\w+)\}([\w/]*)"
_COPY = re.compile(
    rf"(?:cp -rf?|copy_directory|install ?\(\s*DIRECTORY)\s+{_PATH}\*?"
    r"\s+(?:DESTINATION\s+)?\S*/ascendc/([\w/]*\w)/?(?=[\s)])"
)
_VARIABLE = re.compile(rf'\b(?:set|get_filename_component) ?\(\s*(\w+)\s+"?{_PATH}["\s)]')
_ROOT_VARIABLES = ("PROJECT_SOURCE_DIR", "CMAKE_SOURCE_DIR", "CMAKE_CURRENT_SOURCE_DIR")
_USUAL_COPIES = (("common/inc/op_kernel", "inc"),)


class SharedFolder(NamedTuple):
    source: str
    destination: str
    """Where the flattened copy has it."""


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
