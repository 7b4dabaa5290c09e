"""The file that the build compiles for an operator on a SoC."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from archpp.ascend.operators.folders import KERNEL_FOLDER, contents
from archpp.workspace.encoding import decode
from archpp.workspace.workspace import Workspace

_WORD_START = re.compile(r"(?<=[^A-Z_])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_COMMENT = re.compile(r"#[^\r\n]*")
_SOURCES = re.compile(r"\b(?:add_kernel_sources|npu_op_kernel_sources)\s*\(([^)]*)\)", re.IGNORECASE)
_SETTING = re.compile(r"\bset\s*\(\s*(\w+)\s([^()]*)\)", re.IGNORECASE)
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_KEYWORD = re.compile(r"[A-Z]+(?:_[A-Z]+)+|OPTIONS")
_DEFINITION = re.compile(r"-D(\w+)(?:=([^$]*))?")

_Call = dict[str, list[str]]
"""The arguments of a CMake call, by keyword."""


def snake_case(name: str) -> str:
    return _WORD_START.sub("_", name).lower()


class Entries:
    """An operator's CMake files may name the entry file. Otherwise its definition does."""

    def __init__(self, folder: str, workspace: Workspace) -> None:
        self.folder = folder
        self._workspace = workspace

    def find(
        self, name: str, soc: str, op_file: str | None
    ) -> tuple[str | None, tuple[tuple[str, str], ...]]:
        """The real path of the entry file, and the macros that CMake adds for it."""
        calls = [each for each in self._calls if _applies(each, name, soc)]
        call = max(calls, key=lambda each: bool(_socs(each)), default={})
        named = [*call.get("KERNEL_DIR", ()), *call.get("KERNEL_FILE", call.get("KERNEL_SRC", ()))]
        stems = [op_file] if op_file else [snake_case(name), os.path.basename(self.folder)]
        if named and "$" not in "".join(named):
            stems = [os.path.join(*named).removesuffix(".cpp")]
        paths = (os.path.join(self.folder, KERNEL_FOLDER, f"{stem}.cpp") for stem in stems)
        entry = next(filter(self._workspace.is_file, paths), None)
        definitions = filter(None, map(_DEFINITION.fullmatch, call.get("OPTIONS", ())))
        return entry and self._workspace.real_path(entry), tuple(
            (each[1], each[2] or "1") for each in definitions
        )

    @cached_property
    def _calls(self) -> list[_Call]:
        paths = (os.path.join(self.folder, below, "CMakeLists.txt") for below in (KERNEL_FOLDER, ""))
        texts = (_COMMENT.sub("", decode(contents(path, self._workspace))) for path in paths)
        script = "\n".join(texts)
        variables = dict(_SETTING.findall(script))
        calls = (
            _VARIABLE.sub(lambda use: variables.get(use[1], use[0]), each)
            for each in _SOURCES.findall(script)
        )
        return [dict(_by_keyword(arguments)) for arguments in calls]


def _by_keyword(arguments: str) -> Iterator[tuple[str, list[str]]]:
    keyword = ""
    for is_keyword, words in groupby(
        arguments.replace('"', " ").replace(";", " ").split(), lambda word: bool(_KEYWORD.fullmatch(word))
    ):
        if is_keyword:
            *_, keyword = words
        else:
            yield keyword, list(words)


def _socs(call: _Call) -> list[str]:
    """A call that names none is for the SoCs that no other names."""
    return [soc.lower() for soc in call.get("COMPUTE_UNITS", call.get("COMPUTE_UNIT", ()))]


def _applies(call: _Call, name: str, soc: str) -> bool:
    return name in call.get("OP_TYPE", [name]) and soc.lower() in (_socs(call) or [soc.lower()])
