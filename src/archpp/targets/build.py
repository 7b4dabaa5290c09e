"""Targets, matrices and builds.

A *target* is one set of predefined macros. A *matrix* numbers the targets of a walk as the bits of a mask,
and gives short names to sets of them. A *build* is a file with its flags and its matrix.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from archpp.engine.masks import lowest
from archpp.errors import ArchppError

HOST = "host"
DEVICE = "device"
"""The mode that a target's name leaves unsaid."""

MacroFlags = tuple[tuple[str, str | None], ...]
"""Definitions in order, as (name, body). No body means undefined."""


@dataclass(frozen=True)
class Target:
    arch: str
    """A chip's number, a name that the project gives, or `HOST`."""
    side: str | None = None
    mode: str = DEVICE
    macros: MacroFlags = ()
    """What the chip, side and mode predefine."""
    varied: MacroFlags = ()
    """This target's point on the `--vary` axes. It overrides `-D`."""
    variant: tuple[str, ...] = ()
    """That point as it is spelt in the name."""
    defines: MacroFlags = ()
    """What one build passes besides, such as its operands' types. It is no part of the name."""
    guesses: tuple[tuple[str, tuple[int, ...]], ...] = ()
    """The macros whose value here is not certain, each with the values that it may have."""

    @property
    def core(self) -> str:
        return f"{self.arch}-{self.side}" if self.side else self.arch

    @property
    def suffixes(self) -> tuple[str, ...]:
        return self.variant if self.mode == DEVICE else (self.mode, *self.variant)

    @cached_property
    def name(self) -> str:
        return "+".join((self.core, *self.suffixes))


_MOST_NAMES_SPELT_OUT = 2
"""`a-left, b-left` is plainer than `*-left`."""


@dataclass(frozen=True)
class Matrix:
    """Target `i` is bit `i` of a mask. Targets that differ only in their `defines` share a name."""

    targets: tuple[Target, ...]
    wanted: int = 0
    """The targets that the user chose or a build declares, and that are therefore meant to build."""
    dropped: tuple[str, ...] = ()
    """A warning for each chosen chip that has no target here. With one, no set of targets is called `all`."""

    def __hash__(self) -> int:
        """Of a few targets only, since there may be thousands and each file looks its matrix up."""
        return hash((len(self.targets), self.targets[:1], self.targets[-1:], self.wanted))

    @classmethod
    def of(cls, targets: Iterable[Target], wanted: bool) -> "Matrix":
        members = tuple(targets)
        return cls(members, (1 << len(members)) - 1 if wanted else 0)

    @classmethod
    def marking(cls, targets: Iterable[tuple[Target, bool]]) -> "Matrix":
        """Each target comes with whether it is wanted. Repeats merge."""
        wanted: dict[Target, bool] = {}
        for target, is_wanted in targets:
            wanted[target] = is_wanted or wanted.get(target, False)
        return cls(tuple(wanted), sum(is_wanted << bit for bit, is_wanted in enumerate(wanted.values())))

    @property
    def all(self) -> int:
        return (1 << len(self.targets)) - 1

    @cached_property
    def devices(self) -> int:
        """The targets that compile for a chip, in the normal mode."""
        return self.where(lambda target: target.mode == DEVICE and target.arch != HOST)

    def on_chip(self, arch: str | None) -> int:
        return self.where(lambda target: target.arch == arch)

    def where(self, wanted: Callable[[Target], object]) -> int:
        return sum(1 << index for index, target in enumerate(self.targets) if wanted(target))

    def members(self, mask: int) -> list[Target]:
        return [target for index, target in enumerate(self.targets) if mask >> index & 1]

    def names(self, mask: int) -> tuple[str, ...]:
        return tuple(name for name, bits in self._bits.items() if bits & mask)

    def arches(self, mask: int) -> list[str]:
        """The chips of some targets, each once."""
        return list(dict.fromkeys(target.arch for target in self.members(mask))) if mask else []

    def whole_chips(self, mask: int) -> int:
        """Some targets, and all others of the same chips."""
        arches = set(self.arches(mask))
        return self.where(lambda target: target.arch in arches)

    def mask_of(self, names: Iterable[str]) -> int:
        return sum(map(self._bits.__getitem__, set(names)))

    def builds(self, mask: int) -> tuple[MacroFlags, ...]:
        """The fewest `defines` that tell some targets from the others of their names, if there are others."""
        if not (others := self.members(self.mask_of(self.names(mask)) & ~mask)):
            return ()
        members = self.members(mask)

        def telling(target: Target, names: list[str]) -> MacroFlags:
            return tuple(flag for flag in target.defines if flag[0] in names)

        needed = list(dict.fromkeys(name for target in (*members, *others) for name, _ in target.defines))
        for name in needed[::-1]:
            fewer = [each for each in needed if each != name]
            inside = {(each.name, telling(each, fewer)) for each in members}
            if inside.isdisjoint((each.name, telling(each, fewer)) for each in others):
                needed = fewer
        return tuple(dict.fromkeys(telling(target, needed) for target in members))

    def counterparts(self, other: "Matrix", mask: int) -> int:
        """The targets here, in any mode, that have the cores and `--vary` values of some targets there."""
        wanted = {(target.core, target.variant) for target in other.members(mask)}
        return self.where(lambda target: (target.core, target.variant) in wanted)

    def fold(self, mask: int) -> str:
        """A short name for a set of targets: `all`, `arm`, `all but host`."""
        if not mask:
            return "none"
        mask = self.mask_of(self.names(mask))
        if self.dropped:
            return ", ".join(self._cover(mask))
        if mask == self.all and len(self._bits) > 1:
            return "all"
        present, absent = self._cover(mask), self._cover(self.all & ~mask)
        if 0 < len(absent) < len(present) - 1 or (present, absent) == (["*+device"], [HOST]):
            return "all but " + ", ".join(absent)
        return ", ".join(present)

    def _cover(self, mask: int) -> list[str]:
        """Few group names whose union is exactly the mask, in the matrix's order."""
        by_chip = self._greedy_cover(mask, [group for group in self._groups if "*" not in group[0]])
        if len(by_chip) <= _MOST_NAMES_SPELT_OUT:
            return by_chip
        return min(by_chip, self._greedy_cover(mask, self._groups), key=len)

    @staticmethod
    def _greedy_cover(mask: int, groups: list[tuple[str, int]]) -> list[str]:
        cover, rest = [], mask
        for name, group in groups:
            if group & rest and not group & ~mask:
                cover.append((lowest(group), name))
                rest &= ~group
        return [name for _, name in sorted(cover)]

    @cached_property
    def _bits(self) -> dict[str, int]:
        bits: dict[str, int] = {}
        for index, target in enumerate(self.targets):
            bits[target.name] = bits.get(target.name, 0) | 1 << index
        return bits

    @cached_property
    def _groups(self) -> list[tuple[str, int]]:
        """Every nameable set of targets, the largest first."""
        groups: dict[str, int] = {}
        for index, target in enumerate(self.targets):
            for name in dict.fromkeys(_group_names(target)):
                groups[name] = groups.get(name, 0) | 1 << index
        # Among equal sets, `+device` says nothing; a name without `*` and then a longer one says more.
        return sorted(
            groups.items(),
            key=lambda item: (-item[1].bit_count(), "+device" in item[0], "*" in item[0], -len(item[0])),
        )


def _group_names(target: Target) -> Iterator[str]:
    """A bare core stands for all modes and variants, so the plain ones are spelt `+device` and `+!NAME`."""
    variant = (*target.variant, *(f"!{name}" for name, body in target.varied if body is None))
    spelt = (target.mode, *variant) if target.arch != HOST else variant
    for core in (target.arch, target.core, f"*-{target.side}" if target.side else "*", "*"):
        for suffixes in ((), *((suffix,) for suffix in spelt), spelt):
            if core != "*" or suffixes:
                yield "+".join((core, *suffixes))


# `--vary`: each target again for every value of some macros.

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


@dataclass(frozen=True)
class Flags:
    """The compiler flags that bear on preprocessing."""

    macros: MacroFlags = ()
    """`-D` and `-U` in order, as (name with any parameters, body). `-U` has no body; `-DX` has "1"."""
    quote_dirs: tuple[str, ...] = ()
    include_dirs: tuple[str, ...] = ()
    system_dirs: tuple[str, ...] = ()
    forced_includes: tuple[str, ...] = ()
    language: str | None = None
    """"c" or "c++", from `-x`."""
    standard: str | None = None
    macro_includes: tuple[str, ...] = ()
    """`-imacros`: read before the forced includes, for their macros only."""
    complete: bool = False
    """A compilation database gave them, so the build passes no others."""


UNIT_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".asc", ".cce", ".cu")


def is_unit(path: str) -> bool:
    """Whether a compiler takes it by itself, as it does not a header."""
    return path.lower().endswith(UNIT_SUFFIXES)


@dataclass(frozen=True)
class Build:
    """Ways that differ only in macros are one build: each is a target, with its own `defines`."""

    path: str
    """The entry file."""
    flags: Flags
    matrix: Matrix
