"""`archpp rules`."""

import click

from archpp.check.registry import all_rules, enabled_rules
from archpp.cli.options import complete_rules, default_settings, format_option
from archpp.cli.printing import print_json
from archpp.output.rule_reference import rule_json, rule_page, rule_section, rule_table
from archpp.project.config import Configs


@click.command()
@click.argument("name", required=False, shell_complete=complete_rules)
@format_option("markdown")
def command(name: str | None, output_format: str) -> None:
    """List the rules of check, or explain one.

    \b
    Examples:
      archpp rules
      archpp rules unknown-arch
    """
    platform = Configs(default_settings()).settings_for().platform
    rules = enabled_rules(platform, (name,), ()) if name else list(all_rules(platform).values())
    if output_format == "json":
        print_json({"rules": [rule_json(rule) for rule in rules]})
    elif name:
        click.echo("\n\n".join(map(rule_section, rules)))
    else:
        click.echo(rule_page(rules) if output_format == "markdown" else rule_table(rules))
