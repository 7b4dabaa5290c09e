"""Run the precompile pass on a file, for the tiling rules and for `archpp keys`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from archpp.ascend.targets import HOST
from archpp.ascend.tiling import vocabulary
from archpp.ascend.tiling.flaws import Topic
from archpp.ascend.tiling.kernel import Kernel, Sight
from archpp.ascend.tiling.operands import Operands, Site
from archpp.ascend.tiling.survey import Outline, Survey
from archpp.check.checked_file import CheckedFile
from archpp.engine.facts import Include, Reach, TextPolicy, Unit
from archpp.engine.limits import LimitExceeded
from archpp.engine.scanner import INCLUDES
from archpp.engine.source import Source
from archpp.engine.walk import parse_include
from archpp.findings import Severity
from archpp.project.problems import Problem

_STANDARD = r"\w+|(?:std\w+|assert|ctype|errno|float|inttypes|limits|math|string|time|unistd|sys/\w+)\.h"
_TOOLKIT = (
    r"(?:kernel_tiling|lib|(?:adv|basic|simt|c)_api|impl/dav_\w+)/.*"
    r"|kernel_(?:operator\w*|\w+_intf|utils|log|common|tensor|tpipe)\.h"
)
_HARMLESS = re.compile(f'[<"](?:{_STANDARD}|{_TOOLKIT})[>"]')
"""Headers of the language and of the toolkit. They say nothing of a kernel's keys, found or not."""


def tiling_problems(file: CheckedFile, topic: Topic) -> Iterator[Problem]:
    if file.derived(_is_concerned):
        yield from problems_of(file, topic)


def problems_of(file: CheckedFile, topic: Topic) -> Iterator[Problem]:
    for flaw, mask in file.derived(kernel_of).flaws.items():
        if flaw.topic is topic:
            yield Problem(
                flaw.place,
                flaw.message,
                file.matrix.counterparts(file.session.precompile.matrix, mask),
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


def kernel_of(file: CheckedFile) -> Kernel:
    session, survey = file.session.precompile, file.derived(_survey)
    uses_tiling = cache(survey.uses_tiling)
    policy = TextPolicy(
        Reach.PROJECT,
        wanted=lambda source, start, end: uses_tiling(source),
        watched=vocabulary.WATCHED,
        fallback=session.ascend_macros,
    )
    unit = session.run(file.path, policy)
    complete = not unit.aborted and not missing_includes(unit)
    sight = Sight(not file.is_header, complete, file.settings.known_macros, lambda: _operands(file, unit))
    return Kernel(unit, session.matrix, file.settings.table, survey, sight)


def missing_includes(unit: Unit) -> list[Include]:
    """Those that may hold keys, or the macros that keys are written with."""
    return [include for include in unit.unresolved if not _HARMLESS.fullmatch(include.spelling)]


def _operands(file: CheckedFile, unit: Unit) -> Operands:
    """An operand's type may choose among headers, so this follows the includes of every branch."""
    finder = file.session.precompile.preprocessor(file.path).finder
    includers: dict[Source, list[Site]] = {source: [] for source in file.project_sources}
    waiting = list(includers)
    while waiting:
        source = waiting.pop()
        for directive in source.directives:
            spelling = source.parse(directive, parse_include)[1] if directive.kind in INCLUDES else ""
            header = finder.find(spelling, finder.header_at(source.real_path)) if spelling else None
            if header and not header.toolkit:
                with suppress(OSError, LimitExceeded):  # Where a target reads it, the walk says so.
                    included = finder.sources.load(header.real_path, source.dialect)
                    waiting += [] if included in includers else [included]
                    includers.setdefault(included, []).append((source, directive.parent))
    return Operands(unit, Survey(list(includers), file.derived(_survey).outline), includers)
