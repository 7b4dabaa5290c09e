"""Find the functions that owe a value and have no `return` at all."""

import re
from collections.abc import Iterator

from archpp.engine.masks import union
from archpp.syntax.cpp import standard
from archpp.syntax.cpp.declarations import Kind
from archpp.syntax.cpp.instantiation import Instantiation
from archpp.syntax.cpp.program import Program
from archpp.syntax.cpp.symbols import Symbol

_LEAVES = re.compile(r"\b(?:return|co_return|co_yield|throw|goto|static_assert|_*asm_*)\b")
_NEVER_ENDS = re.compile(r"while\s*\(\s*(?:1|true)\s*\)|for\s*\([^;]*;\s*;")
_CALL = re.compile(r"\s*(?:\w*::)*(\w+)\s*(?:<[^()]*>)?\s*\(.*\)", re.DOTALL)
_DOES_NOT_RETURN = re.compile(
    r"_*(?:builtin_)?(?:abort|[Ee]xit|[Tt]rap|unreachable|terminate|assert\w*|longjmp)"
)


def lacking_return(program: Program, wanted: int, is_whole_unit: bool) -> Iterator[tuple[Symbol, int]]:
    """With their targets: the wanted ones or, if no target at all gets a `return`, all."""
    for function in program.functions:
        if _owes_a_value(function, program) and _runs_off_its_end(function, program):
            versions = program.versions(function)
            if function.is_templated and not any(each.body.strip("{; \n}") for each in versions):
                continue  # It only holds a place in an interface.
            is_everywhere = all(_runs_off_its_end(each, program) for each in versions)
            mask = function.mask & (-1 if is_everywhere else wanted)
            if mask and function.is_templated and is_whole_unit:
                groups = (each for each in program.groups if each.mask & mask)
                mask &= union(
                    each.mask for each in groups if Instantiation(program, each).is_possible(function)
                )
            if mask:
                yield function, mask


def _owes_a_value(function: Symbol, program: Program) -> bool:
    """An alias, a macro, a template's parameter or a type that a template computes may be `void`."""
    declaration = function.declaration
    if not declaration.is_sound or declaration.path == ("main",) or not program.is_balanced(function.mask):
        return False
    if declaration.is_indirect:
        return True
    name = "".join(declaration.type[-1:])
    if name in ("", "void", "auto"):
        return False
    if len(declaration.type) == 1 and standard.is_built_in_type(name):
        return True
    if declaration.type[0] in (declaration.template_parameters or ()):
        return False
    scopes = next(group for group in program.groups if group.mask & function.mask)
    meaning = scopes.followed(scopes.lookup(declaration.type, declaration.enclosing))
    if meaning.symbols or not meaning.outside:
        return any(each.kind in (Kind.CLASS, Kind.ENUM) for each in meaning.symbols)
    if meaning.outside[0][-1] == "void":
        return False
    head = function.outline.text[declaration.start : declaration.offset]
    is_computed = len(declaration.type) > 1 or re.search(rf"\b{name}\s*<", head)
    is_class = program.library and program.library.members(name) is not None
    return bool(is_class) or not (is_computed or standard.is_upper_case(name))


def _runs_off_its_end(function: Symbol, program: Program) -> bool:
    body = function.body
    if _LEAVES.search(body) or _NEVER_ENDS.search(body) or _is_only_assertions(function):
        return False
    last = last_call(function)
    if last and (_DOES_NOT_RETURN.fullmatch(last) or _is_marked_noreturn(last, program)):
        return False
    return not any(map(standard.is_upper_case, re.findall(r"[;{}]\s*(\w+)\s*[(;]", body)))


def last_call(function: Symbol) -> str:
    """The function that the last statement calls, if that is all it does."""
    statements = function.body.rstrip("; }\n")
    call = _CALL.fullmatch(
        statements, max(statements.rfind(";"), statements.rfind("{"), statements.rfind("}")) + 1
    )
    return call[1] if call else ""


def _is_only_assertions(function: Symbol) -> bool:
    """A body that a macro's empty expansion leaves bare says, in its own way, that it must not be called."""
    declaration = function.declaration
    expansions = function.variant.expansions(declaration.body or 0, declaration.end)
    return any(
        re.search(r"\(\s*\(?\s*(?:false|0)\b", span.source.code[each.start : each.end])
        for _, span, each in expansions
    )


def _is_marked_noreturn(name: str, program: Program) -> bool:
    marked = re.compile(rf"[Nn]oreturn[^;{{}}]*\b{name}\s*\(|\b{name}\s*\([^;{{}}]*noreturn")
    return any("oreturn" in each.text and marked.search(each.text) for each in program.variants)
