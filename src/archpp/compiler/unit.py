"""What clang is asked to compile, and what it answers. All of it is plain data."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from archpp.compiler.call_graph import CallGraph, CallQuery
from archpp.engine.dialect import Dialect
from archpp.engine.facts import Include, Unit
from archpp.engine.scanner import Directive
from archpp.engine.source import Place

Macros = tuple[tuple[str, str | None], ...]
"""As `-D` and `-U` give them: (name with any parameters, body). No body means undefined."""
Texts = tuple[tuple[str, str], ...]
"""Files that exist only in memory: (absolute path, text). One hides a real file of the same path."""

GENERATED = "/archpp-generated"
"""A folder for such files. It is never looked for on disk."""
UNIT_TREE_BYTES = 150 * 2**20
"""The syntax tree to aim at where work is joined into one unit. It is well inside the limits of a compile."""


@dataclass(frozen=True)
class CompileUnit:
    """One translation unit. clang reads the prefix, the macros, the forced includes, `main`, the entries."""

    main: str
    """A real path, or the path of one of `texts`."""
    macros: Macros = ()
    folders: tuple[str, ...] = ()
    """Absolute. They are searched for the includes that `includes` does not settle, such as the SDK's own."""
    texts: Texts = ()
    includes: tuple[Include, ...] = ()
    """Those of the walk, for the targets of this unit. clang opens the same file for each resolved one."""
    forced: tuple[str, ...] = ()
    """Absolute paths of files to include before `main`."""
    prefix: "CompileUnit | None" = None
    """A header to precompile, and to share between units. Its macros, folders and texts hold here too."""
    entries: tuple[str, ...] = ()
    """Functions to instantiate, such as `run<1, float>`. Calls are followed from them."""
    query: CallQuery | None = None
    """What to learn about those calls."""
    dialect: Dialect = field(default_factory=Dialect)
    blanked: str = ""
    """A regular expression for code that is no C++, such as `[device]`. clang gets spaces in its place."""
    rewritten: tuple[tuple[str, str], ...] = ()
    """For the SDK's files only: regular expressions, each with a replacement no longer than a match."""
    to_rewrite: tuple[str, ...] = ()
    """Real paths of SDK files that `blanked` or `rewritten` match. Any other such costs a second run."""
    suggests_names: bool = False
    """Whether clang looks for a similar name to each undeclared one. It is slow, and trusts its guess."""
    is_probe: bool = False
    """Whether only its hard errors are wanted."""
    left_out: frozenset[Directive] = frozenset()
    """Branches that the unit does not take. An edit in one then costs no compile; see `other_branches`."""


def other_branches(walk: Unit, mask: int) -> frozenset[Directive]:
    """The branches that only other targets take, in the files within the walk's reach."""
    return frozenset(branch for branch, takers in walk.taken.items() if takers and not takers & mask)


class Location(NamedTuple):
    """A position in the text that clang was given. `Compiled.place` finds it in the source."""

    path: str
    line: int
    column: int


class Remark(NamedTuple):
    """A note of a diagnostic, such as a step of its instantiation or a candidate function."""

    location: Location | None
    message: str


class Suggestion(NamedTuple):
    """Text that clang would put between two positions."""

    start: Location
    end: Location
    text: str


class CompileError(NamedTuple):
    """A hard error, or one of the few warnings that are turned on."""

    location: Location | None
    """Inside a macro's expansion: where the argument is written, or else where the macro is used."""
    message: str
    category: str = ""
    """As clang names it: `Parse Issue`, `Semantic Issue` or `Lexical or Preprocessor Issue`."""
    flag: str = ""
    """Such as `-Wreturn-type`. A hard error has none."""
    notes: tuple[Remark, ...] = ()
    """In clang's order, so the steps of an instantiation go from the innermost outwards."""
    suggestions: tuple[Suggestion, ...] = ()
    entry: int | None = None
    """The index of the first entry whose instantiation leads to it."""
    function: Remark | None = None
    """For `-Wreturn-type` in a function with no `return` at all: its name, and where that is written."""


def missing_header(message: str) -> str | None:
    """The include that an error of clang's says was not found."""
    match = re.match(r"'(.*)' file not found", message)
    return match[1] if match else None


@dataclass(frozen=True)
class Compiled:
    errors: tuple[CompileError, ...] = ()
    """Those of the unit itself. `Compiler.precompile` gives those of a prefix."""
    failure: str = ""
    """Why there is no result: clang crashed, passed a limit, or lacks the standard headers."""
    calls: CallGraph | None = None
    """The answer to the unit's `query`."""
    place: Callable[[Location], Place | None] = field(default=lambda location: None, compare=False)
    """Where a location is in a file of the project or the SDK. None in a text that exists only in memory."""
    tree_bytes: int = field(default=0, compare=False)
    """The size of its syntax tree, or its share of that of a batch. It measures clang's work."""
