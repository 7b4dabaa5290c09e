"""`archpp support`: what stops a kernel on each chip."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import click

from archpp.ascend.apis.kernels import KernelEntry, find_kernels
from archpp.ascend.apis.porting import Port, port_of
from archpp.ascend.apis.store import required_index
from archpp.ascend.platform import table_of
from archpp.cli.options import chosen_arches, format_option, print_damage, shared_settings, unmerged_options
from archpp.cli.printing import print_hints, print_json
from archpp.errors import ArchppError
from archpp.output.apis import newer_chips_hint
from archpp.output.progress import progress_bar
from archpp.output.support import format_ports, ports_json
from archpp.project.config import Configs
from archpp.project.session import Session
from archpp.project.settings import Settings, overlay
from archpp.targets.target import DEVICE


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
@format_option()
@unmerged_options
def command(paths: tuple[str, ...], output_format: str, given: Settings, config: str | None) -> None:
    """Show what stops each kernel on each chip, declared or not.

    A PATH is an operator, a folder of them, or a kernel's file. The table counts the obstacles; the list
    under it has each API that is a stub or missing with its call sites, then undeclared names, kernel
    types and #errors. With one chip, that is the worklist for a port. The exit status is 0.

    \b
    Examples:
      archpp support norm/rms_norm --sdk asc-devkit
      archpp support norm/rms_norm --arch Ascend310P
    """
    configs = Configs(given, config)
    settings = shared_settings(configs)
    index = required_index(Session(settings), "archpp support", progress_bar)
    chips = [arch for arch in index.chips if arch not in index.newer_chips]
    ports = examine_kernels(paths, configs, chips, DEVICE, port_of)
    if output_format == "json":
        print_json({"kernels": ports_json(ports)})
    else:
        click.echo(format_ports(ports, table_of(settings.platform), index.root))
    print_hints(newer_chips_hint(index.newer_chips))
    print_damage(paths)


def examine_kernels(
    paths: Sequence[str],
    configs: Configs,
    chips: Sequence[str],
    mode: str,
    examine: Callable[[KernelEntry, Session], Port],
) -> list[Port]:
    """Examine the kernels at some paths on those of `chips` that the user has not left out.

    Each follows its nearest archpp.toml, but for the chips and the SDK, which one table must share.
    """
    settings = configs.settings_for(*paths)
    arches = tuple(arch for arch in chosen_arches(settings) or chips if arch in chips)
    if not arches:
        raise ArchppError(f"with this SDK, choose among these chips: {', '.join(chips)}")
    everywhere = Session(replace(settings, arches=(), modes=(DEVICE,)))
    shared = replace(settings.blank(), arches=arches, modes=(mode,), sdk=settings.sdk_directory)
    sessions: dict[int, Session] = {}
    kernels, ports = find_kernels(paths, everywhere), []
    with progress_bar("Reading kernels", len(kernels)) as advance:
        for kernel in kernels:
            if id(own := configs.settings_for(kernel.path)) not in sessions:
                merged = overlay(replace(own, platform=settings.platform), shared)
                sessions[id(own)] = Session(merged, sibling=everywhere)
            ports.append(examine(kernel, sessions[id(own)]))
            if advance:
                advance(1)
    return ports
