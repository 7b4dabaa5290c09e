"""What the command line would supply, for tests that call the layers below it."""

from dataclasses import replace
from pathlib import Path

from archpp.ascend.platform import Ascend
from archpp.project.settings import Settings
from archpp.workspace.workspace import Workspace


def here():
    return Workspace(Path.cwd())


def settings_with(*positional, **named):
    return replace(Settings(Ascend(), here(), *positional), **named)
