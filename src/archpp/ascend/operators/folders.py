"""What makes a folder an operator. This reads no file, and so costs the other commands nothing."""

import os

from archpp.workspace.workspace import Workspace

HOST_FOLDER = "op_host"
KERNEL_FOLDER = "op_kernel"


def is_operator(folder: str, workspace: Workspace) -> bool:
    return all(workspace.is_folder(os.path.join(folder, part)) for part in (KERNEL_FOLDER, HOST_FOLDER))


def operator_folder(path: str, workspace: Workspace, part: str = KERNEL_FOLDER) -> str | None:
    """The operator that has a file among its kernels or, given `HOST_FOLDER`, in its host code."""
    folder, found, _ = f"{workspace.real_path(path)}/".rpartition(f"/{part}/")
    return folder if found and is_operator(folder, workspace) else None
