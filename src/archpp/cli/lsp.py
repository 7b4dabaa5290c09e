"""`archpp lsp`."""

import click

from archpp.cli.options import unmerged_options
from archpp.project.settings import Settings


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # Many clients pass it unasked.
@unmerged_options
def command(given: Settings, config: str | None) -> None:
    """Run the language server, on standard input and output.

    An editor starts it, beside clangd. It checks as you type, shows what a macro becomes on each target
    and which targets take each branch, and offers fixes. Each file uses the archpp.toml nearest to it.

    \b
    Example, as an editor's command:
      archpp lsp --sdk /usr/local/Ascend/cann
    """
    from archpp.lsp.features import serve

    serve(given, config)
