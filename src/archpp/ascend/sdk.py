"""Where the SDK's headers lie: in a checkout, in an installed toolkit or, failing both, in our stand-in."""

import os
from functools import cache
from pathlib import Path

from archpp.ascend.architectures import ArchTable, builtin_table
from archpp.ascend.generate.render import render_headers, shipped_folder
from archpp.engine.includes import SearchDir
from archpp.errors import ArchppError
from archpp.targets.platform import Sdk
from archpp.workspace.workspace import Workspace

UMBRELLA = "kernel_operator.h"

_PARTS = ("adv_api", "basic_api", "c_api", "basic_api/reg_compute", "simt_api", "utils")
_VENDOR_ORDER = (
    *(f"impl/{part}" for part in _PARTS),
    "",
    "include",
    *(f"include/{part}" for part in (*_PARTS[:2], "aicpu_api", *_PARTS[2:])),
)
_BESIDE_INSTALLED_ROOT = (
    "include",
    "include/ascendc",
    "tikcpp/tikcfw",
    "tikcpp/tikcfw/impl",
    "tikcpp/tikcfw/interface",
)
_TEMPLATE_KEYS = "ascendc/host_api/tiling/template_argument.h"
_INSTALLED_SPELLINGS = {
    "lib/matmul_intf.h": "include/adv_api/matmul/matmul_intf.h",
    "lib/matrix/matmul/": "include/adv_api/matmul",
    "lib/": "include/adv_api",
    _TEMPLATE_KEYS: "include/utils/tiling/template_argument.h",
}
"""Includes that resolve only after installation, and where a checkout has those files."""

_STAND_INS = {
    UMBRELLA: ("asc_macros.h", "asc_data_types.h"),
    "basic_api/kernel_basic_intf.h": ("asc_macros.h", "asc_data_types.h"),
    "kernel_basic_intf.h": ("asc_macros.h", "asc_data_types.h"),
    "kernel_type.h": ("asc_data_types.h",),
    "basic_api/kernel_type.h": ("asc_data_types.h",),
    _TEMPLATE_KEYS: ("asc_template_keys.h",),
    "utils/tiling/template_argument.h": ("asc_template_keys.h",),
    "tiling/template_argument.h": ("asc_template_keys.h",),
}
"""The SDK's headers that hold macros which we model, and the generated headers that replace each."""
_MACRO_HEADERS = (f"<{UMBRELLA}>", "<utils/tiling/template_argument.h>")


def open_sdk(directory: str, workspace: Workspace) -> Sdk:
    home = Path(directory)
    if not workspace.is_folder(home):
        raise ArchppError(f"the SDK folder {directory} does not exist")
    installed = [home / each.name / "asc" for each in workspace.entries(home) if each.name.endswith("-linux")]
    for root in (home, *installed, home / "asc"):
        if any(workspace.is_file(root / part / UMBRELLA) for part in _VENDOR_ORDER):
            break
    else:
        raise ArchppError(
            f"{directory} is neither an asc-devkit checkout nor a CANN install: it has no {UMBRELLA}"
        )
    folders = [root / part for part in _VENDOR_ORDER]
    if root != home:
        folders += [Path(workspace.real_path(root)).parent / part for part in _BESIDE_INSTALLED_ROOT]
    present = [SearchDir(str(folder), toolkit=True) for folder in folders if workspace.is_folder(folder)]
    aliases = [
        SearchDir(str(root / real), spelt, toolkit=True) for spelt, real in _INSTALLED_SPELLINGS.items()
    ]
    return Sdk((*present, *aliases), headers=_MACRO_HEADERS)


@cache
def stand_in_directory() -> str:
    return os.path.realpath(shipped_folder("headers"))


def stand_in(table: ArchTable) -> Sdk:
    """The shipped headers under the SDK's names. They are rendered anew for a project's own table."""
    directory = stand_in_directory()
    files = {
        spelling: "".join(f'#include "{os.path.join(directory, header)}"\n' for header in headers)
        for spelling, headers in _STAND_INS.items()
    }
    if table != builtin_table():
        files |= render_headers(table)
    overlay = {os.path.join(directory, name): text for name, text in files.items()}
    return Sdk((SearchDir(directory, toolkit=True),), overlay, _MACRO_HEADERS)
