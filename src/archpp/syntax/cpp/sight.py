"""What could declare a name besides the text that was parsed."""

import re
from functools import cached_property

from archpp.syntax.cpp import standard
from archpp.syntax.cpp.program import Program
from archpp.targets.language import Language, Library


class Sight:
    def __init__(self, program: Program, library: Library | None, is_whole_unit: bool) -> None:
        """A header is no whole unit: its includer may declare anything before it."""
        self.library = library
        self.is_whole_unit = is_whole_unit
        self._program = program
        self._is_predeclared = re.compile(program.language.predeclared).fullmatch

    def supplies(self, name: str) -> bool:
        """Whether the compiler, the build or the SDK has a name, on any target."""
        if standard.is_reserved(name) or self._is_predeclared(name):
            return True
        library = self.library
        return bool(library and (library.declared_on(name) | library.presumed_on(name)) & library.covered)

    def unread(self, mask: int) -> set[str]:
        """The headers that some of the targets include, and whose names are not known."""
        uncovered = mask & ~(self.library.covered if self.library else 0)
        includes = (each for each in self._program.unit.includes if each.mask & mask)
        unknown = (each for each in includes if not each.real_path or (each.toolkit and uncovered == mask))
        return {each.spelling for each in unknown if not standard.is_standard_header(each.spelling)}

    def sees_all(self, mask: int) -> bool:
        """Whether all was read that the targets could get a name from, bar the standard library."""
        program = self._program
        is_closed = self.is_whole_unit and not standard.has_implicit_headers(program.unit.source.real_path)
        return is_closed and not self.unread(mask) and not program.open_scopes(mask)

    @cached_property
    def has_lower_case_names(self) -> bool:
        """Whether intrinsics or a standard header supply functions and types that nothing lists."""
        includes = self._program.unit.includes
        return self._program.language != Language() or any(not each.real_path for each in includes)

    @cached_property
    def has_generated_types(self) -> bool:
        """A build that has an SDK may put its own headers in front of a kernel."""
        return bool(self._program.entries) or any(each.toolkit for each in self._program.unit.includes)
