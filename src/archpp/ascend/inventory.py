"""What a repository of operators declares about its builds, and which of those builds a change reaches.

A kernel depends on files that it does not include: its operator's host code, and the CMake and JSON files of
the repository. `diff` compares what these declare, and a check of a change adds the kernels that they govern.
"""

import os
import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import replace
from pathlib import Path

from archpp.ascend.architectures import is_ascend, table_of
from archpp.ascend.compiling.structs import UnreadableStructError, host_tiling
from archpp.ascend.operators.build_files import MODES_FILE, OPTIONS_FILE
from archpp.ascend.operators.builds import untried_keys
from archpp.ascend.operators.catalog import (
    catalog_of,
    entries_near,
    entries_of,
    operators_around,
    skips_around,
)
from archpp.ascend.operators.cmake import CMake
from archpp.ascend.operators.folders import (
    CMAKE_FILE,
    DEFINITION_SUFFIX,
    HOST_FOLDER,
    KERNEL_FOLDER,
    belongs_to_flat_project,
    contents,
    defining_folders,
    files_below,
    innermost_part,
    is_operator,
    operator_folder,
)
from archpp.ascend.operators.layout import FlatLayout, shared_folders
from archpp.ascend.operators.operator import Row, SocConfig
from archpp.ascend.tiling.extraction import MOST_KEYS
from archpp.ascend.tiling.files import has_entry
from archpp.ascend.tiling.kernel import find_keys
from archpp.diagnostics.finding import Skip
from archpp.diff.inventory import Declaration, Declarations, Inventory, Keys
from archpp.errors import ArchppError
from archpp.project.session import Session
from archpp.targets.build import Build, is_unit
from archpp.workspace.documents import read_json, read_text
from archpp.workspace.workspace import Workspace, decode

_HOST_FOLDERS = {"op_host", "op_api", "op_graph", "op_kernel_aicpu"}
_REPOSITORY_SIGN = "cmake/gen_ops_info.cmake"
_USUAL_FORMAT = "FORMAT_ND"
_DECLARES_BUILDS = re.compile(rb"OpDef\b|OP_ADD|TILING_DATA")
_REGISTERED = re.compile(r"^\s*OP_ADD\s*\(\s*(\w+)\s*[,)]", re.MULTILINE)


def inventory_of(session: Session) -> Inventory:
    return OperatorInventory(session) if is_ascend(session.platform) else Inventory(session)


class OperatorInventory(Inventory):
    def declarations(self, path: str) -> Declarations:
        found: dict[str, Declaration] = {}
        for config in entries_near(path, self.session).get(path, ()):
            rows, inputs = found.get(arch := config.arch or config.soc, Declaration())
            own = _declaration(config, self.session)
            found[arch] = Declaration([*rows, *own.rows], [*inputs, *own.inputs])
        return found

    def declares_builds(self, path: str) -> bool:
        workspace = self.session.workspace
        is_host = self.session.settings.operators and operator_folder(path, workspace, HOST_FOLDER)
        return bool(is_host and _DECLARES_BUILDS.search(contents(path, workspace)))

    def is_for_chips(self, path: str) -> bool:
        """As in `Inventory`. If an operator's builds are not all known, any of its kernel files may be."""
        workspace = self.session.workspace
        if not self.session.settings.operators or path in entries_near(path, self.session):
            return True
        # An operator's tests have the folders of an operator too, so the outermost one counts.
        folders = map(str, reversed(Path(path).parents))
        if folder := next((each for each in folders if is_operator(each, workspace)), None):
            operators = catalog_of(self.session).at(folder)
            is_known = entries_of(folder, self.session) and not any(each.obstacle for each in operators)
            return not is_known and operator_folder(path, workspace) == folder
        parts = Path(workspace.shown(path)).parts
        if any(workspace.is_file(folder / _REPOSITORY_SIGN) for folder in Path(path).parents):
            return "tests" not in parts and b"__global__" in workspace.read(path)
        return _HOST_FOLDERS.isdisjoint(parts)

    def unread(self, path: str) -> Iterable[Skip]:
        """As in `Inventory`, for all declared chips and not only those that the settings choose."""
        settings = replace(self.session.settings, arches=())
        return skips_around(path, self.session.pool.of(settings, settings.platform.modes))

    def keys(self, build: Build) -> tuple[Keys, Iterable[Skip]]:
        path = self.session.workspace.real_path(build.path)
        if not (path in entries_near(path, self.session) or has_entry(build.path, self.session)):
            return {}, ()
        kernel = find_keys(build, self.session)
        types: dict[str, dict[int, set[str]]] = {}
        for each in kernel.configurations:
            for key in each.shown_keys:
                name = (key.kernel_type or "").removeprefix("KERNEL_TYPE_")
                types.setdefault(each.arch, {}).setdefault(key.number, set()).add(name)
        listed = {
            arch: {number: " or ".join(sorted(filter(None, names))) for number, names in keys.items()}
            for arch, keys in types.items()
        }
        too_many = {each.arch: None for each in kernel.configurations if each.count > MOST_KEYS}
        return {**listed, **too_many}, list(untried_keys(build.path, build.matrix, lambda: kernel))


def _declaration(config: SocConfig, session: Session) -> Declaration:
    inputs = [
        *(f"the mode {mode}" for mode in config.impl_modes),
        *config.flags,
        f"a call of {config.function}({', '.join(config.parameters)})",
        *_tiling_structs(config, session),
    ]
    return Declaration([_spelt(row) for row in (*config.rows, *config.binary_rows)], inputs)


def _tiling_structs(config: SocConfig, session: Session) -> Iterator[str]:
    """The structs that the build generates, because the host registers them for an operator or its keys."""
    host = session.nearby(host_tiling, config.place.source.real_path, session.sources)
    in_sdk = {field.type for each in host.structs.values() for field in each.fields} - host.structs.keys()
    for name, (struct, _) in host.registered.items():
        if name == config.operator or name.startswith(f"{config.operator}_"):
            try:
                text = host.classes([struct], in_sdk)
            except UnreadableStructError:
                fields = host.structs[struct].fields if struct in host.structs else ()
                text = " ".join((struct, *(f"{each.type} {each.name} {each.length};" for each in fields)))
            yield f"the tiling data of {name}: {' '.join(text.split())}"


def _spelt(row: Row) -> str:
    return " ".join(
        f"{each.name}={each.data_type}{'' if each.format == _USUAL_FORMAT else '/' + each.format}"
        for each in row.operands
    )


# The files that a change reaches without being included by them


def dependants_of(
    changed: Set[str], includers: Set[str], before: Workspace | None, session: Session
) -> set[str]:
    """The files and folders whose builds depend on some changed files, or on their includers.

    A shared file may affect every operator, and to check them all would take too long for a commit hook. So
    an operator counts only if it declares other builds than `before`, or if the old files are unknown.
    """
    now = session.workspace
    settings, modes = session.settings, session.platform.modes
    old = session.pool.of(replace(settings, workspace=before), modes) if before else None
    found, rebuilt, candidates = set[str](), set[str](), set[str]()
    for path in changed | includers:
        folder, part = innermost_part(path)
        if part == HOST_FOLDER:
            (rebuilt if path in changed else candidates).add(folder)
        elif not part and any(belongs_to_flat_project(path, each) for each in filter(None, (now, before))):
            rebuilt.add(os.path.dirname(path))
            found.add(os.path.dirname(path))
        elif is_unit(path) and (part or settings.entry_files):
            # The host may set only the keys that the kernels have.
            found.update(os.path.join(each, HOST_FOLDER) for each in _owners(path, session))
            if path in changed and not (now.is_file(path) and (not before or before.is_file(path))):
                candidates.update(_owners(path, session), _owners(path, old or session))
    for path in changed:
        if path.endswith((os.sep + CMAKE_FILE, ".cmake")):
            rebuilt.update(_configured_by_cmake(path, old, session))
        else:
            candidates.update(_configured_by_table(path, before, now))
    rebuilt |= {it for it in candidates - rebuilt if not old or _builds(it, old) != _builds(it, session)}
    for folder in rebuilt:
        found.update(os.path.join(folder, part) for part in (KERNEL_FOLDER, HOST_FOLDER))
        found.update(entries_of(folder, session), entries_of(folder, old or session))
    return found


def _owners(path: str, session: Session) -> list[str]:
    """The folders of the operators that may build a file."""
    folder, _ = innermost_part(path)
    if folder and is_operator(folder, session.workspace):
        return [folder]  # This saves reading the definition.
    return [each.folder for each in operators_around(path, session)]


def _builds(folder: str, session: Session) -> list[object]:
    """All that the operators of a folder declare, as data that can be compared."""
    found: list[object] = []
    for operator in catalog_of(session).at(folder):
        found += operator.name, operator.obstacle and operator.obstacle.reason
        found += ((each.soc, each.entry, _declaration(each, session)) for each in operator.configs)
    return found


def _configured_by_cmake(path: str, old: Session | None, new: Session) -> Iterable[str]:
    """The folders of the operators that a changed CMake file gives other options or include folders."""
    folder, name = os.path.split(path)
    top = folder.removesuffix(os.sep + KERNEL_FOLDER)
    if name != CMAKE_FILE:  # Any CMakeLists.txt may include it.
        top = FlatLayout(new.workspace).root_of(path) or os.path.dirname(folder)
    folders = defining_folders(top, new.workspace)
    if not old or shared_folders(top, old.workspace) != shared_folders(top, new.workspace):
        return folders
    return (each for each in folders if _from_cmake(each, old) != _from_cmake(each, new))


def _from_cmake(folder: str, session: Session) -> object:
    """What CMake says about a folder. It is cheaper to ask for every SoC than to read the definitions."""
    cmake, layout = session.memo(CMake, session.workspace), session.memo(FlatLayout, session.workspace)
    socs = [soc.lower() for arch in table_of(session.platform).values() for soc in arch.socs]
    try:
        return layout.search_path(folder), [cmake.calls(folder, soc) for soc in socs]
    except ArchppError as error:
        return str(error)


def _configured_by_table(path: str, before: Workspace | None, now: Workspace) -> Iterable[str]:
    """The folders of the operators whose lines changed in a file that serves all operators."""
    if not (shared := next((it for it in (OPTIONS_FILE, MODES_FILE) if path.endswith(os.sep + it)), None)):
        return ()
    operators = defining_folders(path.removesuffix(os.sep + shared), now)
    old, new = _settings_by_operator(path, before) if before else None, _settings_by_operator(path, now)
    if old is None or new is None:
        return operators
    names = {name for name in old | new if old.get(name) != new.get(name)}
    return (operator for operator in operators if _may_define(operator, names, now)) if names else ()


def _settings_by_operator(path: str, workspace: Workspace) -> dict[str, list[object]] | None:
    """What a file that serves all operators says about each. None if it cannot be read."""
    entries: dict[str, list[object]] = {}
    try:
        if path.endswith(OPTIONS_FILE):
            named = [(str(entry["name"]), entry) for entry in read_json(workspace, path)]
        else:
            named = [(line.partition("=")[0], line) for line in read_text(workspace, path).split()]
    except (ArchppError, KeyError, TypeError):
        return None
    for name, entry in named:
        entries.setdefault(name, []).append(entry)
    return entries


def _may_define(folder: str, names: Set[str], workspace: Workspace) -> bool:
    """Whether a folder may define one of some operators. One that a macro registers may have any name."""
    for path in filter(is_unit, files_below(os.path.join(folder, HOST_FOLDER), workspace)):
        text = contents(path, workspace)
        if path.endswith(DEFINITION_SUFFIX) or b"OP_ADD" in text or b"OpDef" in text:
            registered = _REGISTERED.findall(decode(text))
            if not registered or not names.isdisjoint(registered):
                return True
    return False
