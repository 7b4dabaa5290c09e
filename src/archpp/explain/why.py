"""Which targets compile a line, and the conditions that decide."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from archpp.diagnostics.finding import Finding
from archpp.diagnostics.pipeline import diagnostic_findings
from archpp.engine.dialect import NAMED_OPERATORS
from archpp.engine.facts import Reach, TextPolicy, Unit
from archpp.engine.lexer import as_written, is_name
from archpp.engine.scanner import BRANCHES, Directive, chain_of
from archpp.engine.source import Source
from archpp.explain.hints import missing_includes
from archpp.explain.location import Location, directive_on, require_complete
from archpp.explain.macros import MacroVariants, variants
from archpp.project.session import Session
from archpp.targets.matrix import Matrix
from archpp.targets.platform import Platform

_KEYWORDS = frozenset({"defined", "true", "false", *NAMED_OPERATORS})


@dataclass(frozen=True)
class Gate:
    """A condition on the way to the line. A target that an earlier one stopped is in neither list."""

    path: str
    line: int
    text: str
    must_be: bool
    """False for an earlier branch of the same conditional, which has to be passed over."""
    passing: tuple[str, ...]
    stopped: tuple[str, ...]
    macros: tuple[MacroVariants, ...]
    """What it reads, directly or through other macros, as defined at that moment."""

    def as_json(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "line": self.line,
            "text": self.text,
            "must_be": self.must_be,
            "targets": self.passing,
            "stopped": self.stopped,
            "macros": [macro.as_json() for macro in self.macros],
        }


@dataclass(frozen=True)
class Reasons:
    location: Location
    excerpt: str
    targets: tuple[str, ...]
    gates: Sequence[Gate]
    """Outermost first."""
    findings: Sequence[Finding]
    hints: Sequence[str]


def explain_line(session: Session, location: Location) -> Reasons:
    """The line of an `#if`, `#elif` or `#else` stands for the branch that it opens."""
    unit = session.run(location.path, TextPolicy(Reach.MAIN, complete=False))
    require_complete(unit)
    source, matrix = unit.source, session.matrix
    line = location.extent(source)
    directive = directive_on(source, line)
    if directive and directive.kind in BRANCHES and directive.following:
        branch: Directive | None = directive
        hints = [f"line {location.line} is an #{directive.kind}; the answer is for the branch that it opens"]
    else:
        branch, hints = directive.parent if directive else source.branch_at(line.start), []
    gates = [_gate(unit, matrix, each, must_be) for each, must_be in _conditions_before(branch)]
    if any(_rests_on_an_absence(gate, session.platform) for gate in gates):
        hints += missing_includes(unit)
    errors = (fact for fact in unit.diagnostics if fact.is_error and not fact.chain)
    return Reasons(
        location,
        source.line_text(location.line),
        matrix.names(unit.reaching(branch)),
        gates,
        diagnostic_findings(errors, matrix),
        hints,
    )


def directive_text(source: Source, directive: Directive) -> str:
    """A directive on one line, without comments."""
    return f"#{directive.kind} {as_written(source.operands(directive))}".rstrip()


def _conditions_before(branch: Directive | None) -> Iterator[tuple[Directive, bool]]:
    levels = []
    while branch:
        levels.append(branch)
        branch = branch.parent
    for level in reversed(levels):
        yield from ((each, each is level) for each in chain_of(level) if each.kind != "else")


def _gate(unit: Unit, matrix: Matrix, directive: Directive, must_be: bool) -> Gate:
    source = unit.source
    tested, taken = unit.tested.get(directive, 0), unit.taken.get(directive, 0)
    passing = taken if must_be else tested & ~taken
    consulted = unit.consulted.get(directive, {})
    written = (token.text for token in source.operands(directive) if token.text in consulted)
    macros = tuple(
        variants(name, consulted[name], matrix, tested)
        for name in dict.fromkeys((*written, *consulted))
        # A built-in macro, such as `__LINE__`, has no definition to show.
        if is_name(name) and name not in _KEYWORDS and all(macro.place for _, macro in consulted[name])
    )
    return Gate(
        source.path,
        source.line_of(directive.start),
        directive_text(source, directive),
        must_be,
        matrix.names(passing),
        matrix.names(tested & ~passing),
        macros,
    )


def _rests_on_an_absence(gate: Gate, platform: Platform) -> bool:
    """Whether it stops targets for want of a macro that a missing header might define."""
    absent = (macro.name for macro in gate.macros if not macro.definitions)
    return bool(gate.stopped) and not all(map(platform.is_build_macro, absent))
