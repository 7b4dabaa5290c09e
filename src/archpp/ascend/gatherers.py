"""The gatherers of the facts that Ascend's rules need."""

import os

from archpp.ascend.compiling.other_chips import gather_unbuilt_branches
from archpp.ascend.compiling.units import gather_units
from archpp.ascend.contract import definitions
from archpp.ascend.contract.entries import gather_entry_mismatches, gather_misregistered_structs
from archpp.ascend.contract.facts import (
    EntryMismatches,
    Misalignments,
    MisregisteredStructs,
    UnbuiltKeys,
    UnknownOperands,
)
from archpp.ascend.contract.host_keys import gather_unbuilt_keys
from archpp.ascend.contract.key_faults import gather_precompile_pass, gather_tiling_facts
from archpp.ascend.execution import facts as execution
from archpp.ascend.execution import launches, memory, obstacles, runs
from archpp.ascend.operators.layout import FlatLayout
from archpp.ascend.operators.operator import EntryFacts
from archpp.ascend.tiling.faults import TilingFacts
from archpp.ascend.tiling.kernel import PrecompilePass
from archpp.facts import gatherers as generic
from archpp.facts.compiled import UnbuiltBranches, Units
from archpp.facts.file import LostIncludes
from archpp.facts.gathering import BuildSkips, Gatherers, Gathering


def _lost_includes(gathering: Gathering) -> LostIncludes:
    file, session, lost = gathering.file, gathering.session, LostIncludes()
    wanted = file.matrix.wanted if session.settings.operators else 0
    for include in (each for each in file.unit.unresolved if each.mask & wanted):
        includer, name = include.place.source.real_path, include.spelling[1:-1]
        layout = session.memo(FlatLayout, session.workspace)
        if session.memo(layout.is_lost, os.path.dirname(includer), name):
            # `../x.h` also finds the SDK's x.h, from one of its deeper folders. The stand-in has none.
            finder = session.preprocessor(file.path).finder
            header = finder.find(f"<{name.lstrip('./')}>", finder.header_at(includer))
            if not (header and header.toolkit):
                lost.append(include)
    return lost


GATHERERS: Gatherers = {
    **generic.GATHERERS,
    BuildSkips: definitions.gather_build_skips,
    EntryFacts: definitions.gather_entry_facts,
    Misalignments: definitions.gather_misalignments,
    UnknownOperands: definitions.gather_unknown_operands,
    LostIncludes: _lost_includes,
    PrecompilePass: gather_precompile_pass,
    TilingFacts: gather_tiling_facts,
    EntryMismatches: gather_entry_mismatches,
    MisregisteredStructs: gather_misregistered_structs,
    UnbuiltKeys: gather_unbuilt_keys,
    UnbuiltBranches: gather_unbuilt_branches,
    Units: gather_units,
    runs.Runs: runs.gather_runs,
    execution.Obstacles: obstacles.gather_obstacles,
    execution.BannedCalls: obstacles.gather_banned_calls,
    execution.Overflows: memory.gather_overflows,
    execution.EmptyKernels: launches.gather_empty_kernels,
    execution.IdleKernels: launches.gather_idle_kernels,
    execution.HiddenLaunches: launches.gather_hidden_launches,
}
