"""Workers end with the process that started them, and need nothing of its script."""

import os
import signal
import subprocess
import sys

import pytest

WAITING = """
import os, time
from archpp.check.processes import Pool

def wait(number):
    os.write(1, b"started\\n")
    time.sleep(100)

list(Pool(wait, 2).map(range(2)))
"""
UNGUARDED = """
import multiprocessing
import archpp
from archpp.check import runner

multiprocessing.set_start_method("spawn")
runner._FILES_PER_PROCESS = runner._BATCH = 1
print(len(archpp.check(["a.cpp", "b.cpp"], processes=2).findings))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the script's function reaches its workers by a fork")
@pytest.mark.parametrize("ending", ["SIGTERM", "SIGKILL"])
def test_no_worker_outlives_a_killed_run(ending):
    script = f"import multiprocessing; multiprocessing.set_start_method('fork')\n{WAITING}"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as run:
        assert [run.stdout.readline(), run.stdout.readline()] == [b"started\n"] * 2
        os.kill(run.pid, getattr(signal, ending))
        assert run.communicate(timeout=30)[0] == b""  # A worker would hold the pipe open.


def test_a_script_needs_no_main_guard(write, tmp_path):
    for name in "a.cpp", "b.cpp":
        write(name, "#if __NPU_ARCH__ == 3501\n#endif\n")
    run = subprocess.run(
        [sys.executable, write("script.py", UNGUARDED)], cwd=tmp_path, capture_output=True, text=True
    )
    assert (run.stdout, run.stderr) == ("2\n", "")
