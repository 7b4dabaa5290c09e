"""What the generic layers need to know of a family of chips. The defaults are those of knowing nothing."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from archpp.engine.facts import Span
from archpp.engine.includes import SearchDir
from archpp.engine.source import Source
from archpp.errors import ArchppError
from archpp.targets.language import Language
from archpp.targets.matrix import Matrix
from archpp.targets.target import DEVICE, MacroFlags, Target
from archpp.workspace.workspace import Workspace


class UnknownTargetError(ArchppError):
    """A name that stands for no known chip."""


@dataclass(frozen=True)
class Choice:
    """Of targets, in the user's spelling."""

    arches: tuple[str, ...]
    modes: tuple[str, ...]
    vary: tuple[str, ...]
    macros: MacroFlags
    """The `-D` and `-U` of macros that some target predefines."""
    default_modes: tuple[str, ...]


@dataclass(frozen=True)
class Sdk:
    search_path: tuple[SearchDir, ...] = ()
    overlay: dict[str, str] = field(default_factory=dict)
    """Headers that exist only in memory."""
    headers: tuple[str, ...] = ()
    """The includes, with their brackets, that bring its macros."""


@dataclass(frozen=True)
class Platform(ABC):
    name: ClassVar[str]
    config_table: ClassVar[str]
    """The table of archpp.toml that describes its targets."""
    rule_package: ClassVar[str | None] = None
    """Its own rules, which are imported only when a command runs rules."""
    modes: ClassVar[tuple[str, ...]] = (DEVICE,)
    """Those that `check` reads when none is named."""
    language: ClassVar[Language] = Language()
    sdk_variable: ClassVar[str | None] = None
    """The environment variable that names its SDK."""
    arch_macro: ClassVar[str | None] = None
    """A `-D` of this macro chooses a chip, as `--arch` does."""
    log_macros: ClassVar[Mapping[str, int]] = {}
    """Its printf-like macros, with the position of the format, from 1."""
    run_time_variables: ClassVar[tuple[str, ...]] = ()
    """Those that its macros expand to, and that are constants only on some targets."""
    condition_macros: ClassVar[tuple[str, ...]] = ()
    """Macros that expand alike on all targets, but whose value tells them apart."""

    # Targets

    def matrix(
        self,
        arches: Sequence[str],
        modes: Sequence[str],
        vary: Sequence[str],
        macros: MacroFlags,
        default_modes: Sequence[str] = (DEVICE,),
    ) -> Matrix:
        """The targets for users' spellings. No architectures means all, none of them wanted."""
        choosing = tuple(flag for flag in macros if flag[0] in self.target_macros)
        choice = Choice(tuple(arches), tuple(modes), tuple(vary), choosing, tuple(default_modes))
        if choice not in self._matrices:
            self._matrices[choice] = self._make_matrix(choice)
        return self._matrices[choice]

    @abstractmethod
    def _make_matrix(self, choice: Choice) -> Matrix: ...

    @cached_property
    def _matrices(self) -> dict[Choice, Matrix]:
        """A compilation database asks for the same few, thousands of times."""
        return {}

    @abstractmethod
    def arch_names(self) -> Iterable[str]:
        """Every spelling that `--arch` takes."""

    # Macros

    @property
    @abstractmethod
    def target_macros(self) -> Set[str]:
        """The macros that some target predefines."""

    @property
    def mode_macros(self) -> Set[str]:
        return frozenset()

    def given_macros(self, macros: MacroFlags) -> MacroFlags:
        """The user's `-D` and `-U`, as every target gets them."""
        return macros

    def macro_hints(self, macros: MacroFlags, vary: Sequence[str]) -> list[str]:
        """What seems mistaken in the user's `-D` and `--vary`."""
        return []

    def named_numbers(self) -> Mapping[str, str]:
        """The SDK's macros that stand for the same number in every build."""
        return {}

    def is_arch_macro(self, name: str) -> bool:
        """Whether testing it is asking which chip this is."""
        return name in self.target_macros

    def is_build_macro(self, name: str) -> bool:
        """Whether it comes from the build, so that no header defines or undefines it."""
        return name in self.target_macros

    def is_operand_macro(self, name: str) -> bool:
        """Whether a build passes it to describe a kernel's data."""
        return False

    def is_foreign_macro(self, name: str, target: Target) -> bool:
        """Whether only other chips can have it, although no target here predefines it."""
        return False

    def uncertain_macros(self, target: Target) -> Mapping[str, Sequence[int]]:
        """The macros whose value on a target is a guess, each with the values that it may have."""
        return {}

    # Headers

    def open_sdk(self, directory: str, workspace: Workspace) -> Sdk:
        return Sdk((SearchDir(directory, toolkit=True),))

    def stand_in(self) -> Sdk:
        """The headers that take the SDK's place when none is given."""
        return Sdk()

    def may_declare_constants(self, source: Source, start: int, end: int) -> bool:
        """Picks the stretches of headers that `constants` needs."""
        return False

    def constants(self, spans: Iterable[Span], target: int) -> dict[str, int]:
        """The C++ constants that its macros expand to, as the headers in use declare them for a target."""
        return {}
