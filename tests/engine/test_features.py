"""`__has_attribute` and `__has_builtin` say yes only where both compilers do."""

import pytest

from archpp.engine.features import BUILTINS, GNU_ATTRIBUTES
from compilers import COMPILERS, preprocessed_tokens
from engine.harness import accepted


@pytest.mark.parametrize("compiler", COMPILERS)
def test_every_listed_name_is_known_to_the_compiler(compiler: str) -> None:
    tests = [f"__has_attribute({name})" for name in sorted(GNU_ATTRIBUTES)]
    tests += [f"__has_builtin({name})" for name in sorted(BUILTINS)]
    text = "".join(f"#if {test}\nyes{index}\n#endif\n" for index, test in enumerate(tests))
    assert accepted(text) == preprocessed_tokens(compiler, text) == [f"yes{n}" for n in range(len(tests))]


@pytest.mark.parametrize(
    "condition",
    [
        "__has_cpp_attribute(nodiscard) == 201907",
        "__has_cpp_attribute(__gnu__::__packed__) == 1",
        "!__has_cpp_attribute(other::nodiscard)",
        "!__has_c_attribute(nodiscard)",
        "!defined(__has_feature) && !__has_feature(address_sanitizer)",
    ],
)
def test_documented_answer(condition: str) -> None:
    assert accepted(f"#if {condition}\nyes\n#endif\n") == ["yes"]
