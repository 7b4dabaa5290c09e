"""Put a call's arguments into a macro's body: `#`, `##` and `__VA_OPT__`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from archpp.engine import limits
from archpp.engine.dialect import Dialect
from archpp.engine.lexer import Token, is_one_token, stringize
from archpp.engine.macro import Macro, Part, PartKind

Listener = Callable[[str, list[Token], list[Token]], None]
"""Told of each `paste`, `stringize` and `invalid` paste, with its operands and result."""


@dataclass(slots=True)
class Substitution:
    macro: Macro
    written: Sequence[list[Token]]
    """The arguments as written. The variable one is absent if the call omits it."""
    expanded: dict[int, list[Token]]
    dialect: Dialect
    budget: limits.Budget
    listener: Listener
    trailing_space: bool = False
    """Whether the result ends in an empty argument with white space before it, which `#` may yet see."""
    _has_placemarkers: bool = False

    def result(self) -> list[Token]:
        tokens = self._fill(self.macro.parts)
        return _without_placemarkers(tokens) if self._has_placemarkers else tokens

    def _fill(self, parts: Sequence[Part]) -> list[Token]:
        """An empty operand of `##` is a placemarker here: a token with no text."""
        result: list[Token] = []
        operands: list[Token] = []
        space = False
        for index, part in enumerate(parts):
            tokens = part.tokens or self._tokens(part)
            if not part.pasted:
                space = space or part.space
                if tokens:
                    operands = [tokens[-1]]
                    result.append(tokens[0].spaced(space))
                    result += tokens[1:]
                    space = False
            elif result[-1].text == "," and self._is_variable(part):
                # The GNU comma: nothing is pasted, and the comma goes if the argument is omitted.
                if part.parameter >= len(self.written):
                    result[-1] = Token("", result[-1].space)
                elif tokens[0].text:
                    result += tokens
            elif tokens[0].text == "," and self._is_dropped_comma(parts, index):
                result.append(tokens[0])
            else:
                operands.append(tokens[0])
                result[-1:] = self._paste(result[-1], tokens[0], operands)
                result += tokens[1:]
                operands = operands if len(tokens) == 1 else [tokens[-1]]
        self.trailing_space = space or bool(result and result[-1].space and not result[-1].text)
        return result

    def _is_variable(self, part: Part) -> bool:
        last = len(self.macro.parameters or ()) - 1
        return (
            self.macro.variadic
            and part.kind is PartKind.RAW
            and part.parameter == last
            and not part.stringized
        )

    def _is_dropped_comma(self, parts: Sequence[Part], index: int) -> bool:
        """In `x ## , ## __VA_ARGS__`, a comma that is about to go is not pasted first."""
        following = parts[index + 1] if len(parts[index].tokens) == 1 and index + 1 < len(parts) else None
        return bool(
            following
            and following.pasted
            and self._is_variable(following)
            and following.parameter >= len(self.written)
        )

    def _tokens(self, part: Part) -> list[Token]:
        if part.kind is PartKind.EXPANDED:
            return self.expanded[part.parameter]
        if part.kind is PartKind.OPTIONAL:
            tokens = self._fill(part.inner) if self.expanded[part.parameter] else []
        else:
            tokens = self.written[part.parameter] if part.parameter < len(self.written) else []
        if part.stringized:
            self.budget.check_expansion(weight(tokens))
            literal = [Token(stringize(_without_placemarkers(tokens)))]
            self.listener("stringize", tokens, literal)
            return literal
        if not tokens:
            self._has_placemarkers = True
            return [Token("")]
        return tokens

    def _paste(self, left: Token, right: Token, operands: list[Token]) -> list[Token]:
        if not left.text or not right.text:
            return [left if left.text else right.spaced(left.space)]
        text = left.text + right.text
        if not text.isidentifier() and not is_one_token(text, self.dialect):
            self.listener("invalid", [left, right], [])
            return [left, right]
        joined = [Token(text, left.space)]
        self.listener("paste", operands.copy(), joined)
        return joined


def weight(tokens: Sequence[Token]) -> int:
    """What the length of some tokens costs, beyond their count."""
    return sum([len(token.text) for token in tokens]) // limits.CHARACTERS_PER_TOKEN


def _without_placemarkers(tokens: list[Token]) -> list[Token]:
    """A placemarker leaves its white space to the next token, where `#` can see it."""
    kept = []
    space = False
    for token in tokens:
        space = space or token.space
        if token.text:
            kept.append(token.spaced(space))
            space = False
    return kept
