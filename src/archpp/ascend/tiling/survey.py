"""The earlier names of what is in `files`."""

from archpp.ascend.tiling.files import FileSummary as Outline
from archpp.ascend.tiling.files import KernelFiles as Survey
from archpp.ascend.tiling.files import include_graph

__all__ = ["Outline", "Survey", "include_graph"]
