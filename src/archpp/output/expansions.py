"""The results of `expand`, as text."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from click import style

from archpp.explain.expansion import Expansion
from archpp.output.layout import laid_out
from archpp.output.terminal import printable
from archpp.output.text import folded
from archpp.targets.matrix import Matrix
from archpp.wording import counted

LONGEST_RESULT = 4000
DIFFERS = "!"

_TRUTH_VALUED = re.compile(r"[=!<>]=|&&|\|\||!|(?<!<)<(?!<)|(?<!>)>(?!>)|\b(?:true|false)\b")


def results_lines(results: Sequence[Expansion], matrix: Matrix) -> Iterator[str]:
    """Where results take several lines, those that are not the same on all targets are marked."""
    layouts = [laid_out(result.text[:LONGEST_RESULT]) for result in results]
    long = [lines for lines in layouts if len(lines) > 1]
    marked = [_differing(lines, long) if len(lines) > 1 else set() for lines in layouts]
    for result, lines, differing in zip(results, layouts, marked, strict=True):
        yield style(f"{folded(result.targets, matrix, result.builds)}:", bold=True)
        for number, line in enumerate(map(printable, lines)):
            if number in differing:
                yield style(f"  {DIFFERS} {line}", fg="yellow")
            else:
                yield f"    {line or style('(nothing)', dim=True)}"
        if (left_out := len(result.text) - LONGEST_RESULT) > 0:
            yield style(f"    ... and {counted(left_out, 'more character')}; --format json has all", dim=True)
        if value := value_line(result):
            yield f"    = {style(value, fg='cyan', bold=True)}"
    if any(marked):
        yield style(f"{DIFFERS} marks the lines in which the targets differ.", dim=True)


def _differing(lines: list[str], others: Sequence[list[str]]) -> set[int]:
    shared = set(range(len(lines)))
    for other in others:
        blocks = SequenceMatcher(None, lines, other, autojunk=False).get_matching_blocks()
        shared &= {first + step for first, _, size in blocks for step in range(size)}
    return set(range(len(lines))) - shared


def value_line(result: Expansion) -> str | None:
    if result.depends_on:
        return f"decided at run time, by {result.depends_on}"
    if result.value is None or result.text == str(result.value):
        return None
    if result.value in (0, 1) and "?" not in result.text and _TRUTH_VALUED.search(result.text):
        return "true" if result.value else "false"
    return str(result.value)
