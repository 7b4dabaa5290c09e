"""`archpp check`."""

import sys
from dataclasses import replace
from pathlib import Path

import click

from archpp.ascend.platform import Ascend
from archpp.check.registry import all_rules
from archpp.check.runner import CheckResult, check_files
from archpp.cli.options import (
    BAD_INPUT,
    NAMED_PATH,
    exit_status,
    format_option,
    print_error,
    print_findings,
    print_hints,
    print_json,
    processes_option,
    rule_options,
    unmerged_options,
)
from archpp.cli.planning import request_options
from archpp.diagnostics.baseline import write_baseline
from archpp.diagnostics.finding import Severity
from archpp.output.progress import progress_bar
from archpp.output.summary import check_json, summary_lines
from archpp.project.config import split_commas
from archpp.project.plan import Request, make_plan, new_findings
from archpp.project.settings import Settings
from archpp.workspace.workspace import Workspace
from archpp.workspace.writing import BASELINE, Writer


@click.command()
@request_options
@rule_options
@click.option(
    "--fail-on",
    type=click.Choice(("error", "warning"), case_sensitive=False),
    default="warning",
    help="The mildest finding that fails the run. Default: warning.",
)
@format_option("sarif", "github", "gitlab")
@click.option(
    "--write-baseline",
    "new_baseline",
    metavar="FILE",
    type=NAMED_PATH,
    help="Accept the present findings, and record them in FILE.",
)
@processes_option
@unmerged_options
def command(
    request: Request,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    fail_on: str,
    output_format: str,
    baseline: Path | None,
    new_baseline: Path | None,
    processes: int,
    given: Settings,
    config: str | None,
) -> None:
    """Validate files and trees on every target.

    With no PATH, checks the files of the compilation database, or else the working directory.

    \b
    Examples:
      archpp check kernels/
      archpp check --arch Ascend910B --vary NDEBUG -I common/inc kernels/add.cpp
      archpp check -p build --format sarif > archpp.sarif
      archpp check --write-baseline archpp-baseline.json
    """
    given = replace(given, select=split_commas(select), ignore=split_commas(ignore))
    if new_baseline:
        Writer(given.workspace, kind=BASELINE).permit(new_baseline)
    plan = make_plan(request, given, config)
    known = [] if new_baseline else plan.baselines(baseline)
    print_hints(plan.hints)
    with progress_bar("Checking", len(plan.jobs)) as advance:
        everything = check_files(plan.jobs, processes, advance)

    new = new_findings(everything.findings, known)
    if new_baseline and _record(given.workspace, new_baseline, everything):
        new = ()
    result = replace(everything, findings=new)
    baselined = len(everything.findings) - len(new)

    _print_result(result, baselined, output_format)
    for message in result.unreadable:
        print_error(message)
    for line in summary_lines(result, baselined, plan.ignored):
        click.echo(line, err=True)
    sys.exit(BAD_INPUT if result.unreadable else exit_status(result.findings, Severity(fail_on)))


def _record(workspace: Workspace, baseline: Path, result: CheckResult) -> bool:
    """A run that missed files must not replace the record of a whole one."""
    if result.unreadable or not result.files:
        print_error(f"{baseline} was not written, because files were left unchecked")
        return False
    write_baseline(workspace, baseline, result.findings)
    return True


def _print_result(result: CheckResult, baselined: int, output_format: str) -> None:
    if output_format == "text":
        print_findings(result.findings)
    elif output_format == "json":
        print_json(check_json(result, baselined))
    elif output_format == "sarif":
        from archpp.output.sarif import sarif_log

        print_json(sarif_log(result.findings, all_rules(Ascend()).values(), result.unreadable))
    elif output_format == "github":
        from archpp.output.annotations import github_annotation

        for finding in result.findings:
            click.echo(github_annotation(finding))
    else:
        from archpp.output.annotations import gitlab_report

        print_json(gitlab_report(result.findings))
