"""Rules are plain functions over facts. A rule's docstring is its documentation."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING

from archpp.check import rules
from archpp.diagnostics.finding import Severity
from archpp.errors import ArchppError, did_you_mean
from archpp.targets.platform import Platform

if TYPE_CHECKING:
    from archpp.check.facts import FileFacts
    from archpp.diagnostics.problem import Problem

Check = Callable[["FileFacts"], Iterable["Problem"]]


@dataclass(frozen=True)
class Rule:
    name: str
    severity: Severity
    default: bool
    watches: frozenset[str]
    """The macros whose calls it needs among the facts."""
    in_headers: bool
    """Whether it reports in a file's project headers even if they are not under check."""
    check: Check

    @property
    def explanation(self) -> str:
        """Markdown: what it reports, why that matters, an example and the cure."""
        return inspect.getdoc(self.check) or ""

    @property
    def summary(self) -> str:
        return " ".join(self.explanation.partition("\n\n")[0].split())


_RULES: dict[str, Rule] = {}


def rule(
    name: str, severity: Severity, default: bool = True, watches: Iterable[str] = (), in_headers: bool = False
) -> Callable[[Check], Check]:
    def register(check: Check) -> Check:
        _RULES[name] = Rule(name, severity, default, frozenset(watches), in_headers, check)
        return check

    return register


@cache
def all_rules(platform: Platform) -> dict[str, Rule]:
    """The generic rules and the platform's own."""
    packages = tuple(filter(None, (rules.__name__, platform.rule_package)))
    for package in packages:
        for family in iter_modules(import_module(package).__path__):
            import_module(f"{package}.{family.name}")
    return {name: each for name, each in sorted(_RULES.items()) if each.check.__module__.startswith(packages)}


def enabled_rules(platform: Platform, select: Sequence[str], ignore: Sequence[str]) -> list[Rule]:
    """`select` replaces the default rules, unless it names `default` among its own; `all` is every rule."""
    known = all_rules(platform)
    groups = {"all": list(known), "default": [name for name, each in known.items() if each.default]}
    for name in (*select, *ignore):
        if name not in known and name not in groups:
            raise ArchppError(
                f"unknown rule {name}{did_you_mean(name, known) or '; `archpp rules` lists them'}"
            )
    selected, ignored = (
        {member for name in names for member in groups.get(name, [name])}
        for names in (select or ["default"], ignore)
    )
    return [each for name, each in known.items() if name in selected - ignored]
