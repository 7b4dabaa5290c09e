"""Real compilers as the judge of tests: run gcc or clang, and compare outputs token by token."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

import pytest

COMPILERS = ("gcc", "clang")

# Written apart from archpp's lexer, so that a fault there cannot hide itself.
_TOKEN = re.compile(
    r"""
      (?:u8|[uUL])?R"(?P<delimiter>[^\s()\\]{0,16})\(.*?\)(?P=delimiter)"\w*
    | (?:u8|[uUL])?(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')(?:_\w*)?
    | \.?\d(?:[eEpP][+-]|'\w|[\w.])*
    | [\w$]+
    | %:%:|\.\.\.|<<=|>>=|<=>|->\*|\#\#|::|\.\*|->|\+\+|--|<<|>>|&&|\|\||[-+*/%^&|<>=!]=
    | <:(?!:[^:>])|:>|<%|%>|%:
    | \S
    """,
    re.VERBOSE | re.DOTALL,
)


def tokens(text: str) -> list[str]:
    """The tokens of preprocessed text, which has no comments left."""
    return [match[0] for match in _TOKEN.finditer(text)]


def require(program: str) -> str:
    """The program's path. Without it the test is skipped, or fails if ARCHPP_REQUIRE_TOOLS is set."""
    stop = pytest.fail if os.environ.get("ARCHPP_REQUIRE_TOOLS") else pytest.skip
    return shutil.which(program) or stop(f"{program} is not installed")


def macro_flags(macros: Iterable[tuple[str, str | None]]) -> list[str]:
    """`-D` and `-U` flags for a target's macros."""
    return [f"-U{name}" if body is None else f"-D{name}={body}" for name, body in macros]


def run_compiler(
    compiler: str, source: str | Path, *flags: str | Path, language: str = "c++", cwd: Path | None = None
) -> subprocess.CompletedProcess[str]:
    """Run on a file (a `Path`) or on text (a `str`), as C++17 or C17 unless a flag says otherwise."""
    text, name = (None, source) if isinstance(source, Path) else (source, "-")
    return subprocess.run(
        [require(compiler), "-x", language, f"-std={language}17", *flags, name],
        input=text,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        cwd=cwd,
        check=False,
    )


def run_preprocessor(
    compiler: str, source: str | Path, *flags: str | Path, language: str = "c++", cwd: Path | None = None
) -> subprocess.CompletedProcess[str]:
    """`-E -P`, without the compiler's own macros or system headers, since archpp has neither."""
    return run_compiler(
        compiler, source, "-E", "-P", "-undef", "-nostdinc", *flags, language=language, cwd=cwd
    )


def preprocessed_tokens(
    compiler: str, source: str | Path, *flags: str | Path, language: str = "c++", cwd: Path | None = None
) -> list[str]:
    """The tokens that the compiler gives. It must accept the input."""
    result = run_preprocessor(compiler, source, *flags, language=language, cwd=cwd)
    assert result.returncode == 0, result.stderr
    return tokens(result.stdout)


def write_empty_headers(folder: Path, *names: str) -> Path:
    """Stand-ins for headers whose text does not matter, such as `cstdint`. Returns the folder, for `-I`."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder
