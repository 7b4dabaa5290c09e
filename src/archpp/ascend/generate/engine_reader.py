"""Probes as our own engine reads them."""

from pathlib import Path

from archpp.ascend.generate.probe import ProbeResult, split_results
from archpp.engine.dialect import Dialect
from archpp.engine.facts import Reach, TextPolicy
from archpp.engine.includes import SearchDir
from archpp.engine.preprocessor import Preprocessor
from archpp.engine.printer import render
from archpp.engine.source import SourceCache
from archpp.targets.matrix import Matrix
from archpp.workspace.workspace import Workspace


def read_with_engine(source: Path, matrix: Matrix) -> list[list[ProbeResult]]:
    """The probes' results for each target, from one walk."""
    definitions = [target.macros + target.varied for target in matrix.targets]
    preprocessor = Preprocessor(
        Dialect(), definitions, SourceCache(Workspace(source.parent)), [SearchDir(str(source.parent))]
    )
    unit = preprocessor.run(str(source), TextPolicy(Reach.ALL))

    def results(target: int) -> list[ProbeResult]:
        errors = [
            (error.place.line if error.place.source is unit.source else 1, error.message)
            for error in unit.diagnostics
            if error.is_error and error.mask & target
        ]
        return split_results(render(unit, target, line_markers=False), errors)

    return [results(1 << index) for index in range(len(matrix.targets))]
