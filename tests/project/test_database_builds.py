"""`check -p`: from a compiler's lines to builds."""

import json

import pytest

from archpp.project.plan import Request, make_plan
from defaults import settings_with


@pytest.fixture
def database(tmp_path, write, monkeypatch):
    """The last word of each command is its file."""
    monkeypatch.chdir(tmp_path)

    def write_database(*commands):
        entries = [
            {"directory": str(tmp_path), "file": each.split()[-1], "command": each} for each in commands
        ]
        write("compile_commands.json", json.dumps(entries))

    return write_database


@pytest.fixture
def targets(database, write):
    """Of the one build that commands give k.cpp: each target's name, with the macros that it gets besides."""

    def of(*commands, **given):
        write("k.cpp")
        database(*(f"bisheng {command} k.cpp" for command in commands))
        [job] = make_plan(Request(build_dir="."), settings_with(modes=("device",), **given)).jobs
        return [" ".join((each.name, *dict(each.defines))) for each in job.build.matrix.targets]

    return of


@pytest.mark.parametrize("language", ["-xasc", "-x asc", "--asc-aicore-lang"])
def test_one_command_compiles_the_host_and_the_device(targets, language):
    command = (
        f"{language} --npu-arch=dav-2002 -DA -Xhost-start -DH -Xhost-end -Xaicore-start -DD -Xaicore-end"
    )
    assert targets(command) == ["2002 A D", "host A H"]
    assert targets(command, arches=("3002",)) == ["3002 A D"]
    assert targets(command, arches=("host",)) == ["host A H"]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("--npu-soc=Ascend910B1 --npu-arch=dav-2002", ["2002"]),
        ("--npu-arch dav-2002 --npu-soc=NoSuchChip", ["2002"]),
        ("--cce-soc-version=Ascend310P3", ["2002"]),
        ("--cce-soc-version=Ascend910B1 --cce-aicore-arch=dav-c220-vec", ["2201-vec"]),
        ("-D__NPU_ARCH__=2201 -D__DAV_CUBE__", ["2201-cube __DAV_CUBE__"]),
        ("--npu-arch=dav-3510-vec --enable-simt", ["3510-vec __NPU_COMPILER_INTERNAL_PURE_SIMT__"]),
    ],
)
def test_what_chooses_the_chip(targets, command, expected):
    assert targets(command) == expected


def test_commands_that_differ_in_macros_and_chips_are_one_build(targets):
    commands = ("--npu-arch=dav-2002 -DA", "--npu-arch=dav-2002 -DB", "--npu-arch=dav-3002 -DA -O2")
    assert targets(*commands, commands[0]) == ["2002 A", "2002 B", "3002 A"]


def test_a_finding_names_the_command_that_it_holds_under(archpp, database, write):
    write("k.cpp", "#if N == 7\n#error seven\n#endif\n")
    database(*(f"bisheng --npu-arch=dav-2002 -DSAME -DN={number} k.cpp" for number in range(20)))
    run = archpp("check", "-p", ".")
    assert (run.status, "N=7" in run.stdout, "SAME" in run.stdout) == (1, True, False)


def test_each_command_keeps_its_own_include_folders(reported, database, write):
    write("k.cpp", '#include "size.h"\n#if SIZE > 1\n#error large\n#endif\n')
    write("small/size.h", "#define SIZE 1\n")
    write("large/size.h", "#define SIZE 2\n")
    database("cc -Ismall k.cpp")
    assert reported("-p", ".") == []
    database("cc -Ismall k.cpp", "cc -Ilarge k.cpp")
    assert reported("-p", ".") == [("k.cpp", "error-directive")]


@pytest.mark.parametrize("option", ["-imacros m.h", "--imacros=m.h"])
def test_imacros_supplies_macros(reported, database, write, option):
    write("m.h", "#define GIVEN\n")
    write("k.cpp", "#ifndef GIVEN\n#error missing\n#endif\n")
    database(f"cc {option} k.cpp")
    assert reported("-p", ".") == []
    database("cc k.cpp")
    assert reported("-p", ".") == [("k.cpp", "error-directive")]


def test_an_unknown_chip_costs_only_its_own_entries(archpp, database, write):
    for name in ("a.cpp", "b.cpp", "c.cpp"):
        write(name, "#error always\n")
    database("cc --npu-arch=dav-920r1 a.cpp", "cc --npu-arch=dav-2002 b.cpp", "cc --npu-arch=dav-920r1 c.cpp")
    run = archpp("check", "-p", ".", "--format", "json")
    assert [finding["path"] for finding in run.json["findings"]] == ["b.cpp"]
    assert "skipped entry 1 and 1 more: unknown architecture dav-920r1" in run.stderr
    database("cc --npu-arch=dav-920r1 a.cpp")
    assert archpp("check", "-p", ".").status == 2


@pytest.mark.parametrize("paths", [(), ("src/k.cpp",)])
def test_a_kernel_has_the_flags_of_its_wrapper(reported, database, write, paths):
    write("src/k.cpp", "#ifdef BUILT\n#error built\n#endif\n")
    write("gen/auto_gen_k.cpp", '#include "k.cpp"\n')
    database("cc -DBUILT -Isrc gen/auto_gen_k.cpp")
    assert reported("-p", ".", *paths) == [("src/k.cpp", "error-directive")]
