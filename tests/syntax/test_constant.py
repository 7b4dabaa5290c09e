import pytest

from archpp.syntax.constant import evaluate


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 + 2 * 3", 7),
        ("8 - 2 - 1", 5),
        ("-7 / 2", -3),
        ("-7 % 2", -1),
        ("-1 < 0u", 0),
        ("0UL - 1", 2**64 - 1),
        ("0x10 + 010 + 0b11 + 1'000", 1027),
        ("'a'", 97),
        ("0 && 1 / 0", 0),
        ("k == 3 ? 10 : 20", 10),
        ("true and not false", 1),
        ("constexpr(::AscendC::k == AscendC::Inner::k)", 1),
        (" || ".join(f"k == {n}" for n in range(3000)), 1),
    ],
    ids=lambda value: str(value)[:30],
)
def test_constants(text, value):
    assert evaluate(text, {"k": 3}) == value


@pytest.mark.parametrize(
    "text",
    [
        *("", "other", "k = 1", "k++", "*k", "&k", "k(1)", "k[0]", "1, 2", "sizeof(k)", "(int)k", "1.5"),
        *(
            '"text"',
            "1 / 0",
            "1 +",
            "(1",
            "1)",
            "1; int b = 2",
            "{1}",
            "int",
            "09",
            "'",
            "é",
            "1 2",
            "k ? : 1",
        ),
    ],
)
def test_what_is_no_constant(text):
    assert evaluate(text, {"k": 3}) is None


def test_deep_nesting_is_no_crash():
    assert evaluate("(" * 5000 + "1" + ")" * 5000, {}) == 1


def test_names_are_signed_unless_asked():
    assert evaluate("k - 4 < 0", {"k": 3}) == 1
    assert evaluate("k - 4 < 0", {"k": 3}, unsigned=True) == 0
    assert evaluate("k > 0", {"k": 2**63}) == 1
