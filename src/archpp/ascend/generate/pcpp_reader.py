"""The second opinion: pcpp shares no code with our engine, so a fault there cannot vouch for itself."""

import io
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from pcpp import Action, OutputDirective, Preprocessor

from archpp.ascend.generate.probe import ProbeResult, split_results
from archpp.engine.lexer import unquote
from archpp.targets.matrix import Matrix
from archpp.targets.target import Target
from archpp.workspace.encoding import decode

_PRAGMA = re.compile(r'\b_Pragma\s*\(\s*("(?:\\.|[^"\\])*")\s*\)')


def read_with_pcpp(source: Path, matrix: Matrix) -> list[list[ProbeResult]]:
    """The probes' results for each target."""
    return [_read(source, target) for target in matrix.targets]


def _read(source: Path, target: Target) -> list[ProbeResult]:
    preprocessor, output = _Pcpp(source), io.StringIO()
    try:
        for name, body in target.macros + target.varied:
            preprocessor.define(f"{name} {body}")
        preprocessor.parse(source.read_text(encoding="utf-8"), str(source))
        preprocessor.write(output)
    except Exception as error:  # pcpp meets some malformed input with a failed assertion or a bad index.
        return [ProbeResult("", (f"pcpp stopped with {error!r}",))]
    return [_with_pragmas_run(result) for result in split_results(output.getvalue(), preprocessor.errors)]


def _with_pragmas_run(result: ProbeResult) -> ProbeResult:
    """pcpp leaves `_Pragma` in its output."""
    pragmas = map(unquote, _PRAGMA.findall(result.text))
    errors = [match[1] for pragma in pragmas if (match := re.match(r'\s*GCC\s+error\s*"(.*)"', pragma))]
    return replace(result, errors=(*errors, *result.errors))


class _Pcpp(Preprocessor):  # type: ignore[misc]
    """pcpp with its errors kept instead of printed."""

    def __init__(self, source: Path) -> None:
        super().__init__()
        self.errors: list[tuple[int, str]] = []
        self.probe_name = source.name
        self.line_directive = None
        self.add_path(str(source.parent))
        self.define("__cplusplus 201703L")

    def on_error(self, file: str | None, line: int, message: str) -> None:
        self.errors.append((line if Path(file or "").name == self.probe_name else 1, message))

    def on_directive_unknown(self, directive: Any, tokens: list[Any], *_: object) -> bool:
        if directive.value == "error":
            self.on_error(directive.source, directive.lineno, "".join(token.value for token in tokens))
        return True

    def on_include_not_found(self, *_: object) -> None:
        raise OutputDirective(Action.IgnoreAndRemove)

    def on_file_open(self, is_system_include: bool, path: str) -> io.StringIO:
        return io.StringIO(decode(Path(path).read_bytes()))
