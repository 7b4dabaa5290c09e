"""The name and signature of the declaration that a mark stands on.

They are read from tokens as written, since a mark counts in every branch, even one that no target parses.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise, takewhile

from archpp.ascend.macros import UBUF_MARK
from archpp.engine.lexer import Token, as_written, is_name

_LONGEST_HEAD = 2000
"""In tokens, from a mark to the end of its declarator."""
_NOT_DECLARATORS = frozenset(
    (
        UBUF_MARK,
        "alignas",
        "decltype",
        "explicit",
        "noexcept",
        "requires",
        "sizeof",
        "__attribute__",
        "__declspec",
    )
)
_AFTER_PARAMETERS = frozenset(
    ("const", "volatile", "noexcept", "override", "final", "requires", "try", "__attribute__", UBUF_MARK)
)
_ENDS = (";", "{", "=", ":", "}")
_CLOSERS = {"(": ")", "[": "]", "<": ">"}
_DEPTHS = {"(": 1, ")": -1}
_ACCESS = ("public", "protected", "private")


def declared_name(tokens: Iterable[Token]) -> str:
    """The name in the declaration that the tokens start. Empty if they hold none."""
    words = _outside_brackets(token.text for token in islice(tokens, _LONGEST_HEAD))
    head = list(takewhile(lambda word: word not in _ENDS, words))
    for index, (word, following) in enumerate(pairwise(head)):
        if following == "()" and is_name(word.partition(" ")[0].rstrip("+-*/%^&|~!=<>,()[]")):
            after = head[index + 2] if index + 2 < len(head) else ""
            # A macro with arguments, such as `__inout_pipe__(V)`, is followed by more of the declaration.
            if word not in _NOT_DECLARATORS and (not is_name(after) or after in _AFTER_PARAMETERS):
                return "~" + word if head[index - 1 : index] == ["~"] else word
    names = [word for word in head if is_name(word) and word not in _NOT_DECLARATORS | _AFTER_PARAMETERS]
    return names[-1] if names else ""


def signature(tokens: Iterable[Token]) -> str:
    """The declaration that the tokens start, on one line, without its body, its marks or a label."""
    kept: list[Token] = []
    depth = 0
    for token in _without_marks(islice(tokens, _LONGEST_HEAD)):
        if not depth and token.text == ":" and kept and kept[-1].text in _ACCESS:
            kept.clear()
            continue
        starts_initializers = token.text == ":" and kept and kept[-1].text == ")"
        if not depth and (token.text in (";", "{", "}") or starts_initializers):
            break
        depth += _DEPTHS.get(token.text, 0)
        kept.append(token)
    return as_written(kept).replace("( ", "(").replace(" ,", ",")


def _without_marks(tokens: Iterable[Token]) -> Iterator[Token]:
    in_mark, depth = False, 0
    for token in tokens:
        if in_mark:
            depth += _DEPTHS.get(token.text, 0)
            in_mark = depth > 0
        elif token.text == UBUF_MARK:
            in_mark = True
        else:
            yield token


def _outside_brackets(texts: Iterable[str]) -> Iterator[str]:
    """Parentheses come out as `()`, other brackets not at all, and an operator's name as one word."""
    words = iter(texts)
    opened: list[str] = []
    for word in words:
        if word == "operator" and not opened:
            yield _operator_name([next(words, ""), *takewhile(lambda text: text != "(", words)])
            opened.append("(")
        elif word in ("(", "[") or (word == "<" and opened[-1:] in ([], ["<"])):
            opened.append(word)
        elif not opened:
            yield word
        elif word == ">>" and opened[-1] == "<":
            del opened[-2:]
        elif word == _CLOSERS[opened[-1]] and opened.pop() == "(" and not opened:
            yield "()"


def _operator_name(words: Sequence[str]) -> str:
    return f"operator {' '.join(words)}" if is_name(words[0]) else f"operator{''.join(words)}"
