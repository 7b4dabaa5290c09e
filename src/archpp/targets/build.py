"""One way in which a file is compiled."""

from dataclasses import dataclass

from archpp.targets.flags import Flags
from archpp.targets.matrix import Matrix

UNIT_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".asc", ".cce", ".cu")


def is_unit(path: str) -> bool:
    """Whether a compiler takes it by itself, as it does not a header."""
    return path.lower().endswith(UNIT_SUFFIXES)


@dataclass(frozen=True)
class Build:
    """Ways that differ only in macros are one build: each is a target, with its own `defines`."""

    path: str
    """The entry file."""
    flags: Flags
    matrix: Matrix
