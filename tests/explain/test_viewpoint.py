"""`why` and `expand --at` see a file as it is built."""

import pytest

DEFINITION = """
class Foo : public OpDef {
public:
    explicit Foo(const char* name) : OpDef(name) {
        this->Input("x").DataType({ge::DT_FLOAT, ge::DT_BF16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        this->AICore().AddConfig("ascend910b");
    }
};
"""


@pytest.fixture
def chips(write):
    write("archpp.toml")
    write("own.h", "#pragma once\nint lanes = LANES;\n#if LANES > 8\nint wide;\n#endif\n")
    write("all.h", '#if __NPU_ARCH__ == 2201 || __NPU_ARCH__ == 3510\n#include "own.h"\n#endif\n')
    write(
        "a.cpp",
        '#if __NPU_ARCH__ == 3510\n#define LANES 16\n#else\n#define LANES 8\n#endif\n#include "all.h"\n',
    )
    write("other.cpp", "int unrelated;\n")


@pytest.fixture
def operator(write):
    write("foo/op_host/foo_def.cpp", DEFINITION)
    write("foo/op_kernel/body.h", "DTYPE_X value;\n#if ORIG_DTYPE_X == DT_BF16\nint narrow;\n#endif\n")
    write(
        "foo/op_kernel/foo.cpp", '#include "kernel_operator.h"\n#include "body.h"\n__global__ void foo() {}\n'
    )


@pytest.mark.usefixtures("chips")
@pytest.mark.parametrize("options", [(), ("--from", "a.cpp")])
def test_a_header_is_compiled_where_it_is_included(archpp, options):
    run = archpp("why", "own.h:2", *options)
    assert run.stdout.startswith("own.h:2 is compiled on 2201, 3510\n")
    assert "in all.h:\n    1 | #if __NPU_ARCH__ == 2201 ||" in run.stdout
    assert archpp("why", "own.h:4", *options, "--format", "json").json["targets"] == ["3510-cube", "3510-vec"]


@pytest.mark.usefixtures("chips")
def test_a_header_can_still_be_read_alone(archpp):
    assert archpp("why", "own.h:2", "--from", "own.h").stdout.startswith("own.h:2 is compiled on all\n")


@pytest.mark.usefixtures("chips")
def test_a_file_that_does_not_include_it_is_an_error(archpp):
    run = archpp("why", "own.h:2", "--from", "other.cpp")
    assert (run.status, run.stderr) == (2, "archpp: error: other.cpp does not include own.h on any target\n")


@pytest.mark.usefixtures("chips")
def test_each_includer_adds_its_targets(archpp, write):
    write("b.cpp", '#if __NPU_ARCH__ == 2002\n#define LANES 32\n#include "own.h"\n#endif\n')
    assert archpp("why", "own.h:4", "--format", "json").json["targets"] == ["2002", "3510-cube", "3510-vec"]


@pytest.mark.usefixtures("chips")
def test_a_line_expands_with_the_includers_macros(archpp):
    results = archpp("expand", "--at", "own.h:2", "--steps", "--format", "json").json["results"]
    assert [(each["targets"][0], each["text"], each["steps"][0]["path"]) for each in results] == [
        ("2201-cube", "int lanes = 8;", "a.cpp"),
        ("3510-cube", "int lanes = 16;", "a.cpp"),
    ]


@pytest.mark.usefixtures("operator")
def test_why_names_the_operand_types(archpp):
    first_line = archpp("why", "foo/op_kernel/body.h:3").stdout.splitlines()[0]
    assert first_line == "foo/op_kernel/body.h:3 is compiled on 2201 with ORIG_DTYPE_X=DT_BF16"
    assert archpp("why", "foo/op_kernel/body.h:3", "--format", "json").json["builds"] == [
        {"ORIG_DTYPE_X": "DT_BF16"}
    ]


@pytest.mark.usefixtures("operator")
def test_a_line_expands_for_each_row(archpp):
    results = archpp("expand", "--at", "foo/op_kernel/body.h:1", "--format", "json").json["results"]
    assert sorted(each["text"] for each in results) == ["bfloat16_t value;", "float value;"]


def test_an_includer_brings_its_own_settings(archpp, write):
    write("archpp.toml", '[[override]]\npaths = ["old/**"]\narches = ["2002"]\ndefines = ["OLD"]\n')
    write("shared.h", "#ifdef OLD\nint old;\n#endif\n")
    write("old/a.cpp", '#include "../shared.h"\n')
    assert archpp("why", "shared.h:2", "--format", "json").json["targets"] == ["2002"]
