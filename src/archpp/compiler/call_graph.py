"""What is asked about the calls of a translation unit, and the answer. All of it is plain data.

A *case* is one way to start the program: an entry function, and a value of the selector. A set of cases is
a mask, with one bit for each case of the query.
"""

from typing import Any, NamedTuple

Position = tuple[str, int, int]
"""A file, line and column of the text that clang was given."""
COPY_SUFFIX = ".archpp-copy-"
"""With a number, it follows a file's name in that of a copy. A position in the copy counts as the file's."""


class CallQuery(NamedTuple):
    library: tuple[str, ...]
    """Folders, each ending in a separator. The calls that the project makes into them are listed."""
    generated: str
    """The folder of the texts that belong to neither the project nor the library."""
    cases: tuple[tuple[int, int], ...]
    """For each: the index of its entry, and the value of the selector."""
    selector: str = ""
    """A global variable that is constant during one run."""
    assertion: str = ""
    """A function of one argument, which the library calls with what it requires."""
    traced: tuple[str, ...] = ()
    """Qualified names of the functions whose calls are also wanted in order, with their arguments."""
    suspect: str = ""
    """A global constant. Where a test of it makes a function return, the rest of the function is *barred*.
    If the case then stores nothing, the test is a mistake, and the barred calls are listed too."""
    inert: str = ""
    """The start of a type's name. Where the project gives such a type to the library, nothing is stored."""
    destination: str = ""
    """The same for the first parameter of the functions that probably store. They are searched first."""


class Function(NamedTuple):
    """One overload of the library's, with its template arguments."""

    name: str
    """Qualified, without template arguments."""
    declarations: list[Position]
    """Of its name: the first declaration, and the definition if that is another."""
    parameters: list[str]
    """Their types."""
    types: list[str]
    """The types among its template arguments, or else among those of its class."""


class Caller(NamedTuple):
    """A function of the project, and the first way to it that was found."""

    name: str
    position: Position
    """Of the call that leads to it. For an entry: of its name."""
    caller: int | None


class Refusal(NamedTuple):
    """An assertion that fails, where each path through a call has one."""

    position: Position
    function: str
    """The one that holds the assertion."""
    value: str = ""
    """If another enumerator would pass: the one that is given as an argument."""
    accepted: tuple[str, ...] = ()
    """Those that would pass."""


class Call(NamedTuple):
    """A call of the library that some cases can reach."""

    function: int
    position: Position
    caller: int
    cases: int
    usual: int
    """The cases that come to it through no test of a flag or a mode that only the run decides."""
    works: bool
    """Whether the function was seen to do something. If not, it may be empty, or do it further down."""
    refusal: Refusal | None


class TracedCall(NamedTuple):
    call: int
    numbers: list[int | None]
    """The value of each argument, if it is a constant."""
    pointers: list[int | None]
    """For each argument that comes from a pointer parameter of the entry, the index of that parameter."""
    cases: int
    certain: int
    """The cases that always make the call, unless one of its guards returns."""
    guards: list[int]
    """A number for each `if (...) return;` on the way that is decided only at run time."""


class CallGraph(NamedTuple):
    """Each index in it points into one of its lists."""

    functions: list[Function]
    callers: list[Caller]
    calls: list[Call]
    trace: list[TracedCall]
    """In the order of the run."""
    storing: int
    """The cases that may store through a pointer into the default address space."""
    is_complete: bool
    """False if the program passed a limit. Then nothing is listed."""

    @classmethod
    def from_json(cls, data: Any) -> "CallGraph":
        functions, callers, calls, trace, storing, is_complete = data
        return cls(
            [Function(*each) for each in functions],
            [Caller(*each) for each in callers],
            [Call._make((*rest, refusal and Refusal(*refusal))) for *rest, refusal in calls],
            [TracedCall(*each) for each in trace],
            storing,
            is_complete,
        )
