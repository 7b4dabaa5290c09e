"""Short ways to run the engine in tests."""

from collections.abc import Sequence

from archpp.engine.dialect import choose_dialect
from archpp.engine.facts import TextPolicy, Unit
from archpp.engine.preprocessor import Definitions, Preprocessor
from archpp.engine.printer import render, render_definitions
from archpp.engine.source import SourceCache
from compilers import tokens
from defaults import here


def walk(text: str, standard: str = "gnu++17", targets: Sequence[Definitions] = ((),)) -> Unit:
    return Preprocessor(choose_dialect("", standard=standard), targets, SourceCache(here())).run_text(
        text, TextPolicy()
    )


def output(unit: Unit, target: int = 1) -> list[str]:
    return tokens(render(unit, target, line_markers=False))


def errors(unit: Unit, target: int = 1) -> list[str]:
    return [each.message for each in unit.diagnostics if each.is_error and each.mask & target]


def accepted(text: str, standard: str = "gnu++17") -> list[str]:
    """The tokens of a text, which must have no error."""
    unit = walk(text, standard)
    assert not errors(unit)
    return output(unit)


def seen_by(unit: Unit, target: int) -> tuple:
    """All that a walk says about one target."""
    return (
        render(unit, target),
        render_definitions(unit, target),
        [
            (each.kind, each.place.source.path, each.place.start, each.message, each.via and each.via.start)
            for each in unit.diagnostics
            if each.mask & target
        ],
        [(each.place.start, each.real_path) for each in unit.includes if each.mask & target],
    )
