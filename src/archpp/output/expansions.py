"""The results of `expand`, as text."""

import re
from collections.abc import Iterator

from click import style

from archpp.explain.expansion import Expansion
from archpp.output.terminal import printable
from archpp.output.text import folded
from archpp.targets.matrix import Matrix
from archpp.wording import counted

LONGEST_RESULT = 4000

_TRUTH_VALUED = re.compile(r"[=!<>]=|&&|\|\||!|(?<!<)<(?!<)|(?<!>)>(?!>)|\b(?:true|false)\b")


def result_lines(result: Expansion, matrix: Matrix) -> Iterator[str]:
    yield style(f"{folded(result.targets, matrix)}:", bold=True)
    for line in result.text[:LONGEST_RESULT].split("\n"):
        yield f"    {printable(line) or style('(nothing)', dim=True)}"
    if (left_out := len(result.text) - LONGEST_RESULT) > 0:
        yield style(f"    ... and {counted(left_out, 'more character')}; --format json has all", dim=True)
    if value := _value_line(result):
        yield f"    = {style(value, fg='cyan', bold=True)}"


def _value_line(result: Expansion) -> str | None:
    if result.depends_on:
        return f"decided at run time, by {result.depends_on}"
    if result.value is None or result.text == str(result.value):
        return None
    if result.value in (0, 1) and "?" not in result.text and _TRUTH_VALUED.search(result.text):
        return "true" if result.value else "false"
    return str(result.value)
