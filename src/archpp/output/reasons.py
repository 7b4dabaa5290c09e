"""The results of `why`, as text."""

from collections.abc import Iterator

from click import style

from archpp.explain.macros import MacroVariants
from archpp.explain.why import Gate, Reasons
from archpp.output.columns import format_columns
from archpp.output.definitions import origin, spelt_body
from archpp.output.terminal import printable
from archpp.output.text import EXCERPT_LENGTH, GUTTER, folded
from archpp.targets.matrix import Matrix
from archpp.wording import clipped

LONGEST_VALUE = 40

_MARGIN = " " * (GUTTER + 3)


def reason_lines(reasons: Reasons, matrix: Matrix) -> Iterator[str]:
    compiling = folded(reasons.targets, matrix) if reasons.targets else "no target"
    yield style(f"{printable(str(reasons.location))} is compiled on {compiling}", bold=True)
    yield _numbered(reasons.location.line, clipped(reasons.excerpt.strip(), EXCERPT_LENGTH))
    if not reasons.gates:
        yield f"{_MARGIN}no condition encloses it"
    for gate in reasons.gates:
        yield ""
        yield _numbered(gate.line, gate.text)
        yield from (_MARGIN + line for line in _gate_lines(gate, matrix))


def _gate_lines(gate: Gate, matrix: Matrix) -> Iterator[str]:
    demand = f"must be {_truth(gate.must_be)}"
    if not gate.passing and not gate.stopped:
        yield f"{demand}, but no target gets this far"
        return
    passing = style(folded(gate.passing, matrix), fg="green")
    stopping = f"; stops {style(folded(gate.stopped, matrix), fg='red')}" if gate.stopped else ""
    yield f"{demand}: lets through {passing}{stopping}"
    if gate.macros:
        yield from _value_table(gate, matrix).split("\n")
    for macro in gate.macros:
        if places := [origin(each) for each in macro.definitions if each.path]:
            yield style(printable(f"{macro.name} is defined at {', '.join(places)}"), dim=True)


def _value_table(gate: Gate, matrix: Matrix) -> str:
    """One row for each combination of values, those that are let through first."""
    rows: dict[tuple[str, ...], list[str]] = {}
    for targets, truth in ((gate.passing, gate.must_be), (gate.stopped, not gate.must_be)):
        for target in targets:
            values = (_value(macro, target) for macro in gate.macros)
            rows.setdefault((*values, _truth(truth)), []).append(target)
    return format_columns(
        ("Targets", *(macro.name for macro in gate.macros), "Condition"),
        [(folded(targets, matrix), *row) for row, targets in rows.items()],
    )


def _value(macro: MacroVariants, target: str) -> str:
    bodies = (spelt_body(each) for each in macro.definitions if target in each.targets)
    return clipped(next(bodies, "(undefined)"), LONGEST_VALUE)


def _numbered(line: int, text: str) -> str:
    return f"{style(f'{line:>{GUTTER}} |', dim=True)} {printable(text)}".rstrip()


def _truth(value: bool) -> str:
    return "true" if value else "false"
