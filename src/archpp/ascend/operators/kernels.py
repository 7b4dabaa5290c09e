"""The kernels at some paths, each set up for every chip in question, whether it is declared or not."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from archpp.ascend.operators.builds import build_of, entry_build
from archpp.ascend.operators.catalog import catalog_of, entries_below, entries_near
from archpp.ascend.operators.folders import operator_folder
from archpp.ascend.operators.operator import EntryFacts, SocConfig
from archpp.ascend.tiling.files import has_entry
from archpp.engine.facts import TextPolicy
from archpp.errors import ArchppError
from archpp.facts.gathering import Gathering, walk_file
from archpp.project.builds import compiling_builds, plain_build
from archpp.project.discovery import exclusions, find_sources
from archpp.project.session import Session
from archpp.targets.build import Build, Matrix, is_unit


@dataclass(frozen=True)
class KernelEntry:
    path: str
    """Of its entry file, as findings show it."""
    family: str
    """The same for the entry files of one operator."""
    declared: frozenset[str]
    """The architectures that its operator builds it for."""
    served_otherwise: frozenset[str]
    """Those for which its operator builds another file."""


def find_kernels(paths: Sequence[str], session: Session) -> list[KernelEntry]:
    """`session` must have every chip, since an operator leads to its entry files through its chips."""
    workspace, excluded = session.workspace, exclusions(session.settings)
    entries = {workspace.real_path(entry) for path in paths for entry in _entries_at(path, session)}
    kernels = [_kernel(entry, session) for entry in sorted(entries) if not excluded.covers(entry)]
    if not kernels:
        raise ArchppError(f"no kernel in {', '.join(paths)}: name an operator's folder, or an entry file")
    return kernels


def gathering_on(gathering: Gathering, matrix: Matrix) -> Gathering:
    """For the same file and flags, and other targets."""
    file = gathering.file
    session = gathering.session.of(Build(file.path, file.settings.flags, matrix))
    return Gathering(walk_file(file.path, session, file.policy), session)


def ported_configs(path: str, session: Session) -> list[SocConfig]:
    """For each of the session's chips. One that is not declared gets the rows of all those that are."""
    real_path = session.workspace.real_path(path)
    own = [config for config in entries_near(real_path, session).get(real_path, ()) if config.arch]
    configs: list[SocConfig] = []
    for arch in session.matrix.arches(session.matrix.all) if own else ():
        rows = tuple({row: None for config in own for row in config.rows if row not in config.unbuilt_rows})
        borrowed = replace(own[0], soc=arch, arch=arch, rows=rows, binary_rows=())
        configs += [config for config in own if config.arch == arch] or [borrowed]
    return configs


def ported_gathering(
    path: str, configs: Sequence[SocConfig], session: Session, policy: TextPolicy
) -> Gathering:
    """For a kernel that is wanted on all the session's chips. Outside an operator there are no `configs`."""
    plain = plain_build(path, session)
    build = entry_build(plain, configs, session) if configs else build_of(plain, session) or plain
    own = session.of(replace(build, matrix=replace(build.matrix, wanted=build.matrix.all)))
    file = walk_file(path, own, replace(policy, fallback=own.stand_in_macros))
    facts = EntryFacts(tuple(configs), own.matrix)
    return Gathering(file, own, {EntryFacts: lambda gathering: facts})


def _entries_at(path: str, session: Session) -> Iterator[str]:
    if session.workspace.is_file(path):
        yield from (build.path for build in compiling_builds(path, session))
    elif session.workspace.is_folder(path) and (declared := entries_below(path, session)):
        yield from declared
    else:
        units = (each for each in find_sources([path], session.settings) if is_unit(each))
        yield from (each for each in units if has_entry(each, session))


def _kernel(real_path: str, session: Session) -> KernelEntry:
    def arches(configs: Iterable[SocConfig]) -> frozenset[str]:
        return frozenset(filter(None, (config.arch for config in configs)))

    shown = session.workspace.shown(real_path)
    folder = operator_folder(real_path, session.workspace) if session.settings.operators else None
    for operator in catalog_of(session).at(folder) if folder else ():
        if declared := arches(config for config in operator.configs if config.entry == real_path):
            served = arches(config for config in operator.configs if config.entry)
            return KernelEntry(shown, f"{operator.folder}:{operator.name}", declared, served - declared)
    return KernelEntry(shown, real_path, frozenset(), frozenset())
