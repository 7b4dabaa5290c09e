"""What could declare a name besides the text that was parsed."""

import re
from collections.abc import Iterable
from functools import cached_property

from archpp.syntax.cpp import standard
from archpp.syntax.cpp.declarators import Path
from archpp.syntax.cpp.program import Program
from archpp.targets.language import Language


class Surroundings:
    def __init__(self, program: Program, is_whole_unit: bool, is_within_sdk: bool, is_shallow: bool) -> None:
        """A header is no whole unit: its includer may declare anything before it.

        `is_shallow` says that the program holds none of the headers that the file includes.
        """
        self._is_shallow = is_shallow
        language = program.language
        self.is_whole_unit = is_whole_unit
        self.is_within_sdk = is_within_sdk
        self._program = program
        self._library = program.library
        self._is_predeclared = re.compile(language.predeclared).fullmatch
        self._is_generated = re.compile(language.generated_headers).fullmatch
        self._supplied: dict[str, bool] = {}

    def supplies(self, name: str) -> bool:
        """Whether the compiler, the build or the SDK has a name. On which targets is another rule's job."""
        if name not in self._supplied:
            is_built_in = standard.is_reserved(name) or self._is_predeclared(name)
            self._supplied[name] = bool(is_built_in) or self._is_in_library(name)
        return self._supplied[name]

    def _is_in_library(self, name: str) -> bool:
        """The SDK's own use of a name proves nothing when the SDK is what is being judged."""
        if not (library := self._library):
            return False
        if self.is_within_sdk:
            return not self._program.unit.mask & ~library.declared_on(name)
        return library.knows(name)

    def unread(self, mask: int) -> set[str]:
        """The headers that some of the targets include, and that were not read."""
        includes = (each for each in self._program.unit.includes if each.mask & mask)
        missing = {each.spelling for each in includes if self._is_shallow or not each.real_path}
        return {
            each for each in missing if not (standard.is_standard_header(each) or self._is_generated(each))
        }

    def lacks_sdk(self, mask: int) -> bool:
        """Whether the targets may use an SDK whose names are not known."""
        is_used = any(each.toolkit and each.mask & mask for each in self._program.unit.includes)
        return (is_used or not self.is_whole_unit) and not (self._library and self._library.covered & mask)

    def sees_all(self, mask: int) -> bool:
        """Whether all was read that the targets could get a name from, bar the standard library."""
        program = self._program
        is_closed = self.is_whole_unit and not standard.has_implicit_headers(program.unit.source.real_path)
        return is_closed and not (self.unread(mask) or self.lacks_sdk(mask) or program.open_scopes(mask))

    @cached_property
    def is_vendor_code(self) -> bool:
        """If so, its compiler has intrinsics, and its build may put generated structs in front of it."""
        program = self._program
        if self.is_within_sdk or any(each.toolkit for each in program.unit.includes):
            return True
        return any(re.search(program.language.keywords, each.text) for each in program.variants)

    @cached_property
    def has_lower_case_names(self) -> bool:
        """Whether intrinsics or a standard header supply functions and types that nothing lists."""
        return self._program.language != Language() or bool(self._program.unit.unresolved)

    def has_lower_case_names_in(self, scopes: Iterable[Path]) -> bool:
        """A standard header adds nothing to a project's own namespace. Another header or a vendor may."""
        is_only_standard = self._program.language == Language() and not self.unread(self._program.unit.mask)
        is_own = all(scope[:1] not in ((), ("std",)) for scope in scopes)
        return self.has_lower_case_names and not (is_only_standard and is_own)
