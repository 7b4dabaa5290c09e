"""The entry point. It finds the command, and turns every error into a message and an exit status."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from importlib import import_module
from typing import Any, NoReturn, TextIO

import click

from archpp.cli.printing import BAD_INPUT, print_error
from archpp.errors import ArchppError, did_you_mean
from archpp.output.terminal import wants_colour

# The module of `archpp.cli` that has each command, in the order of `--help`.
COMMANDS = {
    "init": "setup",
    "check": "check",
    "diff": "diff",
    "support": "porting",
    "expand": "inspecting",
    "macros": "inspecting",
    "why": "inspecting",
    "preprocess": "preprocess",
    "keys": "operators",
    "operators": "operators",
    "apis": "porting",
    "ubuf": "porting",
    "generate": "generate",
    "specialize": "specialize",
    "report": "check",
    "targets": "setup",
    "rules": "setup",
    "lsp": "setup",
    "cache": "setup",
}
# What a shell reports for a process that SIGINT or SIGPIPE ended.
INTERRUPTED = 130
PIPE_CLOSED = 141


def load_command(name: str) -> click.Command:
    """The function `NAME_command` of the command's module."""
    command: click.Command = getattr(import_module(f"archpp.cli.{COMMANDS[name]}"), f"{name}_command")
    return command


class LazyGroup(click.Group):
    """A group that imports a command only when it is used, so that start-up stays quick."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return load_command(cmd_name) if cmd_name in COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        from archpp.cli.options import gather_compiler_flags

        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            ctx.fail(f"no command {args[0]!r}{did_you_mean(args[0], COMMANDS)}")
        name, command, rest = super().resolve_command(ctx, args)
        # A line that is being completed may end in half a flag.
        with suppress(ArchppError) if ctx.resilient_parsing else nullcontext():
            rest = gather_compiler_flags(command, rest) if command else rest
        return name, command, rest

    # After Ctrl-C or a closed pipe, click would exit with 1, which here means "faults found".

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _exit_on_error():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _exit_on_error():
            return super().invoke(ctx)


@click.group(
    cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="archpp", message="archpp %(version)s")
@click.pass_context
def archpp(ctx: click.Context) -> None:
    """Preprocess and validate Ascend C kernels for every chip at once, with no vendor toolchain.

    \b
    Examples:
      archpp check kernels/
      archpp expand ASCEND_IS_AIV
      archpp generate -o include/

    The exit status is 0 if all is well, 1 if errors or warnings were found, and 2 for bad usage or input.
    """
    ctx.color = wants_colour(sys.stdout)


def main(args: Sequence[str] | None = None) -> NoReturn:
    _collect_garbage_rarely()
    if sys.stdout is sys.__stdout__ and sys.stdout and isinstance(sys.stdout.buffer, io.FileIO):
        # Under PYTHONUNBUFFERED, a write that a full disk cuts short would go unnoticed.
        sys.stdout = open(sys.stdout.fileno(), "w", closefd=False)  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Whatever the locale, source bytes and line ends come out as they went in.
            stream.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")
    with _exit_on_error():
        archpp.main(args, prog_name="archpp")


def _collect_garbage_rarely() -> None:
    """Searching for cycles is mostly wasted, since caches last the whole run and facts have no cycles."""
    gc.set_threshold(5_000_000, 100, 100)
    atexit.register(gc.freeze)


@contextmanager
def _exit_on_error() -> Iterator[None]:
    try:
        try:
            yield
        finally:
            _flush(sys.stdout)
            _flush(sys.stderr)
    except ArchppError as error:
        _stop(BAD_INPUT, str(error))
    except KeyboardInterrupt:
        _stop(INTERRUPTED, "interrupted")
    except BrokenPipeError:
        sys.exit(PIPE_CLOSED)
    except OSError as error:
        _stop(
            BAD_INPUT,
            f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror or error),
        )


def _flush(stream: TextIO | None) -> None:
    """Flush now, so that a full disk can still change the exit status."""
    if stream is None:
        return
    try:
        stream.flush()
    except OSError:
        # Python flushes again on exit, and would complain a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise


def _stop(status: int, message: str) -> NoReturn:
    with suppress(OSError):
        print_error(message)
    sys.exit(status)
