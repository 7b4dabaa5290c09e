"""What a run of `check` came to, in words and as JSON."""

import os
from collections import Counter
from collections.abc import Iterator

from archpp.check.registry import enabled_rules
from archpp.check.runner import CheckResult
from archpp.diagnostics.finding import Severity
from archpp.output.terminal import printable
from archpp.project.plan import Plan
from archpp.project.settings import Settings
from archpp.wording import counted

_MOST_NAMED = 3
_API_RULE = "unsupported-api"


def check_json(result: CheckResult, baselined: int) -> dict[str, object]:
    return {
        "findings": [finding.as_json() for finding in result.findings],
        "summary": {
            "files": result.files,
            "targets": len(result.targets),
            "unresolved_includes": result.unresolved_includes,
            "target_names": list(result.targets),
            "baselined": baselined,
            "unreadable": list(result.unreadable),
        },
    }


def summary_lines(result: CheckResult, baselined: int, plan: Plan) -> list[str]:
    """The count of findings, and then all that the run did not see."""
    if not result.files:
        since = plan.request.since
        cause = f"none has changed since {since}" if since else "archpp.toml excludes all that were named"
        return [] if result.unreadable else [printable(f"No files were checked: {cause}.")]
    unseen = (*_unresolved(result), *_ignored(plan), *_without_sdk(plan))
    return [outcome_line(result, baselined), *map(printable, unseen)]


def outcome_line(result: CheckResult, baselined: int) -> str:
    counts = Counter(finding.severity for finding in result.findings)
    found = ", ".join(counted(counts[severity], severity.value) for severity in Severity if counts[severity])
    known = f" ({baselined:,} more in the baseline)" if baselined else ""
    scope = f"{counted(result.files, 'file')} on {counted(len(result.targets), 'target')}"
    fixable = sum(bool(finding.fix) for finding in result.findings)
    cure = f" {fixable:,} can be fixed with --fix." if fixable else ""
    return f"Checked {scope}: {found or 'no findings'}{known}.{cure}"


def _unresolved(result: CheckResult) -> Iterator[str]:
    if result.unresolved_includes:
        yield f"{counted(result.unresolved_includes, 'include')} not found: list with --select missing-include."


def _ignored(plan: Plan) -> Iterator[str]:
    if plan.ignored:
        first, *others = sorted(set(plan.ignored))
        more = f" and {len(others):,} more" if others else ""
        yield f".gitignore leaves out {first}{more}: name a path to check it, or exclude it."


def _without_sdk(plan: Plan) -> Iterator[str]:
    for settings in filter(_lacks_sdk, plan.settings):
        yield f"APIs were not checked: name an SDK with --sdk or {settings.platform.sdk_variable}."
        return


def _lacks_sdk(settings: Settings) -> bool:
    variable = settings.platform.sdk_variable
    if not variable or settings.sdk or os.environ.get(variable):
        return False
    return any(
        rule.name == _API_RULE for rule in enabled_rules(settings.platform, settings.select, settings.ignore)
    )
