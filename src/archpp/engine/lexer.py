"""Text to tokens, and back.

Lexing has two stages. `blank` makes one quick pass and returns the text's *code*: a string of the same
length in which comments are blanks and the insides of literals are NULs. Whatever is found in the code
(a `#`, a brace, a name) is therefore real, and most of a file is never looked at again. `tokenize`
cuts just the stretches that someone needs.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache

from archpp.engine import limits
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
class Blanked:
    code: str
    faults: list[Fault] = field(default_factory=list)


_MANY = f"{{0,{limits.TOKEN_ESCAPES}}}"
"""`*` for a group. The matcher keeps memory for each round of one, so rounds must be bounded."""
_UCN = r"\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{8}"
_NAME = rf"(?:[^\W\d]|\$|{_UCN})[\w$]*(?:(?:{_UCN})[\w$]*){_MANY}"
_NUMBER = rf"\.?\d[\w.$]*(?:(?:(?<=[eEpP])[+-]|'\w)[\w.$]*){_MANY}"
_SUFFIX = r"_(?!_)\w*|sv?\b"
"""What may follow a literal as its suffix. Any other name is a macro, as in `"%"PRIu64`."""
_BLANK = r"[^\S\x1c-\x1f]"
"""Python counts four control characters as white space that C does not."""
_PUNCTUATOR = r"%:%:|\.\.\.|<<=?|>>=?|\+\+|--|&&|\|\||\#\#|<%|%>|:>|%:|[-+*/%&|^!=<>]="
_COMMENT_OR_LITERAL = re.compile(
    rf"""//[^\n]*|/\*|"[^"\\\n]*(?:\\.[^"\\\n]*){_MANY}("?)|'[^'\\\n]*(?:\\.[^'\\\n]*){_MANY}('?)"""
)
_RAW_PREFIX = re.compile(r"(?<![\w$])(?:u8|[uUL])?R\Z")
_RAW_OPENING = re.compile(r'"([^\s()\\]{0,16})\(')
_NUMBER_BEFORE = re.compile(r"(?<![\w$])\d[\w.']*\Z")
_NUMBER_REST = re.compile(rf"'\w+(?:'\w+){_MANY}")
_IN_HEADER_NAME = re.compile(r"(?:#[ \t]*(?:include|import)\w*|__has_include\w*[ \t]*\()[ \t]*<[^>\n]*\Z")
_ESCAPE = re.compile(r"\\.")
_QUOTE = re.compile(r"""["']""")

WORD = re.compile(rf"[A-Za-z_][\w$]*(?!\\[uU]|[\w$])|{_NUMBER}|{_NAME}")
"""Names and numbers in code. Matching numbers keeps `1e5` from yielding the name `e5`."""
is_name = re.compile(_NAME).fullmatch
is_suffix = re.compile(_SUFFIX).fullmatch


def blank(text: str, dialect: Dialect) -> Blanked:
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
                    _add_fault(faults, "unterminated comment", "/*", start)
            elif text[start - 1] not in " \n" and _IN_HEADER_NAME.search(text, max(start - 200, 0), start):
                position = start + 1
                continue
            filler = " " * (end - start)
        elif opener == "'" and dialect.digit_separators and (digits := _separated_digits(text, start)):
            position = digits.end()
            continue
        elif opener == '"' and text[start - 1] == "R" and dialect.raw_strings and _is_raw(text, start):
            end = _raw_string_end(text, start, end, faults)
            filler = '"' + "\0" * (end - start - 2) + '"'[: end - start - 1]
        elif match[1] or match[2]:
            filler = opener + "\0" * (end - start - 2) + opener
        elif _ESCAPE.match(text, end):
            raise limits.LimitExceeded(f"a literal is past the limit of {limits.TOKEN_ESCAPES:,} escapes")
        else:
            # A quote that is never closed takes the rest of its line, as in `#error don't`.
            filler = opener + "\0" * (end - start - 1)
        pieces += text[copied:start], filler
        copied = position = end
    pieces.append(text[copied:])
    code = "".join(pieces)
    if "\\" in code:
        _check_universal_characters(code, faults)
    return Blanked(code, faults)


def is_universal_character(code_point: int, basic: bool = False) -> bool:
    """Whether `\\u` may name it. `basic` allows what has a plain spelling, as C++ does inside literals."""
    if code_point < 0xA0:
        return basic or chr(code_point) in "$@`"
    return code_point < 0xD800 or 0xDFFF < code_point <= 0x10FFFF


def _check_universal_characters(code: str, faults: list[Fault]) -> None:
    for match in re.finditer(_UCN, code):
        if not is_universal_character(int(match[0][2:], 16)):
            _add_fault(faults, f"{match[0]} is not valid in a name", match[0], match.start())


def _add_fault(faults: list[Fault], message: str, text: str, offset: int) -> None:
    faults.append(Fault(message, Token(text, offset=offset)))
    if len(faults) > limits.DIAGNOSTICS:
        raise limits.LimitExceeded(f"the file is past the limit of {limits.DIAGNOSTICS:,} errors")


def _separated_digits(text: str, quote: int) -> re.Match[str] | None:
    if text[quote - 1].isalnum() and _NUMBER_BEFORE.search(text, max(quote - 80, 0), quote):
        return _NUMBER_REST.match(text, quote)
    return None


def _is_raw(text: str, quote: int) -> bool:
    return _RAW_PREFIX.search(text, max(quote - 3, 0), quote) is not None


def _raw_string_end(text: str, quote: int, plain_end: int, faults: list[Fault]) -> int:
    opening = _RAW_OPENING.match(text, quote)
    if not opening:
        _add_fault(faults, "invalid delimiter of a raw string", '"', quote)
        return plain_end
    closing = f'){opening[1]}"'
    end = text.find(closing, opening.end())
    if end < 0:
        _add_fault(faults, "unterminated raw string", '"', quote)
        return len(text)
    return end + len(closing)


@cache
def _token_pattern(dialect: Dialect) -> re.Pattern[str]:
    string = "(?:u8|[uUL])?" if dialect.version >= 201103 or dialect.raw_strings else "L?"
    character = string if dialect.utf8_characters else string.replace("u8|", "")
    suffix = f"(?:{_SUFFIX})?" * dialect.literal_suffixes
    closed = rf"""(?:{string}{"R?" * dialect.raw_strings}"\0*"|{character}'\0*'){suffix}"""
    # The lookahead spares most names the rest of this pattern.
    literal = rf"""(?=["'uULR])(?:{closed}|(?:{string}"|{character}')\0*)"""
    number = _NUMBER if dialect.digit_separators else _NUMBER.replace(r"|'\w", "")
    own = r"\.\*|->\*?|<:(?!:[^:>])" if dialect.cpp else "<:|->"
    own += "|::" * dialect.scope_operator + "|<=>" * (dialect.cpp and dialect.version >= 202002)
    other = r"[\S\x1c-\x1f]"
    return re.compile(rf"({_BLANK}*)([(),;]|{literal}|{_NAME}|{number}|{own}|{_PUNCTUATOR}|{other})")


def tokenize(text: str, code: str, dialect: Dialect, start: int, end: int) -> Iterator[Token]:
    match_at = _token_pattern(dialect).match
    while match := match_at(code, start, end):
        offset, stop = match.span(2)
        yield Token(text[offset:stop], offset != start, offset)
        start = stop


def lex(text: str, dialect: Dialect) -> list[Token]:
    """The tokens of a piece of text that stands in no file."""
    return list(tokenize(text, blank(text, dialect).code, dialect, 0, len(text)))


def lex_strictly(text: str, dialect: Dialect) -> list[Token]:
    """The same, but an open comment or the like is a `Fault`."""
    blanked = blank(text, dialect)
    if blanked.faults:
        raise Fault(str(blanked.faults[0]))
    return list(tokenize(text, blanked.code, dialect, 0, len(text)))


def is_string(text: str) -> bool:
    return len(text) > 1 and text[-1] == '"' and text.lstrip("u8ULR")[0] == '"'


def as_written(tokens: Iterable[Token]) -> str:
    """The tokens with one blank wherever there was white space."""
    return "".join([" " + token.text if token.space else token.text for token in tokens]).lstrip(" ")


def stringize(tokens: Iterable[Token]) -> str:
    """The result of the `#` operator."""
    escaped = (Token(quote(t.text)[1:-1], t.space) if _QUOTE.search(t.text) else t for t in tokens)
    text = as_written(escaped)
    stray = (len(text) - len(text.rstrip("\\"))) % 2  # It would escape the closing quote.
    return f'"{text[: len(text) - stray]}"'


def quote(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def unquote(literal: str) -> str:
    """The inverse of `#`: only `\\"` and `\\\\` are undone."""
    prefix, _, rest = literal.partition('"')
    if prefix.endswith("R"):
        return rest[rest.find("(") + 1 : rest.rfind(")")]
    return re.sub(r'\\(["\\])', r"\1", rest[:-1])


def spell(tokens: Iterable[Token], dialect: Dialect | None = None) -> str:
    """Text that reads back as the same tokens: a blank also goes where two would fuse."""
    pieces = []
    previous = ""
    for token in tokens:
        if previous and (token.space or would_fuse(previous, token.text, dialect)):
            pieces.append(" ")
        pieces.append(previous := token.text)
    return "".join(pieces)


_FUSING_PAIR = re.compile(r"\+\+|--|->|&&|\|\||##|<[<:%]|>>|%[>:]|:[>:%]|\.\.|/[/*]|[-+*/%&|^!=<>]=")


def would_fuse(left: str, right: str, dialect: Dialect | None = None) -> bool:
    """Whether a token and the text after it need a blank. Errs towards yes; no dialect means any."""
    last, first = left[-1], right[0]
    if first in "(),;" or last in "(),;":
        return False
    continues_name = first.isalnum() or first in "_$\\" or not first.isascii()
    if left.removeprefix(".")[:1].isdigit():
        return continues_name or first in ".'" or (first in "+-" and last in "eEpP")
    if last.isalnum() or last in "_$\\" or not last.isascii():
        return continues_name or first in "\"'"
    cpp = dialect is None or dialect.cpp
    if last in "\"'":
        return cpp and continues_name
    if first == "*" and left.endswith((".", "->")):
        return cpp
    if first == ">" and left.endswith("<="):
        return cpp and (dialect is None or dialect.version >= 202002)
    return (last == "." and first.isdigit()) or _FUSING_PAIR.fullmatch(last + first) is not None


@lru_cache(maxsize=4096)
def is_one_token(text: str, dialect: Dialect) -> bool:
    """Whether pasting may form this text."""
    try:
        texts = [token.text for token in lex_strictly(text, dialect)]
    except Fault:
        return False
    suffixed = dialect.literal_suffixes and len(texts) == 2 and texts[0][-1] in "\"'" and is_name(texts[1])
    return texts == [text] or bool(suffixed)
