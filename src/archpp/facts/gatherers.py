"""The gatherers that serve any C or C++. A platform adds its own, or replaces these."""

import os
from contextlib import suppress
from dataclasses import replace

from archpp.diagnostics.finding import SkipReason
from archpp.diagnostics.pipeline import suppressions_in
from archpp.engine.dialect import Dialect
from archpp.engine.facts import Reach, TextPolicy
from archpp.engine.limits import LimitExceeded
from archpp.engine.macro import Macro
from archpp.engine.source import SourceCache
from archpp.facts.compiled import CompilerFacts, UnbuiltBranches, Units
from archpp.facts.compiling import gather_compiler_facts
from archpp.facts.file import DeadBranches, FileFacts, LostIncludes, OtherModes, WholeBuild
from archpp.facts.format_calls import format_calls
from archpp.facts.gathering import BuildSkips, Gatherers, Gathering, walk_file
from archpp.project.builds import build_of, plain_build
from archpp.syntax.cpp.captures import Captures, candidates, captures_at
from archpp.syntax.formats import (
    FormatCalls,
)
from archpp.syntax.guards import FolderGuards, GuardedHeaders, find_guard
from archpp.targets.build import Build

_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".inl", ".tpp")


def _dead_branches(gathering: Gathering) -> DeadBranches:
    source, reachable = gathering.file.source, gathering.file.conditionals.reachable
    if undecided := next((branch for branch, is_reached in reachable.items() if is_reached is None), None):
        line = source.line_of(undecided.start)
        message = f"dead-branch gave up at line {line}, where the conditions are too complex; simplify them"
        gathering.skip(SkipReason.LIMIT, message)
    return DeadBranches(branch for branch, is_reached in reachable.items() if is_reached is False)


def _other_modes(gathering: Gathering) -> OtherModes:
    """There are none if the user has named the modes."""
    file, session, others = gathering.file, gathering.session, OtherModes()
    if session.settings.modes or not file.braces.are_divided:
        return others
    deciding = (node for branch in file.braces.lopsided for node in file.conditionals.deciding_nodes(branch))
    for name in sorted({node.token.text for node in deciding} & file.platform.macros.of_modes):
        if name not in file.predefined:
            flags = replace(session.settings.flags, macros=(*session.settings.flags.macros, (name, "1")))
            others[name] = walk_file(file.path, session.of(Build(file.path, flags, file.matrix)), file.policy)
    return others


def _whole_build(gathering: Gathering) -> WholeBuild:
    file, session = gathering.file, gathering.session
    if (
        not suppressions_in(file.source).all
        or (everything := session.settings.on_every_chip()) == session.settings
    ):
        return WholeBuild(file.unit, file.matrix)
    whole = session.pool.of(everything, file.platform.modes)
    whole = whole.of(build_of(file.path, whole) or plain_build(file.path, whole))
    return WholeBuild(whole.run(file.path, TextPolicy(Reach.MAIN, complete=False)), whole.matrix)


def _folder_guards(gathering: Gathering) -> FolderGuards:
    """A file with no guard has nothing to compare, so its folder is not read."""
    source, session = gathering.file.source, gathering.session
    if not gathering.file.guard:
        return FolderGuards()
    return session.memo(_guards_in, os.path.dirname(source.real_path), session.sources, source.dialect)


def _guards_in(folder: str, sources: SourceCache, dialect: Dialect) -> FolderGuards:
    guards = FolderGuards()
    with suppress(OSError):
        for entry in sources.workspace.entries(folder):
            if entry.is_file and entry.name.endswith(_HEADER_SUFFIXES):
                with suppress(OSError, LimitExceeded):  # Its own check reports that.
                    guard = find_guard(sources.load(entry.path, dialect))
                    if guard and guard.covers_all_text and guard.works:
                        guards.setdefault(guard.tested, GuardedHeaders()).guards.append(guard.place)
    return guards


def _captures(gathering: Gathering) -> Captures:
    """A header that the run includes is judged with its includer."""
    file, found = gathering.file, Captures()
    sources = () if file.is_included else file.project_sources
    offsets = {source: each for source in sources if (each := candidates(source, file.unit.macros))}
    if not offsets:
        return found
    unit = gathering.session.run(file.path, TextPolicy(Reach.PROJECT, wanted=lambda it, *_: it in offsets))
    for source in offsets:
        for capture in captures_at(unit, source, offsets[source]):
            macros = [macro for mask, macro in unit.macros.get(capture.name, ()) if mask & capture.mask]
            if not any(_compiler_may_remove(file, macro) for macro in macros):
                found.append(replace(capture, definitions=[macro.place for macro in macros if macro.place]))
    return found


def _compiler_may_remove(file: FileFacts, macro: Macro) -> bool:
    """An SDK may define a name as a macro only where one of the compiler's own macros is absent."""
    if not macro.place or macro.place.source in file.project_sources:
        return False
    if file.is_stand_in(macro.place.source):
        return macro.name in file.platform.macros.numbers
    return any(file.is_left_to_build(node.token.text) for node in file.deciding_nodes(macro.place))


GATHERERS: Gatherers = {
    BuildSkips: lambda gathering: BuildSkips(),
    Captures: _captures,
    CompilerFacts: gather_compiler_facts,
    DeadBranches: _dead_branches,
    FolderGuards: _folder_guards,
    FormatCalls: format_calls,
    LostIncludes: lambda gathering: LostIncludes(),
    OtherModes: _other_modes,
    UnbuiltBranches: lambda gathering: UnbuiltBranches(),
    Units: lambda gathering: Units(),
    WholeBuild: _whole_build,
}
