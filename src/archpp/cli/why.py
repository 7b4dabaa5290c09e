"""`archpp why`."""

import sys

import click

from archpp.cli.options import (
    exit_status,
    format_option,
    print_damage,
    print_findings,
    print_hints,
    print_json,
    unmerged_options,
)
from archpp.explain.location import Location
from archpp.explain.why import explain_line
from archpp.output.reasons import reason_lines
from archpp.project.config import load_settings
from archpp.project.session import Session
from archpp.project.settings import Settings


@click.command()
@click.argument("place", metavar="FILE:LINE")
@format_option()
@unmerged_options
def command(place: str, output_format: str, given: Settings, config: str | None) -> None:
    """Show which targets compile a line, and the conditions that decide.

    \b
    Examples:
      archpp why kernel.h:11
      archpp why kernel.h:11 --mode device,cpu --vary NDEBUG
    """
    location = Location.parse(place, given.workspace)
    # A condition that is answered from the cache may list macros that it no longer reads.
    session = Session(load_settings(given, config, [location.path]), cache=False)
    reasons = explain_line(session, location)
    if output_format == "json":
        print_json({"targets": reasons.targets, "conditions": [gate.as_json() for gate in reasons.gates]})
    else:
        click.echo("\n".join(reason_lines(reasons, session.matrix)))
    print_findings(reasons.findings, err=True)
    print_hints(reasons.hints)
    print_damage([location.path])
    sys.exit(exit_status(reasons.findings))
