"""The operators that a checked file belongs to."""

from archpp.ascend.operators.builds import catalog_of
from archpp.ascend.operators.catalog import DEFINITION_SUFFIX
from archpp.ascend.operators.folders import HOST_FOLDER, KERNEL_FOLDER, operator_folder
from archpp.ascend.operators.operator import Operator
from archpp.check.facts import FileFacts

_DEFINING = "OP_ADD", "OpDef"


def folder_around(file: FileFacts, part: str) -> str | None:
    path = file.source.real_path
    is_candidate = file.settings.operators and part in path
    return operator_folder(path, file.session.workspace, part) if is_candidate else None


def operators_defined(file: FileFacts) -> list[Operator]:
    is_candidate = file.path.endswith(DEFINITION_SUFFIX) or any(
        word in file.source.code for word in _DEFINING
    )
    folder = folder_around(file, HOST_FOLDER) if is_candidate else None
    operators = catalog_of(file.session).at(folder) if folder else []
    return [operator for operator in operators if operator.definition == file.source.real_path]


def operators_of_kernel(file: FileFacts) -> list[Operator]:
    folder = folder_around(file, KERNEL_FOLDER)
    return catalog_of(file.session).at(folder) if folder else []
