"""Gather the facts that the rules ask for, and list what could not be learnt.

A rule names the facts that it needs by the types of its parameters. Each type has one *gatherer*: a function
that may walk, read files and compile. Facts that no selected rule needs are never gathered, so they cost
nothing and list no skips.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import chain
from pkgutil import resolve_name
from typing import Any, TypeVar

from archpp.diagnostics.finding import Skip, SkipReason
from archpp.diagnostics.problem import EVERY_TARGET
from archpp.engine.facts import Reach, TextPolicy, Unit
from archpp.engine.limits import LimitExceeded
from archpp.engine.masks import lowest
from archpp.engine.source import Source
from archpp.facts.file import FileFacts, Options
from archpp.project.session import Session
from archpp.syntax.conditionals import Conditionals
from archpp.targets.build import HOST

T = TypeVar("T")
Gatherers = Mapping[type, Callable[["Gathering"], Any]]
"""For each type of facts, the function that gathers them."""

_gatherers_named = cache(resolve_name)


class BuildSkips(tuple[Skip, ...]):
    """What is unknown about how a file is built. That leaves a gap in every rule, so it is always listed."""


class Gathering:
    """The facts of one build of one file. Gatherers get this; rules never do."""

    def __init__(self, file: FileFacts, session: Session, given: Gatherers | None = None) -> None:
        """`given` takes the place of some of the platform's gatherers."""
        self.file = file
        self.session = session
        self.builds = 0
        """The wanted targets, if the file is a kernel. The summary counts their chips."""
        self.compiled = 0
        """The targets that clang judged."""
        self._gatherers: Gatherers = {**_gatherers_named(session.platform.gatherers), **(given or {})}
        self._facts: dict[type, Any] = {FileFacts: file}
        self._skips: dict[type, list[Skip]] = {FileFacts: []}
        self._under_way: list[type] = []

    def get(self, kind: type[T]) -> T:
        """The facts of one type, gathered once. Their skips also count for the facts that ask for them."""
        if kind not in self._facts:
            self._skips[kind] = []
            self._under_way.append(kind)
            try:
                self._facts[kind] = self._gatherers[kind](self)
            finally:
                self._under_way.pop()
        if self._under_way:
            self._skips[self._under_way[-1]] += self._skips[kind]
        facts: T = self._facts[kind]
        return facts

    def with_other(self, given: Gatherers) -> "Gathering":
        """A new one for the same file, in which `given` takes the place of some gatherers."""
        return Gathering(self.file, self.session, {**self._gatherers, **given})

    def skip(
        self, reason: SkipReason, message: str, mask: int = EVERY_TARGET, path: str | None = None
    ) -> None:
        """Say that the facts being gathered are incomplete. The path is the file's, unless one is given."""
        skip = Skip(reason, path or self.file.path, self.file.matrix.names(mask), message)
        self._skips[self._under_way[-1]].append(skip)

    def skips_of(self, kinds: Iterable[type]) -> list[Skip]:
        """What some types of facts lack, once they have been gathered."""
        return list(dict.fromkeys(chain.from_iterable(map(self._skips.__getitem__, kinds))))

    @property
    def has_skips(self) -> bool:
        return any(self._skips.values())

    def close(self) -> None:
        """Free the facts now. Some refer back to this, and the command line seldom collects garbage."""
        self._facts.clear()


def walk_file(
    path: str, session: Session, policy: TextPolicy, asked: Container[str] = (), first: bool = False
) -> FileFacts:
    """Preprocess a file. `asked` holds the real paths of the files under check; `first` is true for one."""
    unit, preprocessor, settings = session.run(path, policy), session.preprocessor(path), session.settings
    conditionals = Conditionals(unit.source, session.platform)
    return FileFacts(
        path=path,
        platform=session.platform,
        settings=Options(*(getattr(settings, name) for name in Options._fields)),
        matrix=session.matrix,
        policy=policy,
        unit=unit,
        conditionals=conditionals,
        untaken=_walk_untaken(path, unit, conditionals, policy, session),
        project_sources=list(project_sources(unit, session)),
        predefined=preprocessor.predefined,
        finder=preprocessor.finder,
        has_sdk=session.has_sdk,
        stand_in_macros=session.stand_in_macros,
        stand_in_folders=session.stand_in_folders,
        asked=asked,
        first=first,
        is_included=session.includer is not None,
    )


def _walk_untaken(
    path: str, unit: Unit, conditionals: Conditionals, policy: TextPolicy, session: Session
) -> Unit:
    live = conditionals.live if policy.reach > Reach.NONE else ()
    if not (branches := {branch for branch in live if not unit.taken.get(branch)}):
        return Unit(unit.source, 0)
    walked = unit.mask or session.matrix.all
    devices = walked & session.matrix.where(lambda target: target.arch != HOST) or walked
    return session.preprocessor(path).walk_untaken(unit, branches, policy, lowest(devices))


def project_sources(unit: Unit, session: Session) -> Iterator[Source]:
    """The main file of a walk, and the headers that it included from outside the SDK."""
    yield unit.source
    for path in dict.fromkeys(each.real_path for each in unit.includes if not each.toolkit):
        if path and path != unit.source.real_path:
            with suppress(OSError, LimitExceeded):  # The walk has reported it.
                yield session.sources.load(path, unit.source.dialect)
