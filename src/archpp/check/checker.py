"""Run the rules on one file after another, under one configuration."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from archpp.check.facts import FileFacts
from archpp.check.printf import format_positions, watching
from archpp.check.registry import Rule, all_rules, enabled_rules
from archpp.diagnostics.finding import Finding
from archpp.diagnostics.pipeline import Reported, sift
from archpp.engine.facts import Kind, Reach, TextPolicy
from archpp.engine.source import SourceCache
from archpp.errors import ArchppError
from archpp.project.session import Session
from archpp.project.settings import Settings


@dataclass
class Tally:
    """What some files gave, as plain data that can leave a process."""

    findings: set[Finding] = field(default_factory=set)
    used_suppressions: set[tuple[str, int, int]] = field(default_factory=set)
    """A header's suppression may serve only when another file includes it, so use is judged at the end."""
    unresolved: set[tuple[str, int]] = field(default_factory=set)
    unreadable: set[str] = field(default_factory=set)
    files_read: set[str] = field(default_factory=set)

    def add(self, other: "Tally") -> None:
        for name, items in vars(other).items():
            getattr(self, name).update(items)


class Checker:
    def __init__(self, settings: Settings, asked: Mapping[str, str], sources: SourceCache) -> None:
        """`asked` maps the real path of every file under check to the user's spelling of it."""
        self.session = Session(settings, settings.platform.modes, sources=sources)
        self._asked = asked
        self._rules = enabled_rules(settings.platform, settings.select, settings.ignore)
        watched = frozenset(name for rule in all_rules(settings.platform).values() for name in rule.watches)
        policy = TextPolicy(
            Reach.MAIN, complete=False, watched=watched, fallback=self.session.stand_in_macros
        )
        self._policy = watching(policy, format_positions(settings), self.session.matrix.all)
        self.session.preprocessor()  # Faulty flags are reported now, and not for each file.

    def check(self, path: str, tally: Tally, first: bool) -> FileFacts | None:
        """Returns the file, unless it cannot be read."""
        try:
            file = FileFacts(path, self.session, self._policy, self._asked, first)
        except ArchppError as error:
            tally.unreadable.add(str(error))
            return None
        tally.unresolved.update(
            (each.place.source.real_path, each.place.start) for each in file.unit.unresolved
        )
        sifted = sift(apply_rules(file, self._rules), file.matrix)
        spelt = {
            source.path: self._asked.get(source.real_path, source.path) for source in file.project_sources
        }
        tally.findings.update(replace(each, path=spelt.get(each.path, each.path)) for each in sifted.findings)
        tally.used_suppressions.update(
            (self._asked[each.source.real_path], each.line, each.column) for each in sifted.used_suppressions
        )
        if not file.is_header:
            self.session.sources.forget(file.source)
        return file


def apply_rules(file: FileFacts, rules: Sequence[Rule]) -> list[Reported]:
    """The problems that lie in the files under check."""
    if file.source.original.startswith("#!"):
        return []  # A script, as some `.inc` files are. No compiler would take its first line.
    if file.unit.aborted:
        # The facts are incomplete. Saying nothing, even under `--select`, would be a false pass.
        rules = [all_rules(file.platform)[Kind.LIMIT]] if Kind.LIMIT not in file.settings.ignore else []
    return [
        Reported(rule.name, rule.severity, problem)
        for rule in rules
        for problem in rule.check(file)
        if file.is_asked(problem.place)
    ]
