"""The C++ of a checked file and of its project's headers, for the rules on names."""

from archpp.check.facts import FileFacts
from archpp.engine.facts import Reach, TextPolicy, Unit
from archpp.syntax.cpp.program import Program
from archpp.syntax.cpp.sight import Sight


def program_of(file: FileFacts) -> Program:
    """Other rules need only the file's own text, so this takes a second walk.

    A header that the run includes is judged there, and is empty here.
    """
    if file.is_included:
        return Program(Unit(file.source, 0), file.platform.language)
    policy = TextPolicy(Reach.PROJECT, fallback=file.session.stand_in_macros)
    return Program(file.session.run(file.path, policy), file.platform.language)


def sight_of(file: FileFacts) -> Sight:
    return Sight(file.derived(program_of), file.platform.library(file.session), not file.is_header)
