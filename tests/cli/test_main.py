"""The shell around the commands: help, start-up, completion, and the ways in which a run ends."""

import os
import resource
import subprocess
import sys
from importlib.metadata import version

import pytest

from archpp.cli.main import COMMANDS


def spawn(*args, python=(), **streams):
    """A real process, for what only shows at its edges."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    return subprocess.run([sys.executable, *python, "-m", "archpp", *args], check=False, **streams)


def test_version(archpp):
    assert archpp("--version").stdout == f"archpp {version('archpp')}\n"


@pytest.mark.parametrize("command", [(), *((name,) for name in COMMANDS)], ids=" ".join)
def test_every_help_has_an_example(archpp, command):
    run = archpp(*command, "--help")
    assert run.status == 0
    assert " ".join(("archpp", *command)) in run.stdout.partition("Example")[2]


def test_help_shows_the_compiler_flags(archpp):
    text = archpp("targets", "--help").stdout
    assert all(flag in text for flag in ("-D NAME[=VALUE]", "-isystem DIR", "-std=STANDARD"))
    assert "--compiler-flag" not in text


def test_an_unknown_command_names_the_nearest(archpp):
    run = archpp("chek")
    assert run.status == 2
    assert "did you mean check?" in run.stderr


def test_a_command_imports_only_what_it_uses(write):
    run = spawn("check", write("a.h"), python=("-X", "importtime"), text=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "archpp.check.runner" in imported
    assert not imported & {"rich", "jinja2", "pathspec", "pcpp", "importlib.metadata"}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("archpp che", ["check"]),
        ("archpp check -DX --arch 2002,3510-", ["2002,3510-cube", "2002,3510-vec"]),
        ("archpp check --arch example", ["Example4001"]),
        ("archpp check --mode pre", ["precompile"]),
        ("archpp check --ignore unknown-a", ["unknown-arch"]),
        ("archpp rules unknown-a", ["unknown-arch"]),
    ],
)
def test_completion(archpp, write, monkeypatch, line, expected):
    write("archpp.toml", '[arch.4001]\nsocs = ["Example4001"]')
    monkeypatch.setenv("_ARCHPP_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", line)
    monkeypatch.setenv("COMP_CWORD", str(line.count(" ")))
    assert archpp().stdout.split() == [f"plain,{word}" for word in expected]


def test_an_error_is_one_harmless_line(archpp):
    run = archpp("check", "no\nsuch\x1b.h")
    assert (run.status, run.stdout) == (2, "")
    assert run.stderr == "archpp: error: no␊such␛.h: No such file or directory\n"


def test_ctrl_c_is_no_pass_and_no_traceback(archpp, write, monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    write("a.h")
    baseline = write("baseline.json", "old")
    monkeypatch.setattr("archpp.cli.check.check_files", interrupt)
    run = archpp("check", "--write-baseline", baseline)
    assert (run.status, run.stderr) == (130, "archpp: error: interrupted\n")
    assert baseline.read_text() == "old"


@pytest.mark.parametrize("args", [("targets",), ("--version",)])
def test_a_closed_pipe_ends_quietly(args):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        run = spawn(*args, stdout=pipe)
    assert (run.returncode, run.stderr) == (141, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="this system has no /dev/full")
@pytest.mark.parametrize("args", [("targets",), ("--version",)])
def test_a_full_disk_is_an_error(args):
    with open("/dev/full", "wb") as disk:
        run = spawn(*args, stdout=disk)
    assert (run.returncode, run.stderr) == (2, b"archpp: error: No space left on device\n")


def test_a_disk_that_fills_during_an_unbuffered_write_is_an_error(tmp_path):
    def leave_little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    with open(tmp_path / "out", "wb") as disk:
        run = spawn("targets", python=("-u", "-B"), stdout=disk, preexec_fn=leave_little_room)
    assert (run.returncode, run.stderr) == (2, b"archpp: error: File too large\n")


def test_output_is_utf8_in_any_locale(write):
    source = write("算子.h", "#if __NPU_ARCH__ == 3501 // 注释\n#endif\n")
    run = spawn("check", source, env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert run.returncode == 1
    assert "// 注释" in run.stdout.decode()
