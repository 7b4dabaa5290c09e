"""What clang is asked about the calls that a kernel makes of the SDK, and the units that ask it."""

from collections.abc import Sequence
from dataclasses import dataclass

from archpp.ascend.core_type import CORE_VARIABLE
from archpp.ascend.macros import KEY_VARIABLE
from archpp.ascend.operators.operator import Binary
from archpp.ascend.tiling.extraction import Key
from archpp.compiler.call_graph import CallQuery
from archpp.compiler.unit import GENERATED
from archpp.facts.compiled import TargetUnit
from archpp.targets.build import Target

_ONE_SIDE = {"AIV_ONLY": "vec", "MIX_AIV_1_0": "vec", "AIC_ONLY": "cube", "MIX_AIC_1_0": "cube"}
"""The kernel types that start only one side of a split core."""

_FALSE = r"[\s(]*(?:false|0)[\s)]*[,&;]"
_SIZE_TEST = r"sizeof\(\w+\) == (?:sizeof\(\w+\)|[A-Z\d_]+\b)"
_TEST_OF_TYPES = rf"(?:[\s()!&|]|{_SIZE_TEST}|[\w:]+<[\w\s:,<>]*>(?:::value)?)+[,;]"
_ASSERTION = r"AS(?<!\wAS)(?:SERT|CENDC_(?:DEBUG_)?ASSERT|CENDC_REPORT_NOT_SUPPORT)"
"""A pattern that starts with plain letters is found many times faster."""
KEPT_ASSERTIONS = (rf"{_ASSERTION}(?=\s*\((?:{_FALSE}|{_TEST_OF_TYPES}))", "__must")
"""The SDK's assertions expand to nothing on the device. This renames those that are constant to a macro of
the prelude, which leaves a call in the tree. The others were never compiled for a device, and many fail."""

ALLOCATIONS = ("AscendC::TPipe::InitBuffer", "AscendC::TPipe::InitBufPool")
RELEASES = tuple(f"AscendC::TPipe::{name}" for name in ("TPipe", "Reset", "Destroy", "DestroyWithoutPipeAll"))
"""After each of these, the local memories are empty."""
GLOBAL_TENSOR = "AscendC::GlobalTensor"
BINDING = f"{GLOBAL_TENSOR}::SetGlobalBuffer"


@dataclass(frozen=True)
class KernelUnit(TargetUnit):
    """A translation unit of a kernel, for one chip and side."""

    cases: tuple[tuple[str, Key], ...] = ()
    """The entry function and the key of each case of the unit's query."""
    binaries: tuple[Binary, ...] = ()
    """All that get its tokens. There are none outside an operator."""


def runs_on_side(key: Key, side: str | None) -> bool:
    only = _ONE_SIDE.get((key.kernel_type or "").removeprefix("KERNEL_TYPE_"))
    return None in (only, side) or only == side


def call_query(
    sdk_folders: Sequence[str], cases: Sequence[tuple[int, int]], target: Target, has_cube_memory: bool
) -> CallQuery:
    """`cases` has the index of the entry and the number of the key, for each way to start the kernel."""
    return CallQuery(
        tuple(f"{folder}/" for folder in sdk_folders),
        GENERATED,
        tuple(cases),
        selector=KEY_VARIABLE,
        assertion="archpp_require",
        traced=(*ALLOCATIONS, *RELEASES, BINDING),
        # On a core that is not split, `if (g_coreType != AIV) return;` always returns, which is seldom meant.
        suspect="" if target.side else CORE_VARIABLE,
        # A tensor's memory is known only at run time. Here all are in UB, which the cube side cannot reach.
        inert="AscendC::LocalTensor<" if target.side == "cube" and not has_cube_memory else "",
        destination=f"{GLOBAL_TENSOR}<",
    )
