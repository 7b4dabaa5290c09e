"""Every command writes through one `Writer`, and none loses a user's file."""

import os
import stat
import subprocess
import sys

import pytest

HEADER = "#if __NPU_ARCH__ == 3510\nint only_3510;\n#endif\nint all;\n"


@pytest.mark.parametrize(
    "command",
    [
        ("check", "--write-baseline", "{}"),
        ("check", "k.cpp", "--write-baseline", "{}"),
        ("report", "k.cpp", "-o", "{}"),
        ("preprocess", "k.cpp", "-o", "{}"),
    ],
)
@pytest.mark.parametrize("name", ["a.h", "table.json", "archpp.toml", "link.html"])
def test_an_input_is_never_the_output(archpp, write, tmp_path, command, name):
    write("k.cpp", '#include "a.h"\n#include "table.json"\n')
    files = [write("a.h", HEADER), write("table.json", "{1, 2}\n"), write("archpp.toml", "# mine\n")]
    (tmp_path / "link.html").symlink_to("a.h")
    before = [file.read_text() for file in files]

    run = archpp(*(word.format(name) for word in command))

    assert run.status == 2
    assert "would overwrite" in run.stderr
    assert [file.read_text() for file in files] == before


@pytest.mark.parametrize("command", [("check", "--write-baseline"), ("report", "-o")])
@pytest.mark.parametrize("name", ["other/unread.h", "CMakeLists.txt"])
def test_a_baseline_or_a_page_replaces_only_its_own_kind(archpp, write, command, name):
    write("k.h", HEADER)
    mine = write(name, "precious\n")
    assert archpp(*command, name, "k.h").status == 2
    assert mine.read_text() == "precious\n"
    assert [archpp(*command, "no-suffix", "k.h").status for _ in range(2)] == [0, 0]


def test_a_replaced_file_keeps_its_permissions(archpp, write):
    write("k.h", HEADER)
    baseline = write("baseline.json")
    baseline.chmod(0o640)
    assert archpp("check", "k.h", "--write-baseline", baseline).status == 0
    assert stat.S_IMODE(baseline.stat().st_mode) == 0o640
    assert '"version": 1' in baseline.read_text()


def test_inputs_below_a_link_are_mirrored_into_a_folder(archpp, write, tmp_path):
    original = write("vendor/inc/a.h", HEADER)
    write("in/k.h", "int k;\n")
    (tmp_path / "in/third").symlink_to("../vendor")
    assert archpp("specialize", "in", "in/third/inc", "--arch", "2201", "-o", "out").status == 0
    assert (tmp_path / "out/third/inc/a.h").read_text() == "int all;\n"
    assert original.read_text() == HEADER


@pytest.mark.parametrize(("command", "inner"), [(("specialize", "in"), "sub"), (("generate",), "common")])
def test_no_link_leads_a_write_out_of_the_output_folder(archpp, write, tmp_path, command, inner):
    write("in/a.h", HEADER)
    write("in/sub/b.h", HEADER)
    write("out/keep")
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "out" / inner).symlink_to("../elsewhere")

    run = archpp(*command, "--arch", "2201", "-o", "out")

    assert (run.status, os.listdir(tmp_path / "elsewhere")) == (2, [])
    assert sorted(os.listdir(tmp_path / "out")) == sorted(["keep", inner])


def test_specialize_does_not_replace_a_header_that_it_includes(archpp, write):
    write("in/a.h", '#include "../out/a.h"\n' + HEADER)
    included = write("out/a.h", "int included;\n")
    assert archpp("specialize", "in", "--arch", "2201", "-o", "out").status == 2
    assert included.read_text() == "int included;\n"


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_standard_output_is_appended_to(write, tmp_path, name):
    write("k.h", "int k;\n")
    log = write("log", "earlier\n")
    with log.open("ab") as stdout:
        command = [sys.executable, "-m", "archpp", "preprocess", "-P", "k.h", "-o", name]
        subprocess.run(command, stdout=stdout, cwd=tmp_path, check=True)
    assert log.read_text() == "earlier\nint k;\n"


def test_closed_standard_input_is_a_plain_error(archpp, monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    run = archpp("preprocess", "-")
    assert (run.status, run.stderr) == (2, "archpp: error: cannot read standard input: it is closed\n")


def test_a_file_name_in_a_diff_steers_no_terminal(archpp, write):
    write("in/a\x1b[2J.h", HEADER)
    run = archpp("specialize", "in", "--arch", "2201", "-o", "out", "--check")
    assert '+++ "out/a\\033[2J.h"' in run.stdout
    assert "\x1b" not in run.stdout + run.stderr
