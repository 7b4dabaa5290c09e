"""All that rules may know of one file. What is costly is worked out when a rule first asks."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from archpp.ascend.targets import HOST
from archpp.check.conditionals import Conditionals
from archpp.engine.facts import Call, TextPolicy, Unit
from archpp.project.problems import EVERY_TARGET
from archpp.project.session import Session

T = TypeVar("T")


class CheckedFile:
    def __init__(self, path: str, session: Session, policy: TextPolicy) -> None:
        self.path = path
        self.session = session
        self.settings = session.settings
        self.matrix = session.matrix
        self.unit: Unit = session.run(path, policy)
        self.source = self.unit.source
        self._policy = policy
        self._derived: dict[Callable[[CheckedFile], Any], Any] = {}

    @cached_property
    def words(self) -> set[str]:
        """Every name in the file, so that a rule can tell at once that it has nothing to do."""
        return self.source.words()

    @cached_property
    def conditionals(self) -> Conditionals:
        return Conditionals(self.source)

    @cached_property
    def rehearsal(self) -> Unit:
        """The facts of the branches that no target takes but some other build might, seen from one target."""
        branches = {branch for branch in self.conditionals.live if not self.unit.taken.get(branch)}
        devices = self.matrix.where(lambda target: target.arch != HOST) or self.matrix.all
        return self.session.preprocessor(self.path).rehearse(
            self.unit, branches, self._policy, devices & -devices
        )

    def calls(self, names: Collection[str]) -> list[Call]:
        """The calls of watched macros, in every branch that can be reached."""
        rehearsed = [replace(call, mask=EVERY_TARGET) for call in self.rehearsal.calls]
        return [call for call in (*self.unit.calls, *rehearsed) if call.macro.name in names]

    def derived(self, analysis: Callable[["CheckedFile"], T]) -> T:
        """The result of an analysis that several rules share, computed once."""
        if analysis not in self._derived:
            self._derived[analysis] = analysis(self)
        result: T = self._derived[analysis]
        return result
