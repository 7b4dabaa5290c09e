"""The targets and the includes that an operator's files get."""

import pytest

from archpp.ascend.operators import builds
from archpp.ascend.operators.builds import including_builds
from archpp.ascend.operators.layout import FlatLayout
from archpp.project.builds import build_of, plain_build
from archpp.project.session import Session
from defaults import here, settings_with

ROW_FACTORS = ("X", 14), ("Y", 10), ("Z", 10)
ENTRY = "foo/op_kernel/foo.cpp"
BY_TYPE = "#if ORIG_DTYPE_X == DT_BF16\n#endif"


@pytest.fixture(autouse=True)
def _in_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def targets(path=ENTRY, **settings):
    """Without the cube sides, which repeat the others."""
    build = build_of(path, Session(settings_with(**settings)))
    wanted = build and build.matrix.members(build.matrix.wanted)
    return wanted and [
        (each.arch, *(body for _, body in each.defines)) for each in wanted if each.side != "cube"
    ]


def test_a_kernel_that_tests_no_operand_gets_just_its_chips(operator):
    operator("Run<DTYPE_X>();", socs=("ascend910b", "ascend910_93", "ascend310p", "ascend910_55"))
    assert targets() == [("2002",), ("2201",)]
    assert targets(arches=("2002", "3510")) == [("2002",)]
    assert targets(arches=("3510",)) is None
    assert targets(operators=False) == []


@pytest.mark.parametrize(
    "before",
    [
        BY_TYPE,
        "#define IS(t) (ORIG_DTYPE_X == t)\n#if IS(DT_BF16)\n#endif",
        '#if 0\n#include "inner.h"\n#endif',
    ],
)
def test_rows_that_no_condition_tells_apart_are_one(operator, write, before):
    operator(before=before)
    write("foo/op_kernel/inner.h", BY_TYPE)
    assert targets() == [("2201", "DT_FLOAT"), ("2201", "DT_BF16")]


def test_a_macro_that_is_asked_for_is_defined_although_nothing_tests_it(operator):
    operator()
    session = Session(settings_with())
    [build] = including_builds(plain_build(ENTRY, session), session, {"DTYPE_Y"})
    assert {dict(each.defines)["DTYPE_Y"] for each in build.matrix.targets} == {
        "float",
        "bfloat16_t",
        "int8_t",
    }


def test_a_pasted_name_may_be_any_operand(operator):
    operator(before="#define OF(n) ORIG_DTYPE_##n\n#if OF(Y) == 2\n#endif")
    assert len(targets()) == 3


def test_a_given_type_picks_its_rows(archpp, operator):
    operator("#if ORIG_DTYPE_Y == DT_FLOAT\nTILING_KEY_IS(1);\n#else\nTILING_KEY_IS(2);\n#endif")
    kernels = archpp("keys", "foo", "-DORIG_DTYPE_X=DT_BF16", "--format", "json").json["kernels"]
    assert [each["defines"]["ORIG_DTYPE_Y"] for each in kernels] == ["DT_BF16", "DT_INT8"]


def test_keys_that_take_the_same_branches_are_one(operator):
    announced = "".join(f"TILING_KEY_IS({key});\n" for key in (1, 2, 3, 50, 60))
    operator(announced + "#if TILING_KEY_VAR == 2\n#elif TILING_KEY_VAR > 10\n#endif")
    assert targets() == [("2201", "1UL"), ("2201", "2UL"), ("2201", "50UL")]


def test_hundreds_of_keys_that_a_bound_divides_are_two(operator):
    announced = "".join(f"TILING_KEY_IS({key});\n" for key in range(0, 4000, 10))
    operator(announced + "#if TILING_KEY_VAR > 3505UL\n#endif")
    assert targets() == [("2201", "0UL"), ("2201", "3510UL")]


def test_a_finding_names_both_its_row_and_its_key(archpp, operator):
    announced = "".join(f"TILING_KEY_IS({key});\n" for key in (1, 2, 3))
    operator(announced + "#if ORIG_DTYPE_X == DT_BF16 && TILING_KEY_VAR == 2\n#error no\n#endif")
    assert "with ORIG_DTYPE_X=DT_BF16 TILING_KEY_VAR=2UL)" in archpp("check").stdout


def test_a_header_gets_the_targets_that_include_it(operator, write):
    operator(before='#if __NPU_ARCH__ == 3510\n#include "new.h"\n#endif', socs=("ascend910b", "ascend950"))
    write("foo/op_kernel/new.h", BY_TYPE)
    write("foo/op_kernel/unused.h")
    assert targets("foo/op_kernel/new.h") == [("3510", "DT_FLOAT"), ("3510", "DT_BF16")]
    assert targets("foo/op_kernel/new.h", arches=("2201",)) is None
    assert targets("foo/op_kernel/unused.h") == []


def test_a_harness_gets_the_chips_of_the_entry_file_that_it_includes(operator, write):
    operator(socs=("ascend310p",))
    write("foo/tests/ut/op_kernel/run.cpp", '#include "../../../op_kernel/foo.cpp"\n')
    write("foo/tests/other.cpp")
    session = Session(settings_with())
    harness = build_of("foo/tests/ut/op_kernel/run.cpp", session)
    assert {each.arch for each in harness.matrix.targets} - {"host"} == {"2002"}
    assert build_of("foo/tests/other.cpp", session).matrix == session.matrix


COPIES = """
COMMAND cp -r ${PROJECT_SOURCE_DIR}/conv/shared/* ${CMAKE_BINARY_DIR}/tbe/ascendc/common
set(TOP "${CMAKE_CURRENT_SOURCE_DIR}")
get_filename_component(HELPERS "${TOP}/base/device" REALPATH)
install(DIRECTORY ${HELPERS}/
    DESTINATION ${OUT}/ascendc/common
)
set(CIRCLE ${CIRCLE}/base)
install(DIRECTORY ${CIRCLE}/ DESTINATION ${OUT}/ascendc/common)
"""
FILES = (
    "math/bar/op_kernel/a.h",
    "new/math/bar/op_kernel/a.h",
    "common/inc/op_kernel/b.h",
    "conv/shared/v1/c.h",
    "norm/foo/op_kernel/v2/d.h",
    "norm/foo/op_host/e.h",
    "new/math/baz/op_kernel/f.h",
    "base/device/g.h",
    "norm/vendored/sort/op_kernel/h.h",
)


@pytest.fixture
def layout(write):
    write("cmake/gen_ops_info.cmake", COPIES)
    for name in FILES:
        write(name)
    return FlatLayout(here())


@pytest.mark.parametrize(
    ("directory", "name", "found"),
    [
        ("norm/foo/op_kernel", "../bar/a.h", FILES[0]),
        ("norm/foo/op_kernel/v2", "../../bar/a.h", FILES[0]),
        ("norm/foo/op_kernel/v2", "../bar/a.h", FILES[0]),
        ("new/math/baz/op_kernel", "../bar/a.h", FILES[1]),
        ("norm/foo/op_kernel", "../inc/b.h", FILES[2]),
        ("norm/foo/op_kernel", "v1/c.h", FILES[3]),
        ("conv/shared/v1", "../../foo/v2/d.h", FILES[4]),
        ("norm/foo/op_kernel", "g.h", FILES[7]),
        ("norm/foo/op_kernel", "device/g.h", None),
        ("norm/foo/op_kernel", "../vendored/sort/op_kernel/h.h", FILES[8]),
        ("norm/foo/op_host", "../bar/a.h", None),
        ("norm/foo/op_kernel", "../../bar/a.h", None),
    ],
)
def test_includes_resolve_as_in_the_flattened_copy(layout, tmp_path, directory, name, found):
    assert layout.locate(str(tmp_path / directory), name) == (found and str(tmp_path / found))


@pytest.mark.parametrize(
    ("name", "is_lost"),
    [
        ("../bar/v35/a.h", True),
        ("v2/gone.h", True),
        ("../../../math/bar/op_kernel/gone.h", True),
        ("foo_tiling_data.h", False),
        ("atvoss/util/dag.h", False),
        ("../elsewhere/a.h", False),
        ("../inc/platform.h", False),
    ],
)
def test_an_include_is_lost_only_if_nothing_can_supply_it(layout, tmp_path, name, is_lost):
    assert layout.is_lost(str(tmp_path / "norm/foo/op_kernel"), name) == is_lost


def test_a_script_that_copies_one_operator_does_not_make_it_shared(layout, write, tmp_path):
    write("cmake/ut.cmake", "COMMAND cp -r ${PROJECT_SOURCE_DIR}/math/bar/op_kernel/* ${OUT}/ascendc/bar\n")
    assert layout.is_lost(str(tmp_path / "norm/foo/op_kernel"), "../bar/v35/a.h")


def keys_of(**settings):
    session = Session(settings_with(**settings))
    build = build_of(ENTRY, session)
    pairs = zip(build.matrix.targets, builds.keys_of_targets(build, session), strict=True)
    return [keys for target, keys in pairs if (target.side, target.mode) == ("vec", "device")]


def test_a_target_stands_for_the_keys_that_take_its_branches(operator):
    announced = "".join(f"TILING_KEY_IS({key});\n" for key in (1, 2, 3, 50, 60))
    operator(announced + "#if TILING_KEY_VAR == 2\n#elif TILING_KEY_VAR > 10\n#endif")
    assert [[key.number for key in keys] for keys in keys_of()] == [[1, 3], [2], [50, 60]]


def test_a_template_key_has_the_arguments_of_the_entry(operator):
    lists = """
    #include "ascendc/host_api/tiling/template_argument.h"
    ASCENDC_TPL_ARGS_DECL(Foo, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_BF16), ASCENDC_TPL_BOOL_DECL(B, 0, 1));
    ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_BOOL_SEL(B, 1), ASCENDC_TPL_DATATYPE_SEL(T, C_DT_BF16),
        ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY)));
    """
    operator(before=lists)
    [[key]] = keys_of()
    assert key.template_arguments == ("TypeFromId<27>::type", "1")
    assert key.kernel_type == "KERNEL_TYPE_AIV_ONLY"


def branch_for_each_key(count, broken):
    body = "TILING_KEY_IS({0});\n#if TILING_KEY_VAR == {0}\n{1}\n#endif\n"
    return "".join(body.format(key, "#error no" * (key == broken)) for key in range(1, count + 1))


def test_the_last_of_hundreds_of_keys_is_checked(archpp, operator):
    operator(branch_for_each_key(300, broken=300))
    assert "with TILING_KEY_VAR=300UL" in archpp("check", "--select", "error-directive").stdout


def test_the_last_of_1400_rows_is_checked_with_a_cold_cache(archpp, operator, tmp_path, monkeypatch):
    monkeypatch.setenv("ARCHPP_CACHE_DIR", str(tmp_path / ".cache"))
    types = [f"{sign}INT{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
    types += "FLOAT", "FLOAT16", "BF16", "DOUBLE", "BOOL", "INT4"
    lists = {name: ", ".join(f"ge::DT_{each}" for each in types[:count]) for name, count in ROW_FACTORS}
    rows = "".join(f'Input("{name}").DataTypeList({{{each}}});' for name, each in lists.items())
    last = " && ".join(f"ORIG_DTYPE_{name} == DT_{types[count - 1]}" for name, count in ROW_FACTORS)
    operator(f"#if {last}\n#error last\n#endif", rows=rows, socs=("ascend910b", "ascend950"))
    document = archpp("check", "--select", "error-directive", "--format", "json").json
    assert (len(document["findings"]), document["skipped"]) == (1, [])


def test_keys_past_the_limit_are_a_skip(archpp, operator, monkeypatch):
    operator(branch_for_each_key(6, broken=6), socs=("ascend910b", "ascend950"))
    monkeypatch.setattr(builds, "_MOST_COMPILATIONS", 12)
    options = "--select", "error-directive", "--format", "json", "--no-cache"
    assert archpp("check", *options).json["skipped"] == []
    monkeypatch.setattr(builds, "_MOST_COMPILATIONS", 11)
    [skip] = archpp("check", *options).json["skipped"]
    assert skip["reason"] == "limit"
    assert "only the first 5 of each" in skip["message"]
