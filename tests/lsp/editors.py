"""What the tests of real editors share."""

import os
import shlex
import sys

from .client import plain_environment

KERNEL = """\
#if __NPU_ARCH__ == 3510
#define TILE (64 * 1024)
#else
#define TILE (16 * 1024)
#endif
int tile = /* 昇腾 😀 */ TILE;
#if\t/* 昇腾 😀 */ __NPU_ARCH == 2201
int old;
#endif
"""


def editor_environment(home):
    """A new user's, who has the archpp under test on the PATH."""
    program = home / "bin/archpp"
    program.parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m archpp "$@"\n')
    program.chmod(0o755)
    folders = {f"XDG_{kind}_HOME": str(home / kind.lower()) for kind in ("CACHE", "CONFIG", "DATA", "STATE")}
    return plain_environment(
        home / "cache", PATH=f"{program.parent}{os.pathsep}{os.environ['PATH']}", **folders
    )
