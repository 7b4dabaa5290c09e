"""Hits and near misses of the rules on chips, core types and the build's macros."""

import pytest


def branch(condition):
    return f"#if {condition}\n#endif\n"


@pytest.mark.parametrize(
    ("condition", "meant"),
    [
        ("__NPU_ARCH == 5102", "__NPU_ARCH__"),
        ("_NPU_ARCH__ == 5102", "__NPU_ARCH__"),
        ("defined(__NPU_ARHC__)", "__NPU_ARCH__"),
        ("__npu_arch__ == 2201", "__NPU_ARCH__"),
        ("__CCE_AICORE_ == 220", "__CCE_AICORE__"),
        ("defined(__DAV_VEC)", "__DAV_VEC__"),
        ("defined(ASCEND_CPU_DEBUG)", "ASCENDC_CPU_DEBUG"),
        ("ORIG_DTYPE_X == DT_FLOAT32", "DT_FLOAT"),
        ("ORIG_DTYPE_X == DT_FLAOT16", "DT_FLOAT16"),
        ("ORIG_DTPYE_X == DT_FLOAT", "ORIG_DTYPE_X"),
    ],
)
def test_misspelt_macro(findings, condition, meant):
    (finding,) = findings(branch(condition))
    assert finding["rule"] == "misspelt-macro"
    assert f"did you mean {meant}?" in finding["message"]


@pytest.mark.parametrize(
    "name",
    ["NPU_ARCH", "__ASC_NPU_HOST__", "__DAV_M200_VEC__", "__DAV_C320__", "DT_INT128", "DT_DIR", "FORMAT_X"],
)
def test_names_that_builds_supply_are_not_misspelt(found, name):
    assert found(branch(f"defined({name})")) == []


def test_a_near_miss_that_is_defined_or_declared_is_meant(found, write):
    text = branch("__NPU_ARCH == 2201")
    assert found("#define __NPU_ARCH __NPU_ARCH__\n" + text) == found(text, "-D__NPU_ARCH=1") == []
    write("archpp.toml", 'known-macros = ["__NPU_ARCH"]\n')
    assert found(text) == []


@pytest.mark.parametrize(
    ("condition", "severity", "hint"),
    [
        ("__NPU_ARCH__ == 3501", "error", "no architecture 3501; did you mean 3510?"),
        ("(3501 != (__NPU_ARCH__))", "error", "3510"),
        ("__NPU_ARCH__ == 3101", "error", "retired"),
        ("__NPU_ARCH__ == 220", "error", "__CCE_AICORE__"),
        ("__CCE_AICORE__ == 330", "error", "310"),
        ("A && __NPU_ARCH__ == 4001u", "warning", "2201"),
    ],
)
def test_unknown_arch(findings, condition, severity, hint):
    (finding,) = findings(branch(condition))
    assert (finding["rule"], finding["severity"]) == ("unknown-arch", severity)
    assert hint in finding["message"]


def test_unknown_arch_points_at_the_number_in_a_condition_or_a_macro(findings):
    text = "#if __NPU_ARCH__ == 3501\n#endif\n#define IS_NEW (__NPU_ARCH__ == 3501)\n"
    assert [(each["line"], each["column"]) for each in findings(text)] == [(1, 21), (3, 33)]


def test_a_continued_condition_is_reported_at_its_first_line(findings):
    (finding,) = findings("#if A || \\\n    __NPU_ARCH__ == 3501\n#endif\n")
    assert (finding["line"], finding["notes"][0]["line"]) == (1, 2)


@pytest.mark.parametrize(
    "condition",
    [
        "__NPU_ARCH__ >= 3000",
        "__NPU_ARCH__ == 2103 || __NPU_ARCH__ == 9201 || __CCE_AICORE__ == 350",
        "__NPU_ARCH__ / 100 == 22",
        "__NPU_ARCH__ == 35 * 100 + 10",
        "1 + __NPU_ARCH__ == 2202",
        "MY__NPU_ARCH__ == 1",
        "A /* __NPU_ARCH__ == 3501 */",
    ],
)
def test_unknown_arch_near_misses(found, condition):
    assert found(branch(condition)) == []


def test_a_declared_chip_is_known(found, write):
    write("archpp.toml", "[arch.4001]\ndefines = { __CCE_AICORE__ = 400 }\n")
    assert found(branch("__NPU_ARCH__ == 4001 && __CCE_AICORE__ == 400")) == []


def test_an_arch_that_an_earlier_branch_takes(findings):
    chain = "#if __NPU_ARCH__ == 2201\n#elif A\n#elif __NPU_ARCH__ == 2201 || __NPU_ARCH__ == 3510\n#endif\n"
    (finding,) = findings(chain)
    assert (finding["rule"], finding["line"], finding["notes"][0]["line"]) == ("shadowed-arch", 3, 1)


def test_arch_tests_that_defined_absorbs(found):
    text = branch("defined(__NPU_ARCH__) || (__NPU_ARCH__ == 2201 || __NPU_ARCH__ == 2002)")
    assert found(text) == [("shadowed-arch", 1)]


@pytest.mark.parametrize(
    "text",
    [
        branch("defined(__NPU_ARCH__) && __NPU_ARCH__ == 2201"),
        branch("!defined(__NPU_ARCH__) || __NPU_ARCH__ == 2201"),
        branch("defined(__NPU_ARCH__) || defined(HOST) || __NPU_ARCH__ != 2201"),
        "#if __NPU_ARCH__ == 2201 && A\n#elif __NPU_ARCH__ == 2201 || __NPU_ARCH__ == 3510\n#endif\n",
        "#if __NPU_ARCH__ == 2201\n#elif !(__NPU_ARCH__ == 2201 || __NPU_ARCH__ == 3510)\n#endif\n",
    ],
)
def test_shadowed_arch_near_misses(found, text):
    assert found(text) == []


@pytest.mark.parametrize("prelude", ["", "#define DTYPE_Y half\n"])
def test_type_in_condition(findings, prelude):
    (finding,) = findings(prelude + branch("DTYPE_Y != DT_INT8"))
    assert finding["rule"] == "type-in-condition"
    assert "ORIG_DTYPE_Y" in finding["message"]


@pytest.mark.parametrize(
    "text",
    [
        branch("defined(DTYPE_Y) && ORIG_DTYPE_Y != DT_INT8"),
        "#define DTYPE_MODE 2\n" + branch("DTYPE_MODE == 2"),
        branch("KIND == DTYPE_FP16"),
    ],
)
def test_type_in_condition_near_misses(found, text):
    assert found(text) == []


@pytest.mark.parametrize("flags", [["-DASCENDC_CPU_DEBUG=0"], ["--arch", "2201-vec", "-D__DAV_CUBE__"]])
def test_conflicting_defines_is_said_once(archpp, write, flags):
    write("a.h", "int a;\n")
    write("b.h", "int b;\n")
    (finding,) = archpp("check", "--format", "json", *flags).json["findings"]
    assert (finding["rule"], finding["path"]) == ("conflicting-defines", "a.h")


@pytest.mark.parametrize("flags", [["-DASCENDC_CPU_DEBUG"], ["--arch", "2201-vec", "-D__DAV_VEC__"]])
def test_conflicting_defines_near_misses(found, flags):
    assert found("int a;\n", *flags) == []


ALIASES = "#define ON_VEC ASCEND_IS_AIV\n#define WHEN(c) if c\n#define ELIF else if\n#define IF(c) if (c)\n"


@pytest.mark.parametrize("include", ["// Left to the includer.\n", '#include "kernel_operator.h"\n'])
@pytest.mark.parametrize(
    "use",
    [
        "if (ASCEND_IS_AIV) {}",
        "if constexpr (ASCEND_IS_NOT_AIC) {}",
        "bool b = ON_VEC;",
        "IF(ASCEND_IS_AIC) {}",
        "#if ASCEND_IS_AIV\n#endif",
    ],
)
def test_core_type_use(found, include, use):
    assert found(f"{include}{ALIASES}{use}\n") == [("core-type-use", 6)]


def test_core_type_use_in_a_branch_that_no_target_takes(found):
    assert found("#ifdef FAST\nif (ASCEND_IS_AIV) {}\n#endif\n") == [("core-type-use", 2)]


@pytest.mark.parametrize(
    "use",
    [
        "if ASCEND_IS_AIV {} else if /* or */\n ASCEND_IS_AIC {}",
        "if ON_VEC {}",
        "WHEN(ASCEND_IS_AIV) {} ELIF ASCEND_IS_AIC {}",
        "#ifdef ASCENDC_CPU_DEBUG\nif (ASCEND_IS_AIV) {}\n#endif",
        "#ifdef __CCE_KT_TEST__\nif (ASCEND_IS_AIV) {}\n#endif",
        "#ifdef ASCEND_IS_AIV\n#endif",
    ],
)
def test_core_type_near_misses(found, use):
    assert found(f"{ALIASES}{use}\n") == []


def test_a_name_misspelt_twice_in_a_condition_is_one_finding(found):
    assert found("#if defined(__NPU_ARCH) && __NPU_ARCH == 2201\n#endif\n") == [("misspelt-macro", 1)]


def test_underscores_around_a_plain_platform_macro(findings):
    (finding,) = findings("#ifdef __ASCENDC_CPU_DEBUG__\n#endif\n")
    assert finding["message"].endswith("did you mean ASCENDC_CPU_DEBUG?")


def test_both_sides_of_one_chip_conflict(found):
    assert found("int a;\n", "-D__DAV_C220_CUBE__", "-D__DAV_C220_VEC__") == [("conflicting-defines", 1)]


def test_unknown_arch_through_macros_in_a_branch_that_no_target_takes(findings, write):
    write("is.h", "#define IS(n) (__NPU_ARCH__ == (n))\n#define NEW 3501\n")
    text = '#include "is.h"\n#ifdef NEVER\n#if IS(3501)\n#elif __NPU_ARCH__ == NEW\n#endif\n#endif\n'
    written, named = findings(text)
    assert (written["line"], written["column"], named["line"]) == (3, 8, 4)
    assert (named["notes"][0]["path"], named["notes"][0]["line"]) == ("is.h", 2)


def test_a_wrong_test_in_a_macro_is_reported_there_only(found):
    assert found("#define IS_NEW (__NPU_ARCH__ == 3501)\n" + branch("IS_NEW")) == [("unknown-arch", 1)]


@pytest.mark.parametrize(
    ("outer", "inner", "count"),
    [
        ("__CCE_AICORE__ == 220", "__NPU_ARCH__ == 3510 && FAST", 1),
        ("__NPU_ARCH__ == 3510", "__CCE_AICORE__ < 300", 1),
        ("__NPU_ARCH__ == 3510", "defined(__DAV_C220_VEC__)", 1),
        ("__CCE_AICORE__ == 220", "__NPU_ARCH__ == 3510 || FAST", 0),
        ("__CCE_AICORE__ == 310", "__NPU_ARCH__ == 5102", 0),
        ("__CCE_AICORE__ == 220", "__NPU_ARCH__ == 3113", 0),
        ("__CCE_AICORE__ == 220", "__NPU_ARCH__ == 2103", 0),
        ("__NPU_ARCH__ == 3510", "__CCE_AICORE__ == 350", 0),
        ("__NPU_ARCH__ == 2002", "defined(__DAV_VEC__)", 0),
    ],
)
def test_a_chip_that_the_enclosing_condition_rules_out(found, outer, inner, count):
    assert (
        found(f"#if {outer}\n#if {inner}\n{branch(inner)}#endif\n#endif\n") == [("shadowed-arch", 2)] * count
    )
