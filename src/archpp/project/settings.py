"""What a run is configured with, once `archpp.toml` and the command line are merged."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from archpp.ascend.architectures import ArchTable, builtin_table
from archpp.ascend.targets import MacroFlags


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


@dataclass(frozen=True)
class Settings:
    """Lists hold single items as the user spelt them. An empty list means the command's default."""

    arches: tuple[str, ...] = ()
    modes: tuple[str, ...] = ()
    vary: tuple[str, ...] = ()
    """`NAME` or `NAME=A,B`."""
    flags: Flags = Flags()
    sdk: str | None = None
    table: ArchTable = field(default_factory=builtin_table)
    include_aliases: Mapping[str, str] = field(default_factory=dict)
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    known_macros: tuple[str, ...] = ()
    log_macros: Mapping[str, int] = field(default_factory=dict)
    config_file: Path | None = None
    """`exclude` is relative to its folder."""
