"""A place where the build does not do what the author wrote, and what that lookup rests on."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum

from archpp.engine.source import Place


class Topic(str, Enum):
    """The value is the rule of `check` that reports it."""

    LITERAL = "tiling-key-literal"
    HIDDEN = "tiling-key-hidden"
    DUPLICATE = "tiling-key-duplicate"
    LIST = "tiling-key-list"
    TYPE = "kernel-type"
    STRUCT = "tiling-struct"
    TEMPLATE = "template-key"


@dataclass(frozen=True)
class Flaw:
    topic: Topic
    place: Place
    message: str
    help: str = ""
    other: tuple[Place, str] | None = None
    """The line that it conflicts with."""
    stops: bool = False
    """Whether it stops the build."""
    mild: bool = False
    """The macro takes it, and only this version of the build does not."""
    echo: bool = False
    """It follows from another flaw, which is the one to report."""
    unknown: str = ""
    """A name that it would not arise with, had the name been a macro."""
    absent: Hashable = None
    """What the kernel lacks, in the terms of `Extraction.has`. Another file or target may supply it."""
    fragile: bool = False
    """It compares whole lists, which may both vary with the operands' types."""
    misread: tuple[str, int] | None = None
    """The spelling of a key that the build takes amiss, and the number that it stands for."""
    second_list: bool = False
    """It is a list that the build ignores for the earlier one in `other`."""
    unsupported: bool = False
    """It shows only that the kernel is not meant for this chip."""
