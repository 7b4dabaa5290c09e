"""Where the SDK's headers lie: in a checkout or in an installed toolkit."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from archpp.engine.includes import SearchDir
from archpp.engine.limits import FILE_BYTES
from archpp.errors import ArchppError
from archpp.project.config_file import unset_variable
from archpp.targets.build import MacroFlags
from archpp.targets.platform import Sdk
from archpp.workspace.workspace import Workspace, decode

UMBRELLA = "kernel_operator.h"
HOME_VARIABLE = "ASCEND_HOME_PATH"

_PARTS = ("adv_api", "basic_api", "c_api", "basic_api/reg_compute", "simt_api", "utils")
_VENDOR_ORDER = (
    *(f"impl/{part}" for part in _PARTS),
    "",
    "include",
    *(f"include/{part}" for part in (*_PARTS[:2], "aicpu_api", *_PARTS[2:])),
    "impl",  # The headers of releases before 9.1 rely on it.
)
_BESIDE_INSTALLED_ROOT = (
    "include",
    "include/ascendc",
    "tikcpp/tikcfw",
    "tikcpp/tikcfw/impl",
    "tikcpp/tikcfw/interface",
)
_CANN_8_ORDER = (
    *(
        f"{top}/{part}"
        for top in ("tikcpp/tikcfw", "ascendc/include/basic_api")
        for part in ("", "impl", "interface")
    ),
    "ascendc/include/highlevel_api",
    "include",
    "include/ascendc",
)
TEMPLATE_KEYS = "ascendc/host_api/tiling/template_argument.h"
_INSTALLED_SPELLINGS = {
    "lib/matmul_intf.h": "include/adv_api/matmul/matmul_intf.h",
    "lib/matrix/matmul/": "include/adv_api/matmul",
    "lib/std/": "include/utils/std",
    "lib/": "include/adv_api",
    TEMPLATE_KEYS: "include/utils/tiling/template_argument.h",
    "tiling/": "include/adv_api",
    "impl/": "impl/basic_api",
}
"""Includes that resolve only after installation, and where a checkout has those files."""
_LINKING_SCRIPT = "impl/adv_api/cmake/kernel_headers.cmake"
_LINK = re.compile(r"CREATE_LINK\s+([\w./]+\.h)\s+\S*/include/adv_api/([\w/]+\.h)\s")

MACRO_HEADERS = (f"<{UMBRELLA}>", "<utils/tiling/template_argument.h>")


def open_sdk(directory: str, workspace: Workspace) -> Sdk:
    home = Path(directory)
    named = f"{directory} (from {HOME_VARIABLE})" if directory == os.environ.get(HOME_VARIABLE) else directory
    if not workspace.is_folder(home):
        raise ArchppError(f"the SDK folder {named} does not exist{unset_variable(directory)}")
    for folders, aliases in _layouts(home, workspace):
        if any(workspace.is_file(folder / UMBRELLA) for folder in folders):
            present = [SearchDir(str(each), toolkit=True) for each in folders if workspace.is_folder(each)]
            return Sdk((*present, *aliases), headers=MACRO_HEADERS)
    raise ArchppError(f"{named} is neither an asc-devkit checkout nor a CANN install: it has no {UMBRELLA}")


def _layouts(home: Path, workspace: Workspace) -> Iterator[tuple[list[Path], list[SearchDir]]]:
    """The search path that a checkout, a CANN 9 install and a CANN 8 install would each have."""
    by_cpu = [home / each.name for each in workspace.entries(home) if each.name.endswith("-linux")]
    for root in (home, *(folder / "asc" for folder in by_cpu), home / "asc"):
        if any(workspace.is_file(root / part / UMBRELLA) for part in _VENDOR_ORDER):
            beside = _BESIDE_INSTALLED_ROOT if root != home else ()
            folders = [root / part for part in _VENDOR_ORDER]
            folders += [Path(workspace.real_path(root)).parent / part for part in beside]
            aliases = *_INSTALLED_SPELLINGS.items(), *_installed_links(root, workspace)
            yield folders, [SearchDir(str(root / real), spelt, toolkit=True) for spelt, real in aliases]
    for root in (*by_cpu, home / "compiler", home / "tools", home):
        yield [root / part for part in _CANN_8_ORDER], []


def _installed_links(root: Path, workspace: Workspace) -> Iterator[tuple[str, str]]:
    """More such spellings. The script that installs a checkout makes a link for each old name of a header."""
    with suppress(OSError):
        for target, name in _LINK.findall(decode(workspace.read(root / _LINKING_SCRIPT, FILE_BYTES))):
            yield f"lib/{name}", os.path.normpath(f"include/adv_api/{os.path.dirname(name)}/{target}")


def is_in_sdk(real_path: str, search_path: Iterable[SearchDir], workspace: Workspace) -> bool:
    """Whether a file is among the SDK's headers. The examples and tests of a checkout are not."""
    folders = [workspace.real_path(each.path) + os.sep for each in search_path if not each.prefix]
    return any(
        real_path.startswith(folder) and not any(each.startswith(f"{folder}include/") for each in folders)
        for folder in folders
    )


def version_macros(search_path: Iterable[SearchDir], workspace: Workspace) -> MacroFlags:
    """Those that the build gives every kernel. An install has a header for them, and a checkout a script."""
    for folder in (each.path for each in search_path if not each.prefix):
        if workspace.is_file(header := os.path.join(folder, "version", "asc_devkit_version.h")):
            return tuple(re.findall(r"#define (ASC_DEVKIT_\w+) +(\d+)\b", decode(workspace.read(header))))
        if workspace.is_file(script := os.path.join(folder, "version.cmake")) and (
            version := re.search(r'VERSION "(\d{1,4})\.(\d{1,4})\.(\d{1,4})', decode(workspace.read(script)))
        ):
            major, minor, patch = map(int, version.groups())
            number = major * 10_000_000 + minor * 100_000 + patch * 1000
            parts = {"MAJOR": major, "MINOR": minor, "PATCH": patch, "VERSION_NUM": number}
            return tuple((f"ASC_DEVKIT_{name}", str(value)) for name, value in parts.items())
    return ()
