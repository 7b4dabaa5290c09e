"""`archpp ubuf`: the APIs that need the reserved Unified Buffer."""

from dataclasses import replace

import click

from archpp.ascend.marked_apis import marked_apis
from archpp.cli.options import chosen_arches, format_option, print_damage, print_json, shared_options
from archpp.errors import ArchppError
from archpp.output.ubuf import api_json, format_apis
from archpp.project.discovery import find_sources
from archpp.project.session import Session
from archpp.project.settings import Settings


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
@format_option()
@shared_options
def command(paths: tuple[str, ...], output_format: str, settings: Settings) -> None:
    """List the APIs that --cce-disable-asc-reserved-ubuf takes away.

    They are the declarations marked with __ASC_USE_RESERVED_UBUF__, in whichever branch they stand.

    \b
    Examples:
      archpp ubuf asc-devkit/include
      archpp ubuf kernels/ --arch Ascend950
    """
    arches = chosen_arches(settings)
    # The SDK's own .gitignore has `log/`, which also matches the headers of its Log APIs.
    sources = find_sources(paths, settings, ignored_too=True)
    if not sources:
        raise ArchppError(f"no source files in {', '.join(paths)}")
    apis = marked_apis(sources, Session(replace(settings, arches=())))
    apis = [api for api in apis if not arches or not set(arches).isdisjoint(api.arches)]
    if output_format == "json":
        print_json({"apis": [api_json(api) for api in apis]})
    else:
        click.echo(format_apis(apis, arches))
    print_damage(paths)
