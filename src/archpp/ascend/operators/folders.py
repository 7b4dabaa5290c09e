"""What makes a folder an operator.

It has `op_host/` and `op_kernel/`. A *flat project* has neither: its definition lies directly in the folder.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from archpp.targets.build import is_unit
from archpp.workspace.workspace import Entry, Workspace

HOST_FOLDER = "op_host"
KERNEL_FOLDER = "op_kernel"
AI_CPU_FOLDER = "op_kernel_aicpu"
TEST_FOLDER = "tests"
REPLACING_FOLDER, REPLACED_SOC = "arch35", "ascend950"
"""For that SoC, a definition in this subfolder replaces the one above it, and so do the kernels in it."""
DEFINITION_SUFFIX = "_def.cpp"
CMAKE_FILE = "CMakeLists.txt"
REGISTERED_OPERATOR = re.compile(r"\bOP_ADD\s*\(\s*(\w+)")

_PARTS = (HOST_FOLDER, KERNEL_FOLDER, AI_CPU_FOLDER)
_INNERMOST_PART = re.compile(rf"(.*)/({KERNEL_FOLDER}|{HOST_FOLDER})(?:/|\Z)", re.DOTALL)
_REGISTRATION = re.compile(rb"^[ \t]*OP_ADD\s*\(", re.MULTILINE)


def is_operator(folder: str, workspace: Workspace) -> bool:
    return all(workspace.is_folder(os.path.join(folder, part)) for part in (KERNEL_FOLDER, HOST_FOLDER))


def operator_folder(path: str, workspace: Workspace, part: str = KERNEL_FOLDER) -> str | None:
    """The operator that has a file among its kernels or in another `part` of its folder."""
    parts = split_at(workspace.real_path(path), part)
    return parts[0] if parts and is_operator(parts[0], workspace) else None


def has_lone_kernel(folder: str, workspace: Workspace) -> bool:
    """Whether a folder with no host code has a kernel of its own name, which a neighbour may define."""
    kernel = os.path.join(folder, KERNEL_FOLDER, f"{os.path.basename(folder)}.cpp")
    return workspace.is_file(kernel) and not is_operator(folder, workspace)


def innermost_part(path: str) -> tuple[str, str]:
    """The folder whose kernels or host code a path lies among, and which of the two. Empty if neither."""
    match = _INNERMOST_PART.match(path)
    return (match[1], match[2]) if match else ("", "")


def split_at(path: str, part: str) -> tuple[str, str] | None:
    """What comes before and after the innermost folder of some name."""
    before, found, after = f"{path}/".rpartition(f"/{part}/")
    return (before, after.removesuffix("/")) if found else None


def defining_folders(top: str, workspace: Workspace, part: str = HOST_FOLDER) -> Iterator[str]:
    """Those at or below a folder that have a part. For the host's part, also flat projects outside those."""
    waiting = [(top, part == HOST_FOLDER)]
    while waiting:
        folder, may_be_flat = waiting.pop()
        below = {os.path.basename(each): each for each in subfolders(folder, workspace)}
        may_be_flat &= part not in below
        if part in below or (may_be_flat and any(host_files(folder, workspace))):
            yield folder
        waiting += ((path, may_be_flat) for name, path in reversed(below.items()) if name not in _PARTS)


def host_files(folder: str, workspace: Workspace) -> Iterator[str]:
    """The files in which a folder's definitions may be."""
    if workspace.is_folder(host := os.path.join(folder, HOST_FOLDER)):
        return files_below(host, workspace)
    return (path for path in files_in(folder, workspace) if _is_definition(path, workspace))


def belongs_to_flat_project(path: str, workspace: Workspace) -> bool:
    """Whether a file outside the two parts is a definition, or lies where CMake names a project's kernels."""
    folder = os.path.dirname(path)
    if os.path.basename(folder) == AI_CPU_FOLDER or workspace.is_folder(os.path.join(folder, HOST_FOLDER)):
        return False
    names_kernels = b"npu_op_kernel_sources" in contents(os.path.join(folder, CMAKE_FILE), workspace)
    return names_kernels or _is_definition(path, workspace)


def _is_definition(path: str, workspace: Workspace) -> bool:
    text = contents(path, workspace) if is_unit(path) else b""
    return b"OpDef" in text and bool(_REGISTRATION.search(text))


def files_below(top: str, workspace: Workspace) -> Iterator[str]:
    waiting = [top]
    while waiting:
        entries = _visible(waiting.pop(), workspace)
        yield from (each.path for each in entries if not each.is_folder)
        waiting += (each.path for each in entries if each.is_folder)


def files_in(folder: str, workspace: Workspace) -> list[str]:
    return [each.path for each in _visible(folder, workspace) if not each.is_folder]


def subfolders(folder: str, workspace: Workspace) -> list[str]:
    """Links are not followed."""
    return [each.path for each in _visible(folder, workspace) if each.is_folder]


def contents(path: str, workspace: Workspace) -> bytes:
    """Empty for what cannot be read, which a check of the file itself reports."""
    with suppress(OSError):
        return workspace.read(path) if workspace.is_file(path) else b""
    return b""


def _visible(folder: str, workspace: Workspace) -> list[Entry]:
    with suppress(OSError):
        return [each for each in workspace.entries(folder) if not each.name.startswith(".")]
    return []
