"""Rules on how a file hangs together: its branches, its guard and its braces."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from archpp.check.facts import HEADER_SUFFIXES, FileFacts
from archpp.check.registry import rule
from archpp.diagnostics.finding import Severity
from archpp.diagnostics.problem import Problem
from archpp.engine.dialect import Dialect
from archpp.engine.facts import Expansion, Kind, Span
from archpp.engine.limits import LimitExceeded
from archpp.engine.masks import lowest
from archpp.engine.scanner import INCLUDES, Directive, chain_of
from archpp.engine.source import Place, Source, SourceCache
from archpp.syntax.guards import Guard, find_guard, is_named_as_guard

_SWITCH_NAME = re.compile(
    r"^_|(^|_)(N?DEBUG|USE|NO|HA(S|VE)|WITH(OUT)?|(EN|DIS)ABLED?|BUILD|ONLY|MODE|TEST)(_|$)"
)


@rule("dead-branch", Severity.WARNING)
def dead_branch(file: FileFacts) -> Iterator[Problem]:
    """No value of any macro can reach a branch, on any chip, known or not.

    ```c
    #if __NPU_ARCH__ == 3510
    #if __NPU_ARCH__ == 2201    // never
    ```

    Whoever wrote the code expects it to be compiled. Correct the condition, move the code, or delete it.
    A branch that merely no known target takes is not dead, and `#if 0` is taken as meant.
    """
    source, conditionals = file.source, file.conditionals
    for branch in conditionals.dead:
        causes = conditionals.refuting(branch, conditionals.goal(branch))
        if branch.kind == "else" and branch.previous:
            causes.append(branch.previous)
        causes.sort(key=lambda cause: cause.index)
        lines = ", ".join(str(source.line_of(cause.start)) for cause in causes[:8])
        reason = f"line{'s' * (len(causes) > 1)} {lines} rule{'s' * (len(causes) == 1)} it out"
        yield Problem(
            source.place(None, branch),
            f"this branch is never compiled: {reason if causes else 'its condition contradicts itself'}",
            notes=[(source.place(None, cause), _role(cause, branch)) for cause in causes[:8]],
            help="correct the condition, or move or delete the code",
        )


def _role(cause: Directive, branch: Directive) -> str:
    enclosing: Directive | None = branch
    while enclosing and enclosing is not cause:
        enclosing = enclosing.parent
    return "this encloses it" if enclosing else "it is reached only where this is false"


def _guard(file: FileFacts) -> Guard | None:
    return find_guard(file.source)


@rule("guard-mismatch", Severity.ERROR)
def guard_mismatch(file: FileFacts) -> Iterator[Problem]:
    """An include guard tests one name and defines another, so it never guards.

    ```c
    #ifndef KERNEL_ADD_H
    #define KERNEL_AD_H
    ```

    The header works until some file includes it twice. Use one name in both lines. A header that stands
    under a switch, such as `#ifndef NDEBUG` or a name in `known-macros`, is left alone.
    """
    guard = file.derived(_guard)
    if not guard or guard.tested == guard.defined or not guard.covers_all_text:
        return
    tested, defined = guard.tested, guard.defined
    if not file.defines(tested) and _is_meant_as_guard(file, tested, defined):
        message = f"the guard tests {tested} but defines {defined}, so it never guards"
        yield Problem(guard.place, message, help="use one name in both lines")


def _is_meant_as_guard(file: FileFacts, tested: str, defined: str) -> bool:
    """A whole header may also stand under a switch of the build, as in `#ifndef NDEBUG`."""
    if is_named_as_guard(tested):
        return True
    if not file.is_unknown(tested) or file.is_left_to_build(tested) or tested == "NDEBUG":
        return False
    if SequenceMatcher(None, tested, defined).ratio() > 0.9:
        return True
    return file.is_header and not _SWITCH_NAME.search(tested)


@rule("guard-collision", Severity.WARNING)
def guard_collision(file: FileFacts) -> Iterator[Problem]:
    """Two different headers of one directory have the same include guard.

    Whichever is included second comes out empty, and the errors point elsewhere. It usually follows from
    copying a header. Rename one guard after its file. Headers in different directories may share a guard, as
    the per-architecture directories of an SDK do.
    """
    guard, source = file.derived(_guard), file.source
    if not (guard and guard.covers_all_text and guard.tested == guard.defined and file.is_header):
        return
    guards = file.session.memo(
        _guards_in, os.path.dirname(source.real_path), file.session.sources, source.dialect
    )
    others = [other for other in guards.get(guard.tested, ()) if not _same_code(other.source, source)]
    if others:
        yield Problem(
            guard.place,
            f"{os.path.basename(others[0].source.real_path)} has the guard {guard.tested} too, "
            "so whichever is included second is empty",
            notes=[(other, "the same guard is here") for other in others[:4]],
            help="name each guard after its file",
        )


def _guards_in(directory: str, sources: SourceCache, dialect: Dialect) -> dict[str, list[Place]]:
    guards: dict[str, list[Place]] = {}
    try:
        headers = [
            each for each in sources.workspace.entries(directory) if each.name.endswith(HEADER_SUFFIXES)
        ]
    except OSError:
        return guards
    for header in headers:
        try:
            guard = find_guard(sources.load(header.path, dialect)) if header.is_file else None
        except (OSError, LimitExceeded):
            continue  # Its own check reports that.
        if guard and guard.covers_all_text and guard.tested == guard.defined:
            guards.setdefault(guard.tested, []).append(guard.place)
    return guards


def _same_code(one: Source, other: Source) -> bool:
    """Copies that differ only in comments and includes declare the same, and share a guard on purpose.

    That does not hold for a header whose includes are all that it offers.
    """

    def texts(source: Source) -> list[str]:
        includes = [range(each.start, each.end) for each in source.directives if each.kind in INCLUDES]
        if not re.search(r"(?m)^[ \t]*[^#\s]", source.code):
            includes = []
        tokens = source.tokens(0, len(source.code))
        return [token.text for token in tokens if not any(token.offset in line for line in includes)]

    return one.real_path == other.real_path or texts(one) == texts(other)


@rule("unbalanced-braces", Severity.ERROR)
def unbalanced_braces(file: FileFacts) -> Iterator[Problem]:
    """Braces do not balance on some target, or when the header is included a second time.

    ```c
    #if __NPU_ARCH__ == 2201
    namespace AscendC {
    #endif
    }    // on every other chip this closes nothing
    ```

    Open and close a brace under the same condition, and inside the include guard. Opening it separately in
    each branch of one `#if` is fine.
    """
    unit = file.unit
    if file.source.faults or any(each.kind is Kind.CALL for each in unit.diagnostics):
        return  # The imbalance would be an echo.
    spans = [span for span in unit.spans if span.directive is None]
    surpluses = [(span, mask, count) for span in spans for mask, count in _surpluses(span) if count]
    if not surpluses or any(_awaits_operands(file, branch) for branch in _lopsided_branches(file)):
        return
    judged = unit.mask & ~_unsupported(file)
    unbalanced = _unbalanced(surpluses, judged)
    yield from _stray_braces(file, spans, unbalanced, "")
    if (
        (guard := file.derived(_guard))
        and guard.tested == guard.defined
        and not file.source.may_have_pragma_once
    ):
        guarded = range(guard.branch.start, file.source.directives[guard.branch.following].end)
        outside = [surplus for surplus in surpluses if surplus[0].start not in guarded]
        again = _unbalanced(outside, judged & ~unbalanced)
        unguarded = [span for span in spans if span.start not in guarded]
        yield from _stray_braces(file, unguarded, again, " on a second inclusion, as it is outside the guard")


Surplus = tuple[Span, int, int]
"""How many more braces a span opens than it closes, for some targets."""


def _surpluses(span: Span) -> Iterator[tuple[int, int]]:
    code = span.source.code
    yield span.mask, code.count("{", span.start, span.end) - code.count("}", span.start, span.end)
    for each in span.expansions:
        texts = [token.text for token in each.tokens]
        written = code.count("{", each.start, each.end) - code.count("}", each.start, each.end)
        yield each.mask, texts.count("{") - texts.count("}") - written


def _unbalanced(surpluses: Sequence[Surplus], targets: int) -> int:
    totals: Counter[int] = Counter()
    for _, mask, count in surpluses:
        totals[mask] += count
    bits = (1 << index for index in range(targets.bit_length()) if targets >> index & 1)
    return sum(bit for bit in bits if sum(count for mask, count in totals.items() if mask & bit))


def _unsupported(file: FileFacts) -> int:
    """Targets that meet an `#error`, or that take no branch of a chain whose every branch opens a brace."""
    unit, source = file.unit, file.source
    unsupported = 0
    for diagnostic in file.diagnostics(Kind.ERROR):
        unsupported |= diagnostic.mask
    lopsided = set(_lopsided_branches(file)) if not file.matrix.wanted else set()
    for branch in lopsided:
        ends_chain = branch.previous and source.directives[branch.following].kind == "endif"
        if ends_chain and lopsided.issuperset(chain_of(branch)):
            unsupported |= unit.tested[branch] & ~unit.taken[branch]
    return unsupported


def _lopsided_branches(file: FileFacts) -> Iterator[Directive]:
    code, directives = file.source.code, file.source.directives
    for branch in file.unit.tested:
        body = branch.end, directives[branch.following].start
        if code.count("{", *body) != code.count("}", *body):
            yield branch


def _awaits_operands(file: FileFacts, branch: Directive) -> bool:
    """With an operand's type left out, no real build takes the path that was walked."""
    names = (node.token.text for node in file.conditionals.conditions[branch].nodes)
    return any(file.platform.is_operand_macro(name) and file.is_unknown(name) for name in names)


def _stray_braces(file: FileFacts, spans: Sequence[Span], targets: int, when: str) -> Iterator[Problem]:
    """One problem: the first brace with no partner on the first of the targets, which stands for them all."""
    if not targets:
        return
    target = lowest(targets)
    unclosed: list[Place] = []
    for brace, place in (brace for span in spans if span.mask & target for brace in _braces(span, target)):
        if brace == "{":
            unclosed.append(place)
        elif unclosed:
            unclosed.pop()
        else:
            yield _brace_problem(file, place, f"this }} closes nothing{when}", targets)
            return
    if unclosed:
        yield _brace_problem(file, unclosed[-1], f"this {{ is never closed{when}", targets)


def _braces(span: Span, target: int) -> Iterator[tuple[str, Place]]:
    """One that a macro produces stands at that macro's call."""
    source, position = span.source, span.start
    ending = Expansion(span.end, span.end, target, [])
    for each in (*(each for each in span.expansions if each.mask & target), ending):
        for written in re.compile("[{}]").finditer(source.code, position, each.start):
            yield written[0], Place(source, *written.span())
        call = Place(source, each.start, each.end)
        yield from ((token.text, call) for token in each.tokens if token.text in ("{", "}"))
        position = each.end


def _brace_problem(file: FileFacts, place: Place, message: str, targets: int) -> Problem:
    conditional = (each for each in _lopsided_branches(file) if file.unit.taken[each] != file.unit.mask)
    notes = [
        (file.source.place(None, each), "the braces of this branch do not balance") for each in conditional
    ]
    return Problem(place, message, targets, notes[-3:], "open and close it under the same conditions")
