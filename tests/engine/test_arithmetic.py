"""`#if` computes as gcc does."""

import re
from random import Random

import pytest

from compilers import run_preprocessor, tokens
from engine.harness import output, walk

VALUES = """
    0 1 2 3 7 63 64 65 0u 1u 7U 010 0x10 0b101 1'000 5L 5ull 0x7fffffff 0xffffffff 9223372036854775807
    0x8000000000000000 0xffffffffffffffff 18446744073709551615u 'a' '\\377' '\\n' 'ab' L'\\xff' u'a' U'a'
    true false UNDEFINED defined(UNDEFINED) defined(__cplusplus)
"""
UNARY = ("-", "-", "+", "~", "!", "not", "compl")
BINARY = "* / % + - << >> < > <= >= == != & ^ | && || and or xor not_eq"


def expression(random: Random, depth: int) -> str:
    """Parentheses are rare, so that precedence matters."""
    parts = [expression(random, depth - 1) for _ in range(3)] if depth else []
    match random.randrange(10) if depth else 0:
        case 0:
            return random.choice(VALUES.split())
        case 1 | 2:
            return f"{random.choice(UNARY)} {parts[0]}"
        case 3:
            return "{} ? {} : {}".format(*parts)
        case 4:
            return f"({parts[0]})"
    return f"{parts[0]} {random.choice(BINARY.split())} {parts[1]}"


@pytest.mark.parametrize("seed", range(4))
def test_random_expressions(seed: int) -> None:
    random = Random(seed)
    conditions = []
    for value in (expression(random, 3) for _ in range(150)):
        # Its truth, its sign, whether it is unsigned, and some of its bits.
        conditions += value, f"({value}) < 0", f"({value}) * 0 - 1 > 0"
        conditions += [f"({value}) >> {bit} & 1" for bit in (0, 1, 2, 5, 31, 32, 63)]
    text = "".join(f"#if {each}\nline{3 * index + 1}\n#endif\n" for index, each in enumerate(conditions))
    gcc, unit = run_preprocessor("gcc", text, "-w", "-fno-diagnostics-show-caret"), walk(text)
    faulty = {f"line{line}" for line in re.findall(r"<stdin>:(\d+):\d+: error", gcc.stderr)}
    assert {f"line{each.place.line}" for each in unit.diagnostics} == faulty
    assert output(unit) == [line for line in tokens(gcc.stdout) if line not in faulty]
    assert 0 < len(faulty) < len(output(unit))
