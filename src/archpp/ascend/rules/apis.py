"""Rules on a kernel's use of the SDK. They need the SDK's own headers."""

from collections.abc import Callable, Iterator

from archpp.ascend.apis.library import NO_UBUF, SdkLibrary
from archpp.ascend.apis.problems import BANNED_RULE, UNSUPPORTED_RULE, banned_problem, unsupported_problem
from archpp.ascend.apis.store import sdk_library
from archpp.ascend.apis.uses import Obstacle, banned_calls, unsupported_uses
from archpp.ascend.targets import MODE_MACROS
from archpp.check.facts import FileFacts
from archpp.check.names import program_of
from archpp.check.registry import rule
from archpp.diagnostics.finding import Severity
from archpp.diagnostics.problem import Problem
from archpp.syntax.cpp.program import Program


@rule(UNSUPPORTED_RULE, Severity.ERROR, in_headers=True)
def unsupported_api(file: FileFacts) -> Iterator[Problem]:
    """A kernel uses an SDK name that a wanted chip lacks, or has only as a stub.

    A stub is an assertion that expands to nothing, or a body inside `#if` for other chips: the call
    compiles, and silently does nothing.

    Code that no kernel entry reaches on that chip is spared, and so are branches of `if constexpr`.
    Put the call under a condition, or stop building for that chip. `archpp apis NAME` shows which
    chips have it.
    """
    for obstacle in _certain(file, unsupported_uses, file.matrix.wanted):
        yield unsupported_problem(obstacle, file)


@rule(BANNED_RULE, Severity.ERROR, in_headers=True)
def reserved_ubuf_call(file: FileFacts) -> Iterator[Problem]:
    """With `--mode no-ubuf`, a kernel calls an API that needs the reserved Unified Buffer.

    `--cce-disable-asc-reserved-ubuf` makes such a call a compile error. A call is reported only if every
    overload that takes as many arguments is marked. Use an overload that is not marked, or build without
    the flag. `archpp ubuf --calls` lists the calls without choosing the mode.
    """
    for obstacle in _certain(file, banned_calls, _without_ubuf(file)):
        yield banned_problem(obstacle, file)


def _without_ubuf(file: FileFacts) -> int:
    """A compilation database gives the mode as its macro."""
    if any(name in MODE_MACROS[NO_UBUF] and body for name, body in file.settings.flags.macros):
        return file.matrix.all
    is_chosen = NO_UBUF in map(str.lower, file.settings.modes)
    return file.matrix.where(lambda target: is_chosen and target.mode == NO_UBUF)


def _certain(
    file: FileFacts, search: Callable[[Program, SdkLibrary, int], Iterator[Obstacle]], mask: int
) -> list[Obstacle]:
    if not (mask and file.session.has_sdk):
        return []
    program = file.derived(program_of)
    library = sdk_library(file.session) if program.entries else None
    return [each for each in search(program, library, mask) if each.is_certain] if library else []
