"""A git revision as a workspace: the disk, with the revision's files laid over those that differ.

So all that git does not track (an SDK, generated headers, a compilation database) is there in every revision,
and a file that has not changed keeps its stamp, and with it whatever the cache holds for it.
"""

import errno
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import IO, TYPE_CHECKING, NamedTuple

from archpp.errors import ArchppError
from archpp.workspace.disk import FILE, FOLDER, Disk, Entry
from archpp.workspace.git import Blobs, Repository
from archpp.workspace.workspace import Workspace

if TYPE_CHECKING:
    from subprocess import Popen

_MOST_LINKS_FOLLOWED = 40


class Revisions(NamedTuple):
    old: Workspace
    new: Workspace
    differing: list[str]
    """The files that were edited, added or deleted, by absolute path."""
    submodules: list[str]
    """Those that differ too. Both sides see them as they are on disk."""


def changed_since(workspace: Workspace, revision: str, folder: str = ".") -> list[str]:
    """The files of a folder's repository that were edited, added or deleted since, by absolute path."""
    return revisions(workspace, Repository(workspace.absolute(folder)), revision, None).differing


def revisions(
    workspace: Workspace,
    repository: Repository,
    old: str,
    new: str | None,
    is_exempt: Callable[[str, bool], bool] = lambda path, is_tracked: False,
) -> Revisions:
    """Two revisions, or one and the working tree.

    Both sides see a file that `is_exempt` as it is on disk.
    """
    if new is None and ".." in old:
        old, new = _range(old, repository)
    trees = [repository.tree(revision) for revision in (old, new) if revision is not None]
    submodules = repository.differing_submodules(*trees)
    untracked: Blobs = dict.fromkeys(path for path in repository.untracked() if not is_exempt(path, False))

    def overlay(blobs: Blobs) -> Blobs:
        return untracked | {path: blob for path, blob in blobs.items() if not is_exempt(path, True)}

    def workspace_of(blobs: Blobs) -> Workspace:
        return Workspace(workspace.directory, disk=_RevisionDisk(blobs, _Objects(repository)))

    if new is None:
        suspects = overlay(repository.unlike_working_tree(trees[0]))
        # What is read here is no input of the command, which may well write over it.
        then, now = workspace_of(suspects), Workspace(workspace.directory, workspace.buffers)
        differing = [path for path in sorted(suspects) if not is_same_file(then, path, now, path)]
        return Revisions(then, workspace, differing, submodules)
    differences = repository.differences(*trees)  # A sparse checkout may not have these files.
    before, after = (
        overlay(repository.unlike_working_tree(tree) | own)
        for tree, own in zip(trees, differences, strict=True)
    )
    return Revisions(workspace_of(before), workspace_of(after), sorted(differences[0]), submodules)


def _range(spelling: str, repository: Repository) -> tuple[str, str | None]:
    """`A..B`, or `A...B`, which starts where the two parted. No B means the working tree."""
    old, dots, new = spelling.partition("..." if "..." in spelling else "..")
    old = old or "HEAD"
    return repository.merge_base(old, new or "HEAD") if dots == "..." else old, new or None


def is_same_file(old: Workspace, old_path: str, new: Workspace, new_path: str) -> bool:
    """True too if neither exists. Git may change line ends on the way to the disk, so these do not count."""
    if not (old.is_file(old_path) and new.is_file(new_path)):
        return old.is_file(old_path) == new.is_file(new_path)
    return old.read(old_path).replace(b"\r\n", b"\n") == new.read(new_path).replace(b"\r\n", b"\n")


class _Objects:
    """One `git cat-file`, started at the first read. It ends when its input is closed."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._readers: dict[int, Popen[bytes]] = {}
        """By process, since a worker must not use the pipes that it inherits."""

    def read(self, object_name: str, path: str) -> bytes:
        requests, replies = self._pipes()
        requests.write(f"{object_name}\n".encode())
        requests.flush()
        match replies.readline().split():
            case _, b"blob", size:
                return replies.read(int(size) + 1)[:-1]
            case _:
                raise ArchppError(f"git lacks an earlier version of {path}; the clone is partial or damaged")

    def _pipes(self) -> tuple[IO[bytes], IO[bytes]]:
        from subprocess import DEVNULL, PIPE, Popen

        if os.getpid() not in self._readers:
            command = self._repository.command("cat-file", "--batch")
            self._readers[os.getpid()] = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
        reader = self._readers[os.getpid()]
        assert reader.stdin
        assert reader.stdout
        return reader.stdin, reader.stdout

    def __reduce__(self) -> tuple[type["_Objects"], tuple[Repository]]:
        return _Objects, (self._repository,)

    def __del__(self) -> None:
        if reader := self._readers.get(os.getpid()):
            reader.kill()  # A worker may still hold its input open.
            reader.communicate()


class _RevisionDisk(Disk):
    def __init__(self, blobs: Blobs, objects: _Objects) -> None:
        self._blobs = blobs
        self._objects = objects
        self._names = _names_by_folder(blobs)
        self._is_left = dict.fromkeys(_names_by_folder(filter(blobs.get, blobs)), True)
        """For the folders that differ: whether the revision has anything in each."""
        self._real_paths: dict[str, str] = {}

    def kind(self, path: str) -> str | None:
        path = self.real_path(path)
        if blob := self._blobs.get(path):
            return None if blob.is_link else FILE  # Only a loop of links ends in one.
        if path in self._names:
            if path not in self._is_left:
                self._is_left[path] = bool(self.entries(path))
            return FOLDER if self._is_left[path] else None
        return None if path in self._blobs else super().kind(path)

    def is_link(self, path: str) -> bool:
        folder, name = os.path.split(path)
        return self._link_target(os.path.join(self.real_path(folder), name)) is not None

    def real_path(self, path: str, links_left: int = _MOST_LINKS_FOLLOWED) -> str:
        folder, name = os.path.split(path)
        if folder != path and path not in self._real_paths:
            folder = self.real_path(folder, links_left)
            direct = os.path.normpath(os.path.join(folder, name))
            target = links_left and self._link_target(direct)
            self._real_paths[path] = (
                self.real_path(os.path.join(folder, target), links_left - 1) if target else direct
            )
        return self._real_paths.get(path, path)

    def entries(self, folder: str) -> list[Entry]:
        real_folder = self.real_path(folder)
        names = self._names.get(real_folder, set())
        entries = []
        with suppress(*(FileNotFoundError, NotADirectoryError) if names else ()):
            entries = [each for each in super().entries(real_folder) if each.name not in names]
        for name in names:
            path = os.path.join(real_folder, name)
            if blob := self._blobs.get(path):
                entries.append(Entry(name, path, not blob.is_link, False))
            elif self.kind(path):
                entries.append(Entry(name, path, False, True))
        return [each._replace(path=os.path.join(folder, each.name)) for each in entries]

    def read(self, path: str, most_bytes: int) -> bytes:
        real_path = self.real_path(path)
        if real_path not in self._blobs:
            return super().read(real_path, most_bytes)
        if blob := self._blobs[real_path]:
            return self._objects.read(blob.object_name, path)[: None if most_bytes < 0 else most_bytes]
        raise OSError(errno.ENOENT, os.strerror(errno.ENOENT), path)

    def stamp(self, path: str) -> str | None:
        real_path = self.real_path(path)
        if real_path in self._names:
            return None  # The folder's stamp is that of another listing.
        if real_path not in self._blobs:
            return super().stamp(real_path)
        blob = self._blobs[real_path]
        return blob.object_name if blob else None

    def _link_target(self, path: str) -> str | None:
        if (blob := self._blobs.get(path)) and blob.is_link:
            return os.fsdecode(self._objects.read(blob.object_name, path))
        return os.readlink(path) if path not in self._blobs and os.path.islink(path) else None


def _names_by_folder(paths: Iterable[str]) -> dict[str, set[str]]:
    """The names in each folder that lead to the paths."""
    names: dict[str, set[str]] = {}
    for path in paths:
        folder, name = os.path.split(path)
        while name and name not in names.setdefault(folder, set()):
            names[folder].add(name)
            folder, name = os.path.split(folder)
    return names
