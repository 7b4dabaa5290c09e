"""The compiler flags of a build."""

from dataclasses import dataclass

from archpp.targets.target import MacroFlags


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
