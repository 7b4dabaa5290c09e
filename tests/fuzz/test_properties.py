"""The fuzzing properties, on seeded mutations of the small cases. ARCHPP_SEEDS=N runs N batches."""

import os
from pathlib import Path
from random import Random

import pytest

from fuzz.properties import check_all

CASES = Path(__file__).parents[1] / "cases" / "preprocessor"
TEXT = b"".join(path.read_bytes() for path in sorted(CASES.glob("*.txt")))
SHARDS = (
    *b"""" ' \\ ( ) , # ## %: /* */ // R"( )" ??/ ??= \\u . A \xff \xc2\xb2 \x1c""".split(b" "),
    b"\n",
    b"\\\n",
)


def mutation(random: Random) -> bytes:
    start = TEXT.index(b"\n", random.randrange(len(TEXT))) + 1
    data = bytearray(TEXT[start : start + random.randrange(200)].replace(b"----", b""))
    for _ in range(random.randrange(6)):
        position = random.randint(0, len(data))
        data[position : position + random.randrange(3)] = random.choice(SHARDS)
    return bytes(data)


@pytest.mark.parametrize("seed", range(int(os.environ.get("ARCHPP_SEEDS", "5"))))
def test_mutated_cases(seed: int) -> None:
    random = Random(seed)
    for _ in range(100):
        check_all(mutation(random))
