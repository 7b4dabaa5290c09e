"""Which of an SDK's headers a kernel may include, whatever the SDK's layout."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from archpp.ascend.sdk import UMBRELLA
from archpp.errors import ArchppError
from archpp.targets.platform import Sdk
from archpp.workspace.workspace import Workspace

_PRIVATE_FOLDER = "impl"


@dataclass(frozen=True)
class Headers:
    root: str
    public: tuple[str, ...]
    """Real paths: the umbrella header, and then the others from the top down."""

    def is_public(self, real_path: str) -> bool:
        return _PRIVATE_FOLDER not in os.path.relpath(real_path, self.root).split(os.sep)


def find_headers(sdk: Sdk, workspace: Workspace) -> Headers:
    """They lie beside and below the umbrella header, or in the `include` folder just above it."""
    candidates = (os.path.join(each.path, UMBRELLA) for each in sdk.search_path)
    umbrella = workspace.real_path(next(filter(workspace.is_file, candidates)))
    root = os.path.dirname(umbrella)
    if os.path.basename(os.path.dirname(root)) == "include":
        root = os.path.dirname(root)
    try:
        others = sorted(_below(root, workspace), key=lambda path: (path.count(os.sep), path))
    except OSError as error:
        raise ArchppError(f"cannot index the SDK: {error.filename}: {error.strerror}") from None
    return Headers(root, tuple(dict.fromkeys([umbrella, *others])))


def _below(root: str, workspace: Workspace) -> Iterator[str]:
    """Installs link folders to one another, so links are followed, each folder once."""
    folders = [root]
    for folder in folders:
        for entry in workspace.entries(folder):
            is_link = not (entry.is_file or entry.is_folder)
            path = workspace.real_path(entry.path) if is_link else entry.path
            if entry.is_folder or (is_link and workspace.is_folder(path)):
                if (
                    entry.name != _PRIVATE_FOLDER
                    and path not in folders
                    and not root.startswith(path + os.sep)
                ):
                    folders.append(path)
            elif entry.name.endswith(".h") and (entry.is_file or workspace.is_file(path)):
                yield path
