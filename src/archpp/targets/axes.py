"""`--vary`: each target again for every value of some macros."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from archpp.errors import ArchppError
from archpp.targets.target import Target

MAX_TARGETS = 1024
UNDEFINED = "undefined"
"""Among an axis's values, it stands for no definition."""


def along_axes(targets: list[Target], vary: Sequence[str]) -> tuple[Target, ...]:
    axes = dict(map(_axis, vary))
    count = len(targets) * math.prod(map(len, axes.values()))
    if count > MAX_TARGETS:
        raise ArchppError(f"{count} targets are past the limit of {MAX_TARGETS}; vary less or choose --arch")
    return tuple(
        replace(
            target,
            varied=tuple((name, body) for name, (_, body) in zip(axes, point, strict=True)),
            variant=tuple(label for label, _ in point if label),
        )
        for point in product(*axes.values())
        for target in targets
    )


def _axis(spec: str) -> tuple[str, list[tuple[str, str | None]]]:
    """A macro's name, and the label and body of each point on its axis."""
    name, has_values, values = spec.partition("=")
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or not values.isprintable():
        raise ArchppError(f"cannot vary {spec!r}: write NAME or NAME=A,B")
    points = dict.fromkeys(values.split(",")) if has_values else (UNDEFINED, None)
    return name, [_point(name, value) for value in points]


def _point(name: str, value: str | None) -> tuple[str, str | None]:
    if value is None:
        return name, "1"
    return ("", None) if value == UNDEFINED else (f"{name}={value}", value)
