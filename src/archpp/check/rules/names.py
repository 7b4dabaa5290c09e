"""Rules on the C++ that the directives leave for each target."""

from collections.abc import Iterator

from archpp.check.facts import FileFacts
from archpp.check.names import captures_in, named_simply, program_of, sight_of, wanted_of, whole_cores
from archpp.check.registry import rule
from archpp.diagnostics.finding import Severity
from archpp.diagnostics.problem import Problem, Remark, Replacement
from archpp.engine.source import Place
from archpp.syntax.cpp.punctuation import Mispunctuation, mispunctuations
from archpp.syntax.cpp.returns import lacking_return, last_call
from archpp.syntax.cpp.undeclared import Undeclared, undeclared_names


@rule("undeclared-name", Severity.ERROR, in_headers=True)
def undeclared_name(file: FileFacts) -> Iterator[Problem]:
    """A name is declared for other targets but not for a wanted one, or for no target at all.

    ```c
    #ifdef __DAV_VEC__
    int gap = b - a;
    #endif
    return gap;    // the cube side has no gap
    ```

    Declare and use a name under the same condition. One that is declared nowhere is reported only if every
    header was read, or it is plainly a slip.
    """
    for fault in undeclared_names(file.derived(program_of), sight_of(file), wanted_of(file)):
        yield named_simply(
            file, _declared_elsewhere(fault, file) if fault.elsewhere else _declared_nowhere(fault)
        )


def _declared_elsewhere(fault: Undeclared, file: FileFacts) -> Problem:
    assert fault.elsewhere
    others = (
        file.matrix.fold(whole_cores(file, fault.elsewhere.mask)) if fault.elsewhere.mask else "other targets"
    )
    return Problem(
        fault.place,
        f"{_spelt(fault)} is declared only for {others}",
        fault.mask,
        [(fault.elsewhere.place, "the declaration is here")] if fault.elsewhere.place else [],
        "put the use under the declaration's condition, or declare the name for these targets too",
    )


def _declared_nowhere(fault: Undeclared) -> Problem:
    message = f"{fault.owner} has no member {fault.name}" if fault.owner else f"{fault.name} is not declared"
    if not fault.meant:
        return Problem(fault.place, message, fault.mask)
    choices = [Replacement(fault.place, fault.meant)] if _written(fault.place) == fault.name else []
    return Problem(fault.place, f"{message}; did you mean {fault.meant}?", fault.mask, choices=choices)


def _spelt(fault: Undeclared) -> str:
    return f"{fault.owner}::{fault.name}" if fault.owner else fault.name


def _written(place: Place) -> str:
    return place.source.text[place.start : place.end]


@rule("macro-captures-name", Severity.ERROR, in_headers=True)
def macro_captures_name(file: FileFacts) -> Iterator[Problem]:
    """A macro turns a name that is being declared into something that is no name.

    ```c
    #define CONST_2 2                  // in a header that only one chip includes
    constexpr uint32_t CONST_2 = 2;    // there it reads: constexpr uint32_t 2 = 2;
    ```

    Macros ignore namespaces. Rename one of the two, or make the macro a constant.
    """
    program = file.derived(program_of)
    for capture in captures_in(file):
        name = capture.name
        macros = (macro for mask, macro in program.unit.macros.get(name, ()) if mask & capture.mask)
        notes: list[Remark] = [(macro.place, f"{name} is defined here") for macro in macros if macro.place]
        message = f"{name} is a macro, so this declares `{capture.result}`"
        problem = Problem(capture.place, message, capture.mask, notes, "rename the macro or the declaration")
        yield named_simply(file, problem)


@rule("branch-syntax", Severity.ERROR, in_headers=True)
def branch_syntax(file: FileFacts) -> Iterator[Problem]:
    """A construct parses on some targets, and on others lacks punctuation or has too much.

    ```c
    Copy(dst, src,
    #if __NPU_ARCH__ == 3510
         mode
    #endif
    );    // every other chip reads: Copy(dst, src, );
    ```

    It is reported only if adding or removing one mark makes the construct parse.
    """
    for fault in mispunctuations(file.derived(program_of)):
        yield named_simply(file, _mispunctuated(fault))


def _mispunctuated(fault: Mispunctuation) -> Problem:
    mark, place = fault.repair.mark, fault.place
    if fault.is_in_macro:
        trouble = "lacks a" if fault.repair.is_missing else "has a surplus"
        return Problem(place, f"this macro's expansion {trouble} '{mark}'", fault.mask)
    if fault.repair.is_missing:
        insertion = Replacement(Place(place.source, place.end, place.end), mark)
        return Problem(place, f"a '{mark}' is missing after this", fault.mask, choices=[insertion])
    return Problem(place, f"this '{mark}' is one too many", fault.mask)


@rule("missing-return", Severity.WARNING, in_headers=True)
def missing_return(file: FileFacts) -> Iterator[Problem]:
    """A function that must return a value has no `return` at all on a wanted target.

    ```c
    int Lanes() {
    #if __NPU_ARCH__ == 2201
        return 8;
    #endif
    }
    ```

    Compilers only warn, and then optimise as if the function were never called. Add an `#else` that returns,
    or stops the build. A function that returns on no target is reported for all.
    """
    for function, mask in lacking_return(file.derived(program_of), wanted_of(file), not file.is_header):
        message = f"{function.name} must return a value, but has no return statement"
        cure = f"return the result of {call}, if that is the value" if (call := last_call(function)) else ""
        yield named_simply(file, Problem(function.place, message, mask, help=cure))
