"""`archpp support` and `archpp ubuf --calls`."""

import pytest

KERNEL = """\
#include "kernel_operator.h"
#if __NPU_ARCH__ == 3002
#error no room
#endif
__global__ void k(float* x) {
    if constexpr (WIDE) { AscendC::MoveScattered(x, x, 0); }
#ifndef __ASC_DISABLE_RESERVED_UBUF__
    AscendC::Total(x, 1);
#endif
}
"""


@pytest.fixture
def run(archpp, examples):
    return lambda *args: archpp(*args, "--sdk", examples / "sdk")


def by_arch(run, key):
    return {each["arch"]: [blocker["rule"] for blocker in each[key]] for each in run.json["kernels"]}


def test_every_chip_is_tried_whether_declared_or_not(run, examples):
    result = run("support", examples / "clip", "--format", "json")
    kernels = result.json["kernels"]
    assert result.status == 0
    assert [each["arch"] for each in kernels if each["declared"]] == ["2002", "2201"]
    assert {each["arch"]: len(each["blockers"]) for each in kernels if each["blockers"]} == {
        "1001": 2,
        "2002": 1,
    }
    assert len(kernels) == 9


def test_the_list_is_by_api_and_promises_nothing(run, examples):
    output = run("support", examples / "clip", "--arch", "1001,2002,2201").stdout
    assert output.splitlines()[1].split()[1:] == ["2", "[1]", "[none]"]
    assert output.count("AscendC::MoveValues") == 1
    assert "Compiles but does nothing on 1001 and 2002" in output
    assert "clip.cpp:16" in output
    assert "On 2201 (Ascend910B): nothing found." in output


def test_a_kernel_outside_any_operator(run, write):
    write("src/k.cpp", KERNEL)
    write("src/main.cpp", "int main() {}")
    result = run("support", "src", "--arch", "3002,3510", "--format", "json")
    assert by_arch(result, "blockers") == {"3002": ["error-directive"], "3510": []}
    assert by_arch(result, "possible_blockers") == {"3002": ["unsupported-api"], "3510": []}
    assert "no room" in run("support", "src/k.cpp", "--arch", "3002").stdout


@pytest.mark.parametrize("arguments", [["absent"], ["empty"], ["k.cpp", "--arch", "host"]])
def test_bad_input(run, write, arguments):
    write("empty/notes.txt")
    write("k.cpp", KERNEL)
    result = run("support", *arguments)
    assert (result.status, result.stdout) == (2, "")


def test_the_calls_that_need_reserved_ubuf(run, examples):
    [call] = run("ubuf", "--calls", examples / "clip", "--format", "json").json["calls"]
    assert (call["name"], call["line"], call["arches"], call["certain"]) == (
        "AscendC::Total",
        11,
        ["2201"],
        True,
    )
    assert "1 call  nothing found" in run("ubuf", "--calls", examples / "clip").stdout


def test_a_kernel_may_avoid_the_call_in_that_mode(run, write):
    write("k.cpp", KERNEL)
    assert run("ubuf", "--calls", "k.cpp", "--format", "json").json["calls"] == []


def test_a_kernel_that_leaves_the_chip_out_is_not_called_clear(run, write):
    helper = "void Copy(float* x) { AscendC::MoveValues(x, x, 1); }\n"
    body = "float* y = x;\n#if __NPU_ARCH__ == 2201\nCopy(y);\n#endif\n"
    entry = f"__global__ void k(float* x) {{\n{body}}}\n"
    write("k.cpp", f'#include "kernel_operator.h"\n{helper}{entry}')
    result = run("support", "k.cpp", "--arch", "2002,2201", "--format", "json")
    assert by_arch(result, "blockers") == {"2002": ["empty-kernel"], "2201": []}
    assert by_arch(result, "possible_blockers") == {"2002": ["unsupported-api"], "2201": []}


def test_the_list_follows_the_entry_file_that_is_nearest_to_working(run, write, examples):
    definition = (examples / "clip/op_host/clip_def.cpp").read_text()
    wide = 'OpAICoreConfig c; c.ExtendCfgInfo("opFile.value", "wide"); AICore().AddConfig("ascend950", c);'
    write("clip/op_host/clip_def.cpp", definition.replace('this->AICore().AddConfig("ascend310p");', wide))
    write("clip/op_kernel/clip.cpp", (examples / "clip/op_kernel/clip.cpp").read_text())
    write("clip/op_kernel/wide.cpp", KERNEL)
    lines = run("support", "clip", "--arch", "3002,3510").stdout.splitlines()
    assert [line.split()[1:] for line in lines[1:3]] == [["none", "."], ["1+1?", "[none]"]]
    assert not any("no room" in line for line in lines)


@pytest.mark.parametrize("command", [("support",), ("ubuf", "--calls")])
@pytest.mark.parametrize(
    ("config", "text"),
    [
        ("b/archpp.toml", 'arches = ["2002"]\ndefines = { SUMS = 1 }'),
        ("archpp.toml", '[[override]]\npaths = ["b/**"]\ndefines = { SUMS = 1 }'),
    ],
)
def test_each_kernel_has_the_flags_of_its_own_folder(run, write, command, config, text):
    body = "#if SUMS\nAscendC::Total(x, 1);\nAscendC::MoveScattered(x, x, 0);\n#endif"
    for folder in "ab":
        write(
            f"{folder}/k.cpp", f'#include "kernel_operator.h"\n__global__ void k(float* x) {{\n{body}\n}}\n'
        )
    write(config, text)
    kernels = run(*command, ".", "--format", "json").json["kernels"]
    assert {each["path"] for each in kernels if each["arch"] == "2201" and each["blockers"]} == {"b/k.cpp"}
