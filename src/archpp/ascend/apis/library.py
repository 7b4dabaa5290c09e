"""The index, as the targets of one session see it."""

from collections import defaultdict
from collections.abc import Callable

from archpp.ascend.apis.index import UNRESOLVED, Index, Name
from archpp.engine.masks import union
from archpp.targets.matrix import Matrix
from archpp.targets.target import DEVICE, Target

NO_UBUF = "no-ubuf"
_INDEXED_MODES = (DEVICE, NO_UBUF, "precompile")
"""Those in which the SDK has the functions that it has on the device."""


def masks_by(matrix: Matrix, key: Callable[[Target], str]) -> dict[str, int]:
    masks: dict[str, int] = defaultdict(int)
    for bit, target in enumerate(matrix.targets):
        masks[key(target)] |= 1 << bit
    return dict(masks)


class SdkLibrary:
    """A `Library`. It does not speak for the host, chips newer than the SDK, or modes that change the SDK."""

    def __init__(self, index: Index, matrix: Matrix) -> None:
        self.index = index
        indexed = matrix.where(
            lambda target: target.mode in _INDEXED_MODES and target.arch not in index.newer_chips
        )
        by_core = masks_by(matrix, lambda target: target.core)
        self._targets = [by_core.get(core, 0) & indexed for core in index.cores]
        self.covered = union(self._targets)

    def targets(self, cores: int) -> int:
        return union(targets for bit, targets in enumerate(self._targets) if cores >> bit & 1)

    def cores(self, mask: int) -> int:
        return sum(1 << bit for bit, targets in enumerate(self._targets) if targets & mask)

    def knows(self, name: str) -> bool:
        """Whether any chip has it, even one that is not among the targets."""
        return name in self.index.presumed or bool(self._in_namespaces(name))

    def declared_on(self, name: str) -> int:
        return self.targets(union(each.mask for each in self._in_namespaces(name)))

    def undefined_on(self, name: str) -> int:
        """Where a function that is declared for some chips only has no definition."""
        overloads = [each for named in self._in_namespaces(name) for each in named.overloads]
        declared = union(each.mask for each in overloads)
        defined = union(each.mask for each in overloads if each.is_defined)
        return self.targets(declared & ~defined) if declared != union(self.index.chips.values()) else 0

    def presumed_on(self, name: str) -> int:
        return self.targets(self.index.presumed.get(name, 0))

    def members(self, class_name: str) -> frozenset[str] | None:
        index = self.index
        scopes = [index.at(path) for path in index.scopes_behind(class_name)]
        if any(path == UNRESOLVED for each in scopes for _, path in each.sources):
            return None
        classes = [each.members for each in scopes if each.members is not None]
        return frozenset(member for members in classes for member in members) if classes else None

    def included_on(self, real_path: str) -> int:
        return self.targets(self.index.files.get(real_path, 0))

    def _in_namespaces(self, name: str) -> list[Name]:
        return [each for each in self.index.named(name).values() if not each.is_member]
