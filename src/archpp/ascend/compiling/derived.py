"""Derive the names that the vendor's compiler declares. The SDK uses them, and never declares them.

clang reports most of them as undeclared. It does not report a call in a template until that is instantiated,
so the calls are read from the text, and each gets a probe that clang does report. How the SDK uses a name
then tells whether it is a function, a namespace, a type or a constant.
"""

import re
from collections.abc import Container, Iterable, Iterator

from archpp.engine.facts import Span
from archpp.syntax.cpp.words import declared_words, occurrences
from archpp.syntax.cpp.words import words as words_in
from archpp.workspace.workspace import decode

GUESSES = "archpp_derived"
"""The namespace of derived types. An error that mentions it rests on a guess."""

_UNDECLARED = re.compile(
    r"(?:use of undeclared identifier|unknown type name|no template named) '(\w+)'"
    r"|no (?:member|type|template) named '(\w+)' in the global namespace"
)
_TEMPLATE_ARGUMENTS = r"<(?:[^<>;{}]|<[^<>;{}]*>)*>"
_ARGUMENTS = rf" ?(?:{_TEMPLATE_ARGUMENTS} ?)?\("
_CALL = re.compile(rf"[ ({{;,)!~\[<-]([A-Za-z_]\w*)\b(?={_ARGUMENTS})")
_AFTER_A_TYPE = re.compile(
    r" (?:(?<=[\w*&>.] )|(?<=\(auto\) ))(?<! [*&>] )(?<! && )(?<! >> )"
    r"(?<!return )(?<!else )(?<!case )(?=[*&]*(\w+))"
)
"""A name in a declaration. An operator has a space on both sides, and a pointer's `*` on one."""
_MEMBER = re.compile(rf"::(\w+)(::|{_ARGUMENTS})?")
"""With what shows that its owner is a namespace: a member of its own, or a call."""
_BEFORE_A_MEMBER = re.compile(r"(?:\.|->|[\w>]::)\Z")
_ENUMERATION = re.compile(r"ARCHPP_ENUM\((\w+), (.*)\)")
_OWN_ENUMERATORS = re.compile(r"\benum\b(?!\s+(?:class|struct)\b)[^;{}()]*\{([^}]*)")
_FUNCTION = re.compile(r"(?:inline|constexpr)\b(?:[^;{}()=\n]|\(auto\))*?\b(\w+)\((?!auto\))")


def compiled_text(spans: Iterable[Span]) -> str:
    """The distinct statements that any target gets of some spans, with macros expanded and literals blank."""
    pieces: list[str] = []
    for span in spans:
        if span.directive is None:
            code, position = span.source.code, span.start
            for expansion in span.expansions:
                tokens = (
                    " " * token.space + token.text for token in expansion.tokens if token.text[-1] != '"'
                )
                pieces += code[position : expansion.start], *tokens
                position = max(position, expansion.end)
            pieces.append(code[position : span.end])
    return ";".join(dict.fromkeys(" ".join("".join(pieces).split()).split(";")))


def distinct_lines(texts: Iterable[bytes]) -> str:
    """Those of some headers, but for comments. An SDK repeats most of its lines for each chip and type."""
    lines = set().union(*(map(bytes.strip, text.splitlines()) for text in texts))
    return decode(b"\n".join(sorted(line for line in lines if not line.startswith((b"*", b"/")))))


def defined_functions(text: str) -> set[str]:
    return set(_FUNCTION.findall(text))


def undeclared_calls(text: str, of_whole_sdk: Iterable[str]) -> set[str]:
    """The names that are called, and that nowhere follow a type. Some are keywords or built-in names.

    A function that the SDK has only for other chips is left out, since it must not pass for an intrinsic.
    """
    return set(_CALL.findall(text)).difference(_AFTER_A_TYPE.findall(text), of_whole_sdk)


def probes(names: Iterable[str]) -> str:
    """Code that makes clang say which of some called names are undeclared."""
    return "".join(
        f"namespace AscendC {{ void probe_{name}() {{ {name}(0); }} }}\n" for name in sorted(names)
    )


def undeclared_names(messages: Iterable[str], text: str) -> set[str]:
    """The names in clang's errors, but for aliases, which are unknown only because their types are.

    The prelude writes out the compiler's few objects. Any other name used as one is a fault of the SDK.
    """
    names = {match[1] or match[2] for match in map(_UNDECLARED.match, messages) if match}
    names = {name for name in names if not any(re.match(r"\.\w+\(", after) for _, after in _uses(name, text))}
    aliases = set(re.findall(r"using (\w+) =", text))
    return {name for name in names if name not in aliases or f"::{name}" in text}


def declaration(name: str, number: int, text: str, whole_sdk: str, macros: Container[str]) -> str:
    """A line for the prelude that fits every use of a name in `text`.

    An enumeration also gets the members that only other headers and chips use, since a kernel may use them.
    """
    uses, word = list(_uses(name, text)), name.rpartition("::")[2]
    scoped = list(filter(None, (_MEMBER.match(after) for _, after in uses)))
    if any(each[2] for each in scoped):
        members = (f"{name}::{member}" for member in sorted({each[1] for each in scoped}))
        lines = (declaration(it, value, text, whole_sdk, macros) for value, it in enumerate(members))
        return f"namespace {word} {{ {' '.join(lines)} }}"
    if scoped or any(_is_use_as_type(*use) for use in uses):
        return _enumeration(name, whole_sdk, macros)
    if any(re.match(_ARGUMENTS, after) for _, after in uses):
        return f"ARCHPP_FUNCTION({word})"
    return (
        _enumeration(name, whole_sdk, macros) if name.endswith("_t") else f"ARCHPP_CONSTANT({word}, {number})"
    )


def _enumeration(name: str, whole_sdk: str, macros: Container[str]) -> str:
    after_name = (re.match(r"::(\w+)", after) for _, after in _uses(name, whole_sdk))
    members = sorted({match[1] for match in after_name if match and match[1] not in macros})
    return f"ARCHPP_ENUM({name.rpartition('::')[2]}, {', '.join(members)})"


def bare_enumerators(lines: Iterable[str], text: str, words: frozenset[str]) -> dict[str, str]:
    """A line for each member of a derived enumeration that a kernel's text uses with no scope.

    Some of the compiler's enumerations are unscoped, and the SDK does not show which.
    """
    enumerations = filter(None, map(_ENUMERATION.fullmatch, lines))
    owners = {member: each[1] for each in enumerations for member in words.intersection(each[2].split(", "))}
    bare = {member for member in owners if any(_uses(member, text))}
    own = declared_words(text).union(*map(words_in, _OWN_ENUMERATORS.findall(text))) if bare else ()
    return {
        member: f"constexpr auto {member} = {owners[member]}::{member};"
        for member in sorted(bare.difference(own))
    }


def _uses(name: str, text: str) -> Iterator[tuple[str, str]]:
    """The text before and after each use of a global name. A member of the same name is no such use."""
    for start in occurrences(name, text):
        before, end = text[max(start - 48, 0) : start], start + len(name)
        if not _BEFORE_A_MEMBER.search(before[-3:]):
            yield before, text[end : end + 256]


def _is_use_as_type(before: str, after: str) -> bool:
    return bool(re.search(r"(?:_cast<|using \w+ = )(?:::)?\Z", before) or re.match(r"&? +[A-Za-z_]", after))
