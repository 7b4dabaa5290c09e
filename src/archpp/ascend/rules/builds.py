"""The rules that hold an operator's definition, its host code and its kernels against each other."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from archpp.ascend.operators import host_keys, operand_tests
from archpp.ascend.operators.builds import catalog_of
from archpp.ascend.operators.catalog import DEFINITION_SUFFIX
from archpp.ascend.operators.folders import HOST_FOLDER, KERNEL_FOLDER, operator_folder
from archpp.ascend.operators.problems import DEFINITION_RULE, definition_problems
from archpp.ascend.tiling.extraction.keys import Extraction
from archpp.check.facts import FileFacts
from archpp.check.registry import rule
from archpp.diagnostics.finding import Severity
from archpp.diagnostics.problem import Problem
from archpp.errors import did_you_mean
from archpp.wording import first_few

_MOST_LISTED = 8


@rule(DEFINITION_RULE, Severity.ERROR)
def operator_definition(file: FileFacts) -> Iterator[Problem]:
    """An operator's definition has lists of types and formats that differ in length.

    The n-th items of all `DataType` and `Format` lists make one row, so the build refuses the operator.

    ```c
    Input("x").DataType({ge::DT_FLOAT, ge::DT_BF16}).Format({ge::FORMAT_ND});
    ```

    Complete the list, or use `FormatList`. A SoC that archpp does not know, or a definition that it cannot
    read, is a note.
    """
    is_candidate = file.path.endswith(DEFINITION_SUFFIX) or not file.words.isdisjoint(("OP_ADD", "OpDef"))
    if folder := is_candidate and _operator_around(file, HOST_FOLDER):
        for operator in catalog_of(file.session).at(folder):
            if operator.definition == file.source.real_path:
                yield from definition_problems(operator, file.platform)
    elif folder := not file.is_header and _operator_around(file, KERNEL_FOLDER):
        yield from _unread_definitions(file, folder)


def _unread_definitions(file: FileFacts, folder: str) -> Iterator[Problem]:
    """Whoever checks only a kernel must still learn that it was not checked as it is built."""
    for operator in catalog_of(file.session).at(folder):
        if operator.obstacle and not file.is_asked(operator.place):
            problem = next(definition_problems(operator, file.platform))
            yield replace(
                problem, place=file.source.place(None), notes=[(problem.place, "reading stops here")]
            )


@rule("unknown-operand", Severity.WARNING)
def unknown_operand(file: FileFacts) -> Iterator[Problem]:
    """A condition tests the type or format of an operand that the operator does not have.

    The build defines `ORIG_DTYPE_N` and `FORMAT_N` only for the operands in the definition. Any other counts
    as 0, which is `DT_FLOAT`:

    ```c
    #if ORIG_DTYPE_INPUT == DT_FLOAT   // always true: the input is called x
    ```

    Use the operand's name. A file that other operators include may test their operands.
    """
    folder = _operator_around(file, KERNEL_FOLDER)
    tests = list(operand_tests.operand_tests(file)) if folder else []
    known = operand_tests.operand_macros([folder], file.session) if folder and tests else None
    if not (folder and known):
        return
    given = {*known, *file.settings.known_macros, *file.unit.macros}
    for place, name in tests:
        if name not in given and _is_never_defined(name, file, folder):
            prefix = next(filter(name.startswith, operand_tests.TESTED_PREFIXES))
            operands = sorted(each.removeprefix(prefix) for each in known if each.startswith(prefix))
            missing = name.removeprefix(prefix)
            message = f"{name} is never defined: the operator has no operand {missing}"
            cure = f"its operands are {first_few(operands, _MOST_LISTED)}"
            yield Problem(place, message + did_you_mean(missing, operands), help=cure)


def _is_never_defined(name: str, file: FileFacts, folder: str) -> bool:
    defined = operand_tests.names_defined_around(file, folder)
    if defined is None or name in defined:
        return False
    shared = operand_tests.operand_macros(operand_tests.sharers_of(folder, file.session), file.session)
    return shared is not None and name not in shared


@rule("tiling-key-unbuilt", Severity.WARNING)
def tiling_key_unbuilt(file: FileFacts) -> Iterator[Problem]:
    """The host sets a constant tiling key that no build of the operator has.

    The launch then finds no kernel, and fails at run time.

    ```c
    context->SetTilingKey(300);     // the kernel tests TILING_KEY_IS(30)
    ```

    Correct the key, or give the kernel a branch for it. Keys that the host computes are not judged.
    """
    folder = _operator_around(file, HOST_FOLDER) if host_keys.SETTER in file.words else None
    keys = dict(host_keys.constant_keys(file)) if folder else {}
    built = file.session.memo(host_keys.built_keys, folder, file.session) if keys else None
    for place, key in keys.items():
        if built and not any(extraction.has_key(key) for extraction in built):
            message = f"the host sets key {key}, but no build of the operator has it"
            yield Problem(place, message, help=_built_keys(built))


def _built_keys(extractions: Iterable[Extraction]) -> str:
    numbers = sorted({key.number for extraction in extractions for key in extraction.keys})
    return f"its kernels have {first_few(list(map(str, numbers)), _MOST_LISTED)}" if numbers else ""


def _operator_around(file: FileFacts, part: str) -> str | None:
    path = file.source.real_path
    is_candidate = file.settings.operators and part in path
    return operator_folder(path, file.session.workspace, part) if is_candidate else None
