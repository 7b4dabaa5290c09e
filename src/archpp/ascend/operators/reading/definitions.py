"""The operators that a preprocessed file defines."""

import os
import re
from collections.abc import Iterator

from archpp.ascend.operators.entries import Entries, snake_case
from archpp.ascend.operators.operator import Misalignment, Operator, SocConfig
from archpp.ascend.operators.reading.interpreter import Interpreter
from archpp.ascend.operators.reading.opdef import OpDef
from archpp.ascend.operators.reading.program import HostProgram, name_of
from archpp.ascend.operators.reading.rows import Table
from archpp.ascend.operators.reading.values import NotUnderstoodError
from archpp.engine.facts import Kind, Unit

_REGISTRATION = re.compile(r"\bOP_ADD\s*\(\s*(\w+)")


def operators_in(unit: Unit, entries: Entries) -> Iterator[Operator]:
    if limit := next((each for each in unit.diagnostics if each.kind is Kind.LIMIT), None):
        name, place = os.path.basename(entries.folder), unit.source.place(None)
        yield Operator(name, entries.folder, place, obstacle=(limit.place, limit.message))
        return
    program = HostProgram(unit)
    registered = dict.fromkeys(_REGISTRATION.findall(program.text))
    for name in registered or [name for name in program.classes if "OpDef" in program.bases(name)]:
        yield _operator(name, program, entries)


def _operator(name: str, program: HostProgram, entries: Entries) -> Operator:
    class_name = name_of(program.type_of(program.aliases[name])) if name in program.aliases else name
    declared = program.classes.get(class_name, program.root)
    place = program.place(declared.child_by_field_name("name") or declared)
    configs: list[SocConfig] = []
    misalignments: dict[Misalignment, None] = {}
    errors: list[NotUnderstoodError] = []
    try:
        definition = _constructed(program, class_name)
    except NotUnderstoodError as error:
        definition, errors = OpDef(), [error]
    for soc, (own, node) in definition.ai_core.configs.items():
        config = own.over(definition.common)
        table = Table(config)
        misaligned = dict.fromkeys(table.misalignments(program))
        misalignments |= misaligned
        try:
            rows = () if misaligned else table.rows()
        except NotUnderstoodError as error:
            rows, errors = (), [*errors, error]
        entry, options = entries.find(name, soc, config.extended.get("opFile.value"))
        function = config.extended.get("opInterface.value", snake_case(name))
        configs.append(SocConfig(soc, program.place(node), entry, function, rows, options))
    obstacles = ((program.place(each.node) if each.node else place, str(each)) for each in errors)
    return Operator(name, entries.folder, place, tuple(configs), tuple(misalignments), next(obstacles, None))


def _constructed(program: HostProgram, name: str) -> OpDef:
    if len(program.functions.get(name, ())) != 1:
        raise NotUnderstoodError(f"no one constructor of {name} was found")
    interpreter = Interpreter(program)
    try:
        interpreter.construct(program.functions[name][0])
    except RecursionError:
        raise NotUnderstoodError("it nests too deeply") from None
    return interpreter.this
