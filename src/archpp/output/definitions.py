"""The results of `macros`, as text."""

from collections.abc import Iterator

from click import style

from archpp.explain.macros import ListedDefinition, MacroVariants
from archpp.output.terminal import padded, printable, width_of
from archpp.output.text import folded
from archpp.targets.matrix import Matrix

WIDEST_ALIGNED = 48


def macro_lines(macro: MacroVariants, matrix: Matrix) -> Iterator[str]:
    rows = [(each.targets, spelt_body(each), origin(each)) for each in macro.definitions]
    rows += [(macro.undefined, "(undefined)", "")] if macro.undefined else []
    names = [folded(targets, matrix) for targets, _, _ in rows]
    name_width = min(max(map(len, names)), WIDEST_ALIGNED)
    body_width = min(max(width_of(body) for _, body, _ in rows), WIDEST_ALIGNED)
    yield style(printable(macro.name), bold=True)
    for name, (_, body, place) in zip(names, rows, strict=True):
        row = f"    {name:<{name_width}}  {padded(printable(body), body_width)}"
        yield f"{row}  {style(printable(place), dim=True)}" if place else row.rstrip()


def spelt_body(definition: ListedDefinition) -> str:
    body = definition.body or "(empty)"
    return body if definition.params is None else f"({', '.join(definition.params)}) -> {body}"


def origin(definition: ListedDefinition) -> str:
    return f"{definition.path}:{definition.line}" if definition.path else "predefined"
