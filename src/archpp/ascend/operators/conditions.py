"""The names that a kernel's conditions can read. Rows that agree on them compile the same lines."""

from collections.abc import Iterable

from archpp.ascend.macros import OPERAND_PREFIXES
from archpp.ascend.tiling import vocabulary
from archpp.ascend.tiling.files import KernelFiles


class ConditionNames:
    def __init__(self, files: KernelFiles, also: Iterable[str] = ()) -> None:
        """`also` has names to count among them, for whoever wants to see their values."""
        self.names = set(also)
        found = set().union(*(summary.condition_words for summary in files.summaries))
        while found:
            self.names |= found
            bodies = (body.words for name in found for body in files.definitions.get(name, ()))
            found = set().union(*bodies) - self.names
        self._pasted = tuple(self.names.intersection(OPERAND_PREFIXES))

    def __contains__(self, name: object) -> bool:
        if name in vocabulary.KEY_NAMES:
            return not self.names.isdisjoint(vocabulary.KEY_NAMES | vocabulary.TESTS)
        return name in self.names or str(name).startswith(self._pasted)
