"""A fault as users see it: plain data that every output format and the Python API share."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any

Defines = tuple[tuple[str, str], ...]
"""Macros with their values."""


class Severity(str, Enum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True, order=True)
class Note:
    """Another place that is involved in a finding."""

    path: str
    line: int
    message: str


@dataclass(frozen=True, order=True)
class Edit:
    """New text for a stretch of a file. The stretch ends before `end_column`."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    text: str
    checksum: int = field(default=0, compare=False, repr=False)
    """Of the file's text when it was checked. The edit is good for no other."""

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "checksum"}


@dataclass(frozen=True, order=True)
class Finding:
    """Findings sort by place. Lines and columns count characters from 1."""

    path: str
    line: int
    column: int
    rule: str
    severity: Severity
    message: str
    targets: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    help: str = ""
    """The cure, where the message does not give it."""
    excerpt: str = ""
    """The source line."""
    length: int = 1
    """How many characters of the line are at fault."""
    builds: tuple[Defines, ...] = ()
    """Where it holds for only some builds of its targets: the macros, with their values, that mark each."""
    fix: tuple[Edit, ...] = ()
    """The cure, where there is just one."""
    choices: tuple[Edit, ...] = ()
    """Cures that the author must choose from. Each stands alone."""

    def as_json(self) -> dict[str, Any]:
        return {
            "rule": self.rule,
            "severity": self.severity.value,
            "path": self.path,
            "line": self.line,
            "column": self.column,
            "message": self.message,
            "targets": list(self.targets),
            "notes": [vars(note).copy() for note in self.notes],
            "help": self.help or None,
            "builds": [dict(build) for build in self.builds] or None,
            "fix": [edit.as_json() for edit in self.fix] or None,
        }
