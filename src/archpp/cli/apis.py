"""`archpp apis`: which chips have each function of the SDK."""

import click

from archpp.ascend.apis.store import required_index
from archpp.ascend.apis.support import apis_matching, no_such_api
from archpp.cli.options import chosen_arches, format_option, print_json, shared_options
from archpp.errors import ArchppError
from archpp.output.apis import api_json, format_apis
from archpp.output.progress import progress_bar
from archpp.output.terminal import printable
from archpp.project.session import Session
from archpp.project.settings import Settings


@click.command()
@click.argument("patterns", metavar="[GLOB]...", nargs=-1)
@format_option()
@shared_options
def command(patterns: tuple[str, ...], output_format: str, settings: Settings) -> None:
    """Show which chips have each function of the SDK, and the line that decides it.

    A function is available, partial (some overloads), a stub (compiles, does nothing) or missing.
    The answer comes from the SDK's headers, which are indexed on first use. A GLOB may leave out
    namespaces. Without one, every public function is listed.

    \b
    Examples:
      archpp apis 'DataCopy*' --sdk asc-devkit
      archpp apis Reg::Add 'TQue::*' --arch 2201,3510
    """
    index = required_index(Session(settings), "archpp apis", progress_bar)
    arches = [arch for arch in chosen_arches(settings) or index.chips if arch in index.chips]
    if not arches:
        raise ArchppError(f"the SDK's functions are known for these chips only: {', '.join(index.chips)}")
    apis = [api.on(arches) for api in apis_matching(index, patterns)]
    if output_format == "json":
        print_json({"apis": [api_json(api, settings.workspace) for api in apis]})
    elif apis:
        click.echo(format_apis(apis, index.root, with_lines=bool(patterns)))
    for pattern in patterns:
        if not apis_matching(index, [pattern]):
            click.echo(printable(no_such_api(index, pattern)), err=True)
