"""Break a long expansion into lines, as its author would have written the code."""

from collections.abc import Iterator

from archpp.engine.dialect import Dialect
from archpp.engine.lexer import lex

WIDTH = 100
INDENT = "    "
_DEEPEST = 8
_AFTER_A_BLOCK = (";", ",", ")", "else", "while", "catch")


def laid_out(text: str) -> list[str]:
    """A line that fits stays as it is. Only white space between tokens changes."""
    return [part for line in text.split("\n") for part in ([line] if len(line) <= WIDTH else _broken(line))]


def _broken(line: str) -> Iterator[str]:
    for depth, words in _statements(line):
        indent = INDENT * min(depth, _DEEPEST)
        current = indent + words[0]
        for word in words[1:]:
            if len(current) + len(word) >= WIDTH:
                yield current
                current = indent + 2 * INDENT + word
            else:
                current += " " + word
        yield current


def _statements(line: str) -> Iterator[tuple[int, list[str]]]:
    """Each with its depth in blocks, as the runs of tokens that no white space parts."""
    words: list[str] = []
    is_block: list[bool] = []  # For each open bracket. Parentheses and initialisers hold no statements.
    depth, ended = 0, ""
    for token in lex(line, Dialect()):
        text, in_block = token.text, is_block[-1:] != [False]
        if words and in_block and _starts_line(ended, text):
            yield depth, words
            words = []
        if text in (")", "}") and is_block:
            is_block.pop()
        if not words:
            depth = sum(is_block)
        if text in ("(", "{"):
            is_block.append(text == "{" and in_block and words[-1:] != ["="])
        if token.space or not words:
            words.append(text)
        else:
            words[-1] += text
        ended = text if in_block else ""
    if words:
        yield depth, words


def _starts_line(previous: str, text: str) -> bool:
    if previous == "{":
        return text != "}"
    return previous == ";" or (previous == "}" and text not in _AFTER_A_BLOCK)
