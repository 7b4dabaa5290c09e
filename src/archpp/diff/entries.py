"""The entry files through which a change reaches targets.

A header is compared as it is included, since its includer decides who compiles it and with which macros.
Only one that nothing includes is compared by itself.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from archpp.diff.sides import Pair, Side, Sides
from archpp.errors import ArchppError
from archpp.project.discovery import find_sources, is_excluded, is_source
from archpp.project.includers import IncludeGraph
from archpp.project.spellings import resolved, spellings_in
from archpp.targets.build import is_unit

_Includes = Mapping[Pair, set[Pair]]


class AffectedEntries:
    """With `paths`, only the entry files that lie there, or that include a changed file from there."""

    def __init__(self, sides: Sides, paths: Sequence[str]) -> None:
        self._sides = sides
        self._paths = [_located(path, sides) for path in paths]
        self._graph = IncludeGraph(sides.configs)
        self.named = {sides.only} if sides.only else set(self._named_units())
        """These are entry files, whatever includes them and whatever the project declares."""
        asked = set(filter(self._is_asked, sides.changed))
        self.changed = sorted(filter(self._is_source, asked))
        """The sources among the changed files."""
        everything = self._affected_by(sides.changed)
        self._includes = {pair: set(self._included_by(pair)) & everything for pair in everything}
        chosen = (
            self._affected_by(asked - self.named) | set(filter(self._is_asked, everything))
            if paths
            else everything
        )
        self.entries = sorted(self.named | chosen.intersection(self._entries()))

    def uncompiled(self) -> list[Pair]:
        """The changed sources that no entry file includes, in any branch, and that declare none."""
        included = _closure(self.entries, self._includes)
        return [pair for pair in self.changed if pair not in included and not any(self._declared_in(pair))]

    def _named_units(self) -> Iterator[Pair]:
        sides = self._sides
        for path in filter(is_unit, self._paths):
            pair = (
                sides.pair(path)
                if sides.new.workspace.is_file(path) and Path(path).is_relative_to(sides.new.root)
                else sides.pair_of_old(path)
            )
            if sides.having(pair):
                yield pair

    def _is_asked(self, pair: Pair) -> bool:
        return not self._paths or any(
            Path(each).is_relative_to(path) for each in pair for path in self._paths
        )

    def _is_source(self, pair: Pair) -> bool:
        if any(side.workspace.is_link(path) for side, path in self._sides.having(pair)):
            return False  # What it points to is one.
        configs, path = self._sides.configs, pair.new
        return is_source(path, configs.settings_for(path)) and not is_excluded(path, configs.above(path))

    def _affected_by(self, changed: Collection[Pair]) -> set[Pair]:
        """The new side's includers will do: any other is, or includes, a changed file."""
        sides, workspace = self._sides, self._sides.new.workspace
        paths = {path for pair in changed for path in (pair.new, sides.to_new(pair.old))}
        paths.update(map(workspace.real_path, self._graph.reaching(sorted(paths), [sides.new.root])))
        if any(self._is_forced(path) for path in paths):
            everything = find_sources([sides.new.root], sides.configs.given, governing=sides.configs.above)
            paths.update(map(workspace.real_path, everything))
        pairs = {*changed, *(sides.pair(path) for path in paths if workspace.is_file(path))}
        return pairs | {entry for pair in pairs for entry in self._declared_in(pair)}

    def _is_forced(self, path: str) -> bool:
        settings = self._sides.new.settings_for(path)
        forced = (*settings.flags.forced_includes, *settings.flags.macro_includes)
        return path in map(settings.workspace.real_path, forced)

    def _declared_in(self, pair: Pair) -> Iterator[Pair]:
        sides = self._sides
        yield from map(sides.pair_of_old, sides.old.inventory(pair.old).entries_declared_in(pair.old))
        yield from map(sides.pair, sides.new.inventory(pair.new).entries_declared_in(pair.new))

    def _included_by(self, pair: Pair) -> Iterator[Pair]:
        if self._is_source(pair):
            yield from map(self._sides.pair_of_old, _headers(self._sides.old, pair.old))
            yield from map(self._sides.pair, _headers(self._sides.new, pair.new))

    def _entries(self) -> Iterator[Pair]:
        """From the top down, so that what only a test or the host includes may still be an entry file."""
        includes = self._includes
        pending = set(filter(self._is_source, includes))
        tops = set(filter(self._is_declared, pending))
        while pending:
            included = {header for pair in pending for header in includes[pair] if header != pair}
            tops = tops | (pending - included) or {min(pending)}
            entries = list(filter(self._is_for_chips, tops))
            yield from entries
            pending -= tops | _closure(entries, includes)
            tops = set()

    def _is_declared(self, pair: Pair) -> bool:
        return any(side.inventory(path).is_declared(path) for side, path in self._sides.having(pair))

    def _is_for_chips(self, pair: Pair) -> bool:
        return any(side.inventory(path).is_for_chips(path) for side, path in self._sides.having(pair))


def _located(path: str, sides: Sides) -> str:
    """A path starts at the working directory or, where two folders are compared, at these."""
    roots = () if sides.old.root == sides.new.root else (sides.new.root, sides.old.root)
    for start in (*roots, ""):
        for side in (sides.new, sides.old):
            if side.workspace.exists(located := os.path.join(start, path)):
                if not _meets_a_root(Path(side.workspace.absolute(located)), sides):
                    raise ArchppError(f"{path} lies outside what is compared")
                return side.workspace.real_path(located)
    raise ArchppError(f"{path} exists on neither side")


def _meets_a_root(path: Path, sides: Sides) -> bool:
    """Nothing ever differs at another path, so a gate that named it would always pass."""
    spellings = path, Path(sides.new.workspace.real_path(path))
    roots = Path(sides.old.root), Path(sides.new.root)
    return any(each.is_relative_to(root) or root.is_relative_to(each) for each in spellings for root in roots)


def _headers(side: Side, path: str) -> Iterator[str]:
    session = side.session(path)
    return filter(
        None, (resolved(spelling, path, session) for spelling in spellings_in(path, side.workspace))
    )


def _closure(pairs: Iterable[Pair], includes: _Includes) -> set[Pair]:
    seen = set(pairs)
    waiting = list(seen)
    while waiting:
        unseen = includes.get(waiting.pop(), set()) - seen
        seen |= unseen
        waiting += unseen
    return seen
