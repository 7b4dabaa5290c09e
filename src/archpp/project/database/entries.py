"""The entries of a compilation database, by file."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from archpp.errors import ArchppError
from archpp.project.database.commands import Command, Compilation, compilations
from archpp.project.settings import Settings
from archpp.targets.platform import UnknownTargetError
from archpp.workspace.documents import read_json
from archpp.workspace.workspace import Workspace

DATABASE_NAME = "compile_commands.json"


@dataclass(frozen=True)
class _Entry:
    number: int
    directory: str
    file: str
    command: Command


class CompileDatabase:
    """Commands are parsed on demand: a commit hook asks about a few files out of thousands."""

    def __init__(self, build_dir: str | Path, workspace: Workspace) -> None:
        self._workspace = workspace
        self._skipped: dict[str, set[int]] = {}
        path = Path(build_dir, DATABASE_NAME) if workspace.is_folder(build_dir) else Path(build_dir)
        self._name = workspace.shown(path)
        document = read_json(workspace, path)
        if not isinstance(document, list):
            raise ArchppError(f"{self._name}: a compilation database is a JSON list of commands")
        self._entries: dict[str, list[_Entry]] = {}
        for number, item in enumerate(document, 1):
            try:
                entry = _entry(number, item, workspace.absolute(path.parent))
                self._entries.setdefault(workspace.real_path(entry.file), []).append(entry)
            except (ArchppError, ValueError) as error:
                raise self._fault(number, error) from None

    @property
    def files(self) -> list[str]:
        """As absolute paths."""
        return [entries[0].file for entries in self._entries.values()]

    def lists(self, path: str) -> bool:
        return self._workspace.real_path(path) in self._entries

    def compilations_of(self, path: str, project: Settings) -> list[Compilation]:
        """Each different way in which the file is preprocessed. An entry for an unknown chip is skipped."""
        ways: dict[Compilation, None] = {}
        for entry in self._entries.get(self._workspace.real_path(path), ()):
            try:
                ways.update(dict.fromkeys(compilations(entry.command, entry.directory, entry.file, project)))
            except UnknownTargetError as error:
                self._skipped.setdefault(str(error), set()).add(entry.number)
            except (ArchppError, ValueError) as error:
                raise self._fault(entry.number, error) from None
        return list(ways)

    def skipped(self) -> Iterator[str]:
        """Why entries that were asked about gave nothing."""
        for cause, numbers in self._skipped.items():
            others = f" and {len(numbers) - 1:,} more" if len(numbers) > 1 else ""
            yield f"{self._name}: skipped entry {min(numbers)}{others}: {cause}"

    def _fault(self, number: int, error: Exception) -> ArchppError:
        return ArchppError(f"{self._name}: entry {number}: {error}")


def _entry(number: int, item: object, database_folder: str) -> _Entry:
    if not isinstance(item, dict):
        raise ArchppError("must be an object")
    for key in ("directory", "file"):
        if not isinstance(item.get(key), str):
            raise ArchppError(f'"{key}" must be a string')
    command = item["arguments"] if "arguments" in item else item.get("command")
    if "arguments" in item:
        if not isinstance(command, list) or not all(isinstance(word, str) for word in command):
            raise ArchppError('"arguments" must be a list of strings')
    elif not isinstance(command, str):
        raise ArchppError('needs "command", a string, or "arguments", a list')
    directory = os.path.join(database_folder, item["directory"])
    return _Entry(number, directory, os.path.normpath(os.path.join(directory, item["file"])), command)
