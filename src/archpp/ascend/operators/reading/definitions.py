"""Read the definitions among the host code of one folder, and make operators of them."""

from __future__ import annotations

import os
import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from archpp.ascend.architectures import ArchTable, arch_of
from archpp.ascend.operators.build_files import BuildFiles
from archpp.ascend.operators.folders import (
    DEFINITION_SUFFIX,
    HOST_FOLDER,
    REGISTERED_OPERATOR,
    REPLACED_SOC,
    REPLACING_FOLDER,
    contents,
    host_files,
)
from archpp.ascend.operators.operator import Misalignment, Obstacle, Operator, Row, SocConfig, snake_case
from archpp.ascend.operators.reading.interpreter import constructed, registered_config
from archpp.ascend.operators.reading.opdef import AiCoreConfig, Table
from archpp.ascend.operators.reading.program import HostProgram, child
from archpp.ascend.operators.reading.values import NotUnderstoodError
from archpp.engine.dialect import Dialect
from archpp.engine.facts import Kind, TextPolicy, Unit
from archpp.engine.includes import SearchDir
from archpp.engine.preprocessor import Preprocessor
from archpp.engine.source import Place, SourceCache
from archpp.targets.build import Flags, is_unit

if TYPE_CHECKING:
    from tree_sitter import Node

_CONFIG = re.compile(r"\bREGISTER_OP_AICORE_CONFIG\s*\(\s*(\w+)\s*,\s*(\w+)\s*,\s*")
_REGISTERS = re.compile(rb"OP_A(?:DD|ICORE_CONFIG(?<=REGISTER_OP_AICORE_CONFIG))\s*\(")
"""With one plain start, it is found many times faster."""
_DERIVES = re.compile(rb"public\s+(?:ops::)?OpDef\b")
_ADDS_CHIP = re.compile(r"\b(?:AddConfig|OP_ADD|REGISTER_OP_AICORE_CONFIG)\b")
_LOSES_TEXT = (Kind.LIMIT, Kind.SYNTAX, Kind.CALL)


@dataclass
class _Definition:
    name: str
    place: Place
    files: set[str]
    """The real paths of all that was read for it."""
    obstacle: Obstacle | None
    is_for_one_chip: bool
    """Whether it was read again, with a chip's own macros."""
    configs: list[SocConfig] = field(default_factory=list)
    """Without what the build files add."""
    misalignments: list[Misalignment] = field(default_factory=list)


class _Switch(NamedTuple):
    """A conditional that leaves out some text, on a macro that archpp was not given and a build may set."""

    macro: str
    place: Place
    """From its `#if` to its `#endif`."""
    adds_chip: bool
    """Whether that text adds a chip or an operator."""

    @property
    def obstacle(self) -> Obstacle:
        advice = "add it to `defines` in archpp.toml, or to `known-macros` if no build sets it"
        return Obstacle(self.place, f"it depends on the macro {self.macro}", advice)

    def overlaps(self, other: Place) -> bool:
        return (
            self.place.source is other.source
            and self.place.start < other.end
            and other.start < self.place.end
        )


class _File(NamedTuple):
    unit: Unit
    program: HostProgram
    arch: str | None = None
    """The chip with whose macros it was read. It then says nothing of the others."""
    obstacle: Obstacle | None = None
    switches: Iterable[_Switch] = ()


class DefinitionReader:
    def __init__(
        self,
        sources: SourceCache,
        table: ArchTable,
        flags: Flags,
        known_macros: Iterable[str],
        build_files: BuildFiles,
    ) -> None:
        self._workspace, self._table, self._macros = sources.workspace, table, flags.macros
        self._build_files = build_files
        self._settled = {"defined", "true", "false", *known_macros, *dict(flags.macros)}
        folders = list(map(SearchDir, flags.include_dirs))
        self._plain = Preprocessor(Dialect(), (), sources)
        self._searching = Preprocessor(Dialect(), (), sources, folders) if folders else None

    def operators(self, folder: str) -> list[Operator]:
        by_name: dict[str, list[_Definition]] = {}
        for each in self._definitions_in(folder):
            by_name.setdefault(each.name, []).append(each)
        return [self._operator(folder, each, is_alone=len(by_name) == 1) for each in by_name.values()]

    def _operator(self, folder: str, definitions: list[_Definition], is_alone: bool) -> Operator:
        """Definitions of one name make one operator. They come with the outermost first."""
        obstacles = [each.obstacle for each in definitions if each.obstacle]
        declared: dict[str, SocConfig] = {}
        for definition in definitions:
            for soc, config in {self._build_files.soc_of(it.soc): it for it in definition.configs}.items():
                replaces = definition.is_for_one_chip or (config.is_replacing and soc == REPLACED_SOC)
                if soc not in declared or replaces:
                    declared[soc] = config
                elif not config.is_replacing and config.place != declared[soc].place:
                    reason = f"another definition also adds {config.soc}"
                    obstacles.append(Obstacle(config.place, reason, "only that one is checked"))
        completed = [self._build_files.completed(each, folder, is_alone) for each in declared.values()]
        obstacles += (Obstacle(config.place, why, "correct that file") for config, why in completed if why)
        return Operator(
            definitions[0].name,
            folder,
            definitions[0].place,
            tuple(config for config, _ in completed),
            tuple(dict.fromkeys(each for definition in definitions for each in definition.misalignments)),
            next(iter(obstacles), None),
            tuple(sorted({path for each in definitions for path in each.files})),
        )

    def _definitions_in(self, folder: str) -> list[_Definition]:
        """Those in subfolders come last.

        The search path is a second try. It is set up for kernels, and may hold the toolkit's own `OpDef`.
        """
        paths = list(filter(self._may_define, host_files(folder, self._workspace)))
        paths.sort(key=lambda path: (path.count("/"), not is_unit(path), path))
        found = self._definitions(paths, self._plain)
        if self._searching and any(each.obstacle for each in found):
            again = self._definitions(paths, self._searching)
            return found if any(each.obstacle for each in again) else again
        return found

    def _may_define(self, path: str) -> bool:
        text = contents(path, self._workspace) if is_unit(path) or path.endswith((".h", ".hpp")) else b""
        is_named = text and path.endswith(DEFINITION_SUFFIX)
        return bool(is_named or _REGISTERS.search(text) or (is_unit(path) and _DERIVES.search(text)))

    def _definitions(self, paths: list[str], preprocessor: Preprocessor) -> list[_Definition]:
        files: list[_File] = []
        for path in paths:
            if not any(each.real_path == path for file in files for each in file.unit.includes):
                files += self._read(path, preprocessor)
        found = [self._definition(name, file, files) for file in files for name in _names(file)]
        return found or list(_hidden_definitions(files))

    def _read(self, path: str, preprocessor: Preprocessor) -> Iterator[_File]:
        """Some repositories compile a definition with a chip's macro, under which it adds that chip."""
        unit = preprocessor.for_targets([self._macros]).run(path, TextPolicy())
        switches = list(_switches(unit, self._settled))
        deciding = {each.macro for each in switches if each.adds_chip}
        chips = [arch for arch in self._table.values() if not deciding.isdisjoint(arch.defines)]
        switches = [each for each in switches if not any(each.macro in arch.defines for arch in chips)]
        obstacles = [
            Obstacle(each.place, each.message) for each in unit.diagnostics if each.kind in _LOSES_TEXT
        ]
        obstacles += (each.obstacle for each in switches if each.adds_chip)
        yield _File(unit, HostProgram(unit), None, next(iter(obstacles), None), switches)
        for arch in chips:
            unit = preprocessor.for_targets([(*arch.defines.items(), *self._macros)]).run(path, TextPolicy())
            yield _File(unit, HostProgram(unit), arch.number)

    def _definition(self, name: str, file: _File, files: list[_File]) -> _Definition:
        program = file.program
        declared = program.classes.get(class_name := program.unaliased(name))
        place = program.place(child(declared, "name")) if declared else file.unit.source.place(None)
        read = {span.source.real_path for span in file.unit.spans} | {file.unit.source.real_path}
        definition = _Definition(name, place, read, file.obstacle, bool(file.arch))

        def place_of(node: Node) -> Place:
            return next(each.program.place(node) for each in files if each.program.holds(node))

        def note(error: NotUnderstoodError, fallback: Place) -> None:
            where = place_of(error.node) if error.node else fallback
            definition.obstacle = definition.obstacle or Obstacle(where, str(error))

        if file.unit.aborted:
            return definition
        try:
            built, used = constructed(program, class_name, name)
        except NotUnderstoodError as error:
            note(error, place)
            return definition
        doubts = (it for it in file.switches if any(it.overlaps(program.extent(node)) for node in used))
        definition.obstacle = definition.obstacle or next((each.obstacle for each in doubts), None)
        configs: dict[str, tuple[AiCoreConfig, Node]] = {}
        for other in files:
            for match in (each for each in _CONFIG.finditer(other.program.text) if each[1] == name):
                definition.files.add(other.unit.source.real_path)
                function = other.program.argument_at(match.end())
                try:
                    configs[match[2]] = registered_config(other.program, function), function
                except NotUnderstoodError as error:
                    note(error, place_of(function))
        for soc, (config, node) in (configs | built.ai_core.configs).items():
            if file.arch not in (None, arch := arch_of(self._table, soc)):
                continue
            table = Table(built.common, config)
            definition.misalignments += (misaligned := list(table.misalignments(place_of)))
            rows: tuple[Row, ...] = ()
            try:
                rows = () if misaligned else table.rows()
            except NotUnderstoodError as error:
                note(error, place_of(node))
            definition.configs.append(
                SocConfig(
                    operator=name,
                    soc=soc,
                    arch=arch,
                    place=place_of(node),
                    is_replacing=f"/{REPLACING_FOLDER}/" in place.source.real_path.rpartition(HOST_FOLDER)[2],
                    file_stem=config.extended.get("opFile.value"),
                    function=config.extended.get("opInterface.value", snake_case(name)),
                    slots=tuple(table.slots),
                    computes_shapes=table.computes_shapes,
                    rows=rows,
                    checks_support=built.ai_core.checks_support,
                )
            )
        return definition


def _names(file: _File) -> list[str]:
    """The operators that a file registers. If none was seen, those that it seems meant to."""
    program = file.program
    derived = [name for name in program.classes if "OpDef" in program.lineage(name)[1:]]
    bases = {base for name in derived for base in program.bases(name)}
    names = REGISTERED_OPERATOR.findall(program.text) or [name for name in derived if name not in bases]
    if file.obstacle and not names:
        names = REGISTERED_OPERATOR.findall(file.unit.source.code) or [_stem(file)]
    return list(dict.fromkeys(names))


def _hidden_definitions(files: Iterable[_File]) -> Iterator[_Definition]:
    """Where no operator was seen, a `*_def.cpp` may register one with a macro from a missing header."""
    for file in files:
        source = file.unit.source
        if source.real_path.endswith(DEFINITION_SUFFIX) and file.unit.unresolved:
            obstacle = Obstacle(
                file.unit.unresolved[-1].place, "no OP_ADD is seen, and this header is missing"
            )
            yield _Definition(_stem(file), source.place(None), {source.real_path}, obstacle, False)


def _stem(file: _File) -> str:
    return os.path.basename(file.unit.source.real_path).removesuffix(DEFINITION_SUFFIX)


def _switches(unit: Unit, settled: Container[str]) -> Iterator[_Switch]:
    for source in dict.fromkeys((unit.source, *(span.source for span in unit.spans))):
        for last in (
            each for each in source.directives if each.kind == "endif" and unit.reaching(each.parent)
        ):
            branch, names, left_out = last, set[str](), []
            while branch.previous:
                branch, end = branch.previous, branch.start
                names |= source.operand_words(branch)
                left_out += [] if unit.reaching(branch) else [source.code[branch.end : end]]
            place, adds_chip = Place(source, branch.start, last.end), any(map(_ADDS_CHIP.search, left_out))
            for name in sorted(names) if left_out else ():
                if name.isidentifier() and name not in settled and not unit.macros.get(name):
                    yield _Switch(name, place, adds_chip)
