"""What a repository's build files say of an operator, besides its definition.

CMake files may name its entry file and add options. `ascendc_config.json` adds options too, and
`*_binary.json` lists the rows that are really compiled.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import PurePath
from typing import Any

from archpp.ascend.architectures import ArchTable, resolve_arches, soc_of, vendor_spelling
from archpp.ascend.operators.cmake import CMake
from archpp.ascend.operators.folders import (
    CMAKE_FILE,
    HOST_FOLDER,
    KERNEL_FOLDER,
    REPLACED_SOC,
    REPLACING_FOLDER,
    contents,
    files_in,
    has_lone_kernel,
)
from archpp.ascend.operators.operator import DEFAULT_IMPL_MODES, Row, Slot, SocConfig, row_of, snake_case
from archpp.errors import ArchppError
from archpp.project.settings import EntryFile
from archpp.workspace.documents import read_json, read_text
from archpp.workspace.memo import Memo
from archpp.workspace.workspace import Workspace

OPTIONS_FILE = "scripts/kernel/binary_config/ascendc_config.json"
MODES_FILE = "scripts/kernel/binary_config/all_ops_impl_mode.ini"
"""These two are below a repository's root, and serve all its operators."""
BINARY_SUFFIX = "_binary.json"

_DATA_TYPES = {"float32": "DT_FLOAT", "bfloat16": "DT_BF16"}
"""The types of `*_binary.json` whose names are not just those of `DT_*` in small letters."""
_REPLACES_KERNELS = f"{KERNEL_FOLDER}/{REPLACING_FOLDER}/*.cpp".encode()
"""In the CMake file of a group of operators: the kernels in that folder are built in place of the others."""

_Arguments = Mapping[str, Sequence[str]]


class BuildFiles:
    def __init__(self, workspace: Workspace, table: ArchTable, entry_files: Sequence[EntryFile]) -> None:
        resolve_arches(table, (each.chip for each in entry_files if each.chip))  # A typo is an error.
        self._workspace, self._entry_files = workspace, entry_files
        self._cmake, self._memo = CMake(workspace), Memo(workspace)
        self.soc_of = cache(partial(soc_of, table))

    def completed(self, config: SocConfig, folder: str, is_alone: bool) -> tuple[SocConfig, str]:
        """A SoC of a definition with what the build files add, and why one of them could not be read, if so.

        `is_alone` says that the folder defines no other operator.
        """
        sources: _Arguments = {}
        problem = ""
        try:
            sources, config = self._with_options(config, folder)
            config = _with_binaries(config, self._binary_rows(config, folder))
        except ArchppError as error:
            problem = str(error)
        paths = self._named_entry(config) or self._entries(config, folder, sources, is_alone)
        entry = next(map(self._workspace.real_path, filter(self._workspace.is_file, paths)), None)
        return replace(config, entry=entry, expected_entry=paths[0]), problem

    def _with_options(self, config: SocConfig, folder: str) -> tuple[_Arguments, SocConfig]:
        """The arguments of the CMake call that names its sources, and the SoC with its options and modes."""
        soc = self.soc_of(config.soc)
        own = (call for call in self._cmake.calls(folder, soc) if call.operator in (None, config.operator))
        calls = [call for call in own if not call.socs or soc in map(self.soc_of, call.socs)]
        # Of the calls that name sources, the one for this SoC or operator is meant. Others are for the rest.
        naming = (call for call in calls if call.names_sources)
        chosen = max(naming, key=lambda call: (bool(call.socs), bool(call.operator)), default=None)
        calls = [call for call in calls if call is chosen or not call.names_sources]
        sources = chosen.arguments if chosen else {}
        flags = [word for call in calls for word in call.arguments.get("OPTIONS", ())]
        if not any("OPTIONS" in call.arguments for call in calls if call is chosen or call.operator):
            flags += self._shared_options(config, folder)
        listed = [*sources.get("IMPL_MODE", ()), *re.findall(r"--impl-mode=(\S+)", " ".join(flags))]
        words = re.findall(
            r"\w+", " ".join(listed if listed or chosen else self._shared_modes(config, folder))
        )
        modes = tuple(word for word in words if word != "optional") or DEFAULT_IMPL_MODES
        flags += (f"AUTO_SYNC={word}" for word in sources.get("AUTO_SYNC", ()))
        return sources, replace(config, flags=tuple(flags), impl_modes=modes)

    def _named_entry(self, config: SocConfig) -> list[str]:
        """The one in archpp.toml, which has the last word. One for a SoC beats one for an architecture."""
        own = {each.chip: each.path for each in self._entry_files if each.declared == config.operator}
        soc = self.soc_of(config.soc)
        of_soc = (chip for chip in own if soc in (self.soc_of(chip), self.soc_of(vendor_spelling(chip))))
        return [own[chip] for chip in (*of_soc, config.arch, "") if chip in own][:1]

    def _entries(self, config: SocConfig, folder: str, sources: _Arguments, is_alone: bool) -> list[str]:
        """Where the build looks for the entry file, in order."""
        workspace, group = self._workspace, os.path.dirname(folder)
        # The vendor's smallest projects keep all their files in one folder.
        is_flat = sources and not workspace.is_folder(os.path.join(folder, HOST_FOLDER))
        kernels = folder if is_flat else os.path.join(folder, KERNEL_FOLDER)
        below = "".join(sources.get("KERNEL_DIR", ()))
        if files := sources.get("KERNEL_FILE", sources.get("KERNEL_SRC")):
            return [_source_file(kernels, below, files[0])]
        stem = config.file_stem or snake_case(config.operator)
        places = [(kernels, each, stem) for each in (below, "", snake_case(config.operator))]
        if has_lone_kernel(neighbour := os.path.join(group, stem), workspace):
            places.append((os.path.join(neighbour, KERNEL_FOLDER), "", stem))
        if is_alone and not config.file_stem:
            places.append((kernels, "", os.path.basename(folder)))
        is_replaced = config.is_replacing or (
            self.soc_of(config.soc) == REPLACED_SOC
            and _REPLACES_KERNELS in contents(os.path.join(group, CMAKE_FILE), workspace)
        )
        own = [(os.path.join(top, f"arch{(config.arch or '')[:2]}"), *rest) for top, *rest in places]
        # A chip's own folder, such as arch35/, usually holds only parts, so it is otherwise the last resort.
        return [_source_file(*each) for each in (own + places if is_replaced else places + own)]

    def _binary_rows(self, config: SocConfig, folder: str) -> list[Row]:
        cells: dict[tuple[tuple[str, str] | None, ...], None] = {}
        for path in files_in(
            os.path.join(folder, HOST_FOLDER, "config", config.soc.lower()), self._workspace
        ):
            document = read_json(self._workspace, path) if path.endswith(BINARY_SUFFIX) else {}
            try:
                binaries = document["op_list"] if document.get("op_type") == config.operator else ()
                cells |= dict.fromkeys(tuple(_binary_cells(each, config.slots)) for each in binaries)
            except (TypeError, LookupError, AttributeError):
                raise ArchppError(f"{self._workspace.shown(path)}: is no list of binaries") from None
        return [row_of(config.slots, each) for each in cells]

    def _shared_file(self, folder: str, name: str) -> str | None:
        paths = (str(each / name) for each in PurePath(folder).parents)
        return next(filter(self._workspace.is_file, paths), None)

    def _shared_options(self, config: SocConfig, folder: str) -> list[str]:
        if not (path := self._shared_file(folder, OPTIONS_FILE)):
            return []

        def for_soc(setting: Any) -> list[Any]:
            """A setting is one value for all SoCs, or a table by SoC."""
            table = setting if isinstance(setting, dict) else {config.soc: setting}
            return [value for name, value in table.items() if self.soc_of(name) == self.soc_of(config.soc)]

        try:
            own = [it for it in self._memo(read_json, self._workspace, path) if it["name"] == config.operator]
            lists = (words for each in own for words in for_soc(each.get("compile_options", {})))
            switches = (switch for each in own for switch in for_soc(each.get("auto_sync", {})))
            return [str(word) for words in lists for word in words] + [f"AUTO_SYNC={it}" for it in switches]
        except (TypeError, LookupError, AttributeError):
            raise ArchppError(f"{self._workspace.shown(path)}: is no list of operators' options") from None

    def _shared_modes(self, config: SocConfig, folder: str) -> list[str]:
        path = self._shared_file(folder, MODES_FILE)
        lines = self._memo(read_text, self._workspace, path).split() if path else []
        return [line.partition("=")[2] for line in lines if line.startswith(f"{config.operator}=")]


def _with_binaries(config: SocConfig, listed: Sequence[Row]) -> SocConfig:
    """A listed row may leave out optional operands, and still stands for the declared row that has them."""
    declared = set(config.rows)
    built = [set(row.operands) for row in listed if config.checks_support]
    unbuilt = (row for row in config.rows if built and not any(map(set(row.operands).issuperset, built)))
    return replace(
        config,
        binary_rows=tuple(row for row in listed if row not in declared),
        unbuilt_rows=tuple(unbuilt),
    )


def _source_file(kernels: str, below: str, name: str) -> str:
    return os.path.normpath(os.path.join(kernels, below, name.removesuffix(".cpp") + ".cpp"))


def _binary_cells(binary: Any, slots: Sequence[Slot]) -> Iterator[tuple[str, str] | None]:
    """The build takes operands by position, whatever their names. A dynamic one is a list."""
    listed = {False: iter(binary["inputs"]), True: iter(binary["outputs"])}
    for slot in slots:
        operand = next(listed[slot.is_output], None)
        operand = operand[0] if operand and isinstance(operand, list) else operand
        if operand:
            name = operand["dtype"]
            yield _DATA_TYPES.get(name, f"DT_{name.upper()}"), f"FORMAT_{operand['format']}"
        else:
            yield None
