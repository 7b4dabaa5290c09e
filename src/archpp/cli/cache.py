"""`archpp cache`."""

import click

from archpp.cli.options import default_settings, format_option
from archpp.cli.printing import print_json
from archpp.errors import ArchppError
from archpp.wording import counted
from archpp.workspace.cache import MOST_BYTES, Cache, Usage, cache_folder


@click.command()
@click.argument("action", type=click.Choice(["info", "clean"]), default="info")
@format_option()
def command(action: str, output_format: str) -> None:
    """Show where the cache is and how large, or empty it.

    It holds what the SDK's headers give and each file's findings, and never changes a result. It lies in your
    cache folder, or in ARCHPP_CACHE_DIR. What has gone unused the longest is dropped first.

    \b
    Examples:
      archpp cache info
      archpp cache clean
    """
    workspace = default_settings().workspace
    cache, folder = Cache(workspace), cache_folder(workspace)
    found = usage = cache.usage()
    if action == "clean":
        cache.trim(0)
        if found.entries and (usage := cache.usage()) == found:
            raise ArchppError(f"cannot remove the entries in {folder}; is it read-only?")
    if output_format == "json":
        print_json({"path": str(folder), **usage._asdict(), "most_bytes": MOST_BYTES})
    elif action == "clean":
        click.echo(f"Removed {_spelt(found)} from {folder}")
    else:
        click.echo(f"{folder}: {_spelt(usage)}, of at most {MOST_BYTES >> 20:,} MiB")


def _spelt(usage: Usage) -> str:
    return f"{counted(usage.entries, 'result')} in {usage.bytes / 2**20:,.1f} MiB"
