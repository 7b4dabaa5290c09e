"""Plain aligned columns, which read as well through a pipe as on a terminal."""

from collections.abc import Sequence

from click import style

from archpp.output.terminal import padded, printable, width_of


def format_columns(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    table = [[printable(cell) for cell in row] for row in (headings, *rows)]
    widths = [max(map(width_of, column)) for column in zip(*table, strict=True)]
    first, *rest = ("  ".join(map(padded, row, widths)).rstrip() for row in table)
    return "\n".join((style(first, bold=True), *rest))
