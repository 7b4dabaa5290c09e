"""What becomes of one condition."""

import pytest

YES, NO = "__NPU_ARCH__ == 2201", "__NPU_ARCH__ == 3510"
TAKEN, SKIPPED = "taken", "skipped"


def expected(condition: str) -> str:
    return {TAKEN: "body\n", SKIPPED: ""}.get(condition, f"#if {condition}\nbody\n#endif\n")


@pytest.mark.parametrize(
    ("condition", "result"),
    [
        (YES, TAKEN),
        (NO, SKIPPED),
        (f"{YES} && defined(X)", "defined(X)"),
        (f"X > 1 && {YES} && Y", "X > 1 && Y"),
        (f"{NO} || X", "X"),
        (f"X || {YES}", TAKEN),
        (f"X == 1 && {NO}", SKIPPED),
        (f"not ({NO}) and X", "X"),
        (f"{YES} && HAS(1, 2)", "HAS(1, 2)"),
        (f"{YES} && __has_include(<a/b.h>)", "__has_include(<a/b.h>)"),
        (f"{YES} && __cplusplus >= 201703L", "__cplusplus >= 201703L"),
        # X may be `a || b`, so its parentheses matter.
        (f"Y && ({NO} || X)", "Y && (X)"),
        (f"!({YES} && X)", "!(X)"),
        # Only the truth of these counts.
        (f"{YES} ? X : Y", "X"),
        (f"{NO} ? X : Y", "Y"),
        (f"{YES} ? -1 : X", TAKEN),
        (f"X ? {YES} : Y", "X ? 1 : Y"),
        (f"X ? {YES} : 7", TAKEN),
        # The value of these counts, and so does their type.
        (f"({YES} && X) + 1 == 2", "(1 && X) + 1 == 2"),
        (f"({NO} || X) == 1", "(0 || X) == 1"),
        (f"({NO} && X) + 1 == 1", TAKEN),
        (f"({YES} ? -1 : X) < 0", "(1 ? -1 : X) < 0"),
        (f"({YES} ? -1 : 0u) < 0", SKIPPED),
        (f"(!({YES} && X)) * 2 == Y", "(!(X)) * 2 == Y"),
        ("__NPU_ARCH__ >= LOWEST", "__NPU_ARCH__ >= LOWEST"),
        ("-__NPU_ARCH__ < 0u", SKIPPED),
        ("__NPU_ARCH__ / 1000 == 2 && __CCE_AICORE__ >= 220", TAKEN),
        (f"{NO} && 1 / 0", SKIPPED),
        (f"{YES} && 8 / X", "8 / X"),
        # No target has a say in these.
        ("0", "0"),
        ("1 && X", "1 && X"),
        ("defined(__cplusplus)", "defined(__cplusplus)"),
    ],
)
def test_condition(cut, condition, result):
    assert cut(f"#if {condition}\nbody\n#endif\n") == expected(result)


@pytest.mark.parametrize(
    ("condition", "options", "result"),
    [
        ("defined(__DAV_VEC__)", "2201-vec", TAKEN),
        ("defined(__DAV_VEC__)", "2002", SKIPPED),
        (f"defined(__DAV_VEC__) && {YES}", "2201", "defined(__DAV_VEC__)"),
        ("defined(__DAV_VEC__) || defined(__DAV_CUBE__)", "2201", TAKEN),
        (f"({YES} || {NO}) && X", "2201,3510", "X"),
        (f"defined(__NPU_ARCH__) && {YES}", "2201,3510", YES),
        (f"defined(__NPU_ARCH__) && {YES}", "2201,host", f"defined(__NPU_ARCH__) && {YES}"),
        ("defined(__CCE_AICORE__) || __NPU_ARCH__", "host", SKIPPED),
        ("defined(__DAV_C310__)", "2201", SKIPPED),
        ("defined(__DAV_M200_VEC__)", "2201", SKIPPED),
        ("defined(__DAV_M200_VEC__)", "2002", "defined(__DAV_M200_VEC__)"),
        ("defined(__DAV_FPGA__)", "2201", "defined(__DAV_FPGA__)"),
        ("ASCENDC_CPU_DEBUG", "2201", "ASCENDC_CPU_DEBUG"),
        ("ASCENDC_CPU_DEBUG", "2201 --mode device", SKIPPED),
        ("ASCENDC_CPU_DEBUG", "2201 --mode cpu", TAKEN),
        ("ASCENDC_CPU_DEBUG || ASCENDC_TPL_PRE", "2201 --mode cpu,device", "ASCENDC_CPU_DEBUG"),
        ("X == 2 && !defined(Y) && Z", "2201 -DX=2 -UY", "Z"),
        ("TWICE(2) == 4", "2201 -DTWICE(x)=(2*x)", TAKEN),
        ("__CCE_AICORE__ == 510", "5102 -D__CCE_AICORE__=510", TAKEN),
        ("X > 0 && X == 2", "2201 --vary X=1,2", "X == 2"),
    ],
)
def test_what_the_targets_fix(cut, condition, options, result):
    assert cut(f"#if {condition}\nbody\n#endif\n", *options.split()) == expected(result)


def test_a_chip_from_the_configuration(cut, write):
    write("archpp.toml", "[arch.4001]\ndefines = { __DAV_X400__ = 1 }\n")
    text = "#ifdef __DAV_X400__\nnew\n#else\nold\n#endif\n"
    assert (cut(text, "4001"), cut(text, "2201")) == ("new\n", "old\n")


def test_a_very_long_or_deep_condition(cut):
    assert cut(f"#if {' || '.join([NO] * 3000)} || X\n#endif\n") == "#if X\n#endif\n"
    assert cut(f"#if {'!(' * 3000}{YES}{')' * 3000}\nbody\n#endif\n") == "body\n"
