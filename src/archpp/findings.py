"""A fault as users see it: plain data that every output format and the Python API share."""

from dataclasses import dataclass
from enum import Enum
from typing import Any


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
        }
