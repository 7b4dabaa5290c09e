"""Runaway input ends in a message, and merely large input works. tests/fuzz/hostile.py tries many more."""

import os
from pathlib import Path

import pytest

from archpp.engine import limits
from engine.harness import accepted
from fuzz.hostile import IDENTITY, INPUTS, doubling, run_capped


@pytest.mark.parametrize("command", ["preprocess", "check"])
@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("doubles-by-pasting", "limit-exceeded"),
        ("includes-itself-twice", "limit-exceeded"),
        ("includes-a-device", "limit-exceeded"),
        ("includes-a-pipe", "limit-exceeded"),
        ("includes-a-link-loop", "works"),
        ("nested-calls", "limit-exceeded"),
        ("parentheses", "works"),
        ("huge-shift", "works"),
        ("unclosed-comments", "findings"),
        ("chain-of-1500-calls", "works"),
        ("1000-nested-ifs", "works"),
    ],
)
def test_under_a_memory_cap(write, tmp_path: Path, name: str, ending: str, command: str) -> None:
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    write("input.h", INPUTS[name]())
    assert run_capped(command, tmp_path)[0] == ending


@pytest.mark.parametrize(
    ("name", "result"),
    [("chain-of-1500", ["A1500"]), ("1000-nested-ifs", ["x"]), ("doubles-17-times", ["x"] * 2**17)],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_large_input_gives_the_right_result(name: str, result: list[str]) -> None:
    assert accepted(INPUTS[name]()) == result


@pytest.mark.parametrize("command", ["preprocess", "check"])
@pytest.mark.parametrize(
    ("limit", "text", "message"),
    [
        ("FILE_BYTES", "x\n" * 600, "size limit"),
        ("FILE_LINES", "\n" * 1001, "1,000 lines"),
        ("DIRECTIVES", "#\n" * 1001, "1,000 directives"),
        ("DIRECTIVE_CHARACTERS", "#define A " + "a" * 1000, "1,000 characters"),
        ("CONDITIONAL_DEPTH", "#if 1\n" * 1001, "1,000 levels"),
        ("INCLUDES", INPUTS["includes-fan-out"](), "1,000 includes"),
        ("CALL_TOKENS", IDENTITY + "F(" + "a " * 1000 + ")", "arguments of one call"),
        ("CALL_TOKENS", IDENTITY + "F(\n" + "#\na a a a a\n" * 200, "arguments of one call"),
        ("UNIT_TOKENS", doubling(40) + "A40", "one expansion"),
        ("UNIT_TOKENS", doubling(40) + "#if A40\n#endif", "one expansion"),
        ("UNIT_TOKENS", INPUTS["doubles-by-quoting"](), "one expansion"),
        ("UNIT_TOKENS", IDENTITY + "F(1)" * 100, "tokens handled"),
        ("UNIT_TOKENS", doubling(4).replace("x", "x" * 1000) + "A4", "tokens handled"),
        ("DIAGNOSTICS", "\\u0061 " * 1001, "1,000 errors"),
        ("DIAGNOSTICS", "#error x\n" * 1001, "1,000 errors and warnings"),
    ],
    ids=lambda value: value[:20],
)
def test_each_limit_is_named(archpp, write, monkeypatch, command, limit, text, message) -> None:
    # Stand-in headers, which `check` reads first, must stay within the lowered limit.
    monkeypatch.setattr("archpp.project.session.Session.stand_in_macros", {})
    monkeypatch.setattr(limits, limit, 1000)
    run = archpp(command, write("input.h", text))
    (finding,) = [line for line in (run.stdout + run.stderr).splitlines() if "[limit-exceeded]" in line]
    assert message in finding
    assert run.status == 1


def test_a_literal_with_too_many_escapes_is_refused(archpp, write) -> None:
    run = archpp("preprocess", write("input.h", '"' + "\\n" * (limits.TOKEN_ESCAPES + 1) + '"'))
    assert (run.status, run.stdout) == (1, "")
    assert "1,000,000 escapes" in run.stderr


@pytest.mark.parametrize("command", ["preprocess", "check"])
@pytest.mark.parametrize(
    "content", ["#define A\n".encode("utf-16"), b"\x7fELF\0\0"], ids=["UTF-16", "binary"]
)
def test_what_is_not_text_is_refused(archpp, write, command: str, content: bytes) -> None:
    run = archpp(command, write("input.h", content))
    assert run.status == 1
    assert "binary or UTF-16" in run.stdout + run.stderr


def test_the_work_limit_can_be_raised_and_the_message_says_how(archpp, write) -> None:
    write("a.h", "#define TWICE(x) x x\n" + "TWICE(" * 14 + "a" + ")" * 14 + "\n")
    write("archpp.toml", "work-limit = 30000\n")
    assert "set work-limit above 30000 in archpp.toml" in archpp("preprocess", "a.h").stderr
    write("archpp.toml", "work-limit = 300000\n")
    assert archpp("preprocess", "-P", "a.h").stdout.count("a") == 2**14
