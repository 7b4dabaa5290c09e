"""When a header is replayed rather than walked, and that the result is the same."""

from pathlib import Path

import pytest

from archpp.engine import outcomes
from archpp.engine.dialect import Dialect
from archpp.engine.facts import Reach, TextPolicy
from archpp.engine.includes import SearchDir
from archpp.engine.preprocessor import Preprocessor
from archpp.engine.printer import render
from archpp.engine.source import SourceCache
from defaults import here

PADDING = "#undef PADDING\n" * 24
"""Outcomes of short headers are not kept."""
TESTS_FLAG = "#ifdef FLAG\n#define RESULT on\n#else\n#define RESULT off\n#endif\n"
USES_FLAG = "#if FLAG == 1\n#define RESULT one\n#else\n#define RESULT other\n#endif\n"
FIRST, SECOND, BOTH = 0b01, 0b10, 0b11


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The last line of output of some text on each target. All calls share one cache."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(outcomes, "_FEWEST_OWN_STEPS_TO_SHARE", 0)
    preprocessor = Preprocessor(
        Dialect(), [[("CHIP", "1")], [("CHIP", "2")]], SourceCache(here()), [SearchDir(".")]
    )

    def run_unit(text, mask=BOTH):
        name = f"unit{len(list(tmp_path.iterdir()))}.cc"
        Path(name).write_text(text)
        unit = preprocessor.run(name, TextPolicy(Reach.MAIN), mask)
        return [render(unit, bit).splitlines()[-1] for bit in (FIRST, SECOND) if bit & mask]

    return run_unit


def header(name, text):
    Path(name).write_text(text + PADDING)


def with_flag(value, included="h.h"):
    """The flag comes from a header, since equal definitions in two places are different values."""
    Path(f"flag{value}.h").write_text(f"#define FLAG {value}\n")
    return f'#include "flag{value}.h"\n#include "{included}"\nRESULT FLAG\n'


@pytest.mark.parametrize(("mask", "expected"), [(BOTH, ["on 2", "on 2"]), (SECOND, ["on 2"])])
def test_a_name_that_was_only_tested_may_have_another_value(run, walked, mask, expected):
    header("h.h", TESTS_FLAG)
    assert run(with_flag(1)) == ["on 1", "on 1"]
    assert run(with_flag(2), mask) == expected
    assert walked.count("h.h") == 1


def test_a_tested_name_must_still_be_defined_on_the_same_targets(run):
    header("h.h", TESTS_FLAG)
    run(with_flag(1))
    assert run('#if CHIP == 1\n#define FLAG 2\n#endif\n#include "h.h"\nRESULT\n') == ["on", "off"]


@pytest.mark.parametrize("mask", [BOTH, FIRST])
def test_a_value_used_by_a_replayed_header_matters_to_its_includer(run, mask):
    header("h.h", USES_FLAG)
    header("outer.h", '#include "h.h"\n')
    run(with_flag(1))
    assert run(with_flag(1, "outer.h"), mask)[0] == "one 1"
    assert run(with_flag(2, "outer.h"), mask)[0] == "other 2"


def test_a_replay_for_some_targets_leaves_no_stale_value_on_the_others(run):
    header("h.h", "#define RESULT inner\n")
    header("outer.h", '#if CHIP == 1\n#include "h.h"\n#endif\n')
    unit = '#if CHIP == 2\n#define RESULT {}\n#endif\n#include "outer.h"\nRESULT\n'
    run('#include "h.h"\nRESULT\n')
    assert run(unit.format("old")) == ["inner", "old"]
    assert run(unit.format("new")) == ["inner", "new"]
