"""What a platform adds to C++: its compiler's words, and the names that its SDK declares."""

from dataclasses import dataclass
from typing import Protocol

NEVER = r"(?!)"


@dataclass(frozen=True)
class Language:
    """The default is plain C++. Each string is a regular expression, for whole words where it names any."""

    keywords: str = NEVER
    """Words that the grammar does not know, and that no name depends on."""
    annotations: str = NEVER
    """Keywords that may take arguments in parentheses."""
    marks: str = NEVER
    """The same for what is no word, such as `[device]`."""
    entry_marker: str = NEVER
    """The keyword that makes a function a kernel's entry."""
    predeclared: str = NEVER
    """Names that the compiler or the build declares."""
    opaque: str = NEVER
    """Macros that are read as names. The build defines them, and each value would need its own parse."""
    generated_headers: str = NEVER
    """Includes, with their quotes, that the build generates and that hold nothing but structs."""
    sdk_namespaces: str = NEVER
    uncompiled_modes: tuple[str, ...] = ()
    """The build modes that only preprocess, and whose output need not be C++."""


class Library(Protocol):
    """The names of an SDK. Masks are over the targets of the session that it was made for."""

    @property
    def covered(self) -> int:
        """The targets that it speaks for."""

    def knows(self, name: str) -> bool:
        """Whether it declares or presumes a name for any chip at all, even one outside the session."""

    def declared_on(self, name: str) -> int:
        """Where any namespace has a function, type, variable, enumerator or namespace of this name."""

    def undefined_on(self, name: str) -> int:
        """Where a function that is declared for some chips only has no definition."""

    def presumed_on(self, name: str) -> int:
        """Where the SDK uses a name that it never declares, which must therefore be the compiler's."""

    def members(self, class_name: str) -> frozenset[str] | None:
        """Those of every class so named, inherited ones too. None if there is none, or a base is unknown."""

    def included_on(self, real_path: str) -> int:
        """The targets for which the SDK's public headers lead to one of its files."""
