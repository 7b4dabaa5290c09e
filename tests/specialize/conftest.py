from collections.abc import Callable
from pathlib import Path

import pytest


@pytest.fixture
def cut(archpp, write: Callable[..., Path]) -> Callable[..., str]:
    """`cut(text, "2201", "-DX")` is the specialised text. The command must succeed."""

    def specialize(text: str | bytes, arch: str = "2201-vec", *options: str) -> str:
        write("input.h", text)
        run = archpp("specialize", "input.h", "--arch", arch, *options)
        assert run.status == 0, run.stderr
        return run.stdout

    return specialize
