"""Find the typos in a kernel's branches for chips that its operator does not declare.

No build reads those branches, so a rename can leave them broken for years. Compiling every kernel for every
chip would cost several times the check. So the text picks the few branches that look wrong, and clang then
judges those, on the chips that take them. The text alone never gives a finding.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from string import digits
from typing import NamedTuple

from archpp.ascend.compiling.prelude import prelude_of
from archpp.ascend.macros import ASCEND_C
from archpp.ascend.operators.kernels import ported_configs, ported_gathering
from archpp.ascend.operators.operator import EntryFacts
from archpp.diagnostics.problem import EVERY_TARGET, Problem
from archpp.engine.facts import ONLY_DIRECTIVES, Unit
from archpp.engine.scanner import BRANCHES, Directive, chain_of
from archpp.engine.source import Place, Source
from archpp.facts.compiled import CompilerFacts, UnbuiltBranches, Units
from archpp.facts.file import FileFacts
from archpp.facts.gathering import Gathering
from archpp.project.session import Session
from archpp.syntax.cpp.grammar import parsable, parse
from archpp.syntax.cpp.words import KEYWORDS, declared_words, words
from archpp.targets.build import DEVICE, HOST, Build, Matrix
from archpp.wording import listed

_VARIABLE = re.compile(r"(?<![\w.:>])[A-Za-z_]\w*\b(?!\s*(?:[(<\w]|::))")
_CONSTANT = re.compile(r"\bconst(?:expr)?\s[^;{}()=]*?\b(\w+)\s*=")
_PLAIN_NAME = re.compile(r"(?:use of undeclared identifier|unknown type name) '(\w+)'")


class _Branch(NamedTuple):
    source: Source
    directive: Directive

    @property
    def code(self) -> str:
        """What stands directly in it, and not in a nested conditional."""
        return self.source.kept(_code_by_branch).get(self.directive, "")

    def holds(self, place: Place) -> bool:
        return place.source is self.source and self.source.branch_at(place.start) is self.directive


class _OnChip(NamedTuple):
    facts: CompilerFacts
    is_whole: bool


def gather_unbuilt_branches(gathering: Gathering) -> UnbuiltBranches:
    file, session, units = gathering.file, gathering.session, gathering.get(Units)
    if not (units.units and gathering.get(EntryFacts).configs):
        return UnbuiltBranches()
    left_out = {target.arch for target in session.settings.matrix().targets} - {HOST}
    left_out -= set(file.matrix.arches(file.matrix.all))
    branches = list(_doubtful_branches(gathering, units)) if left_out else []
    if not branches:
        return UnbuiltBranches()
    others = _session_for(session, file.path, left_out)
    walk = others.run(file.path, ONLY_DIRECTIVES)
    compile_on = cache(lambda arch: _compile(file, _session_for(session, file.path, {arch})))
    undeclared: list[Problem] = []
    syntax: list[Problem] = []
    for branch in branches:
        if chips := others.matrix.arches(walk.reaching(branch.directive)):
            undeclared += _on_every_chip(branch, chips, compile_on, lambda facts: _typos(facts, units))
            syntax += _on_every_chip(branch, chips, compile_on, lambda facts: list(facts.syntax))
    return UnbuiltBranches(tuple(undeclared), tuple(syntax))


def _doubtful_branches(gathering: Gathering, units: Units) -> Iterator[_Branch]:
    """Those that do not parse, or have a word known from nowhere, or a variable that their file lacks."""
    file = gathering.file
    for_chips = [branch for source in file.project_sources for branch in _branches_for_chips(source, file)]
    walk = gathering.session.run(file.path, ONLY_DIRECTIVES) if for_chips else file.unit
    unbuilt = [branch for branch in for_chips if not walk.reaching(branch.directive) and ";" in branch.code]
    if not unbuilt:
        return
    prelude = prelude_of(gathering.session, file.matrix.arches(units.units[0].mask)[0])
    by_file = {source: _known_words(source, walk) for source in file.project_sources}
    anywhere = prelude.umbrella.words.union(*by_file.values())
    shared = KEYWORDS.union(walk.macros, words(prelude.text(prelude.umbrella.declarations)))
    shared = shared.union(*(_CONSTANT.findall(source.code) for source in by_file))
    for branch in unbuilt:
        text = parsable(branch.code.replace("\0", " "), ASCEND_C)
        unknown = (words(text) - anywhere) | (set(_VARIABLE.findall(text)) - by_file[branch.source])
        if any(it[0] not in digits and not units.declares(it) for it in unknown - shared) or _is_malformed(
            text
        ):
            yield branch


def _branches_for_chips(source: Source, file: FileFacts) -> Iterator[_Branch]:
    for directive in source.directives:
        if directive.kind in BRANCHES:
            tested = (word for each in chain_of(directive) for word in source.operand_words(each))
            if any(name in file.platform.macros.of_chips for name in tested):
                yield _Branch(source, directive)


def _code_by_branch(source: Source) -> dict[Directive | None, str]:
    stretches: dict[Directive | None, list[str]] = {}
    for start, end in map(source.text_before, range(len(source.directives) + 1)):
        stretches.setdefault(source.branch_at(start + 1) if start else None, []).append(
            source.code[start:end]
        )
    return {branch: "".join(parts) for branch, parts in stretches.items()}


def _known_words(source: Source, walk: Unit) -> set[str]:
    """Those that some build compiles, and those that the other branches seem to declare."""
    by_branch = source.kept(_code_by_branch).items()
    return set().union(*((words if walk.reaching(it) else declared_words)(code) for it, code in by_branch))


def _is_malformed(text: str) -> bool:
    """A branch that opens or closes a block cannot parse alone, and so tells nothing."""
    return text.count("{") == text.count("}") and parse(text).has_error


def _session_for(session: Session, path: str, arches: set[str]) -> Session:
    """For the device, on the side that has the vector unit."""
    targets = session.settings.matrix().targets
    chosen = (it for it in targets if it.arch in arches and it.mode == DEVICE and it.side != "cube")
    return session.of(Build(path, session.settings.flags, Matrix.of(chosen, wanted=True)))


def _compile(file: FileFacts, session: Session) -> _OnChip:
    """One row is enough for a typo."""
    configs = [replace(each, rows=each.rows[:1]) for each in ported_configs(file.path, session)]
    gathering = ported_gathering(file.path, configs, session, file.policy)
    return _OnChip(gathering.get(CompilerFacts), bool(gathering.compiled))


def _typos(facts: CompilerFacts, units: Units) -> list[Problem]:
    """Not the APIs that a chip lacks, nor the members of a tiling struct that was made for another chip."""
    return [
        problem
        for problem in facts.undeclared
        if "did you mean" in problem.message or _PLAIN_NAME.search(problem.message)
        if not units.declares(problem.place.source.text[problem.place.start : problem.place.end])
    ]


def _on_every_chip(
    branch: _Branch,
    chips: list[str],
    compile_on: Callable[[str], _OnChip],
    select: Callable[[CompilerFacts], list[Problem]],
) -> Iterator[Problem]:
    """A branch may be meant for any one of the chips that take it, so none of them may compile it."""
    first = chips[len(chips) // 2]  # The oldest chips lack the most APIs, and the newest cost the most.
    for problem in select(compile_on(first).facts):
        if branch.holds(problem.place) and all(
            not other.is_whole or any(each.place == problem.place for each in select(other.facts))
            for other in map(compile_on, chips)
        ):
            message = f"{problem.message} (in code for {listed(chips)}, which this build leaves out)"
            yield replace(problem, message=message, mask=EVERY_TARGET, builds=())
