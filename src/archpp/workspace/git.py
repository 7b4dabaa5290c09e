"""What git knows of a tree. Only plumbing is run, so that no program which a repository names can start."""

import os

from archpp.workspace.workspace import Workspace


def tracked_files(workspace: Workspace, folder: str) -> list[str]:
    """Those of the index that lie below a folder, as absolute paths. None without git or a repository."""
    import subprocess

    folder = workspace.absolute(folder)
    command = ("git", "-c", "core.fsmonitor=false", "-C", folder, "ls-files", "--cached", "-z")
    try:
        listing = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return []
    return [os.path.join(folder, name) for name in os.fsdecode(listing).split("\0") if name]
