"""Run the precompile pass on a file, for the tiling rules and for `archpp keys`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from archpp.ascend.macros import KEY_MACRO
from archpp.ascend.platform import table_of
from archpp.ascend.targets import resolve_arches
from archpp.ascend.tiling import vocabulary
from archpp.ascend.tiling.flaws import Topic
from archpp.ascend.tiling.kernel import Kernel, Sight
from archpp.ascend.tiling.operands import Operands
from archpp.ascend.tiling.survey import Outline, Survey, include_graph
from archpp.ascend.tiling.type_numbers import with_type_numbers
from archpp.check.facts import FileFacts
from archpp.diagnostics.finding import Severity
from archpp.diagnostics.problem import Problem
from archpp.engine.facts import Include, Reach, TextPolicy, Unit
from archpp.engine.source import Source
from archpp.engine.table import bound_on
from archpp.project.session import Session
from archpp.targets.target import HOST

_STANDARD = r"\w+|(?:std\w+|assert|ctype|errno|float|inttypes|limits|math|string|time|unistd|sys/\w+)\.h"
_TOOLKIT = (
    r"(?:kernel_tiling|lib|(?:adv|basic|simt|c)_api|impl/dav_\w+)/.*"
    r"|kernel_(?:operator\w*|\w+_intf|utils|log|common|tensor|tpipe)\.h"
)
_HARMLESS = re.compile(f'[<"](?:{_STANDARD}|{_TOOLKIT})[>"]')
"""Headers of the language and of the toolkit. They say nothing of a kernel's keys, found or not."""


def tiling_problems(file: FileFacts, topic: Topic) -> Iterator[Problem]:
    if file.derived(_is_concerned) and not file.derived(_is_plainly_sound):
        yield from problems_of(file, topic)


def problems_of(file: FileFacts, topic: Topic) -> Iterator[Problem]:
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


def _is_concerned(file: FileFacts) -> bool:
    """A file that only includes tiling macros, as host code does, adds nothing to their header's check."""
    survey = file.derived(_survey)
    outlines = survey.outlines
    if not any(outline.mentions_tiling for outline in outlines):
        return False
    if all(target.arch == HOST for target in file.matrix.targets):
        return False
    if survey.uses_tiling(file.source):
        return True
    return not file.is_header and any(outline.has_entry for outline in outlines)


def _survey(file: FileFacts) -> Survey:
    own = Outline(file.source)  # Nothing includes most main files, so they are not kept for the whole run.
    return Survey(
        file.project_sources,
        lambda source: own if source is file.source else file.session.memo(Outline, source),
    )


def _is_plainly_sound(file: FileFacts) -> bool:
    """Most kernels need no walk of their own: the check's walk has expanded all their tiling macros.

    It did not record the calls, which place a flaw, so it can only clear a kernel.
    """
    survey, targets = file.derived(_survey), file.session.memo(_precompile_targets, file.session)
    if not targets or any(survey.uses_tiling(source) for source in file.project_sources[1:]):
        return False
    # That walk leaves simple macros such as the key's own name alone, and a list is judged by its call.
    wrapped = (each.words for name in survey.wrappers for each in survey.definitions.get(name, ()))
    if not survey.outlines[0].words.union(*wrapped).isdisjoint(vocabulary.KEY_NAMES | vocabulary.LISTS):
        return False
    return not _kernel(file, file.session, replace(file.unit, mask=targets)).flaws


def _precompile_targets(session: Session) -> int:
    """A session's precompile targets, if they are the build's whole pass: both cores, its flags, no key."""
    targets = session.matrix.where(lambda target: target.mode == "precompile")
    whole = targets.bit_count() == len(precompile_session(session).matrix.targets)
    fixed = bound_on(session.preprocessor().predefined.get(KEY_MACRO, ()))
    same_flags = session.settings.flags == precompile_session(session).settings.flags
    return targets if whole and same_flags and not fixed else 0


def kernel_of(file: FileFacts) -> Kernel:
    uses_tiling = cache(file.derived(_survey).uses_tiling)
    # The file's own session has seen the headers already.
    targets = file.session.memo(_precompile_targets, file.session)
    session = file.session if targets else precompile_session(file.session)
    policy = TextPolicy(
        Reach.PROJECT,
        wanted=lambda source, start, end: uses_tiling(source),
        skipped=_unrelated_headers(file, uses_tiling),
        watched=vocabulary.WATCHED,
        fallback=session.stand_in_macros,
    )
    return _kernel(file, session, session.run(file.path, policy, targets or None))


def _unrelated_headers(file: FileFacts, uses_tiling: Callable[[Source], bool]) -> frozenset[str]:
    """The project's files that neither use tiling macros nor lead to a header that does."""
    includers: dict[str | None, set[str]] = {}
    for include in file.unit.includes:
        includers.setdefault(include.real_path, set()).add(include.place.source.real_path)
    unrelated = {source.real_path for source in file.project_sources}
    waiting = [source.real_path for source in file.project_sources if uses_tiling(source)]
    while waiting:
        if (path := waiting.pop()) in unrelated:
            unrelated.remove(path)
            waiting += includers.get(path, ())
    return frozenset(unrelated)


def _kernel(file: FileFacts, session: Session, unit: Unit) -> Kernel:
    complete = not unit.aborted and not missing_includes(unit)
    sight = Sight(
        is_source=not file.is_header,
        all_includes=complete,
        known_macros=file.settings.known_macros,
        operands=lambda: _operands(file, session, unit),
    )
    return Kernel(unit, session.matrix, table_of(file.platform), file.derived(_survey), sight)


def missing_includes(unit: Unit) -> list[Include]:
    """The unresolved includes that may hold keys, or the macros that keys are written with."""
    return [
        each for each in unit.unresolved if each.mask & unit.mask and not _HARMLESS.fullmatch(each.spelling)
    ]


def _operands(file: FileFacts, session: Session, unit: Unit) -> Operands:
    """An operand's type may choose among headers, so this follows the includes of every branch."""
    includers = include_graph(file.project_sources, session.preprocessor(file.path).finder)
    survey = Survey(list(includers), file.derived(_survey).outline)
    every_branch = TextPolicy(Reach.PROJECT, complete=False, wanted=lambda source, start, end: False)
    return Operands(unit, survey, includers, lambda: session.run(file.path, every_branch, unit.mask).tested)


def precompile_session(session: Session) -> Session:
    """The same architectures in the pass that finds tiling keys. It has no host target."""
    return session.memo(_precompile_session, session)


def _precompile_session(session: Session) -> Session:
    given = session.settings
    cores = resolve_arches(table_of(given.platform), given.arches)
    arches = tuple(arch for arch, _ in cores if arch != HOST)  # The build always joins both cores.
    macros = with_type_numbers(given.flags.macros, given.vary)
    settings = replace(given, arches=arches, modes=("precompile",), flags=replace(given.flags, macros=macros))
    precompile = Session(settings, sources=session.sources)
    # The build fixes a key only after this pass, so a `-D` meant for one key's compilation is undone.
    targets = precompile.matrix.targets
    if KEY_MACRO in dict(macros + targets[0].varied):
        undone = (replace(each, varied=(*each.varied, (KEY_MACRO, None))) for each in targets)
        precompile.matrix = replace(precompile.matrix, targets=tuple(undone))
    return precompile
