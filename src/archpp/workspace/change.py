"""A file as it is and as it should be."""

import os
import re
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

from archpp.workspace.encoding import decode


@dataclass(frozen=True)
class Change:
    """A file that differs from what it should be. None stands for no file."""

    path: Path
    old: bytes | None
    new: bytes | None
    foreign: bool = False
    """Whether the old file is someone else's work."""

    @property
    def action(self) -> str:
        if self.new is None:
            return "remove"
        return "create" if self.old is None else "update"

    def diff(self) -> str:
        old_name = os.devnull if self.old is None else str(self.path)
        new_name = os.devnull if self.new is None else str(self.path)
        lines = unified_diff(_lines(self.old), _lines(self.new), old_name, new_name)
        return "".join(
            line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in lines
        )


def _lines(content: bytes | None) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", decode(content or b""))
