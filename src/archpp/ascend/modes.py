"""The modes in which a kernel is built, and the macros that each defines."""

from collections.abc import Sequence

from archpp.ascend.architectures import Architecture
from archpp.errors import ArchppError, did_you_mean
from archpp.targets.target import DEVICE

MODE_MACROS = {
    "device": (),
    "cpu": ("ASCENDC_CPU_DEBUG",),
    "precompile": ("__CHECK_FEATURE_AT_PRECOMPILE", "ASCENDC_TPL_PRE", "ASCENDC_TPL_KERNEL"),
    "no-ubuf": ("__ASC_DISABLE_RESERVED_UBUF__",),
    "simt": ("__NPU_COMPILER_INTERNAL_PURE_SIMT__",),
}
MODES = tuple(MODE_MACROS)
CHECKED_MODES = tuple(mode for mode in MODES if mode != "simt")
"""Much of the SDK refuses a pure SIMT build on purpose, so that mode is read only when it is named."""
OPT_IN_MODES = ("no-ubuf", "simt")
"""Sound code may fail in these, so choosing a chip does not make them wanted."""


def operator_modes(named: Sequence[str]) -> Sequence[str]:
    """The modes that are wanted of an operator: those that the user names, or the two passes of its build."""
    return known_modes(named) or (DEVICE, "precompile")


def known_modes(spellings: Sequence[str]) -> list[str]:
    modes = {mode.lower() for mode in spellings}
    for mode in sorted(modes - set(MODES)):
        hint = did_you_mean(mode, MODES) or "."
        raise ArchppError(f"unknown mode {mode}{hint} The modes are {', '.join(MODES)}")
    return [mode for mode in MODES if mode in modes]


def has_mode(arch: Architecture, mode: str) -> bool:
    return {"no-ubuf": arch.reserved_ubuf, "simt": arch.pure_simt}.get(mode, True)
