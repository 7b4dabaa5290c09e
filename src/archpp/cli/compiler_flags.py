"""Compiler flags on a click command line.

click neither splits `-isystem/usr/include` nor keeps the order between `-D` and `-U`. So before it
parses, each flag is respelt as a use of one hidden option, which collects them in order.
"""

from itertools import islice

import click

from archpp.project.flags import read_flag

COLLECTOR = "--compiler-flag"
DOCUMENTED = (
    ("-D", "NAME[=VALUE]", "Define a macro."),
    ("-U", "NAME", "Undefine a macro."),
    ("-I", "DIR", "Search DIR for includes."),
    ("-isystem", "DIR", "Search DIR after every -I."),
    ("-iquote", "DIR", 'Search DIR for #include "..." only.'),
    ("-include", "FILE", "Read FILE first."),
    ("-x", "c|c++", "The language. Default: C for .c files, else C++."),
    ("-std=", "STANDARD", "The language standard. Default: c++17."),
)


class DocumentedFlag(click.Option):
    """A row of `--help`, and nothing to the parser."""

    def add_to_parser(self, parser: object, ctx: click.Context) -> None:
        pass

    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        [name] = self.opts
        return f"{name}{'' if name.endswith('=') else ' '}{self.metavar}", self.help or ""


def gather_compiler_flags(command: click.Command, arguments: list[str]) -> list[str]:
    options = [param for param in command.params if isinstance(param, click.Option)]
    if not any(COLLECTOR in option.opts for option in options):
        return arguments
    takes_value = {name for option in options if not option.is_flag for name in option.opts}
    respelt: list[str] = []
    rest = iter(arguments)
    for argument in rest:
        if argument == "--":
            respelt += [argument, *rest]
        elif flag := read_flag(argument, rest):
            respelt += [COLLECTOR, *flag]
        else:
            respelt.append(argument)
            if argument in takes_value:
                respelt += islice(rest, 1)
    return respelt
