"""`archpp specialize`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from archpp.cli.options import (
    NAMED_PATH,
    exit_status,
    format_option,
    print_damage,
    print_findings,
    print_json,
    shared_options,
)
from archpp.diagnostics.finding import Finding
from archpp.errors import ArchppError
from archpp.output.progress import progress_bar
from archpp.output.terminal import printable
from archpp.project.settings import Settings
from archpp.specialize.mirror import Entry, list_entries, plan_update
from archpp.specialize.specializer import Result, Specializer
from archpp.wording import counted
from archpp.workspace.encoding import decode, encode
from archpp.workspace.writing import Writer


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
@click.option("-o", "--output", "folder", metavar="DIR", type=NAMED_PATH, help="Mirror the paths there.")
@click.option("--check", is_flag=True, help="Write nothing; print a diff and exit 1 if DIR is out of date.")
@format_option()
@shared_options
def command(
    paths: tuple[str, ...], folder: Path | None, check: bool, output_format: str, settings: Settings
) -> None:
    """Cut headers down to the chosen targets.

    Branches that the targets decide are removed, and partly known conditions are simplified. -D and -U fix
    more macros; all others stay open, and so do the modes unless --mode is given. One file goes to standard
    output.

    \b
    Examples:
      archpp specialize kernel.h --arch 2201
      archpp specialize asc-devkit/include asc-devkit/impl --arch 3510-vec --mode device -o sdk-3510/
    """
    print_damage(paths)
    if folder is not None:
        sys.exit(_mirror(paths, folder, check, output_format, settings))
    if check:
        raise ArchppError("--check needs -o DIR, the folder to compare with")
    if len(paths) > 1 or os.path.isdir(paths[0]):
        raise ArchppError(
            "only one file can go to standard output; give -o DIR for a folder or several files"
        )
    result = Specializer(settings, paths).specialize(paths[0])
    if output_format == "json":
        text = None if result.data is None else decode(result.data)
        print_json({"text": text, "findings": [finding.as_json() for finding in result.findings]})
    else:
        print_findings(result.findings, err=True)
        click.echo(result.data or b"", nl=False)
    sys.exit(exit_status(result.findings))


def _mirror(paths: Sequence[str], folder: Path, check: bool, output_format: str, settings: Settings) -> int:
    entries = list_entries(paths, folder, settings)
    results = _specialize([entry for entry in entries if entry.specialized], settings)
    findings: list[Finding] = sorted(finding for result in results.values() for finding in result.findings)
    planned = (plan_update(entry, results[entry].data if entry in results else None) for entry in entries)
    updates = [update for update in planned if update]
    for update in () if check else updates:
        update.apply(Writer(settings.workspace, folder))
    if output_format == "json":
        print_json(
            {
                "files": [str(entry.copy) for entry in entries],
                "changed": [str(update.entry.copy) for update in updates],
                "findings": [finding.as_json() for finding in findings],
            }
        )
    else:
        print_findings(findings, err=True)
        for update in updates if check else ():
            click.echo(encode(update.diff()), nl=False)
    click.echo(printable(_summary(folder, list(results.values()), len(updates), check)), err=True)
    return int(check and bool(updates)) or exit_status(findings)


def _specialize(entries: Sequence[Entry], settings: Settings) -> dict[Entry, Result]:
    results = {}
    with progress_bar("Specialising", len(entries)) as advance:
        specializer = Specializer(settings, [str(entry.origin) for entry in entries])
        for entry in entries:
            results[entry] = specializer.specialize(str(entry.origin))
            if advance:
                advance(1)
    return results


def _summary(folder: Path, results: Sequence[Result], updates: int, check: bool) -> str:
    summary = (
        f"{sum(result.changed for result in results):,} of {counted(len(results), 'source file')} cut down"
    )
    if refused := sum(result.data is None for result in results):
        summary += f", {refused:,} left alone because of errors"
    if not updates:
        return f"{summary}; {folder} is up to date."
    if check:
        return f"{summary}; {folder} is out of date in {counted(updates, 'file')}."
    return f"{summary}; {counted(updates, 'file')} written to {folder}."
