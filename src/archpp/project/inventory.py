"""What a project compiles for its chips, and into what. The defaults are those of knowing nothing."""

from collections.abc import Iterable, Mapping

from archpp.project.session import Session
from archpp.targets.build import Build

Rows = Mapping[str, Iterable[str]]
"""By architecture: the combinations of operands that an entry file is built for, in words."""
Keys = Mapping[str, Mapping[int, str] | None]
"""By architecture: each tiling key with its kernel type, or None if there are too many to list."""


class Inventory:
    def __init__(self, session: Session) -> None:
        self.session = session

    def entries_declared_in(self, path: str) -> Iterable[str]:
        """The entry files whose builds a file has a say in without being included, by real path."""
        return ()

    def is_declared(self, path: str) -> bool:
        """Whether the project says that a file is an entry file, although others may include it too."""
        return False

    def is_for_chips(self, path: str) -> bool:
        """False for a file that is known to be compiled for no chip, unless another includes it."""
        return True

    def rows(self, build: Build) -> Rows:
        return {}

    def keys(self, build: Build) -> Keys:
        return {}
