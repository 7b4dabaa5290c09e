"""examples/cmake builds and runs, and its build follows a change to archpp.toml in one go."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from compilers import require

EXAMPLE = Path(__file__).parents[3] / "examples/cmake"
OUTPUT = """\
cube core, key 1: 1 2 3
cube core, key 2: 1 2 3
vector core, key 1: 10 20 30
vector core, key 2: 11 12 13
"""


def run(*command: str | Path, succeeds: bool = True) -> str:
    environment = {**os.environ, "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}
    result = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
    return result.stdout + result.stderr


@pytest.mark.parametrize(("generator", "tool"), [("Ninja", "ninja"), ("Unix Makefiles", "make")])
def test_the_example_builds_runs_and_rebuilds(generator, tool, tmp_path):
    require(tool)
    cmake, source, build = require("cmake"), tmp_path / "my source", tmp_path / "my build"
    shutil.copytree(EXAMPLE, source)
    run(cmake, "-S", source, "-B", build, "-G", generator, f"-DCMAKE_CXX_COMPILER={require('g++')}")
    assert "Generating the Ascend" in run(cmake, "--build", build)
    assert run(build / "scale") == OUTPUT
    assert "Generating the Ascend" not in run(cmake, "--build", build)

    config = source / "archpp.toml"
    config.write_text(config.read_text().replace("reserved-ubuf = true", "reserved-ubuf = false"))
    assert "unsupported architecture 4001 in __ASC" in run(cmake, "--build", build, succeeds=False)
