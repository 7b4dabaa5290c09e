"""What a run is configured with, once `archpp.toml` and the command line are merged."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from archpp.targets.flags import Flags
from archpp.targets.platform import Platform
from archpp.workspace.workspace import Workspace


@dataclass(frozen=True)
class Settings:
    """Lists hold single items as the user spelt them. An empty list means the command's default."""

    platform: Platform
    workspace: Workspace = field(compare=False, repr=False)
    arches: tuple[str, ...] = ()
    modes: tuple[str, ...] = ()
    vary: tuple[str, ...] = ()
    """`NAME` or `NAME=A,B`."""
    flags: Flags = field(default_factory=Flags)
    sdk: str | None = None
    include_aliases: Mapping[str, str] = field(default_factory=dict)
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()
    """Of the files to check in folders, besides the usual ones."""
    known_macros: tuple[str, ...] = ()
    log_macros: Mapping[str, int] = field(default_factory=dict)
    config_file: Path | None = None
    """`exclude` is relative to its folder."""

    def blank(self) -> "Settings":
        """Settings that say nothing, for the same platform and files."""
        return Settings(self.platform, self.workspace)
