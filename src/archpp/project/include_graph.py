"""Which files include which, in any branch.

A written include is resolved as a walk resolves it, and one that macros or flags supply is taken from a walk.

Going backwards, from a changed file to those that it affects, a walk of every file would be too slow. So the
scan first rules out the files that cannot reach the file's name. Of the others, a file is affected if one of
its includes resolves to the changed file, or else if its walk read or looked for a changed path. Walks are
kept in the cache with their inputs. For example, after a change to `inc/sizes.h`:

    #include "../inc/sizes.h"    is affected
    #include "sizes.h"           is ruled out if another sizes.h lies beside it, and else walked
    #include SIZES               is walked
"""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Set
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from archpp.engine.facts import Reach, TextPolicy
from archpp.engine.includes import BESIDE, IncludeFinder, parse_include
from archpp.engine.limits import LimitExceeded
from archpp.engine.scanner import INCLUDES, Directive
from archpp.engine.source import Source
from archpp.errors import ArchppError
from archpp.project.builds import build_of, build_system, plain_build
from archpp.project.config import Configs
from archpp.project.discovery import entries_below, located, nearness, project_root
from archpp.project.include_scan import COMPUTED, Scan, forced_names, spellings_in
from archpp.project.patterns import folders_above
from archpp.project.session import Session, Sessions
from archpp.project.settings import Settings
from archpp.project.unresolved import could_name
from archpp.targets.build import Build, is_unit
from archpp.workspace.workspace import Workspace

if TYPE_CHECKING:
    from archpp.project.database import Database

T = TypeVar("T")
Scope = tuple[Source, Directive | None]
"""A branch of a file, or its top level."""

_FEWEST_UMBRELLA_PARTS = 16


class IncludeGraph:
    """The graph of the trees below some roots. A path is absolute and leads through no link to a folder."""

    def __init__(
        self,
        configs: Configs,
        roots: Iterable[str],
        database: "Database | None" = None,
        sources: Iterable[str] = (),
        sessions: Sessions | None = None,
    ) -> None:
        """`sources` count as the project's even where a run on a root would pass over them."""
        self._configs = configs
        self.workspace = configs.given.workspace
        self._roots = set(map(self.workspace.real_path, roots))
        self._database = database
        self._given_sources = set(sources)
        self._sessions = sessions or Sessions()
        self._known_includers: dict[str, list[tuple[str, bool]]] = {}
        self._written: dict[str, tuple[set[str], bool]] = {}

    @cached_property
    def scans(self) -> list[Scan]:
        flags, listed = (self._database.all_flags, self._database.sources()) if self._database else ((), ())
        sources = self._given_sources.union(located(path, self.workspace) for path in listed)
        return [Scan(root, self._configs, sources, flags) for root in sorted(self._roots)]

    @cached_property
    def sources(self) -> set[str]:
        """The files that a check of the whole trees takes."""
        return set[str]().union(*(scan.sources for scan in self.scans))

    def session(self, path: str) -> Session:
        settings = self._configs.settings_for(path)
        return self._sessions.of(settings, settings.platform.modes)

    # From a file to those that include it

    def affected_by(self, changed: Collection[str]) -> set[str]:
        """Some paths, and the files that lead to them. A deleted file has includers too."""
        if not changed:
            return set()
        sure = closure(changed, self._sure_includers)
        computing = (path for scan in self.scans for path, _ in scan.mentions(COMPUTED))
        possible = closure((*sure, *computing), self._possible_includers)
        gone = {folder for folder in folders_above(changed) if not self.workspace.exists(folder)}
        paths = _Paths({*changed, *gone}, self.workspace)
        return sure | {path for path in possible - sure if path in self.sources and self._reads(path, paths)}

    def dependants(self, changed: Set[str], affected: Set[str], before: Workspace | None) -> set[str]:
        """The sources whose builds or findings depend on some files that they do not include."""
        found: set[str] = set()
        by_settings: dict[Settings, set[str]] = {}
        for path in changed | affected:
            by_settings.setdefault(self._configs.settings_for(path), set()).add(path)
        for settings, own in by_settings.items():
            if settings.operators:
                system, session = build_system(settings.platform), self.session(min(own))
                found.update(system.dependants(own & changed, own & affected, before, session))
        return self.sources_at(found)

    def sources_at(self, paths: Collection[str]) -> set[str]:
        """The sources that are some paths, or lie below them."""
        folders = tuple(os.path.join(path, "") for path in paths)
        return (
            {each for each in self.sources if each in paths or each.startswith(folders)} if paths else set()
        )

    def has_includer(self, path: str) -> bool:
        return any(self._sure_includers(path))

    def may_be_included(self, path: str) -> bool:
        """Whether a file is a source, or an include or a flag can name it."""
        is_computed = any(True for scan in self.scans for _ in scan.mentions(COMPUTED))
        return is_computed or path in self.sources or bool(self._includers(path))

    def _sure_includers(self, path: str) -> Iterator[str]:
        return (includer for includer, is_sure in self._includers(path) if is_sure)

    def _possible_includers(self, path: str) -> Iterator[str]:
        return (includer for includer, _ in self._includers(path))

    def _includers(self, path: str) -> list[tuple[str, bool]]:
        if path not in self._known_includers:
            self._known_includers[path] = list(self._find_includers(path))
        return self._known_includers[path]

    def _find_includers(self, path: str) -> Iterator[tuple[str, bool]]:
        """The files that may include a path, each with whether that is certain without a walk."""
        real_path, name = self.workspace.real_path(path), os.path.basename(path)
        for scan in self.scans:
            yield from ((link, True) for link in scan.links.get(real_path, ()))
            if name in scan.forced:
                yield from ((each, True) for each in scan.sources if name in self._forced_into(each))
        for includer, spelling in (each for scan in self.scans for each in scan.mentions(name)):
            finder = self.session(includer).preprocessor().finder
            header = finder.find(spelling, finder.header_at(includer))
            if not header:
                yield includer, could_name(spelling, path)  # The real build has more search folders.
            elif header.real_path == real_path:
                yield includer, True
            elif header.position != BESIDE or header.guessed:
                yield includer, False  # The file that includes this one may have another search path.

    def _reads(self, path: str, paths: "_Paths") -> bool:
        with self.workspace.recording() as inputs:
            is_complete = self._walked(path) is not None
        return not is_complete or any(map(paths.__contains__, inputs.paths()))

    # From a file to those that it includes

    def included_by(self, path: str) -> set[str]:
        """The files that a file includes. If macros or flags name any, these are all that its walk reads."""
        named, computes = self._written_in(path)
        if is_unit(path) and not computes:
            below = closure(named, lambda each: self._written_in(each)[0])
            computes = bool(self._forced_into(path)) or any(self._written_in(each)[1] for each in below)
        return named.union(self.targets_by_header(path)) if computes else named

    def targets_by_header(self, path: str) -> dict[str, set[str]]:
        """The project's headers that the walk of a file reads, each with the names of the targets that do."""
        return {header: set(names) for header, names in (self._walked(path) or {}).items()}

    def _written_in(self, path: str) -> tuple[set[str], bool]:
        """The project's files that a file names, and whether macros name any."""
        if path not in self._written:
            spellings = spellings_in(path, self.workspace)
            finder = self.session(path).preprocessor().finder
            headers = (finder.find(each, finder.header_at(path)) for each in spellings if each != COMPUTED)
            own = {each.real_path for each in headers if each and not each.toolkit}
            self._written[path] = own, COMPUTED in spellings
        return self._written[path]

    def _walked(self, path: str) -> dict[str, list[str]] | None:
        """The targets on which a file's walk reads each header. None if the walk cannot be finished."""
        session, given = self.session(path), self._database_builds(path)

        def walk() -> dict[str, list[str]] | None:
            found: dict[str, set[str]] = {}
            for build in given or [build_of(path, session) or plain_build(path, session)]:
                unit = session.of(build).run(path, TextPolicy(Reach.NONE))
                if unit.aborted:
                    return None
                for each in unit.includes:
                    if each.real_path and not each.toolkit:
                        found.setdefault(each.real_path, set()).update(build.matrix.names(each.mask))
            return {header: sorted(names) for header, names in found.items()}

        key = f"walk of {path} {given} {session.settings} {self.workspace.directory} {session.sdk_directory}"
        with suppress(ArchppError):  # A check of the file says why it cannot be read.
            walked: dict[str, list[str]] | None = session.cache.remember(key, walk)
            return walked
        return None

    def _forced_into(self, path: str) -> set[str]:
        flags = [each.flags for each in self._database_builds(path)]
        return set[str]().union(*map(forced_names, flags or [self._configs.settings_for(path).flags]))

    def _database_builds(self, path: str) -> list[Build]:
        return self._database.builds_of(path) if self._database and self._database.knows(path) else []


class _Paths:
    """Tells whether a path as a walk spells it, with any links and `..`, means one of some paths."""

    def __init__(self, paths: Set[str], workspace: Workspace) -> None:
        self._paths = paths
        self._names = set(map(os.path.basename, paths))
        self._workspace = workspace

    def __contains__(self, spelt: str) -> bool:
        """Whether a path is one of them, or leads through one."""
        parts = spelt.split(os.sep)
        return not self._names.isdisjoint(parts) and any(
            located(os.sep.join(parts[:end]), self._workspace) in self._paths
            for end, part in enumerate(parts, 1)
            if part in self._names
        )


def with_link_targets(paths: Iterable[str], workspaces: Iterable[Workspace]) -> set[str]:
    """Some changed paths and, for each link or folder among them, all that it leads to in any workspace."""
    found = set(paths)
    for workspace, path in product(workspaces, sorted(found)):
        if workspace.is_folder(path):
            found.update(each.path for each in entries_below(workspace.real_path(path), workspace))
        elif workspace.is_link(path):
            found.add(workspace.real_path(path))
    return found


def closure(starts: Iterable[T], following: Callable[[T], Iterable[T]]) -> set[T]:
    """Some nodes, and all that can be reached from them."""
    seen = set(starts)
    waiting = list(seen)
    while waiting:
        unseen = set(following(waiting.pop())) - seen
        seen |= unseen
        waiting += unseen
    return seen


def outermost_includers(path: str, configs: Configs) -> list[str]:
    """The sources that lead to a file and that no file includes, or all if they include each other.

    They are spelt as findings show them, and the nearest come first.
    """
    workspace = configs.given.workspace
    graph, path = _graph_of(configs, project_root(path, workspace)), located(path, workspace)
    includers = sorted(graph.affected_by([path]) & graph.sources - {path, workspace.real_path(path)})
    outermost = [each for each in includers if not graph.has_includer(each)] or includers
    return [workspace.shown(each) for each in sorted(outermost, key=lambda each: -nearness(each, path))]


@lru_cache(maxsize=1)  # A report asks about every header of a tree.
def _graph_of(configs: Configs, root: str) -> IncludeGraph:
    return IncludeGraph(configs, [root])


def includers_below(root: str, part: str, paths: Iterable[str], session: Session) -> set[str]:
    """Some real paths, and at least those files that lead to them from a folder named `part` below a root.

    The scan's cache is off, so that a result which rests on this answer records every file as an input.
    """
    settings = session.settings
    given = replace(settings.blank(), flags=replace(settings.flags, macros=()), cache=False)
    graph = IncludeGraph(Configs(replace(given, flags=settings.flags), settings.config_file), [root])
    real_root = session.workspace.real_path(root)
    graph.scans = [session.memo(_uncached_scan, real_root, part, given, settings.config_file)]
    return graph.affected_by(list(paths))


def _uncached_scan(root: str, part: str, given: Settings, config_file: Path | None) -> Scan:
    """It reads thousands of files, so a run makes it once."""
    return Scan(root, Configs(given, config_file), (), (), f"{os.sep}{part}{os.sep}")


def loaded(path: str, session: Session) -> Source | None:
    with suppress(OSError, LimitExceeded):  # A walk of the file says what is wrong with it.
        return session.sources.load(session.workspace.real_path(path), session.preprocessor(path).dialect)
    return None


def reachable(paths: Iterable[str], session: Session) -> dict[Source, list[Scope]]:
    """Some files, and then the project's headers that they lead to, each with where it is included."""
    mains = list(filter(None, (loaded(path, session) for path in paths)))
    found: dict[Source, list[Scope]] = {main: [] for main in mains}
    finder, flags = session.preprocessor().finder, session.settings.flags

    def follow(includes: Iterable[tuple[Scope, str]]) -> None:
        waiting = list(includes)
        for scope, real_path in waiting:
            with suppress(OSError, LimitExceeded):  # Where a target reads it, the walk says so.
                header = session.sources.load(real_path, scope[0].dialect)
                if header not in found:
                    waiting += _written_includes(header, finder)
                if scope not in (scopes := found.setdefault(header, []))[-1:]:
                    scopes.append(scope)

    follow(include for main in mains for include in _written_includes(main, finder))
    if flags.forced_includes or flags.macro_includes or any(map(_has_computed_include, found)):
        follow(include for main in mains for include in _walked_includes(main, session))
    return found


def umbrella_of(path: str, session: Session) -> str | None:
    """The real path of a header that includes this one among many, and that this one includes.

    Read alone, each part of such an umbrella would read all the other parts.
    """
    real_path = session.workspace.real_path(path)
    own = _included_by(session, real_path)
    for candidate in own:
        parts = session.kept(_included_by, candidate)
        if real_path in parts and len(parts) >= max(_FEWEST_UMBRELLA_PARTS, len(own) + 1):
            return candidate
    return None


def _included_by(session: Session, real_path: str) -> dict[str, None]:
    source, finder = loaded(real_path, session), session.preprocessor().finder
    return dict.fromkeys(header for _, header in _written_includes(source, finder)) if source else {}


def _written_includes(source: Source, finder: IncludeFinder) -> Iterator[tuple[Scope, str]]:
    """The real path of each header of the project's that a file names."""
    includer = finder.header_at(source.real_path)
    for directive, spelling in _spellings(source):
        header = finder.find(spelling, includer) if spelling else None
        if header and not header.toolkit:
            yield (source, directive.parent), header.real_path


def _walked_includes(main: Source, session: Session) -> Iterator[tuple[Scope, str]]:
    for include in session.run(main.real_path, TextPolicy(Reach.NONE)).includes:
        if include.real_path and not include.toolkit:
            source = include.place.source
            yield (source, source.branch_at(include.place.start)), include.real_path


def _has_computed_include(source: Source) -> bool:
    return not all(spelling for _, spelling in _spellings(source))


def _spellings(source: Source) -> Iterator[tuple[Directive, str]]:
    """Each include directive, with an empty spelling if macros supply it."""
    return (
        (each, source.parse(each, parse_include)[1]) for each in source.directives if each.kind in INCLUDES
    )
