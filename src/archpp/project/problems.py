"""From the engine's places and masks to findings, which hold paths and target names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from archpp.ascend.targets import Matrix
from archpp.engine.facts import Diagnostic
from archpp.engine.macro import Macro
from archpp.engine.source import Place
from archpp.findings import Finding, Note, Severity
from archpp.wording import clipped

EVERY_TARGET = -1
_LONGEST_CHAIN = 8
_MOST_OTHER_MESSAGES = 8
_LONGEST_MESSAGE = 1000

Remark = tuple[Place, str]


@dataclass(frozen=True)
class Problem:
    """What a rule reports."""

    place: Place
    message: str
    mask: int = EVERY_TARGET
    notes: Sequence[Remark] = ()
    help: str = ""
    severity: Severity | None = None
    """Given only where it differs from the rule's."""
    call: Place | None = None
    """The macro call that it explains. Generic errors from inside that call are then left out."""
    explains_all: bool = False
    """Whether the file is so damaged that any other finding would be an echo of this one."""

    def finding(self, rule: str, severity: Severity, matrix: Matrix) -> Finding:
        place = self.place
        excerpt = place.source.line_text(place.line)
        return Finding(
            place.source.path,
            place.line,
            place.column,
            rule,
            self.severity or severity,
            clipped(self.message, _LONGEST_MESSAGE),
            matrix.names(self.mask),
            tuple(Note(other.source.path, other.line, remark) for other, remark in self.notes),
            self.help,
            excerpt,
            max(1, min(place.end - place.start, len(excerpt.rstrip()) - place.column + 1)),
        )


def chain_notes(chain: Sequence[Macro]) -> list[Remark]:
    """The expansions that lead to a fault, outermost first. A long chain loses its middle."""
    half = _LONGEST_CHAIN // 2
    shown = chain if len(chain) <= _LONGEST_CHAIN else (*chain[:half], *chain[-half:])
    return [(macro.place, f"in the expansion of {macro.signature}") for macro in shown if macro.place]


def diagnosed(diagnostic: Diagnostic) -> Problem:
    notes = chain_notes(diagnostic.chain)
    if diagnostic.earlier and diagnostic.earlier.place:
        notes.append((diagnostic.earlier.place, "the earlier definition is here"))
    return Problem(diagnostic.place, diagnostic.message, diagnostic.mask, notes)


def diagnostic_findings(diagnostics: Iterable[Diagnostic], matrix: Matrix) -> list[Finding]:
    """Everything that a compiler would say, for the commands that do not run rules."""
    findings = []
    for fact in diagnostics:
        severity = Severity.ERROR if fact.is_error else Severity.WARNING
        findings.append(diagnosed(fact).finding(fact.kind.value, severity, matrix))
    return consolidate(findings, matrix)


def consolidate(findings: Iterable[Finding], matrix: Matrix) -> list[Finding]:
    """One finding per place and rule, sorted. Its message names the targets unless it is all of them."""
    groups: dict[tuple[str, int, int, str], list[Finding]] = {}
    for finding in sorted(findings):
        groups.setdefault((finding.path, finding.line, finding.column, finding.rule), []).append(finding)
    return [_merged(group, matrix) for group in groups.values()]


def _merged(group: list[Finding], matrix: Matrix) -> Finding:
    """Where targets differ in what goes wrong, the gravest message leads and the others become notes."""
    masks: dict[str, int] = {}
    for finding in group:
        masks[finding.message] = masks.get(finding.message, 0) | matrix.mask_of(finding.targets)
    texts = [
        text if mask == matrix.all else f"{text} (on {matrix.fold(mask)})" for text, mask in masks.items()
    ]
    first = group[0]
    targets = matrix.names(matrix.mask_of(name for finding in group for name in finding.targets))
    others = (Note(first.path, first.line, text) for text in texts[1 : _MOST_OTHER_MESSAGES + 1])
    return replace(first, message=texts[0], targets=targets, notes=(*first.notes, *others))
