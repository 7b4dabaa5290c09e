"""The value of a C constant expression, after macro expansion.

pycparser reads the text, and the arithmetic is that of `#if`: every integer is 64 bits wide.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from archpp.engine.dialect import NAMED_OPERATORS, Dialect
from archpp.engine.expression import PRECEDENCE, Node, literal_value
from archpp.engine.lexer import Fault, Token, is_name, lex
from archpp.syntax.constant import evaluate_postfix

_TRUTH = {"true": "1", "false": "0"}
_UNARY = ("+", "-", "!", "~")
_PUNCTUATION = {*PRECEDENCE, *_UNARY, "(", ")"} - {","}


def evaluate(text: str, names: Mapping[str, int], unsigned: bool = False) -> int | None:
    """None if the text is no integer constant. `unsigned` gives all the names an unsigned type."""
    return evaluate_postfix(_postfix(text), names, unsigned)


@lru_cache(maxsize=1024)
def _postfix(text: str) -> list[Node]:
    """Empty if the text is not an expression of the allowed kinds."""
    words = _as_c([token.text for token in lex(text, Dialect())])
    # Nothing but these can close the declaration that the words are wrapped in.
    if not words or not all(word in _PUNCTUATION or is_name(word) or _is_literal(word) for word in words):
        return []
    # pycparser knows neither digit separators nor `1uz`, so it sees a stand-in for each literal.
    source = " ".join(str(index) if _is_literal(word) else word for index, word in enumerate(words))

    from pycparser import c_parser

    try:
        [declaration] = c_parser.CParser().parse(f"int value = {source};").ext
        return _flatten(declaration.init, words)
    except (c_parser.ParseError, RecursionError, Fault):
        return []


def _as_c(words: list[str]) -> list[str]:
    """Drop `constexpr` and `Namespace::`, and give the rest C's spellings."""
    return [
        _TRUTH.get(word) or NAMED_OPERATORS.get(word, word)
        for word, following in zip(words, [*words[1:], ""], strict=False)
        if word not in ("constexpr", "::") and not (following == "::" and is_name(word))
    ]


def _is_literal(word: str) -> bool:
    return word[0].isdigit() or word[-1] == "'"


def _flatten(root: Any, words: list[str]) -> list[Node]:
    """A long chain of `||` is a deep tree, so this does not recurse."""
    parents_first, waiting = [], [root]
    while waiting:
        parents_first.append(tree := waiting.pop())
        waiting += [child for _, child in tree.children()]
    nodes: dict[int, Node] = {}
    for tree in reversed(parents_first):
        nodes[id(tree)] = _node(tree, tuple(nodes[id(child)] for _, child in tree.children()), words)
    return list(nodes.values())


def _node(tree: Any, operands: tuple[Node, ...], words: list[str]) -> Node:
    kind = type(tree).__name__
    if kind == "Constant":
        token = Token(words[int(tree.value)])
        return Node("number", token, 0, 0, value=literal_value(token))
    if kind == "ID":
        return Node("name", Token(tree.name), 0, 0)
    if kind == "TernaryOp":
        return Node("?", Token("?"), 0, 0, operands)
    if kind == "BinaryOp" or (kind == "UnaryOp" and tree.op in _UNARY):
        return Node(tree.op, Token(tree.op), 0, 0, operands)
    raise Fault(f"{kind} is not allowed in a constant")
