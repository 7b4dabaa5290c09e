"""What a run of `check` came to, in words and as JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence

from archpp.check.runner import CheckResult
from archpp.diagnostics.finding import Severity
from archpp.output.terminal import printable
from archpp.wording import counted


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


def summary_lines(result: CheckResult, baselined: int, ignored: Sequence[str] = ()) -> Iterator[str]:
    """`ignored` holds the sources, and folders of them, that .gitignore left out."""
    if not result.files and not result.unreadable:
        yield "No files were checked: archpp.toml excludes all that were named."
    if not result.files:
        return
    counts = Counter(finding.severity for finding in result.findings)
    found = ", ".join(counted(counts[severity], severity.value) for severity in Severity if counts[severity])
    known = f" ({baselined:,} more in the baseline)" if baselined else ""
    scope = f"{counted(result.files, 'file')} on {counted(len(result.targets), 'target')}"
    yield f"Checked {scope}: {found or 'no findings'}{known}."
    if result.unresolved_includes:
        yield (
            f"{counted(result.unresolved_includes, 'include')} not found: "
            "list with --select missing-include; supply with -I, --sdk or include-aliases."
        )
    if ignored:
        first, *others = sorted(set(ignored))
        more = f" and {len(others):,} more" if others else ""
        yield f".gitignore leaves out {printable(first)}{more}: name a path to check it, or exclude it."
