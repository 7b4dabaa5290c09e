"""Macro expansion for one target. It sees the table through a `View` and knows nothing of masks.

Tokens still to be read lie on a stack. Expanding a macro pushes a marker and then the replacement. While
the marker is on the stack the macro is *active*, and its name, if met, is blocked for good. That is the
whole of the standard's rule on rescanning.

An argument is expanded alone, on a stack of its own. A scan is a generator that yields the argument and
is sent the result, so that no depth of nesting can overflow Python's stack.
"""

import sys
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from archpp.engine import limits, pragmas
from archpp.engine.facts import Call, Diagnostic, Kind, Paste, Step
from archpp.engine.lexer import NOWHERE, WORD, Fault, Token
from archpp.engine.macro import Macro
from archpp.engine.site import INCLUDE_TESTS, Site
from archpp.engine.source import Place
from archpp.engine.substitution import Substitution, weight

Stack = list[Token | Macro]
Request = tuple[list[Token], int]
"""An argument to expand, and the offset of the outermost call around it."""
Scan = Generator[Request, list[Token], list[Token]]

_CALL_COST = 6
_RUN_COST = 32
_PASTE_COST = 24
"""What each costs beyond its tokens, so that the limits bound time as well as memory."""
_STEP_CONTEXT = 40
_COMMA = Token(",")


@dataclass(slots=True)
class OpenCall:
    """A call whose arguments met the end of the text. It may go on after a directive."""

    macro: Macro
    place: Place
    tokens: list[Token]
    """From its name on."""
    depth: int
    """How many parentheses are open."""


@dataclass(slots=True)
class _Invocation:
    macro: Macro
    name: Token
    point: int
    """The offset of the outermost macro name that led here, which is what `__LINE__` reports."""
    arguments: list[list[Token]]
    written: list[Token]
    """From the opening parenthesis to the closing one."""


class Expander:
    """Serves one run. What it noticed is left in its lists, with no targets filled in."""

    def __init__(
        self,
        site: Site,
        watched: frozenset[str] = frozenset(),
        trace: bool = False,
        symbolic: Mapping[str, int] | None = None,
    ) -> None:
        """`symbolic` gives, for some names, the targets on which the result keeps them."""
        self.site = site
        self.diagnostics: list[Diagnostic] = []
        self.calls: list[Call] = []
        self.pastes: list[Paste] = []
        self.steps: list[Step] = []
        self.open_call: OpenCall | None = None
        self.has_pragmas = False
        self.last_read: Token | None = None
        """The last token that was taken from `following`."""
        self.cost = 0
        self._watched = watched
        self._trace = trace
        self._symbolic = symbolic or {}
        self._active: dict[str, Macro] = {}
        self._following: Iterator[Token] | None = None
        self._in_condition = False
        self._depth = 0
        self._current: _Invocation

    def expand_line(self, tokens: list[Token], condition: bool = False) -> list[Token]:
        """Expand the operands of a directive. In a condition, `defined` shields its operand."""
        self._in_condition = condition
        return self._run(self._scan(list(reversed(tokens)), NOWHERE))

    def expand_use(self, name: Token, macro: Macro, following: Iterator[Token]) -> list[Token]:
        """Expand one name in text, reading no more of what follows than calls need.

        The macro is given because a directive among its arguments may have redefined it since.
        """
        self._following = following
        return self._run(self._scan([name], name.offset, macro))

    def _run(self, outermost: Scan) -> list[Token]:
        scans = [outermost]
        result: list[Token] | None = None
        while scans:
            self._depth = len(scans) - 1
            try:
                argument, point = next(scans[-1]) if result is None else scans[-1].send(result)
            except StopIteration as finished:
                scans.pop()
                result = finished.value
            else:
                scans.append(self._scan(list(reversed(argument)), point))
                result = None
        self.site.budget.spend(self.cost + _RUN_COST + weight(result or []))
        return result or []

    def _scan(self, stack: Stack, point: int, first: Macro | None = None) -> Scan:
        view, active = self.site.view, self._active
        output: list[Token] = []
        space = False
        symbolic = self._symbolic if first else {}  # An argument may yet be pasted, and needs its value.
        while stack:
            token = stack.pop()
            if isinstance(token, Macro):
                del active[token.name]
                continue
            if space:
                token, space = token.spaced(True), False
            if token.text in symbolic and not first and view.is_among(symbolic[token.text]):
                output.append(token)
                continue
            macro, first = first or view[token.text], None
            if macro is None or token.blocked:
                output.append(token)
                if token.text == "defined" and self._in_condition and not self._depth:
                    output += self._operand_of_defined(stack)
            elif macro.name in active:
                output.append(self._block(token, output, stack))
            else:
                if not active and token.offset != NOWHERE:
                    point = token.offset
                call = self._read_call(_Invocation(macro, token, point, [], []), stack, output)
                if call is None:
                    output += [] if self.open_call else [token]
                    continue
                expanded = (yield from self._expand_arguments(call, output)) if call.arguments else {}
                replacement = self._replace(call, expanded, output, stack)
                if replacement:
                    stack.append(macro)
                    active[macro.name] = macro
                    stack += replacement[:0:-1]
                    stack.append(replacement[0].spaced(token.space))
                else:
                    space = token.space
        return output

    def _block(self, name: Token, output: Sequence[Token], stack: Stack) -> Token:
        self._step("blocked", self._active[name.text], [name], [name], output, stack)
        return Token(name.text, name.space, name.offset, blocked=True)

    def _peek(self, stack: Stack) -> Token | None:
        """Looking past the end of a replacement ends it."""
        while stack:
            top = stack[-1]
            if isinstance(top, Token):
                return top
            del self._active[top.name]
            stack.pop()
        return None

    def _operand_of_defined(self, stack: Stack) -> list[Token]:
        operand: list[Token] = []
        while len(operand) < (3 if operand and operand[0].text == "(" else 1) and (
            token := self._peek(stack)
        ):
            operand.append(token)
            stack.pop()
        return operand

    def _read_call(self, call: _Invocation, stack: Stack, output: list[Token]) -> _Invocation | None:
        """Take a macro's arguments off the input. None if this is no call, or a faulty one."""
        macro = call.macro
        if macro.name == "_Pragma" and (self._depth or not self._following):
            return None  # It acts only once it reaches the text.
        if macro.parameters is not None:
            following = None if self._depth else self._following
            opening = self._peek(stack) or (next(following, None) if following else None)
            if opening is None or opening.text != "(":
                if macro.is_built_in:
                    self._report(call, f"{macro.name} needs its operand in parentheses")
                return None
            if not self._read_arguments(call, stack, following, opening):
                if not self.open_call:
                    self._report(call, f"the call of {macro.name} lacks its ')'")
                return None
        if self._trace:
            self._step("call", macro, [call.name, *call.written], [], output, stack)
        if macro.name in self._watched:
            inner = call.written[1:-1]
            preceding = output[-1].text if output else ""
            self.calls.append(Call(macro, self._place(call), self._chain(), inner, inner, preceding))
        return call if macro.parameters is None or self._fit_arguments(call) else None

    def _read_arguments(
        self, call: _Invocation, stack: Stack, following: Iterator[Token] | None, opening: Token
    ) -> bool:
        active, written, arguments = self._active, call.written, call.arguments
        separate = len(call.macro.parameters or ()) - 1 if call.macro.variadic else sys.maxsize
        if stack:
            stack.pop()
        written.append(opening)
        depth = start = 1
        while depth:
            if stack:
                token = stack.pop()
                if isinstance(token, Macro):
                    del active[token.name]
                    continue
                if token.text in active and not token.blocked:
                    token = self._block(token, [], [])
            elif following is None:
                return False
            elif read := next(following, None):
                token = self.last_read = read
                limits.check_call(len(written))
            else:
                name = Token(call.name.text, call.name.space, call.point)
                self.open_call = OpenCall(call.macro, self._place(call), [name, *written], depth)
                return False
            text = token.text
            if text == "(":
                depth += 1
            elif text == ")":
                depth -= 1
            elif text == "," and depth == 1 and len(arguments) < separate:
                arguments.append(written[start:])
                start = len(written) + 1
            written.append(token)
        arguments.append(written[start:-1])
        self._charge(len(written))
        return True

    def _fit_arguments(self, call: _Invocation) -> bool:
        macro, given = call.macro, len(call.arguments)
        wanted = len(macro.parameters or ())
        if call.arguments == [[]] and (not wanted or (macro.variadic and wanted == 1)):
            if not wanted:
                call.arguments = []
            return True
        if given == wanted or (macro.variadic and given == wanted - 1):
            return True
        least = wanted - macro.variadic
        takes = f"{'at least ' * macro.variadic}{least} argument{'s' * (least != 1)}"
        self._report(call, f"{macro.name} takes {takes} but is given {given * (call.arguments != [[]])}")
        return False

    def _expand_arguments(
        self, call: _Invocation, output: list[Token]
    ) -> Generator[Request, list[Token], dict[int, list[Token]]]:
        macro, lookup = call.macro, self.site.view.__getitem__
        record = self.calls[-1] if macro.name in self._watched else None
        needed = macro.expanded_parameters
        expanded: dict[int, list[Token]] = {}
        for index in dict.fromkeys((*needed, *range(len(call.arguments)))) if record else needed:
            argument = expanded[index] = call.arguments[index] if index < len(call.arguments) else []
            if any(map(lookup, [token.text for token in argument])):
                reported = len(self.diagnostics)
                expanded[index] = yield argument, call.point
                if index not in needed:
                    del self.diagnostics[reported:]  # No compiler would have expanded this argument.
            if self._trace and index in needed:
                self._step("argument", macro, argument, expanded[index], [], [], index)
        if record:
            listed = [token for index in range(len(call.arguments)) for token in (_COMMA, *expanded[index])]
            record.expanded = listed[1:]
        return expanded

    def _replace(
        self, call: _Invocation, expanded: dict[int, list[Token]], output: list[Token], stack: Stack
    ) -> Sequence[Token]:
        macro, arguments = call.macro, call.arguments
        replacement: Sequence[Token]
        if macro.is_built_in:
            replacement = self._built_in(call, expanded.get(0, []))
        elif macro.parameters is None and len(macro.parts) <= 1:
            replacement = macro.body
        else:
            dialect = self.site.source.dialect
            only_variable = macro.variadic and len(macro.parameters or ()) == 1
            if only_variable and arguments == [[]] and not dialect.strict:
                arguments = []  # `F()` omits the variable argument, in the GNU dialects.
            budget = self.site.budget
            if (
                len(macro.parts) * sum(map(len, (*expanded.values(), call.written)))
                > budget.most_per_expansion
            ):
                # Large enough to be worth measuring before it is built.
                sizes = (
                    len(expanded.get(part.parameter, call.written)) for part in macro.parts if not part.tokens
                )
                budget.check_expansion(self.cost + sum(sizes))
            self._current = call
            substitution = Substitution(macro, arguments, expanded, dialect, budget, self._on_operator)
            replacement = substitution.result()
            if substitution.trailing_space:
                _space_next_token(stack)
        self._charge(len(replacement) + _CALL_COST)
        if self._trace:
            self._step("rescan", macro, [call.name, *call.written], replacement, output, stack)
        return replacement

    def _built_in(self, call: _Invocation, operand: list[Token]) -> list[Token]:
        written = call.arguments[0] if call.arguments else []
        try:
            if self._following and call.macro.name in INCLUDE_TESTS:
                raise Fault(f"{call.macro.name} can be used only in #if")
            text = self.site.built_in(call.name, call.point, written, operand)
        except Fault as fault:
            self._report(call, str(fault))
            return [Token("0")] if self._in_condition else []
        if call.macro.name == "_Pragma":
            self.has_pragmas = True
            if raised := pragmas.execute(text, self.site):
                self.diagnostics.append(Diagnostic(raised[0], self._place(call), raised[1], 0, self._chain()))
            text = f"#pragma {text}".rstrip()
        return [Token(text, blocked=True)]

    def _on_operator(self, kind: str, operands: list[Token], result: list[Token]) -> None:
        call = self._current
        if kind == "invalid":
            left, right = (token.text for token in operands)
            self._report(call, f"pasting {left} and {right} in {call.macro.name} does not give one token")
            return
        self._charge(len(result[0].text) // 4 + len(operands) + _PASTE_COST)
        if kind == "paste":
            self.pastes.append(Paste(result[0].text, operands, call.point, (*self._chain(), call.macro)))
        self._step(kind, call.macro, operands, result, [], [])

    def _charge(self, tokens: int) -> None:
        self.cost += tokens
        self.site.budget.check_expansion(self.cost)

    def _chain(self) -> tuple[Macro, ...]:
        self.cost += len(self._active) // 4
        return tuple(self._active.values())

    def _place(self, call: _Invocation) -> Place:
        source, start = self.site.source, call.name.offset
        if start == NOWHERE:
            word = WORD.match(source.code, call.point)
            return Place(source, call.point, word.end() if word else call.point + 1)
        closing = call.written[-1].offset if call.written else NOWHERE
        return Place(source, start, max(closing + 1, start + len(call.name.text)))

    def _report(self, call: _Invocation, message: str) -> None:
        chain = (*self._chain(), call.macro)
        self._charge(len(chain) + 20 * _CALL_COST)
        self.diagnostics.append(Diagnostic(Kind.CALL, self._place(call), message, 0, chain))

    def _step(
        self,
        kind: str,
        macro: Macro,
        before: Sequence[Token],
        after: Sequence[Token],
        output: Sequence[Token],
        stack: Stack,
        parameter: int | None = None,
    ) -> None:
        if self._trace:
            self._charge(_STEP_CONTEXT)
            right = list(islice((item for item in reversed(stack) if isinstance(item, Token)), _STEP_CONTEXT))
            name = macro.parameters[parameter] if macro.parameters and parameter is not None else ""
            self.steps.append(
                Step(kind, macro, self._depth, before, after, output[-_STEP_CONTEXT:], right, name)
            )


def _space_next_token(stack: Stack) -> None:
    for index in reversed(range(len(stack))):
        if isinstance(token := stack[index], Token):
            stack[index] = token.spaced(True)
            return
