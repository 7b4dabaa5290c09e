"""Everything that `archpp keys` says of one file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from archpp.ascend.tiling.build import MOST_KEYS, Key, Verdict
from archpp.ascend.tiling.flaws import Flaw, Topic
from archpp.ascend.tiling.kernel import Kernel
from archpp.ascend.tiling.precompile import kernel_of, missing_includes, precompile_session, problems_of
from archpp.ascend.tiling.template import Template
from archpp.check.facts import FileFacts
from archpp.check.registry import all_rules, enabled_rules
from archpp.diagnostics.finding import Finding
from archpp.diagnostics.problem import Problem, diagnosed
from archpp.diagnostics.suppressions import suppressions_in
from archpp.engine.facts import Kind, Reach, TextPolicy
from archpp.errors import ArchppError
from archpp.project.session import Session
from archpp.project.settings import Settings
from archpp.targets.matrix import Matrix
from archpp.targets.target import HOST


@dataclass(frozen=True)
class KeySet:
    """A kernel's keys on one architecture, at one point of the `--vary` axes."""

    arch: str
    variant: tuple[str, ...]
    count: int
    keys: list[Key]
    """Empty if there are too many. When a key is decoded, just that one."""
    template: Template | None
    stop: Flaw | None
    needs: list[str]
    undefined: list[str]
    verdict: Verdict | None

    @property
    def deterministic_only(self) -> int:
        """How many more keys only a deterministic build has."""
        return sum(each.count for each in self.template.selections) - self.count if self.template else 0

    @property
    def shown_keys(self) -> list[Key]:
        """A kernel that is not meant for this chip has no keys worth showing."""
        return [] if self.stop and self.stop.unsupported else self.keys

    def spell(self, fields: Iterable[tuple[str, int | None]]) -> str:
        """The fields of a template key, as `NAME=value NAME=value`."""
        return " ".join(self.template.spell(*field) for field in fields) if self.template else ""

    def cells(self, key: Key) -> tuple[str, ...]:
        """Key, kernel type, struct, group and fields, for a table. What is absent is empty."""
        cells = (key.number, key.kernel_type, key.struct, key.group, self.spell(key.fields or ()))
        return tuple("" if cell is None else str(cell) for cell in cells)


@dataclass(frozen=True)
class KernelKeys:
    path: str
    sets: list[KeySet]
    findings: list[Finding]
    missing_includes: list[str]


class KeyFinder:
    def __init__(self, settings: Settings) -> None:
        if {arch.lower() for arch in settings.arches} == {HOST}:
            raise ArchppError("the host has no tiling keys; choose a device with --arch")
        self._session = precompile_session(Session(settings))
        enabled = enabled_rules(settings.platform, settings.select, settings.ignore)
        self._rules = {Kind.LIMIT.value, *(rule.name for rule in enabled)}
        # Findings name plain cores, since there is only the one pass here.
        cores = (
            replace(target, mode="device", varied=target.varied[: len(settings.vary)])
            for target in self._session.matrix.targets
        )
        self.matrix = Matrix(tuple(cores), self._session.matrix.wanted)

    def find(self, path: str, decoded: int | None = None) -> KernelKeys:
        file = FileFacts(path, self._session, TextPolicy(Reach.NONE))
        kernel = file.derived(kernel_of)
        sets = list(key_sets(kernel, decoded))
        topics = Topic if sets else ()
        problems = [(topic.value, problem) for topic in topics for problem in problems_of(file, topic)]
        problems += self._compiler_errors(file, kernel, [problem for _, problem in problems])
        if decoded is None:
            problems += _too_many(kernel)
        findings = [
            problem.finding(rule, all_rules(file.platform)[rule].severity, self.matrix)
            for rule, problem in problems
            if rule in self._rules and not suppressions_in(problem.place.source).covering(rule, problem.place)
        ]
        missing = dict.fromkeys(include.spelling for include in missing_includes(kernel.unit))
        return KernelKeys(path, sets, findings, list(missing))

    def _compiler_errors(
        self, file: FileFacts, kernel: Kernel, explained: list[Problem]
    ) -> Iterator[tuple[str, Problem]]:
        """The errors that would stop the pass, unless a tiling rule has explained them."""
        starts = {(problem.place.source, problem.place.start) for problem in explained}
        lacks_macros = bool(missing_includes(kernel.unit))
        for fact in kernel.unit.diagnostics:
            source, start = fact.place.source, fact.place.start
            if fact.kind is Kind.SYNTAX:
                # A header that was not found may be all that a directive lacks.
                stops = bool(source.faults) or not lacks_macros
            elif fact.kind is Kind.ERROR:
                stops = bool(self.matrix.wanted) or fact.mask == self.matrix.all
            else:
                stops = fact.kind is Kind.CALL
            unexplained = stops and source in file.project_sources and (source, start) not in starts
            if fact.kind is Kind.LIMIT or (unexplained and not fact.undefined_call):
                yield fact.kind.value, diagnosed(fact)


def key_sets(kernel: Kernel, decoded: int | None) -> Iterator[KeySet]:
    """Nothing if a limit cut the walk short."""
    if kernel.unit.aborted:
        return
    for each in kernel.configurations:
        build = each.build
        verdict = None if decoded is None else build.decode(decoded)
        keys = list(filter(None, [verdict.key])) if verdict else build.keys
        yield KeySet(
            each.arch,
            each.variant,
            build.count,
            keys,
            build.template,
            build.stop,
            kernel.needs(each),
            kernel.undefined(each),
            verdict,
        )


def _too_many(kernel: Kernel) -> Iterator[tuple[str, Problem]]:
    for each in kernel.configurations:
        if each.build.template and each.build.count > MOST_KEYS:
            largest = max(each.build.template.built, key=lambda selection: selection.count)
            message = f"the selections give {each.build.count:,} keys, past the limit of {MOST_KEYS:,}"
            cure = "select fewer combinations; --decode KEY still answers for one key"
            yield Kind.LIMIT.value, Problem(largest.place, message, each.mask, help=cure)
