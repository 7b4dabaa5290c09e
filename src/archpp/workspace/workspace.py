"""The files that a run sees: those on disk, with an editor's unsaved buffers laid over them."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from archpp.workspace.encoding import encode

AnyPath = str | Path


class Entry(NamedTuple):
    """One name in a folder. A link is neither a file nor a folder, whatever it points to."""

    name: str
    path: str
    is_file: bool
    is_folder: bool


class Workspace:
    """Relative paths start at `directory`. What cannot be read raises `OSError`."""

    def __init__(self, directory: AnyPath, buffers: Mapping[str, str] | None = None) -> None:
        self.directory = os.fspath(directory)
        self.buffers = dict(buffers or {})
        """Unsaved text, by real path."""
        self.files_read: set[str] = set()
        """Real paths. No command may write over one."""

    def absolute(self, path: AnyPath) -> str:
        return os.path.normpath(os.path.join(self.directory, path))

    def shown(self, path: AnyPath) -> str:
        """As messages spell it: relative if it lies below `directory`, else absolute."""
        absolute = self.absolute(path)
        return absolute.removeprefix(os.path.join(self.directory, "")) or absolute

    def real_path(self, path: AnyPath) -> str:
        return os.path.realpath(os.path.join(self.directory, path))

    def is_link(self, path: AnyPath) -> bool:
        return os.path.islink(os.path.join(self.directory, path))

    def is_folder(self, path: AnyPath) -> bool:
        return os.path.isdir(os.path.join(self.directory, path))

    def is_file(self, path: AnyPath) -> bool:
        """A regular file, or a link to one."""
        return os.path.isfile(os.path.join(self.directory, path)) or self._is_buffer(path)

    def exists(self, path: AnyPath) -> bool:
        return os.path.exists(os.path.join(self.directory, path)) or self._is_buffer(path)

    def is_device(self, path: AnyPath) -> bool:
        """Whether reading it might never end."""
        return stat.S_ISCHR(os.stat(os.path.join(self.directory, path)).st_mode)

    def entries(self, folder: AnyPath) -> list[Entry]:
        """Sorted by name, with absolute paths."""
        with os.scandir(self.absolute(folder)) as listing:
            return sorted(
                Entry(
                    each.name,
                    each.path,
                    each.is_file(follow_symlinks=False),
                    each.is_dir(follow_symlinks=False),
                )
                for each in listing
            )

    def read(self, path: AnyPath, most_bytes: int = -1) -> bytes:
        real_path = self.real_path(path)
        if real_path in self.buffers:
            return encode(self.buffers[real_path])
        with open(os.path.join(self.directory, path), "rb") as file:
            self.files_read.add(real_path)
            return file.read(most_bytes)

    def _is_buffer(self, path: AnyPath) -> bool:
        return bool(self.buffers) and self.real_path(path) in self.buffers
