"""The names that the files of a tree include, in any branch, found without preprocessing.

The scan may list too much, and never too little: a file that it does not list for a name cannot include that
name, unless macros supply it. A commit hook cannot afford to read a large tree, so the names are kept on disk
with each file's stamp.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import filterfalse
from typing import NamedTuple

from archpp.engine.dialect import Dialect
from archpp.engine.includes import parse_include
from archpp.engine.limits import FILE_BYTES, LimitExceeded
from archpp.engine.scanner import INCLUDES
from archpp.engine.source import Source, source_text
from archpp.project.config import Configs
from archpp.project.discovery import entries_below, find_sources
from archpp.project.patterns import folders_above
from archpp.targets.build import Flags
from archpp.workspace.cache import Cache
from archpp.workspace.git import tracked_files
from archpp.workspace.workspace import Workspace, decode

COMPUTED = ""
"""The spelling of an include whose name macros supply."""

_INCLUDE_WORD = re.compile(rb'i(?:nclude|mport)[ \t]*("[^"\r\n\0]+"|<[^>\r\n\0]+>)?')
_MOST_BLANKS = 16
"""The most blanks between `#` and `include` in a plain include."""
_HAS_INCLUDE = re.compile(r'__has_include(?:_next)?\s*\(\s*("[^"\n]+"|<[^>\n]+>|)')
_SPLICE = re.compile(rb"\\[ \t]*\r?\n")
_SHARE_WORTH_SAVING = 0.01
"""The scan is saved only if more than this share of the files was read again."""


def spellings_in(path: str, workspace: Workspace) -> list[str]:
    """The names that a file includes, each with its quotes or angle brackets."""
    with suppress(OSError, LimitExceeded):  # A check of the file, or of its includer, reports this.
        data = workspace.read(path, FILE_BYTES + 1) if workspace.is_file(path) else b""
        if (plain := _plain_spellings(_SPLICE.sub(b"", data))) is not None:
            return plain
        return list(_exact_spellings(Source(path, source_text(data), Dialect())))
    return []


def _plain_spellings(text: bytes) -> list[str] | None:
    """The names in plain `#include` lines. None if the text may include a file in any other way."""
    spellings = []
    for word in _INCLUDE_WORD.finditer(text):
        before = text[max(word.start() - _MOST_BLANKS, 0) : word.start()].rstrip(b" \t\f\v")
        if word[1] and before.endswith(b"#"):
            spellings.append(decode(word[1]))
        elif not before or before.endswith((b"#", b"%:", b"*/", b"__has_")):
            return None
    return spellings


def _exact_spellings(source: Source) -> Iterator[str]:
    for directive in source.directives:
        if directive.kind in INCLUDES:
            spelling = source.parse(directive, parse_include)[1]
            # `#include_next` never looks beside its file, whatever its quotes.
            yield f"<{spelling[1:-1]}>" if spelling and directive.kind == "include_next" else spelling
        yield from _HAS_INCLUDE.findall(source.text, directive.body, directive.end)


class _Listing(NamedTuple):
    """Absolute paths below a root."""

    sources: list[str]
    """The files that a check of the root takes."""
    examples: list[str]
    """One of the sources for each distinct set of settings."""
    files: list[str]
    """The other files."""
    links: list[str]
    closed: list[str]
    """The folders that were not listed, since they hold no source and nothing that git tracks."""


class Scan:
    """The sources below a root, and every other file whose name one of the scanned files includes.

    Those others may be excluded, ignored, have any suffix, or lie outside the root. A folder that is ignored
    or linked may be huge, so it is listed only if an include or a flag names it.
    """

    def __init__(
        self, root: str, configs: Configs, sources: Iterable[str], flags: Iterable[Flags], part: str = ""
    ) -> None:
        """`sources` and `flags` are those of a compilation database, or others besides the root's own.

        With `part`, only the root's sources that have that text in their path count as its own.
        """
        self._root = root
        self._workspace = workspace = configs.given.workspace
        cache = Cache(workspace, configs.given.cache)
        listing = _kept_listing(root, configs, cache)
        self.sources = {*(path for path in listing.sources if part in path), *sources}
        self.settings = list(map(configs.settings_for, listing.examples))
        self.links: dict[str, list[str]] = {}
        """The links that lead to each real path."""
        self._includers: dict[str, list[str]] = {}
        self._spellings: dict[str, list[str]] = {}
        """The spellings, by the file name that they end in."""
        self._named: set[str] = set()
        """Each part of each spelling."""
        self._unnamed: dict[str, list[str]] = {}
        """The files and folders that no include has named yet, by name."""
        self._waiting = list(self.sources)
        self._opened = {root}
        for path in listing.links:
            self._add_link(path)
        for path in (
            *filterfalse(self.sources.__contains__, listing.sources),
            *listing.files,
            *listing.closed,
        ):
            self._offer(path)
        all_flags = {*flags, *(each.flags for each in self.settings)}
        self.forced = {name for each in all_flags for name in forced_names(each)}
        """The file names of the forced includes."""
        self._follow_flags(all_flags, listing.closed)
        self._read_all(cache)

    def mentions(self, name: str) -> Iterator[tuple[str, str]]:
        """Each file and spelling that ends in a file name, or that is `COMPUTED`."""
        for spelling in self._spellings.get(name, ()):
            yield from ((path, spelling) for path in self._includers[spelling])

    def _follow_flags(self, flags: Iterable[Flags], closed: Iterable[str]) -> None:
        """Queue the search folders and forced includes. Through them, the SDK can include project files."""
        folders = [path for each in self.settings for path in each.include_aliases.values()]
        for each in flags:
            folders += (*each.quote_dirs, *each.include_dirs, *each.system_dirs)
            for path in (*each.forced_includes, *each.macro_includes):
                self._follow(f'"{path}"')
                self._waiting.append(self._workspace.real_path(path))
        if folders:
            folders += filter(None, (each.sdk_directory for each in self.settings))
        unlisted = tuple(os.path.join(path, "") for path in closed)
        for folder in {os.path.join(self._workspace.real_path(path), "") for path in set(folders)}:
            if folder.startswith(unlisted) or not self._is_inside(folder):
                self._waiting.append(os.path.normpath(folder))

    def _read_all(self, cache: Cache) -> None:
        key = f"includes below {self._root}"
        kept: dict[str, str] = cache.get(key) or {}
        scanned: dict[str, str] = {}
        """By path: a line with the file's stamp, and one for each spelling."""
        read = 0
        while self._waiting:
            if (path := self._waiting.pop()) in scanned:
                continue
            if path not in self.sources and self._workspace.is_folder(path):
                self._open(path)
                continue
            stamp, entry = self._workspace.stamp(path), kept.get(path, "")
            if not stamp or not entry.startswith(f"{stamp}\n"):
                entry = f"{stamp}\n" + "".join(f"{each}\n" for each in self._spellings_of(path))
                read += 1
            scanned[path] = entry
            for spelling in entry.split("\n")[1:-1]:
                if spelling not in self._includers:
                    self._follow(spelling)
                self._includers[spelling].append(path)
        if read > len(scanned) * _SHARE_WORTH_SAVING:
            cache.put(key, scanned)

    def _spellings_of(self, path: str) -> Iterator[str]:
        """The spellings in a file. One that leads out of the root is also given as an absolute path."""
        for spelling in spellings_in(path, self._workspace):
            yield spelling
            if spelling.startswith('"..'):
                target = os.path.normpath(os.path.join(os.path.dirname(path), spelling[1:-1]))
                if not self._is_inside(target):
                    yield f'"{target}"'

    def _follow(self, spelling: str) -> None:
        """Queue whatever a spelling may lead to, or through."""
        parts = spelling[1:-1].split("/")
        self._includers.setdefault(spelling, [])
        self._spellings.setdefault(parts[-1], []).append(spelling)
        self._named.update(parts)
        for part in parts:
            self._waiting += self._unnamed.pop(part, ())
        if os.path.isabs(spelling[1:-1]) and self._workspace.is_file(spelling[1:-1]):
            self._waiting.append(self._workspace.settled_path(spelling[1:-1]))

    def _offer(self, path: str) -> None:
        name = path.rpartition(os.sep)[2]
        (self._waiting if name in self._named else self._unnamed.setdefault(name, [])).append(path)

    def _add_link(self, path: str) -> None:
        self.links.setdefault(self._workspace.real_path(path), []).append(path)
        self._offer(path)

    def _open(self, folder: str) -> None:
        if (folder := self._workspace.real_path(folder)) not in self._opened:
            self._opened.add(folder)
            for entry in entries_below(folder, self._workspace, lambda inner: inner not in self._opened):
                (self._offer if entry.is_file else self._add_link)(entry.path)

    def _is_inside(self, path: str) -> bool:
        return path.startswith(os.path.join(self._root, ""))


def forced_names(flags: Flags) -> set[str]:
    return set(map(os.path.basename, (*flags.forced_includes, *flags.macro_includes)))


def _kept_listing(root: str, configs: Configs, cache: Cache) -> _Listing:
    tracked = tracked_files(configs.given.workspace, root)
    key = "\0".join(
        (f"files below {root} by {configs.named} from {configs.given.workspace.directory}", *tracked)
    )
    # Each archpp.toml is read anew, so that the cache knows that the result rests on it.
    return _Listing(*cache.remember(key, lambda: _list(root, tracked, Configs(configs.given, configs.named))))


def _list(root: str, tracked: list[str], configs: Configs) -> _Listing:
    workspace = configs.given.workspace
    sources = list(map(workspace.absolute, find_sources([root], configs.given, governing=configs.above)))
    with workspace.recording() as searches:
        examples = {id(configs.settings_for(path)): path for path in sources}
    # The listings of the folders already show a new archpp.toml, and are far fewer to check again.
    searches.answers.clear()
    listing, taken = _Listing(sources, list(examples.values()), [], [], []), set(sources)
    occupied = folders_above((*sources, *tracked))
    for entry in entries_below(root, workspace, lambda folder: folder in occupied or not tracked):
        if not entry.is_file:
            (listing.closed if entry.is_folder else listing.links).append(entry.path)
        elif entry.path not in taken:
            listing.files.append(entry.path)
    return listing
