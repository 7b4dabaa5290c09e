"""What the judgement of clang's errors needs to know of the project."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from archpp.engine import limits
from archpp.engine.limits import LimitExceeded
from archpp.engine.source import Place, Source
from archpp.facts.compiled import Units
from archpp.facts.file import FileFacts
from archpp.project.discovery import is_source
from archpp.project.session import Session
from archpp.syntax.cpp.variables import declarations_of
from archpp.workspace.workspace import encode


class Project:
    """As the units of one file see it."""

    def __init__(self, file: FileFacts, session: Session, units: Units) -> None:
        self._file, self._session, self._units = file, session, units
        self.known_names = file.settings.known_names
        self._declared: dict[str, bool] = {}

    def owns(self, place: Place) -> bool:
        return place.source.real_path in self._own_paths

    def is_checked_apart(self, place: Place) -> bool:
        """Whether a place is in a header that the preprocessor's rules report on by themselves."""
        return place.source is not self._file.source and self._file.is_asked(place)

    def is_standard(self, place: Place) -> bool:
        folders = map(self._session.workspace.real_path, self._session.compiler.standard_folders)
        return place.source.real_path.startswith(tuple(os.path.join(folder, "") for folder in folders))

    def is_build_macro(self, name: str) -> bool:
        """Whether a real build may pass a name with `-D`."""
        macros, known = self._file.platform.macros, self._file.settings.known_macros
        return name in macros.of_operands or name in macros.of_build or name in known

    def declares(self, name: str) -> bool:
        """In any branch of the file, of its headers, or of a file beside one of them."""
        if name not in self._declared:
            self._declared[name] = any(
                name in self._file.conditionals_of(source).changed_at
                or any(True for _ in declarations_of(name, source, self._file.platform.language))
                for source in self._sources_holding(encode(name))
            )
        return self._declared[name]

    @cached_property
    def _own_paths(self) -> set[str]:
        includes = (each for source in self._units.units for each in source.unit.includes)
        own = {each.real_path for each in includes if each.real_path and not each.toolkit}
        return own | {self._file.source.real_path}

    def _sources_holding(self, word: bytes) -> Iterator[Source]:
        workspace = self._session.workspace
        for folder in dict.fromkeys(os.path.dirname(each.real_path) for each in self._file.project_sources):
            with suppress(OSError):
                for entry in workspace.entries(folder):
                    with suppress(OSError, LimitExceeded):
                        is_code = entry.is_file and is_source(entry.name, self._session.settings)
                        if is_code and word in workspace.read_real(entry.path, limits.FILE_BYTES):
                            yield self._session.sources.load(entry.path, self._file.source.dialect)
