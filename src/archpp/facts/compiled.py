"""The facts about compiling one file: what to give clang, and what came of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from archpp.compiler.unit import Compiled, CompileUnit
from archpp.diagnostics.finding import Defines
from archpp.diagnostics.problem import Problem


class StrictMode(NamedTuple):
    """A macro that only some real builds of a unit have. An error that needs it is a warning."""

    macro: str
    wording: str
    """How the message of such an error begins."""


@dataclass(frozen=True)
class TargetUnit:
    """A translation unit, and the targets that all get its tokens."""

    unit: CompileUnit
    mask: int
    keys: tuple[str, ...] = ()
    """What a message calls each of the unit's entries, such as `key 3`. Empty if there is no choice."""
    lacks_headers: bool = False
    """If so it gives no errors, and is compiled only for its calls. The platform lists the skip."""
    rows: tuple[Defines, ...] = ()
    """Where its targets have other units too: the macros, with their values, that mark its own builds."""
    is_sample: bool = False
    """Whether its chip has too many builds, so that only some are compiled. The platform lists the skip."""
    compiled: Compiled | None = None
    """The result, if the platform needed it to choose further units."""


@dataclass(frozen=True)
class Units:
    """How a platform has a file compiled. With no `wanted` targets the file is no kernel."""

    units: tuple[TargetUnit, ...] = ()
    wanted: int = 0
    """The targets that the kernel is built for, whether or not a unit could be made for them."""
    derived: frozenset[str] = frozenset()
    """Paths of the texts that guess at the compiler's declarations. An error that cites one is ours."""
    guessed_types: str = ""
    """A regular expression for a message about the types in those texts. Such an error is ours too."""
    strict_mode: StrictMode | None = None
    spellings: tuple[tuple[str, str], ...] = ()
    """Regular expressions for clang's words, each with the source's word: (`_Float16`, `half`)."""
    declares: Callable[[str], bool] = lambda name: False
    """Whether the SDK declares a name anywhere, for any chip. It is asked only about undeclared names."""


@dataclass(frozen=True)
class CompiledUnit:
    """A unit that clang came to the end of, with or without errors."""

    source: TargetUnit
    compiled: Compiled


@dataclass(frozen=True)
class LackingName:
    """A use that clang found no declaration, overload or body for. The SDK may have it on another chip."""

    name: str
    """With the qualifiers that clang gives it."""
    problem: Problem


@dataclass(frozen=True)
class CompilerFacts:
    """The errors that count, sorted by the rule that reports them."""

    needs_compiler: ClassVar[bool] = True

    undeclared: tuple[Problem, ...] = ()
    syntax: tuple[Problem, ...] = ()
    missing_returns: tuple[Problem, ...] = ()
    other_errors: tuple[Problem, ...] = ()
    units: tuple[CompiledUnit, ...] = ()
    lacking: tuple[LackingName, ...] = ()
    """Whether or not their errors count."""


@dataclass(frozen=True)
class UnbuiltBranches:
    """The errors in a kernel's branches for chips that it is not built for."""

    needs_compiler: ClassVar[bool] = True

    undeclared: tuple[Problem, ...] = ()
    syntax: tuple[Problem, ...] = ()
