"""Run the rules on one file after another, with the same settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from archpp.check.certainty import resting_on_guesses
from archpp.check.registry import Rule, all_rules, enabled_rules, needs_compiler
from archpp.check.results import FileResult
from archpp.diagnostics.finding import Skip, SkipReason
from archpp.diagnostics.pipeline import UNUSED_SUPPRESSION, Reported, Sifted, sift
from archpp.diagnostics.problem import EVERY_TARGET, Problem
from archpp.engine.facts import Kind, Reach, TextPolicy
from archpp.engine.source import Place, Source
from archpp.errors import ArchppError
from archpp.facts.compiled import CompilerFacts, Units
from archpp.facts.file import FileFacts
from archpp.facts.format_calls import format_positions, watching
from archpp.facts.gathering import BuildSkips, Gatherers, Gathering, walk_file
from archpp.project.builds import build_of
from archpp.project.include_graph import loaded, umbrella_of
from archpp.project.plan import Job
from archpp.project.session import Session
from archpp.targets.build import is_unit

_CLANG_DID_NOT_RUN = (SkipReason.NO_SDK, SkipReason.NO_CHIP, SkipReason.COMPILER)
_NOT_COMPILED: Gatherers = {Units: lambda _: Units(), CompilerFacts: lambda _: CompilerFacts()}
"""For a file that only other chips than the chosen ones build."""


@dataclass
class _Asked:
    """The files under check. A result depends on those that were looked up, so it notes them."""

    spellings: Mapping[str, str]
    consulted: dict[str, str | None] = field(default_factory=dict)

    def get(self, real_path: str) -> str | None:
        return self.consulted.setdefault(real_path, self.spellings.get(real_path))

    def __contains__(self, real_path: object) -> bool:
        return self.get(str(real_path)) is not None


class Checker:
    def __init__(self, session: Session) -> None:
        self._session, settings = session, session.settings
        self._rules = enabled_rules(settings.platform, settings.select, settings.ignore)
        session.preprocessor()  # Faulty flags are reported now, and not for each file.
        session.keep_sdk_on_disk()
        self._last_unit: Source | None = None

    def check(self, job: Job, spellings: Mapping[str, str], is_first: bool) -> FileResult:
        """`spellings` maps the real path of every file under check to the user's spelling of it."""
        entry = job.includer or job
        build = entry.build or build_of(entry.path, self._session)
        session = self._session.of(build) if build else self._session
        policy, asked = session.kept(_policy), _Asked(spellings)
        session.preprocessor()
        includer = job.includer.path if job.includer else None
        if not (includer or job.build or is_unit(job.path)) and (umbrella := umbrella_of(job.path, session)):
            includer = asked.get(umbrella)
        try:
            reader = session.within(includer) if includer else session
            file = walk_file(job.path, reader, policy, asked, is_first)
        except ArchppError as error:
            return FileResult(unreadable=str(error))
        gathering = Gathering(file, reader, None if build else _NOT_COMPILED)
        reported, skipped = apply_rules(gathering, self._rules)
        if not build:
            reported = [each for each in reported if each.problem.mask == EVERY_TARGET]
        sifted = sift(reported, file.matrix, None if entry.build else self._session.matrix)
        result = _result(file, reported, sifted, asked)
        result.skipped = [*gathering.get(BuildSkips), *(skip for each in skipped.values() for skip in each)]
        result.skipped += _cut_short(file)
        result.blocked_rules = [rule.name for rule, skips in skipped.items() if _is_blocked(rule, skips)]
        result.builds = file.matrix.arches(gathering.builds)
        result.compiled = file.matrix.arches(gathering.compiled)
        gathering.close()
        if is_unit(entry.path):
            self._move_on_to(loaded(entry.path, session) if job.includer else file.source)
        if not build:
            return replace(result, unbuilt=True, targets=[], included={}, unresolved=[], builds=[])
        return result

    def _move_on_to(self, unit: Source | None) -> None:
        """Free the unit before this one. Its headers are checked in a row, and little else reads a unit."""
        if self._last_unit and self._last_unit is not unit:
            self._session.sources.forget(self._last_unit)
        self._last_unit = unit


def apply_rules(gathering: Gathering, rules: Sequence[Rule]) -> tuple[list[Reported], dict[Rule, list[Skip]]]:
    """The problems that lie in the files under check, and what each rule could not check."""
    file = gathering.file
    if file.source.original.startswith("#!"):
        return [], {}  # A script, as some `.inc` files are. No compiler would take its first line.
    if file.unit.aborted:
        # The facts are incomplete. Saying nothing, even under `--select`, would be a false pass.
        rules = [all_rules(file.platform)[Kind.LIMIT]] if Kind.LIMIT not in file.settings.ignore else []
    reported = [
        Reported(rule.name, rule.severity, kept)
        for rule in rules
        for problem in rule.check(*map(gathering.get, rule.needs))
        if (kept := _reportable(file, rule, problem))
    ]
    has_gaps = bool(gathering.get(BuildSkips))
    if not (has_gaps or gathering.has_skips):
        return reported, {}
    skipped = {rule: gathering.skips_of(rule.needs) for rule in rules}
    unfinished = {it.name for it in rules if skipped[it] or (has_gaps and it.covers(file) != EVERY_TARGET)}
    return [each for each in reported if _suppressed_rule(each) not in unfinished], skipped


def _suppressed_rule(reported: Reported) -> str | None:
    """For an unused suppression: the rule that it names."""
    place = reported.problem.place
    return place.source.text[place.start : place.end] if reported.rule == UNUSED_SUPPRESSION else None


def _reportable(file: FileFacts, rule: Rule, problem: Problem) -> Problem | None:
    """What is left to report: nothing outside the check, and nothing that rests on a guess."""
    place = problem.place
    if not (file.is_asked(place) or (rule.in_headers and place.source in file.project_sources)):
        return None
    guessed = resting_on_guesses(file, problem)
    return replace(problem, mask=problem.mask & ~guessed) if problem.mask & ~guessed else None


def _cut_short(file: FileFacts) -> list[Skip]:
    """A walk that ends at a limit also gives a finding, but that can be ignored or put in a baseline."""
    stops = [*file.diagnostics(Kind.LIMIT)] or [
        it for it in file.untaken.diagnostics if it.kind is Kind.LIMIT
    ]
    targets = file.matrix.names(file.unit.mask)
    messages = [*(each.message for each in stops), *file.unit.later_limits]
    return [Skip(SkipReason.LIMIT, file.path, targets, f"not checked in full: {it}") for it in messages[:1]]


def _is_blocked(rule: Rule, skips: Sequence[Skip]) -> bool:
    did_not_run = skips and any(skip.reason in _CLANG_DID_NOT_RUN for skip in skips)
    return bool(did_not_run) and all(needs_compiler(kind) for kind in rule.needs if kind is not FileFacts)


def _policy(session: Session) -> TextPolicy:
    watched = frozenset(name for rule in all_rules(session.platform).values() for name in rule.watches)
    of_builds = frozenset(name for target in session.matrix.targets for name, _ in target.defines)
    policy = TextPolicy(
        Reach.MAIN, complete=False, symbolic=of_builds, watched=watched, fallback=session.stand_in_macros
    )
    return watching(policy, format_positions(session.settings), session.matrix.all)


def _result(file: FileFacts, reported: Sequence[Reported], sifted: Sifted, asked: _Asked) -> FileResult:
    def spelling(place: Place) -> str:
        return asked.get(place.source.real_path) or place.source.path

    matrix = file.matrix
    spelt = {each.problem.place.source.path: spelling(each.problem.place) for each in reported}
    result = FileResult(
        [replace(each, path=spelt[each.path]) for each in sifted.findings],
        [(spelling(each), each.line, each.column) for each in sifted.used_suppressions],
        [(each.place.source.real_path, each.place.start, each.spelling) for each in file.unit.unresolved],
        list(matrix.names(file.unit.mask)),
        asked=asked.consulted,
    )
    masks: dict[str, int] = {}
    for include in () if file.unit.aborted or file.is_included else file.unit.includes:
        if include.real_path and not include.toolkit:
            masks[include.real_path] = masks.get(include.real_path, 0) | include.mask
    bits = {name: 1 << bit for bit, name in enumerate(result.targets)}
    by_name = {mask: sum(bits[name] for name in matrix.names(mask)) for mask in set(masks.values())}
    result.included = {real_path: by_name[mask] for real_path, mask in masks.items()}
    return result
