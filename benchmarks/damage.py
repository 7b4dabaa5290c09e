"""Damage real kernels for one chip, and count how often `archpp check` reports it.

    python benchmarks/damage.py CORPUS [--samples N] [--no-sdk]

Each sample changes one line of a kernel or of its own headers, under an `#if` for a chip that compiles the
line. Nothing on disk changes. It is caught if a finding appears that the sound kernel does not have.
"""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import click

from archpp.ascend.platform import Ascend
from archpp.check.runner import check_files
from archpp.engine.facts import Reach, TextPolicy
from archpp.engine.source import Source
from archpp.project.plan import Request, make_plan
from archpp.project.session import Session
from archpp.project.settings import Settings
from archpp.workspace.workspace import Workspace

KERNELS = Path(__file__).with_name("kernels.txt").read_text().split()
ARCHES = ("2201", "3510")
RULES = ("undeclared-name", "branch-syntax")
SEED = 1

# These are written apart from archpp's parser, so that what it cannot read is sampled too.
STATEMENT = re.compile(r"(?<=[;{}]\n) *(?!for|using|return;|break|continue)\w[^\n;{}#\\]*;(?= *\n)")
DECLARATION = r"(?<![\w.])(?!return|else)[\w:]+(?:<[^;()\n]*>)?[ *&]+({})\s*(?:=(?!=)|[;,)])"
CALL = re.compile(r"(?<![\w:.>])([A-Z]\w*[a-z]\w*)\(")


@dataclass(frozen=True)
class Line:
    source: Source
    start: int
    end: int
    arch: str

    @property
    def code(self) -> str:
        return self.source.code[self.start : self.end]

    def replaced(self, damaged: str) -> str:
        text = self.source.text
        branches = (
            f"#if __NPU_ARCH__ == {self.arch}\n{damaged}\n#else\n{text[self.start : self.end]}\n#endif\n"
        )
        return text[: self.start] + branches + text[self.end :]


def drop_declaration(line: Line, _: random.Random) -> str | None:
    """Of a name that the file declares once, and uses."""
    declared = re.match(" *(?:const |constexpr |static )*" + DECLARATION.format(r"\w+"), line.code)
    if not declared or len(re.findall(DECLARATION.format(declared[1]), line.source.code)) > 1:
        return None
    return "" if len(re.findall(rf"(?<![\w.>]){declared[1]}\b", line.source.code)) > 1 else None


def rename_variable(line: Line, chance: random.Random) -> str | None:
    declared = {match[1] for match in re.finditer(DECLARATION.format(r"\w+"), line.source.code)}
    here = {match[1] for match in re.finditer(DECLARATION.format(r"\w+"), line.code)}
    uses = [match for match in re.finditer(r"\b[A-Za-z]\w*", line.code) if match[0] in declared - here]
    return renamed(line, chance.choice(uses).end()) if uses else None


def rename_call(line: Line, chance: random.Random) -> str | None:
    calls = list(CALL.finditer(line.code))
    is_declaration = re.search(r"\b(?:inline|void)\b", line.code)
    return renamed(line, chance.choice(calls).end(1)) if calls and not is_declaration else None


def renamed(line: Line, end: int) -> str:
    text = line.source.text[line.start : line.end]
    return f"{text[:end]}Old{text[end:]}"


def remove_semicolon(line: Line, _: random.Random) -> str | None:
    return line.source.text[line.start : line.end - 1]


DAMAGES: list[Callable[[Line, random.Random], str | None]] = [
    drop_declaration,
    rename_variable,
    rename_call,
    remove_semicolon,
]


def statements(kernel: str, settings: Settings) -> Iterator[Line]:
    session = Session(settings)
    for span in session.run(kernel, TextPolicy(Reach.PROJECT)).spans:
        arch = next(
            (each.arch for bit, each in enumerate(session.matrix.targets) if span.mask >> bit & 1), ""
        )
        for match in STATEMENT.finditer(span.source.code, span.start, span.end):
            yield Line(span.source, *match.span(), arch)


def messages(kernel: str, settings: Settings, buffers: dict[str, str]) -> Counter[str]:
    settings = replace(settings, workspace=Workspace(settings.workspace.directory, buffers))
    return Counter(each.message for each in check_files(make_plan(Request([kernel]), settings).jobs).findings)


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.option("--samples", default=50, help="How many kernels to damage, in each way.")
@click.option("--sdk/--no-sdk", default=True)
def main(corpus: Path, samples: int, sdk: bool) -> None:
    chance = random.Random(SEED)
    settings = Settings(Ascend(), Workspace(corpus / "ops-nn"), arches=ARCHES, select=RULES, operators=False)
    settings = replace(settings, sdk=str(corpus / "asc-devkit") if sdk else None)
    tried, caught = Counter[str](), Counter[str]()
    for kernel in chance.sample(KERNELS, samples):
        lines, sound = list(statements(kernel, settings)), messages(kernel, settings, {})
        for damage in DAMAGES:
            chance.shuffle(lines)
            for line in lines:
                if (text := damage(line, chance)) is not None:
                    is_caught = bool(
                        messages(kernel, settings, {line.source.real_path: line.replaced(text)}) - sound
                    )
                    tried[damage.__name__] += 1
                    caught[damage.__name__] += is_caught
                    if not is_caught:
                        where = f"{line.source.path}:{line.source.line_of(line.start)}"
                        click.echo(
                            f"missed {damage.__name__} at {where}: {(text or line.code).strip()}", err=True
                        )
                    break
    for name, count in tried.items():
        click.echo(f"{name:18} {caught[name]:4} of {count:4}  {caught[name] / count:.0%}")


if __name__ == "__main__":
    main()
