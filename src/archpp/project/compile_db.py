"""compile_commands.json: how the build compiles each file. Its commands are read, never run."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from archpp.errors import ArchppError
from archpp.project.flags import LANGUAGES, Flag, build_flags, read_flag
from archpp.project.settings import Settings
from archpp.targets.flags import Flags
from archpp.targets.platform import UnknownTargetError
from archpp.workspace.documents import read_json, read_text
from archpp.workspace.workspace import Workspace

DATABASE_NAME = "compile_commands.json"
MAX_RESPONSE_FILES = 100
# Their values are no flags, whatever they look like.
OPTIONS_WITH_VALUE = ("-o", "-MF", "-MT", "-MQ", "-Xlinker", "-Xassembler", "-mllvm", "-include-pch")
# They hand the next argument on to the preprocessor.
FORWARDING_OPTIONS = ("-Xclang", "-Xpreprocessor")
LONG_SPELLINGS = {
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--include-directory": "-I",
    "--include": "-include",
    "--imacros": "-imacros",
    "--std": "-std=",
}
_WORD = re.compile(r"""(?:[^ \t\r\n"'\\]+|\\.|"(?:[^"\\]|\\.)*"|'[^']*'|["'\\].*)+""", re.DOTALL)
# JSON can spell these, but no argument or path can hold them.
_IMPOSSIBLE = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")


@dataclass(frozen=True)
class _Entry:
    number: int
    directory: str
    file: str
    command: str | Sequence[str]


@dataclass(frozen=True)
class Compilation:
    """One pass of one command."""

    flags: Flags
    arches: tuple[str, ...]
    on_host: bool | None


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
                ways.update(dict.fromkeys(_compilations(entry, project)))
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


def _compilations(entry: _Entry, project: Settings) -> Iterator[Compilation]:
    words = split_command(entry.command) if isinstance(entry.command, str) else entry.command
    if _IMPOSSIBLE.search("".join((entry.directory, *words))):
        raise ArchppError("the command is not valid text")
    arguments = list(_unwrapped(words, project.workspace, entry.directory))
    for each in project.platform.passes(arguments, entry.file):
        project.platform.matrix(each.arches, (), (), ())  # Refuses an unknown chip, with the entry at hand.
        flags = build_flags(list(_flags_in(iter(each.arguments))), project.workspace, entry.directory)
        yield Compilation(
            replace(flags, macros=flags.macros + each.macros, complete=True), each.arches, each.on_host
        )


def _flags_in(arguments: Iterator[str]) -> Iterator[Flag]:
    for argument in arguments:
        option, joined, value = argument.partition("=")
        if argument in OPTIONS_WITH_VALUE:
            next(arguments, None)
        elif option in LONG_SPELLINGS:
            yield LONG_SPELLINGS[option], value if joined else next(arguments, "")
        # Builds use C++ dialects of which we have never heard; the file's suffix decides then.
        elif (flag := read_flag(argument, arguments)) and (flag[0] != "-x" or flag[1] in LANGUAGES):
            yield flag


def _unwrapped(words: Sequence[str], workspace: Workspace, directory: str) -> Iterator[str]:
    """The arguments as the preprocessor gets them: response files read, forwarding options dropped."""
    pending = list(reversed(words))
    files_read = 0
    while pending:
        word = pending.pop()
        if word.startswith("@"):
            files_read += 1
            if files_read > MAX_RESPONSE_FILES:
                raise ArchppError(f"more than {MAX_RESPONSE_FILES} response files; does {word} name itself?")
            pending += reversed(split_command(read_text(workspace, Path(directory, word[1:]))))
        elif word.startswith("-Wp,"):
            yield from word.split(",")[1:]
        elif word not in FORWARDING_OPTIONS:
            yield word


def split_command(command: str) -> list[str]:
    """As `shlex.split`, which is too slow for whole databases and so gets only the words with quoting."""
    return [
        part
        for word in _WORD.findall(command)
        for part in (_unquoted(word) if '"' in word or "'" in word or "\\" in word else (word,))
    ]


@lru_cache(maxsize=1024)
def _unquoted(word: str) -> list[str]:
    return shlex.split(word)
