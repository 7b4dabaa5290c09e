"""Text to tokens, and back.

Lexing has two stages. `mask` makes one quick pass and returns the text's *code*: a string of the same
length in which comments are blanks and the insides of literals are NULs. Whatever is found in the code
(a `#`, a brace, a name) is therefore real, and most of a file is never looked at again. `tokenize`
cuts just the stretches that someone needs.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache

from archpp.engine.dialect import Dialect

NOWHERE = -1


@dataclass(slots=True)
class Token:
    """Tokens are shared, and never changed."""

    text: str
    space: bool = False
    """Whether white space comes before it."""
    offset: int = NOWHERE
    """Where it is written in the text being expanded. Tokens from macro bodies are `NOWHERE`."""
    blocked: bool = False
    """A name that was met inside its own expansion, and so will never expand."""

    def spaced(self, space: bool) -> "Token":
        return self if space == self.space else Token(self.text, space, self.offset, self.blocked)


class Fault(Exception):  # noqa: N818 - the project's word for what is wrong in users' code
    """Something malformed, at a token where one is to blame."""

    def __init__(self, message: str, token: Token | None = None) -> None:
        super().__init__(message)
        self.token = token


@dataclass(slots=True)
class Masked:
    code: str
    faults: list[Fault] = field(default_factory=list)


_UCN = r"\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{8}"
_NAME = rf"(?:[^\W\d]|\$|{_UCN})[\w$]*(?:(?:{_UCN})[\w$]*)*"
_NUMBER = r"\.?\d(?:[eEpP][+-]|'?\w|[.$])*"
_PUNCTUATOR = r"%:%:|\.\.\.|<<=?|>>=?|\+\+|--|&&|\|\||\#\#|<%|%>|:>|%:|[-+*/%&|^!=<>]="
_COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|/\*|"[^"\\\n]*(?:\\.[^"\\\n]*)*("?)|'[^'\\\n]*(?:\\.[^'\\\n]*)*('?)"""
)
_RAW_PREFIX = re.compile(r"(?<![\w$])(?:u8|[uUL])?R\Z")
_RAW_OPENING = re.compile(r'"([^\s()\\]{0,16})\(')
_NUMBER_BEFORE = re.compile(r"(?<![\w$])\d[\w.']*\Z")
_NUMBER_REST = re.compile(r"(?:'\w+)+")
_QUOTE = re.compile(r"""["']""")

WORD = re.compile(rf"[A-Za-z_][\w$]*(?!\\[uU]|[\w$])|{_NUMBER}|{_NAME}")
"""Names and numbers in code. Matching numbers keeps `1e5` from yielding the name `e5`."""
is_name = re.compile(_NAME).fullmatch


def mask(text: str, dialect: Dialect) -> Masked:
    pieces: list[str] = []
    faults: list[Fault] = []
    copied = position = 0
    search = _COMMENT_OR_LITERAL.search
    while match := search(text, position):
        start, end = match.span()
        opener = text[start]
        if opener == "/":
            if text[start + 1] == "*":
                end = text.find("*/", end) + 2
                if end == 1:
                    end = len(text)
                    faults.append(Fault("unterminated comment", Token("/*", offset=start)))
            filler = " " * (end - start)
        elif opener == "'" and dialect.digit_separators and (digits := _separated_digits(text, start)):
            position = digits.end()
            continue
        elif opener == '"' and text[start - 1] == "R" and dialect.raw_strings and _is_raw(text, start):
            end = _raw_string_end(text, start, end, faults)
            filler = '"' + "\0" * (end - start - 2) + '"'[: end - start - 1]
        else:
            # A quote that is never closed takes the rest of its line, as in `#error don't`.
            filler = (opener + "\0" * (end - start))[: end - start - 1] + (match[1] or match[2] or "\0")
            filler = filler if end - start > 1 else opener
        pieces += text[copied:start], filler
        copied = position = end
    pieces.append(text[copied:])
    return Masked("".join(pieces), faults)


def _separated_digits(text: str, quote: int) -> re.Match[str] | None:
    if text[quote - 1].isalnum() and _NUMBER_BEFORE.search(text, max(quote - 80, 0), quote):
        return _NUMBER_REST.match(text, quote)
    return None


def _is_raw(text: str, quote: int) -> bool:
    return _RAW_PREFIX.search(text, max(quote - 3, 0), quote) is not None


def _raw_string_end(text: str, quote: int, plain_end: int, faults: list[Fault]) -> int:
    opening = _RAW_OPENING.match(text, quote)
    if not opening:
        faults.append(Fault("invalid delimiter of a raw string", Token('"', offset=quote)))
        return plain_end
    closing = f'){opening[1]}"'
    end = text.find(closing, opening.end())
    if end < 0:
        faults.append(Fault("unterminated raw string", Token('"', offset=quote)))
        return len(text)
    return end + len(closing)


@cache
def _token_pattern(dialect: Dialect) -> re.Pattern[str]:
    modern = dialect.version >= 201103
    prefix = "(?:u8|[uUL])?" if modern else "L?"
    # `"%"PRIu64` holds a macro; only a name with one leading underscore is a literal's suffix.
    suffix = r"(?:_(?!_)\w*)?" if dialect.cpp and modern else ""
    literal = rf"""{prefix}(?:{"R?" * dialect.raw_strings}"\0*"|'\0*'){suffix}|["']\0*"""
    number = _NUMBER if dialect.digit_separators else _NUMBER.replace("'?", "")
    own = "<:|->"
    if dialect.cpp:
        own = r"::|\.\*|->\*?|<:(?!:[^:>])" + ("|<=>" if dialect.version >= 202002 else "")
    return re.compile(rf"(\s*)([(),;]|{literal}|{_NAME}|{number}|{own}|{_PUNCTUATOR}|\S)")


def tokenize(text: str, code: str, dialect: Dialect, start: int, end: int) -> Iterator[Token]:
    match_at = _token_pattern(dialect).match
    while match := match_at(code, start, end):
        offset, stop = match.span(2)
        yield Token(text[offset:stop], offset != start, offset)
        start = stop


def lex(text: str, dialect: Dialect) -> list[Token]:
    """The tokens of a piece of text that stands in no file."""
    return list(tokenize(text, mask(text, dialect).code, dialect, 0, len(text)))


def is_string(text: str) -> bool:
    return len(text) > 1 and text[-1] == '"' and text.lstrip("u8ULR")[0] == '"'


def as_written(tokens: Iterable[Token]) -> str:
    """The tokens with one blank wherever there was white space."""
    return "".join([" " + token.text if token.space else token.text for token in tokens]).lstrip(" ")


def stringize(tokens: Iterable[Token]) -> str:
    """The result of the `#` operator."""
    escaped = (Token(quote(t.text)[1:-1], t.space) if _QUOTE.search(t.text) else t for t in tokens)
    return f'"{as_written(escaped)}"'


def quote(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def unquote(literal: str) -> str:
    """The inverse of `#`: only `\\"` and `\\\\` are undone."""
    prefix, _, rest = literal.partition('"')
    if prefix.endswith("R"):
        return rest[rest.find("(") + 1 : rest.rfind(")")]
    return re.sub(r'\\(["\\])', r"\1", rest[:-1])


def spell(tokens: Iterable[Token]) -> str:
    """Text that reads back as the same tokens: a blank also goes where two would fuse."""
    pieces = []
    previous = ""
    for token in tokens:
        if previous and (token.space or would_fuse(previous, token.text)):
            pieces.append(" ")
        pieces.append(previous := token.text)
    return "".join(pieces)


_FUSING_PAIR = re.compile(r"\+\+|--|->|&&|\|\||##|<[<:%]|>[>*]|%[>:]|:[>:%]|=>|/[/*]|[-+*/%&|^!=<>]=")


def would_fuse(left: str, right: str) -> bool:
    """Errs towards yes, and in any dialect."""
    last, first = left[-1], right[0]
    if last.isalnum() or last in "_$":
        if first.isalnum() or first in "_$\"'\\":
            return True
        return (first == "." or (first in "+-" and last in "eEpP")) and left.lstrip(".")[0].isdigit()
    if last == ".":
        return first.isdigit() or first in ".*" or (left[0] != "." and (first.isalpha() or first in "_'"))
    if last in "\"'\\":
        return first.isalpha() or first == "_"
    return _FUSING_PAIR.fullmatch(last + first) is not None


@lru_cache(maxsize=4096)
def is_one_token(text: str, dialect: Dialect) -> bool:
    """Whether pasting may form this text."""
    return [token.text for token in lex(text, dialect)] == [text] or bool(
        dialect.cpp and re.fullmatch(r"""\w*(".*"|'.+')[A-Za-z_]\w*""", text)
    )
