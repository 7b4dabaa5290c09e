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


def _below(folder: str, workspace: Workspace) -> Iterator[str]:
    for entry in workspace.entries(folder):
        if entry.is_folder and entry.name != _PRIVATE_FOLDER:
            yield from _below(entry.path, workspace)
        elif entry.is_file and entry.name.endswith(".h"):
            yield entry.path
