"""`archpp report`, short of opening the page."""

import os
import subprocess
import sys
from importlib import import_module

import pytest

SOUND = "#if __NPU_ARCH__ == 2201\nint text;\n#endif\n"


@pytest.mark.parametrize(
    ("text", "options", "status"),
    [
        (SOUND, [], 0),
        (SOUND.replace("2201", "2210"), [], 1),
        (SOUND.replace("2201", "2210"), ["--ignore", "unknown-arch"], 0),
    ],
)
def test_the_page_is_written_and_the_status_is_that_of_check(archpp, write, tmp_path, text, options, status):
    write("src/a.h", text)
    run = archpp("report", "src", "-o", "out/report.html", *options)
    assert (run.status, run.stdout) == (status, "")
    assert "out/report.html" in run.stderr
    assert (tmp_path / "out/report.html").read_text("utf-8").startswith("<!DOCTYPE html>")


def test_the_page_depends_on_neither_the_trees_place_nor_the_processes(archpp, write, tmp_path, monkeypatch):
    monkeypatch.setattr(import_module("archpp.check.runner"), "_FILES_PER_PROCESS", 1)
    for processes in (1, 2):
        write(
            f"{processes}/src/a.h",
            SOUND + '#if __NPU_ARCH__ == 1\n#endif\n__ASC_USE_RESERVED_UBUF__(2201, "m")',
        )
        write(f"{processes}/src/a.cpp", '#include "kernel_operator.h"\n__global__ f() { TILING_KEY_IS(1); }')
        archpp("report", tmp_path / f"{processes}/src", "-o", f"{processes}.html", "-j", processes)
    assert (tmp_path / "1.html").read_bytes() == (tmp_path / "2.html").read_bytes()


def test_the_page_does_not_depend_on_the_hash_seed(write, tmp_path):
    write("a.h", "#if __NPU_ARCH__ == 2210\n#endif\n#if __NPU_ARCH\n#endif\n#define A 1\n#define A 2\n")
    pages = set()
    for seed in "1", "2", "3":
        command = [sys.executable, "-m", "archpp", "report", "a.h", "-o", "r.html"]
        subprocess.run(command, cwd=tmp_path, env={**os.environ, "PYTHONHASHSEED": seed}, capture_output=True)
        pages.add((tmp_path / "r.html").read_bytes())
    assert len(pages) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.h", "-o", "a.h"], "would overwrite"),
        (["gone", "-o", "r.html"], "gone"),
        (["a.h", "-o", "a.h/r.html"], "cannot write"),
        (["a.h", "-o", "r.html", "--arch", "9"], "unknown architecture"),
        (["skipped.h", "-o", "r.html"], "excludes"),
    ],
)
def test_bad_input_writes_nothing(archpp, write, tmp_path, arguments, message):
    source = write("a.h", SOUND)
    write("skipped.h")
    write("archpp.toml", 'exclude = ["skipped.h"]\n')
    run = archpp("report", *arguments)
    assert (run.status, run.stderr.count("\n")) == (2, 1)
    assert message in run.stderr
    assert source.read_text() == SOUND
    assert not (tmp_path / "r.html").exists()
