"""Find a file's directives and link its conditionals. The result knows no target.

The tree of conditionals is kept as a flat list in which each branch points to the next, so that a walk
jumps over a false branch in one step and no depth of nesting needs recursion.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from archpp.engine import limits
from archpp.engine.lexer import Fault, Token
from archpp.engine.limits import LimitExceeded

OPENERS = frozenset({"if", "ifdef", "ifndef"})
ALTERNATIVES = frozenset({"elif", "elifdef", "elifndef", "else"})
BRANCHES = OPENERS | ALTERNATIVES
INCLUDES = frozenset({"include", "include_next", "import"})
KINDS = (
    BRANCHES | INCLUDES | {"endif", "define", "undef", "line", "error", "warning", "pragma", "ident", "sccs"}
)

_HASH = re.compile(r"#(?!#)[^\S\n]*([\w$]*)[^\n]*")
_HASH_OR_DIGRAPH = re.compile(r"(?:#(?!#)|%:(?!%:))[^\S\n]*([\w$]*)[^\n]*")


@dataclass(slots=True, eq=False)
class Directive:
    """One logical line. Offsets are into `Source.text`."""

    kind: str
    start: int
    """The `#`."""
    body: int
    """Just after the directive's name."""
    end: int
    """The line end."""
    index: int
    parent: "Directive | None" = field(default=None, repr=False)
    """The branch that encloses it. All the directives of one conditional share a parent."""
    previous: "Directive | None" = field(default=None, repr=False)
    """Of an `#elif`, `#else` or `#endif`: the branch before it. None if it is stray."""
    following: int = 0
    """Of a branch: the index of the directive that ends it, or one past the last if none does."""
    parsed: Any = field(default=None, repr=False)
    """What `Source.parse` made of it."""


@dataclass(slots=True)
class Scan:
    directives: list[Directive] = field(default_factory=list)
    misplaced: list[Token] = field(default_factory=list)
    """What reads like a directive but does not start its line."""
    faults: list[Fault] = field(default_factory=list)


def scan(code: str) -> Scan:
    result = Scan()
    directives = result.directives
    for match in (_HASH_OR_DIGRAPH if "%:" in code else _HASH).finditer(code):
        start, end = match.span()
        if start and code[start - 1] != "\n" and code[code.rfind("\n", 0, start) + 1 : start].strip():
            if match[1] in KINDS and code[start - 1] != "#" and len(result.misplaced) < limits.DIAGNOSTICS:
                result.misplaced.append(Token(code[start : match.end(1)], offset=start))
        elif end - start > limits.DIRECTIVE_CHARACTERS:
            raise LimitExceeded(
                f"a directive is past the limit of {limits.DIRECTIVE_CHARACTERS:,} characters"
            )
        elif len(directives) == limits.DIRECTIVES:
            raise LimitExceeded(f"the file is past the limit of {limits.DIRECTIVES:,} directives")
        else:
            directives.append(Directive(match[1], start, match.end(1), end, len(directives)))
    _link(directives, result.faults)
    return result


def _link(directives: list[Directive], faults: list[Fault]) -> None:
    def complain(directive: Directive, message: str) -> None:
        faults.append(Fault(message, Token(f"#{directive.kind}", offset=directive.start)))

    branch: Directive | None = None
    depth = 0
    for directive in directives:
        kind = directive.kind
        directive.parent = branch
        if kind in OPENERS:
            branch = directive
            depth += 1
            if depth > limits.CONDITIONAL_DEPTH:
                raise LimitExceeded(f"#if nests past the limit of {limits.CONDITIONAL_DEPTH:,} levels")
        elif kind == "endif" or kind in ALTERNATIVES:
            if branch is None:
                complain(directive, f"#{kind} without #if")
                continue
            if branch.kind == "else" and kind != "endif":
                complain(directive, f"#{kind} after #else")
            directive.parent, directive.previous, branch.following = branch.parent, branch, directive.index
            branch = branch.parent if kind == "endif" else directive
            depth -= kind == "endif"
    while branch:
        branch.following = len(directives)
        opener = chain_of(branch)[0]
        complain(opener, f"#{opener.kind} has no #endif")
        branch = branch.parent


def chain_of(branch: Directive) -> list[Directive]:
    """The branches of its conditional from the `#if` up to and including this one."""
    chain = [branch]
    while previous := chain[-1].previous:
        chain.append(previous)
    return chain[::-1]
