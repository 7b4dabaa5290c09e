"""The options of the vendor's compiler that choose a chip or a mode."""

from collections.abc import Sequence

from archpp.ascend.architectures import ArchTable
from archpp.ascend.targets import MODE_MACROS, resolve_arch
from archpp.targets.target import MacroFlags

ARCH_OPTIONS = ("--npu-arch", "--cce-aicore-arch", "--npu-soc")
NO_UBUF_OPTION = "--cce-disable-asc-reserved-ubuf"


def compiler_options(arguments: Sequence[str], table: ArchTable) -> tuple[tuple[str, ...], MacroFlags]:
    arches = []
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=False):
        option, joined, value = argument.partition("=")
        if option in ARCH_OPTIONS:
            arches.append(value if joined else following)
    for arch in arches:
        resolve_arch(table, arch)  # An unknown one is reported here, where the entry can be named.
    implied = MODE_MACROS["no-ubuf"] if NO_UBUF_OPTION in arguments else ()
    return tuple(arches), tuple((name, "1") for name in implied)
