"""Seeded edits of small trees. A target differs exactly if gcc's tokens for it do."""

import random
from pathlib import Path

import pytest

from compilers import preprocessed_tokens

from .trees import JSON

TARGETS = {f"t{number}": number for number in range(1, 5)}
CONFIG = 'platform = "none"\n' + "".join(
    f"[target.{name}]\ndefines = {{ T = {number} }}\n" for name, number in TARGETS.items()
)
FILES = ("k.cpp", "a.h", "b.h", "c.h")
MACROS = ("A", "B", "C")


def condition(rng):
    name, number = rng.choice(MACROS), rng.randint(1, 4)
    return rng.choice(
        [f"T == {number}", f"T > {number}", f"T != {number}", f"{name} == T", f"defined({name})"]
    )


def statement(rng, later, depth=0):
    """Some lines that can be taken out whole. A file includes only `later` ones."""
    name, other, number = rng.choice(MACROS), rng.choice(MACROS), rng.randint(1, 4)
    if depth < 2 and rng.random() < (0.75, 0.2)[depth]:
        branches = [f"#if {condition(rng)}", f"#elif {condition(rng)}", "#else"][: rng.randint(1, 3)]
        return "".join(f"{each}\n{statement(rng, later, depth + 1)}" for each in branches) + "#endif\n"
    return rng.choice(
        [
            f"int v{number};\n",
            f"f({name},\n  {other});\n",
            f"TWICE({name}\n  + {number});\n",
            f"#undef {name}\n#define {name} {rng.choice([number, other, 'T'])}\n",
            f"#undef {name}\n",
            "// a comment\n\n",
            f"#pragma unroll {number}\n",
            *(f'#include "{each}"\n' for each in later),
        ]
    )


def random_change(rng):
    old = {name: [statement(rng, FILES[index + 1 :]) for _ in range(4)] for index, name in enumerate(FILES)}
    new = {name: list(statements) for name, statements in old.items()}
    index = rng.randrange(len(FILES))
    edited, at = new[FILES[index]], rng.randrange(4)
    added = statement(rng, FILES[index + 1 :])
    edited[at : at + 2] = rng.choice(
        [[added, *edited[at : at + 2]], edited[at + 1 : at + 2], edited[at : at + 2][::-1]]
    )
    return tree_of(old), tree_of(new)


def tree_of(files):
    """Each header is included somewhere, if only by no target, and so is no entry file itself."""
    texts = {name: "".join(statements) for name, statements in files.items()}
    start = (
        '#define TWICE(x) x x\n#include "a.h"\n#if T > 2\n#include "b.h"\n#elif 0\n#include "c.h"\n#endif\n'
    )
    return texts | {"k.cpp": start + texts["k.cpp"], "archpp.toml": CONFIG}


@pytest.mark.parametrize("seed", range(40))
def test_random_edit(diff, seed):
    found = diff(*random_change(random.Random(seed)), *JSON).json

    expected = [
        name
        for name, number in TARGETS.items()
        if preprocessed_tokens("gcc", Path("old/k.cpp"), f"-DT={number}")
        != preprocessed_tokens("gcc", Path("new/k.cpp"), f"-DT={number}")
    ]
    assert found["targets"] == expected
    assert sorted({name for change in found["changes"] for name in change["targets"]}) == expected
