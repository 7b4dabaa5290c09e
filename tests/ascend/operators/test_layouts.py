"""How each kind of repository names entry files, options and rows."""

import json
import re
from pathlib import Path

import pytest

PAIR = "{ge::DT_FLOAT, ge::DT_BF16}"
X = f'Input("x").DataType({PAIR});'
ADD = 'AICore().AddConfig("ascend910b");'
BOTH = ("ascend910b", "ascend950")
# In ops-nn the first is a fault, and a macro in a header defines the second.
NOT_IN_ENTRY_FILE = ("elu_def", "sync_batch_norm_gather_stats")
OP_ADD = re.compile(r"(?m)^\s*OP_ADD\s*\(\s*(\w+)")
SHARED = "scripts/kernel/binary_config"


@pytest.fixture
def listed(archpp):
    """`listed(field)` gives that field of each build, by operator and SoC."""

    def fields(field):
        operators = archpp("operators", "--format", "json").json["operators"]
        return {
            f"{each['name']} {build['soc']}": build[field] for each in operators for build in each["builds"]
        }

    return fields


@pytest.fixture
def checked(archpp):
    """The targets of each `#error` that is reached, and the skips."""

    def check(*options):
        document = archpp("check", "--select", "error-directive", *options, "--format", "json").json
        chips = [sorted({name[:4] for name in each["targets"]}) for each in document["findings"]]
        return chips, [(each["reason"], each["targets"]) for each in document["skipped"]]

    return check


def definition(name, body):
    constructor = f"{name}(const char* name) : OpDef(name) {{ {body} }}"
    return f"struct {name} : public OpDef {{ {constructor} }};\nOP_ADD({name});\n"


@pytest.mark.parametrize(("has_own_kernel", "entry"), [(True, "arch35/foo.cpp"), (False, "foo.cpp")])
def test_a_definition_in_arch35_replaces_the_one_above(
    archpp, operator, write, listed, has_own_kernel, entry
):
    operator(socs=BOTH)
    write("foo/op_host/arch35/foo.cpp", definition("Foo", X + 'AICore().AddConfig("ascend950");'))
    if has_own_kernel:
        write("foo/op_kernel/arch35/foo.cpp")
    assert listed("entry_path") == {
        "Foo ascend910b": "foo/op_kernel/foo.cpp",
        "Foo ascend950": f"foo/op_kernel/{entry}",
    }
    assert [len(rows) for rows in listed("defines").values()] == [3, 2]
    assert "1 operator" in archpp("init").stdout


def test_arch35_only_holds_parts_where_it_has_no_definition(operator, write, listed):
    operator(socs=("ascend950",))
    write("foo/op_kernel/arch35/foo.cpp")
    assert listed("entry_path") == {"Foo ascend950": "foo/op_kernel/foo.cpp"}


def test_a_chip_s_folder_has_the_entry_file_if_no_other_does(operator, write, listed):
    operator(socs=BOTH).unlink()
    write("foo/op_kernel/arch35/foo.cpp")
    assert listed("entry_path") == {"Foo ascend910b": None, "Foo ascend950": "foo/op_kernel/arch35/foo.cpp"}


def test_cmake_may_take_the_kernels_in_arch35_for_any_definition(operator, write, listed):
    operator(socs=BOTH)
    write("foo/op_kernel/arch35/foo.cpp")
    write("CMakeLists.txt", "file(GLOB KERNELS ${each}/op_kernel/arch35/*.cpp)")
    assert list(listed("entry_path").values()) == ["foo/op_kernel/foo.cpp", "foo/op_kernel/arch35/foo.cpp"]


def test_every_command_gives_the_same_chips_and_files(archpp, operator, write):
    operator(socs=BOTH)
    write("foo/op_host/arch35/foo.cpp", definition("Foo", X + 'AICore().AddConfig("ascend950");'))
    write("foo/op_kernel/arch35/foo.cpp", "#error new\n")
    write("kernels/old.cpp", "#error old\n")
    write("archpp.toml", '[entry-files]\nFoo.ascend910b = "kernels/old.cpp"\n')
    expected = {"kernels/old.cpp": {"2201"}, "foo/op_kernel/arch35/foo.cpp": {"3510"}}

    def run(*arguments):
        return archpp(*arguments, "--format", "json").json

    [listed] = run("operators")["operators"]
    assert {each["entry_path"]: {each["arch"]} for each in listed["builds"]} == expected
    assert {each["path"]: {each["arch"]} for each in run("keys", "foo")["kernels"]} == expected
    findings = run("check", "--select", "error-directive")["findings"]
    assert {each["path"]: {name[:4] for name in each["targets"]} for each in findings} == expected


def test_a_flat_project_is_an_operator(write, listed, checked):
    write("small/host.cpp", definition("Foo", X + ADD))
    write("small/kernel.cpp", "#error here\n")
    assert checked("small/host.cpp") == ([], [("entry", ["2201-cube", "2201-vec"])])
    write("small/CMakeLists.txt", "npu_op_kernel_sources(kernels OP_TYPE Foo KERNEL_FILE kernel.cpp)")
    assert listed("entry_path") == {"Foo ascend910b": "small/kernel.cpp"}
    assert checked("small/kernel.cpp") == ([["2201"]], [])


def test_a_definition_in_any_folder_can_be_given_its_entry_file(write, checked):
    write("foo/ophost/foo_def.cpp", definition("Foo", X + ADD))
    write("foo/foo.cpp", "#error here\n")
    write("archpp.toml", '[entry-files]\nFoo = "foo/foo.cpp"\n')
    assert checked() == ([["2201"]], [])


def test_two_names_of_one_soc_count_once(operator, listed, checked):
    operator(socs=("ascend910b", "Ascend910B4"))
    assert (list(listed("arch").values()), checked()) == (["2201"], ([], []))


def test_a_kernel_may_have_a_folder_of_its_own_beside_its_definition(operator, write, listed, checked):
    operator()
    write("foo/op_host/more.h", definition("BarBaz", X + 'AICore().AddConfig("ascend310p");'))
    assert checked("foo/op_host") == ([], [("entry", ["2002"])])
    write("bar_baz/op_kernel/bar_baz.cpp", "#error here\n")
    assert listed("entry_path")["BarBaz ascend310p"] == "bar_baz/op_kernel/bar_baz.cpp"
    assert checked("bar_baz") == ([["2002"]], [])


def test_a_missing_entry_file_is_listed_for_the_chosen_chips_and_can_be_named(operator, write, checked):
    operator(socs=BOTH).unlink()
    write("kernels/old.cpp", "#error old\n")
    assert checked("foo", "--arch", "3510") == ([], [("entry", ["3510-cube", "3510-vec"])])
    assert checked("foo", "--arch", "2002") == ([], [])
    write("archpp.toml", '[entry-files]\nFoo = "kernels/old.cpp"\n')
    assert checked() == ([["2201", "3510"]], [])
    write("kernels/new.cpp", "#error new\n")
    write(
        "archpp.toml",
        '[entry-files]\nFoo.Ascend910B = "kernels/old.cpp"\nFoo.ascend950 = "kernels/new.cpp"\n',
    )
    assert checked() == ([["3510"], ["2201"]], [])


@pytest.mark.parametrize(
    ("chip", "entries"),
    [("A3", "foo own"), ("910B4", "own foo"), ("Ascend910_93", "foo own"), ("2201", "own own")],
)
def test_the_chip_of_an_entry_file_is_named_as_people_say_it(operator, write, listed, chip, entries):
    operator(socs=("ascend910b", "ascend910_93"))
    write("own.cpp")
    write("archpp.toml", f'[entry-files]\nFoo.{chip} = "own.cpp"\n')
    assert list(listed("entry").values()) == [f"{each}.cpp" for each in entries.split()]


def test_an_unknown_chip_for_an_entry_file_is_an_error(archpp, operator, write):
    operator()
    write("archpp.toml", '[entry-files]\nFoo.910X = "own.cpp"\n')
    run = archpp("operators")
    assert (run.status, "unknown architecture 910X" in run.stderr) == (2, True)


def test_an_entry_file_must_be_named_by_a_path(archpp, write):
    write("archpp.toml", "[entry-files]\nFoo = 3\n")
    assert "entry-files.Foo must be a path" in archpp("operators").stderr


@pytest.mark.parametrize(
    ("call", "entry"),
    [
        ("npu_op_kernel_sources(kernels KERNEL_DIR ./)", "foo.cpp"),
        ("npu_op_kernel_sources(kernels KERNEL_DIR sub)", "sub/foo.cpp"),
        ("npu_op_kernel_sources(kernels OP_TYPE Foo KERNEL_DIR sub KERNEL_FILE own.cpp)", "sub/own.cpp"),
        ("npu_op_kernel_sources(kernels OP_TYPE Bar KERNEL_DIR sub KERNEL_FILE own.cpp)", "foo.cpp"),
        (
            "npu_op_kernel_sources(k OP_TYPE Foo COMPUTE_UNIT Ascend910B1 KERNEL_FILE sub/own.cpp)",
            "sub/own.cpp",
        ),
        ("add_kernel_sources(KERNEL_SRC ${SET_ELSEWHERE}.cpp)", None),
    ],
)
def test_cmake_names_a_folder_or_a_file(operator, write, listed, call, entry):
    operator()
    write("foo/op_kernel/sub/foo.cpp")
    write("foo/op_kernel/sub/own.cpp")
    write("foo/op_kernel/CMakeLists.txt", call)
    assert listed("entry_path") == {"Foo ascend910b": entry and f"foo/op_kernel/{entry}"}


@pytest.mark.parametrize(
    ("folder", "script", "old", "new"),
    [
        ("foo/op_host", "add_ops_compile_options(OP_NAME Foo OPTIONS -g -DA=2 -D B)", "A=2 B=1", "A=2 B=1"),
        ("foo/op_host", "add_ops_compile_options(OP_NAME Bar OPTIONS -DA)", "", ""),
        ("foo/op_host", "add_ops_compile_options(Foo COMPUTE_UNIT Ascend950PR_9599 OPTIONS -DA)", "", "A=1"),
        (
            ".",
            "ADD_OPS_COMPILE_OPTIONS (ALL OPTIONS -DA) #[[\nadd_ops_compile_options(ALL OPTIONS -DB) ]]",
            "A=1",
            "A=1",
        ),
        ("foo/op_kernel", 'npu_op_kernel_options("" ALL OPTIONS "-DA=x" "-I#" -DB=)', "A=x B=", "A=x B="),
        ("foo", "add_kernel_sources(OPTIONS -DA)\nadd_kernel_sources(COMPUTE_UNITS ascend950)", "A=1", ""),
        ("foo", "function(unused)\nadd_ops_compile_options(ALL OPTIONS -DA)\nendfunction()", "", ""),
        (
            "foo",
            'if("${CMAKE_BUILD_TYPE}x" STREQUAL "Debugx")\nadd_kernel_sources(OPTIONS -DA)\nendif()',
            "",
            "",
        ),
        ("foo", 'option(ON_SHOW "" OFF)\nif(ON_SHOW)\nadd_kernel_sources(OPTIONS -DA)\nendif()', "", ""),
        (
            ".",
            "set(L Bar Foo)\nforeach(op IN LISTS L)\nforeach(n 1 2)\n"
            "add_ops_compile_options(OP_NAME ${op} OPTIONS -D${op}${n})\nendforeach()\nendforeach()",
            "Foo1=1 Foo2=1",
            "Foo1=1 Foo2=1",
        ),
        ("foo", "include(../cmake/more.cmake)\nadd_kernel_sources(OPTIONS ${MORE})", "M=1", "M=1"),
        ("foo", "if(NOT SET_ELSEWHERE)\nadd_kernel_sources(OPTIONS -DA)\nendif()", "A=1", "A=1"),
        (
            "foo",
            'set(MORE -DA)\r\nif(SET_ELSEWHERE AND "${ASCEND_COMPUTE_UNIT}" MATCHES "^ascend950")\r\n'
            "list(APPEND MORE -DB)\r\nelse()\r\nlist(APPEND MORE -DC)\r\nendif()\r\n"
            "add_kernel_sources(OPTIONS ${MORE})",
            "A=1 C=1",
            "A=1 B=1",
        ),
    ],
)
def test_options_from_cmake(operator, write, listed, folder, script, old, new):
    operator(socs=BOTH)
    write(f"{folder}/CMakeLists.txt", script)
    write("cmake/more.cmake", "include(${CMAKE_CURRENT_LIST_DIR}/more.cmake)\nset(MORE -DM)")
    assert [" ".join(map("=".join, each.items())) for each in listed("options").values()] == [old, new]


@pytest.mark.parametrize(
    ("script", "reason"),
    [("\0", "is binary"), ("foreach(n 1 2 3 4)\n" * 12 + "set(A 1)", "100,000 commands")],
)
def test_a_cmake_file_that_cannot_be_run_is_listed(archpp, operator, write, script, reason):
    operator(before='#include "absent.h"')
    write("foo/CMakeLists.txt", script)
    [skip] = archpp("check", "--select", "error-directive", "--format", "json").json["skipped"]
    assert re.search(f"foo/CMakeLists.txt.*{reason}", skip["message"])


@pytest.mark.parametrize(
    ("script", "is_found"),
    [
        ("", False),
        ("file(GLOB KERNELS ${each}/op_kernel/*.h)", True),
        (
            "project(ops)\nget_filename_component(MORE ${CMAKE_SOURCE_DIR}/bar/op_kernel ABSOLUTE)\n"
            "add_ops_compile_options(ALL OPTIONS -I${MORE})",
            True,
        ),
    ],
)
def test_cmake_puts_folders_on_the_search_path(operator, write, checked, script, is_found):
    operator(before='#include "shared.h"\n#ifdef SHARED\n#error here\n#endif')
    write("bar/op_kernel/shared.h", "#define SHARED\n")
    write("CMakeLists.txt", script)
    assert checked("foo") == ([["2201"]] * is_found, [])


def test_shared_options_hold_where_cmake_gives_none(operator, write, listed):
    operator(socs=BOTH)
    entries = [{"name": "Foo", "compile_options": {soc: ["-DA"] for soc in BOTH}}, {"name": "Bar"}]
    write(f"{SHARED}/ascendc_config.json", json.dumps(entries))
    write("foo/CMakeLists.txt", "add_kernel_sources(COMPUTE_UNITS ascend950 OPTIONS -DB)")
    assert list(listed("options").values()) == [{"A": "1"}, {"B": "1"}]


@pytest.mark.parametrize("text", ["{", "[3]", '{"op_type": "Foo", "op_list": [{"inputs": 3}]}'])
@pytest.mark.parametrize(
    "path", [f"{SHARED}/ascendc_config.json", "foo/op_host/config/ascend910b/foo_binary.json"]
)
def test_a_broken_build_file_is_listed(archpp, operator, write, path, text):
    operator()
    write(path, text)
    [skip] = archpp("operators", "--format", "json").json["skipped"]
    assert path in skip["message"]


@pytest.mark.parametrize(
    ("condition", "files", "is_reached"),
    [
        ("defined(DETERMINISTIC_MODE) && DETERMINISTIC_MODE == 0", {}, True),
        ("DETERMINISTIC_MODE == 1", {}, True),
        ("ASCENDC_API_VERSION != 20250330 || !HIGH_PERFORMANCE || HIGH_PRECISION", {}, False),
        (
            "HIGH_PRECISION && !HIGH_PERFORMANCE",
            {"foo/CMakeLists.txt": "add_kernel_sources(IMPL_MODE high_performance,high_precision)"},
            True,
        ),
        (
            "HIGH_PRECISION",
            {f"{SHARED}/all_ops_impl_mode.ini": "Foo=high_performance,high_precision\n"},
            True,
        ),
        ("HIGH_PRECISION", {f"{SHARED}/all_ops_impl_mode.ini": "FooV2=high_precision\n"}, False),
    ],
)
def test_the_macros_that_the_build_itself_passes(operator, write, checked, condition, files, is_reached):
    operator(before=f"#if {condition}\n#error here\n#endif")
    for path, text in files.items():
        write(path, text)
    assert checked() == ([["2201"]] * is_reached, [])


def test_a_binary_may_lack_an_optional_operand(operator, write, listed, checked):
    operator(
        rows=X + 'Input("bias").Follow("x"); Output("bias").Follow("x");',
        before="#ifndef DTYPE_BIAS_REF\n#error here\n#endif",
    )
    assert checked() == ([], [])
    cell = {"name": "any", "dtype": "bfloat16", "format": "ND"}
    binaries = [{"inputs": [[cell], bias], "outputs": [cell]} for bias in (cell, None, None)]
    write(
        "foo/op_host/config/ascend910b/foo_binary.json", json.dumps({"op_type": "Foo", "op_list": binaries})
    )
    [[row]] = listed("binary_defines").values()
    assert {name: body for name, body in row.items() if name.startswith("DTYPE")} == {
        "DTYPE_X": "bfloat16_t",
        "DTYPE_BIAS": "bfloat16_t",
    }
    assert checked() == ([["2201"]], [])


@pytest.mark.parametrize("screen", ["", "AICore().SetCheckSupport(Check);"])
def test_a_row_with_no_binary_is_checked_unless_the_host_may_turn_it_down(screen, operator, write, checked):
    rows = 'Input("x").DataType({ge::DT_FLOAT, ge::DT_DOUBLE}).FormatList({ge::FORMAT_ND});'
    operator(rows=rows + screen, before="#if ORIG_DTYPE_X == DT_DOUBLE\n#error here\n#endif")
    assert checked() == ([["2201"]], [])
    binaries = [{"inputs": [{"dtype": "float32", "format": "ND"}], "outputs": []}]
    write(
        "foo/op_host/config/ascend910b/foo_binary.json", json.dumps({"op_type": "Foo", "op_list": binaries})
    )
    assert checked() == ([] if screen else [["2201"]], [])


OWN_X = """OpAICoreConfig own; own.Input("x").DataType%s({ge::DT_INT8, ge::DT_INT4});
    AICore().AddConfig("ascend950", own);"""


@pytest.mark.parametrize(
    ("body", "macro", "values"),
    [
        (
            X + 'Input("s").DataType({ge::DT_INT8}).Scalar().To(ge::DT_INT64);' + ADD,
            "ORIG_DTYPE_S",
            "INT64 INT64",
        ),
        (X + 'Input("s").DataType({ge::DT_INT8}).ScalarList().To("x");' + ADD, "ORIG_DTYPE_S", "FLOAT BF16"),
        (X + f'Input("s").DataType({PAIR}).To(ge::DT_INT64);' + ADD, "ORIG_DTYPE_S", "FLOAT BF16"),
        (
            X + 'Input("s").Follow("x").Format({ge::FORMAT_NHWC}).ValueDepend(OPTIONAL);' + ADD,
            "FORMAT_S",
            "ND ND",
        ),
        (X + 'Input("s").Follow("x").FormatList({ge::FORMAT_NHWC}).Scalar();' + ADD, "FORMAT_S", "ND ND"),
        (X + 'Output("y").Follow("x");' + OWN_X % "", "ORIG_DTYPE_Y", "FLOAT BF16"),
        (
            f'Input("x").DataTypeList({PAIR}); Output("y").Follow("x");' + OWN_X % "List",
            "ORIG_DTYPE_Y",
            "INT8 INT4",
        ),
        (
            X + 'Output("y").DataTypeList({ge::DT_INT8}).Follow("x", FollowType::SHAPE);' + ADD,
            "ORIG_DTYPE_Y",
            "INT8 INT8",
        ),
    ],
)
def test_what_overrides_an_operand_s_lists(define, listed, body, macro, values):
    define(body)
    [rows] = listed("defines").values()
    assert [row[macro].partition("_")[2] for row in rows] == values.split()


def test_a_soc_is_registered_from_another_file_unless_the_definition_adds_it(define, write, listed):
    define(X + ADD)
    function = '[]() { ops::OpAICoreConfig c("soc"); c.ExtendCfgInfo("opInterface.value", "own"); return c; }'
    write(
        "foo/op_host/more.cpp",
        "".join(f"REGISTER_OP_AICORE_CONFIG(Foo, {soc}, {function});\n" for soc in BOTH),
    )
    assert listed("function") == {"Foo ascend910b": "foo", "Foo ascend950": "own"}


def test_two_definitions_for_one_soc_are_listed(define, write, checked):
    define(X + ADD)
    write("foo/op_host/other/foo.cpp", definition("Foo", X + ADD))
    assert checked("foo/op_kernel") == ([], [("definition", [])])


def test_a_definition_s_header_is_found_with_the_search_path(archpp, define, write):
    define('Input("x").DataType(TYPES);' + ADD, '#include "types.h"')
    write("shared/types.h", f"#define TYPES {PAIR}\n")
    assert "-I" in archpp("operators").stdout
    assert archpp("operators", "-I", "shared", "--format", "json").json["skipped"] == []


def test_a_chip_is_added_under_its_own_macro(define, listed):
    define(
        X + ADD + '\n#ifdef __DAV_C310__\nAICore().AddConfig("ascend950").AddConfig("ascend310p");\n#endif\n'
    )
    assert list(listed("arch").values()) == ["2201", "3510"]


@pytest.mark.parametrize(
    ("settings", "arches", "skips"),
    [
        ("", ["2201"], 1),
        ('defines = ["MORE"]', ["2201", "2002"], 0),
        ('known-macros = ["MORE"]', ["2201"], 0),
    ],
)
def test_a_chip_under_a_macro_of_the_project_is_read_or_listed(
    define, write, listed, checked, settings, arches, skips
):
    define(
        X
        + ADD
        + '\n#ifndef MORE\n#else\nAICore().AddConfig("ascend310p");\n#endif\n#if 0\nAddConfig\n#endif\n'
    )
    write("archpp.toml", settings)
    assert (list(listed("arch").values()), len(checked()[1])) == (arches, skips)


def test_an_operator_for_the_ai_cpu_is_listed_but_does_not_fail_a_check(archpp, write):
    write("foo/op_kernel_aicpu/foo_aicpu_def.cpp", definition("Foo", X))
    assert "Foo runs on the AI CPU" in archpp("operators").stdout
    assert archpp("check", "--strict", "--select", "error-directive").status == 0


@pytest.mark.parametrize(
    ("tree", "count"), [("ops-nn", 690), ("DrivingSDK", 115), ("sgl-kernel-npu", 21), ("vllm-ascend", 45)]
)
def test_every_real_operator_has_its_entry_file_or_a_skip(archpp, corpus, tree, count):
    root = (corpus / tree).resolve()
    if not root.is_dir():
        pytest.skip(f"ARCHPP_CORPUS has no {tree}")
    document = archpp("operators", root, "--format", "json").json
    builds = {
        (build["definition"], each["name"], build["soc"]): build
        for each in document["operators"]
        for build in each["builds"]
    }
    sources = (path for path in root.rglob("*") if path.suffix in (".cpp", ".cc", ".h") and path.is_file())
    written = [(path, name) for path in sources for name in OP_ADD.findall(path.read_text(errors="replace"))]
    assert len(written) == count
    for path, name in written:
        own = [build for key, build in builds.items() if key[:2] == (str(path), name)]
        is_skipped = any(
            each["path"] == str(path) and name in each["message"] for each in document["skipped"]
        )
        assert is_skipped or (own and all(map(defines_its_function, own))), (path, name)


def defines_its_function(build):
    text = Path(build["entry_path"]).read_text(errors="replace")
    return re.search(rf"\b{build['function']}\s*\(", text) or build["function"] in NOT_IN_ENTRY_FILE
