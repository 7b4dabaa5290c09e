"""What a call of each function comes to, for all targets at once.

A run of a body takes one of many paths. Each path ends idle, having worked, or refused: it met an
assertion that cannot hold, or a function that the target lacks. `Endings` holds, for each of those
ends, the targets on which some path has it. A function does nothing where no path works.
"""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from archpp.ascend.apis.indexing.functions import Function, Functions
from archpp.ascend.apis.indexing.steps import Fork, Invocation, Refusal, Return, Step, Steps, Work, read_steps
from archpp.ascend.apis.indexing.switches import Switches

_DEEPEST = 80
"""In calls and branches together."""
_EVERY = -1


class RefusalSite(NamedTuple):
    """Where in a function some targets are refused."""

    mask: int
    function: Function
    offset: int | None
    """Into its body. None if it has none."""
    stops_build: bool


class Endings(NamedTuple):
    idle: int = 0
    works: int = 0
    refused: int = 0
    causes: tuple[RefusalSite, ...] = ()
    """Of the paths that are refused, one on each target."""
    emptied: int = 0
    """The targets on which a path passes code that only other chips have."""

    @classmethod
    def refusing(cls, cause: RefusalSite) -> "Endings":
        return cls(0, 0, cause.mask, (cause,))

    @property
    def going(self) -> int:
        return self.idle | self.works

    def on(self, mask: int) -> "Endings":
        idle, works, refused, _, emptied = self
        return Endings(idle & mask, works & mask, refused & mask, self._causes_on(mask), emptied & mask)

    def either(self, other: "Endings") -> "Endings":
        """The paths of both."""
        causes = self.causes + other._causes_on(~self.refused)
        refused, emptied = self.refused | other.refused, self.emptied | other.emptied
        return Endings(self.idle | other.idle, self.works | other.works, refused, causes, emptied)

    def then(self, other: "Endings") -> "Endings":
        """Each path that is not refused goes on along each of the other's."""
        works = self.works & other.going | self.idle & other.works
        # A refusal that no path escapes says more than an earlier check of an argument.
        later = other.refused & self.going & ~(self.refused & other.going)
        causes = self._causes_on(~later) + other._causes_on(later)
        return Endings(
            self.idle & other.idle, works, self.refused | later, causes, self.emptied | other.emptied
        )

    def _causes_on(self, mask: int) -> tuple[RefusalSite, ...]:
        if not self.refused & mask:
            return ()
        return tuple(RefusalSite(each.mask & mask, *each[1:]) for each in self.causes if each.mask & mask)


_NO_PATH = Endings()
_WORKS = Endings(works=_EVERY)


class Tracer:
    def __init__(self, functions: Functions, switches: Switches, sides: Mapping[str, int]) -> None:
        """`sides` has the targets that are a cube core and a vector core, and under "" the others."""
        self._functions = functions
        self._switches = switches
        self._sides = sides
        self._steps = cache(read_steps)
        self._known: dict[Function, Endings] = {}
        self._running: list[Function] = []
        self._branches = 0

    def of(self, function: Function) -> Endings:
        if function not in self._known:
            if function in self._running or len(self._running) + self._branches > _DEEPEST:
                return _WORKS
            self._running.append(function)
            self._known[function] = self._evaluate(function)
            self._running.pop()
        return self._known[function]

    def _evaluate(self, function: Function) -> Endings:
        if function.is_undefined:
            return Endings.refusing(RefusalSite(function.mask, function, None, True))
        if function.body is None:
            return Endings(works=function.mask)
        ended, returned = self._run(self._steps(function.body), Endings(idle=function.mask), function)
        endings = ended.either(returned)
        if not endings.works and any(
            self.of(each).works for each in self._functions.other_versions(function)
        ):
            return endings._replace(emptied=function.mask & ~self._switches.emptying(function))
        return endings

    def _run(self, steps: Steps, paths: Endings, caller: Function) -> tuple[Endings, Endings]:
        """The paths that come to the end of the steps, and those that return."""
        returned = _NO_PATH
        for step in steps:
            if not paths.going:
                break
            if isinstance(step, Return):
                is_answer = step.gives_nothing and not self._functions.other_versions(caller)
                return _NO_PATH, returned.either(paths.then(_WORKS) if is_answer else paths)
            if isinstance(step, Fork):
                paths, left = self._choose(step, paths, caller)
                returned = returned.either(left)
            elif paths.idle or not isinstance(step, Work):
                paths = paths.then(self._take(step, caller))
        return paths, returned

    def _choose(self, fork: Fork, paths: Endings, caller: Function) -> tuple[Endings, Endings]:
        first = second = paths
        if fork.side:
            first, second = paths.on(self._sides[fork.side]), paths.on(~self._sides[fork.side])
            if not fork.otherwise and fork.taken != (Return(),):
                second = second._replace(emptied=second.emptied | self._sides[""])
        self._branches += 1
        ended, returned = self._run(fork.taken, first, caller)
        ended_too, returned_too = self._run(fork.otherwise, second, caller)
        self._branches -= 1
        return ended.either(ended_too), returned.either(returned_too)

    def _take(self, step: Step, caller: Function) -> Endings:
        if isinstance(step, Refusal):
            return Endings.refusing(RefusalSite(caller.mask, caller, step.offset, step.stops_build))
        if not isinstance(step, Invocation):
            return _WORKS
        endings = self._call(step, caller)
        if step.asserts_false:
            asserting = caller.mask if step.name == ("assert",) else endings.idle & ~endings.works
            return endings.on(~asserting).either(
                Endings.refusing(RefusalSite(asserting, caller, step.offset, False))
            )
        return endings._replace(idle=endings.going, works=0, emptied=0) if step.initializes else endings

    def _call(self, call: Invocation, caller: Function) -> Endings:
        callees = self._functions.callees(caller.scope, call.name, call.arguments)
        if not callees:
            return _WORKS
        endings, found = _NO_PATH, 0
        for mask, callee in callees:
            found |= mask
            if mask & caller.mask & ~endings.works and callee is not caller:
                endings = endings.either(self.of(callee).on(mask))
        # In code for one chip alone, a name that only other chips' headers declare is the compiler's.
        if caller.mask & ~found and found & self._functions.written_for(caller):
            lacking = caller.mask & ~self._functions.may_take(call.name[-1], call.arguments)
            endings = endings.either(Endings.refusing(RefusalSite(lacking, caller, call.offset, True)))
        return endings.either(Endings(works=~(endings.going | endings.refused)))
