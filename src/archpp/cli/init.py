"""`archpp init`."""

import os

import click

from archpp.ascend.first_look import first_look
from archpp.cli.options import format_option, unmerged_options
from archpp.cli.printing import print_json
from archpp.errors import ArchppError
from archpp.output.init import config_text, found_lines, next_steps
from archpp.output.terminal import printable
from archpp.project.config import CONFIG_NAME
from archpp.project.settings import Settings
from archpp.workspace.encoding import encode
from archpp.workspace.writing import Writer


@click.command()
@click.argument("folder", default=".", type=click.Path(exists=True, file_okay=False), metavar="[DIR]")
@format_option()
@unmerged_options
def command(folder: str, output_format: str, given: Settings, config: str | None) -> None:
    """Look at a tree, and write its archpp.toml.

    It finds the operators, chips and include folders, and says what to do next. The options that you give
    are written too. It overwrites nothing.

    \b
    Examples:
      archpp init
      archpp init ops --sdk ../asc-devkit
    """
    workspace = given.workspace
    path = workspace.absolute(config or os.path.join(folder, CONFIG_NAME))
    if workspace.exists(path) or workspace.is_link(path):
        raise ArchppError(f"{workspace.shown(path)} exists already, and init overwrites nothing")
    look = first_look(folder, given)
    Writer(workspace).write(path, encode(config_text(look, given, os.path.dirname(path))))
    if output_format == "json":
        counts = {"files": len(look.sources), "operators": look.operators}
        print_json({"path": workspace.shown(path), **counts, "arches": list(look.chips)})
    else:
        click.echo("\n".join(found_lines(look, given)))
        click.echo(f"Wrote {printable(workspace.shown(path))}.\n\n{next_steps(look, folder)}")
