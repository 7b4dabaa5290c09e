"""Obstacles, worded as problems."""

from archpp.ascend.apis.index import Status
from archpp.ascend.apis.uses import Obstacle
from archpp.check.facts import FileFacts
from archpp.diagnostics.problem import Problem, Remark
from archpp.engine.source import Place
from archpp.wording import listed

UNSUPPORTED_RULE = "unsupported-api"
BANNED_RULE = "reserved-ubuf-call"
EFFECTS = {Status.STUB: "compiles but does nothing", Status.MISSING: "is missing"}


def unsupported_problem(obstacle: Obstacle, file: FileFacts, with_way: bool = True) -> Problem:
    having = f"{listed(obstacle.having)} {'has' if len(obstacle.having) == 1 else 'have'}"
    message = f"{obstacle.api}, which {having}, {EFFECTS[obstacle.verdict.status]}"
    way = obstacle.use.way if with_way else []
    return Problem(obstacle.use.place, message, obstacle.mask, [*way, _evidence(obstacle, file)])


def banned_problem(obstacle: Obstacle, file: FileFacts) -> Problem:
    subject = (
        f"some overloads of {obstacle.api} need" if obstacle.verdict.is_usable else f"{obstacle.api} needs"
    )
    message = f"{subject} the reserved UBUF, which --cce-disable-asc-reserved-ubuf takes away"
    return Problem(obstacle.use.place, message, obstacle.mask, [*obstacle.use.way, _evidence(obstacle, file)])


def _evidence(obstacle: Obstacle, file: FileFacts) -> Remark:
    line = obstacle.verdict.line
    source = file.session.sources.load(line.real_path, file.source.dialect)
    start = source.offset_of_line(line.number)
    arches = list(dict.fromkeys(target.arch for target in file.matrix.members(obstacle.mask)))
    return Place(source, start, start), f"on {listed(arches)}, {obstacle.verdict.reason}"
