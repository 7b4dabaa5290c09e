"""Run the precompile pass on a file, for the tiling rules and for `archpp keys`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from archpp.ascend.platform import KEY_MACRO
from archpp.ascend.targets import HOST
from archpp.ascend.tiling import vocabulary
from archpp.ascend.tiling.flaws import Topic
from archpp.ascend.tiling.kernel import Kernel, Sight
from archpp.ascend.tiling.operands import Operands
from archpp.ascend.tiling.survey import Outline, Survey, include_graph
from archpp.check.checked_file import CheckedFile
from archpp.engine.facts import Include, Reach, TextPolicy, Unit
from archpp.engine.table import bound_on
from archpp.findings import Severity
from archpp.project.problems import Problem
from archpp.project.session import Session

_STANDARD = r"\w+|(?:std\w+|assert|ctype|errno|float|inttypes|limits|math|string|time|unistd|sys/\w+)\.h"
_TOOLKIT = (
    r"(?:kernel_tiling|lib|(?:adv|basic|simt|c)_api|impl/dav_\w+)/.*"
    r"|kernel_(?:operator\w*|\w+_intf|utils|log|common|tensor|tpipe)\.h"
)
_HARMLESS = re.compile(f'[<"](?:{_STANDARD}|{_TOOLKIT})[>"]')
"""Headers of the language and of the toolkit. They say nothing of a kernel's keys, found or not."""


def tiling_problems(file: CheckedFile, topic: Topic) -> Iterator[Problem]:
    if file.derived(_is_concerned) and not file.derived(_is_plainly_sound):
        yield from problems_of(file, topic)


def problems_of(file: CheckedFile, topic: Topic) -> Iterator[Problem]:
    kernel = file.derived(kernel_of)
    for flaw, mask in kernel.flaws.items():
        if flaw.topic is topic:
            yield Problem(
                flaw.place,
                flaw.message,
                file.matrix.counterparts(kernel.matrix, mask),
                [flaw.other] if flaw.other else [],
                flaw.help,
                Severity.WARNING if flaw.mild else None,
                call=flaw.place,
            )


def _is_concerned(file: CheckedFile) -> bool:
    """A file that only includes tiling macros, as host code does, adds nothing to their header's check."""
    survey = file.derived(_survey)
    outlines = survey.outlines
    if not any(outline.mentions_tiling for outline in outlines):
        return False
    if all(target.arch == HOST for target in file.matrix.targets):
        return False
    return survey.uses_tiling(file.source) or (
        not file.is_header and any(each.has_entry for each in outlines)
    )


def _survey(file: CheckedFile) -> Survey:
    own = Outline(file.source)  # Nothing includes most main files, so they are not kept for the whole run.
    return Survey(
        file.project_sources,
        lambda source: own if source is file.source else file.session.memo(Outline, source),
    )


def _is_plainly_sound(file: CheckedFile) -> bool:
    """Most kernels need no walk of their own: the check's walk has expanded all their tiling macros.

    It did not record the calls, which place a flaw, so it can only clear a kernel.
    """
    survey, targets = file.derived(_survey), file.session.memo(_precompile_targets, file.session)
    if not targets or any(survey.uses_tiling(source) for source in file.project_sources[1:]):
        return False
    # That walk leaves simple macros such as the key's own name alone, and a list is judged by its call.
    used = survey.outlines[0].words.union(
        *(each.words for name in survey.wrappers for each in survey.definitions.get(name, ()))
    )
    return used.isdisjoint(vocabulary.KEY_NAMES | vocabulary.LISTS) and not (
        _kernel(file, file.session, replace(file.unit, mask=targets)).flaws
    )


def _precompile_targets(session: Session) -> int:
    """Those of a session, if they make up the build's whole pass: both cores, its flags, no key fixed."""
    targets = session.matrix.where(lambda target: target.mode == "precompile")
    whole = targets.bit_count() == len(session.precompile.matrix.targets)
    fixed = bound_on(session.preprocessor().predefined.get(KEY_MACRO, ()))
    return (
        targets if whole and not fixed and session.settings.flags == session.precompile.settings.flags else 0
    )


def kernel_of(file: CheckedFile) -> Kernel:
    uses_tiling = cache(file.derived(_survey).uses_tiling)
    # The file's own session has seen the headers already.
    targets = file.session.memo(_precompile_targets, file.session)
    session = file.session if targets else file.session.precompile
    policy = TextPolicy(
        Reach.PROJECT,
        wanted=lambda source, start, end: uses_tiling(source),
        skipped=_unrelated_headers(file),
        watched=vocabulary.WATCHED,
        fallback=session.ascend_macros,
    )
    return _kernel(file, session, session.run(file.path, policy, targets or None))


def _unrelated_headers(file: CheckedFile) -> frozenset[str]:
    """Those that neither use tiling macros nor lead to a header that does."""
    includers: dict[str | None, set[str]] = {}
    for include in file.unit.includes:
        includers.setdefault(include.real_path, set()).add(include.place.source.real_path)
    unrelated = {source.real_path for source in file.project_sources}
    waiting = [
        source.real_path for source in file.project_sources if file.derived(_survey).uses_tiling(source)
    ]
    while waiting:
        if (path := waiting.pop()) in unrelated:
            unrelated.remove(path)
            waiting += includers.get(path, ())
    return frozenset(unrelated)


def _kernel(file: CheckedFile, session: Session, unit: Unit) -> Kernel:
    complete = not unit.aborted and not missing_includes(unit)
    sight = Sight(
        not file.is_header, complete, file.settings.known_macros, lambda: _operands(file, session, unit)
    )
    return Kernel(unit, session.matrix, file.settings.table, file.derived(_survey), sight)


def missing_includes(unit: Unit) -> list[Include]:
    """Those that may hold keys, or the macros that keys are written with."""
    return [
        each for each in unit.unresolved if each.mask & unit.mask and not _HARMLESS.fullmatch(each.spelling)
    ]


def _operands(file: CheckedFile, session: Session, unit: Unit) -> Operands:
    """An operand's type may choose among headers, so this follows the includes of every branch."""
    includers = include_graph(file.project_sources, session.preprocessor(file.path).finder)
    survey = Survey(list(includers), file.derived(_survey).outline)
    every_branch = TextPolicy(Reach.PROJECT, complete=False, wanted=lambda source, start, end: False)
    return Operands(unit, survey, includers, lambda: session.run(file.path, every_branch, unit.mask).tested)
