"""compile_commands.json: how the build compiles each file. Its commands are read, never run."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from archpp.errors import ArchppError
from archpp.project.discovery import is_source
from archpp.project.flags import LANGUAGES, Flag, build_flags, read_flag
from archpp.project.settings import Settings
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


class CompileDatabase:
    """Commands are parsed on demand: a commit hook asks about a few files out of thousands."""

    def __init__(self, build_dir: str | Path, project: Settings) -> None:
        self._project = project
        self._workspace = workspace = project.workspace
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
    def sources(self) -> list[str]:
        """Its C and C++ files, as absolute paths."""
        return [
            entries[0].file for entries in self._entries.values() if is_source(entries[0].file, self._project)
        ]

    def settings_for(self, path: str) -> list[Settings]:
        """The flags and architectures of each different way in which the file is compiled."""
        ways: list[Settings] = []
        for entry in self._entries.get(self._workspace.real_path(path), ()):
            try:
                settings = _settings(entry, self._project)
            except (ArchppError, ValueError) as error:
                raise self._fault(entry.number, error) from None
            if settings not in ways:
                ways.append(settings)
        return ways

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


def _settings(entry: _Entry, project: Settings) -> Settings:
    words = split_command(entry.command) if isinstance(entry.command, str) else entry.command
    if _IMPOSSIBLE.search("".join((entry.directory, *words))):
        raise ArchppError("the command is not valid text")
    arguments = _unwrapped(words, project.workspace, entry.directory)
    flags: list[Flag] = []
    others: list[str] = []
    for argument in arguments:
        option, joined, value = argument.partition("=")
        if argument in OPTIONS_WITH_VALUE:
            next(arguments, None)
        elif option in LONG_SPELLINGS:
            flags.append((LONG_SPELLINGS[option], value if joined else next(arguments, "")))
        elif flag := read_flag(argument, arguments):
            flags.append(flag)
        else:
            others.append(argument)
    arches, implied = project.platform.compiler_options(others)
    flags += [("-D", f"{name}={body}") for name, body in implied]
    # Builds use C++ dialects of which we have never heard; the file's suffix decides then.
    flags = [(name, value) for name, value in flags if name != "-x" or value in LANGUAGES]
    return replace(
        project.blank(), arches=arches, flags=build_flags(flags, project.workspace, entry.directory)
    )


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
