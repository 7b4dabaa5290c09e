"""Run the rules on one file after another, under one configuration."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from archpp.ascend.platform import CORE_TYPE_TESTS, UBUF_MARK
from archpp.ascend.targets import MODES
from archpp.check.checked_file import CheckedFile
from archpp.check.printf import format_positions, watching
from archpp.check.registry import Rule, all_rules, enabled_rules
from archpp.check.suppressions import suppressions_in
from archpp.engine.facts import Kind, Reach, TextPolicy
from archpp.engine.source import Place, SourceCache
from archpp.errors import ArchppError
from archpp.findings import Finding
from archpp.project.problems import Problem
from archpp.project.session import Session
from archpp.project.settings import Settings

UNUSED_SUPPRESSION = "unused-suppression"
_GENERIC = ("error-directive", "macro-call", "paste-no-target", "directive-syntax")
_CONDITION = re.compile(r"\s*(#)\s*(?:el)?if")


@dataclass
class Tally:
    """What some files gave, as plain data that can leave a process."""

    findings: set[Finding] = field(default_factory=set)
    used_suppressions: set[tuple[str, int, int]] = field(default_factory=set)
    """A header's suppression may serve only when another file includes it, so use is judged at the end."""
    unresolved: set[tuple[str, int]] = field(default_factory=set)
    unreadable: set[str] = field(default_factory=set)

    def add(self, other: "Tally") -> None:
        for name, items in vars(other).items():
            getattr(self, name).update(items)


class Checker:
    def __init__(self, settings: Settings, asked: Mapping[str, str], sources: SourceCache) -> None:
        """`asked` maps the real path of every file under check to the user's spelling of it."""
        self.session = Session(settings, MODES, sources=sources)
        self._asked = asked
        self._rules = enabled_rules(settings.select, settings.ignore)
        watched = frozenset((UBUF_MARK, *CORE_TYPE_TESTS))
        policy = TextPolicy(Reach.MAIN, complete=False, watched=watched, fallback=self.session.ascend_macros)
        self._policy = watching(policy, format_positions(settings), self.session.matrix.all)
        self.session.preprocessor()  # Faulty flags are reported now, and not for each file.

    def check(self, path: str, tally: Tally, first: bool) -> CheckedFile | None:
        """Returns the file, unless it cannot be read."""
        try:
            file = CheckedFile(path, self.session, self._policy, self._asked, first)
        except ArchppError as error:
            tally.unreadable.add(str(error))
            return None
        tally.unresolved.update(
            (each.place.source.real_path, each.place.start) for each in file.unit.unresolved
        )
        for rule, problem in self._problems(file):
            place = problem.place
            shown = self._asked[place.source.real_path]
            covering = [each.place for each in suppressions_in(place.source) if each.covers(rule.name, place)]
            tally.used_suppressions.update((shown, each.line, each.column) for each in covering)
            if not covering:
                tally.findings.add(
                    replace(problem.finding(rule.name, rule.severity, file.matrix), path=shown)
                )
        if not file.is_header:
            self.session.sources.forget(file.source)
        return file

    def _problems(self, file: CheckedFile) -> Iterator[tuple[Rule, Problem]]:
        if file.source.original.startswith("#!"):
            return  # A script, as some `.inc` files are. No compiler would take its first line.
        rules = self._rules
        if file.unit.aborted:
            # The facts are incomplete. Saying nothing, even under `--select`, would be a false pass.
            rules = [all_rules()[Kind.LIMIT]] if Kind.LIMIT not in file.settings.ignore else []
        found = [(rule, each) for rule in rules for each in rule.check(file) if file.is_asked(each.place)]
        found = [(rule, problem) for rule, problem in found if problem.explains_all] or found
        explained = [problem.call for _, problem in found if problem.call]
        for rule, problem in found:
            if rule.name not in _GENERIC or not any(_overlap(problem.place, call) for call in explained):
                yield (
                    rule,
                    problem if rule.name in (*_GENERIC, UNUSED_SUPPRESSION) else _at_logical_line(problem),
                )


def _at_logical_line(problem: Problem) -> Problem:
    """A continued condition is known by its first line, as in `why`. A note gives the exact one."""
    place = problem.place
    code = place.source.code
    start = code.rfind("\n", 0, place.start) + 1
    condition = _CONDITION.match(code, start, place.start)
    if not condition or place.source.line_of(start) == place.line:
        return problem
    line = Place(place.source, condition.start(1), place.end)
    return replace(problem, place=line, notes=[(place, "in this part of the condition"), *problem.notes])


def _overlap(one: Place, other: Place) -> bool:
    return one.source.real_path == other.source.real_path and one.start < other.end and other.start < one.end
