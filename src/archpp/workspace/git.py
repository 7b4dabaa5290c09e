"""What git knows of a tree.

Only plumbing is run, and only to read. It starts no hook, pager or external diff by itself, and the two
things that it would start, filters and the file monitor, are turned off.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from archpp.errors import ArchppError
from archpp.workspace.workspace import Workspace

_LINK_MODE = "120000"
_SUBMODULE_MODE = "160000"
_NO_FILE_MODES = ("000000", _SUBMODULE_MODE)
_FILES_ONLY = ("-z", "--no-renames", "--ignore-submodules=all")
_RAW_ENTRY = re.compile(r":(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0")


class Blob(NamedTuple):
    """A file as a revision has it."""

    object_name: str
    is_link: bool


Blobs = dict[str, Blob | None]
"""By absolute path. None stands for no file."""


class Repository:
    def __init__(self, folder: str) -> None:
        """The one whose working tree holds a folder."""
        self.root = folder
        try:
            self.root = self._run("rev-parse", "--show-toplevel").removesuffix("\n")
        except _GitError as refusal:
            if re.search("not a git repository|work tree", str(refusal)):
                raise ArchppError(f"{folder} is not in the working tree of a git repository") from None
            raise

    def command(self, *arguments: str) -> tuple[str, ...]:
        return "git", "-C", self.root, "-c", "core.fsmonitor=false", *arguments

    def tree(self, revision: str) -> str:
        """The object name of a revision's files. Unlike what a user spells, it cannot pass for an option."""
        with suppress(_GitError):
            return self._object(self._object(revision) + "^{tree}")
        if self._run("rev-parse", "--is-shallow-repository").strip() == "true":
            raise ArchppError(
                f"this shallow clone lacks {revision!r}; fetch it, or run `git fetch --unshallow`"
            )
        raise ArchppError(f"git knows no revision {revision!r}")

    def merge_base(self, first: str, second: str) -> str:
        """The commit at which two revisions parted."""
        for revision in (first, second):
            self.tree(revision)
        with suppress(_GitError):
            return self._run("merge-base", self._object(first), self._object(second)).strip()
        raise ArchppError(f"{first!r} and {second!r} share no commit; a shallow clone needs more history")

    def differences(self, old: str, new: str) -> tuple[Blobs, Blobs]:
        """The files that differ between two trees, as each has them."""
        listing = self._run("diff-tree", "-r", *_FILES_ONLY, old, new, "--")
        entries = list(self._raw_entries(listing))
        return {path: blob for path, blob, _ in entries}, {path: blob for path, _, blob in entries}

    def unlike_working_tree(self, tree: str) -> Blobs:
        """The tracked files that may differ from those of a tree, as the tree has them.

        A file that was only touched is among them, since to tell would mean to refresh the index.
        """
        listing = self._run(*self._without_filters(), "diff-index", *_FILES_ONLY, tree, "--")
        return {path: blob for path, blob, _ in self._raw_entries(listing)}

    def differing_submodules(self, *trees: str) -> list[str]:
        """Between two trees, or one and the index."""
        if not os.path.exists(os.path.join(self.root, ".gitmodules")):
            return []
        command = ("diff-tree", "-r") if len(trees) > 1 else ("diff-index", "--cached")
        entries = _RAW_ENTRY.findall(self._run(*command, "-z", "--no-renames", *trees, "--"))
        return [os.path.join(self.root, entry[-1]) for entry in entries if _SUBMODULE_MODE in entry[:2]]

    def untracked(self) -> list[str]:
        """Neither ignored files nor those of a repository within this one."""
        return [path for path in self._files("--others", "--exclude-standard") if not path.endswith("/")]

    def tracked(self) -> list[str]:
        return self._files("--cached")

    def _files(self, *options: str) -> list[str]:
        names = self._run("ls-files", "-z", *options).split("\0")
        root = os.path.join(self.root, "")
        return [root + name for name in names if name]

    def _object(self, revision: str) -> str:
        if revision.startswith(("-", "^")) or "\0" in revision:
            raise _GitError(revision)
        return self._run("rev-parse", "--verify", "--quiet", revision).strip()

    def _raw_entries(self, listing: str) -> Iterator[tuple[str, Blob | None, Blob | None]]:
        for old_mode, new_mode, old, new, name in _RAW_ENTRY.findall(listing):
            yield os.path.join(self.root, name), _blob(old_mode, old), _blob(new_mode, new)

    def _without_filters(self) -> Iterator[str]:
        """Git filters a file to compare it, if it was written in the same instant as the index."""
        keys = self._run("config", "--list", "--name-only", "-z").split("\0")
        for section in {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}:
            if "=" in section:
                raise ArchppError(f"git's {section!r} cannot be turned off, because its name has a '='")
            for setting in ("clean=", "process=", "required=false"):
                yield from ("-c", f"{section}.{setting}")

    def _run(self, *arguments: str) -> str:
        import subprocess

        environment = os.environ | {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0"}
        try:
            result = subprocess.run(
                self.command(*arguments), stdin=subprocess.DEVNULL, capture_output=True, env=environment
            )
        except OSError as error:
            raise ArchppError(f"cannot run git: {error.strerror}") from None
        if result.returncode:
            complaint = os.fsdecode(result.stderr).partition("\n")[0]
            raise _GitError(f"git: {complaint.removeprefix('fatal: ')}")
        return os.fsdecode(result.stdout)


class _GitError(ArchppError):
    """Git ran, and failed."""


def _blob(mode: str, object_name: str) -> Blob | None:
    return None if mode in _NO_FILE_MODES else Blob(object_name, mode == _LINK_MODE)


def tracked_files(workspace: Workspace, folder: str) -> list[str]:
    """Those of the index that lie below a folder, as absolute paths. None without git or a repository."""
    spelt, real_folder = (
        os.path.join(each, "") for each in (workspace.absolute(folder), workspace.real_path(folder))
    )
    with suppress(ArchppError):
        below = (path for path in Repository(real_folder).tracked() if path.startswith(real_folder))
        return [spelt + path.removeprefix(real_folder) for path in below]
    return []
