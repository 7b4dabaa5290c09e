"""Lay the inputs out again under another folder, with all that is no source file, so the copy can be used."""

import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from archpp.errors import ArchppError
from archpp.project.discovery import exclusions, is_source
from archpp.project.settings import Settings
from archpp.workspace.change import Change
from archpp.workspace.encoding import encode
from archpp.workspace.workspace import Workspace
from archpp.workspace.writing import Writer

_EXECUTABLE = stat.S_IXUSR | stat.S_IXGRP | stat.S_IXOTH


@dataclass(frozen=True)
class Entry:
    origin: Path
    copy: Path
    specialized: bool = False
    link: str | None = None
    """Where the copy points, if it is a symbolic link."""


@dataclass(frozen=True)
class Update:
    entry: Entry
    change: Change

    def diff(self) -> str:
        if any(b"\0" in content for content in (self.change.old, self.change.new) if content):
            return f"Binary file {self.change.path} differs\n"
        return self.change.diff() or f"Empty file {self.change.path} is missing\n"

    def apply(self, writer: Writer) -> None:
        origin, copy = self.entry.origin, self.entry.copy
        if self.entry.link is not None:
            writer.link(copy, self.entry.link)
            return
        if copy.is_symlink():
            writer.remove(copy)  # Writing through it would change some other file.
        writer.write(copy, self.change.new or b"", origin.stat().st_mode & _EXECUTABLE)


def list_entries(paths: Sequence[str], folder: Path, settings: Settings) -> list[Entry]:
    """Names are taken from the deepest folder that holds all the paths."""
    if folder.exists() and not folder.is_dir():
        raise ArchppError(f"-o {folder} is not a folder")
    inputs = [Path(settings.workspace.absolute(path)) for path in paths]
    trees = [path for path in inputs if stat.S_ISDIR(path.stat().st_mode)]
    root = Path(os.path.commonpath([path if path in trees else path.parent for path in inputs]))
    real_trees = {_real(tree): tree for tree in trees}
    excludes = exclusions(settings)
    entries = {}
    for origin in (file for path in inputs for file in (_files_below(path) if path in trees else [path])):
        named = origin in inputs
        link = None if named else _link(origin, real_trees)
        wanted = (
            link is None and (named or is_source(origin.name, settings)) and not excludes.covers(str(origin))
        )
        entries[origin] = Entry(origin, folder / origin.relative_to(root), wanted, link)
    _refuse_overwriting(list(entries.values()), folder, real_trees, settings.workspace)
    return list(entries.values())


def plan_update(entry: Entry, specialized: bytes | None) -> Update | None:
    """Without specialised content, the file is copied."""
    copy, old = entry.copy, None
    if copy.is_symlink():
        old = _link_text(os.readlink(copy))
    elif copy.is_file():
        old = copy.read_bytes()
    elif copy.exists():
        raise ArchppError(f"cannot replace {copy}: it is not a regular file")
    if entry.link is not None:
        new = _link_text(entry.link)
    else:
        new = entry.origin.read_bytes() if specialized is None else specialized
    return None if old == new else Update(entry, Change(copy, old, new))


def _files_below(tree: Path) -> Iterator[Path]:
    """Links to folders count as files. Unlike `check`, it takes what git ignores: a header may need it."""
    pending = [tree]
    while pending:
        for path in sorted(pending.pop().iterdir()):
            if path.name == ".git":
                continue
            if path.is_dir() and not path.is_symlink():
                pending.append(path)
            elif os.path.isfile(path) or os.path.isdir(path):
                yield path


def _link(path: Path, trees: Mapping[Path, Path]) -> str | None:
    """A link within the inputs is kept, so that `#pragma once` still sees one file."""
    if not path.is_symlink():
        return None
    target = _real(path)
    for real, tree in trees.items():
        if target.is_relative_to(real):
            return os.path.relpath(tree / target.relative_to(real), path.parent)
    return str(target) if target.is_dir() else None


def _refuse_overwriting(
    entries: Sequence[Entry], folder: Path, trees: Mapping[Path, Path], workspace: Workspace
) -> None:
    origins = {_real(entry.origin) for entry in entries if entry.link is None}
    origins |= {_real(entry.origin.parent) / entry.origin.name for entry in entries}
    folders = {parent: _real(parent) for parent in (folder, *{entry.copy.parent for entry in entries})}
    for real, tree in trees.items():
        if any(inner.is_relative_to(real) for inner in folders.values()):
            raise ArchppError(
                f"-o {folder} would write into the input {workspace.shown(tree)}; choose a folder outside it"
            )
    for entry in entries:
        if folders[entry.copy.parent] / entry.copy.name in origins:
            raise ArchppError(f"-o {folder} would overwrite the input {workspace.shown(entry.origin)}")


def _link_text(target: str) -> bytes:
    return encode(f"symbolic link to {target}\n")


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
