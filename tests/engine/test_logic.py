"""Open-world proofs, against trying every value."""

from itertools import product
from random import Random

import pytest

from archpp.engine import limits
from archpp.engine.dialect import Dialect
from archpp.engine.expression import evaluate, parse
from archpp.engine.lexer import lex
from archpp.engine.logic import Formula, formulas_of, impossible

VALUES = (None, -1, 0, 1, 2, 3)
"""Undefined, and a value from each range that the numbers 0 to 2 tell apart."""
COMPARISONS = ("==", "!=", "<", ">", "<=", ">=")


def formula(condition: str) -> Formula:
    tokens = lex(condition, Dialect())
    nodes = parse(tokens, Dialect())
    return formulas_of(nodes, tokens)[nodes[-1]]


def holds(condition: str, values: dict[str, int | None]) -> bool:
    for name, value in values.items():
        condition = condition.replace(f"defined({name})", str(int(value is not None)))
        condition = condition.replace(name, f"({value or 0})")
    return bool(evaluate(parse(lex(condition, Dialect()), Dialect()), lambda name: False))


def condition(random: Random, depth: int, opaque: bool) -> str:
    if depth:
        left, right = (condition(random, random.randrange(depth), opaque) for _ in range(2))
        return random.choice((f"({left} && {right})", f"({left} || {right})", f"!({left} || {right})"))
    name, op, number = random.choice("AB"), random.choice(COMPARISONS), random.randrange(3)
    plain = (name, f"!{name}", f"defined({name})", f"{name} {op} {number}", f"{number} {op} {name}")
    return random.choice(plain + (f"A {op} B", f"B {op} A", "A - B", "B - A", f"({name} & 1)") * opaque)


@pytest.mark.parametrize("opaque", [False, True], ids=["exact on comparisons", "sound on the rest"])
def test_against_brute_force(opaque: bool) -> None:
    random, proofs = Random(1), 0
    for _ in range(300):
        goal, *given = conditions = [condition(random, 2, opaque) for _ in range(random.randint(1, 3))]
        points = ({"A": a, "B": b} for a, b in product(VALUES, VALUES))
        solvable = any(holds(" && ".join(conditions), point) for point in points)
        proved = impossible(formula(goal), map(formula, given))
        assert not (proved and solvable), conditions
        # Premises that share no name with the goal are not looked at.
        assert opaque or impossible(formula(" && ".join(conditions))) != solvable, conditions
        proofs += proved
    assert 30 < proofs < 270


def test_the_same_opaque_test_cannot_be_both_true_and_false() -> None:
    assert impossible(formula("A + 1 == B"), [formula("B != A + 1")])
    assert not impossible(formula("A + 1 == B"), [formula("B != A + 2")])


@pytest.mark.parametrize(("extra", "proved"), [(0, True), (1, False)])
def test_nothing_is_proved_past_the_limit_of_unknowns(extra: int, proved: bool) -> None:
    names = [f"A{index}" for index in range(limits.CONDITION_UNKNOWNS + extra)]
    assert impossible(formula(" && ".join(names)), [formula("!A0")]) == proved
