"""Counts, lists and long text, worded the same way in every message."""

from collections.abc import Sequence

ELLIPSIS = "..."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    """`a, b and c`."""
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def first_few(names: Sequence[str], most: int) -> str:
    """`a, b, ...`."""
    return ", ".join(names if len(names) <= most else (*names[:most], ELLIPSIS))


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + ELLIPSIS
