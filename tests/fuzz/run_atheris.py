"""Fuzz the lexer, scanner, condition parser and walk. Needs `pip install atheris`.

    python tests/fuzz/run_atheris.py CORPUS_FOLDER -max_total_time=120 -max_len=300

An empty corpus starts from the programs in tests/cases. Keep each input that fails as a test.
"""

import re
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["archpp"]):
    from properties import check_all

CASES = Path(__file__).parents[1] / "cases" / "preprocessor"


def seed(corpus: Path) -> None:
    corpus.mkdir(parents=True, exist_ok=True)
    if not any(corpus.iterdir()):
        text = b"".join(path.read_bytes() for path in sorted(CASES.glob("*.txt")))
        programs = [*re.split(rb"(?m)^----.*\n", text), *re.findall(rb"#if (.*)", text)]
        for index, program in enumerate(programs):
            (corpus / str(index)).write_bytes(program)


if __name__ == "__main__":
    seed(Path(sys.argv[1]))
    atheris.Setup(sys.argv, check_all)
    atheris.Fuzz()
