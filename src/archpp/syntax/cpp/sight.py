"""What could declare a name besides the text that was parsed."""

import re
from functools import cached_property

from archpp.syntax.cpp import standard
from archpp.syntax.cpp.program import Program
from archpp.targets.language import Language, Library


class Sight:
    def __init__(self, program: Program, library: Library | None, is_whole_unit: bool) -> None:
        """A header is no whole unit: its includer may declare anything before it."""
        language = program.language
        self.library = library
        self.is_whole_unit = is_whole_unit
        self._program = program
        self._is_predeclared = re.compile(f"{language.predeclared}|{language.declaring_macros}").fullmatch
        self._is_generated = re.compile(language.generated_headers).fullmatch

    def supplies(self, name: str) -> bool:
        """Whether the compiler, the build or the SDK has a name, on any target."""
        if standard.is_reserved(name) or self._is_predeclared(name):
            return True
        library = self.library
        return bool(library and (library.declared_on(name) | library.presumed_on(name)) & library.covered)

    def unread(self, mask: int) -> set[str]:
        """The headers that some of the targets include, and that were not found."""
        missing = {each.spelling for each in self._program.unit.unresolved if each.mask & mask}
        return {
            each for each in missing if not (standard.is_standard_header(each) or self._is_generated(each))
        }

    def lacks_sdk(self, mask: int) -> bool:
        """Whether the targets may use an SDK whose names are not known."""
        is_used = any(each.toolkit and each.mask & mask for each in self._program.unit.includes)
        return (is_used or not self.is_whole_unit) and not (self.library and self.library.covered & mask)

    def sees_all(self, mask: int) -> bool:
        """Whether all was read that the targets could get a name from, bar the standard library."""
        program = self._program
        is_closed = self.is_whole_unit and not standard.has_implicit_headers(program.unit.source.real_path)
        return is_closed and not (self.unread(mask) or self.lacks_sdk(mask) or program.open_scopes(mask))

    @cached_property
    def has_lower_case_names(self) -> bool:
        """Whether intrinsics or a standard header supply functions and types that nothing lists."""
        includes = self._program.unit.includes
        return self._program.language != Language() or any(not each.real_path for each in includes)

    @cached_property
    def has_generated_types(self) -> bool:
        """A build that has an SDK may put its own headers in front of a kernel."""
        return bool(self._program.entries) or any(each.toolkit for each in self._program.unit.includes)
