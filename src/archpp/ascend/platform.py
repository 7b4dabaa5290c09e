"""Ascend, as the generic layers see it: its targets, its compiler's options, and the stand-in for its SDK."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import pairwise

from archpp.ascend import core_type, sdk
from archpp.ascend.architectures import (
    ARCH_MACRO,
    PLATFORM_NAME,
    ArchTable,
    arch_spellings,
    builtin_table,
    extend_table,
    resolve_arches,
)
from archpp.ascend.generate.render import render_headers, shipped_folder
from archpp.ascend.macros import ASCEND_C, KEY_VARIABLE, macro_kinds, type_hints
from archpp.ascend.operators.layout import FlatLayout
from archpp.ascend.targets import CHECKED_MODES, MODE_MACROS, build_matrix, chosen_by_flags
from archpp.engine.facts import Span, TextPolicy
from archpp.engine.includes import IncludeFallback, SearchDir
from archpp.targets.build import HOST, MacroFlags, Matrix, Target
from archpp.targets.platform import Choice, CompilerPass, MacroKinds, Platform, Sdk
from archpp.wording import listed
from archpp.workspace.workspace import Workspace


@dataclass(frozen=True)
class Ascend(Platform):
    name = PLATFORM_NAME
    config_table = "arch"
    modes = CHECKED_MODES
    language = ASCEND_C
    sdk_variable = sdk.HOME_VARIABLE
    run_time_variables = (core_type.CORE_VARIABLE, KEY_VARIABLE)
    constants_policy = TextPolicy(wanted=core_type.may_declare_core_type)
    build_system = "archpp.ascend.build_system:Operators"
    gatherers = "archpp.ascend.gatherers:GATHERERS"
    rule_packages = ("archpp.check.rules", "archpp.ascend.rules")

    table: ArchTable = field(default_factory=builtin_table, hash=False)

    def configured(self, entries: Mapping[str, object]) -> "Ascend":
        return Ascend(extend_table(self.table, entries))

    def _make_matrix(self, choice: Choice) -> Matrix:
        table, arches = chosen_by_flags(self.table, choice.arches, choice.macros)
        matrix = build_matrix(table, arches, choice.modes, choice.vary, choice.default_modes)
        chosen = dict.fromkeys(arch for arch, _ in resolve_arches(self.table, choice.arches))
        dropped = (arch for arch in chosen if arch not in matrix.arches(matrix.all))
        why = {True: f"it has no mode {listed(choice.modes)}", False: f"-D{ARCH_MACRO} chooses another chip"}
        return replace(matrix, dropped=tuple(f"{arch} is left out: {why[arch in table]}" for arch in dropped))

    def arch_names(self) -> Iterable[str]:
        return arch_spellings(self.table)

    def passes(self, arguments: Sequence[str], path: str) -> list[CompilerPass]:
        return _passes(arguments, path)

    @cached_property
    def macros(self) -> MacroKinds:
        return macro_kinds(self.table)

    def macro_hints(self, macros: MacroFlags, vary: Sequence[str]) -> Iterable[str]:
        return type_hints(macros, vary)

    def is_foreign_macro(self, name: str, target: Target) -> bool:
        """The table lacks some of a chip's macros, such as __DAV_M200_VEC__, but no other chip has them."""
        family = _families([name])
        own = (each for each, _ in target.macros)
        return bool(family) and family <= _families(self.macros.predefined) - _families(own)

    def open_sdk(self, directory: str, workspace: Workspace) -> Sdk:
        return sdk.open_sdk(directory, workspace)

    def stand_in(self) -> Sdk:
        return _stand_in(self.table)

    def include_fallback(self, workspace: Workspace) -> IncludeFallback | None:
        return FlatLayout(workspace).locate

    def constants(self, spans: Iterable[Span], target: int) -> dict[str, int]:
        return core_type.core_constants(spans, target)


def _families(names: Iterable[str]) -> set[str]:
    return {match[1] for name in names if (match := re.match(r"__DAV_([A-Z]\d+)_", name))}


# The options of the vendor's compiler that choose chips, modes and passes

ARCH_OPTIONS = ("--npu-arch", "--cce-aicore-arch", "--npu-soc", "--cce-soc-version")
"""The first of these that a command has decides."""
MODE_OPTIONS = {"--cce-disable-asc-reserved-ubuf": "no-ubuf", "--enable-simt": "simt"}
_MIXED_OPTIONS = ("-xasc", "--asc-aicore-lang")


def _passes(arguments: Sequence[str], path: str) -> list[CompilerPass]:
    on_device = list(_outside(arguments, "-Xhost"))
    arches = _arches(on_device)
    modes = (mode for option, mode in MODE_OPTIONS.items() if option in on_device)
    implied = tuple((name, "1") for mode in modes for name in MODE_MACROS[mode])
    if not _compiles_host_too(arguments, path):
        return [CompilerPass(on_device, arches, implied)]
    arches = (*arches, HOST) if arches else ()
    on_host = list(_outside(arguments, "-Xaicore"))
    return [
        CompilerPass(on_device, arches, implied, on_host=False),
        CompilerPass(on_host, arches, on_host=True),
    ]


def _compiles_host_too(arguments: Sequence[str], path: str) -> bool:
    spelt = any(option in arguments for option in _MIXED_OPTIONS) or ("-x", "asc") in pairwise(arguments)
    return spelt or path.endswith(".asc")


def _outside(arguments: Sequence[str], other_pass: str) -> Iterator[str]:
    """Without what stands between `-Xhost-start` and `-Xhost-end`, or their like."""
    inside = False
    for argument in arguments:
        if argument in (f"{other_pass}-start", f"{other_pass}-end"):
            inside = argument.endswith("-start")
        elif not inside:
            yield argument


def _arches(arguments: Sequence[str]) -> tuple[str, ...]:
    values: dict[str, list[str]] = {option: [] for option in ARCH_OPTIONS}
    for argument, following in pairwise([*arguments, ""]):
        option, joined, value = argument.partition("=")
        if option in values:
            values[option].append(value if joined else following)
    return tuple(next(filter(None, values.values()), ()))


# The stand-in for the SDK

_STAND_INS = {
    sdk.UMBRELLA: ("asc_macros.h", "asc_data_types.h"),
    "basic_api/kernel_basic_intf.h": ("asc_macros.h", "asc_data_types.h"),
    "kernel_basic_intf.h": ("asc_macros.h", "asc_data_types.h"),
    "kernel_type.h": ("asc_data_types.h",),
    "basic_api/kernel_type.h": ("asc_data_types.h",),
    sdk.TEMPLATE_KEYS: ("asc_template_keys.h",),
    "utils/tiling/template_argument.h": ("asc_template_keys.h",),
    "tiling/template_argument.h": ("asc_template_keys.h",),
}
"""The SDK's headers that hold macros which we model, and the generated headers that replace each."""


@cache
def _stand_in_directory() -> str:
    return os.path.realpath(shipped_folder("headers"))


def _stand_in(table: ArchTable) -> Sdk:
    """The shipped headers under the SDK's names. They are rendered anew for a project's own table."""
    directory = _stand_in_directory()
    files = {
        spelling: "#pragma once\n" + "".join(f'#include "{directory}/{header}"\n' for header in headers)
        for spelling, headers in _STAND_INS.items()
    }
    if table != builtin_table():
        files |= render_headers(table)
    overlay = {os.path.join(directory, name): text for name, text in files.items()}
    return Sdk((SearchDir(directory, toolkit=True),), overlay, sdk.MACRO_HEADERS)
