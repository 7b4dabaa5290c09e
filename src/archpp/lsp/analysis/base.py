"""What both workers do: mirror the editor's buffers, and know which documents a change has made stale."""

import os
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from itertools import count
from typing import Generic, TypeVar

from archpp.lsp.analysis.entries import EntryFiles
from archpp.lsp.analysis.setup import Options, Setups
from archpp.project.config import CONFIG_NAME
from archpp.workspace.inputs import Inputs

Result = TypeVar("Result")
Buffers = Mapping[str, str]

_ANALYSES_PER_SWEEP = 50


class Analysis(ABC, Generic[Result]):
    def __init__(self, options: Options) -> None:
        self.workspace = options.given.workspace
        self.setups = Setups(options)
        self.entries = EntryFiles(self.setups)
        self.inputs: dict[str, Inputs] = {}
        """What the last result for each open document rests on."""
        self._count = count(1)

    def stale(self, buffers: Buffers) -> list[str]:
        """The open sources that were never analysed, or rest on something that has changed since."""
        self.mirror(buffers)
        inputs = self.inputs = {path: each for path, each in self.inputs.items() if path in buffers}
        self.entries.keep_only(buffers)
        sources = (path for path in buffers if os.path.basename(path) != CONFIG_NAME)
        return [path for path in sources if path not in inputs or not self.workspace.holds(inputs[path])]

    def analyse(self, path: str, buffers: Buffers) -> Result:
        self.mirror(buffers)
        if not next(self._count) % _ANALYSES_PER_SWEEP:
            _sweep_caches()
        with self.workspace.recording() as self.inputs[path]:
            return self.result_for(path)

    @abstractmethod
    def result_for(self, path: str) -> Result: ...

    def look_at_disk(self) -> float:
        """Returns the seconds of CPU that it took."""
        started = time.process_time()
        self.workspace.refresh()
        return time.process_time() - started

    def prepare(self) -> None:
        """Use a pause for work that the user may soon wait for."""
        return

    def mirror(self, buffers: Buffers) -> None:
        edited = {path for path, _ in self.workspace.buffers.items() ^ buffers.items()}
        self.workspace.buffers = dict(buffers)
        if edited:
            self.workspace.changed(edited)


def _sweep_caches() -> None:
    """Each `lru_cache` is sized for a whole tree, and typing would fill it with dead versions."""
    for name, module in list(sys.modules.items()):
        for function in vars(module).values() if name.startswith("archpp.") else ():
            if hasattr(function, "cache_clear") and function.cache_info().maxsize:
                function.cache_clear()
